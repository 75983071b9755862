//! Makes one person's change to a text that another has changed too, without conflict markers.
//!
//! Unlike git's merge it joins changes to neighbouring lines, since users type right beside a player's work.

use std::ops::Range;
use std::time::{Duration, Instant};

use similar::{Algorithm, DiffTag, capture_diff_slices_deadline};

/// Past this, the lines that are left count as one change.
const PATIENCE: Duration = Duration::from_secs(2);

/// Whose lines stay where both sides changed the same ones.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Winner {
    Current,
    Incoming,
}

pub(crate) struct WovenText {
    pub bytes: Vec<u8>,
    /// The two changes could not be told apart somewhere.
    pub is_tangled: bool,
}

struct Edit<'a> {
    side: Winner,
    replaces: Range<usize>,
    lines: &'a [&'a [u8]],
}

/// `current`, with the change from `common` to `incoming`. A change that it has already is not made twice.
pub(crate) fn weave(current: &[u8], common: &[u8], incoming: &[u8], winner: Winner) -> WovenText {
    // A line that is appended to an unended one must not count as a change to it.
    let is_unended = |text: &[u8]| text.last().is_some_and(|byte| *byte != b'\n');
    let stays_unended =
        is_unended(if is_unended(current) == is_unended(common) { incoming } else { current });
    let texts = [current, common, incoming].map(|text| [text, &b"\n"[..is_unended(text).into()]].concat());
    let [current, common, incoming] =
        texts.each_ref().map(|text| text.split_inclusive(|byte| *byte == b'\n').collect::<Vec<_>>());

    let mut edits = edits_of(Winner::Current, &common, &current);
    edits.extend(edits_of(Winner::Incoming, &common, &incoming));
    edits.sort_by_key(|edit| (edit.replaces.start, edit.replaces.end));

    let (mut lines, mut is_tangled, mut done, mut rest) = (Vec::new(), false, 0, &edits[..]);
    while !rest.is_empty() {
        let (span, count) = overlapping(rest);
        let (joined, tangled) = join(&rest[..count], &common, &span, winner);
        lines.extend(&common[done..span.start]);
        lines.extend(joined);
        (is_tangled, done, rest) = (is_tangled || tangled, span.end, &rest[count..]);
    }
    lines.extend(&common[done..]);
    let mut bytes = lines.concat();
    bytes.truncate(bytes.len().saturating_sub(stays_unended.into()));
    WovenText { bytes, is_tangled }
}

fn edits_of<'a>(side: Winner, common: &[&'a [u8]], changed: &'a [&'a [u8]]) -> Vec<Edit<'a>> {
    let steps =
        capture_diff_slices_deadline(Algorithm::Patience, common, changed, Some(Instant::now() + PATIENCE));
    let (mut edits, mut old, mut new) = (Vec::new(), 0, 0);
    for run in steps.chunk_by(|one, next| (one.tag() == DiffTag::Equal) == (next.tag() == DiffTag::Equal)) {
        let old_end = old + run.iter().map(|step| step.old_range().len()).sum::<usize>();
        let new_end = new + run.iter().map(|step| step.new_range().len()).sum::<usize>();
        if run[0].tag() != DiffTag::Equal {
            edits.push(Edit { side, replaces: old..old_end, lines: &changed[new..new_end] });
        }
        (old, new) = (old_end, new_end);
    }
    edits
}

/// The lines that the first edit and those that overlap it replace, and how many edits those are.
fn overlapping(edits: &[Edit]) -> (Range<usize>, usize) {
    let (mut span, mut count) = (edits[0].replaces.clone(), 1);
    while let Some(next) =
        edits.get(count).filter(|next| next.replaces.start < span.end || next.replaces == span)
    {
        (span.end, count) = (span.end.max(next.replaces.end), count + 1);
    }
    (span, count)
}

