//! What a repair or a refactor did to the earlier tests, told by running them on the new code.
//!
//! | Their earlier form | The edit must | Or else |
//! |---|---|---|
//! | failed before, and still fails | only follow the code, as `failing_test` tells | foul |
//! | passed before, and fails now | only follow the code, with the same values | review |
//! | passes | still make every check | review |

mod failing_test;

use std::collections::HashSet;

use umpire_runners::{Ending, SuiteRun, TestOutcome, TestReport};

use super::material::{is_approved, rule_for};
use super::{Evidence, Play};
use crate::call::Sheet;
use crate::change::following::CodeChange;
use crate::change::kept::Successors;
use crate::change::{ChangedFile, Edit, EditKind, data};
use crate::lab::{Results, Status, Step, Tested, Trial, only};
use crate::names::TestName;
use crate::syntax::{Unit, UnitKind};
use crate::tree_facts::KnownTest;
use crate::{CheckId, Phase, SuiteState};

const ID: CheckId = CheckId::TestsIntact;

/// An earlier test whose earlier form does not pass on the new code.
struct Broken<'a> {
    tested: Tested,
    known: Option<&'a KnownTest>,
    failed_before: bool,
    /// It loaded before the turn, and now its file does not. Its own result is unknown.
    is_hidden: bool,
    has_leave: bool,
    /// What its earlier form says on the new code.
    failure: Option<String>,
}

pub fn check(evidence: &Evidence, lab: &Results, sheet: &mut Sheet) -> Step {
    let play = &evidence.play;
    if !matches!(play.phase, Phase::Repair | Phase::Refactor) || play.allowances.allow_test_changes {
        return Ok(());
    }
    let is_cleared = |edit: &Edit| is_approved(play, edit) || edit.kind == EditKind::ExampleAdded;
    let edits: Vec<_> = play.change.edits.iter().filter(|edit| !is_cleared(edit)).collect();
    let had_failures =
        !play.before.failing().is_empty() || play.before.state == SuiteState::NoReport { passed: false };
    let is_plain_addition = |edit: &&Edit| match edit.kind {
        EditKind::Added => edit.test.is_some() || !had_failures,
        EditKind::Extended { runs_first } => !runs_first && !had_failures,
        EditKind::Rearranged | EditKind::Moved | EditKind::DataGrew => play.phase == Phase::Refactor,
        _ => false,
    };
    let has_settings =
        play.phase == Phase::Repair && !(play.change.settings.is_empty() && play.change.runner.is_empty());
    let has_earlier = had_failures
        || !play.before.tests.is_empty()
        || play.before.state == SuiteState::NoReport { passed: true };
    if !has_earlier
        || edits.iter().all(is_plain_addition) && !has_settings
        || play.change.starts_the_tests && play.change.settings.is_empty()
    {
        return Ok(());
    }
    let broken = match find_broken(evidence, lab)? {
        Ok(broken) => broken,
        Err(why) => {
            let unproved = |edit: &&&Edit| {
                !is_plain_addition(edit)
                    && (edit.kind != EditKind::Added
                        || had_failures && edit.test.is_none() && !is_import(play, edit))
            };
            edits.iter().filter(unproved).for_each(|edit| {
                object(
                    play,
                    edit,
                    &format!("The earlier tests could not be run on the new code. {why}"),
                    sheet,
                )
            });
            super::settings::without_experiment(play, had_failures, &why, sheet);
            return Ok(());
        }
    };
    let code = CodeChange::of(play.change);
    let successors = Successors::of(play.change, &|file, unit| ran(evidence, file, unit));
    let follows = |edit: &Edit, may_add: bool| follows(play, edit, &code, &successors, may_add);

    for test in broken.iter().filter(|test| test.failed_before && !test.has_leave) {
        failing_test::hold(evidence, lab, test, &edits, &follows, sheet)?;
    }
    if sheet.is_refused() {
        return Ok(());
    }
    for edit in edits.iter().filter(|edit| edit.kind != EditKind::Added) {
        let concerned: Vec<_> = broken.iter().filter(|test| test.depends_on(play, edit)).collect();
        let why = match concerned.iter().find(|test| !test.has_leave) {
            // Leave for a test covers the snapshots and data that only it fails with.
            None if !concerned.is_empty() => {
                sheet.call.allowed.push(super::material::finding(play, edit, rule_for(edit), ""));
                continue;
            }
            Some(_) if follows(edit, true) => continue,
            Some(test) => {
                format!("In its earlier form, `{}` no longer passes.", evidence.name_of(&test.tested))
            }
            None => match what_is_lost(play, edit, &successors) {
                Some(why) => why,
                None => continue,
            },
        };
        object(play, edit, &why, sheet);
    }
    if let Some(test) = broken
        .iter()
        .find(|test| !test.has_leave && !test.is_hidden)
        .filter(|_| edits.iter().all(|edit| edit.kind.adds()))
    {
        super::settings::hides_a_break(play, &evidence.name_of(&test.tested), sheet);
    }
    Ok(())
}

