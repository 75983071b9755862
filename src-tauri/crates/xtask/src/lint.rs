//! The checks that need no test to run.

use anyhow::{Result, ensure};

use crate::{
    checks::Checks,
    project::{self, npm_program},
    shell::{Run, words},
    system::{self, WEB_VIEW},
};

pub fn lint() -> Result<()> {
    system::provide(&[&WEB_VIEW])?;
    project::install_npm_packages()?;
    let mut checks = Checks::default();
    checks.check("rustfmt", || words("cargo fmt --all --check").run());
    checks.check("Biome", || npm_program("biome", &["ci", "--error-on-warnings"]).run());
    checks.check("TypeScript", typescript);
    checks.check("only the app depends on Tauri", tauri_boundary);
    checks.check("only the door overwrites", crate::door::check);
    checks.check("clippy", || {
        words("cargo clippy --locked --workspace --all-targets --keep-going -- -D warnings").run()
    });
    checks.finish()
}

/// The window and the hooks that ship are typed. Tests are not.
fn typescript() -> Result<()> {
    for folder in ["ui", "src-tauri"] {
        for config in project::files(folder, "tsconfig.json")? {
            npm_program("tsc", &["--noEmit", "--project"]).arg(config).run()?;
        }
    }
    Ok(())
}

fn tauri_boundary() -> Result<()> {
    let tree = words("cargo tree --locked --workspace --exclude umpire-desktop --prefix none").read()?;
    let found = web_view_crates(&tree);
    ensure!(found.is_empty(), "crates other than the app depend on {}", found.join(", "));
    Ok(())
}

fn web_view_crates(tree: &str) -> Vec<&str> {
    let names = tree.lines().filter_map(|line| line.split(' ').next());
    names.filter(|name| ["tauri", "wry"].contains(name) || name.starts_with("tauri-")).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tauri_is_found_by_name_and_not_by_path() {
        let tree =
            "umpire-git v0.1.0 (/x/src-tauri/crates/git)\nserde v1.0.0\ntauri-utils v2.0.0 (*)\nwry v0.58.2";
        assert_eq!(web_view_crates(tree), ["tauri-utils", "wry"]);
    }
}
