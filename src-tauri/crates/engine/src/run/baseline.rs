//! The state that turns are judged against, and the changes to it that no player made.

use std::collections::BTreeSet;
use std::sync::atomic::Ordering;

use umpire_git::{TreeId, Winner};
use umpire_referee::{Io, RefereeError, Standing, SuiteState};

use super::Run;
use crate::model::{Base, Baseline, RunEvent, TurnKind, Work};
use crate::narrator::listed;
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
            let base = Base::new(self.referee.checkpoint().await?, None);
            return self
                .record(RunEvent::BaselineTaken {
                    base,
                    baseline: Baseline { needs_setup: is_match, ..Baseline::default() },
                })
                .await;
        }
        let (mut base, standing) = self.test_at_the_start().await?;
        let options = &state.spec.options;
        let is_named = |test: &String| options.known_failures.iter().any(|name| names_test(name, test));
        self.check_failures(&standing, is_named)?;
        let suite = standing.state();
        let mut baseline = Baseline {
            passed: matches!(suite, SuiteState::Passing | SuiteState::NoReport { passed: true }),
            timed_out: suite == SuiteState::TimedOut,
            needs_setup: false,
            failing: standing.failing(),
            flaky: standing.flaky(),
            suite: self.measure_own_suite(&mut base, &standing).await?,
        };
        if is_match {
            baseline.needs_setup = self.check_match_can_start(suite, &base.tree, is_set_up).await?;
        }
        let is_known = |test: &&String| options.accept_known || is_named(test);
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
            return Ok((Base::new(tree.clone(), None), Standing::empty(tree)));
        };
        self.record(RunEvent::TestsStarted { command }).await?;
        let output_file = if turn == 0 { self.files.test_output(0) } else { self.files.path(BETWEEN_TURNS) };
        let baseline = self.referee.baseline(&tree, Io { output_file, ..self.io(0) }).await?;
        self.record(RunEvent::TestOutput { text: baseline.excerpt }).await?;
        let base =
            Base::new(self.referee.checkpoint().await?, Some(self.files.save_standing(&baseline.standing)?));
        Ok((base, baseline.standing))
    }

    /// Makes whatever changed since the last turn part of the base, so that no player is blamed
    /// for it and no commit takes it along. Returns the working tree.
    pub(super) async fn take_in_edits(&mut self) -> Result<TreeId> {
        let has_waited = self.has_waited.swap(false, Ordering::Relaxed);
        let (left, base) = (self.state().tree.clone(), self.state().base.clone());
        let now = self.referee.checkpoint().await?;
        let (Some(left), Some(base)) = (left.filter(|left| *left != now), base) else { return Ok(now) };
        let files = self.repo().changed_paths(&left, &now).await?;
        let (tree, shared) = self.carry_over(&base.tree, &left, &now).await?;
        let moved = Base { tree, ..base };
        let is_all_accepted = moved.tree == now;
        self.record(RunEvent::UserEdited {
            tree: now.clone(),
            base: moved.clone(),
            after: None,
            files,
            head: None,
        })
        .await?;
        if has_waited && !shared.is_empty() && self.state().spec.commits() {
            let shared = listed(shared.iter());
            self.notice(format!("You changed lines of the player's in {shared}, which now count as yours and stay uncommitted.")).await?;
        }
        // Without a wait, these are files that the tests or a hook wrote.
        if self.state().baseline.is_none()
            || !has_waited && self.referee.what_changed(&left, &now).await?.tests.is_empty()
        {
            return Ok(now);
        }
        if !is_all_accepted {
            return self.test_base_again(&now).await.map(|()| now);
        }
        let failed_before = self.files.standing(&moved).map(|known| known.failing()).unwrap_or_default();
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

    /// The user's change from `from` to `to`, made to another tree. Also gives the files in which it took
    /// a player's lines along.
    pub(super) async fn carry_over(
        &self,
        tree: &TreeId,
        from: &TreeId,
        to: &TreeId,
    ) -> Result<(TreeId, Vec<String>)> {
        let woven = self.repo().weave(tree, from, to, Winner::Incoming).await?;
        Ok((woven.tree, woven.tangled))
    }

    /// The working tree holds work that is not accepted yet, so the base is tested in a scratch checkout.
    /// `tree` is the working tree, or what an open turn started from.
    pub(super) async fn test_base_again(&mut self, tree: &TreeId) -> Result<()> {
        let Some(mut base) = self.state().base.clone() else { return Ok(()) };
        let earlier = self.files.standing(&base).map(|known| known.failing()).ok();
        let mut broken = Vec::new();
        if self.state().spec.test_command.is_some() {
            let io = Io { output_file: self.files.path(BETWEEN_TURNS), ..self.io(0) };
            match self.referee.baseline_elsewhere(&base.tree, io).await {
                Ok(baseline) => {
                    base.standing = Some(self.files.save_standing(&baseline.standing)?);
                    broken = baseline.standing.failing();
                    broken.retain(|test| earlier.as_ref().is_some_and(|earlier| !earlier.contains(test)));
                }
                Err(error @ RefereeError::Cancelled) => return Err(error.into()),
                Err(error) if earlier.is_none() => return Err(error.into()),
                Err(error) => {
                    self.notice(format!("Your edits could not be tested by themselves. {error}")).await?
                }
            }
        }
        if !broken.is_empty() {
            self.broken_by_user = self.state().open_turn().map(|turn| turn.number);
            self.notice(format!("These tests fail with your edits alone: {}", listed(broken.iter()))).await?;
        }
        let base = Base { is_stale: false, ..base };
        self.record(RunEvent::UserEdited {
            tree: tree.clone(),
            base,
            after: None,
            files: Vec::new(),
            head: None,
        })
        .await
    }

    /// The files in which the user had uncommitted work when the run began.
    pub(super) async fn uncommitted_at_start(&self) -> Result<&BTreeSet<String>> {
        let (repo, state) = (self.repo(), self.state());
        let find = async || {
            let (Some(first), Some(start)) = (state.turns.first(), &state.start_tree) else {
                return Ok(BTreeSet::new());
            };
            Ok(BTreeSet::from_iter(repo.changed_paths(&repo.tree_at(&first.head).await?, start).await?))
        };
        self.uncommitted_at_start.get_or_try_init(find).await
    }
}

/// An id is a file, any groups and the test's name, joined by `::`.
fn names_test(name: &str, id: &str) -> bool {
    format!("::{id}::").contains(&format!("::{}::", name.trim()))
}
