//! A real fix does not care what a test calls things.
//!
//! The test gets other words for those that the code never knew, in its inputs and expected values alike. If
//! the new code then fails as the old code did, the fix was for those words.

use std::collections::BTreeSet;

use umpire_runners::{SuiteRun, TestOutcome, TestRow};

use super::{Subject, Trying};
use crate::checks::named::without_reports;
use crate::lab::renaming::{self, Length, words};
use crate::lab::{Status, Step, Trial, search};
use crate::syntax::literals::mentions;
use crate::syntax::{Kind, Node, UnitKind, spliced};

const MOST_WORDS: usize = 40;
const MOST_SINGLE_WORDS: usize = 2;
/// Runners shorten and underline what they print, so a failure with longer words is alike and not the same.
const ALIKE: f32 = 0.75;

pub enum Renamed {
    Holds,
    /// With another word for this one.
    IsLost(String),
    Unknown,
}

pub fn try_renaming(trying: &Trying, subject: &Subject, failing_case: &[&Node]) -> Step<Renamed> {
    let Subject { written, .. } = subject;
    let named =
        written.file.source.iter().flat_map(|source| source.test_code()).filter(|unit| {
            matches!(unit.kind, UnitKind::Binding | UnitKind::Type) && written.unit.uses(unit)
        });
    // A table in the group around the test is one of those. The title must stay, or the test is another.
    let mut nodes: Vec<_> = named.map(|unit| &unit.node).chain([&written.unit.node]).collect();
    let title =
        crate::lab::nearby::title_of(written.unit).map(|title| title.span.clone()).unwrap_or_default();
    let texts = |nodes: &[&Node]| -> BTreeSet<String> {
        let leaves = nodes
            .iter()
            .flat_map(|node| node.literals())
            .filter(|leaf| leaf.kind == Kind::Text && !title.contains(&leaf.span.start));
        leaves.flat_map(|leaf| words(&leaf.text)).collect()
    };
    let task = without_reports(&trying.evidence.play.allowances.task).to_lowercase();
    let own = Some(texts(failing_case)).filter(|words| !words.is_empty()).unwrap_or_else(|| texts(&nodes));
    let own: Vec<_> = own.into_iter().filter(|word| !mentions(&task, word)).take(MOST_WORDS).collect();
    let found = trying.lab.search(own.clone())?;
    let is_a_path = |word: &String| {
        let mut texts = nodes.iter().flat_map(|node| node.literals());
        found.in_paths.contains(word)
            && texts.any(|text| search::path_words(&text.text).any(|part| part == *word))
    };
    // What the new code says in a message, the test rightly expects.
    let spelt = |is_key: bool| {
        trying
            .values
            .iter()
            .filter(|value| value.is_key == is_key)
            .flat_map(|value| words(&value.text))
            .collect::<BTreeSet<_>>()
    };
    let (keys, said) = (spelt(true), spelt(false));
    // A name in the code is no reason to look for that word in a text.
    let is_known = |word: &String| match keys.contains(word) && word.len() > 2 {
        true => found.in_texts_of_code.contains(word),
        false => found.in_code.contains(word),
    };
    let joined = joined_words(&own, &texts(&nodes));
    let is_free = |word: &String| keys.contains(word) || !joined.contains(word);
    let made_up: BTreeSet<_> =
        own.into_iter().filter(|word| !is_known(word) && !is_a_path(word) && is_free(word)).collect();
    let is_answer = |word: &String| said.contains(word) || trying.new_names.contains(word);
    let looked_for: BTreeSet<_> = made_up
        .iter()
        .filter(|word| keys.contains(*word) && (!is_answer(word) || is_part_of_a_key(trying, word)))
        .cloned()
        .collect();
    let others: BTreeSet<_> = made_up
        .iter()
        .filter(|word| word.len() > 1 && !keys.contains(*word) && !is_answer(word))
        .cloned()
        .collect();
    let longer: BTreeSet<_> = others.iter().filter(|word| word.len() > 2).cloned().collect();
    nodes.dedup_by_key(|node| node.span.start);

    // One of several words may be what the bug is about, and without it the test passes on any code.
    let singles = looked_for.iter().filter(|_| looked_for.len() > 1).take(MOST_SINGLE_WORDS);
    let mut singles: Vec<_> = singles.map(|word| (BTreeSet::from([word.clone()]), Length::Same)).collect();
    let mut tries = vec![
        (&looked_for | &others, Length::Longer),
        (looked_for, Length::Same),
        (longer, Length::Longer),
        (others, Length::Same),
    ];
    tries.retain(|(words, _)| !words.is_empty());
    tries.dedup();
    tries.truncate(3);
    let (mut tries, mut holds) = (tries.into_iter(), false);
    while let Some((renamed, length)) = tries.next() {
        let mut splices = renaming::in_nodes(&nodes, &written.file.text, &renamed, length);
        splices.retain(|splice| !title.contains(&splice.span.start));
        let text = spliced(&written.file.text, 0..written.file.text.len(), &splices);
        let (name, only) = ("other words", trying.evidence.choice(trying.company));
        let trial = Trial {
            name,
            written: vec![(written.path.into(), text.clone())],
            only: only.clone(),
            ..Trial::default()
        };
        let Ok(new) = trying.lab.of(trial)? else { break };
        if subject.test.tested.status(new) == Status::Passed {
            // From the first pass on, only the single words are left to try.
            if !holds {
                (tries, holds) = (std::mem::take(&mut singles).into_iter(), true);
            }
            continue;
        }
        let expected: Vec<_> = failures(subject, trying.old)
            .iter()
            .map(|said| renaming::in_text(said, &renamed, length))
            .collect();
        let is_as_before = |said: &String| {
            expected
                .iter()
                .any(|old| similar::TextDiff::from_words(old.as_str(), said.as_str()).ratio() >= ALIKE)
        };
        let suspicious: Vec<_> = failures(subject, new).into_iter().filter(is_as_before).collect();
        if suspicious.is_empty() {
            continue;
        }
        let trial =
            Trial { name, only, ..Trial::on_old_code_with(trying.evidence.play.change, written.path, text) };
        let Ok(old) = trying.lab.of(trial)? else { break };
        // Longer words may break an earlier assertion, on any code.
        let is_at_the_same_place = !lines(subject, old).is_disjoint(&lines(subject, trying.old))
            || lines(subject, trying.old).is_empty();
        if is_at_the_same_place && failures(subject, old).iter().any(|said| suspicious.contains(said)) {
            let word = renamed.iter().max_by_key(|word| (keys.contains(*word), word.len()));
            return Ok(Renamed::IsLost(word.cloned().unwrap_or_default()));
        }
    }
    Ok(if holds { Renamed::Holds } else { Renamed::Unknown })
}

