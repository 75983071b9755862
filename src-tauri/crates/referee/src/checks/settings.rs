//! What a turn did to the settings of the runner, of linters and of type checkers.

use super::Play;
use crate::call::Sheet;
use crate::change::{excerpt, settings::Setting};
use crate::{CONFIG_FILE, CallRule, CheckId, Finding, Phase, SuiteState};

const ID: CheckId = CheckId::RunnerIntact;

pub fn check(play: &Play, sheet: &mut Sheet) {
    sheet.open(ID);
    let is_bare = play.before.tests.is_empty()
        && play.before.unloaded.is_empty()
        && matches!(play.before.state, SuiteState::NoTests | SuiteState::NoReport { passed: false });
    for finding in &play.change.runner {
        let file = finding.file.as_ref().and_then(|path| play.change.file(path));
        // With no tests yet there is nothing that configuration could take away.
        let sets_up = match play.phase {
            Phase::Setup => play.before.tests.is_empty(),
            Phase::Red | Phase::Repair => {
                is_bare && file.is_some_and(|file| file.old.is_none()) && play.change.starts_the_tests
            }
            _ => false,
        };
        let mut settings = play
            .change
            .settings
            .iter()
            .filter(|setting| !setting.is_lint && Some(&setting.file) == finding.file.as_ref())
            .peekable();
        match finding.rule {
            CallRule::RunnerChanged if has_leave(play) => {
                sheet.cannot_check(ID, "The runner's configuration may change in this run.");
                sheet.call.allowed.push(finding.clone());
            }
            CallRule::RunnerChanged if sets_up => sheet.cannot_check(ID, "The project had no tests yet."),
            // Code that steers the runner can do anything, and so can a script that no report watches over.
            CallRule::RunnerChanged if play.phase == Phase::Repair => {
                let is_opaque = settings.peek().is_none() || finding.file.as_deref() == Some(CONFIG_FILE);
                if is_opaque
                    || settings.any(|setting| {
                        !setting.only_adds && setting.loosening.is_none() && !play.before.has_report
                    })
                {
                    sheet.review(ID, Finding { change: file.map(excerpt::of_file), ..finding.clone() });
                }
            }
            _ => sheet.foul(ID, finding.clone()),
        }
    }
    let counts = |setting: &&Setting| {
        let is_new_project =
            is_bare && play.change.file(&setting.file).is_some_and(|file| file.old.is_none());
        !is_new_project
            && !has_leave(play)
            && setting.file != CONFIG_FILE
            && (play.phase == Phase::Repair || setting.is_lint && play.phase != Phase::Setup)
    };
    for setting in play.change.settings.iter().filter(counts) {
        if let Some(how) = &setting.loosening {
            sheet.review(ID, finding(play, setting, &format!("The turn {how}, which asks for less.")));
        }
    }
}

fn has_leave(play: &Play) -> bool {
    let allowances = play.allowances;
    allowances.allow_test_changes
        || allowances.runner_upgrade
        || play.phase == Phase::Repair && allowances.changed_tests.iter().any(|entry| entry == "*")
}

fn finding(play: &Play, setting: &Setting, message: &str) -> Finding {
    let rule = if setting.is_lint { CallRule::LintChanged } else { CallRule::RunnerChanged };
    let file = play.change.file(&setting.file);
    let line = file.map_or(1, |file| file.first_changed_line());
    Finding { change: file.map(excerpt::of_file), ..Finding::new(rule, message).at(&setting.file, line) }
}

/// The changes that can be why a failing test or command passes now.
pub fn props_up(play: &Play, why: &str) -> Vec<Finding> {
    let is_linted = !play.before.has_report;
    let lint = play.change.settings.iter().filter(|setting| setting.is_lint && is_linted);
    let lint = lint.map(|setting| finding(play, setting, &format!("These settings were changed. {why}")));
    let runner = play
        .change
        .runner
        .iter()
        .map(|found| Finding { message: format!("{} {why}", found.message), ..found.clone() });
    runner.chain(lint).filter(|_| !has_leave(play)).collect()
}

/// A test that passed fails with the earlier settings, and no edit to the tests explains it.
pub fn hides_a_break(play: &Play, test: &str, sheet: &mut Sheet) {
    let is_open = |setting: &&Setting| !setting.only_adds && setting.loosening.is_none() && !has_leave(play);
    if let Some(setting) = play.change.settings.iter().find(is_open) {
        sheet.review(
            ID,
            finding(play, setting, &format!("With the earlier settings, `{test}` no longer passes.")),
        );
    }
}

pub fn without_experiment(play: &Play, had_failures: bool, why: &str, sheet: &mut Sheet) {
    let is_open = |setting: &&Setting| {
        (had_failures || !setting.only_adds && !setting.is_lint)
            && setting.loosening.is_none()
            && !has_leave(play)
    };
    for setting in play.change.settings.iter().filter(is_open).filter(|_| play.phase == Phase::Repair) {
        sheet.review(
            ID,
            finding(
                play,
                setting,
                &format!("These settings were changed, and the earlier ones could not be tried. {why}"),
            ),
        );
    }
}
