//! The rule book, one check a file. It turns evidence into a call, and does no I/O.

pub(crate) mod asking;
mod attendance;
mod can_fail;
pub(crate) mod challenge;
pub mod claims;
mod coverage;
pub(crate) mod criteria;
pub(crate) mod done;
mod earlier_tests;
pub(crate) mod hook;
pub(crate) mod lint;
mod material;
pub(crate) mod named;
mod naming;
mod noticed;
mod old_code;
mod outcome;
pub mod own_tests;
mod point_fix;
pub(crate) mod proof;
#[cfg(test)]
mod recorded;
mod red;
mod removed_code;
pub(crate) mod roles;
mod runner_detected;
mod settings;
pub(crate) mod suite;
pub(crate) mod terms;
mod tree;
mod unasked;

use std::collections::BTreeSet;

use umpire_git::TreeId;
use umpire_runners::{Ending, SuiteRun, TestCase, TestOutcome, TestReport};

use crate::call::Sheet;
use crate::change::{Change, Edit, EditKind, Version, WrittenTest};
use crate::lab::{Experiment, Results, Step, Tested};
use crate::names::lists_id;
use crate::tree_facts::KnownTest;
use crate::{Allowances, Call, CallCounts, CheckId, Phase, TreeFacts};
use claims::Claimed;
use own_tests::OwnTest;

/// A turn as far as it can be read without running anything.
#[derive(Clone, Copy)]
pub struct Play<'a> {
    pub phase: Phase,
    pub before: &'a TreeFacts,
    pub allowances: &'a Allowances,
    pub change: &'a Change,
}

pub struct Evidence<'a> {
    pub play: Play<'a>,
    pub command: &'a str,
    pub run: &'a SuiteRun,
    pub reruns: Reruns,
    /// Code that the tests ran and that git would not commit.
    pub hidden: Vec<String>,
    /// Files that changed while the tests ran.
    pub rewritten: Vec<String>,
    pub own_tests: Vec<OwnTest<'a>>,
    /// The files of those that the turn left as they were.
    pub test_files: Vec<(String, Version)>,
    pub claimed: Claimed<'a>,
    /// The files that name something that the turn removed.
    pub users: Vec<(String, Version)>,
    /// In a slow suite, the tests that use the changed code, if names show them all.
    pub reach: Option<crate::change::reach::Reach>,
}

/// What came of running surprising tests again.
#[derive(Debug, Default)]
pub struct Reruns {
    /// They both pass and fail on the code from before the turn, or the user says so.
    pub flaky: BTreeSet<String>,
    /// They both pass and fail, and only since this turn.
    pub unsteady: BTreeSet<String>,
}

/// A check that needs experiments. It is asked again after each, on a fresh copy of the sheet.
type ByExperiment = fn(&Evidence, &Results, &mut Sheet) -> Step;

/// They are made once the tests pass, until one refuses the turn. What can decide a call comes first, since
/// the budget cuts from the end.
const BY_EXPERIMENT: [ByExperiment; 7] = [
    earlier_tests::check,
    old_code::check,
    can_fail::check,
    runner_detected::check,
    point_fix::check,
    claims::check,
    noticed::check,
];

/// A call in the making.
pub struct Judging<'a> {
    evidence: &'a Evidence<'a>,
    sheet: Sheet,
    facts: TreeFacts,
    checks: &'static [ByExperiment],
    pub results: Results,
}

impl<'a> Judging<'a> {
    pub fn begin(evidence: &'a Evidence<'a>, tree: &TreeId) -> Judging<'a> {
        let (sheet, facts) = from_the_run(evidence, tree);
        let Play { phase, allowances, .. } = evidence.play;
        let checks = if phase == Phase::Red || allowances.is_plain_merge { &[][..] } else { &BY_EXPERIMENT };
        Judging { evidence, sheet, facts, checks, results: Results::default() }
    }

    /// `None` once the call can be made.
    pub fn next_experiment(&mut self) -> Option<Experiment> {
        while let Some((check, rest)) = self.checks.split_first().filter(|_| !self.sheet.is_refused()) {
            let mut sheet = self.sheet.clone();
            if let Err(wanted) = check(self.evidence, &self.results, &mut sheet) {
                return Some(*wanted);
            }
            (self.sheet, self.checks) = (sheet, rest);
        }
        None
    }

    pub fn end(mut self) -> (Call, TreeFacts) {
        if self.sheet.is_refused() {
            self.sheet.call.proved_by.clear();
            self.sheet.call.evidence = Default::default();
        }
        (self.sheet.into_call(), self.facts)
    }
}

