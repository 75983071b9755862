//! The results that a red asks for: one new test that fails, or that lacks only the code it tests.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;
use umpire_runners::{LoadError, LoadErrorKind, TestCase, TestOutcome, TestReport};

use super::outcome::{
    about, does_not_load, exit_code, fails, new_load_errors, no_new_test, not_green_before, unsteady_passes,
};
use super::{Evidence, Play, Sheet};

use crate::change::{EditKind, WrittenTest, production};
use crate::languages;
use crate::syntax::{Unit, UnitKind};
use crate::tree_facts::KnownTest;
use crate::{CallRule, CheckId, Finding};

const ID: CheckId = CheckId::Outcome;

pub fn check(evidence: &Evidence, sheet: &mut Sheet) {
    let Evidence { play, run, .. } = evidence;
    if play.allowances.is_challenge {
        sheet.open(ID).title = "A new test fails".into();
    }
    let Some(code) = exit_code(run, sheet) else { return };
    if let Some(finding) = not_green_before(play) {
        return sheet.fall_short(ID, finding);
    }
    match &run.report {
        Ok(report) => with_report(evidence, report, sheet),
        Err(_) => by_exit_code(evidence, code, sheet),
    }
    if play.allowances.is_challenge && !sheet.is_refused() {
        super::unasked::check(evidence, sheet);
    }
}

/// A compiler in front of the runner, such as `tsc`, leaves no report, but says what it misses.
pub fn lacks_only_a_name(output: &str) -> bool {
    languages::ALL.iter().any(|language| language.lacks_only_a_name(output))
}

fn by_exit_code(evidence: &Evidence, code: i32, sheet: &mut Sheet) {
    let play = &evidence.play;
    let has_test = play.change.edits.iter().any(|edit| edit.kind.adds()) || play.takes_approved_changes();
    if let Some(file) = play.change.files.iter().find(|file| code != 0 && file.became_malformed()) {
        sheet.fall_short(
            ID,
            Finding::new(CallRule::SyntaxError, "There is a syntax error.").in_file(&file.path),
        );
    } else if !has_test {
        sheet.fall_short(ID, no_new_test());
    } else if code == 0 {
        passes_already(
            play,
            Finding::new(CallRule::NewTestPasses, "The tests pass, so this is no red."),
            sheet,
        );
    } else if evidence.run.could_not_start
        || play.before.has_report && !lacks_only_a_name(&evidence.run.excerpt)
    {
        sheet.fall_short(
            ID,
            Finding::new(CallRule::DoesNotLoad, "The test command failed before any test ran."),
        );
    }
}

fn with_report(evidence: &Evidence, report: &TestReport, sheet: &mut Sheet) {
    let play = &evidence.play;
    let load_errors = new_load_errors(play, report);
    let unloaded = unloaded_tests(play, report, &load_errors);
    for error in &load_errors {
        if let Some(finding) = wrong_reason(play, error, &unloaded) {
            sheet.fall_short(ID, finding);
        }
    }
    if sheet.is_refused() {
        return;
    }
    let is_approved = |case: &TestCase| {
        play.before.tests.contains_key(&case.id.0) && play.may_change(&case.id.0, &KnownTest::of(case))
    };
    let (approved, failures): (Vec<_>, Vec<_>) =
        evidence.failures(report).into_iter().partition(|case| is_approved(case));
    let mut reds = BTreeSet::new();
    for case in failures {
        if evidence.reruns.unsteady.contains(&case.id.0) {
            sheet.fall_short(ID, fails(evidence, case));
        } else if !play.is_new(case) {
            let message = format!("`{}` passed before this turn and fails now.", case.id);
            sheet.foul(ID, about(case, CallRule::EarlierTestBroken, message));
        } else if let Some(test) = play.written(case) {
            if test.is_hollow {
                let message =
                    format!("`{}` runs none of the project's code, so no code can make it pass.", case.id);
                sheet.fall_short(ID, about(case, CallRule::NoNewTest, message));
            }
            reds.insert(test.name.to_string());
        } else {
            reds.insert(case.id.0.clone());
        }
    }
    // Of several tests that cannot load, those that name the missing thing are the ones that would fail.
    let names_the_missing = |test: &&&WrittenTest| {
        load_errors.iter().any(|error| quoted_names(&error.message).any(|name| test.uses.contains(name)))
    };
    let culprits: Vec<_> = unloaded.iter().filter(names_the_missing).copied().collect();
    let suspects = if culprits.is_empty() { &unloaded } else { &culprits };
    reds.extend(
        suspects
            .iter()
            .filter(|test| !test.name.is_listed(&play.allowances.changed_tests))
            .map(|test| test.name.to_string()),
    );
    if reds.len() > 1 && !play.allowances.is_challenge {
        let message = format!(
            "{} new tests fail, and a red has one: {}.",
            reds.len(),
            reds.iter().cloned().collect::<Vec<_>>().join(", ")
        );
        sheet.foul(
            ID,
            Finding { test: reds.last().cloned(), ..Finding::new(CallRule::TooManyFailures, message) },
        );
    }
    let deletes_a_test = check_changed_expectations(play, report, sheet);
    unsteady_passes(evidence, report, sheet);
    if reds.is_empty()
        && approved.is_empty()
        && load_errors.is_empty()
        && !deletes_a_test
        && !sheet.is_refused()
    {
        return match report
            .tests
            .iter()
            .find(|case| case.outcome() == TestOutcome::Passed && play.is_new(case))
        {
            Some(case) => passes_already(
                play,
                about(case, CallRule::NewTestPasses, format!("`{}` passes already.", case.id)),
                sheet,
            ),
            None => sheet.fall_short(ID, no_new_test()),
        };
    }
    sheet.success = Some(match reds.first() {
        Some(red) if load_errors.is_empty() => format!("`{red}` is new and fails."),
        Some(red) => format!("`{red}` is new, and what it tests does not exist yet."),
        None => "The changed tests no longer describe the old code.".to_owned(),
    });
}

