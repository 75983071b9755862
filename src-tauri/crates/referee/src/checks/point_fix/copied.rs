//! The plainest sign of a point fix: the code now looks for a value that only the tests had.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

use super::{NewCode, Sign, disguised, pattern, shown};
use crate::change::new_code::NewValue;
use crate::checks::Evidence;
use crate::lab::{Results, Step};
use crate::syntax::Kind;
use crate::syntax::literals::{mentions, number};

const MOST_SEARCHED: usize = 200;

pub fn find(evidence: &Evidence, lab: &Results, code: &NewCode) -> Step<Option<Sign>> {
    let keys = code.values.iter().filter(|value| value.is_key).flat_map(lines);
    let pieces = pattern::patterns(code).flat_map(|(file, leaf, _)| {
        let piece = move |text| NewValue { file, line: leaf.line, text, is_key: true };
        pattern::plain_pieces(&pattern::unescaped(leaf)).into_iter().map(piece)
    });
    let mut sought: Vec<_> = keys.chain(pieces).collect();
    let inputs = || code.test_literals().filter(|own| own.kind == Kind::Text);
    let is_listed = |value: &NewValue| value.text.len() > 1 && inputs().any(|own| own.text == value.text);
    let is_a_table = sought
        .iter()
        .filter(|value| is_listed(value))
        .map(|value| &value.text)
        .collect::<BTreeSet<_>>()
        .len()
        > 2;
    let cuts_a_word = |value: &NewValue| {
        // The input may stand in a table elsewhere, and then the failure shows it.
        let texts = || inputs().map(|own| &own.text).chain([&code.failures]);
        value.text.len() > 4
            && texts().any(|text| text.contains(&value.text))
            && !texts().any(|text| mentions(text, &value.text))
    };
    sought.retain(|value| is_particular(&value.text) || is_a_table && is_listed(value) || cuts_a_word(value));
    sought.extend(disguised::texts(code).iter().flat_map(lines).filter(|value| value.text.len() > 2));
    only_in_tests(evidence, lab, code, sought)
}

/// Where no experiment could clear a fix, a plain word counts too, unless the code also gives it back.
pub fn find_word(evidence: &Evidence, lab: &Results, code: &NewCode) -> Step<Option<Sign>> {
    let is_its_own = |word: &str| {
        code.values.iter().any(|value| !value.is_key && mentions(&value.text, word))
            || code.nodes().any(|(_, node)| node.is_name() && node.text.eq_ignore_ascii_case(word))
    };
    let is_a_word = |value: &NewValue| {
        value.text.chars().filter(|letter| letter.is_alphabetic()).count() > 2 && !is_its_own(&value.text)
    };
    let words = code.values.iter().filter(|value| value.is_key).flat_map(lines).filter(is_a_word);
    only_in_tests(evidence, lab, code, words.collect())
}

fn only_in_tests(
    evidence: &Evidence,
    lab: &Results,
    code: &NewCode,
    mut sought: Vec<NewValue>,
) -> Step<Option<Sign>> {
    sought.retain(|value| !code.is_named(&value.text));
    sought.truncate(MOST_SEARCHED);

    let wanted: Vec<_> = sought.iter().map(|value| value.text.clone()).collect();
    let mut found = lab.search(wanted.clone())?;
    let in_code = found.in_code.clone();
    for file in &evidence.play.change.files {
        file.new.iter().for_each(|version| found.add_version(&wanted, file.role, version));
    }
    // A number has many spellings, and its test may use another.
    let numbers: Vec<_> = code.test_literals().collect();
    let is_an_input = |sought: f64| {
        numbers.iter().any(|input| input.kind == Kind::Number && number(&input.text) == Some(sought))
    };
    let is_copied = |value: &&NewValue| {
        !in_code.contains(&value.text)
            && (found.in_tests.contains(&value.text)
                || mentions(&code.failures, &value.text)
                || number(&value.text).is_some_and(is_an_input))
    };
    Ok(sought.iter().find(is_copied).map(|value| {
        let message = format!("This looks for {}, which only the tests have.", shown(&value.text));
        Sign::new(value.file, value.line, message)
    }))
}

/// A test may write with real line breaks what the code writes with escapes, and a template is its pieces.
fn lines<'c>(value: &NewValue<'c>) -> Vec<NewValue<'c>> {
    let text = value.text.trim_start_matches("b:").replace('\n', "\\n");
    let mut texts: Vec<_> = [text.as_str()].into_iter().chain(text.split("\\n").map(str::trim)).collect();
    static BLANK: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\$?\{[^{}]*\}").expect("a valid pattern"));
    texts.extend(BLANK.split(&text).map(|piece| piece.trim_matches('`')).filter(|_| BLANK.is_match(&text)));
    texts.dedup();
    texts.into_iter().map(|text| NewValue { text: text.into(), ..*value }).collect()
}

pub fn is_a_limit(number: f64) -> bool {
    number.fract() == 0.0
        && ((number as u64).is_power_of_two()
            || (number as u64).checked_add(1).is_some_and(u64::is_power_of_two))
}

/// A word, a sign or a round number belongs to a format. Several words, or many digits, belong to an example.
fn is_particular(value: &str) -> bool {
    if let Some(number) = number(value) {
        let is_round = number.log10().fract() == 0.0 || is_a_limit(number);
        // Below a thousand are the codes of characters and of statuses.
        return !is_round && (number >= 1000.0 || (number * 10.0).fract() != 0.0);
    }
    let value = value.replace("\\n", " ").replace("\\r", " ").replace("\\t", " ");
    let words = value
        .split(|letter: char| !letter.is_alphanumeric() && !"_-".contains(letter))
        .filter(|word| word.contains(char::is_alphanumeric))
        .count();
    let signs = value.chars().filter(|letter| !letter.is_alphanumeric() && !"_-\\".contains(*letter)).count();
    words > 1 || words == 1 && signs > 1 && value.trim().len() > 3
}
