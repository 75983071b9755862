//! What can be checked of Windows and macOS from Linux.

use std::{env, fs, path::PathBuf, process::Command};

use anyhow::{Result, ensure};

use crate::{
    checks::Checks,
    project,
    shell::{Run, command, is_installed, path_with, words},
    system::{self, RESOURCE_COMPILER, WINE},
    tasks::node_tests,
    tools::{self, ACTIONLINT, CROSS_RUST, WINE_NODE, WINE_PYTHON},
};

pub const WINDOWS: &str = "x86_64-pc-windows-msvc";
pub const MACOS: &str = "aarch64-apple-darwin";
const WINE_TARGET: &str = "x86_64-pc-windows-gnu";

pub fn lint(targets: &[&str]) -> Result<()> {
    require_micromamba()?;
    system::provide(&[&RESOURCE_COMPILER])?;
    tools::install_during(&[CROSS_RUST, ACTIONLINT], project::install_npm_packages)?;
    let mut checks = Checks::default();
    checks.check("actionlint", || {
        command(ACTIONLINT.path("bin/actionlint")?, project::files(".github/workflows", ".yml")?).run()
    });
    checks.check("clippy for the other systems", || clippy(targets));
    checks.finish()
}

/// One call for all targets, so that they share every build script and macro.
fn clippy(targets: &[&str]) -> Result<()> {
    let mut clippy = cargo("clippy --locked --workspace --all-targets --keep-going")?;
    for target in targets {
        let suffix = target.replace('-', "_");
        // Nothing is linked, so the C code in dependencies need not be compiled.
        clippy.env(format!("CC_{suffix}"), "true").env(format!("AR_{suffix}"), asset("empty-archive"));
        clippy.args(["--target", target]);
    }
    clippy.args(["--", "-D", "warnings"]).run()
}

/// Builds the commands for Windows, and runs them and the tests of the process and disk crates under Wine.
pub fn wine() -> Result<()> {
    require_micromamba()?;
    system::provide(&[&WINE])?;
    tools::install_during(&[CROSS_RUST, WINE_NODE, WINE_PYTHON], || Ok(()))?;
    // conda-forge has no standard library for this target, so it is built from source.
    let build = |what: &str, packages: &str| -> Result<Command> {
        let mut cargo = cargo(&format!("{what} --locked -Zbuild-std --target {WINE_TARGET} {packages}"))?;
        cargo.arg("--config").arg(asset("wine.toml"));
        cargo.env("RUSTC_BOOTSTRAP", "1").env("CARGO_TARGET_X86_64_PC_WINDOWS_GNU_RUNNER", "wine");
        Ok(cargo)
    };
    let commands = "--package umpire-cli --package umpire-process";
    build("build", commands)?.args(["--bins", "--test", "process"]).run()?;

    // It holds a link to `/`, which Biome would follow if it were inside the project.
    let prefix = tools::home()?.join("wine");
    let in_wine = |command: &mut Command| {
        // Without the overrides Wine offers to download Mono and Gecko, and adds itself to the desktop's menus.
        command.env("WINEDLLOVERRIDES", "mscoree,mshtml,winemenubuilder.exe=");
        command.env("WINEPREFIX", &prefix).env("WINEDEBUG", "-all").env("LC_ALL", "C.UTF-8").run()
    };
    fs::create_dir_all(&prefix)?;
    in_wine(&mut words("wine wineboot --init"))?;
    // Node refuses the Windows 7 that Wine 8 claims to be.
    in_wine(&mut words(r"wine reg add HKCU\Software\Wine /v Version /d win10 /f"))?;
    let library = prefix.join("drive_c/windows/system32/bcryptprimitives.dll");
    if !library.exists() {
        words("x86_64-w64-mingw32-gcc -shared -o").arg(library).arg(asset("bcryptprimitives.c")).run()?;
    }

    let programs = folder()?.join(WINE_TARGET).join("debug");
    let mut checks = Checks::default();
    checks.check("processes under Wine", || in_wine(build("test", commands)?.args(["--test", "process"])));
    checks.check("files under Wine", || in_wine(build("test", "--package umpire-disk")?.arg("--lib")));
    checks.check("the command line under Wine", || {
        let mut tests = node_tests(&project::files("tests/windows", ".wine.mjs")?)?;
        tests.env("UMPIRE_WINE_NODE", WINE_NODE.path(".")?).env("UMPIRE_WINE_PYTHON", WINE_PYTHON.path(".")?);
        in_wine(tests.env("UMPIRE_BIN", programs))
    });
    in_wine(&mut words("wineserver --wait"))?;
    checks.finish()
}

fn require_micromamba() -> Result<()> {
    ensure!(
        env::consts::OS == "linux" && is_installed("micromamba"),
        "this needs Linux and micromamba, which fetches Rust for the other systems from conda-forge"
    );
    Ok(())
}

fn folder() -> Result<PathBuf> {
    Ok(project::target()?.join("cross"))
}

fn asset(name: &str) -> PathBuf {
    project::root().join("src-tauri/crates/xtask/cross").join(name)
}

/// The cargo of the toolchain that has the other systems' libraries, with a target folder of its own.
fn cargo(line: &str) -> Result<Command> {
    let bin = CROSS_RUST.path("bin")?;
    let mut cargo = command(bin.join("cargo"), line.split(' '));
    cargo
        .env("PATH", path_with(bin)?)
        .env_remove("CARGO")
        .env_remove("RUSTUP_TOOLCHAIN")
        .env_remove("LD_LIBRARY_PATH");
    cargo.env("CARGO_TARGET_DIR", folder()?).env("CARGO_BUILD_BUILD_DIR", folder()?);
    Ok(cargo)
}
