//! Proves a worktree before any agent is paid, and keeps a failure that is the folder's from being "known".

use serde::{Deserialize, Serialize};
use umpire_referee::{SuiteState, TestedTree, TreeFacts};

use super::Start;
use crate::error::{Error, ErrorCode, Result};
use crate::model::{Base, RunEvent};
use crate::sites::{Comparison, Results, results};
use crate::text::listed;

const PROVED: &str = "proved.json";
/// The user's edits, a landing or a flaky test may come between the two runs that are compared.
const TRIES: usize = 3;

#[derive(Serialize, Deserialize)]
struct Proved {
    base: Base,
    /// These fail in the user's folder too.
    shared_failures: Vec<String>,
}

impl Start<'_> {
    pub async fn make_proved_worktree(&mut self, branch: &str) -> Result<()> {
        let state = self.run.state();
        let Some(command) = state.spec.test_command.clone() else { return self.make_worktree(branch).await };
        let is_set_up = self.run.config.worktree.setup.is_some();
        let mut handed =
            self.run.files.expected().users.map(|facts| Ok(TestedTree { facts, excerpt: String::new() }));
        let mut seen = Vec::new();
        loop {
            self.make_worktree(branch).await?;
            let verify = state.spec.options.task.iter().flat_map(|terms| &terms.verify);
            verify.chain([&command]).try_for_each(|command| self.workspace.referee.check_command(command))?;
            self.run.record(RunEvent::TestsStarted { command: command.clone() }).await?;
            let own = results(&self.workspace.referee, self.run.io(0)).await?;
            let agrees =
                |users: &Results| Comparison { users, worktrees: &own, is_set_up }.differences().is_empty();
            let users = match handed.take().filter(agrees) {
                Some(users) => users,
                None => self.workspace.test_folder(&state.spec.workspace).await?,
            };
            let comparison = Comparison { users: &users, worktrees: &own, is_set_up };
            let differences = comparison.differences();
            if differences.is_empty() {
                return self.keep_proof(own?, users.ok()).await;
            }
            if seen.contains(&differences) || seen.len() + 1 == TRIES {
                return Err(comparison.refusal(&self.workspace.furnished()));
            }
            self.run
                .notice("The worktree's results are not those of your folder, so it is made again.")
                .await?;
            seen.push(differences);
        }
    }

    async fn keep_proof(&self, own: TestedTree, users: Option<TestedTree>) -> Result<()> {
        self.run.files.save_excerpt(0, &own.excerpt)?;
        self.run.record(RunEvent::TestOutput { text: own.excerpt }).await?;
        let facts = Some(self.run.files.save_facts(&own.facts)?);
        let base = Base::new(self.workspace.referee.checkpoint().await?, facts);
        let shared_failures = users.map(|users| [users.facts.failing(), users.facts.flaky()].concat());
        self.run.files.save(PROVED, &Proved { base, shared_failures: shared_failures.unwrap_or_default() })
    }

    /// The proof, if it is of the run as it stands: no turn has been played since.
    fn proof(&self) -> Option<Proved> {
        self.run.files.load(PROVED).ok().filter(|_| self.run.state().turns.is_empty())
    }

    /// Runs the tests for the first baseline, unless the proof has just done so.
    pub async fn test_at_the_start(&self) -> Result<(Base, TreeFacts)> {
        match self.proof().filter(|_| !self.run.is_reopened) {
            Some(Proved { base, .. }) if base.tree == self.workspace.referee.checkpoint().await? => {
                self.run.files.facts(&base).map(|facts| (base, facts))
            }
            _ => self.workspace.test_the_tree().await,
        }
    }

    /// Refuses to start from failures that are the environment's. The user may still name one as known.
    pub fn check_failures(&self, facts: &TreeFacts, is_named: impl Fn(&String) -> bool) -> Result<()> {
        let (state, passed) = (self.run.state(), self.run.files.expected().passed);
        let command = state.spec.test_command.clone().unwrap_or_default();
        let output = self.run.files.test_output(0);
        let refuse = |why: String, remedy: &str| {
            Err(Error::new(
                ErrorCode::DependencyNotMet,
                format!("{why} The output is in {}.", output.display()),
            )
            .next(remedy))
        };
        let mut broken = facts.broken_among(&passed);
        broken.retain(|test| !is_named(test));
        if !broken.is_empty() {
            let tests = listed(broken.iter());
            return refuse(
                format!(
                    "The environment broke, or the code did outside any task. These passed earlier in this plan, and fail before the task has begun: {tests}."
                ),
                "Install the project's dependencies, or fix what the output names. If a test is meant to fail, name it with --known-failure.",
            );
        }
        let is_down = match facts.state() {
            SuiteState::Failing => facts.failing().is_empty(),
            state => matches!(state, SuiteState::NoReport { passed: false } | SuiteState::TimedOut),
        };
        if is_down && passed.contains(&command) {
            let how = facts.state().in_words();
            return refuse(
                format!(
                    "The environment broke, or the code did outside any task. `{command}` passed earlier in this plan, and before the task has begun it {how}."
                ),
                "Install the project's dependencies, or fix what the output names.",
            );
        }
        let Some(proof) = self.proof().filter(|_| state.spec.options.accept_known) else { return Ok(()) };
        let mut own = facts.failing();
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
}
