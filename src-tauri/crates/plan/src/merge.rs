//! Joins two edits of one text.

use std::ops::Range;

use similar::{DiffTag, TextDiff, TextMerge};

use crate::text;

const OURS: &str = "your edit";
const THEIRS: &str = "the file";

/// The text with both edits, or else with both versions of each overlap between markers.
pub(crate) fn merge(base: &str, ours: &str, theirs: &str) -> Result<String, String> {
    // A last line without its end would differ from the same line with others after it.
    let ended = |text: &str| match text::normalized(text) {
        text if text.is_empty() || text.ends_with('\n') => text,
        text => text + "\n",
    };
    let (base, ours, theirs) = (ended(base), ended(ours), ended(theirs));
    let mut merged = TextMerge::from_lines(base.as_str(), ours.as_str(), theirs.as_str());
    if !merged.is_conflicted() {
        return Ok(merged.to_string());
    }
    side_by_side(&base, [&ours, &theirs]).ok_or_else(|| merged.labels("", OURS, THEIRS).to_string())
}

pub(crate) fn has_markers(text: &str) -> bool {
    let markers = [format!("<<<<<<< {OURS}"), format!(">>>>>>> {THEIRS}")];
    text.lines().any(|line| markers.iter().any(|marker| line.trim() == marker))
}

/// Like git, the library takes edits of neighbouring lines for a conflict. A task's fields are neighbours.
fn side_by_side(base: &str, sides: [&str; 2]) -> Option<String> {
    fn lines(text: &str) -> Vec<&str> {
        text.split_inclusive('\n').collect()
    }
    let base = lines(base);
    let mut edits: Vec<(Range<usize>, String)> = Vec::new();
    for side in sides.map(lines) {
        let diff = TextDiff::configure().diff_slices(&base, &side);
        let changes = diff.ops().iter().filter(|op| op.tag() != DiffTag::Equal);
        edits.extend(changes.map(|op| (op.old_range(), side[op.new_range()].concat())));
    }
    edits.sort_by_key(|(lines, _)| (lines.start, lines.end));
    edits.dedup();
    if edits.windows(2).any(|pair| pair[0].0.end > pair[1].0.start || pair[0].0 == pair[1].0) {
        return None;
    }
    let (mut merged, mut done) = (String::new(), 0);
    for (lines, text) in edits {
        merged += &(base[done..lines.start].concat() + &text);
        done = lines.end;
    }
    Some(merged + &base[done..].concat())
}
