//! What the loop knows of the tests, and hands to each task's run.

use super::TaskLoop;
use crate::model::{Outcome, RunSpec, RunState};
use crate::run::RunFiles;
use crate::run::proving::Expected;
use crate::{ErrorCode, Result};

impl TaskLoop<'_> {
    pub(super) async fn expected_for(&mut self, spec: &RunSpec) -> Result<Expected> {
        let is_own_suite =
            spec.test_command.is_some() && spec.test_command == self.run.state().spec.test_command;
        let is_compared = is_own_suite && spec.options.worktree;
        // While a task runs, it may land in mid-test.
        if is_compared && self.users_results.is_none() && self.running.is_empty() {
            self.users_results =
                self.run.test_folder(&spec.workspace).await?.ok().map(|users| users.standing);
        }
        let users = self.users_results.clone().filter(|_| is_compared);
        Ok(Expected { passed: self.planner.seen_passing().await?, users })
    }

    /// Takes in what a task's run saw: at its end if its work stays, or else at its start.
    pub(super) async fn learn_from(&mut self, state: &RunState, has_landed: bool) -> Result<()> {
        let start = state.turns.first().map(|turn| &turn.base).filter(|_| !has_landed);
        let (Some(base), Some(command)) = (start.or(state.base.as_ref()), &state.spec.test_command) else {
            return Ok(());
        };
        let standing = RunFiles::of(&self.run.desk.umpire.home, &state.id).standing(base)?;
        self.planner.note_results(command, &standing, has_landed).await?;
        if has_landed && self.users_results.is_some() {
            self.users_results = Some(standing);
        }
        Ok(())
    }

    pub(super) async fn say_if_one_at_a_time(&mut self) -> Result<()> {
        let queue = self.run.desk.umpire.suite_queue(self.run.desk.recorder.project);
        if self.jobs() == 1 || self.is_one_at_a_time || !queue.is_one_at_a_time() {
            return Ok(());
        }
        self.is_one_at_a_time = true;
        self.run.notice(format!("{} {}", crate::sites::ONE_AT_A_TIME, crate::sites::SIDE_BY_SIDE)).await
    }
}

/// Whether a run ended on something that is no fault of its task's, and that every other task would meet.
pub(super) fn is_environments_fault(state: &RunState, outcome: &Outcome) -> bool {
    let verify = state.spec.options.task.as_ref().and_then(|terms| terms.verify.as_ref());
    match outcome.error {
        Some(ErrorCode::DependencyNotMet) => true,
        // The suite's command did not start.
        Some(ErrorCode::NotFound) => state.baseline.is_none() && verify != state.spec.test_command.as_ref(),
        _ => false,
    }
}
