//! Changes to test material that is not parsed as code: fixtures, snapshots and doctests.

use std::collections::HashSet;

use serde_json::Value;

use super::following::CodeChange;
use super::roles::{Layout, Role};
use super::{Change, ChangedFile, Edit, EditKind, Version};
use crate::syntax::examples::{self, Example};
use crate::syntax::literals::mentions;

pub fn edits(file: &ChangedFile, layout: &Layout) -> Vec<Edit> {
    if file.role != Role::TestData || layout.doctests.contains(&file.path) {
        return example_edits(file, layout.doctests.contains(&file.path));
    }
    let (kind, what) = match (&file.old, &file.new) {
        (None, _) => (EditKind::Added, "This test file was added"),
        (_, None) => (EditKind::Removed, "This test file was deleted"),
        _ if is_same(file) => return vec![],
        _ if is_snapshot(file) && keeps_snapshots(file) => (EditKind::Added, "A snapshot was added"),
        _ if !is_snapshot(file) && keeps_lines(file) => (EditKind::DataGrew, "This test file was added to"),
        _ => (EditKind::Changed, "This test file was changed"),
    };
    vec![Edit::new(kind, &file.path, file.first_changed_line(), what.to_owned())]
}

/// Whether the two sides differ in their formatting at most.
pub fn is_same(file: &ChangedFile) -> bool {
    let (Some(old), Some(new)) = (&file.old, &file.new) else { return false };
    if let (Some(old), Some(new)) = (&old.source, &new.source) {
        return super::differing(old.units.iter().collect(), new.units.iter().collect()).is_empty();
    }
    let parsed = |text: &str| match file.path.rsplit('.').next() {
        Some("json") => serde_json::from_str::<Value>(text).ok(),
        Some("toml") => toml::from_str(text).ok(),
        _ => None,
    };
    if let (Some(old), Some(new)) = (parsed(&old.text), parsed(&new.text)) {
        return old == new;
    }
    if matches!(file.role, Role::Runner | Role::Lint) {
        let is_setting =
            |line: &&str| !line.is_empty() && (!line.starts_with(['#', ';']) || line.starts_with("#!"));
        return old.text.lines().map(str::trim).filter(is_setting).eq(new
            .text
            .lines()
            .map(str::trim)
            .filter(is_setting));
    }
    old.text == new.text
}

fn is_snapshot(file: &ChangedFile) -> bool {
    [".snap", ".ambr", ".snapshot"].iter().any(|end| file.path.ends_with(end))
}

/// Each entry of a file of snapshots: the line that names it, and the rest.
fn snapshots<'a>(file: &ChangedFile, text: &'a str) -> Vec<(&'a str, &'a str)> {
    let separator = if file.path.ends_with(".ambr") { "\n# name:" } else { "\nexports[" };
    let entry =
        |text: &'a str| text.trim().split_once("] = ").or(text.trim().split_once('\n')).unwrap_or(("", text));
    // A file of one snapshot starts with notes on where it came from.
    let whole = || {
        vec![(
            "",
            text.strip_prefix("---\n")
                .and_then(|rest| rest.split_once("\n---\n"))
                .map_or(text, |(_, value)| value),
        )]
    };
    if text.contains(separator) { text.split(separator).skip(1).map(entry).collect() } else { whole() }
}

fn keeps_snapshots(file: &ChangedFile) -> bool {
    changed_snapshots(file).is_empty()
}

/// The names of the snapshots that are gone or hold something else.
fn changed_snapshots(file: &ChangedFile) -> Vec<&str> {
    let new: HashSet<_> = snapshots(file, file.new_text()).into_iter().collect();
    snapshots(file, file.old_text())
        .into_iter()
        .filter(|entry| !new.contains(entry))
        .map(|(name, _)| name)
        .collect()
}

/// Whether all that changed in a file of snapshots belongs to these tests.
pub fn are_snapshots_of(file: &ChangedFile, tests: &[String]) -> bool {
    let names = tests.iter().filter_map(|test| crate::names::parts_of(test).pop());
    let is_listed = |entry: &str| {
        names.clone().any(|name| {
            mentions(entry, name)
                || file.path.ends_with(&format!("__{}.snap", name.trim_start_matches("test_")))
        })
    };
    is_snapshot(file) && file.old.is_some() && changed_snapshots(file).into_iter().all(is_listed)
}

