//! The state that turns are judged against, and the changes to it that no player made.

use std::sync::atomic::Ordering;

use umpire_git::TreeId;
use umpire_referee::{Io, RefereeError, Standing, SuiteState};

use super::Run;
use crate::model::{Base, Baseline, RunEvent, TurnKind, Work};
use crate::{Error, Result};

const BETWEEN_TURNS: &str = "tests-between-turns.txt";

impl Run {
    pub(super) fn io(&self, turn: u32) -> Io {
        Io { output_file: self.files.test_output(turn), on_text: None, cancel: self.desk.step() }
    }

    pub(super) async fn take_first_baseline(&mut self) -> Result<()> {
        self.renew_referee().await?;
        let state = self.state();
        let is_match = matches!(state.spec.work, Work::Pair(_));
        let is_set_up = state.live_turns().any(|turn| turn.kind() == TurnKind::Setup && turn.is_accepted());
        if state.spec.test_command.is_none() {
            let base = Base { tree: self.referee.checkpoint().await?, standing: None };
            return self
                .record(RunEvent::BaselineTaken {
                    base,
                    baseline: Baseline { needs_setup: is_match, ..Baseline::default() },
                })
                .await;
        }
        let (base, standing) = self.test_the_tree().await?;
        let suite = standing.state();
        let mut baseline = Baseline {
            passed: matches!(suite, SuiteState::Passing | SuiteState::NoReport { passed: true }),
            timed_out: suite == SuiteState::TimedOut,
            needs_setup: false,
            failing: standing.failing(),
            flaky: standing.flaky(),
        };
        if is_match {
            baseline.needs_setup = self.check_match_can_start(suite, &base.tree, is_set_up).await?;
        }
        let options = &state.spec.options;
        let is_known = |test: &&String| {
            options.accept_known || options.known_failures.iter().any(|name| names_test(name, test))
        };
        let known: Vec<_> = baseline.failing.iter().filter(is_known).cloned().collect();
        self.record(RunEvent::BaselineTaken { base, baseline }).await?;
        if !known.is_empty() {
            self.record(RunEvent::KnownFailuresAccepted { tests: known }).await?;
        }
        Ok(())
    }

    /// Gives whether the project first needs a set-up turn.
    async fn check_match_can_start(&self, suite: SuiteState, tree: &TreeId, is_set_up: bool) -> Result<bool> {
        let command = self.state().spec.test_command.clone().unwrap_or_default();
        let output = format!("Its output is in {}.", self.files.test_output(0).display());
        let why = match suite {
            SuiteState::Passing | SuiteState::Failing | SuiteState::NoReport { passed: true } => {
                return Ok(false);
            }
            SuiteState::NoTests => {
                return self.notice("The test command finds no tests yet.").await.map(|()| false);
            }
            SuiteState::TimedOut => {
                return Err(Error::invalid_state(format!(
                    "`{command}` timed out before the start. {output}"
                ))
                .next("Turn its watch mode off, or raise --test-timeout."));
            }
            SuiteState::DoesNotLoad => "cannot load the tests",
            SuiteState::NoReport { passed: false } => "fails, and gives no report of which tests did",
        };
        let is_bare = umpire_plan::test_command(&self.state().place.folder).is_none();
        if is_bare && !is_set_up && !self.has_tests(tree).await? {
            return Ok(true);
        }
        // Some runners fail when they have nothing to run.
        if suite != SuiteState::DoesNotLoad && !self.has_tests(tree).await? {
            return Ok(false);
        }
        Err(Error::invalid_state(format!("Before the start, `{command}` {why}. {output}"))
            .next("Mend that first, for example with `umpire run`, or name another command with --test."))
    }

    async fn has_tests(&self, tree: &TreeId) -> Result<bool> {
        Ok(!self.referee.what_changed(&self.repo().empty_tree().await?, tree).await?.tests.is_empty())
    }