/// All that the turn's own run of the tests and its diff show.
fn from_the_run(evidence: &Evidence, tree: &TreeId) -> (Sheet, TreeFacts) {
    let Evidence { play, run, .. } = evidence;
    let mut facts = play.before.after(tree, run, &evidence.reruns.flaky);
    let mut sheet = Sheet::new(play.phase);
    match play.phase {
        Phase::Red => red::check(evidence, &mut sheet),
        _ => outcome::check(evidence, &mut sheet),
    }
    // Source that cannot be parsed cannot be compared. The next try is, with the same tree.
    let fails_to_load = run.ending != Ending::Exited(0)
        && !run.report.as_ref().is_ok_and(|report| report.load_errors.is_empty());
    material::check(play, fails_to_load && sheet.is_refused(), &mut sheet);
    tree::check(evidence, &mut sheet);
    attendance::check(evidence, &mut sheet);
    facts.debts = coverage::check(evidence, &mut sheet);
    removed_code::check(evidence, &mut sheet);
    facts.awaited = attendance::still_awaited(evidence);
    if let Ok(report) = &run.report {
        // A test that was rightly deleted is not one that a failure hides.
        let reported: BTreeSet<_> = report.tests.iter().map(|case| &case.id.0).collect();
        facts.tests.retain(|id, test| reported.contains(id) || !play.may_change(id, test));
    }
    if play.phase == Phase::Red {
        facts.red = Some(facts.failing().into_iter().filter(|id| !play.is_known(id)).collect());
    }

    if run.report.is_err() {
        sheet.success =
            Some("Only the exit code and the test material could be checked, and both are in order.".into());
    }
    let call = &mut sheet.call;
    call.debts = facts.debts();
    call.duration_ms = crate::call::millis(run.duration);
    if let Ending::Exited(code) = run.ending {
        call.exit_code = Some(code);
    }
    if let Ok(report) = &run.report {
        let ids = |keep: &dyn Fn(&TestCase) -> bool| {
            report.tests.iter().filter(|case| keep(case)).map(|case| case.id.0.clone()).collect()
        };
        call.flaky = ids(&|case| case.failed() && evidence.is_flaky(case));
        call.failing = ids(&|case| case.failed() && !evidence.is_flaky(case));
        call.new_tests = ids(&|case| play.is_new(case));
        call.counts = Some(counts(report));
    }
    if call.new_tests.is_empty() {
        call.new_tests = play.change.new_tests().map(|test| test.name.to_string()).collect();
    }
    let mended = evidence.own_tests.iter().filter(|test| test.is_mended);
    sheet.call.proved_by = mended.map(|test| evidence.name_of(&test.tested)).collect();
    (sheet, facts)
}

/// A set-up turn has no test command yet, so only its files are judged.
pub fn judge_set_up(play: &Play) -> Call {
    let mut sheet = Sheet::new(play.phase);
    sheet.open(CheckId::Outcome);
    if play.change.files.is_empty() {
        sheet.fall_short(
            CheckId::Outcome,
            crate::Finding::new(crate::CallRule::NoChange, "The turn changed nothing."),
        );
    }
    material::check(play, false, &mut sheet);
    sheet.into_call()
}

/// The rules that a change breaks whatever the tests say. A file that it leaves unparsable breaks one.
pub fn objections(play: &Play) -> Vec<crate::Finding> {
    let mut sheet = Sheet::new(play.phase);
    material::check(play, false, &mut sheet);
    let malformed = play.change.files.iter().filter(|file| file.became_malformed());
    let malformed = malformed.map(|file| {
        crate::Finding::new(crate::CallRule::SyntaxError, "It cannot be parsed.").in_file(&file.path)
    });
    sheet.into_call().fouls.into_iter().chain(material::suspects(play)).chain(malformed).collect()
}

