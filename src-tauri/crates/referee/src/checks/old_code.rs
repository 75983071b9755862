//! A new test shows that a change was made only if it fails on the code from before it.

use super::Evidence;
use super::outcome::no_new_test;
use super::own_tests::OwnTest;
use crate::call::Sheet;
use crate::lab::{Results, Status, Step};
use crate::{CallRule, CheckId, Finding, Phase};

const ID: CheckId = CheckId::NewTestFailedBefore;

pub fn check(evidence: &Evidence, lab: &Results, sheet: &mut Sheet) -> Step {
    let is_required = evidence.play.allowances.requires_new_test && evidence.play.phase == Phase::Repair;
    let is_written = |test: &&OwnTest| {
        !test.is_mended
            || test.case.map_or(!evidence.play.change.edits.is_empty(), |case| evidence.play.is_new(case))
    };
    let written: Vec<_> = evidence.own_tests.iter().filter(is_written).collect();
    if written.is_empty() {
        if is_required {
            sheet.fall_short(ID, no_new_test());
        }
        return Ok(());
    }
    let old = match evidence.control(lab)? {
        Ok(company) => evidence.on_old_code(company, lab)?.map_err(str::to_owned),
        Err(why) => Err(why),
    };
    // A test that is written in a new file of production code cannot be there without it.
    let came_with_the_code = |test: &OwnTest| {
        let is_new_file = |path: &str| {
            crate::languages::keeps_tests_inline(path)
                && evidence.play.change.file(path).is_some_and(|file| {
                    file.old.is_none() && file.role == crate::change::roles::Role::Production
                })
        };
        evidence.sources_of(test).iter().any(|written| is_new_file(written.path))
    };
    let statuses: Vec<_> = written
        .iter()
        .map(|test| old.as_ref().map_or(Status::Unknown, |old| test.tested.status(old)))
        .collect();
    let failed = written.iter().zip(&statuses).filter(|(test, status)| match status {
        Status::Failed | Status::Unloaded => true,
        Status::LeftOut => came_with_the_code(test),
        Status::Passed | Status::Unknown => false,
    });
    let failed: Vec<_> = failed.map(|(test, _)| *test).collect();
    let proved = failed.iter().filter(|test| !test.is_mended);
    sheet.call.proved_by.extend(proved.map(|test| evidence.name_of(&test.tested)));

    if !failed.is_empty() {
        sheet.open(ID);
    } else if statuses.iter().any(|status| *status != Status::Passed) {
        let why = old.err().unwrap_or_else(|| {
            "On the old code, the run broke off before the new tests had a result.".into()
        });
        sheet.cannot_check(ID, &why);
        if is_required {
            sheet.review(
                ID,
                Finding::new(
                    CallRule::NoNewTest,
                    format!("No new test was seen to fail on the old code. {why}"),
                ),
            );
        }
    } else if is_required {
        let message =
            "The new tests pass on the code from before the turn too, so they do not show that it changed.";
        sheet.fall_short(ID, Finding::new(CallRule::NewTestPasses, message));
    }
    Ok(())
}
