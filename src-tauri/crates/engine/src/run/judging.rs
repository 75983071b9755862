//! Has a turn called.

use umpire_git::TreeId;
use umpire_referee::{Allowances, Call, Io, Phase, Ruling, Standing, Verdict};

use super::Run;
use super::playing::excerpt_file;
use crate::model::{RunEvent, RunState, Turn, TurnKind, Work};
use crate::policy::UMPIRE;
use crate::{Error, Result};

const MOST_DISTURBANCES: u32 = 3;

impl Run {
    pub(super) async fn judge(&mut self, turn: &Turn) -> Result<()> {
        let after = turn.after.clone().ok_or_else(|| Error::invalid_state("The turn has no checkpoint."))?;
        match turn.kind() {
            kind if kind.may_change_no_file() => {
                return self.undo_and_leave(&after, &turn.before, "This turn may change no file.").await;
            }
            TurnKind::Refactor | TurnKind::Strengthen
                if turn.changed_nothing() && turn.git_files.is_empty() =>
            {
                return self.leave(&after).await;
            }
            _ if turn.base.is_stale => return self.test_base_again(&turn.before).await,
            _ => {}
        }
        let conduct = self.conduct(turn, &after).await?;
        let is_within_limits = conduct.iter().all(|conduct| conduct.files.is_empty());
        let has_command = self.state().spec.test_command.is_some();
        let needs_tests = match turn.kind() {
            _ if turn.handed_off || !is_within_limits => false,
            TurnKind::Qa => has_command && after != turn.before,
            kind => has_command || kind == TurnKind::Setup,
        };
        let Some(phase) = turn.kind().phase().filter(|_| needs_tests) else {
            let call = match conduct.filter(|_| !is_within_limits || turn.kind() != TurnKind::Repair) {
                Some(conduct) => conduct.call(turn.kind().phase().unwrap_or(Phase::Repair)),
                None if turn.handed_off => return self.leave(&after).await,
                None => match self.hold_to_task(turn, Call::without_tests(Phase::Repair)).await? {
                    call if call.accepted() => return self.commit_and_settle(turn).await,
                    call => call,
                },
            };
            return self.record(RunEvent::Called { call: Box::new(call), standing: None }).await;
        };

        self.approve_test_changes(turn).await?;
        let (before, allowances) = self.terms_of_the_call(turn).await?;
        let to_call = umpire_referee::Turn { phase, before: &before, after: &after, allowances: &allowances };
        let mut ruling = self.ruling(turn, to_call).await?;
        if ruling.call.is_pin() {
            ruling = self.ruling(turn, umpire_referee::Turn { phase: Phase::Pin, ..to_call }).await?;
        }
        let Ruling { mut call, standing, excerpt } = ruling;
        let saved = self.files.save_standing(&standing)?;
        call = self.excuse_the_suite(turn, call, &standing)?;
        call = self.hold_to_own_suite(turn, &after, call).await?;
        // An edit or a pull during the tests can look like a foul, and makes their result worthless.
        if (call.verdict() == Verdict::Foul || self.repo().head().await? != turn.head)
            && self.was_disturbed(turn, &after).await?
        {
            return Ok(());
        }
        call = conduct.iter().fold(call, |call, conduct| conduct.judge(call));
        call = self.check_added_tests_survive(turn, call, [&before, &standing])?;
        call = self.hold_to_task(turn, call).await?;
        self.files.save_unflushed(&excerpt_file(turn.number), &excerpt)?;
        self.record(RunEvent::TestOutput { text: excerpt }).await?;
        self.record(RunEvent::Called { call: Box::new(call), standing: Some(saved) }).await
    }

    /// Whether the user has changed something under the turn, which must then be judged again.
    pub(super) async fn was_disturbed(&mut self, turn: &Turn, after: &TreeId) -> Result<bool> {
        let Some(meanwhile) = self.take_in_later_changes(turn, after).await? else { return Ok(false) };
        self.disturbances += 1;
        self.ask_about(turn, meanwhile).await?;
        if self.disturbances > MOST_DISTURBANCES {
            self.disturbances = 0;
            let why = "The code has changed during each of the last runs of the tests.".into();
            self.hold(why, "Nothing was undone or committed. Leave the files alone while the tests run.")
                .await?;
        }
        Ok(true)
    }

    /// What the turn is compared with, and what it may do.
    async fn terms_of_the_call(&self, turn: &Turn) -> Result<(Standing, Allowances)> {
        let state = self.state();
        let mut before = self.files.standing(&turn.base)?;
        let last_accepted =
            state.live_turns().rfind(|earlier| earlier.is_accepted()).map_or(0, |earlier| earlier.number);
        if last_accepted <= state.debts_waived_at {
            before = before.without_debts();
        }
        let mut allowances = allowances(&state, turn);
        // Both sides may have changed tests, so a player's merge is judged as a change to the other side.
        if let Some(merging) = state.merging.as_ref().filter(|_| turn.assignment.player != UMPIRE) {
            let io = Io { output_file: self.files.path("tests-of-the-other-side.txt"), ..self.io(0) };
            before = self.referee.baseline_elsewhere(&merging.theirs, io).await?.standing;
            allowances.known_failures.extend(self.known_on_other_side(&before).await?);
        }
        Ok((before, allowances))
    }

    async fn ruling(&self, turn: &Turn, to_call: umpire_referee::Turn<'_>) -> Result<Ruling> {
        let command = self.state().spec.test_command.clone();
        if let Some(command) = command.filter(|_| to_call.phase != Phase::Setup) {
            self.record(RunEvent::TestsStarted { command }).await?;
        }
        Ok(self.referee.call(to_call, self.io(turn.number)).await?)
    }

    /// Ends a turn that leaves the base as it is.
    pub(super) async fn leave(&self, tree: &TreeId) -> Result<()> {
        self.record(RunEvent::Settled { tree: tree.clone(), base: None, commit: None }).await
    }
}

pub(super) fn allowances(state: &RunState, turn: &Turn) -> Allowances {
    let may_change_tests = matches!(&state.spec.work, Work::Repair(repair) if repair.allow_test_changes);
    let changes_approved =
        matches!(turn.kind(), TurnKind::Red | TurnKind::Repair | TurnKind::Qa | TurnKind::Merge);
    let flaky = state.baseline.iter().flat_map(|baseline| &baseline.flaky);
    let flaky = flaky.chain(state.turns.iter().flat_map(|turn| &turn.call).flat_map(|call| &call.flaky));
    let terms = state.spec.options.task.clone().unwrap_or_default();
    let is_merge = turn.kind() == TurnKind::Merge;
    let has_set_up = state.live_turns().any(|earlier| earlier.kind() == TurnKind::Setup);
    Allowances {
        known_failures: state.known_failures.clone(),
        flaky: flaky.cloned().collect::<std::collections::BTreeSet<_>>().into_iter().collect(),
        changed_tests: if changes_approved { state.changes_tests.clone() } else { Vec::new() },
        // Umpire's own try at a merge changes nothing that one side had not changed.
        allow_test_changes: may_change_tests || turn.assignment.player == UMPIRE,
        is_plain_merge: turn.assignment.player == UMPIRE,
        must_settle_debts: turn.kind() == TurnKind::Pin,
        requires_new_test: terms.requires_new_test && turn.kind() == TurnKind::Repair,
        runner_upgrade: terms.runner_upgrade || is_merge && has_set_up,
        frozen: if is_merge { Vec::new() } else { terms.scripts },
        task: state.task_text(),
    }
}