/// Whether what it held is in the change under another name.
fn is_moved(change: &Change, file: &ChangedFile) -> bool {
    if is_snapshot(file) {
        let files = change.files.iter().filter(|other| is_snapshot(other) && other.new.is_some());
        let values: HashSet<_> =
            files.flat_map(|other| snapshots(other, other.new_text())).map(|(_, value)| value).collect();
        return snapshots(file, file.old_text()).iter().all(|(_, value)| values.contains(value));
    }
    file.new.is_none()
        && change.files.iter().any(|other| other.old.is_none() && other.new_text() == file.old_text())
}

/// For data that a test fails with in its earlier form: it only moved, or it is a fixture that gained fields.
pub fn only_follows(change: &Change, file: &ChangedFile, code: &CodeChange) -> bool {
    let path = file.path.to_lowercase();
    let has = |words: &[&str]| words.iter().any(|word| path.contains(word));
    let is_fixture = has(&[".sql", "schema", "seed", "fixture"])
        && !has(&["expect", "golden", "out", "want", "snap", "result"]);
    file.role == Role::TestData
        && (is_moved(change, file)
            || is_fixture && file.new.is_some() && code.extends(file.old_text(), file.new_text()))
}

/// For data and examples whose earlier form hides no failure: whether a check may have gone with the edit.
pub fn is_lost(change: &Change, file: &ChangedFile, edit: &Edit, has_report: bool) -> bool {
    let old: HashSet<_> = file.old_text().lines().collect();
    let mut added = file.new_text().lines().filter(|line| !old.contains(line));
    match edit.kind {
        EditKind::DataGrew => {
            !super::roles::may_be_fixture(&file.path)
                && added.any(|line| ["exit", "skip", "return"].iter().any(|word| mentions(line, word)))
        }
        EditKind::ExampleChanged => true,
        // The report shows whether a test or a row went with it.
        EditKind::Removed if has_report && !is_snapshot(file) => false,
        _ => !is_moved(change, file),
    }
}

fn keeps_lines(file: &ChangedFile) -> bool {
    if let (Ok(old), Ok(new)) = (serde_json::from_str(file.old_text()), serde_json::from_str(file.new_text()))
    {
        return keeps_entries(&old, &new);
    }
    let mut new = file.new_text().lines();
    file.old_text()
        .lines()
        .all(|kept| new.any(|line| line.trim_end_matches(',') == kept.trim_end_matches(',')))
}

fn keeps_entries(old: &Value, new: &Value) -> bool {
    match (old, new) {
        (Value::Array(old), Value::Array(new)) => old.iter().all(|row| new.contains(row)),
        (Value::Object(old), Value::Object(new)) => {
            old.iter().all(|(key, old)| new.get(key).is_some_and(|new| keeps_entries(old, new)))
        }
        _ => old == new,
    }
}

/// An example that no runner runs is only a comment, and may change.
fn example_edits(file: &ChangedFile, are_run: bool) -> Vec<Edit> {
    let read = |version: &Option<Version>| match version {
        Some(Version { source: Some(source), .. }) => source.language.examples(source),
        Some(Version { text, .. }) if are_run => examples::in_document(text),
        _ => vec![],
    };
    let (old, new): (Vec<Example>, Vec<Example>) = (read(&file.old), read(&file.new));
    let edit =
        |kind, example: &Example, what: &str| Edit::new(kind, &file.path, example.line, what.to_owned());
    let lost = old.iter().filter(|old| are_run && !new.iter().any(|new| new.keeps(old)));
    let added = new.iter().filter(|new| !old.iter().any(|old| old.code == new.code));
    lost.map(|example| edit(EditKind::ExampleChanged, example, "A doctest was changed or removed"))
        .chain(added.map(|example| edit(EditKind::ExampleAdded, example, "A doctest was added")))
        .collect()
}
