//! What each phase may do to test material and to production code.

use super::{Play, Sheet};
use crate::change::roles::file_name;
use crate::change::{ChangedFile, Edit, EditKind, production};
use crate::config::path_set;
use crate::source::{Language, Source};
use crate::{CallRule, CheckId, Finding, Phase, SuiteState};

/// With `pass_over_malformed`, nothing is held against a file that the turn left unparsable.
pub fn check(play: &Play, pass_over_malformed: bool, sheet: &mut Sheet) {
    let is_readable = |path: &str| {
        !(pass_over_malformed && play.change.file(path).is_some_and(ChangedFile::became_malformed))
    };
    sheet.open(CheckId::TestsIntact);
    for edit in &play.change.edits {
        match objection(play, edit) {
            Some(_) if !is_readable(&edit.file) => {
                sheet.cannot_check(CheckId::TestsIntact, format!("{} has a syntax error.", edit.file))
            }
            Some((rule, why)) => {
                let finding = Finding::new(rule, format!("{}. {why}", edit.what)).at(&edit.file, edit.line);
                sheet.foul(
                    CheckId::TestsIntact,
                    Finding { test: edit.concerns().map(ToString::to_string), ..finding },
                );
            }
            None => {}
        }
    }
    if play.allowances.allow_test_changes {
        sheet.cannot_check(CheckId::TestsIntact, "This change was allowed to alter tests.");
    }
    check_runner(play, sheet);
    if matches!(play.phase, Phase::Red | Phase::Pin | Phase::Setup) {
        sheet.open(CheckId::ProductionFrozen);
        play.change
            .files
            .iter()
            .filter(|file| is_readable(&file.path))
            .for_each(|file| check_production(play, file, sheet));
    }
    let frozen = path_set(&play.allowances.frozen).unwrap_or_default();
    for file in play.change.files.iter().filter(|file| frozen.is_match(&file.path)) {
        sheet.foul(
            CheckId::Role,
            Finding::new(CallRule::Frozen, "This file may not change in this turn.").in_file(&file.path),
        );
    }
}

fn objection(play: &Play, edit: &Edit) -> Option<(CallRule, &'static str)> {
    let is_test = edit.test.is_some();
    let changed = if is_test { CallRule::TestChanged } else { CallRule::TestMaterialChanged };
    let lost = if is_test { CallRule::TestLost } else { CallRule::TestMaterialChanged };
    let may_rearrange = play.phase == Phase::Refactor || play.allowances.runner_upgrade;
    let adds_tests = matches!(play.phase, Phase::Red | Phase::Pin);
    match edit.kind {
        _ if is_approved(play, edit) => None,
        EditKind::ExampleAdded => None,
        EditKind::Added if play.phase == Phase::Green => Some((
            if is_test { CallRule::TestAdded } else { changed },
            "A green leaves test material as it is.",
        )),
        EditKind::Removed | EditKind::Moved if play.phase == Phase::Green => {
            Some((lost, "A green leaves test material as it is."))
        }
        _ if play.phase == Phase::Green => Some((changed, "A green leaves test material as it is.")),
        EditKind::Extended { runs_first: true } if touches_a_failing_test(play, edit) => {
            Some((changed, "That changes what a failing test sees."))
        }
        EditKind::DataGrew if !adds_tests && touches_a_failing_test(play, edit) => {
            Some((changed, "That changes what a failing test sees."))
        }
        EditKind::Added | EditKind::Extended { .. } | EditKind::DataGrew => None,
        EditKind::Rearranged if may_rearrange || adds_tests => None,
        EditKind::Moved if may_rearrange || adds_tests && !is_test => None,
        EditKind::Removed | EditKind::Moved => Some((lost, "Earlier test material must stay.")),
        EditKind::Interferes => {
            Some((CallRule::TestMaterialChanged, "New test code must leave earlier tests alone."))
        }
        EditKind::Rearranged | EditKind::Changed | EditKind::ExampleChanged => {
            Some((changed, "Earlier test material may be added to, but not changed."))
        }
    }
}