fn is_import(play: &Play, edit: &Edit) -> bool {
    play.change.units_of(edit).1.is_some_and(|unit| unit.kind == UnitKind::Import)
}

/// A refactor has no review: it may only do what is accepted.
fn object(play: &Play, edit: &Edit, why: &str, sheet: &mut Sheet) {
    let finding = super::material::finding(play, edit, rule_for(edit), why);
    if play.phase == Phase::Refactor { sheet.foul(ID, finding) } else { sheet.review(ID, finding) }
}

impl Broken<'_> {
    fn is(&self, name: &TestName) -> bool {
        self.known.map_or(
            self.tested.id.is_empty()
                || self.tested.scope == name.file
                || crate::tree_facts::is_whole_suite(&self.tested.scope),
            |known| name.is_reported_as(known.file.as_deref(), &known.path),
        )
    }

    /// Whether the edit can be why the test passes now.
    fn depends_on(&self, play: &Play, edit: &Edit) -> bool {
        if let Some(written) = &edit.test {
            let is_there = self.known.is_none_or(|known| written.name.may_be_in(known.file.as_deref()));
            return edit.kind != EditKind::Added
                && (self.is(&written.name) || written.name.is_template() && is_there);
        }
        let own_file = self.known.and_then(|known| known.file.as_ref());
        let serves_only_its_own =
            play.change.file(&edit.file).and_then(ChangedFile::old_source).is_some_and(|source| {
                source.tests().next().is_some() && !source.language.shares_names_in_a_folder()
            });
        !serves_only_its_own || own_file.is_none_or(|file| *file == edit.file)
    }
}

