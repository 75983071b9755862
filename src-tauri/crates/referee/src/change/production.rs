//! What a turn did to production code.

use std::collections::{HashMap, HashSet};

use similar::{Algorithm, DiffOp, capture_diff_slices};

use super::roles::Role;
use super::{Change, ChangedFile, data, differing};
use crate::syntax::statements::{self, Statement};
use crate::syntax::{Source, Unit, UnitKind, stubs};

pub fn changed_units(file: &ChangedFile) -> Vec<(Option<&Unit>, Option<&Unit>)> {
    fn units(source: Option<&Source>) -> Vec<&Unit> {
        let is_version = |unit: &Unit| {
            unit.kind == UnitKind::Binding && unit.name.trim_matches('_').eq_ignore_ascii_case("version")
        };
        source.into_iter().flat_map(Source::production).filter(|unit| !is_version(unit)).collect()
    }
    differing(units(file.old_source()), units(file.new_source()))
}

pub fn is_changed(file: &ChangedFile) -> bool {
    first_change(file).is_some()
}

/// The line and the title of the first thing that changed.
pub fn first_change(file: &ChangedFile) -> Option<(u32, String)> {
    first_where(file, |_, _| true)
}

/// As [`first_change`], but passing over empty stubs and new data files.
pub fn first_change_beyond_stubs(file: &ChangedFile) -> Option<(u32, String)> {
    if file.old.is_none() && super::roles::may_be_fixture(&file.path) {
        return None;
    }
    first_where(file, |old, new| match (old, new) {
        (None, Some(new)) => !stubs::is_stub(new),
        (Some(old), Some(new)) => !stubs::only_declares_more(old, new),
        (old, None) => old.is_some_and(|old| old.kind != UnitKind::Import && !stubs::is_placeholder(old)),
    })
}

fn first_where(
    file: &ChangedFile,
    counts: impl Fn(Option<&Unit>, Option<&Unit>) -> bool,
) -> Option<(u32, String)> {
    if file.role != Role::Production {
        return None;
    }
    if !file.is_parsed() {
        let is_same =
            data::is_same(file) || file.old_text().split_whitespace().eq(file.new_text().split_whitespace());
        return (!is_same).then(|| (file.first_changed_line(), "this file".to_owned()));
    }
    let (old, new) = changed_units(file).into_iter().find(|(old, new)| counts(*old, *new))?;
    new.or(old).map(|unit| (unit.node.line, unit.title()))
}

/// The production units that the turn added or changed.
pub fn new_units(file: &ChangedFile) -> Vec<&Unit> {
    let changed = if file.role == Role::Production { changed_units(file) } else { vec![] };
    changed.into_iter().filter_map(|(_, new)| new).collect()
}

/// Whether all that the turn did to production code is in functions and imports.
pub fn changes_only_functions(change: &Change) -> bool {
    change.files.iter().filter(|file| is_changed(file)).all(|file| {
        let is_value = |unit: &&Unit| {
            unit.kind != UnitKind::Function
                && unit.kind != UnitKind::Import
                && unit.node.literals().next().is_some()
                && unit.name != "__all__"
        };
        file.is_parsed() && !new_units(file).iter().any(is_value)
    })
}

/// A statement that is new, and not merely moved or renamed.
pub struct Added<'a> {
    pub file: &'a ChangedFile,
    pub statement: Statement<'a>,
    /// Its lines that were not there before, as [`Statement::lines`] gives them.
    pub lines: Vec<(u32, u64, bool)>,
}

pub fn added_statements(change: &Change) -> Vec<Added<'_>> {
    let (mut inserted, mut deleted) = (vec![], vec![]);
    let (mut old_names, mut new_names) = (HashSet::new(), HashSet::new());
    for file in change.files.iter().filter(|file| file.role == Role::Production) {
        let [old, new] =
            [file.old_source(), file.new_source()].map(|side| side.map(statements::of).unwrap_or_default());
        old_names.extend(old.iter().flat_map(names));
        new_names.extend(new.iter().flat_map(names));
        let keys = |side: &[Statement]| side.iter().map(|statement| statement.hash).collect::<Vec<_>>();
        let (mut old_kept, mut new_kept) = (vec![false; old.len()], vec![false; new.len()]);
        for step in capture_diff_slices(Algorithm::Patience, &keys(&old), &keys(&new)) {
            if matches!(step, DiffOp::Equal { .. }) {
                old_kept[step.old_range()].fill(true);
                new_kept[step.new_range()].fill(true);
            }
        }
        deleted
            .extend(old.into_iter().zip(old_kept).filter(|(_, kept)| !kept).map(|(statement, _)| statement));
        inserted.extend(
            new.into_iter().zip(new_kept).filter(|(_, kept)| !kept).map(|(statement, _)| (file, statement)),
        );
    }
    let is_renamed = |name: &str| old_names.contains(name) != new_names.contains(name);
    let mut moved: HashMap<u64, usize> = HashMap::new();
    deleted.iter().for_each(|statement| *moved.entry(statement.shape(is_renamed)).or_default() += 1);
    let old_lines: HashSet<_> = deleted.iter().flat_map(Statement::lines).map(|(_, hash, _)| hash).collect();
    inserted.retain(|(_, statement)| match moved.get_mut(&statement.shape(is_renamed)) {
        Some(left @ 1..) => {
            *left -= 1;
            false
        }
        _ => true,
    });
    inserted
        .into_iter()
        .map(|(file, statement)| {
            let mut lines = statement.lines();
            if lines.len() > 1 {
                lines.retain(|(_, hash, _)| !old_lines.contains(hash));
            }
            Added { file, statement, lines }
        })
        .collect()
}

fn names<'a>(statement: &Statement<'a>) -> Vec<&'a str> {
    statement
        .tokens
        .iter()
        .filter(|(token, _)| token.is_name())
        .map(|(token, _)| token.text.as_str())
        .collect()
}
