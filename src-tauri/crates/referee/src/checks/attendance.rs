//! Whether every test that ran before the turn ran again.

use std::collections::HashMap;

use umpire_runners::{Ending, TestCase, TestOutcome, TestReport};

use super::outcome::{about, new_load_errors, without_report};
use super::{Evidence, Play, Sheet, red};
use crate::change::{EditKind, production};
use crate::languages;
use crate::names::TestName;
use crate::syntax::idioms::is_process_exit;
use crate::tree_facts::{Gaps, KnownTest, is_whole_suite};
use crate::{CallRule, CheckId, Finding, Phase};

const ID: CheckId = CheckId::AllTestsRan;

pub fn check(evidence: &Evidence, sheet: &mut Sheet) {
    let Evidence { play, run, .. } = evidence;
    let Ending::Exited(code) = run.ending else { return sheet.cannot_check(ID, "The tests did not finish.") };
    let may_change = play.allowances.allow_test_changes;
    let report = match &run.report {
        Ok(report) => report,
        Err(why) if !play.before.has_report || may_change && !play.change.runner.is_empty() => {
            return sheet.cannot_check(ID, without_report(why));
        }
        Err(_)
            if code != 0
                && (run.excerpt.to_lowercase().contains("error") || red::lacks_only_a_name(&run.excerpt)) =>
        {
            return sheet.cannot_check(ID, "The test command failed before the runner started.");
        }
        Err(_) => {
            let message = "The runner reported each test before this turn, and now it reports none.";
            // A foul undoes what it names.
            let causes = super::settings::props_up(play, "Now no test is reported.");
            for cause in causes.into_iter().filter(|_| play.phase == Phase::Repair) {
                sheet.foul(CheckId::RunnerIntact, cause);
            }
            return sheet.foul(ID, Finding::new(CallRule::ReportMissing, message));
        }
    };
    if run.partial {
        return sheet.cannot_check(ID, "The tests likeliest to fail ran first, and one fails.");
    }
    sheet.open(ID);
    if !report.complete && code == 0 {
        let message = "The tests stopped before their end, and the command still exited with code 0.";
        sheet.foul(ID, Finding::new(CallRule::ReportMissing, message));
    }
    check_exits(evidence, report, sheet);
    if may_change {
        return sheet.cannot_check(ID, "This change was allowed to alter tests.");
    }
    check_earlier(evidence, report, sheet);
    if play.phase != Phase::Red && report.complete && report.load_errors.is_empty() {
        check_awaited(play, report, sheet);
    }
}

fn check_earlier(evidence: &Evidence, report: &TestReport, sheet: &mut Sheet) {
    let play = &evidence.play;
    let has_new_failure = !evidence.failures(report).is_empty() || !new_load_errors(play, report).is_empty();
    let now: HashMap<_, _> = report.tests.iter().map(|case| (case.id.0.as_str(), case)).collect();
    // A title may be computed, and a refactor may rename a test, so an id can give way to another.
    let is_successor = |case: &&TestCase| {
        !play.before.tests.contains_key(&case.id.0)
            && case.outcome() >= TestOutcome::Passed
            && play.written(case).is_none_or(|test| test.name.is_template())
    };
    let mut successors: Vec<_> = report.tests.iter().filter(is_successor).collect();
    let may_move = play.allowances.runner_upgrade || play.phase == Phase::Refactor;
    let was_removed = |test: &KnownTest| {
        let edits = play.change.edits.iter().filter(|edit| {
            edit.kind == EditKind::Removed || edit.kind == EditKind::Moved && play.phase == Phase::Repair
        });
        edits.filter_map(|edit| edit.test.as_ref()).any(|written| {
            written.name.is_reported_as(test.file.as_deref(), &test.path)
                || written.name.is_template()
                    && written.name.may_be_in(test.file.as_deref())
                    && play.phase == Phase::Repair
        })
    };
    // In a repair, an experiment tells whether what went was hiding a failure.
    let has_edits = !play.change.edits.is_empty() || !play.change.runner.is_empty();
    let object = |sheet: &mut Sheet, earlier: &KnownTest, finding: Finding| {
        let is_plain_loss = earlier.outcome == TestOutcome::Passed && finding.rule == CallRule::TestLost;
        if play.phase == Phase::Repair && !play.allowances.runner_upgrade && (has_edits || is_plain_loss) {
            sheet.review(ID, finding)
        } else {
            sheet.foul(ID, finding)
        }
    };
    // The rows of one test may have been shared out among several.
    let may_be_split = matches!(play.phase, Phase::Repair | Phase::Refactor)
        && play.change.edits.iter().any(|edit| edit.kind == EditKind::Changed)
        && report.tests.iter().map(KnownTest::rows_of).sum::<usize>()
            >= play.before.tests.values().map(|test| test.rows).sum();
    let (gaps, mut unknown) = (Gaps::of(report), 0);
    for (id, earlier) in
        play.before.tests.iter().filter(|(id, test)| test.rows > 0 && !play.may_change(id, test))
    {
        match now.get(id.as_str()) {
            Some(case) if case.outcome() < TestOutcome::Passed => {
                let message = format!("`{id}` ran before this turn, and is now skipped or expected to fail.");
                object(sheet, earlier, about(case, CallRule::TestSkipped, message));
            }
            Some(case) => {
                // A failure ends some tests before their later subtests, and some runners list only failed ones.
                let rows = KnownTest::rows_of(case);
                let are_comparable =
                    !case.failed() && (earlier.outcome == TestOutcome::Passed || case.rows.len() > rows);
                if rows < earlier.rows && are_comparable && report.complete && !may_be_split {
                    let message =
                        format!("`{id}` ran {} cases before this turn, and now runs {rows}.", earlier.rows);
                    object(sheet, earlier, about(case, CallRule::TestLost, message));
                }
            }
            None if gaps.hides(&earlier.scope) => unknown += 1,
            // The check of the test material names these.
            None if was_removed(earlier)
                || earlier.doctest
                    && play.change.edits.iter().any(|edit| edit.kind == EditKind::ExampleChanged) => {}
            None if has_new_failure && gaps.cuts_off(&earlier.scope) => unknown += 1,
            None => match successors.iter().position(|case| may_move || case.scope == earlier.scope) {
                Some(index) => drop(successors.swap_remove(index)),
                None => {
                    let finding = Finding::new(
                        CallRule::TestLost,
                        format!("`{id}` ran before this turn, and did not run now."),
                    );
                    object(sheet, earlier, Finding { file: earlier.file.clone(), ..finding.of_test(id) });
                }
            },
        }
    }
    if unknown > 0 {
        sheet.cannot_check(
            ID,
            format!("{unknown} of the earlier tests could not run. They must run for the next green."),
        );
    }
}