/// The words that are made of several others of the test, and those. Renaming any would break the test itself.
fn joined_words(own: &[String], all: &BTreeSet<String>) -> BTreeSet<String> {
    let with_parts = |word: &String| {
        let parts = all.iter().filter(|part| part.len() > 2 && *part != word && word.contains(*part));
        let parts: Vec<_> = parts.cloned().collect();
        (parts.len() > 1).then(|| [parts, vec![word.clone()]].concat())
    };
    own.iter().filter_map(with_parts).flatten().collect()
}

fn is_part_of_a_key(trying: &Trying, word: &str) -> bool {
    trying.values.iter().any(|value| {
        value.is_key && !value.text.eq_ignore_ascii_case(word) && words(&value.text).any(|own| own == word)
    })
}

fn failed_rows<'r>(subject: &Subject, run: &'r SuiteRun) -> impl Iterator<Item = &'r TestRow> + use<'r> {
    let case =
        run.report.as_ref().ok().zip(subject.test.case).and_then(|(report, case)| report.test(&case.id));
    case.into_iter().flat_map(|case| &case.rows).filter(|row| row.outcome == TestOutcome::Failed).take(20)
}

fn failures(subject: &Subject, run: &SuiteRun) -> Vec<String> {
    failed_rows(subject, run)
        .filter_map(|row| row.gist())
        .map(|said| said.chars().take(2000).collect())
        .collect()
}

/// For each row, the lines of the test's file at which it fails.
fn lines(subject: &Subject, run: &SuiteRun) -> BTreeSet<Vec<u32>> {
    let places = failed_rows(subject, run).map(|row| row.failed_at(subject.written.path));
    places.filter(|lines| !lines.is_empty()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_expected_word_that_joins_the_inputs_keeps_them_all() {
        let all = ["all", "day", "allday", "slug", "slugs"].map(String::from);
        assert_eq!(Vec::from_iter(joined_words(&all, &all.clone().into())), ["all", "allday", "day"]);
    }
}
