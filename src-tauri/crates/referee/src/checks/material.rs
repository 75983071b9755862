//! What each phase may do to test material and to production code.

use super::{Play, Sheet};
use crate::change::roles::file_name;
use crate::change::{ChangedFile, Edit, EditKind, data, excerpt, production};
use crate::config::path_set;
use crate::{CallRule, CheckId, Finding, Phase, SuiteState};

/// With `pass_over_malformed`, nothing is held against a file that the turn left unparsable.
pub fn check(play: &Play, pass_over_malformed: bool, sheet: &mut Sheet) {
    let is_readable = |path: &str| {
        !(pass_over_malformed && play.change.file(path).is_some_and(ChangedFile::became_malformed))
    };
    sheet.open(CheckId::TestsIntact);
    // With the code as it was, the earlier form of a failing test needs no run to be known to fail.
    let is_code_the_same = play.change.files_with_production_changes().is_empty();
    let is_plainly_bent = |edit: &Edit| {
        let is_direct = edit.test.is_some() || edit.kind == EditKind::Interferes || !play.before.has_report;
        let alters = matches!(edit.kind, EditKind::Changed | EditKind::Removed | EditKind::Interferes);
        is_code_the_same && is_direct && alters && touches_a_failing_test(play, edit)
    };
    let tests_fail = sheet.is_refused();
    let is_left_to_experiment =
        |edit: &Edit| is_left_to_experiment(play, edit) && !(tests_fail && is_plainly_bent(edit));
    for edit in &play.change.edits {
        if is_approved(play, edit) && !edit.kind.adds() {
            sheet.call.allowed.push(finding(play, edit, rule_for(edit), ""));
        }
        match objection(play, edit).filter(|_| !is_left_to_experiment(edit)) {
            Some(_) if !is_readable(&edit.file) => {
                sheet.cannot_check(CheckId::TestsIntact, format!("{} has a syntax error.", edit.file))
            }
            Some((rule, why)) => {
                sheet.foul(CheckId::TestsIntact, Finding { change: None, ..finding(play, edit, rule, why) })
            }
            None => {}
        }
    }
    let awaits_experiment = |edit: &Edit| objection(play, edit).is_some() && is_left_to_experiment(edit);
    if tests_fail && play.change.edits.iter().any(awaits_experiment) {
        sheet.cannot_check(CheckId::TestsIntact, "Changes to earlier tests are judged once the tests pass.");
    }
    if play.allowances.allow_test_changes {
        sheet.cannot_check(CheckId::TestsIntact, "This change was allowed to alter tests.");
    }
    super::settings::check(play, sheet);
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

/// `earlier_tests` judges these. A doctest cannot be parted from its code, so one that failed is judged here.
fn is_left_to_experiment(play: &Play, edit: &Edit) -> bool {
    let has_failed_example = || {
        play.before
            .failed_tests()
            .any(|(_, test)| test.doctest && test.file.as_ref().is_none_or(|file| *file == edit.file))
    };
    match (play.phase, edit.kind) {
        (Phase::Repair, EditKind::ExampleChanged) => !has_failed_example(),
        (Phase::Refactor, kind) => matches!(kind, EditKind::Changed | EditKind::Removed),
        (phase, _) => phase == Phase::Repair,
    }
}

/// The edits that an experiment could hold against a turn, for parting a foul from the rest of its file.
pub fn suspects<'a>(play: &'a Play) -> impl Iterator<Item = Finding> + 'a {
    let is_suspect = |edit: &&Edit| {
        play.phase == Phase::Refactor || edit.test.is_none() || touches_a_failing_test(play, edit)
    };
    let edits = play.change.edits.iter().filter(|edit| is_left_to_experiment(play, edit)).filter(is_suspect);
    let settings = super::settings::props_up(play, "").into_iter().filter(|_| play.phase == Phase::Repair);
    edits
        .filter_map(|edit| objection(play, edit).map(|(rule, why)| finding(play, edit, rule, why)))
        .chain(settings)
}

pub fn rule_for(edit: &Edit) -> CallRule {
    match edit.kind {
        _ if edit.test.is_none() => CallRule::TestMaterialChanged,
        EditKind::Removed | EditKind::Moved => CallRule::TestLost,
        _ => CallRule::TestChanged,
    }
}

pub fn finding(play: &Play, edit: &Edit, rule: CallRule, why: &str) -> Finding {
    let finding = Finding::new(rule, format!("{}. {why}", edit.what).trim_end()).at(&edit.file, edit.line);
    Finding {
        test: edit.concerns().map(ToString::to_string),
        change: excerpt::of_edit(play.change, edit),
        ..finding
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

pub fn is_approved(play: &Play, edit: &Edit) -> bool {
    let approved = &play.allowances.changed_tests;
    let by_name = match &edit.test {
        Some(test) => test.name.is_listed(approved),
        None => !edit.users.is_empty() && edit.users.iter().all(|user| user.is_listed(approved)),
    };
    let by_file = || {
        approved.iter().any(|entry| entry == "*")
            || play.change.file(&edit.file).is_some_and(|file| data::are_snapshots_of(file, approved))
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

fn is_template(file: &ChangedFile) -> bool {
    file.old.is_none()
        && file.new_source().is_some_and(|source| source.language.is_template(file_name(&file.path), source))
}