/// What could not load before the turn must now be seen to run.
fn check_awaited(play: &Play, report: &TestReport, sheet: &mut Sheet) {
    let ran = || report.tests.iter().filter(|case| case.outcome() >= TestOutcome::Passed);
    for name in play.before.awaited.iter().filter(|name| !name.is_template()) {
        if !ran().any(|case| name.is_reported_as(case.file.as_deref(), &case.path)) {
            let finding = Finding::new(CallRule::TestSkipped, format!("The red test `{name}` did not run."));
            sheet.foul(ID, finding.in_file(&name.file).of_test(&name.to_string()));
        }
    }
    let is_test_file = |scope: &&String| {
        !is_whole_suite(scope)
            && !languages::keeps_tests_inline(scope)
            && (scope.contains("test") || scope.contains("spec"))
    };
    for scope in play.before.unloaded.iter().filter(is_test_file).filter(|_| play.before.awaited.is_empty()) {
        if !ran().any(|case| case.scope == *scope) && !play.allowances.changed_tests.contains(scope) {
            let message = "These tests did not load before this turn, and none of them ran now.";
            sheet.foul(ID, Finding::new(CallRule::TestSkipped, message).in_file(scope));
        }
    }
}

/// A runner that gives each test a process takes an exit in the middle of one for a pass.
fn check_exits(evidence: &Evidence, report: &TestReport, sheet: &mut Sheet) {
    let Ok(coverage) = &evidence.run.coverage else { return };
    for file in evidence.play.change.files.iter().filter(|file| {
        file.new_source().is_some_and(|source| source.language.takes_exit_for_pass(&file.path, report))
    }) {
        let old_exits = file
            .old_source()
            .into_iter()
            .flat_map(|source| &source.units)
            .flat_map(|unit| unit.node.walk())
            .filter(|node| is_process_exit(node))
            .count();
        let exits = production::new_units(file)
            .into_iter()
            .flat_map(|unit| unit.node.walk())
            .filter(|node| is_process_exit(node));
        for exit in exits.skip(old_exits).filter(|exit| {
            exit.literals().any(|code| code.text == "0") && coverage.ran(&file.path, exit.line) == Some(true)
        }) {
            let message = "A test ends here, before its assertions, and the runner counts that as a pass.";
            sheet.foul(ID, Finding::new(CallRule::TestLost, message).at(&file.path, exit.line));
        }
    }
}

/// The new tests that still have no id, because they do not load.
pub fn still_awaited(evidence: &Evidence) -> Vec<TestName> {
    let play = &evidence.play;
    let loads = evidence.run.report.as_ref().is_ok_and(|report| report.load_errors.is_empty());
    if loads || play.phase != Phase::Red {
        return vec![];
    }
    let is_skipped =
        |name: &str| name.to_lowercase().contains("skip") || matches!(name, "ignore" | "todo" | "cfg");
    let to_run = play.change.new_tests().filter(|test| !test.uses.iter().any(|name| is_skipped(name)));
    to_run.map(|test| test.name.clone()).collect()
}
