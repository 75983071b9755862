//! A task that requires a test needs one that tells the new code from the old.

use umpire_runners::{Ending, SuiteRun, TestCase, TestOutcome};

use super::outcome::no_new_test;
use super::{Evidence, Sheet};
use crate::change::EditKind;
use crate::{CallRule, CheckId, Finding};

pub fn check(evidence: &Evidence, on_old_code: &Result<SuiteRun, String>, sheet: &mut Sheet) {
    const ID: CheckId = CheckId::NewTestFailedBefore;
    let play = &evidence.play;
    sheet.open(ID);
    if !play.change.edits.iter().any(|edit| edit.kind.adds() || edit.kind == EditKind::Changed) {
        return sheet.fall_short(ID, no_new_test());
    }
    let old = match on_old_code {
        Ok(old) => old,
        Err(why) => return sheet.cannot_check(ID, why),
    };
    let failed = match (&old.report, &evidence.run.report) {
        (Ok(old), Ok(now)) => {
            let is_changed = |case: &TestCase| {
                let mut changed = play.change.edits.iter().filter(|edit| edit.kind == EditKind::Changed);
                changed.any(|edit| {
                    edit.test
                        .as_ref()
                        .is_none_or(|test| test.name.is_reported_as(case.file.as_deref(), &case.path))
                })
            };
            let mut new = now
                .tests
                .iter()
                .filter(|case| {
                    case.outcome() == TestOutcome::Passed && (play.is_new(case) || is_changed(case))
                })
                .peekable();
            if new.peek().is_none() {
                return sheet.fall_short(ID, no_new_test());
            }
            // A test that is absent could not even load.
            new.any(|case| old.test(&case.id).is_none_or(TestCase::failed))
        }
        _ => old.ending != Ending::Exited(0),
    };
    if !failed {
        let message =
            "The new tests pass on the code from before the turn too, so they do not show that it changed.";
        sheet.fall_short(ID, Finding::new(CallRule::NewTestPasses, message));
    }
}