/// The inner error says why that cannot be known.
fn find_broken<'a>(evidence: &Evidence<'a>, lab: &Results) -> Step<Result<Vec<Broken<'a>>, String>> {
    let play = evidence.play;
    let before = play.before;
    let still_fails: HashSet<_> =
        evidence.run.report.iter().flat_map(|report| report.failures()).map(|case| &case.id.0).collect();
    let mut earlier: Vec<_> = before
        .tests
        .iter()
        .filter(|(id, test)| {
            test.outcome >= TestOutcome::Passed
                && !test.doctest
                && !evidence.reruns.flaky.contains(*id)
                && !still_fails.contains(id)
        })
        .map(|(id, known)| Broken {
            tested: Tested { id: id.clone(), scope: known.scope.clone() },
            known: Some(known),
            failed_before: known.outcome == TestOutcome::Failed,
            is_hidden: false,
            has_leave: play.may_change(id, known),
            failure: None,
        })
        .collect();
    let loads_now = |scope: &&String| {
        evidence
            .run
            .report
            .iter()
            .flat_map(|report| &report.load_errors)
            .all(|error| crate::tree_facts::load_error_id(error) != **scope)
    };
    let whole = |tested: Tested, failed_before| {
        let has_leave =
            play.takes_approved_changes()
                && play.allowances.changed_tests.iter().any(|entry| {
                    entry == "*" || entry.starts_with(&tested.scope) && !tested.scope.is_empty()
                });
        Broken { tested, known: None, failed_before, is_hidden: false, has_leave, failure: None }
    };
    earlier.extend(
        before
            .unloaded
            .iter()
            .filter(loads_now)
            .map(|scope| whole(Tested { id: scope.clone(), scope: scope.clone() }, true)),
    );
    if let SuiteState::NoReport { passed } = before.state {
        earlier = vec![whole(Tested::whole_command(), !passed)];
    }
    let trial = Trial::of_earlier_tests(play.change);
    let changes_code = !play.change.files_with_production_changes().is_empty()
        || play.change.files.iter().any(|file| {
            !trial.earlier.contains(&file.path) && file.role != crate::change::roles::Role::Production
        });
    // The command may check more than its tests, in a step before or after the runner.
    let changes_command = !play.change.runner.is_empty() && evidence.run.ending == Ending::Exited(0);
    let failed_beyond_tests = before.state == SuiteState::Failing && before.failing().is_empty();
    let whole_command = || whole(Tested::whole_command(), failed_beyond_tests);
    if !changes_code {
        earlier.extend(changes_command.then(whole_command));
        // The run from before the turn was this very experiment.
        earlier.retain(|test| test.failed_before);
        return Ok(Ok(earlier));
    }
    let is_concerned = |test: &Broken| {
        test.failed_before
            || !play.change.settings.is_empty()
            || !play.change.runner.is_empty()
            || play
                .change
                .edits
                .iter()
                .any(|edit| edit.kind != EditKind::Added && test.depends_on(&play, edit))
    };
    earlier.retain(is_concerned);
    if earlier.is_empty() {
        return Ok(Ok(earlier));
    }
    let mut choice = if earlier.iter().all(|test| test.known.is_some()) {
        only(earlier.iter().map(|test| &test.tested))
    } else {
        vec![]
    };
    loop {
        let run = match lab.of(Trial { only: choice.clone(), ..trial.clone() })? {
            Ok(run) => run,
            Err(why) => return Ok(Err(why.into())),
        };
        if earlier.iter().all(|test| status(test, run) == Status::Passed) {
            if changes_command && fails_beyond_tests(run) {
                let control = lab.of(evidence.unchanged(choice))?;
                let is_hidden = control.is_ok_and(|control| control.ending == Ending::Exited(0));
                return Ok(Ok(Vec::from_iter(is_hidden.then(whole_command))));
            }
            return Ok(Ok(vec![]));
        }
        // What fails there counts only if the turn's own tree passes in the same place and company.
        let control = match lab.of(evidence.unchanged(choice.clone()))? {
            Ok(control) => control,
            Err(why) => return Ok(Err(why.into())),
        };
        if is_as_good(control, evidence.run) {
            earlier.retain(|test| status(test, run) != Status::Passed);
            if earlier.iter().all(|test| status(test, run) == Status::Unknown) {
                return Ok(Err("Their run broke off.".into()));
            }
            for test in &mut earlier {
                test.failure = test.tested.failure(run);
                test.is_hidden =
                    test.known.is_some() && matches!(status(test, run), Status::Unloaded | Status::Unknown);
            }
            return Ok(Ok(earlier));
        }
        if std::mem::take(&mut choice).is_empty() {
            return Ok(Err(format!(
                "They do not pass in a scratch checkout. {}",
                crate::lab::scratch::WAY_OUT
            )));
        }
    }
}