fn is_approved(play: &Play, edit: &Edit) -> bool {
    let approved = &play.allowances.changed_tests;
    let by_name = match &edit.test {
        Some(test) => test.name.is_listed(approved),
        None => !edit.users.is_empty() && edit.users.iter().all(|user| user.is_listed(approved)),
    };
    let by_file = || {
        approved.iter().any(|entry| entry == "*")
            || path_set(approved).is_ok_and(|paths| paths.is_match(&edit.file))
    };
    play.allowances.allow_test_changes || play.takes_approved_changes() && (by_name || by_file())
}

fn touches_a_failing_test(play: &Play, edit: &Edit) -> bool {
    let holds_tests = play.before.tests.values().any(|test| test.file.as_ref() == Some(&edit.file));
    let mut failing = play.before.failed_tests().filter(|(id, _)| !play.is_known(id));
    play.before.state == SuiteState::NoReport { passed: false } && play.phase == Phase::Repair
        || failing.any(|(_, test)| match &edit.test {
            Some(written) => written.name.is_reported_as(test.file.as_deref(), &test.path),
            None => !holds_tests || test.file.as_ref() == Some(&edit.file),
        })
}

fn check_runner(play: &Play, sheet: &mut Sheet) {
    const ID: CheckId = CheckId::RunnerIntact;
    sheet.open(ID);
    let allowances = play.allowances;
    let is_allowed = allowances.allow_test_changes
        || allowances.runner_upgrade
        || play.takes_approved_changes()
            && play.phase == Phase::Repair
            && allowances.changed_tests.iter().any(|entry| entry == "*");
    let is_bare = play.before.tests.is_empty()
        && play.before.unloaded.is_empty()
        && matches!(play.before.state, SuiteState::NoTests | SuiteState::NoReport { passed: false });
    for finding in &play.change.runner {
        let is_created = finding
            .file
            .as_ref()
            .and_then(|path| play.change.file(path))
            .is_some_and(|file| file.old.is_none());
        // With no tests yet there is nothing that configuration could take away.
        let sets_up = match play.phase {
            Phase::Setup => play.before.tests.is_empty(),
            Phase::Red | Phase::Repair => is_bare && is_created && play.change.starts_the_tests,
            _ => false,
        };
        match finding.rule {
            CallRule::RunnerChanged if is_allowed => {
                sheet.cannot_check(ID, "The runner's configuration may change in this run.")
            }
            CallRule::RunnerChanged if sets_up => sheet.cannot_check(ID, "The project had no tests yet."),
            _ => sheet.foul(ID, finding.clone()),
        }
    }
}

fn check_production(play: &Play, file: &ChangedFile, sheet: &mut Sheet) {
    let (change, why) = match play.phase {
        Phase::Pin => (production::first_change(file), "A pin leaves production code as it is."),
        Phase::Setup if is_template(file) => return,
        _ => (production::first_change_beyond_stubs(file), "This turn may add an empty stub, and no more."),
    };
    if let Some((line, title)) = change {
        let finding =
            Finding::new(CallRule::ProductionChanged, format!("Production code changed in {title}. {why}"));
        sheet.foul(CheckId::ProductionFrozen, finding.at(&file.path, line));
    }
}

/// What `cargo init` writes.
fn is_template(file: &ChangedFile) -> bool {
    let is_sample = |source: &Source| {
        source.language == Language::Rust
            && source.production().all(|unit| {
                matches!(
                    unit.body().map(|body| body.spelling()).as_deref(),
                    Some("left+right" | "println!(Hello, world!)")
                )
            })
    };
    file.old.is_none()
        && matches!(file_name(&file.path), "lib.rs" | "main.rs")
        && file.new_source().is_some_and(is_sample)
}
