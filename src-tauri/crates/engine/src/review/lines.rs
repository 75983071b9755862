//! The lines that a decision was made on, and whether a later tree still has them.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use umpire_git::{LineKind, Repo, TreeId};

use crate::error::Result;
use crate::home::digest;
use crate::model::{Concern, ConcernKind};

/// Neighbouring lines of one file. They are digests, so that a record of them may be shared.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Passage {
    file: String,
    lines: Vec<String>,
    /// How often the file had them or, if it no longer did, what the file was.
    seen: String,
}

/// The files that some passages are in, as one tree has them.
pub(super) struct Texts(HashMap<String, Vec<String>>);

/// Blank lines, line endings and spaces at the end change no meaning.
fn digests<'a>(lines: impl Iterator<Item = &'a str>) -> Vec<String> {
    let lines =
        lines.map(|line| line.trim_start_matches('\u{feff}').trim_end()).filter(|line| !line.is_empty());
    lines.map(|line| digest(line.as_bytes())[..10].to_owned()).collect()
}

impl Passage {
    pub fn line(file: &str, text: &str) -> Self {
        Self { file: file.into(), lines: digests([text].into_iter()), seen: String::new() }
    }
}

impl Texts {
    pub async fn read<'a>(repo: &Repo, tree: &TreeId, of: impl Iterator<Item = &'a Passage>) -> Result<Self> {
        let mut files: Vec<_> = of.map(|passage| passage.file.clone()).collect();
        files.sort();
        files.dedup();
        let contents = if files.is_empty() { Vec::new() } else { repo.read_files(tree, &files).await? };
        let lines =
            |bytes: Option<Vec<u8>>| digests(String::from_utf8_lossy(&bytes.unwrap_or_default()).lines());
        Ok(Self(files.into_iter().zip(contents.into_iter().map(lines)).collect()))
    }

    fn times(&self, passage: &Passage) -> usize {
        let (text, length) = (self.0.get(&passage.file), passage.lines.len());
        let windows = text.filter(|_| length > 0).into_iter().flat_map(|text| text.windows(length));
        windows.filter(|window| *window == passage.lines).count()
    }

    fn sight(&self, passage: &Passage) -> String {
        match self.times(passage) {
            0 => digest(self.0.get(&passage.file).map(|text| text.concat()).unwrap_or_default().as_bytes()),
            times => times.to_string(),
        }
    }

    pub fn has(&self, passage: &Passage) -> bool {
        self.times(passage) > 0
    }

    /// One more of the same lines elsewhere changes nothing. One fewer may be the very ones.
    pub fn are_as_seen(&self, passages: &[Passage]) -> bool {
        passages.iter().all(|passage| match passage.seen.parse::<usize>() {
            Ok(times) => self.times(passage) >= times,
            Err(_) => self.sight(passage) == passage.seen,
        })
    }

    /// Whether there were some, and none is left.
    pub fn lack(&self, passages: &[Passage]) -> bool {
        !passages.is_empty() && passages.iter().all(|passage| self.times(passage) == 0)
    }
}

/// How much of a run's work a decision hangs on.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reach {
    /// The runs of new lines that hold the concern's. Without any of its own, all of the work.
    Around,
    /// Each line that the concern shows.
    Shown,
}

/// `changes` are the run's, and `now` is the tree that the user decides on.
pub(super) async fn passages(
    repo: &Repo,
    concern: &Concern,
    reach: Reach,
    changes: &[(TreeId, TreeId)],
    now: &TreeId,
) -> Result<Vec<Passage>> {
    let shown = concern.side(LineKind::Added);
    let is_shown = |text: &str| shown.iter().any(|line| !line.is_empty() && is_shown_as(text, line));
    let has_own_lines = concern.file.is_some() || concern.kind == ConcernKind::ChangedTest;
    let mut found = Vec::new();
    for (before, after) in changes {
        for diff in repo.diff(before, after, concern.file.as_deref()).await? {
            let passage = |lines| Passage { file: diff.file.path.clone(), lines, seen: String::new() };
            let runs =
                diff.hunks.iter().flat_map(|hunk| hunk.lines.split(|line| line.kind != LineKind::Added));
            for run in runs.filter(|run| !run.is_empty()) {
                let texts = || run.iter().map(|line| line.text.as_str());
                let own =
                    texts().filter(|text| is_shown(text)).map(|text| passage(digests([text].into_iter())));
                match reach {
                    _ if concern.kind == ConcernKind::Dependency => {
                        found.extend(own.filter(|_| reach == Reach::Around))
                    }
                    Reach::Shown => found.extend(own.filter(|_| has_own_lines)),
                    Reach::Around if !has_own_lines || shown.is_empty() || texts().any(is_shown) => {
                        found.push(passage(digests(texts())))
                    }
                    Reach::Around => {}
                }
            }
            // It has no lines to follow, so the whole of it counts.
            found.extend(
                (reach == Reach::Around && (diff.file.binary || diff.too_large)).then(|| passage(Vec::new())),
            );
        }
    }
    let texts = Texts::read(repo, now, found.iter()).await?;
    // Where later work has changed some of them, the others are followed one by one.
    let what_is_left = |passage: Passage| {
        let single = |line: &String| Passage { lines: vec![line.clone()], ..passage.clone() };
        let left: Vec<_> = passage.lines.iter().map(single).filter(|line| texts.has(line)).collect();
        if texts.has(&passage) || left.is_empty() { vec![passage] } else { left }
    };
    let mut found: Vec<_> = found.into_iter().flat_map(what_is_left).collect();
    found.retain(|passage| reach == Reach::Around || texts.has(passage));
    Ok(found.into_iter().map(|passage| Passage { seen: texts.sight(&passage), ..passage }).collect())
}

/// A line is shown without its indent, and a long one without its end.
fn is_shown_as(text: &str, shown: &str) -> bool {
    const CUT_NO_SHORTER_THAN: usize = 100;
    let (text, shown) = (text.trim(), shown.trim());
    text == shown || shown.len() >= CUT_NO_SHORTER_THAN && text.starts_with(shown)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn texts(text: &str) -> Texts {
        Texts([("a".into(), digests(text.lines()))].into())
    }

    fn seen_in(text: &str, lines: &str) -> [Passage; 1] {
        let passage = Passage { file: "a".into(), lines: digests(lines.lines()), seen: String::new() };
        [Passage { seen: texts(text).sight(&passage), ..passage }]
    }

    #[test]
    fn only_a_change_to_its_own_lines_lets_a_decision_lapse() {
        let approved = seen_in("x\n  a\n  b\ny\n", "  a\n  b");
        for same in ["new\nx\n  a\n  b\n", "\u{feff}  a \r\n\r\n  b\r\n"] {
            assert!(texts(same).are_as_seen(&approved), "{same:?}");
        }
        for other in ["x\n  a\n  c\ny\n", "  a\n  between\n  b\n", "  a\nb\n", ""] {
            assert!(!texts(other).are_as_seen(&approved), "{other:?}");
            assert!(texts(other).lack(&approved), "{other:?}");
        }
    }

    #[test]
    fn a_twin_elsewhere_hides_no_change_and_lines_that_were_gone_follow_their_file() {
        assert!(!texts("a\nx\nb\n").are_as_seen(&seen_in("a\nx\na\n", "a")));
        assert!(texts("a\nx\na\n").are_as_seen(&seen_in("a\nx\n", "a")));
        let gone = seen_in("x\n", "a");
        assert!(texts("x\n").are_as_seen(&gone) && !texts("y\n").are_as_seen(&gone));
    }
}
