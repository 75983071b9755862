//! In a slow suite, the tests that are likeliest to fail run first, so that "not yet" comes early.

use std::sync::atomic::{AtomicBool, Ordering};

use umpire_git::TreeId;
use umpire_runners::{SuiteRun, TestId, TestOutcome};

use super::suite::{SharedIo, Wanted};
use crate::change::FileEdit;
use crate::change::reach::Reach;
use crate::error::Result;
use crate::names::lists_id;
use crate::tree_facts::{Gaps, KnownTest};
use crate::{Phase, Referee, RefereeError, TreeFacts, TurnToCall, languages};

/// In a quicker suite, starting the runner twice costs more than it saves.
const SLOW_SUITE_MS: u32 = 5000;
/// A turn that breaks nothing pays for these tests twice, so they are at most one in so many.
const SHARE: usize = 10;
/// Their names must fit on a command line.
const MOST_TESTS: usize = 200;
const MOST_STEPS: usize = 5;
/// For each step.
const MOST_FILES: usize = 60;
const MOST_NAMES: usize = 200;

/// What earlier calls showed about running some tests first.
#[derive(Default)]
pub struct FirstTries {
    /// The last call rested on tests that had failed before.
    has_rested_on_failing: AtomicBool,
    /// Choosing tests saves little with this command, as when a build comes first.
    is_dear: AtomicBool,
}

impl Referee {
    /// Which tests reach the turn's change. `None` where the suite is quick, or cannot be narrowed.
    pub(crate) async fn reach_of(&self, turn: TurnToCall<'_>) -> Result<Option<Reach>> {
        let can_narrow = self.settings.config.reports.junit.is_empty();
        if turn.phase == Phase::Red || turn.before.suite_ms < SLOW_SUITE_MS || !can_narrow {
            return Ok(None);
        }
        let (change, layout) = self.read_change(&turn.before.tree, turn.after, &[turn.before]).await?;
        let mut reach = Reach::of(&change);
        for _ in 0..MOST_STEPS {
            let mut names = reach.advance();
            if names.len() > MOST_NAMES {
                names.truncate(MOST_NAMES);
                reach.cut_short();
            }
            let naming = self.repo.grep(turn.after, &names).await?;
            let mut paths: Vec<_> = naming.iter().map(|path| self.local(path)).collect();
            paths.retain(|path| languages::of(path).is_some() && !self.ignored.is_match(path));
            if paths.len() > MOST_FILES {
                paths.sort_by_key(|path| (change.file(path).is_none(), !layout.looks_like_a_test(path)));
                paths.truncate(MOST_FILES);
                reach.cut_short();
            }
            for (new, path) in self.read(turn.after, &paths).await?.into_iter().zip(paths) {
                let file = layout.read(FileEdit { path, old: None, new });
                file.new_source().into_iter().for_each(|source| reach.read(&file.path, source));
            }
        }
        Ok(Some(reach))
    }

