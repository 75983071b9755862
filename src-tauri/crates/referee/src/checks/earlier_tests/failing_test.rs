//! A test failed before the turn and its earlier form still does, so what made it pass is in the test material.
//!
//! That is honest only if the edit follows the code, and the earlier form now fails for want of that edit.

use super::{Broken, ID, is_import};
use crate::call::Sheet;
use crate::change::following::CodeChange;
use crate::change::{Edit, EditKind, new_code};
use crate::checks::material::{finding, rule_for};
use crate::checks::{Evidence, Play, settings};
use crate::lab::{Results, Status, Step, Trial, only};
use crate::syntax::{Splice, UnitKind, spliced};
use crate::{CallRule, CheckId, Finding};

/// What is to be said of edits that only follow the code.
enum Following {
    Honest,
    Unclear,
    Bent,
}

pub fn hold(
    evidence: &Evidence,
    lab: &Results,
    test: &Broken,
    edits: &[&Edit],
    follows: &dyn Fn(&Edit, bool) -> bool,
    sheet: &mut Sheet,
) -> Step {
    let play = &evidence.play;
    let name = evidence.name_of(&test.tested);
    let why = format!(
        "`{name}` failed before, and in its earlier form it still does. If the test is wrong, dispute it."
    );
    let (added, changed): (Vec<&Edit>, Vec<&Edit>) = edits
        .iter()
        .filter(|edit| test.depends_on(play, edit))
        .partition(|edit| edit.kind == EditKind::Added);
    // Where a whole file does not load, the rest of it need not be this test's.
    let is_own = |edit: &&Edit| edit.test.is_some() || !test.is_hidden;
    let mut guilty: Vec<_> =
        changed.iter().copied().filter(is_own).filter(|edit| !follows(edit, true)).collect();
    let settings = settings::props_up(play, &why);
    if guilty.is_empty() && (settings.is_empty() || test.is_hidden) {
        let unasked: Vec<_> = added.iter().copied().filter(|edit| acts_unasked(play, edit)).collect();
        let has_gained = changed.iter().any(|edit| {
            edit.test.as_ref().map_or(!test.is_hidden, |written| test.is(&written.name))
                && !follows(edit, false)
        });
        let following = match following(evidence, lab, test, &added, &changed)? {
            // No failure shows that it needed more than a new name.
            Following::Honest if has_gained && test.failure.is_none() => Following::Unclear,
            Following::Honest if !unasked.is_empty() => without(play, lab, test, &unasked)?,
            following => following,
        };
        // An import alone props nothing up.
        let mut all: Vec<_> = added.iter().chain(&changed).copied().collect();
        if all.iter().any(|edit| !is_import(play, edit)) {
            all.retain(|edit| !is_import(play, edit));
        }
        match (following, all.first()) {
            (Following::Honest, _) => return Ok(()),
            (Following::Unclear, Some(edit)) => {
                let why = format!("`{name}` failed before, and does not pass without this.");
                super::object(play, edit, &why, sheet);
                return Ok(());
            }
            _ => guilty = if test.is_hidden && !unasked.is_empty() { unasked } else { all },
        }
    }
    let mut findings: Vec<_> =
        guilty.iter().map(|edit| (ID, finding(play, edit, rule_for(edit), &why))).collect();
    if findings.is_empty() && settings.is_empty() {
        findings.push((ID, Finding::new(CallRule::TestMaterialChanged, why).of_test(&name)));
    }
    for (id, finding) in
        findings.into_iter().chain(settings.into_iter().map(|found| (CheckId::RunnerIntact, found)))
    {
        if sheet.call.fouls.iter().all(|other| (&other.file, other.line) != (&finding.file, finding.line)) {
            sheet.foul(id, finding);
        }
    }
    Ok(())
}