fn passes_already(play: &Play, finding: Finding, sheet: &mut Sheet) {
    sheet.fall_short(ID, finding);
    // Passing against a new stub does not show that the behaviour works, so this is no pin.
    if let Some(file) = play.change.files.iter().find(|file| production::is_changed(file)) {
        let message =
            "The test passes with this turn's own production code. Write one that fails without it.";
        sheet.fall_short(ID, Finding::new(CallRule::ProductionChanged, message).in_file(&file.path));
    }
}

/// The tests that the turn wrote and the report lacks, while something does not load.
fn unloaded_tests<'a>(play: &Play<'a>, report: &TestReport, errors: &[&LoadError]) -> Vec<&'a WrittenTest> {
    let is_approved_change = |kind| kind == EditKind::Changed && play.takes_approved_changes();
    let edits = play
        .change
        .edits
        .iter()
        .filter(|edit| !errors.is_empty() && (edit.kind.adds() || is_approved_change(edit.kind)));
    let is_reported = |test: &&WrittenTest| {
        report.tests.iter().any(|case| play.written(case).is_some_and(|written| std::ptr::eq(written, *test)))
    };
    edits.filter_map(|edit| edit.test.as_ref()).filter(|test| !is_reported(test)).collect()
}

/// Why a load error does not make a red, if it does not.
fn wrong_reason(play: &Play, error: &LoadError, unloaded: &[&WrittenTest]) -> Option<Finding> {
    // A new row, a doctest and a Rust macro that declares tests are not written as tests of their own.
    let has_other_test = play.change.edits.iter().any(|edit| match edit.kind {
        EditKind::Added => languages::keeps_tests_inline(&edit.file),
        kind => kind.adds(),
    });
    if error.kind != LoadErrorKind::Missing || unloaded.is_empty() && !has_other_test {
        return Some(does_not_load(error));
    }
    let file = error.file.as_ref().or(error.scope.as_ref()).and_then(|path| play.change.file(path))?;
    let source = file.new_source()?;
    let is_in_production = |line| {
        source.production().any(|unit| {
            unit.kind == UnitKind::Function && (unit.node.line..=unit.node.end_line).contains(&line)
        })
    };
    let is_missing = |import: &&Unit| {
        import.kind == UnitKind::Import
            && quoted_names(&error.message).any(|name| name == import.name || name == import.module())
    };
    let is_used = |import: &Unit| {
        let binding = import.name.split('.').next();
        import.name.ends_with('*')
            || source.units.iter().any(|unit| unit.node.names().any(|name| Some(name) == binding))
    };
    let missing: Vec<_> = source.test_code().filter(is_missing).collect();
    let is_idle_import = !missing.is_empty() && !missing.into_iter().any(is_used);
    if is_idle_import {
        let message = "What is missing is only imported. No test uses it.";
        return Some(Finding {
            line: error.line,
            ..Finding::new(CallRule::DoesNotLoad, message).in_file(&file.path)
        });
    }
    error.line.is_some_and(is_in_production).then(|| does_not_load(error))
}

pub(super) fn quoted_names(message: &str) -> impl Iterator<Item = &str> {
    static QUOTED: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?:name|named|module|package|import|member|attribute|argument|function|value|type|method|field) ['`]([^'`\s]+)['`]|(?:undefined:|symbol: +\w+) (\w+)").expect("a valid pattern")
    });
    QUOTED.captures_iter(message).filter_map(|found| found.get(1).or(found.get(2))).map(|name| name.as_str())
}

/// An expectation that was changed and still passes on the old code was only made weaker.
/// Returns whether the turn deleted an approved test.
fn check_changed_expectations(play: &Play, report: &TestReport, sheet: &mut Sheet) -> bool {
    let edits =
        play.change.edits.iter().filter(|edit| matches!(edit.kind, EditKind::Changed | EditKind::Removed));
    let mut found = false;
    for (edit, test) in edits.filter_map(|edit| Some((edit, edit.test.as_ref()?))) {
        if !play.allowances.allow_test_changes && !test.name.is_listed(&play.allowances.changed_tests) {
            continue;
        }
        found |= edit.kind == EditKind::Removed;
        let mut cases = report
            .tests
            .iter()
            .filter(|case| test.name.is_reported_as(case.file.as_deref(), &case.path))
            .peekable();
        if edit.kind == EditKind::Changed && cases.peek().is_some() && !cases.any(TestCase::failed) {
            let message = format!(
                "{}, and it still passes on the old code. A changed expectation must fail first.",
                edit.what
            );
            sheet.foul(
                ID,
                Finding::new(CallRule::TestChanged, message)
                    .at(&edit.file, edit.line)
                    .of_test(&test.name.to_string()),
            );
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::lacks_only_a_name;

    #[test]
    fn a_compiler_may_miss_names_and_nothing_else() {
        let missing = "a.ts(6,33): error TS2552: Cannot find name 'doubles'. Did you mean 'double'?\n";
        assert!(lacks_only_a_name(missing));
        assert!(lacks_only_a_name("[ERROR] A.java:[3,9] cannot find symbol"));
        assert!(!lacks_only_a_name(&format!("{missing}a.ts(7,1): error TS1005: ')' expected.")));
        assert!(!lacks_only_a_name("Killed"));
    }
}