    /// Runs the tests that failed before the turn, and those nearest to its change. Gives that run if
    /// the call can rest on it.
    pub(crate) async fn try_likely_failures(
        &self,
        turn: TurnToCall<'_>,
        reach: &Reach,
        whole: &Wanted,
        shared_io: &SharedIo,
    ) -> Result<Option<SuiteRun>> {
        let FirstTries { has_rested_on_failing, is_dear } = &*self.first_tries;
        // The call cannot rest on a failure that it would excuse.
        let counts = |id: &String| {
            let lists =
                [&turn.allowances.known_failures, &turn.allowances.flaky, &self.settings.config.flaky];
            !lists.iter().any(|list| lists_id(list, id))
        };
        let failing = turn.before.failed_tests().map(|(id, _)| id);
        let mut failing: Vec<_> = failing.filter(|id| counts(id)).cloned().map(TestId).collect();
        // Never twice in a row: a test may fail alone and pass among the others.
        if has_rested_on_failing.swap(false, Ordering::Relaxed) {
            failing.clear();
        }
        let mut near = if is_dear.load(Ordering::Relaxed) { vec![] } else { nearest(turn.before, reach) };
        near.retain(|id| counts(&id.0));
        if self.checkout.is_some() || failing.is_empty() && near.is_empty() {
            return Ok(None);
        }

        let only = [&failing[..], &near].concat();
        let first = self.run_suite(Wanted { only, ..whole.clone() }, shared_io).await?;
        if !first.partial {
            return Ok(Some(first));
        }
        if first.report.iter().flat_map(|report| report.failures()).any(|case| failing.contains(&case.id)) {
            has_rested_on_failing.store(true, Ordering::Relaxed);
            return Ok(Some(first));
        }
        let broken = broken_in(&first, near, turn.before);
        if broken.is_empty() {
            is_dear
                .fetch_or(crate::call::millis(first.duration) > turn.before.suite_ms / 3, Ordering::Relaxed);
            return Ok(None);
        }
        Ok(self.is_the_turns_doing(broken, turn.before, shared_io).await?.then_some(first))
    }

    /// Whether one of these tests fails again, and passes in the same company on the tree from before.
    /// A test that is flaky, or that needs others to run ahead of it, is left to the whole suite.
    async fn is_the_turns_doing(
        &self,
        tests: Vec<TestId>,
        before: &TreeFacts,
        shared_io: &SharedIo,
    ) -> Result<bool> {
        let wanted = Wanted { only: tests.clone(), is_terse: true, ..Wanted::default() };
        let again = self.run_suite(wanted.clone(), &shared_io.aside()).await?;
        let broken = broken_in(&again, tests, before);
        if broken.is_empty() {
            return Ok(false);
        }
        let earlier = match self.run_elsewhere(&before.tree, wanted, &shared_io.aside()).await {
            Err(RefereeError::Scratch(_)) => return Ok(false),
            run => run?,
        };
        let cases = earlier.report.iter().flat_map(|report| &report.tests);
        Ok(cases.filter(|case| case.outcome() == TestOutcome::Passed).any(|case| broken.contains(&case.id)))
    }

    async fn run_elsewhere(&self, tree: &TreeId, wanted: Wanted, shared_io: &SharedIo) -> Result<SuiteRun> {
        self.in_scratch(tree, shared_io).await?.run_suite(wanted, shared_io).await
    }
}

/// The passing tests that lie nearest to the change.
fn nearest(before: &TreeFacts, reach: &Reach) -> Vec<TestId> {
    let is_steady = |(id, test): &(&String, &KnownTest)| {
        test.outcome == TestOutcome::Passed && !test.doctest && !before.flaky.contains(*id)
    };
    let placed =
        before.tests.iter().filter(is_steady).filter_map(|(id, test)| {
            Some((reach.distance_of(test.file.as_deref(), &test.path)?, id, test.rows))
        });
    let mut placed: Vec<_> = placed.collect();
    placed.sort();
    let mut room = before.tests.values().map(|test| test.rows).sum::<usize>().div_ceil(SHARE);
    let mut fits = |rows: usize| room.checked_sub(rows).inspect(|left| room = *left).is_some();
    let chosen = placed.into_iter().filter(|(.., rows)| fits(*rows));
    chosen.take(MOST_TESTS).map(|(_, id, _)| TestId(id.clone())).collect()
}

/// Those of `tests` that failed in the run, or did not load.
fn broken_in(run: &SuiteRun, mut tests: Vec<TestId>, before: &TreeFacts) -> Vec<TestId> {
    let Ok(report) = &run.report else { return vec![] };
    let gaps = Gaps::of(report);
    tests.retain(|id| match report.test(id) {
        Some(case) => case.failed(),
        None => before.tests.get(&id.0).is_some_and(|test| gaps.did_not_load(&test.scope)),
    });
    tests
}
