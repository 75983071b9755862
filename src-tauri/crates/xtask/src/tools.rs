//! The third-party programs that the tests and the packaging use, at pinned versions, outside the repository.

use std::{env, fs, path::PathBuf, thread};

use anyhow::{Context, Result};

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

/// What `cargo xtask test` installs.
pub const USUAL: &[Tool] = &[
    tool("hermes-0.19.0", Pip, "hermes-agent[acp,mcp]==0.19.0"),
    tool("claude-2.1.358", Npm, "@anthropic-ai/claude-code@2.1.358"),
    tool(
        "runners-py",
        Pip,
        "pytest==9.2.0 pytest-cov==7.1.0 pytest-xdist==3.9.0 coverage==7.18.0 uv==0.13.15",
    ),
    tool("runners-js", Npm, "jest@30.5.2 vitest@4.1.12 pnpm@10.34.10"),
    tool("go-1.26.3", Conda, "go-nocgo=1.26.3"),
    NEXTEST,
];

/// What `cargo xtask test all-agents` adds.
pub const MORE_AGENTS: &[Tool] = &[
    tool("codex-2.13.0", Npm, "@agentclientprotocol/codex-acp@2.13.0"),
    tool("gemini-0.72.0", Npm, "@google/gemini-cli@0.72.0"),
    tool("opencode-1.19.5", Npm, "opencode-ai@1.19.5"),
];

pub const NEXTEST: Tool = tool("cargo-nextest", Cargo, "cargo-nextest@0.9.143");
pub const TAURI_CLI: Tool = tool("tauri-cli-2.13.1", Npm, "@tauri-apps/cli@2.13.1");
pub const ACTIONLINT: Tool = tool("actionlint-1.7.12", Conda, "actionlint=1.7.12");
pub const CROSS_RUST: Tool = tool(
    "rust-1.96.0",
    Conda,
    "rust=1.96.0 rust-src=1.96.0 rust-std-x86_64-pc-windows-msvc=1.96.0 rust-std-aarch64-apple-darwin=1.96.0",
);

pub fn home() -> Result<PathBuf> {
    match env::var_os("UMPIRE_TOOLS").filter(|folder| !folder.is_empty()) {
        Some(folder) => Ok(std::path::absolute(folder)?),
        None => Ok(env::home_dir()
            .context("there is no home folder; set UMPIRE_TOOLS")?
            .join(".cache/umpire-dev")),
    }
}

/// The command of a Python that Hermes supports.
pub fn python() -> Option<&'static str> {
    let suits = "import sys, ensurepip; assert (3, 11) <= sys.version_info[:2] <= (3, 13)";
    ["python3", "python3.13", "python3.12", "python3.11", "python", "py -3.13"]
        .into_iter()
        .find(|python| words(python).args(["-c", suits]).read().is_ok())
}

/// Installs the tools, all at once and while `meanwhile` runs.
pub fn install_during(tools: &[Tool], meanwhile: impl FnOnce() -> Result<()>) -> Result<()> {
    thread::scope(|scope| {
        let installs: Vec<_> = tools.iter().map(|tool| scope.spawn(|| tool.install())).collect();
        meanwhile()?;
        installs.into_iter().try_for_each(|install| install.join().expect("an install does not panic"))
    })
}

impl Tool {
    pub fn path(&self, inside: &str) -> Result<PathBuf> {
        Ok(home()?.join(self.folder).join(inside))
    }

    fn install(&self) -> Result<()> {
        let folder = home()?.join(self.folder);
        let stamp = folder.join(".installed");
        let current = fs::read_to_string(&stamp).is_ok_and(|installed| installed == self.packages);
        let left_to_the_system = match self.source {
            Conda => !is_installed("micromamba"),
            Cargo => is_installed(self.folder),
            Pip | Npm => false,
        };
        if current || left_to_the_system {
            return Ok(());
        }
        eprintln!("Installing {} into {}.", self.packages, folder.display());
        let mut install = match self.source {
            Pip => {
                let inner = folder.join(if cfg!(windows) { "Scripts/python.exe" } else { "bin/python" });
                if !inner.exists() {
                    words(python().context("no suitable Python")?)
                        .args(["-m", "venv"])
                        .arg(&folder)
                        .read()?;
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
                conda.arg(&folder);
                conda
            }
            Cargo => {
                let mut cargo = words("cargo install --locked --debug --root");
                cargo.arg(&folder);
                cargo
            }
        };
        install.args(self.packages.split(' ')).read()?;
        Ok(fs::write(stamp, self.packages)?)
    }
}
