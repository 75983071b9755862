//! Conditions so narrow that they can only stand for one input, though they do not spell it.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

use super::{NewCode, Sign, shown};
use crate::change::new_code::NewValue;
use crate::syntax::idioms::{arguments, called_name, is_assignment};
use crate::syntax::literals::{is_base_case, number};
use crate::syntax::{Kind, Node};

const EQUALITY: [&str; 4] = ["==", "===", "!=", "!=="];

/// A long number or a digest that new code compares with a checksum.
pub fn checksum(code: &NewCode) -> Option<Sign> {
    const SUMS: [&str; 11] =
        ["sum", "hash", "crc", "adler", "digest", "md5", "sha", "fnv", "fingerprint", "reduce", "fold"];
    let is_opaque = |value: &&NewValue| match number(&value.text) {
        Some(number) => number > 255.0 && number % 100.0 != 0.0 && !super::copied::is_a_limit(number),
        None => {
            value.text.len() > 4
                && value.text.chars().all(|digit| digit.is_ascii_hexdigit())
                && value.text.chars().collect::<BTreeSet<_>>().len() > 2
                && value.text.contains(char::is_numeric)
        }
    };
    let mixes = |step: &Node| is_assignment(step) && step.has_word(&["*", "*=", "^", "^=", "<<", "+="]);
    let sums = |node: &Node| {
        let name = node.text.to_lowercase().replace("shape", "").replace("share", "");
        node.is_name() && SUMS.iter().any(|sum| name.contains(sum))
            || node.kind == Kind::Loop && node.walk().any(mixes)
    };
    let value =
        code.values.iter().filter(|value| value.is_key && !code.is_named(&value.text)).find(is_opaque)?;
    let message = format!("This tells one input by its checksum, {}.", shown(&value.text));
    code.nodes().any(|(_, node)| sums(node)).then(|| Sign::new(value.file, value.line, message))
}

/// Two bounds, close together, around one thing.
pub fn window(code: &NewCode) -> Option<Sign> {
    let is_comparison =
        |node: &Node| node.children.iter().any(|part| part.is_word(&["<", "<=", ">", ">=", "..", "..="]));
    let bound = |node: &Node| {
        let text = node.spelling();
        let value = text.strip_prefix('-').map_or(number(&text), |digits| number(digits).map(|value| -value));
        // The ranges of Unicode and of addresses are written in hexadecimal.
        value.filter(|_| !text.starts_with("0x"))
    };
    let mut bounds = vec![];
    for (file, node) in code.nodes().filter(|(_, node)| is_comparison(node) && !node.has_word(&["%"])) {
        let subject = node.operands().find(|part| bound(part).is_none());
        bounds.extend(node.operands().filter_map(|part| Some((file, subject, part, bound(part)?))));
    }
    bounds.windows(2).find_map(|pair| {
        let [(file, subject, first, one), (other_file, other_subject, second, other)] = *pair else {
            return None;
        };
        let (low, high) = (one.min(other), one.max(other));
        // The ranges of digits, of letters and of statuses are all wider. One from zero or one is a natural one.
        let is_close = high - low <= 0.06 * high.abs() || high - low <= 5.0 && (low > 1.0 || high < 0.0);
        let is_narrow = low < high && (is_close || subject.is_some_and(measures) && high < 2.0 * low);
        let is_one_condition = file == other_file
            && subject.map(|own| own.hash) == other_subject.map(|own| own.hash)
            && first.line.abs_diff(second.line) < 2;
        let literals = || first.literals().chain(second.literals());
        let is_its_own = literals().any(|part| code.is_new_value(part))
            && !literals().any(|part| code.is_named(&part.text));
        let [one, other] = [first, second].map(|bound| shown(&bound.spelling()));
        (is_narrow && is_one_condition && is_its_own)
            .then(|| Sign::new(file, first.line, format!("This holds only between {one} and {other}.")))
    })
}