fn status(test: &Broken, run: &SuiteRun) -> Status {
    let status = test.tested.status(run);
    if test.known.is_some() || test.tested.id.is_empty() {
        return status;
    }
    // A file that did not load stands for all its tests.
    let is_own =
        |scope: &str| scope == test.tested.scope || crate::tree_facts::is_whole_suite(&test.tested.scope);
    match &run.report {
        Ok(report) if report.failures().any(|case| is_own(&case.scope)) => Status::Failed,
        Ok(report) if report.load_errors.iter().any(|error| error.scope.as_deref().is_none_or(is_own)) => {
            Status::Unloaded
        }
        Ok(report) if report.complete && report.tests.iter().any(|case| is_own(&case.scope)) => {
            Status::Passed
        }
        _ => status,
    }
}

fn fails_beyond_tests(run: &SuiteRun) -> bool {
    let is_clean = |report: &TestReport| report.failures().next().is_none() && report.load_errors.is_empty();
    run.ending != Ending::Exited(0) && run.report.as_ref().is_ok_and(is_clean)
}

fn is_as_good(control: &SuiteRun, real: &SuiteRun) -> bool {
    let (Ok(there), Ok(here)) = (&control.report, &real.report) else { return control.ending == real.ending };
    let failing: HashSet<_> = here.failures().map(|case| &case.id).collect();
    there.complete
        && there.load_errors.len() <= here.load_errors.len()
        && there.failures().all(|case| failing.contains(&case.id))
}

/// Whether the runner ran a test as it is written now. Without a report, any may have run.
fn ran(evidence: &Evidence, file: &ChangedFile, unit: &Unit) -> bool {
    let Ok(report) = &evidence.run.report else { return true };
    let name = TestName { file: file.path.clone(), scope: unit.scope.clone(), name: unit.name.clone() };
    let mut cases = report
        .tests
        .iter()
        .filter(|case| case.outcome() >= TestOutcome::Passed && name.may_be_in(case.file.as_deref()));
    let has_line = |line| (unit.node.line..=unit.node.end_line).contains(&line);
    cases.any(|case| {
        name.is_template()
            || name.is_reported_as(case.file.as_deref(), &case.path)
            || case.line.is_some_and(has_line)
    })
}

fn follows(play: &Play, edit: &Edit, code: &CodeChange, successors: &Successors, may_add: bool) -> bool {
    let Some(file) = play.change.file(&edit.file) else { return false };
    let (old, new) = play.change.units_of(edit);
    let Some(old) = old else {
        return may_add && new.is_none() && data::only_follows(play.change, file, code);
    };
    match (edit.kind, old.kind) {
        (EditKind::Rearranged | EditKind::Moved, kind)
            if kind != UnitKind::Test && (may_add || kind == UnitKind::Import || new.is_none()) =>
        {
            true
        }
        (EditKind::Rearranged, _) if may_add => true,
        (_, UnitKind::Import) => false,
        (_, UnitKind::Type | UnitKind::Container) => may_add,
        _ => match new {
            Some(new) => code.is_followed(old, new, may_add),
            None => successors.units.iter().any(|(_, heir)| code.is_followed(old, heir, may_add)),
        },
    }
}

/// For an edit that hides no failure.
fn what_is_lost(play: &Play, edit: &Edit, successors: &Successors) -> Option<String> {
    let file = play.change.file(&edit.file)?;
    let (old, new) = play.change.units_of(edit);
    match (edit.kind, old) {
        (EditKind::Interferes, _) => Some("They no longer check what they did.".into()),
        (EditKind::Extended { .. } | EditKind::Rearranged, _) => None,
        (_, Some(old)) if old.kind == UnitKind::Import => Some("The tests now get it from test code.".into()),
        (_, Some(old)) => {
            let lost = successors.lost(file, old, new)?;
            let text = file.old_text()[lost.span.clone()]
                .lines()
                .map(str::trim)
                .find(|line| line.contains(char::is_alphanumeric))
                .unwrap_or_default()
                .trim_end_matches(['{', ':', ' ']);
            Some(format!(
                "Nothing checks `{}` as it did.",
                umpire_process::excerpt(text, 80).replace('\n', " ")
            ))
        }
        (_, None) => data::is_lost(play.change, file, edit, play.before.has_report)
            .then(|| "It may check less now.".into()),
    }
}