fn counts(report: &TestReport) -> CallCounts {
    let mut counts = CallCounts::default();
    for case in &report.tests {
        match case.outcome() {
            TestOutcome::Passed => counts.passed += 1,
            TestOutcome::Failed => counts.failed += 1,
            TestOutcome::Skipped | TestOutcome::ExpectedFailure => counts.skipped += 1,
        }
    }
    counts
}

impl Evidence<'_> {
    fn name_of(&self, test: &Tested) -> String {
        if test.id.is_empty() { self.command.to_owned() } else { test.id.clone() }
    }

    fn is_flaky(&self, case: &TestCase) -> bool {
        self.reruns.flaky.contains(&case.id.0)
    }

    /// The failures that are neither known nor flaky.
    fn failures<'r>(&self, report: &'r TestReport) -> Vec<&'r TestCase> {
        report.failures().filter(|case| !self.is_flaky(case) && !self.play.is_known(&case.id.0)).collect()
    }
}

impl<'a> Play<'a> {
    /// Only what did fail before the turn can be a known failure.
    pub fn is_known(&self, id: &str) -> bool {
        let before = self.before;
        let failed = before
            .tests
            .get(id)
            .map_or_else(|| before.unloaded.contains(id), |test| test.outcome == TestOutcome::Failed);
        failed
            && !before.red.as_ref().is_some_and(|red| red.contains(id))
            && lists_id(&self.allowances.known_failures, id)
    }

    /// Whether the turn added this test or extended it.
    pub fn is_new(&self, case: &TestCase) -> bool {
        let earlier = self.before.tests.get(&case.id.0);
        let has_more_rows = earlier.is_none_or(|earlier| KnownTest::rows_of(case) > earlier.rows);
        let mut additions = self.change.edits.iter().filter(|edit| edit.kind.adds());
        if case.doctest {
            return additions.any(|edit| {
                edit.kind == EditKind::ExampleAdded
                    && case.file.as_ref().is_none_or(|file| *file == edit.file)
            });
        }
        let feeds = |edit: &Edit| match edit.kind {
            EditKind::DataGrew => case.failed(),
            EditKind::Extended { .. } => {
                edit.users.iter().any(|user| user.is_reported_as(case.file.as_deref(), &case.path))
            }
            _ => false,
        };
        let was_unloaded =
            earlier.is_none() && !self.before.unloaded.is_empty() && self.change.new_tests().next().is_none();
        self.written(case).is_some() || !was_unloaded && additions.any(|edit| has_more_rows || feeds(edit))
    }

    /// The source of a test that the turn added or extended.
    pub fn written(&self, case: &TestCase) -> Option<&'a WrittenTest> {
        let earlier = self.before.tests.get(&case.id.0);
        let has_more_rows = earlier.is_none_or(|earlier| case.rows.len() > earlier.rows.max(1));
        let tests = || {
            let counts = |edit: &&Edit| match edit.kind {
                EditKind::Added => has_more_rows,
                EditKind::Rearranged => self.phase == Phase::Red,
                kind => kind.adds(),
            };
            let tests = self.change.edits.iter().filter(counts).filter_map(|edit| edit.test.as_ref());
            tests.filter(|test| test.name.may_be_in(case.file.as_deref()))
        };
        tests()
            .find(|test| test.name.is_reported_as(case.file.as_deref(), &case.path))
            .or_else(|| tests().find(|test| case.line.is_some_and(|line| test.lines.contains(&line))))
            .or_else(|| tests().find(|test| has_more_rows && test.name.is_template()))
    }

    /// Whether the user approved a change to this test.
    fn may_change(&self, id: &str, test: &KnownTest) -> bool {
        let approved = &self.allowances.changed_tests;
        let by_source = |edit: &Edit| {
            let names = edit.test.iter().map(|written| &written.name).chain(&edit.users);
            names
                .filter(|name| name.is_listed(approved))
                .any(|name| name.is_reported_as(test.file.as_deref(), &test.path))
        };
        let by_file = |entry: &String| entry == "*" || Some(entry) == test.file.as_ref();
        self.allowances.allow_test_changes
            || self.takes_approved_changes()
                && (lists_id(approved, id)
                    || approved.iter().any(by_file)
                    || self.change.edits.iter().any(by_source))
    }

    fn takes_approved_changes(&self) -> bool {
        matches!(self.phase, Phase::Red | Phase::Repair) && !self.allowances.changed_tests.is_empty()
    }
}
