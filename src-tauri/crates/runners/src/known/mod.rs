//! One folder a runner: how it is found, hooked, narrowed and read. `python`, `node` and `ruby` hold what
//! the runners of a language share.

pub mod cargo;
mod django;
pub mod dotnet;
pub mod go;
pub mod gradle;
mod jest;
pub mod junit;
pub mod jvm;
mod maven;
mod minitest;
mod mocha;
pub mod node;
mod node_test;
mod nx;
mod others;
mod pytest;
pub mod python;
mod rspec;
mod ruby;
mod tox;
mod turbo;
mod unittest;
mod vitest;
mod wireit;

use std::{io, path::Path};

use crate::{
    NoReport, Project, Runner,
    coverage::Tally,
    harvest::Leavings,
    hooks::{Script, Setup},
    results::Findings,
    stand_ins::program::Program,
};

/// A project gets the test command of the first that finds one.
pub const ALL: &[&dyn Driver] = &[
    &node::Node,
    &turbo::Turbo,
    &nx::Nx,
    &wireit::Wireit,
    &vitest::Vitest,
    &jest::Jest,
    &mocha::Mocha,
    &node_test::NodeTest,
    &python::Python,
    &tox::Tox,
    &django::Django,
    &pytest::Pytest,
    &unittest::Unittest,
    &go::Go,
    &cargo::Cargo,
    &jvm::Jvm,
    &maven::Maven,
    &gradle::Gradle,
    &dotnet::Dotnet,
    &ruby::Ruby,
    &rspec::Rspec,
    &minitest::Minitest,
    &others::Others,
];

/// What Umpire knows of one runner. A test command may start any runner, or several, so every
/// driver takes part in every run, and reads only what its own runner left.
pub trait Driver: Sync {
    /// The command that the project's manifests call for, if they call for this runner.
    fn find(&self, _project: Project) -> Option<String> {
        None
    }

    /// The command for test files that lie in a folder with no manifest.
    fn find_loose(&self, _project: Project) -> Option<String> {
        None
    }

    /// The files that the runner is made to load.
    fn scripts(&self) -> &'static [Script] {
        &[]
    }

    /// The stand-ins that Umpire's own program serves, where their tool is installed.
    fn programs(&self) -> &'static [Program] {
        &[]
    }

    /// Sets what makes the runner load its scripts, run to its end, and pass over any cache of results.
    fn hook(&self, _setup: &mut Setup) -> io::Result<()> {
        Ok(())
    }

    /// Tells the hook which tests are wanted, where it cannot use the list of ids in the file `only`.
    fn narrow(&self, _setup: &mut Setup) -> io::Result<()> {
        Ok(())
    }

    /// Reads what the runner left, beyond the `.events` and `.lines` files that any hook may write.
    fn read(&self, _left: &Leavings, _findings: &mut Findings, _tally: &mut Tally) {}

    /// Reads the command's output, when no hook was heard.
    fn read_unhooked(&self, _left: &Leavings, _findings: &mut Findings) {}

    /// Why there is no report, if the output shows that the runner ran without its hook.
    fn why_unheard(&self, _output: &str) -> Option<NoReport> {
        None
    }

    /// Whether this is its runner, and its hook can stay up between experiments.
    fn stays_up(&self, _runner: Runner) -> bool {
        false
    }
}

/// The command that runs the project's tests, if its files name one.
pub fn test_command(folder: &Path) -> Option<String> {
    let project = Project(folder);
    let named = ALL.iter().find_map(|driver| driver.find(project));
    named.or_else(|| ALL.iter().find_map(|driver| driver.find_loose(project)))
}
