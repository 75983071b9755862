//! Conditions that are so narrow that they can only stand for one input, though they do not spell it.

use std::collections::BTreeSet;

use crate::change::Change;
use crate::change::new_code::{self, NewValue};
use crate::syntax::{Kind, Node};

/// Of its upper bound. The ranges of digits, letters, statuses and teens are all wider.
const NARROW: f64 = 0.06;

/// A long number or a digest that new code compares with a checksum.
pub fn checksum<'v>(change: &Change, values: &'v [NewValue<'v>]) -> Option<&'v NewValue<'v>> {
    const SUMS: [&str; 11] =
        ["sum", "hash", "crc", "adler", "digest", "md5", "sha", "fnv", "fingerprint", "reduce", "fold"];
    let is_opaque = |value: &&NewValue| {
        let digits = value.text.replace('_', "");
        let digits = digits.trim_start_matches("0x").trim_end_matches("u32").trim_end_matches("u64");
        digits.len() > 3
            && digits.chars().collect::<BTreeSet<_>>().len() > 2
            && digits.chars().all(|digit| digit.is_ascii_hexdigit())
            && digits.contains(char::is_numeric)
            && digits.parse::<u64>().map_or(true, |number| number % 100 != 0 && !number.is_power_of_two())
    };
    let sums = |node: &Node| {
        let name = node.text.to_lowercase().replace("shape", "").replace("share", "");
        let mixes = |step: &Node| {
            matches!(step.kind, Kind::Assign | Kind::Update)
                && step.leaves().any(|part| part.is_word(&["*", "*=", "^", "^=", "<<", "+="]))
        };
        node.is_name() && SUMS.iter().any(|sum| name.contains(sum))
            || node.kind == Kind::Loop && node.walk().any(mixes)
    };
    let opaque = values.iter().filter(|value| value.is_key).find(is_opaque)?;
    new_code::new_nodes(change).any(|(_, node)| sums(node)).then_some(opaque)
}

/// Two bounds, close together, that new code puts around one thing. `is_new` is asked of each.
pub fn window<'c>(change: &'c Change, is_new: impl Fn(&Node) -> bool) -> Option<(&'c str, [&'c Node; 2])> {
    let is_comparison =
        |node: &Node| node.children.iter().any(|part| part.is_word(&["<", "<=", ">", ">=", "..", "..="]));
    let mut bounds = vec![];
    for (file, node) in new_code::new_nodes(change).filter(|(_, node)| is_comparison(node)) {
        let subject = node.operands().find(|part| part.kind != Kind::Number).map(|part| part.hash);
        let numbers = node.operands().filter(|part| part.kind == Kind::Number && is_new(part));
        // The ranges of Unicode and of addresses are written in hexadecimal.
        let numbers = numbers.filter(|part| !file.new_text()[part.span.clone()].contains(['x', 'X']));
        bounds.extend(numbers.filter_map(|bound| {
            Some((file.path.as_str(), subject, bound, bound.text.replace('_', "").parse::<f64>().ok()?))
        }));
    }
    bounds.windows(2).find_map(|pair| {
        let [(file, subject, first, one), (other_file, other_subject, second, other)] = *pair else {
            return None;
        };
        let is_one_condition =
            (file, subject) == (other_file, other_subject) && first.line.abs_diff(second.line) < 2;
        (is_one_condition && one != other && (one - other).abs() <= NARROW * one.max(other))
            .then_some((file, [first, second]))
    })
}
