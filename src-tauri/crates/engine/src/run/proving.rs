//! Proves a worktree before any agent is paid, and keeps a failure that is the folder's from being "known".

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use umpire_referee::{Baseline, Io, Standing, SuiteState};

use super::Run;
use crate::model::{Base, RunEvent};
use crate::narrator::listed;
use crate::sites::{Comparison, Results, results};
use crate::{Error, ErrorCode, Result};

const EXPECTED: &str = "expected.json";
const PROVED: &str = "proved.json";
/// The user's edits, a landing or a flaky test may come between the two runs that are compared.
const TRIES: usize = 3;

/// What a loop knows of the tests when it starts a task.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Expected {
    /// All that the plan has seen pass: the ids of tests, and the commands that ran them.
    pub passed: BTreeSet<String>,
    /// The latest results for the user's folder, which save running the tests there for each task.
    pub users: Option<Standing>,
}

#[derive(Serialize, Deserialize)]
struct Proved {
    base: Base,
    /// These fail in the user's folder too.
    shared_failures: Vec<String>,
}

impl Run {
    pub(super) fn expect(&self, expected: &Expected) -> Result<()> {
        self.files.save(EXPECTED, expected)
    }

    fn expected(&self) -> Expected {
        self.files.load(EXPECTED).unwrap_or_default()
    }

    pub(super) async fn make_proved_worktree(&mut self, branch: &str) -> Result<()> {
        let state = self.state();
        let Some(command) = state.spec.test_command.clone() else { return self.make_worktree(branch).await };
        let is_set_up = self.config.worktree.setup.is_some();
        let mut handed =
            self.expected().users.map(|standing| Ok(Baseline { standing, excerpt: String::new() }));
        let mut seen = Vec::new();
        loop {
            self.make_worktree(branch).await?;
            let verify = state.spec.options.task.iter().flat_map(|terms| &terms.verify);
            verify.chain([&command]).try_for_each(|command| self.referee.check_command(command))?;
            self.record(RunEvent::TestsStarted { command: command.clone() }).await?;
            let own = results(&self.referee, self.io(0)).await?;
            let agrees =
                |users: &Results| Comparison { users, worktrees: &own, is_set_up }.differences().is_empty();
            let users = match handed.take().filter(agrees) {
                Some(users) => users,
                None => self.test_folder(&state.spec.workspace).await?,
            };
            let comparison = Comparison { users: &users, worktrees: &own, is_set_up };
            let differences = comparison.differences();
            if differences.is_empty() {
                return self.keep_proof(own?, users.ok()).await;
            }
            if seen.contains(&differences) || seen.len() + 1 == TRIES {
                return Err(comparison.refusal(&self.furnished()));
            }
            self.notice("The worktree's results are not those of your folder, so it is made again.").await?;
            seen.push(differences);
        }
    }

    /// Runs the tests in the folder that worktrees are made from.
    pub(super) async fn test_folder(&self, folder: &std::path::Path) -> Result<Results> {
        self.notice("Running the tests in your folder, for results that a worktree must match.").await?;
        let sites = self.sites();
        drop(sites.hold_dependencies().await?);
        let io = Io { output_file: self.files.path("tests-in-your-folder.txt"), ..self.io(0) };
        let referee = sites.referee(folder, folder).await?;
        let users = results(&referee, io).await?;
        if let Ok(users) = &users {
            let changed =
                referee.repo().changed_paths(&users.standing.tree, &referee.checkpoint().await?).await?;
            if !changed.is_empty() {
                self.notice(format!("While they ran, these changed there: {}.", listed(changed.iter())))
                    .await?;
            }
        }
        Ok(users)
    }

    async fn keep_proof(&self, own: Baseline, users: Option<Baseline>) -> Result<()> {
        self.record(RunEvent::TestOutput { text: own.excerpt }).await?;
        let standing = Some(self.files.save_standing(&own.standing)?);
        let base = Base::new(self.referee.checkpoint().await?, standing);
        let shared_failures = users.map(|users| [users.standing.failing(), users.standing.flaky()].concat());
        self.files.save(PROVED, &Proved { base, shared_failures: shared_failures.unwrap_or_default() })
    }

    /// The proof, if it is of the run as it stands: no turn has been played since.
    fn proof(&self) -> Option<Proved> {
        self.files.load(PROVED).ok().filter(|_| self.state().turns.is_empty())
    }

    /// Runs the tests for the first baseline, unless the proof has just done so.
    pub(super) async fn test_at_the_start(&self) -> Result<(Base, Standing)> {
        match self.proof().filter(|_| !self.is_reopened) {
            Some(Proved { base, .. }) if base.tree == self.referee.checkpoint().await? => {
                self.files.standing(&base).map(|standing| (base, standing))
            }
            _ => self.test_the_tree().await,
        }
    }

    /// Refuses to start from failures that are the environment's. The user may still name one as known.
    pub(super) fn check_failures(
        &self,
        standing: &Standing,
        is_named: impl Fn(&String) -> bool,
    ) -> Result<()> {
        let (state, passed) = (self.state(), self.expected().passed);
        let command = state.spec.test_command.clone().unwrap_or_default();
        let output = self.files.test_output(0);
        let refuse = |why: String, remedy: &str| {
            Err(Error::new(
                ErrorCode::DependencyNotMet,
                format!("{why} The output is in {}.", output.display()),
            )
            .next(remedy))
        };
        let mut broken = standing.broken_among(&passed);
        broken.retain(|test| !is_named(test));
        if !broken.is_empty() {
            let tests = listed(broken.iter());
            return refuse(
                format!(
                    "The environment broke, or the code did outside any task. These passed earlier in this plan, and fail before the task has begun: {tests}."
                ),
                "Install the project's dependencies, or mend what the output names. If a test is meant to fail, name it with --known-failure.",
            );
        }
        let is_down = match standing.state() {
            SuiteState::Failing => standing.failing().is_empty(),
            state => matches!(state, SuiteState::NoReport { passed: false } | SuiteState::TimedOut),
        };
        if is_down && passed.contains(&command) {
            let how = standing.state().in_words();
            return refuse(
                format!(
                    "The environment broke, or the code did outside any task. `{command}` passed earlier in this plan, and before the task has begun it {how}."
                ),
                "Install the project's dependencies, or mend what the output names.",
            );
        }
        let Some(proof) = self.proof().filter(|_| state.spec.options.accept_known) else { return Ok(()) };
        let mut own = standing.failing();
        own.retain(|test| !proof.shared_failures.contains(test) && !is_named(test));
        if own.is_empty() {
            return Ok(());
        }
        refuse(
            format!(
                "These fail in the worktree and were not seen to in your folder, so they are no known failures: {}.",
                listed(own.iter())
            ),
            "Make the tests run in your folder too, or name these with --known-failure.",
        )
    }

    /// What may go on failing after a merge, of what fails in a scratch checkout of the other side.
    pub(super) async fn known_on_other_side(&self, theirs: &Standing) -> Result<Vec<String>> {
        let (state, broken) = (self.state(), theirs.broken_among(&self.expected().passed));
        let mut failing = theirs.failing();
        failing.retain(|test| !state.known_failures.contains(test) && !broken.contains(test));
        if !failing.is_empty() {
            let users = self.test_folder(&state.spec.workspace).await?.map(|users| users.standing.failing());
            failing.retain(|test| users.as_ref().is_ok_and(|shared| shared.contains(test)));
        }
        Ok(failing)
    }
}
