//! The third-party programs that the tests and the packaging use, outside the repository. Their versions
//! are pinned, except under `cargo xtask test latest`, so no folder that tests use has one in its name.

use std::{
    env, fs,
    path::{Path, PathBuf},
    thread,
};

use anyhow::{Context, Result};
use serde_json::Value;

use crate::shell::{Run, command, is_installed, words};

pub struct Tool {
    /// Its folder under [`home`].
    folder: &'static str,
    source: Source,
    packages: &'static str,
}

enum Source {
    /// The folder is a virtual environment.
    Pip,
    /// The folder holds `node_modules`. Install scripts do not run.
    Npm,
    /// The folder is a conda-forge environment. Without micromamba the system's program is used.
    Conda,
    /// Built into the folder, unless a program of the crate's name is installed already.
    Cargo,
}
use Source::{Cargo, Conda, Npm, Pip};

const fn tool(folder: &'static str, source: Source, packages: &'static str) -> Tool {
    Tool { folder, source, packages }
}

/// The agents that `cargo xtask test` installs. 0.19.0 is the last Hermes on PyPI.
pub const AGENTS: &[Tool] = &[
    tool(HERMES, Pip, "hermes-agent[acp,mcp]==0.19.0"),
    tool("claude", Npm, "@anthropic-ai/claude-code@2.1.358"),
];
const HERMES: &str = "hermes";

/// The runners that `cargo xtask test` installs.
pub const RUNNERS: &[Tool] = &[
    tool(
        "runners-py",
        Pip,
        "pytest==9.2.0 pytest-cov==7.1.0 pytest-xdist==3.9.0 coverage==7.18.0 uv==0.13.15",
    ),
    // Apart, since each start of pytest loads every plugin.
    tool("django-and-tox", Pip, "django==5.2.20 pytest==9.2.0 pytest-django==4.14.0 tox==4.71.1"),
    tool("runners-js", Npm, "jest@30.5.2 vitest@4.1.12 pnpm@10.34.10"),
    // Some of these need a newer Node than Umpire's other tests do.
    tool(
        "runners-js-more",
        Npm,
        "mocha@12.0.3 chai@6.3.0 tsx@4.23.18 nyc@18.0.0 nx@24.1.1 turbo@2.11.18 wireit@0.15.0 \
         vitest@5.1.2 vite@8.4.6 pnpm@12.31.0",
    ),
    tool("node", Conda, "nodejs=24.16.0"),
    tool("go", Conda, "go-nocgo=1.26.3"),
    tool(GRADLE, Conda, "gradle=9.3.1"),
    NEXTEST,
];
const GRADLE: &str = "gradle";

/// What `cargo xtask test all-agents` adds.
pub const MORE_AGENTS: &[Tool] = &[
    tool("codex", Npm, "@agentclientprotocol/codex-acp@2.13.0"),
    tool("gemini", Npm, "@google/gemini-cli@0.72.0"),
    tool("opencode", Npm, "opencode-ai@1.19.5"),
];

pub const NEXTEST: Tool = tool("cargo-nextest", Cargo, "cargo-nextest@0.9.143");
pub const TAURI_CLI: Tool = tool("tauri-cli-2.13.1", Npm, "@tauri-apps/cli@2.13.1");
pub const ACTIONLINT: Tool = tool("actionlint-1.7.12", Conda, "actionlint=1.7.12");
pub const CROSS_RUST: Tool = tool(
    "rust-1.96.0",
    Conda,
    "rust=1.96.0 rust-src=1.96.0 rust-std-x86_64-pc-windows-msvc=1.96.0 rust-std-aarch64-apple-darwin=1.96.0",
);
pub const WINE_NODE: Tool = tool("windows-node-22", Conda, "--platform=win-64 nodejs=22.22.2");
pub const WINE_PYTHON: Tool = tool("windows-python-3.12", Conda, "--platform=win-64 python=3.12");

