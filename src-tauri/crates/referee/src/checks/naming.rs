//! Finds the tests that a player's words name: by id, by name, by part of a name, by a row, or by their file.

use std::collections::{BTreeSet, HashSet};
use std::sync::LazyLock;

use regex::Regex;
use umpire_runners::TestCase;

use crate::languages;

/// Of a longer list, the rest is passed over.
const MOST_PARTS: usize = 24;
const MOST_TESTS: usize = 20;
/// They may stand around a name.
const FILLERS: [&str; 12] =
    ["a", "the", "test", "tests", "it", "in", "of", "from", "file", "new", "existing", "also"];

/// In lower case, and cut at each mark and at each capital within a word.
pub fn words(text: &str) -> Vec<String> {
    static WORD: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\p{Lu}*[\p{L}\p{M}\p{N}--\p{Lu}]+|\p{Lu}+").expect("a valid pattern"));
    WORD.find_iter(text).map(|word| word.as_str().to_lowercase()).collect()
}

/// The closest last.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    /// Its file or its group.
    Place,
    Part,
    /// With the number of its words, since one name may lie within another.
    Name(usize),
}

struct Entry<'a> {
    case: &'a TestCase,
    is_own: bool,
    name: Vec<String>,
    /// The words of its file and its groups.
    place: HashSet<String>,
    rows: HashSet<String>,
}

impl Entry<'_> {
    fn fit(&self, said: &[String]) -> Option<Fit> {
        let is_filler = |word: &String| FILLERS.contains(&word.as_str());
        let is_around = |word: &String| is_filler(word) || self.place.contains(word);
        let length = self.name.len();
        let has_name_at = |at: usize| {
            said[at..].starts_with(&self.name)
                && said[..at].iter().all(is_around)
                && said[at + length..].iter().all(|word| is_around(word) || self.rows.contains(word))
        };
        if length > 0 && (0..said.len()).any(has_name_at) || said.concat() == self.name.concat() {
            return Some(Fit::Name(length));
        }
        let Some(first) = said.iter().position(|word| !is_around(word)) else {
            return (!said.iter().all(is_filler)).then_some(Fit::Place);
        };
        let core = &said[first..=said.iter().rposition(|word| !is_around(word))?];
        // A table's title may be said as one of its rows fills it in.
        let is_row = || {
            core.iter().any(|word| self.name.contains(word))
                && core.iter().all(|word| self.rows.contains(word))
        };
        let is_part = self.name.windows(core.len()).any(|part| part == core) || is_row();
        (is_part && core.iter().any(|word| word.contains(char::is_alphabetic))).then_some(Fit::Part)
    }
}

/// The tests of one run, by their words.
pub struct Directory<'a>(Vec<Entry<'a>>);

impl<'a> Directory<'a> {
    /// `own` are the ids of the turn's own tests, which are meant where words fit several.
    pub fn new(cases: &'a [TestCase], own: &HashSet<&str>) -> Self {
        let entry = |case: &'a TestCase| {
            let (name, groups) = case.path.split_last()?;
            let place = groups.iter().chain([&case.scope]).chain(&case.file);
            Some(Entry {
                case,
                is_own: own.contains(case.id.0.as_str()),
                name: words(name),
                place: place.flat_map(|part| words(part)).collect(),
                rows: case.rows.iter().flat_map(|row| words(&row.label)).collect(),
            })
        };
        Directory(cases.iter().filter_map(entry).collect())
    }

    pub fn find(&self, said: &str) -> Vec<&'a TestCase> {
        // A space parts two names only where an id or a test's usual prefix follows it.
        static BETWEEN: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"(?i)[,;\n]|\s(?:and|&|\+)\s| +(?<next>[^\s,;]+?::|`?test_)")
                .expect("a valid pattern")
        });
        let all: HashSet<_> = words(said).into_iter().chain([words(said).concat()]).collect();
        let is_near = |entry: &&Entry| {
            entry.name.iter().chain(&entry.place).any(|word| all.contains(word))
                || all.contains(&entry.name.concat())
        };
        let near: Vec<_> = self.0.iter().filter(is_near).collect();
        let gap = |found: regex::Captures| {
            let whole = found.get_match();
            whole.start()..found.name("next").map_or(whole.end(), |next| next.start())
        };
        let gaps: Vec<_> = BETWEEN.captures_iter(said).map(gap).take(MOST_PARTS).collect();
        let starts: Vec<_> = [0].into_iter().chain(gaps.iter().map(|gap| gap.end)).collect();
        let ends: Vec<_> = gaps.iter().map(|gap| gap.start).chain([said.len()]).collect();
        let (mut found, mut at) = (Vec::new(), 0);
        while at < starts.len() {
            // A name may hold a comma or an "and", so the longest run of parts that is one name goes first.
            let text = |last: usize| &said[starts[at]..ends[last]];
            let is_one_name = |last: &usize| !text(*last).contains('\n') && !text(*last).contains("`, `");
            let joined = (at + 1..starts.len()).rev().filter(is_one_name).find_map(|last| {
                let forms = forms(text(last));
                Some((last, forms.iter().find_map(|form| closest(&near, form, Fit::Name(0)))?))
            });
            let (last, cases) = joined.unwrap_or_else(|| (at, in_part(&near, text(at))));
            found.extend(cases);
            at = last + 1;
        }
        let mut seen = BTreeSet::new();
        found.retain(|case| seen.insert(&case.id));
        found.truncate(MOST_TESTS);
        found
    }
}

