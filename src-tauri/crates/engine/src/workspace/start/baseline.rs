//! The run of the tests before any player begins.

use umpire_git::TreeId;
use umpire_referee::{ProjectSuite, RefereeError, SuiteState, TreeFacts};

use super::Start;
use crate::context::SUITE_AT_START;
use crate::error::{Error, Result};
use crate::model::{Base, Baseline, RunEvent};

impl Start<'_> {
    pub async fn take_first_baseline(&mut self) -> Result<()> {
        self.workspace.task_checks().measure_checks().await?;
        self.workspace.renew_referee().await?;
        let state = self.run.state();
        let is_test_first = self.run.outline.is_test_first;
        let is_set_up = state.live_turns().any(|turn| turn.is_accepted());
        if state.spec.test_command.is_none() {
            let base = Base::new(self.workspace.referee.checkpoint().await?, None);
            return self
                .run
                .record(RunEvent::BaselineTaken {
                    base,
                    baseline: Baseline { needs_setup: is_test_first, ..Baseline::default() },
                })
                .await;
        }
        let (mut base, facts) = self.test_at_the_start().await?;
        let options = &state.spec.options;
        let is_named = |test: &String| umpire_referee::lists_id(&options.known_failures, test);
        self.check_failures(&facts, is_named)?;
        let suite = facts.state();
        let mut baseline = Baseline {
            passed: matches!(suite, SuiteState::Passing | SuiteState::NoReport { passed: true }),
            timed_out: suite == SuiteState::TimedOut,
            needs_setup: false,
            failing: facts.failing(),
            flaky: facts.flaky(),
            suite: self.measure_own_suite(&mut base, &facts).await?,
        };
        if is_test_first {
            baseline.needs_setup = self.check_red_can_come_first(suite, &base.tree, is_set_up).await?;
        }
        let is_known = |test: &&String| options.accept_known || is_named(test);
        let known: Vec<_> = baseline.failing.iter().filter(is_known).cloned().collect();
        self.run.record(RunEvent::BaselineTaken { base, baseline }).await?;
        if !known.is_empty() {
            self.run.record(RunEvent::KnownFailuresAccepted { tests: known }).await?;
        }
        Ok(())
    }

    /// Gives whether the project first needs a set-up turn.
    async fn check_red_can_come_first(
        &self,
        suite: SuiteState,
        tree: &TreeId,
        is_set_up: bool,
    ) -> Result<bool> {
        let command = self.run.state().spec.test_command.clone().unwrap_or_default();
        let output = format!("Its output is in {}.", self.run.files.test_output(0).display());
        let why = match suite {
            SuiteState::Passing | SuiteState::Failing | SuiteState::NoReport { passed: true } => {
                return Ok(false);
            }
            SuiteState::NoTests => {
                return self.run.notice("The test command finds no tests yet.").await.map(|()| false);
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
        let is_bare = umpire_runners::test_command(&self.run.state().place.folder).is_none();
        if is_bare && !is_set_up && !self.has_tests(tree).await? {
            return Ok(true);
        }
        // Some runners fail when they have nothing to run.
        if suite != SuiteState::DoesNotLoad && !self.has_tests(tree).await? {
            return Ok(false);
        }
        Err(Error::invalid_state(format!("Before the start, `{command}` {why}. {output}"))
            .next("Fix that first, for example with `umpire run`, or name another command with --test."))
    }

    async fn has_tests(&self, tree: &TreeId) -> Result<bool> {
        Ok(!self
            .workspace
            .referee
            .what_changed(&self.workspace.repo().empty_tree().await?, tree)
            .await?
            .tests
            .is_empty())
    }

    /// Gives the suite's command, if one is wanted. What it leaves in the folder joins `base`.
    pub async fn measure_own_suite(&self, base: &mut Base, facts: &TreeFacts) -> Result<Option<String>> {
        let state = self.run.state();
        if !self.run.outline.runs_own_suite || !ProjectSuite::is_wanted_beside(facts) {
            return Ok(None);
        }
        let suite =
            self.run.config.test.clone().or_else(|| umpire_runners::test_command(&state.place.folder));
        let Some(command) = suite.filter(|suite| Some(suite) != state.spec.test_command.as_ref()) else {
            return Ok(None);
        };
        self.run.confirm_from_config(self.run.config.test.iter().cloned().collect()).await?;
        self.run.record(RunEvent::TestsStarted { command: command.clone() }).await?;
        let measured = self
            .workspace
            .suite_referee(&command)
            .await?
            .test_tree(&base.tree, self.run.io_to("suite.txt"))
            .await;
        base.tree = self.workspace.referee.checkpoint().await?;
        match measured {
            Ok(tested) => self.run.files.save(SUITE_AT_START, &tested.facts.moved_to(base.tree.clone()))?,
            Err(RefereeError::CouldNotStart { .. }) => {}
            Err(error) => return Err(error.into()),
        }
        Ok(Some(command))
    }
}