pub fn home() -> Result<PathBuf> {
    match env::var_os("UMPIRE_TOOLS").filter(|folder| !folder.is_empty()) {
        Some(folder) => Ok(std::path::absolute(folder)?),
        None => Ok(env::home_dir()
            .context("there is no home folder; set UMPIRE_TOOLS")?
            .join(".cache/umpire-dev")),
    }
}

/// Whether the newest versions are wanted in place of the pinned ones.
pub fn wants_latest() -> bool {
    env::var_os("UMPIRE_LATEST").is_some()
}

/// The command of a Python that Hermes supports.
pub fn python() -> Option<&'static str> {
    let suits = "import sys, ensurepip; assert (3, 11) <= sys.version_info[:2] <= (3, 13)";
    ["python3", "python3.13", "python3.12", "python3.11", "python", "py -3.13"]
        .into_iter()
        .find(|python| words(python).args(["-c", suits]).read().is_ok())
}

/// Installs the tools, all at once and while `meanwhile` runs.
pub fn install_during<'a>(
    tools: impl IntoIterator<Item = &'a Tool>,
    meanwhile: impl FnOnce() -> Result<()>,
) -> Result<()> {
    thread::scope(|scope| {
        let installs: Vec<_> = tools.into_iter().map(|tool| scope.spawn(|| tool.install())).collect();
        meanwhile()?;
        installs.into_iter().try_for_each(|install| install.join().expect("an install does not panic"))
    })
}

/// Keeps what docs/first-run.md downloads, and what pip needs for that, since the tests have no network.
pub fn download_first_run_project() -> Result<()> {
    let folder = home()?.join("first-run");
    if !folder.join("parse-1.13.1.tar.gz").exists() {
        let download = "-m pip download --quiet --no-binary=parse parse==1.13.1 setuptools wheel --dest";
        command(inner_python(&home()?.join("runners-py")), download.split(' ')).arg(folder).read()?;
    }
    Ok(())
}

impl Tool {
    pub fn path(&self, inside: &str) -> Result<PathBuf> {
        Ok(home()?.join(self.folder).join(inside))
    }

    /// What the installer is asked for.
    fn wanted(&self) -> Vec<String> {
        let wanted = |pinned: &str| match env::var("UMPIRE_LATEST") {
            Ok(chosen) => self.source.newest(pinned, &chosen),
            Err(_) => pinned.to_owned(),
        };
        self.packages.split(' ').map(wanted).collect()
    }

    /// Each of its packages with the version that is installed. Empty if it is left to the system.
    pub fn versions(&self) -> Result<Vec<String>> {
        let folder = home()?.join(self.folder);
        if !folder.join(".installed").exists() {
            return Ok(Vec::new());
        }
        let describe = |pinned| {
            let name = self.source.name(pinned);
            Ok(format!("{name} {}", self.source.installed_version(&folder, name)?))
        };
        self.packages.split(' ').map(describe).collect()
    }

    fn install(&self) -> Result<()> {
        let wanted = self.wanted();
        let packages = wanted.join(" ");
        let folder = home()?.join(self.folder);
        let stamp = folder.join(".installed");
        let current = fs::read_to_string(&stamp).is_ok_and(|installed| installed == packages);
        let left_to_the_system = match self.source {
            Conda => !is_installed("micromamba"),
            Cargo => is_installed(self.folder) && !wants_latest(),
            Pip | Npm => false,
        };
        if current || left_to_the_system {
            return Ok(());
        }
        eprintln!("Installing {packages} into {}.", folder.display());
        let mut install = match self.source {
            Pip => {
                let inner = inner_python(&folder);
                if !inner.exists() {
                    let outer =
                        if wants_latest() && self.folder != HERMES { Some("python3") } else { python() };
                    words(outer.context("no suitable Python")?).args(["-m", "venv"]).arg(&folder).read()?;
                }
                command(inner, ["-m", "pip", "install", "--quiet"])
            }
            Npm => {
                fs::create_dir_all(&folder)?;
                let mut npm =
                    words("npm install --ignore-scripts --no-audit --no-fund --save-exact --prefix");
                npm.arg(&folder).current_dir(&folder);
                npm
            }
            Conda => {
                let verb = if folder.join("conda-meta").exists() { "install" } else { "create" };
                let mut conda =
                    words(&format!("micromamba {verb} --yes --quiet --channel conda-forge --prefix"));
                // Gradle runs on the system's Java, as Maven does.
                conda.arg(&folder).args((self.folder == GRADLE).then_some("--no-deps"));
                conda
            }
            Cargo => {
                let mut cargo = words("cargo install --locked --debug --root");
                cargo.arg(&folder);
                cargo
            }
        };
        install.args(wanted).read()?;
        Ok(fs::write(stamp, packages)?)
    }
}