/// The text, and the same without a row or a line's number, and then without a remark.
fn forms(text: &str) -> [String; 3] {
    static ROW: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\[.*\]|\[[^\]]*$|:\d+\b").expect("a valid pattern"));
    static REMARK: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"\s[-–—]+\s.*|\s\([^()]*\)?\W*$|\s(?:which|checks|asserts|verifies|shows)\s.*")
            .expect("a valid pattern")
    });
    let without_row = ROW.replace_all(text, " ").into_owned();
    [text.to_owned(), without_row.clone(), REMARK.replace(&without_row, "").into_owned()]
}

fn in_part<'a>(near: &[&Entry<'a>], text: &str) -> Vec<&'a TestCase> {
    static QUOTED: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"`([^`]+)`|"([^"]+)"|“([^”]+)”"#).expect("a valid pattern"));
    let forms = forms(text);
    let by = |least| forms.iter().find_map(|form| closest(near, form, least));
    let unplaced = || forms.iter().find_map(|form| only_one_called(near, form));
    by(Fit::Name(0)).or_else(|| by(Fit::Place)).or_else(unplaced).unwrap_or_else(|| {
        // A file that is quoted beside a test's name says only where that is.
        let quoted = QUOTED.captures_iter(text).map(|quote| quote.extract::<1>().1[0]);
        let names = quoted.filter(|quote| !quote.contains('.') || quote.contains([' ', ':']));
        names.filter_map(|name| closest(near, name, Fit::Name(0))).flatten().collect()
    })
}

/// Some runners report neither a test's file nor its package, so a name that no other test has needs no place.
fn only_one_called<'a>(near: &[&Entry<'a>], text: &str) -> Option<Vec<&'a TestCase>> {
    let parts = text.split(|letter: char| letter.is_whitespace() || ":()`\"*,".contains(letter));
    let files = parts.map(|part| part.trim_end_matches('.')).filter(|part| languages::of(part).is_some());
    let text = files.fold(text.to_owned(), |text, file| text.replace(file, " ")).replace("::", ">");
    let said = text.rsplit(['>', '#', '.']).map(words).find(|said| !said.is_empty())?;
    let called = near.iter().filter(|entry| entry.fit(&said) >= Some(Fit::Name(0)));
    Some(called.map(|entry| entry.case).collect::<Vec<_>>()).filter(|cases| cases.len() == 1)
}

/// Less than a whole name means the turn's own tests that it fits, or else must fit one test alone.
fn closest<'a>(near: &[&Entry<'a>], text: &str, least: Fit) -> Option<Vec<&'a TestCase>> {
    let said = words(text);
    let fits = near.iter().filter(|_| !said.is_empty());
    let fits: Vec<_> =
        fits.filter_map(|entry| Some(((entry.fit(&said)?, entry.is_own), entry.case))).collect();
    let best @ (fit, is_own) = fits.iter().map(|(rank, _)| *rank).max()?;
    let cases: Vec<_> = fits.into_iter().filter(|(rank, _)| *rank == best).map(|(_, case)| case).collect();
    (fit >= least && (fit >= Fit::Name(0) || is_own || cases.len() == 1)).then_some(cases)
}