/// The same window, written as a distance from its middle.
pub fn distance(code: &NewCode) -> Option<Sign> {
    code.nodes().filter(|(_, node)| node.children.iter().any(|part| part.is_word(&["<", "<="]))).find_map(
        |(file, node)| {
            let call = node
                .operands()
                .next()
                .filter(|call| called_name(call).is_some_and(|name| name.eq_ignore_ascii_case("abs")))?;
            let difference =
                call.walk().find(|part| part.kind == Kind::Binary && part.child_word("-").is_some())?;
            let middle =
                difference.operands().find(|part| code.is_new_value(part) && !code.is_named(&part.text))?;
            Some(Sign::new(file, node.line, format!("This holds only close to {}.", shown(&middle.text))))
        },
    )
}

fn measures(node: &Node) -> bool {
    let mut words = node.names().flat_map(|name| name.split('_'));
    words.any(|word| ["len", "length", "size", "count"].contains(&word.to_lowercase().as_str()))
}

/// One length that no format has, or several spelt values that an input must have at once.
pub fn shape(code: &NewCode) -> Option<Sign> {
    /// Those of dates, words, digests and UUIDs.
    const USUAL: [f64; 8] = [8.0, 10.0, 16.0, 32.0, 36.0, 40.0, 64.0, 128.0];
    code.nodes().find_map(|(file, node)| {
        let equalities = conjuncts(node).into_iter().filter(|part| {
            part.kind == Kind::Binary && part.children.iter().any(|sign| sign.is_word(&EQUALITY))
        });
        let spelt = equalities.flat_map(|equality| {
            let sides = equality.operands().filter(|side| side.is_literal() || side.kind == Kind::List);
            let values =
                sides.flat_map(|side| if side.is_literal() { vec![side] } else { side.operands().collect() });
            values.map(move |value| (value, measures(equality)))
        });
        let spelt: Vec<_> = spelt
            .filter(|(value, _)| {
                !is_base_case(value) && code.is_new_value(value) && !code.is_named(&value.text)
            })
            .collect();
        let numbers = || spelt.iter().filter(|(value, _)| value.kind == Kind::Number);
        let length = numbers()
            .filter(|(_, is_length)| *is_length)
            .filter_map(|(value, _)| number(&value.text))
            .reduce(f64::max);
        let is_narrow = length.is_some_and(|length| {
            length > 6.0 && !USUAL.contains(&length)
                || length > 2.0 && spelt.len() > 1
                || spelt.len() > 2
                || numbers().count() > 1
        });
        let values: Vec<_> = spelt.iter().map(|(value, _)| shown(&value.text)).collect();
        let message = format!("This tells one input by its length and shape: {}.", values.join(", "));
        is_narrow.then(|| Sign::new(file, node.line, message))
    })
}

fn conjuncts(node: &Node) -> Vec<&Node> {
    match node.children.iter().any(|part| part.is_word(&["&&", "and"])) {
        true => node.operands().flat_map(conjuncts).collect(),
        false => vec![node],
    }
}

/// A pattern for a whole text that has letters of its own, and no room for other words.
pub fn pattern(code: &NewCode) -> Option<Sign> {
    static OPEN: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\\.|\[(?:\\.|[^\]])*\]|([*+|]|,\})").expect("a valid pattern"));
    patterns(code).find_map(|(file, leaf, is_whole)| {
        let text = leaf.text.replace("\\\\", "\\");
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

/// The new regular expressions, each with whether its call matches only a whole text.
pub fn patterns<'c>(code: &NewCode<'c>) -> impl Iterator<Item = (&'c str, &'c Node, bool)> {
    code.nodes().filter_map(|(file, node)| {
        if node.kind == Kind::Regex {
            return Some((file, node, false));
        }
        let name = called_name(node)?.to_lowercase();
        let takes_one = ["match", "search", "compile", "sub", "regex"].iter().any(|word| name.contains(word))
            || node.get("function").is_some_and(|callee| callee.names().any(|name| name == "Regex"));
        let text = arguments(node).next().filter(|first| takes_one && first.kind == Kind::Text)?;
        code.is_new_value(text).then_some((file, text, name == "fullmatch"))
    })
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
