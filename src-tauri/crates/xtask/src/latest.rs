//! `cargo xtask test latest`: the runners' tables and the agents' suite, against the newest versions.

use std::{
    env::{self, consts::OS},
    fs,
    path::Path,
    time::SystemTime,
};

use anyhow::{Result, bail, ensure};

use crate::{
    checks::Checks,
    shell::{Run, command, is_installed, path_with, words},
    tasks::{self, BUILD},
    tools::{self, Tool},
};

/// What the command line asks for. With no version, Python and Node are the newest too.
#[derive(Debug, Default, PartialEq)]
struct Choice<'a> {
    part: Option<&'a str>,
    python: Option<&'a str>,
    node: Option<&'a str>,
}

impl<'a> Choice<'a> {
    fn parse(mut args: &[&'a str]) -> Result<Self> {
        let mut choice = Self::default();
        loop {
            args = match *args {
                [] => return Ok(choice),
                [part @ ("runners" | "agents"), ref rest @ ..] if choice.part.is_none() => {
                    choice.part = Some(part);
                    rest
                }
                ["--python", version, ref rest @ ..] => {
                    choice.python = Some(version);
                    rest
                }
                ["--node", version, ref rest @ ..] => {
                    choice.node = Some(version);
                    rest
                }
                _ => bail!("Usage: cargo xtask test latest [runners|agents] [--python 3.13] [--node 22]"),
            };
        }
    }

    fn includes(&self, part: &str) -> bool {
        self.part.is_none_or(|chosen| chosen == part)
    }

    /// As conda-forge names them.
    fn interpreters(&self) -> [String; 2] {
        [("python", self.python), ("nodejs", self.node)]
            .map(|(name, version)| version.map_or(name.to_owned(), |version| format!("{name}={version}")))
    }
}

pub fn test(args: &[&str]) -> Result<()> {
    let choice = Choice::parse(args)?;
    ensure!(OS == "linux", "`test latest` needs Linux, for its network namespaces");
    if tools::wants_latest() {
        return install_and_test(&choice);
    }
    // This program starts again with another tools folder and PATH, which all that it runs inherits.
    let folder = tools::home()?.join("latest");
    prepare(&folder, &choice)?;
    command(env::current_exe()?, ["test", "latest"].iter().chain(args))
        .env("CARGO_MANIFEST_DIR", crate::project::root().join("src-tauri/crates/xtask"))
        .env("PATH", path_with(folder.join("interpreters/bin"))?)
        .env("UMPIRE_TOOLS", folder)
        .env("UMPIRE_LATEST", choice.interpreters().join(" "))
        .run()
}

/// Gives the folder its Python and Node. What is in it is kept for a day, and for those two.
fn prepare(folder: &Path, choice: &Choice) -> Result<()> {
    let interpreters = choice.interpreters();
    let day = SystemTime::UNIX_EPOCH.elapsed()?.as_secs() / 86_400;
    let (stamp, chosen) = (folder.join(".installed"), format!("{} on day {day}", interpreters.join(" ")));
    if fs::read_to_string(&stamp).is_ok_and(|installed| installed == chosen) {
        return Ok(());
    }
    if folder.exists() {
        fs::remove_dir_all(folder)?;
    }
    fs::create_dir_all(folder)?;
    if !is_installed("micromamba") {
        ensure!(choice.python.or(choice.node).is_none(), "--python and --node need micromamba");
        eprintln!("There is no micromamba, so the system's Python, Node and other languages are used.");
        return Ok(());
    }
    eprintln!("Installing {} into {}.", interpreters.join(" "), folder.display());
    words("micromamba create --yes --quiet --channel conda-forge --prefix")
        .arg(folder.join("interpreters"))
        .args(interpreters)
        .read()?;
    Ok(fs::write(stamp, chosen)?)
}

fn install_and_test(choice: &Choice) -> Result<()> {
    let lists = [("runners", tools::RUNNERS), ("agents", tools::AGENTS), ("agents", tools::MORE_AGENTS)];
    let wanted: Vec<&Tool> =
        lists.into_iter().filter(|(part, _)| choice.includes(part)).flat_map(|(_, tools)| tools).collect();
    let mut checks = Checks::default();
    // A tool that cannot be installed should not hide what the others do.
    checks.check("set-up", || {
        tasks::set_up_and_build(wanted.iter().copied(), words(BUILD).arg("--all-targets"))
    });
    if choice.includes("runners") {
        checks.check("the runners' tables", || {
            let tables = "cargo test --locked --workspace --no-fail-fast --test runners --test referee";
            tasks::run_with_programs(&mut words(tables), "debug")
        });
    }
    if choice.includes("agents") {
        checks.check("the agents' suite", tasks::run_agents_suite);
    }
    checks.check("versions", || print_versions(&wanted));
    checks.finish()
}

fn print_versions(tools: &[&Tool]) -> Result<()> {
    print!("{}Node {}", words("python3 --version").read()?, words("node --version").read()?);
    for tool in tools {
        tool.versions()?.iter().for_each(|version| println!("{version}"));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_part_and_versions_come_in_any_order() {
        let choice = Choice::parse(&["--node", "22", "agents"]).unwrap();
        assert_eq!(choice.interpreters(), ["python", "nodejs=22"]);
        assert!(choice.includes("agents") && !choice.includes("runners"));
        assert!(Choice::parse(&["--python"]).is_err() && Choice::parse(&["agents", "runners"]).is_err());
    }
}
