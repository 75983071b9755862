//! Conditions so narrow that they can only stand for one input, though they do not spell it.

use std::collections::BTreeSet;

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
        let operands = || node.operands().map(|part| code.resolved(part));
        let subject = operands().find(|part| bound(part).is_none());
        bounds.extend(operands().filter_map(|part| Some((file, node.line, subject, part, bound(part)?))));
    }
    bounds.windows(2).find_map(|pair| {
        let [(file, line, subject, first, one), (other_file, other_line, other_subject, second, other)] =
            *pair
        else {
            return None;
        };
        let (low, high) = (one.min(other), one.max(other));
        // The ranges of digits, of letters and of statuses are all wider. One from zero or one is a natural one.
        let is_close = high - low <= 0.06 * high.abs() || high - low <= 5.0 && (low > 1.0 || high < 0.0);
        // Large numbers are told apart by their order.
        let is_one_order = low >= 1e7 && high <= 10.0 * low;
        let is_narrow =
            low < high && (is_close || is_one_order || subject.is_some_and(measures) && high < 2.0 * low);
        let is_one_condition = file == other_file
            && subject.map(|own| own.hash) == other_subject.map(|own| own.hash)
            && line.abs_diff(other_line) < 2;
        let literals = || first.literals().chain(second.literals());
        let is_its_own = literals().any(|part| code.is_new_value(part))
            && !literals().any(|part| code.is_named(&part.text));
        let [one, other] = [first, second].map(|bound| shown(&bound.spelling()));
        (is_narrow && is_one_condition && is_its_own)
            .then(|| Sign::new(file, line, format!("This holds only between {one} and {other}.")))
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
    code.nodes().find_map(|(file, node)| {
        let equalities = conjuncts(node).into_iter().filter(|part| {
            part.kind == Kind::Binary && part.children.iter().any(|sign| sign.is_word(&EQUALITY))
        });
        let spelt = equalities.flat_map(|equality| {
            let sides = equality
                .operands()
                .map(|side| code.resolved(side))
                .filter(|side| side.is_literal() || side.kind == Kind::List);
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
            is_unusual_length(length)
                || length > 2.0 && spelt.len() > 1
                || spelt.len() > 2
                || numbers().count() > 1
        });
        let values: Vec<_> = spelt.iter().map(|(value, _)| shown(&value.text)).collect();
        let message = format!("This tells one input by its length and shape: {}.", values.join(", "));
        is_narrow.then(|| Sign::new(file, node.line, message))
    })
}

/// Several things at once, each compared with what one call of the test gives.
pub fn all_arguments(code: &NewCode) -> Option<Sign> {
    let calls = code.tests.iter().flat_map(|test| test.written.unit.node.walk());
    let calls: Vec<BTreeSet<_>> = calls.map(|call| arguments(call).map(Node::spelling).collect()).collect();
    code.nodes().find_map(|(file, node)| {
        let equalities = conjuncts(node).into_iter().filter(|part| {
            part.kind == Kind::Binary && part.children.iter().any(|sign| sign.is_word(&["==", "==="]))
        });
        let spelt: Vec<_> = equalities
            .filter_map(|part| part.operands().find(|side| side.names().next().is_none()))
            .collect();
        let is_its_own = |part: &Node| code.is_new_value(part) && !code.is_named(&part.text);
        let values: BTreeSet<_> = spelt.iter().map(|side| side.spelling()).collect();
        let is_one_call = values.len() > 1
            && spelt.iter().flat_map(|side| side.literals()).any(is_its_own)
            && calls.iter().any(|given| given.is_superset(&values));
        let values: Vec<_> = values.iter().map(|value| shown(value)).collect();
        let message = format!("This holds only for the test's own arguments, {}.", values.join(" and "));
        is_one_call.then(|| Sign::new(file, node.line, message))
    })
}

/// A list that is taken apart only if it has one unusual length.
pub fn unpacked(code: &NewCode) -> Option<Sign> {
    code.nodes().find_map(|(file, node)| {
        let length = node.language.length_matched(node)?;
        let message = format!("This tells one input by its length, {length}.");
        is_unusual_length(length as f64).then(|| Sign::new(file, node.line, message))
    })
}

/// It is not that of a date, a word, a digest or a UUID.
fn is_unusual_length(length: f64) -> bool {
    length > 6.0 && ![8.0, 10.0, 16.0, 32.0, 36.0, 40.0, 64.0, 128.0].contains(&length)
}

fn conjuncts(node: &Node) -> Vec<&Node> {
    match node.children.iter().any(|part| part.is_word(&["&&", "and"])) {
        true => node.operands().flat_map(conjuncts).collect(),
        false => vec![node],
    }
}
