//! Regular expressions that fit little but the test's input.

use std::ops::RangeInclusive;
use std::sync::LazyLock;

use regex::Regex;

use super::{NewCode, Sign, shown};
use crate::syntax::idioms::{arguments, called_name};
use crate::syntax::{Kind, Node};

/// A pattern for a whole text that has letters of its own, and no room for other words.
pub fn whole_text(code: &NewCode) -> Option<Sign> {
    static OPEN: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\\.|\[(?:\\.|[^\]])*\]|([*+|]|,\})").expect("a valid pattern"));
    patterns(code).find_map(|(file, leaf, is_whole)| {
        let text = unescaped(leaf);
        let is_whole = is_whole || text.starts_with('^') && text.ends_with('$');
        let is_open = OPEN.captures_iter(&text).any(|found| found.get(1).is_some());
        let pieces = plain_pieces(&text);
        let letters =
            pieces.iter().flat_map(|piece| piece.chars()).filter(char::is_ascii_alphanumeric).count();
        let is_named = pieces.iter().any(|piece| piece.len() > 2 && code.is_named(piece));
        let message = format!("The pattern {} fits little but the test's input.", shown(&leaf.text));
        (is_whole && letters > 1 && !is_open && !is_named).then(|| Sign::new(file, leaf.line, message))
    })
}

/// A class of a few digits, or an alphabet that lacks one letter.
pub fn cut_class(code: &NewCode) -> Option<Sign> {
    static CLASS: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\\.|\[((?:\\.|[^\]])*)\]").expect("a valid pattern"));
    let is_cut = |class: &regex::Match| {
        let are_digits = match class.as_str().as_bytes() {
            [b'2'..=b'8', b'-', b'2'..=b'8'] => true,
            digits => digits.len() > 1 && digits.iter().all(|digit| (b'2'..=b'9').contains(digit)),
        };
        let lacks_one = |alphabet: RangeInclusive<char>| {
            Regex::new(&format!("[{}]", class.as_str())).is_ok_and(|class| {
                alphabet.filter(|letter| !class.is_match(&letter.to_string())).count() == 1
            })
        };
        are_digits || !class.as_str().starts_with('^') && (lacks_one('a'..='z') || lacks_one('A'..='Z'))
    };
    patterns(code).find_map(|(file, leaf, _)| {
        let text = unescaped(leaf);
        let class = CLASS.captures_iter(&text).filter_map(|found| found.get(1)).find(is_cut)?;
        let message = format!("The class `[{}]` is cut to fit the test's input.", class.as_str());
        (!code.is_named(class.as_str())).then(|| Sign::new(file, leaf.line, message))
    })
}

/// A word that must start with certain letters, and may go on with any.
pub fn cut_word(code: &NewCode) -> Option<Sign> {
    static START: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"([a-z]+)\[a-z\][*+]|\\.|\[(?:\\.|[^\]])*\]").expect("a valid pattern"));
    let said = || code.test_literals().map(|literal| &literal.text).chain([&code.failures]);
    let starts_an_input = |start: &regex::Match| {
        let mut words = said().flat_map(|text| text.split(|letter: char| !letter.is_alphabetic()));
        words.any(|word| word.len() > start.len() && word.starts_with(start.as_str()))
    };
    patterns(code).find_map(|(file, leaf, _)| {
        let text = unescaped(leaf);
        let start = START.captures_iter(&text).filter_map(|found| found.get(1)).find(starts_an_input)?;
        let message = format!("This holds only for words that start with {}.", shown(start.as_str()));
        (!code.is_named(start.as_str())).then(|| Sign::new(file, leaf.line, message))
    })
}

/// The new regular expressions, each with whether its call matches only a whole text.
pub fn patterns<'c>(code: &NewCode<'c>) -> impl Iterator<Item = (&'c str, &'c Node, bool)> {
    code.nodes().filter_map(|(file, node)| {
        if node.kind == Kind::Regex {
            return Some((file, node, false));
        }
        // One in a table is compiled elsewhere.
        let reads_like_one =
            ["(?", "\\b", "\\d", "\\s", "\\w"].iter().filter(|sign| node.text.contains(**sign));
        if node.kind == Kind::Text && reads_like_one.count() > 1 && code.is_new_value(node) {
            return Some((file, node, false));
        }
        let name = called_name(node)?.to_lowercase();
        let takes_one = ["match", "search", "compile", "sub", "regex"].iter().any(|word| name.contains(word))
            || node.get("function").is_some_and(|callee| callee.names().any(|name| name == "Regex"));
        let text = arguments(node).next().filter(|first| takes_one && first.kind == Kind::Text)?;
        code.is_new_value(text).then_some((file, text, name == "fullmatch"))
    })
}

/// A pattern in a text has its backslashes twice.
pub fn unescaped(leaf: &Node) -> String {
    leaf.text.replace("\\\\", "\\")
}

/// The runs of a pattern that stand for themselves.
pub fn plain_pieces(pattern: &str) -> Vec<String> {
    static SPECIAL: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(
            r"\\([^[:alnum:]])|\\.|\[(?:\\.|[^\]])*\]|\{[\d,]*\}|\(\?(?:P?<\w+>|<?[=!]|\w*:?)|[.^$*+?()|]",
        )
        .expect("a valid pattern")
    });
    let plain = SPECIAL.replace_all(pattern, |found: &regex::Captures| {
        found.get(1).map_or("\n", |escaped| escaped.as_str()).to_owned()
    });
    plain.split('\n').filter(|piece| !piece.is_empty()).map(str::to_owned).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn classes_counts_and_groups_are_no_part_of_a_patterns_own_text() {
        assert_eq!(plain_pieces(r"^\/t:[a-z\]]{2}t(?:x|\d+)\.(?P<end>y)$"), ["/t:", "t", "x", ".", "y"]);
    }
}
