//! Starting, testing and benchmarking.

use std::{
    env::{self, consts::OS},
    path::{Path, PathBuf},
    process::Command,
    thread,
};

use anyhow::{Result, ensure};

use crate::{
    checks::Checks,
    project,
    shell::{Run, command, path_with, words},
    system::{self, GIT_FILTERS, GO, GRADLE, MAVEN, PYTHON, RUBY, TEST_UTILITIES, WEB_VIEW, WINDOW_DRIVER},
    tools::{self, Tool},
};

/// Windows cannot replace a running program, so this one is left out of its own builds.
pub const BUILD: &str = "cargo build --locked --workspace --exclude xtask";
/// Folders of tests that need WebKitGTK's driver or network namespaces.
const LINUX_ONLY: [&str; 2] = ["tests/window", "tests/agents"];

pub fn start(args: &[&str]) -> Result<()> {
    let programs = project::target()?.join("debug");
    if has_display(OS, |name| env::var_os(name).is_some_and(|value| !value.is_empty())) {
        system::provide(&[&WEB_VIEW])?;
        project::install_npm_packages()?;
        words(BUILD).run()?;
        command(programs.join("umpire-desktop"), args).current_dir(env::current_dir()?).run()
    } else {
        eprintln!("There is no display, so the practice run will play in this terminal.");
        words("cargo build --locked --package umpire-cli").run()?;
        command(programs.join("umpire"), ["practice"]).args(args).run()
    }
}

fn has_display(os: &str, is_set: impl Fn(&str) -> bool) -> bool {
    match os {
        "windows" | "macos" => !is_set("SSH_CONNECTION"),
        _ => is_set("DISPLAY") || is_set("WAYLAND_DISPLAY"),
    }
}

fn usual_tools() -> impl Iterator<Item = &'static Tool> {
    tools::AGENTS.iter().chain(tools::RUNNERS)
}

pub fn set_up_and_build<'a>(tools: impl IntoIterator<Item = &'a Tool>, build: &mut Command) -> Result<()> {
    system::provide(&[
        &WEB_VIEW,
        &WINDOW_DRIVER,
        &TEST_UTILITIES,
        &GIT_FILTERS,
        &PYTHON,
        &GO,
        &MAVEN,
        &GRADLE,
        &RUBY,
    ])?;
    tools::install_during(tools, || {
        project::install_npm_packages()?;
        build.run()
    })
}

/// Tells a test or a benchmark where the programs are.
pub fn run_with_programs(command: &mut Command, profile: &str) -> Result<()> {
    command.env("PATH", path_with(tools::NEXTEST.path("bin")?)?);
    command.env("UMPIRE_BIN", project::target()?.join(profile)).env("UMPIRE_TOOLS", tools::home()?).run()
}

pub fn test(part: Option<&str>) -> Result<()> {
    let mut files = project::files("tests", ".test.mjs")?;
    if let Some(part) = part {
        files.retain(|file| file.starts_with(Path::new("tests").join(part)));
        ensure!(part == "rust" || !files.is_empty(), "there are no tests under tests/{part}");
    }
    if OS != "linux" {
        eprintln!("Not run, because they need Linux: {}.", LINUX_ONLY.join(", "));
        files.retain(|file| !LINUX_ONLY.iter().any(|folder| file.starts_with(folder)));
    }
    // With all targets the programs get the tests' features, so that each dependency is built once.
    set_up_and_build(usual_tools(), words(BUILD).arg("--all-targets"))?;
    tools::download_first_run_project()?;

    let mut checks = Checks::default();
    if part.is_none_or(|part| part == "rust") {
        checks.check("Rust tests", || {
            run_with_programs(&mut words("cargo test --locked --workspace --no-fail-fast"), "debug")
        });
    }
    if !files.is_empty() {
        checks.check("end-to-end tests", || run_with_programs(&mut node_tests(&files)?, "debug"));
    }
    checks.finish()
}

/// The agents' suite, against every agent that can use a scripted model.
pub fn test_all_agents() -> Result<()> {
    ensure!(OS == "linux", "the agents' tests need Linux, for its network namespaces");
    set_up_and_build(usual_tools().chain(tools::MORE_AGENTS), words(BUILD).arg("--all-targets"))?;
    run_agents_suite()
}

pub fn run_agents_suite() -> Result<()> {
    let files = project::files("tests/agents", ".test.mjs")?;
    run_with_programs(node_tests(&files)?.env("UMPIRE_AGENTS", "all"), "debug")
}

pub fn node_tests(files: &[PathBuf]) -> Result<Command> {
    let mut node = words("node --test --test-reporter=spec");
    // Tests wait for programs and for the window, so one more than the cores keeps those busy.
    node.arg(format!("--test-concurrency={}", thread::available_parallelism()?.get() + 1)).args(files);
    Ok(node)
}

pub fn bench(name: Option<&str>) -> Result<()> {
    let mut files = project::files("tests/bench", ".bench.mjs")?;
    files.retain(|file| name.is_none_or(|name| file.ends_with(format!("{name}.bench.mjs"))));
    ensure!(!files.is_empty(), "there is no tests/bench/{}.bench.mjs", name.unwrap_or("*"));
    set_up_and_build(usual_tools(), words(BUILD).args(["--release", "--bins", "--examples"]))?;
    let failed: Vec<_> = files
        .iter()
        .filter_map(|file| run_with_programs(&mut command("node", [file]), "release").err())
        .collect();
    ensure!(failed.is_empty(), "{}", failed.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n"));
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_window_opens_only_where_it_can_be_seen() {
        assert!(has_display("linux", |name| name == "WAYLAND_DISPLAY"));
        assert!(!has_display("linux", |_| false));
        assert!(has_display("macos", |_| false));
        assert!(!has_display("windows", |name| name == "SSH_CONNECTION"));
    }
}
