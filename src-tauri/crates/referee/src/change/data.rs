//! Changes to test material that is not parsed as code: fixtures, snapshots and doctests.

use serde_json::Value;

use super::roles::{Layout, Role};
use super::{ChangedFile, Edit, EditKind, Version};
use crate::source::examples::{self, Example};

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
    if file.role == Role::Runner {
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

fn keeps_snapshots(file: &ChangedFile) -> bool {
    let separator = if file.path.ends_with(".ambr") { "\n# name:" } else { "\nexports[" };
    let new: Vec<_> = file.new_text().split(separator).map(str::trim).collect();
    file.old_text().split(separator).all(|entry| new.contains(&entry.trim()))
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
        Some(Version { source: Some(source), .. }) => examples::of(source),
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