fn inner_python(environment: &Path) -> PathBuf {
    environment.join(if cfg!(windows) { "Scripts/python.exe" } else { "bin/python" })
}

impl Source {
    /// Asks for the newest version of a pinned package. `chosen` has the exceptions, such as `nodejs=22`.
    fn newest(&self, pinned: &str, chosen: &str) -> String {
        let chosen = chosen.split(' ').find(|package| self.name(package) == self.name(pinned));
        match self {
            Conda => chosen.unwrap_or(self.without_version(pinned)).to_owned(),
            // Given no tag, npm would take an older version that suits this Node.
            Npm => format!("{}@latest", self.without_version(pinned)),
            _ => self.without_version(pinned).to_owned(),
        }
    }

    fn without_version<'a>(&self, pinned: &'a str) -> &'a str {
        let end = match self {
            Npm | Cargo => pinned.rfind('@').filter(|&at| at > 0),
            _ => pinned.find('='),
        };
        &pinned[..end.unwrap_or(pinned.len())]
    }

    /// The name that it is installed under: without Python's extras, and an alias of npm's as itself.
    fn name<'a>(&self, pinned: &'a str) -> &'a str {
        let package = self.without_version(pinned);
        &package[..package.find('[').or_else(|| package.find("@npm:")).unwrap_or(package.len())]
    }

    fn installed_version(&self, folder: &Path, name: &str) -> Result<String> {
        let version_in = |file: PathBuf| -> Option<String> {
            let record: Value = serde_json::from_slice(&fs::read(file).ok()?).ok()?;
            Some(record["version"].as_str()?.to_owned())
        };
        let version = match self {
            Pip => {
                let print = "import sys, importlib.metadata as m; print(m.version(sys.argv[1]), end='')";
                Some(command(inner_python(folder), ["-c", print, name]).read()?)
            }
            Npm => version_in(folder.join("node_modules").join(name).join("package.json")),
            // Each record is called NAME-VERSION-BUILD.json.
            Conda => fs::read_dir(folder.join("conda-meta"))?
                .flatten()
                .find(|record| record.file_name().to_string_lossy().rsplitn(3, '-').nth(2) == Some(name))
                .and_then(|record| version_in(record.path())),
            Cargo => {
                let list = words("cargo install --list --root").arg(folder).read()?;
                list.lines()
                    .find_map(|line| Some(line.strip_prefix(name)?.trim_matches([' ', 'v', ':']).to_owned()))
            }
        };
        version.with_context(|| format!("{name} is not in {}", folder.display()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pin_of_any_registry_gives_way_to_the_newest_version() {
        for (source, pinned, newest, name) in [
            (Pip, "hermes-agent[acp,mcp]==0.19.0", "hermes-agent[acp,mcp]", "hermes-agent"),
            (Npm, "@google/gemini-cli@0.72.0", "@google/gemini-cli@latest", "@google/gemini-cli"),
            (Npm, "@types/node", "@types/node@latest", "@types/node"),
            (Npm, "vitest5@npm:vitest@5.1.0", "vitest5@npm:vitest@latest", "vitest5"),
            (Conda, "go-nocgo=1.26.3", "go-nocgo", "go-nocgo"),
            (Conda, "nodejs=24.16.0", "nodejs=22", "nodejs"),
            (Cargo, "cargo-nextest@0.9.143", "cargo-nextest", "cargo-nextest"),
        ] {
            assert_eq!(
                (source.newest(pinned, "python nodejs=22").as_str(), source.name(pinned)),
                (newest, name)
            );
        }
    }
}