    /// Runs the tests on the working tree as it is. What they leave behind joins the base.
    pub(super) async fn test_the_tree(&self) -> Result<(Base, Standing)> {
        let (command, turn) = (self.state().spec.test_command.clone(), self.state().turn_count());
        let tree = self.referee.checkpoint().await?;
        let Some(command) = command else {
            return Ok((Base { tree: tree.clone(), standing: None }, Standing::empty(tree)));
        };
        self.record(RunEvent::TestsStarted { command }).await?;
        let output_file = if turn == 0 { self.files.test_output(0) } else { self.files.path(BETWEEN_TURNS) };
        let baseline = self.referee.baseline(&tree, Io { output_file, ..self.io(0) }).await?;
        self.record(RunEvent::TestOutput { text: baseline.excerpt }).await?;
        let base = Base {
            tree: self.referee.checkpoint().await?,
            standing: Some(self.files.save_standing(&baseline.standing)?),
        };
        Ok((base, baseline.standing))
    }

    /// Makes whatever changed since the last turn part of the base, so that no player is blamed
    /// for it and no commit takes it along. Returns the working tree.
    pub(super) async fn take_in_edits(&self) -> Result<TreeId> {
        let has_waited = self.has_waited.swap(false, Ordering::Relaxed);
        let (left, base) = (self.state().tree.clone(), self.state().base.clone());
        let now = self.referee.checkpoint().await?;
        let (Some(left), Some(base)) = (left.filter(|left| *left != now), base) else { return Ok(now) };
        let files = self.repo().changed_paths(&left, &now).await?;
        let moved = Base { tree: self.carry_over(&base.tree, &left, &now).await?, ..base };
        let is_all_accepted = moved.tree == now;
        self.record(RunEvent::UserEdited { tree: now.clone(), base: moved.clone(), after: None, files })
            .await?;
        // Without a wait, these are files that the tests or a hook wrote.
        if self.state().baseline.is_none()
            || !has_waited && self.referee.what_changed(&left, &now).await?.tests.is_empty()
        {
            return Ok(now);
        }
        if !is_all_accepted {
            return self.test_base_again(moved, &now).await.map(|()| now);
        }
        let failed_before = self.files.standing(&moved)?.failing();
        let (base, standing) = self.test_the_tree().await?;
        let mut baseline = self.state().baseline.clone().unwrap_or_default();
        let known = self.state().known_failures.clone();
        let is_open_red = |test: &String| {
            failed_before.contains(test) && !baseline.failing.contains(test) && !known.contains(test)
        };
        baseline.failing = standing.failing().into_iter().filter(|test| !is_open_red(test)).collect();
        let tree = base.tree.clone();
        self.record(RunEvent::BaselineTaken { base, baseline }).await?;
        Ok(tree)
    }

    /// The change from `from` to `to`, made to another tree. Where both touch the same lines, `to` wins.
    pub(super) async fn carry_over(&self, tree: &TreeId, from: &TreeId, to: &TreeId) -> Result<TreeId> {
        if tree == from {
            return Ok(to.clone());
        }
        let merged = self.repo().merge(tree, from, to).await?;
        Ok(self.repo().with_files(&merged.tree, to, &merged.conflicts).await?)
    }

    /// The working tree holds work that is not accepted yet, so the base is tested in a scratch checkout.
    async fn test_base_again(&self, base: Base, now: &TreeId) -> Result<()> {
        if self.state().spec.test_command.is_none() {
            return Ok(());
        }
        let io = Io { output_file: self.files.path(BETWEEN_TURNS), ..self.io(0) };
        let standing = match self.referee.baseline_elsewhere(&base.tree, io).await {
            Ok(baseline) => Some(self.files.save_standing(&baseline.standing)?),
            Err(error @ RefereeError::Cancelled) => return Err(error.into()),
            Err(error) => {
                return self.notice(format!("Your edits could not be tested by themselves. {error}")).await;
            }
        };
        let base = Base { standing, ..base };
        self.record(RunEvent::UserEdited { tree: now.clone(), base, after: None, files: Vec::new() }).await
    }
}

/// An id is a file, any groups and the test's name, joined by `::`.
fn names_test(name: &str, id: &str) -> bool {
    format!("::{id}::").contains(&format!("::{}::", name.trim()))
}
