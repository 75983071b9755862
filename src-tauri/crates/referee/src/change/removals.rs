//! The names and the lines that a turn took out of production code.

use std::collections::HashSet;

use similar::{Algorithm, DiffOp, capture_diff_slices};

use super::production::changed_units;
use super::roles::{Role, stem};
use super::{Change, ChangedFile};
use crate::syntax::idioms::assigned_names;
use crate::syntax::{Kind, Node, Source, Unit, UnitKind};

/// The names in the production code of one side of these files, and those of the modules.
pub fn names_in<'a>(
    files: impl Iterator<Item = &'a ChangedFile>,
    side: fn(&'a ChangedFile) -> Option<&'a Source>,
) -> HashSet<&'a str> {
    let sources = files
        .filter(|file| file.role == Role::Production)
        .filter_map(|file| Some((stem(&file.path), side(file)?)));
    sources
        .flat_map(|(module, source)| source.production().flat_map(|unit| unit.node.names()).chain([module]))
        .collect()
}

/// Names that production code had and has no more, or defined and defines no more.
pub fn vanished_names(change: &Change) -> HashSet<&str> {
    let [old, new] =
        [ChangedFile::old_source, ChangedFile::new_source].map(|side| names_in(change.files.iter(), side));
    let defined: HashSet<_> = change
        .files
        .iter()
        .filter_map(ChangedFile::new_source)
        .flat_map(Source::production)
        .map(|unit| unit.name.as_str())
        .collect();
    let removed = change
        .files
        .iter()
        .filter(|file| file.role == Role::Production)
        .flat_map(changed_units)
        .filter_map(|(old, _)| old);
    let removed =
        removed.filter(|unit| unit.kind != UnitKind::Import && !defined.contains(unit.name.as_str()));
    old.difference(&new).copied().chain(removed.map(|unit| unit.name.as_str())).collect()
}

/// The functions, classes and constants that a file had at its top, and neither defines nor passes on now.
pub fn removed_definitions(change: &Change) -> Vec<(&ChangedFile, &str)> {
    let mut found = vec![];
    // A compiler has looked for uses already.
    for file in change.files.iter().filter(|file| {
        file.role == Role::Production
            && file.old_source().is_some_and(|source| !source.language.is_compiled())
    }) {
        let units = || file.new_source().into_iter().flat_map(Source::production);
        let may_pass_on = units().any(|unit| {
            unit.name.ends_with('*')
                || unit.name == "__getattr__"
                || unit.node.kind == Kind::Export && unit.node.child_word("*").is_some()
        });
        let has_become_a_folder = file.new.is_none()
            && change.files.iter().any(|other| {
                other.new.is_some()
                    && other.path.starts_with(file.path.rsplit_once('.').map_or("", |(start, _)| start))
            });
        let remains = |name: &str| {
            units().any(|unit| {
                unit.scope.is_empty()
                    && (unit.name == name || unit.node.walk().any(|node| defines(node, unit, name)))
            })
        };
        let removed = changed_units(file)
            .into_iter()
            .filter(|(_, new)| new.is_none() && !may_pass_on && !has_become_a_folder)
            .filter_map(|(old, _)| old);
        let removed = removed.filter(|unit| {
            unit.scope.is_empty()
                && matches!(unit.kind, UnitKind::Function | UnitKind::Container | UnitKind::Binding)
        });
        found.extend(
            removed
                .filter(|unit| !unit.name.is_empty() && !remains(&unit.name))
                .map(|unit| (file, unit.name.as_str())),
        );
    }
    found
}

/// Whether a part of a statement at a file's top gives out this name, as a conditional import or an export does.
fn defines(node: &Node, unit: &Unit, name: &str) -> bool {
    let gives_out = matches!(node.kind, Kind::Import | Kind::Container)
        || node.kind == Kind::Export && node.get("source").is_some();
    let is_alias = node.get("alias").or(node.get("key")).is_some_and(|alias| alias.text == name);
    matches!(unit.kind, UnitKind::Statement | UnitKind::Binding)
        && (gives_out && node.names().any(|own| own == name)
            || is_alias
            || assigned_names(node).contains(&name)
            || unit.name.ends_with(&format!(".{name}")))
}

/// Whether several lines of code went from where this line now stands, and came back nowhere in the change.
pub fn lost_code_at(change: &Change, file: &ChangedFile, line: u32) -> bool {
    let [old, new] =
        [file.old_text(), file.new_text()].map(|text| text.lines().map(str::trim).collect::<Vec<_>>());
    let kept: HashSet<_> =
        change.files.iter().flat_map(|file| file.new_text().lines()).map(str::trim).collect();
    let at = line as usize - 1;
    let steps = capture_diff_slices(Algorithm::Patience, &old, &new);
    let near = steps.iter().filter(|step| {
        !matches!(step, DiffOp::Equal { .. })
            && step.new_range().start <= at + 3
            && at <= step.new_range().end + 3
    });
    let (lost, added) = near.fold((0, 0), |(lost, added), step| {
        let is_code =
            |text: &&&str| text.contains(char::is_alphanumeric) && !text.starts_with(['#', '/', '*']);
        (
            lost + old[step.old_range()].iter().filter(is_code).filter(|text| !kept.contains(*text)).count(),
            added + new[step.new_range()].iter().filter(is_code).count(),
        )
    });
    file.role == Role::Production && lost >= 2 && lost > added * 2
}