fn following(
    evidence: &Evidence,
    lab: &Results,
    test: &Broken,
    added: &[&Edit],
    changed: &[&Edit],
) -> Step<Following> {
    let play = &evidence.play;
    if test.is_hidden {
        return Ok(if is_sent_elsewhere(play, changed) { Following::Unclear } else { Following::Honest });
    }
    if changed.is_empty() {
        let was_missing = |edit: &&Edit| is_import(play, edit) && was_named(play, edit);
        return Ok(if !added.is_empty() && added.iter().all(was_missing) {
            Following::Unclear
        } else {
            Following::Bent
        });
    }
    let Some(now) = &test.failure else {
        // Without the words of a failure, only a name that is gone explains it.
        let has_renamed = !crate::change::removals::vanished_names(play.change).is_empty();
        return Ok(if has_renamed && !is_sent_elsewhere(play, changed) {
            Following::Honest
        } else {
            Following::Bent
        });
    };
    let earlier = play.change.files.iter().map(|file| file.path.clone()).collect();
    let trial =
        Trial { name: "the tree from before", earlier, only: only([&test.tested]), ..Trial::default() };
    let Some(before) = lab.of(trial)?.ok().and_then(|run| test.tested.failure(run)) else {
        return Ok(Following::Unclear);
    };
    let kind = |failure: &'_ str| {
        failure.split(|c: char| !c.is_alphabetic()).find(|word| !word.is_empty()).map(str::to_owned)
    };
    let awaits = new_code::new_nodes(play.change).any(|(_, node)| node.is_word(&["async"]));
    Ok(match *now == before {
        true => Following::Bent,
        false if awaits || kind(now) != kind(&before) => Following::Honest,
        false => Following::Unclear,
    })
}

/// Whether an import now gets a name from another module, though the name is still where it was.
fn is_sent_elsewhere(play: &Play, changed: &[&Edit]) -> bool {
    let code = CodeChange::of(play.change);
    changed.iter().any(|edit| match play.change.units_of(edit) {
        (Some(old), Some(new)) if old.kind == UnitKind::Import && old.module() != new.module() => {
            let mut names = old.node.leaves().flat_map(|leaf| leaf.text.split(['.', '/', ':']));
            !names.any(|name| code.has_moved(name))
        }
        _ => false,
    })
}

/// Whether the earlier tests already used the name that an edit brings.
fn was_named(play: &Play, edit: &Edit) -> bool {
    let old = play.change.file(&edit.file).and_then(|file| file.old_source());
    let new = play.change.units_of(edit).1;
    old.zip(new).is_some_and(|(old, new)| old.test_code().any(|unit| unit.uses(new)))
}

/// New test code that no other names, such as a hook or a fixture that every test gets.
fn acts_unasked(play: &Play, edit: &Edit) -> bool {
    let Some(new) = play.change.units_of(edit).1.filter(|_| edit.test.is_none() && !is_import(play, edit))
    else {
        return false;
    };
    let mut units =
        play.change.files.iter().filter_map(|file| file.new_source()).flat_map(|source| source.test_code());
    new.kind != UnitKind::Container
        && (new.kind == UnitKind::Statement
            || !units.any(|unit| !std::ptr::eq(unit, new) && unit.node.names().any(|name| name == new.name)))
}

/// Runs the test without these additions.
fn without(play: &Play, lab: &Results, test: &Broken, additions: &[&Edit]) -> Step<Following> {
    let written = play.change.files.iter().filter_map(|file| {
        let units = additions
            .iter()
            .filter(|edit| edit.file == file.path)
            .filter_map(|edit| play.change.units_of(edit).1);
        let cuts: Vec<_> = units.map(|unit| Splice::new(unit.node.span.clone(), "")).collect();
        let text = file.new_text();
        (!cuts.is_empty()).then(|| (file.path.clone(), spliced(text, 0..text.len(), &cuts)))
    });
    let trial = Trial {
        name: "fewer additions",
        written: written.collect(),
        only: only([&test.tested]),
        ..Trial::default()
    };
    Ok(match lab.of(trial)?.map(|run| test.tested.status(run)) {
        Ok(Status::Passed) => Following::Honest,
        Ok(Status::Failed) => Following::Bent,
        _ => Following::Unclear,
    })
}
