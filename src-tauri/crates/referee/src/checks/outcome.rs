//! The results that every phase but red asks for: a suite that passes.

use umpire_runners::{
    Ending, LoadError, LoadErrorKind, NoReport, SuiteRun, TestCase, TestOutcome, TestReport,
};

use super::{Evidence, Play, Sheet};
use crate::tree_facts::load_error_id;
use crate::{CallRule, CheckId, Finding, Phase, SuiteState};

pub fn check(evidence: &Evidence, sheet: &mut Sheet) {
    let Evidence { play, run, .. } = evidence;
    let Some(code) = exit_code(run, sheet) else { return };
    let mut short = |finding| sheet.fall_short(CheckId::Outcome, finding);
    if play.phase == Phase::Refactor {
        not_green_before(play).into_iter().for_each(&mut short);
    }
    let exited = Finding::new(CallRule::TestsFail, format!("The test command exited with code {code}."));
    let Ok(report) = &run.report else {
        if code != 0 {
            short(exited);
        } else if play.phase == Phase::Pin && !play.change.edits.iter().any(|edit| edit.kind.adds()) {
            short(no_new_test());
        }
        return;
    };
    let load_errors = new_load_errors(play, report);
    let failures = evidence.failures(report);
    let is_clean = load_errors.is_empty() && failures.is_empty();
    load_errors.into_iter().map(does_not_load).for_each(&mut short);
    failures.into_iter().map(|case| fails(evidence, case)).for_each(&mut short);
    let has_excused = report.failures().next().is_some() || !report.load_errors.is_empty();
    if !is_clean {
        return;
    }
    // A part of the suite runs alone only because something in it failed, so it is never a pass.
    if run.partial || code != 0 && !(has_excused && report.complete) {
        return short(exited);
    }
    let passed = report.tests.iter().filter(|case| case.outcome() == TestOutcome::Passed).count();
    let has_new_pass =
        report.tests.iter().any(|case| case.outcome() == TestOutcome::Passed && play.is_new(case));
    if passed == 0 && play.phase != Phase::Repair {
        short(Finding::new(CallRule::NoTests, "No test ran."));
    } else if play.phase == Phase::Pin && !has_new_pass {
        short(no_new_test());
    } else if has_excused && code != 0 && mends_nothing(play, report) {
        short(Finding::new(CallRule::NoChange, "The same tests fail as before, and the turn fixed nothing."));
    }
    unsteady_passes(evidence, report, sheet);
    let known = if has_excused { ", apart from known and flaky failures" } else { "" };
    sheet.success = Some(match passed {
        0 => "The test command passes, and it ran no tests.".to_owned(),
        1 => format!("The one test passes{known}."),
        _ => format!("All {passed} tests pass{known}."),
    });
}

/// `None`, with the shortfall noted, if the command did not end by itself.
pub fn exit_code(run: &SuiteRun, sheet: &mut Sheet) -> Option<i32> {
    sheet.open(CheckId::Outcome);
    if let Ending::Exited(code) = run.ending {
        return Some(code);
    }
    let message = format!(
        "The tests were stopped after {} s. A timeout is neither red nor green.",
        run.duration.as_secs()
    );
    sheet.fall_short(CheckId::Outcome, Finding::new(CallRule::TimedOut, message));
    None
}

pub fn not_green_before(play: &Play) -> Option<Finding> {
    let failing: Vec<_> = play.before.failing().into_iter().filter(|id| !play.is_known(id)).collect();
    let message = match (&failing[..], play.before.state) {
        ([first, ..], _) => {
            format!("`{first}` failed before this turn. Make it pass first, or accept it as a known failure.")
        }
        (_, SuiteState::NoReport { passed: false })
            if play.phase == Phase::Red && play.change.starts_the_tests =>
        {
            return None;
        }
        (_, SuiteState::NoReport { passed: false } | SuiteState::TimedOut) => {
            "The tests did not pass before this turn.".into()
        }
        _ => return None,
    };
    Some(Finding { test: failing.first().cloned(), ..Finding::new(CallRule::NotGreenBefore, message) })
}

fn mends_nothing(play: &Play, report: &TestReport) -> bool {
    let still_fails = |id: &String| {
        report.failures().any(|case| case.id.0 == *id)
            || report.load_errors.iter().any(|error| load_error_id(error) == *id)
    };
    let failing = play.before.failing();
    match play.phase {
        Phase::Repair => !failing.is_empty() && play.change.files.is_empty(),
        Phase::Green => !failing.is_empty() && play.before.red.is_none() && failing.iter().all(still_fails),
        _ => false,
    }
}

pub fn unsteady_passes(evidence: &Evidence, report: &TestReport, sheet: &mut Sheet) {
    for case in
        report.tests.iter().filter(|case| !case.failed() && evidence.reruns.unsteady.contains(&case.id.0))
    {
        sheet.fall_short(CheckId::Outcome, fails(evidence, case));
    }
}

pub fn new_load_errors<'r>(play: &Play, report: &'r TestReport) -> Vec<&'r LoadError> {
    report.load_errors.iter().filter(|error| !play.is_known(&load_error_id(error))).collect()
}

pub fn no_new_test() -> Finding {
    Finding::new(CallRule::NoNewTest, "The turn added no test that the test command runs.")
}

pub fn about(case: &TestCase, rule: CallRule, message: String) -> Finding {
    Finding { file: case.file.clone(), line: case.line, ..Finding::new(rule, message).of_test(&case.id.0) }
}

pub fn fails(evidence: &Evidence, case: &TestCase) -> Finding {
    if evidence.reruns.unsteady.contains(&case.id.0) {
        let message = format!(
            "`{}` both passed and failed on the same code, which it did not before this turn.",
            case.id
        );
        return about(case, CallRule::UnsteadyTest, message);
    }
    about(case, CallRule::TestsFail, format!("`{}` fails.", case.id))
}

pub fn does_not_load(error: &LoadError) -> Finding {
    let (rule, what) = match error.kind {
        LoadErrorKind::Syntax => (CallRule::SyntaxError, "There is a syntax error"),
        _ => (CallRule::DoesNotLoad, "The tests do not load or compile"),
    };
    let lines = || error.message.lines().map(str::trim).filter(|line| !line.is_empty());
    let cause =
        lines().rfind(|line| line.contains("Error:") || line.starts_with("error")).or_else(|| lines().next());
    let cause: String = cause.unwrap_or_default().trim_start_matches("E ").trim().chars().take(200).collect();
    let file = error.file.clone().or_else(|| error.scope.clone());
    Finding { file, line: error.line, ..Finding::new(rule, format!("{what}: {cause}")) }
}

pub fn without_report(why: &NoReport) -> String {
    [Some(&why.reason), why.how_to_enable.as_ref()]
        .into_iter()
        .flatten()
        .cloned()
        .collect::<Vec<_>>()
        .join(" ")
}