fn join<'a>(
    edits: &[Edit<'a>],
    common: &[&'a [u8]],
    span: &Range<usize>,
    winner: Winner,
) -> (Vec<&'a [u8]>, bool) {
    if let [only] = edits {
        return (only.lines.to_vec(), false);
    }
    let of = |side| edits.iter().filter(move |edit| edit.side == side);
    let version = |side| {
        let (mut lines, mut done) = (Vec::new(), span.start);
        for edit in of(side) {
            lines.extend(common[done..edit.replaces.start].iter().chain(edit.lines));
            done = edit.replaces.end;
        }
        lines.extend(&common[done..span.end]);
        lines
    };
    let replaced = |side| of(side).map(|edit| edit.replaces.len()).sum::<usize>();
    let (current, incoming) = (version(Winner::Current), version(Winner::Incoming));
    let holds = |whole: &[&[u8]], part: &[&[u8]]| {
        !part.is_empty() && whole.windows(part.len()).any(|run| run == part)
    };
    if current == incoming || (winner == Winner::Current || span.is_empty()) && holds(&current, &incoming) {
        return (current, false);
    }
    if span.is_empty() {
        return (if holds(&incoming, &current) { incoming } else { [current, incoming].concat() }, false);
    }
    for (inserter, others) in [(Winner::Current, &incoming), (Winner::Incoming, &current)] {
        if replaced(inserter) == 0 {
            return (others.iter().chain(of(inserter).flat_map(|edit| edit.lines)).copied().collect(), true);
        }
    }
    match winner {
        Winner::Current => (current, true),
        Winner::Incoming => (incoming, replaced(Winner::Incoming) < span.len()),
    }
}

/// Each run of changed lines by itself: `from`, with only that run as it is in `to`. `None` past `most` runs.
pub(crate) fn single_changes(from: &[u8], to: &[u8], most: usize) -> Option<Vec<Vec<u8>>> {
    let [from, to] = [from, to].map(|text| text.split_inclusive(|byte| *byte == b'\n').collect::<Vec<_>>());
    let alone =
        |edit: Edit| [&from[..edit.replaces.start], edit.lines, &from[edit.replaces.end..]].concat().concat();
    let edits = edits_of(Winner::Incoming, &from, &to);
    (edits.len() <= most).then(|| edits.into_iter().map(alone).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each letter is a line.
    fn woven(texts: [&str; 3], winner: Winner) -> (String, bool) {
        let [current, common, incoming] =
            texts.map(|text| text.bytes().flat_map(|line| [line, b'\n']).collect::<Vec<_>>());
        let woven = weave(&current, &common, &incoming, winner);
        (String::from_utf8(woven.bytes).unwrap().replace('\n', ""), woven.is_tangled)
    }

    #[test]
    fn an_undo_keeps_every_line_that_the_user_typed() {
        for (texts, expected, is_tangled) in [
            (["aPUc", "aPc", "abc"], "abUc", false),
            (["aUPc", "aPc", "abc"], "aUbc", false),
            (["UPc", "aPc", "abc"], "Ubc", false),
            (["aPUQc", "aPQc", "abc"], "abUc", true),
            (["aUc", "aPc", "abc"], "aUc", true),
            (["abUc", "aPc", "abc"], "abUc", false),
            (["PQU", "PQ", ""], "U", false),
            (["aUc", "ac", "abc"], "aUbc", false),
        ] {
            assert_eq!(woven(texts, Winner::Current), (expected.into(), is_tangled), "{texts:?}");
        }
    }

    #[test]
    fn a_commit_gets_the_players_lines_alone_or_is_tangled() {
        for (texts, expected, is_tangled) in [
            (["abc", "aUbc", "aUPc"], "aPc", false),
            (["abc", "aUc", "aPc"], "aPc", false),
            (["ac", "aUVc", "aUPc"], "aUPc", true),
            (["ac", "aUVc", "aUPVc"], "aPc", true),
        ] {
            assert_eq!(woven(texts, Winner::Incoming), (expected.into(), is_tangled), "{texts:?}");
        }
    }

    #[test]
    fn a_line_appended_to_an_unended_one_stays_apart() {
        assert_eq!(weave(b"a\nP\nU", b"a\nP", b"a\nb", Winner::Current).bytes, b"a\nb\nU");
    }

    #[test]
    fn new_lines_of_the_winner_are_never_lost() {
        for mut random in umpire_seeded::cases(500) {
            let common = "abcdefg";
            let mut edited = |marks: &str| {
                let mut lines: Vec<_> = common.chars().filter(|_| random.u8(..4) > 0).collect();
                marks.chars().for_each(|mark| lines.insert(random.usize(..=lines.len()), mark));
                String::from_iter(lines)
            };
            let (current, incoming) = (edited("UV"), edited("PQ"));
            for (winner, marks) in [(Winner::Current, "UV"), (Winner::Incoming, "PQ")] {
                let (text, _) = woven([&current, common, &incoming], winner);
                assert!(
                    marks.chars().all(|mark| text.matches(mark).count() == 1),
                    "{current} {incoming} {text}"
                );
            }
        }
    }
}
