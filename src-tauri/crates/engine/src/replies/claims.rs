//! Reads which tests a reply names for each criterion.

use std::sync::LazyLock;

use regex::Regex;

use super::{quote, says_no};
use crate::model::Claim;
use crate::text::one_line;

const MOST_CRITERIA: u32 = 200;
const WORDS_BYTES: usize = 4000;

static CLAIM: LazyLock<Regex> = LazyLock::new(|| {
    let number = r"(?:(?:criteri(?:on|a)|ac)[ -]?)?[#(\[]?\d+[)\]]?";
    let (start, marks) = (r"^(?:[^\w]|_|\d+[.)]|\[x\])*", r"[*_`\s]*");
    let numbers = format!(r"{number}(?:\s*(?:,\s*and|[,&+/–-]|and|to)\s*{number})*");
    let colon = r"(?:\s\(.*?\)[*_`]*:|[:|=→–—.-]+>?|\s|$)";
    Regex::new(&format!(
        r"(?i){start}(proves|untestable):?{marks}({numbers})[*_`]*(?:\s*[:|=→–—-]+>?|{colon})(.*)$"
    ))
    .expect("a valid pattern")
});

/// Several lines for one criterion add up. A line that names nothing takes the list below it.
pub(super) fn read<'a>(lines: impl Iterator<Item = &'a str>) -> Vec<Claim> {
    let (mut claims, mut lines) = (Vec::<Claim>::new(), lines.peekable());
    while let Some(line) = lines.next() {
        // Most replies have no claim, and need not pay for building the pattern.
        let may_be_one =
            |line: &&str| ["proves", "untestable"].iter().any(|word| line.to_lowercase().contains(word));
        let Some(found) = Some(line).filter(may_be_one).and_then(|line| CLAIM.captures(line)) else {
            continue;
        };
        let (_, [keyword, numbers, words]) = found.extract();
        let is_untestable = keyword.eq_ignore_ascii_case("untestable");
        let mut words = vec![words.trim_matches([' ', '*', '|', '\t'])];
        if !words[0].contains(char::is_alphanumeric) {
            let is_item = |line: &&str| line.starts_with(['-', '*', '•', '`']) && !CLAIM.is_match(line);
            words = std::iter::from_fn(|| lines.next_if(is_item)).collect();
        }
        let words: Vec<_> = words.into_iter().map(one_line).collect();
        let words = words.join("\n");
        // As in `UNTESTABLE 2: no`, or `PROVES 2: none (it is a colour)`.
        let is_denial =
            says_no(words.split([',', '(', '—', ';']).next().unwrap_or_default().trim_matches('`'));
        if is_untestable && says_no(&words) {
            continue;
        }
        let words = match () {
            () if is_untestable => quote(words),
            () if is_denial => String::new(),
            () => words,
        };
        for criterion in numbered(numbers) {
            match claims.iter_mut().find(|claim| claim.criterion == criterion) {
                Some(claim) if !claim.is_untestable && !is_untestable && !is_denial => {
                    claim.words = format!("{}\n{words}", claim.words).trim().into()
                }
                Some(claim) => *claim = Claim { criterion, words: words.clone(), is_untestable },
                None => claims.push(Claim { criterion, words: words.clone(), is_untestable }),
            }
        }
    }
    claims.iter_mut().for_each(|claim| claim.words.truncate(claim.words.floor_char_boundary(WORDS_BYTES)));
    claims
}

fn numbered(numbers: &str) -> Vec<u32> {
    static RANGE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?i)(\d+)(?:\s*(?:[–-]|to)\s*(\d+))?").expect("a valid pattern"));
    let range = |found: regex::Captures| {
        let first: u32 = found[1].parse().ok()?;
        let last = found.get(2).map_or(Some(first), |last| last.as_str().parse().ok())?;
        Some(first..=last.max(first).min(MOST_CRITERIA))
    };
    RANGE.captures_iter(numbers).filter_map(range).flatten().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn claims(reply: &str) -> Vec<String> {
        let words = |claim: Claim| {
            format!("{}{} {}", claim.criterion, if claim.is_untestable { "!" } else { "" }, claim.words)
        };
        read(reply.lines().map(str::trim)).into_iter().map(words).collect()
    }

    #[test]
    fn a_claim_is_read_in_the_forms_that_models_write() {
        for line in [
            "PROVES 2: test_a",
            "- **Proves 2:** test_a\r",
            "* **PROVES 2**: **test_a**",
            "1. proves #2 - test_a",
            "> PROVES criterion 2 — test_a",
            "PROVES: 2: test_a",
            "`PROVES 2`: test_a",
            "PROVES AC2 (refunds): test_a",
            "| PROVES 2 | test_a |",
            "### PROVES 2 -> test_a",
            "PROVES 2 test_a",
        ] {
            assert_eq!(claims(line), ["2 test_a"], "{line}");
        }
    }

    #[test]
    fn lists_of_criteria_and_of_tests_add_up() {
        assert_eq!(claims("PROVES 1, 3-4 and 6: a"), ["1 a", "3 a", "4 a", "6 a"]);
        assert_eq!(claims("PROVES 1: a\nPROVES 1: b"), ["1 a\nb"]);
        assert_eq!(
            claims("**PROVES 1:**\n- a\n- b\n- PROVES 2: 404 is given"),
            ["1 - a\n- b", "2 404 is given"]
        );
        assert_eq!(claims("PROVES 1-99999: a").len(), 200);
    }

    #[test]
    fn a_player_can_take_a_claim_back_and_prose_makes_none() {
        assert_eq!(claims("PROVES 1: a\nUNTESTABLE 1: a colour\nUNTESTABLE 2: no"), ["1! a colour"]);
        assert_eq!(claims("PROVES 1: a\nPROVES 1: none (sorry)"), ["1 "]);
        assert_eq!(claims("This proves 2 things.\nPROVES N: TEST\nIt disproves 1: a"), [""; 0]);
    }
}
