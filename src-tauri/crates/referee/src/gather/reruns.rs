//! Runs surprising tests again, to tell a flaky test from a broken one.

use std::collections::BTreeSet;

use umpire_runners::{SuiteRun, TestCase, TestId, TestOutcome};

use super::suite::{SharedIo, Wanted};
use crate::checks::{Play, Reruns};
use crate::error::Result;
use crate::names::lists_id;
use crate::{Phase, Referee, RefereeError, TreeFacts};

/// More surprises than this are no accident.
const MOST_SURPRISES: usize = 5;
const TRIES_OF_A_SURPRISE: usize = 2;
/// For a new test that uses random numbers or the clock, and for the proof that a test was flaky before.
const TRIES_OF_A_SUSPECT: usize = 8;

/// The tests that were seen to pass, and those that were seen to fail.
#[derive(Default)]
struct Seen {
    passed: BTreeSet<String>,
    failed: BTreeSet<String>,
}

impl Seen {
    fn of(run: &SuiteRun) -> Seen {
        let mut seen = Seen::default();
        seen.add(run);
        seen
    }

    fn add(&mut self, run: &SuiteRun) {
        for case in run.report.iter().flat_map(|report| &report.tests) {
            match case.outcome() {
                TestOutcome::Passed => self.passed.insert(case.id.0.clone()),
                TestOutcome::Failed => self.failed.insert(case.id.0.clone()),
                _ => false,
            };
        }
    }

    fn wavers(&self, id: &str) -> bool {
        self.passed.contains(id) && self.failed.contains(id)
    }
}

impl Referee {
    /// Those of `ids` that both pass and fail, counting what was `seen` already.
    async fn wavering(
        &self,
        ids: &[TestId],
        mut seen: Seen,
        tries: usize,
        alone: bool,
        shared_io: &SharedIo,
    ) -> Result<BTreeSet<String>> {
        for _ in 0..tries {
            if ids.iter().all(|id| seen.wavers(&id.0)) {
                break;
            }
            let only = if alone { ids.to_vec() } else { vec![] };
            seen.add(&self.run_suite(Wanted { only, ..Wanted::default() }, &shared_io.aside()).await?);
        }
        Ok(ids.iter().filter(|id| seen.wavers(&id.0)).map(|id| id.0.clone()).collect())
    }

    fn listed_as_flaky(&self, run: &SuiteRun, more: &[String]) -> BTreeSet<String> {
        let ids = run.report.iter().flat_map(|report| &report.tests).map(|case| &case.id.0);
        ids.filter(|id| lists_id(&self.settings.config.flaky, id) || lists_id(more, id)).cloned().collect()
    }

    pub(crate) async fn flaky_at_baseline(
        &self,
        run: &SuiteRun,
        shared_io: &SharedIo,
    ) -> Result<BTreeSet<String>> {
        let mut flaky = self.listed_as_flaky(run, &[]);
        let failures = run.report.iter().flat_map(|report| report.failures());
        let failed: Vec<_> =
            failures.filter(|case| !flaky.contains(&case.id.0)).map(|case| case.id.clone()).collect();
        if failed.len() <= MOST_SURPRISES {
            let pass_alone: Vec<_> = self
                .wavering(&failed, Seen::of(run), 1, true, shared_io)
                .await?
                .into_iter()
                .map(TestId)
                .collect();
            // A test that fails only among the others is broken, not flaky.
            flaky.extend(
                self.wavering(&pass_alone, Seen::of(run), TRIES_OF_A_SURPRISE, false, shared_io).await?,
            );
        }
        Ok(flaky)
    }

    pub(crate) async fn rerun_surprises(
        &self,
        play: &Play<'_>,
        run: &SuiteRun,
        shared_io: &SharedIo,
    ) -> Result<Reruns> {
        let mut flaky = &self.listed_as_flaky(run, &play.allowances.flaky) | &play.before.flaky;
        let Some(report) = run.report.as_ref().ok().filter(|_| !run.partial) else {
            return Ok(Reruns { flaky, ..Reruns::default() });
        };
        let ids = |keep: &dyn Fn(&TestCase) -> bool| -> Vec<TestId> {
            report
                .tests
                .iter()
                .filter(|case| !flaky.contains(&case.id.0) && keep(case))
                .map(|case| case.id.clone())
                .collect()
        };
        let is_touched = |case: &TestCase| {
            let mut written = play.change.edits.iter().filter_map(|edit| edit.test.as_ref());
            play.is_new(case)
                || written.any(|test| test.name.is_reported_as(case.file.as_deref(), &case.path))
        };
        let passed_before = |case: &TestCase| {
            play.before.tests.get(&case.id.0).is_some_and(|test| test.outcome == TestOutcome::Passed)
        };
        let surprises = ids(&|case| case.failed() && passed_before(case) && !is_touched(case));
        let writes_tests = matches!(play.phase, Phase::Red | Phase::Pin);
        let suspects = ids(&|case| writes_tests && play.written(case).is_some_and(|test| test.uses_chance()));
        let reds = ids(&|case| play.phase == Phase::Red && case.failed() && play.is_new(case));

        // Where the runner cannot pick out a test, a steady-looking red is not worth a second whole run.
        let can_pick = self.settings.config.reports.junit.is_empty();
        let (new, tries) =
            if suspects.is_empty() { (reds, usize::from(can_pick)) } else { (suspects, TRIES_OF_A_SUSPECT) };
        let mut unsteady = self.wavering(&new, Seen::of(run), tries, true, shared_io).await?;
        if surprises.len() <= MOST_SURPRISES {
            let wavering =
                self.wavering(&surprises, Seen::of(run), TRIES_OF_A_SURPRISE, true, shared_io).await?;
            let proven = self.flaky_before(play.before, &wavering, shared_io).await?;
            unsteady.extend(wavering.difference(&proven).cloned());
            flaky.extend(proven);
        }
        Ok(Reruns { flaky, unsteady })
    }

    async fn flaky_before(
        &self,
        before: &TreeFacts,
        ids: &BTreeSet<String>,
        shared_io: &SharedIo,
    ) -> Result<BTreeSet<String>> {
        if ids.is_empty() {
            return Ok(BTreeSet::new());
        }
        let ids: Vec<_> = ids.iter().cloned().map(TestId).collect();
        let tried = async {
            let scratch = self.in_scratch(&before.tree, shared_io).await?;
            scratch.wavering(&ids, Seen::default(), TRIES_OF_A_SUSPECT, true, shared_io).await
        };
        match tried.await {
            Err(RefereeError::Scratch(_)) => Ok(BTreeSet::new()),
            proven => proven,
        }
    }
}