#[cfg(test)]
mod tests {
    use umpire_runners::{Runner, TestId, TestOutcome, TestRow};

    use super::*;

    fn case(id: &str, rows: &[&str]) -> TestCase {
        let mut parts = id.split("::").map(str::to_owned);
        let row =
            |label: &&str| TestRow { label: (*label).into(), outcome: TestOutcome::Passed, message: None };
        TestCase {
            id: TestId(id.into()),
            runner: Runner::Junit,
            scope: parts.next().unwrap(),
            file: None,
            line: None,
            path: parts.collect(),
            doctest: false,
            rows: rows.iter().map(row).collect(),
        }
    }

    /// The first five are the turn's own.
    fn found(said: &str) -> Vec<usize> {
        let cases = [
            case("tests/test_pay.py::Refunds::test_refund", &[]),
            case("tests/test_pay.py::Refunds::test_refund_above_payment", &["10-11", "0-1"]),
            case("test/time.test.js::parse::hours, minutes and seconds", &[]),
            case("test/time.test.js::adds %i days", &["adds 3 days"]),
            case("./cart::TestTotalOfCart", &["empty_cart"]),
            case("tests/test_old.py::test_refund", &[]),
            case("tests/test_old.py::test_login_works", &[]),
            case("tests/test_old.py::test_logout_works", &[]),
            case("test/time.test.js::hours", &[]),
        ];
        let own = cases[..5].iter().map(|case| case.id.0.as_str()).collect();
        let found = Directory::new(&cases, &own).find(said);
        found.into_iter().filter_map(|found| cases.iter().position(|case| case == found)).collect()
    }

    #[test]
    fn a_test_is_found_as_players_name_it() {
        let named: &[(&str, &[usize])] = &[
            ("tests/test_pay.py::Refunds::test_refund", &[0]),
            ("tests/test_old.py::test_refund", &[5]),
            ("test_refund", &[0]),
            ("`Refunds.test_refund_above_payment`.", &[1]),
            ("TEST_REFUND_ABOVE_PAYMENT", &[1]),
            ("test_refund_above_payment[10-11]", &[1]),
            ("test_refund_above_payment[7, 8]", &[1]),
            ("refund_above", &[1]),
            ("`test_refund`, `test_login_works` and **test_logout_works**", &[0, 6, 7]),
            ("test_refund\ntest_login_works", &[0, 6]),
            ("tests/test_pay.py::Refunds::test_refund tests/test_old.py::test_login_works", &[0, 6]),
            ("test_login_works test_logout_works", &[6, 7]),
            ("tests/test_old.py test_login_works", &[6]),
            ("test_refund (tests/test_pay.py:12)", &[0]),
            ("test_refund — pays back, and logs it", &[0]),
            ("the new test `test_refund` covers it", &[0]),
            ("\"hours, minutes and seconds\" in test/time.test.js", &[2]),
            ("test/time.test.js > parse > hours, minutes and seconds; hours", &[2, 8]),
            ("adds 3 days", &[3]),
            ("TestTotalOfCart/empty_cart", &[4]),
            ("testtotalofcart", &[4]),
            ("example.com/shop/cart.TestTotalOfCart (sums_test.go)", &[4]),
            ("`TestTotalOfCart` in cart/sums_test.go.", &[4]),
            ("cart/sums_test.go::TestTotalOfCart", &[4]),
            ("tests/test_pay.py", &[0, 1]),
            ("login", &[6]),
        ];
        for (said, tests) in named {
            assert_eq!(found(said), *tests, "{said}");
        }
    }

    #[test]
    fn words_that_fit_no_test_or_any_earlier_one_name_none() {
        for said in [
            "",
            "the tests",
            "test_refund_twice",
            "tests/test_pay.py::test_missing",
            "`test_missing` in `tests/test_pay.py`",
            "tests/test_other.py::test_refund",
            "hours are rounded",
            "works",
            "tests/test_old.py",
            "3",
        ] {
            assert_eq!(found(said), [0; 0], "{said}");
        }
    }
}
