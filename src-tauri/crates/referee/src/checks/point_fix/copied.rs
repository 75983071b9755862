//! The plainest sign of a point fix: the code now looks for a value that only the tests had.

use crate::change::new_code::NewValue;
use crate::checks::Evidence;
use crate::lab::{Results, Step};
use crate::syntax::literals::mentions;

const MOST_SEARCHED: usize = 100;

/// `failures` is what the own tests said on the old code, which holds the wrong results too.
pub fn find<'v>(
    evidence: &Evidence,
    lab: &Results,
    values: &'v [NewValue<'v>],
    failures: &str,
) -> Step<Vec<&'v NewValue<'v>>> {
    let keys: Vec<_> = values
        .iter()
        .filter(|value| value.is_key && is_particular(&value.text))
        .take(MOST_SEARCHED)
        .collect();
    let wanted: Vec<_> = keys.iter().map(|key| key.text.clone()).collect();
    let mut found = lab.search(wanted.clone())?;
    let in_code = found.in_code.clone();
    for file in &evidence.play.change.files {
        file.new.iter().for_each(|version| found.add_version(&wanted, file.role, version));
    }
    let is_copied = |key: &&NewValue| {
        !in_code.contains(&key.text) && (found.in_tests.contains(&key.text) || mentions(failures, &key.text))
    };
    Ok(keys.into_iter().filter(is_copied).collect())
}

/// A word, a sign or a round number belongs to a format. Several words, or many digits, belong to an example.
fn is_particular(value: &str) -> bool {
    if let Ok(number) = value.parse::<f64>() {
        let digits = value.trim_matches(['0', '.', '-']).chars().filter(char::is_ascii_digit).count();
        let is_a_limit = |number: f64| {
            number.fract() == 0.0
                && ((number as u64).is_power_of_two() || (number as u64).wrapping_add(1).is_power_of_two())
        };
        // Below a thousand are the codes of characters and of statuses.
        return digits > 2 && (number >= 1000.0 || number.fract() != 0.0) && !is_a_limit(number);
    }
    let words = value
        .split(|letter: char| !letter.is_alphanumeric() && !"_-".contains(letter))
        .filter(|word| word.contains(char::is_alphanumeric))
        .count();
    let signs = value.chars().filter(|letter| !letter.is_alphanumeric() && !"_-\\".contains(*letter)).count();
    words > 1 && value.len() > 4 || words == 1 && signs > 2
}
