//! The lines that an edit changed, on both sides of it, for a person to look at.

use similar::{ChangeTag, TextDiff};

use super::{Change, ChangedFile, Edit};
use crate::BeforeAfter;
use crate::syntax::Unit;

const MOST_LINES: usize = 6;
const LONGEST_LINE: usize = 160;

pub fn of_edit(change: &Change, edit: &Edit) -> Option<BeforeAfter> {
    let file = change.file(&edit.file)?;
    let part = |text: &'_ str, unit: Option<&Unit>| {
        unit.map_or(String::new(), |unit| text[unit.node.span.clone()].to_owned())
    };
    Some(match change.units_of(edit) {
        (None, None) => of_file(file),
        (old, new) => of_texts(&part(file.old_text(), old), &part(file.new_text(), new)),
    })
}

pub fn of_file(file: &ChangedFile) -> BeforeAfter {
    of_texts(file.old_text(), file.new_text())
}

fn of_texts(old: &str, new: &str) -> BeforeAfter {
    let [old, new] = [old, new].map(|text| text.lines().map(str::trim).collect::<Vec<_>>());
    let diff = TextDiff::configure().timeout(std::time::Duration::from_millis(200)).diff_slices(&old, &new);
    let side = |tag| {
        let mut lines = diff.iter_all_changes().filter(|line| line.tag() == tag && !line.value().is_empty());
        let shown = lines.by_ref().take(MOST_LINES).map(|line| {
            line.value().chars().filter(|letter| !letter.is_control()).take(LONGEST_LINE).collect()
        });
        let mut shown: Vec<String> = shown.collect();
        shown.extend(lines.next().map(|_| "…".into()));
        shown.join("\n")
    };
    BeforeAfter { before: side(ChangeTag::Delete), after: side(ChangeTag::Insert) }
}
