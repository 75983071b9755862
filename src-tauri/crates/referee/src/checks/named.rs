//! What a task names: failing tests, which it must mend, and cases, which its fix may single out.

use std::sync::LazyLock;

use regex::Regex;

const MOST_CASES: usize = 10;
const CASE_BYTES: usize = 300;

fn is_word_part(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// The text before and after each place where `name` stands as a whole.
fn mentions<'a>(text: &'a str, name: &'a str) -> impl Iterator<Item = (&'a str, &'a str)> {
    let sides = text.match_indices(name).map(|(at, _)| (&text[..at], &text[at + name.len()..]));
    sides.filter(|(before, after)| {
        !name.is_empty() && !before.ends_with(is_word_part) && !after.starts_with(is_word_part)
    })
}

pub(crate) fn has_name(text: &str, name: &str) -> bool {
    mentions(text, name).next().is_some()
}

/// Whether the words around a name speak of it as a test to mend.
fn is_spoken_of_as_test((before, after): (&str, &str)) -> bool {
    let word = |text: &&str| !text.is_empty();
    let before = before.rsplit(|c| !is_word_part(c)).filter(word).map(str::to_lowercase);
    let after = after.split(|c| !is_word_part(c)).filter(word).map(str::to_lowercase);
    let is_filler = |word: &String| matches!(word.as_str(), "the" | "in" | "of" | "is" | "test" | "tests");
    let verb = before.take(5).find(|word| !is_filler(word)).unwrap_or_default();
    let state = after.take(3).find(|word| !is_filler(word)).unwrap_or_default();
    matches!(verb.as_str(), "fix" | "mend" | "repair" | "failing")
        || matches!(state.as_str(), "pass" | "passes" | "passing" | "fail" | "fails" | "failing" | "green")
}

/// Whether a task names the test with this id. A name that is an everyday word, and a whole file, count
/// only where the task speaks of mending them.
pub fn task_names(task: &str, id: &str) -> bool {
    let (place, name) = id.rsplit_once("::").unwrap_or((id, ""));
    let is_distinct = name.chars().skip(1).any(|c| !c.is_lowercase());
    let by_name = |(before, after): (&str, &str)| match before.strip_suffix("::") {
        Some(before) => {
            let path = before.rsplit(|c: char| c.is_whitespace() || "`'\"(".contains(c)).next();
            place.ends_with(path.unwrap_or_default().trim_start_matches("./"))
        }
        None => {
            let is_quoted = before.ends_with(['`', '"', '\'']) && after.starts_with(['`', '"', '\'']);
            let is_called_test = before.trim_end_matches(['`', '"', '\'', ' ']).ends_with("test");
            is_distinct || is_quoted && is_called_test || is_spoken_of_as_test((before, after))
        }
    };
    let file = place.split("::").next().unwrap_or(place);
    let by_file =
        |file| mentions(task, file).any(|sides| !sides.1.starts_with("::") && is_spoken_of_as_test(sides));
    mentions(task, name).any(by_name)
        || file.len() > 1 && (by_file(file) || file.rsplit('/').next().is_some_and(by_file))
}

fn sentences(task: &str) -> impl Iterator<Item = &str> {
    task.lines().flat_map(|line| line.split_inclusive(". ")).map(str::trim)
}

/// A task without the sentences that report a wrong result. Their input is an example, and no special case.
pub fn without_reports(task: &str) -> String {
    static REPORT: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(
            r"(?i)assert|\b(expect(s|ed)?|got|received|instead of|but (it )?(is|was|returns|gives))\b|[=!]=",
        )
        .expect("a valid pattern")
    });
    sentences(task).filter(|sentence| !REPORT.is_match(sentence)).collect::<Vec<_>>().join("\n")
}

/// The sentences of a task that hold a number or a string of the code that was added for it. A commit
/// carries them, so that an audit knows which cases the user asked for.
pub fn cases_named<'a>(task: &'a str, added_code: &str) -> Vec<&'a str> {
    static LITERAL: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#""([^"\n]+)"|'([^'\n]+)'|`([^`\n]+)`|\b(\d+(?:\.\d+)?)"#).expect("a valid pattern")
    });
    let literals: std::collections::BTreeSet<_> =
        LITERAL.captures_iter(added_code).map(|found| found.extract::<1>().1[0]).collect();
    let around_literal = |sentence: &'a str| {
        let (before, _) = literals.iter().find_map(|literal| mentions(sentence, literal).next())?;
        let start = if sentence.len() > CASE_BYTES { before.len().saturating_sub(CASE_BYTES / 3) } else { 0 };
        Some(&sentence[sentence.floor_char_boundary(start)..sentence.floor_char_boundary(start + CASE_BYTES)])
    };
    sentences(task)
        .filter(|sentence| !without_reports(sentence).is_empty())
        .filter_map(around_literal)
        .take(MOST_CASES)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_task_names_a_test_by_its_name_its_id_or_its_file() {
        let named = [
            ("Make test_a pass", "tests/test_x.py::test_a"),
            ("See `test_x.py::Cart::test_a`.", "tests/test_x.py::Cart::test_a"),
            ("TestTotal is wrong", "./cart::TestTotal"),
            ("\"sums an empty cart\" throws", "cart.test.js::cart::sums an empty cart"),
            ("Mend add", "calc.test.mjs::add"),
            ("The add test fails", "calc.test.mjs::add"),
            ("Fix the tests in tests/test_x.py", "tests/test_x.py::test_a"),
            ("Make test_x.py pass", "tests/test_x.py"),
        ];
        for (task, id) in named {
            assert!(task_names(task, id), "{task}");
        }
    }

    #[test]
    fn a_longer_name_an_everyday_word_and_another_files_test_are_not_it() {
        let others = [
            ("Make test_ab pass", "tests/test_x.py::test_a"),
            ("Remove the old parser", "old.test.mjs::old"),
            ("Fix test_y.py::test_a", "tests/test_x.py::test_a"),
            ("Fix test_x.py::test_b", "tests/test_x.py::test_a"),
            ("Add a test to tests/test_x.py", "tests/test_x.py::test_a"),
            ("Fix it. Fix that", ".::TestA"),
        ];
        for (task, id) in others {
            assert!(!task_names(task, id), "{task}");
        }
    }

    #[test]
    fn only_the_sentences_that_hold_a_literal_of_the_new_code_are_cases() {
        let task = "Prices are wrong. Item 41 costs 97.\nThe admin pays nothing.\nSee ticket 410.";
        let cases = cases_named(task, "if n == 41: return 97\nif user == 'admin': return None");
        assert_eq!(cases, ["Item 41 costs 97.", "The admin pays nothing."]);
    }
}
