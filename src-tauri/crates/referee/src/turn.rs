//! What the referee is asked, and what it answers.

use std::{path::PathBuf, time::Duration};

use tokio_util::sync::CancellationToken;
use umpire_git::TreeId;
use umpire_runners::OnText;

use crate::{Call, Phase, ProjectConfig, TreeFacts};

#[derive(Debug, Clone)]
pub struct Settings {
    pub workspace: PathBuf,
    /// The test command, a line for the system's shell.
    pub command: String,
    /// For one run of the command.
    pub timeout: Duration,
    pub config: ProjectConfig,
    /// The run that the tests' processes belong to.
    pub marker: Option<String>,
    /// A folder outside the project, for remembered baselines and the scratch checkout.
    pub state_dir: PathBuf,
}

/// What the user or the task permits or demands beyond the phase's own rules.
#[derive(Debug, Clone, Default)]
pub struct Allowances {
    /// Tests that may go on failing.
    pub known_failures: Vec<String>,
    pub flaky: Vec<String>,
    /// Earlier tests that may be changed or deleted: ids, names, files, or `*` for all.
    pub changed_tests: Vec<String>,
    /// Any test material may change.
    pub allow_test_changes: bool,
    /// Runner configuration may change, as long as every earlier test still runs.
    pub runner_upgrade: bool,
    /// A repair needs a new test that fails on the code from before it.
    pub requires_new_test: bool,
    /// Paths that the turn may not change.
    pub frozen: Vec<String>,
    /// A pin must run an error path that no test ran.
    pub must_settle_debts: bool,
    /// The red is a challenger's. Several of its tests may fail, but none for want of a name or a package
    /// that the task does not speak of.
    pub is_challenge: bool,
    /// Two sides as git joins them. Each has answered for its own changes, so no experiment is made.
    pub is_plain_merge: bool,
    /// What the user asked for. A fix may single out a case that it names.
    pub task: String,
    /// The words in which a player names the tests that show its work.
    pub claims: Vec<String>,
}

/// A change, and the rules that it is to be called by.
#[derive(Debug, Clone, Copy)]
pub struct TurnToCall<'a> {
    pub phase: Phase,
    /// The last accepted state, also after a "not yet".
    pub before: &'a TreeFacts,
    /// The checkpoint of the working tree as it is now.
    pub after: &'a TreeId,
    pub allowances: &'a Allowances,
}

/// Where a run of the tests writes, and what stops it.
pub struct Io {
    /// Gets the output of the run that decides the call.
    pub output_file: PathBuf,
    pub on_text: Option<OnText>,
    pub cancel: CancellationToken,
}

/// One run of the tests, outside any turn.
#[derive(Debug, Clone)]
pub struct TestedTree {
    pub facts: TreeFacts,
    /// The tests' output, shortened.
    pub excerpt: String,
}

/// A call, with what its run of the tests showed.
#[derive(Debug, Clone)]
pub struct CalledTurn {
    pub call: Call,
    /// The next turn's `before`, if this one is accepted or the call is overruled.
    pub facts: TreeFacts,
    /// The tests' output, shortened.
    pub excerpt: String,
}

/// Paths from the repository's root. A Rust file with its own tests can be in both lists.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct WhatChanged {
    /// Test material, runner configuration included.
    pub tests: Vec<String>,
    pub production: Vec<String>,
    /// The files with no change to a test in them, and which are no test material: documents too.
    pub without_tests: Vec<String>,
}
