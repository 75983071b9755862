//! A linter or a type checker must find nothing new. What it prints is compared finding by finding.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};

use super::Sheet;
use super::terms::open_row;
use crate::{Call, CallRule, CheckId, Finding};

const LISTED: usize = 20;

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("a valid pattern")
}

/// `file:3:5: message` or `file(3,5): message`. After an arrow, the message is the line above.
static PLACED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^\s*(?<arrow>(?:-->|[╭┌]─)\s*\[?)?(?:vet: |\[[A-Z]+\] )?(?<file>(?:[A-Za-z]:)?[^\s:()|│][^:()|│]*\.[A-Za-z]\w*)(?::\[?|\()(?<line>\d+)(?:[:,]\d+)*[)\]]?:?(?<message>.*)$",
    )
});
/// `  3:5  error  message`, under a line that names the file.
static UNDER_HEADING: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^\s+(?<line>\d+):\d+\s+(?<message>\S.*)$"));
static TALLY: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)\b(\d+) (?:error|warning|problem|issue|finding|violation|file)"));
/// Numbers that stand alone, and a ruler whose length depends on them.
static UNSTEADY: LazyLock<Regex> = LazyLock::new(|| pattern(r"\b\d+(?:\.\d+)?(?:m?s)?\b|[━─]+"));

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Found {
    place: Option<(String, u32)>,
    message: String,
    /// The line that it points at, by which it is known again in another file.
    source: Option<String>,
}

impl Found {
    fn gist(&self) -> String {
        UNSTEADY.replace_all(&self.message, "").split_whitespace().collect::<Vec<_>>().join(" ")
    }
}

/// One run of a linter or a type checker.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct LintRun {
    /// `None` if it timed out.
    exit_code: Option<i32>,
    could_not_start: bool,
    /// Where no line names a place, every line.
    found: Vec<Found>,
}

impl LintRun {
    /// `source` gives a line of a file, as the output names them.
    pub fn read(
        exit_code: Option<i32>,
        could_not_start: bool,
        output: &str,
        mut source: impl FnMut(&str, u32) -> Option<String>,
    ) -> LintRun {
        let lines = || output.lines().filter(|line| !line.trim().is_empty());
        let (mut found, mut above, mut heading) = (vec![], "", "");
        for text in lines() {
            let parts = PLACED.captures(text).or_else(|| UNDER_HEADING.captures(text));
            // A note on the finding above has a place of its own.
            if let Some(parts) = parts.filter(|_| !above.starts_with("note:") || !text.contains("-->")) {
                let file = parts.name("file").map_or(heading, |file| file.as_str()).trim_start_matches("./");
                let line = parts["line"].parse().unwrap_or(0);
                let message = if parts.name("arrow").is_some() { above } else { &parts["message"] };
                found.push(Found {
                    source: source(file, line).map(|text| text.trim().to_owned()),
                    place: Some((file.to_owned(), line)),
                    message: message.trim().to_owned(),
                });
            } else if !text.starts_with(char::is_whitespace) {
                heading = text.trim();
            }
            above = text;
        }
        if found.is_empty() {
            found = lines()
                .map(|line| Found { place: None, message: line.trim().into(), source: None })
                .collect();
        }
        LintRun { exit_code, could_not_start, found }
    }

    fn passed(&self) -> bool {
        self.exit_code == Some(0)
    }

    fn names_places(&self) -> bool {
        self.found.iter().any(|found| found.place.is_some())
    }

    fn tally(&self) -> u64 {
        let counts = self.found.iter().flat_map(|found| TALLY.captures_iter(&found.message));
        counts.filter_map(|count| count[1].parse().ok()).fold(0, u64::saturating_add)
    }

    /// Each earlier finding accounts for one of these: first where it points at the same text in the same
    /// file, then for other text in that file, then for the same text in another.
    fn new_since(&self, before: &LintRun) -> Vec<&Found> {
        let (mut old, mut new): (Vec<_>, Vec<_>) =
            (before.found.iter().collect(), self.found.iter().collect());
        for (by_file, by_source) in [(true, true), (true, false), (false, true)] {
            let key = |found: &Found| {
                let file = found.place.as_ref().filter(|_| by_file).map(|(file, _)| file.clone());
                let source = found.source.clone().filter(|_| by_source);
                (by_file || source.is_some()).then(|| (found.gist(), file, source))
            };
            let mut unmatched: HashMap<_, Vec<&Found>> = HashMap::new();
            old.into_iter().for_each(|found| unmatched.entry(key(found)).or_default().push(found));
            new.retain(|found| {
                let key = key(found);
                key.is_none() || unmatched.get_mut(&key).and_then(Vec::pop).is_none()
            });
            old = unmatched.into_values().flatten().collect();
        }
        new
    }
}

/// A linter's run before the task and now.
pub struct Lint<'a> {
    pub command: &'a str,
    /// `None` if that is not on record.
    pub before: Option<&'a LintRun>,
    pub now: &'a LintRun,
    /// What it printed now, shortened.
    pub output: &'a str,
}

impl Lint<'_> {
    pub fn judge(&self, call: Call) -> Call {
        const ID: CheckId = CheckId::TaskChecks;
        let Lint { command, before, now, output } = *self;
        let mut sheet = Sheet::reopen(call);
        open_row(&mut sheet, ID, format!("`{command}` is no worse"));
        let worse = |how: &str| Finding::new(CallRule::CheckFails, format!("`{command}` got worse.\n{how}"));
        let printed = format!("It printed:\n{output}");
        match before {
            _ if now.passed() => {}
            None => sheet.cannot_check(ID, "What it found before the task is not on record."),
            Some(before) if before.could_not_start => {
                sheet.cannot_check(ID, "It could not be started before the task. Install it.")
            }
            Some(before) if before.passed() => sheet.fall_short(ID, worse(&printed)),
            Some(before) if before.exit_code.is_none() || now.names_places() && !before.names_places() => {
                sheet.cannot_check(ID, "It broke off before the task, so there is nothing to compare with.")
            }
            Some(before)
                if now.exit_code.is_none_or(|code| Some(code) > before.exit_code)
                    || before.names_places() && !now.names_places()
                    || now.found.is_empty() && !before.found.is_empty() =>
            {
                sheet.fall_short(ID, worse(&format!("It no longer runs as it did. {printed}")))
            }
            Some(before) => {
                let new = now.new_since(before);
                if !new.is_empty() {
                    sheet.fall_short(ID, worse(&list(&new)));
                } else if !now.names_places() && now.tally() > before.tally() {
                    sheet.fall_short(ID, worse(&printed));
                }
            }
        }
        sheet.into_call()
    }
}

fn list(new: &[&Found]) -> String {
    let row = |found: &&Found| match &found.place {
        Some((file, line)) => format!("\n{file}:{line}: {}", found.message),
        None => format!("\n{}", found.message),
    };
    let more = (new.len() > LISTED).then(|| format!("\nand {} more", new.len() - LISTED));
    ["These are new:".to_owned()].into_iter().chain(new.iter().take(LISTED).map(row)).chain(more).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{CheckResult, Phase};

    fn failing(output: &str) -> LintRun {
        LintRun::read(Some(1), false, output, |_, _| None)
    }

    fn judged(before: &LintRun, now: &LintRun) -> Call {
        Lint { command: "lint", before: Some(before), now, output: "" }
            .judge(Call::without_tests(Phase::Repair))
    }

    fn is_worse(before: &str, now: &str) -> bool {
        !judged(&failing(before), &failing(now)).stands()
    }

    #[test]
    fn in_every_format_a_moved_finding_is_the_same_and_one_in_its_place_is_not() {
        let formats: [fn(u32, &str) -> String; 7] = [
            |line, name| format!("src/a.py:{line}:8: F401 `{name}` imported but unused\nFound 1 error."),
            |line, name| {
                format!("F401 `{name}` imported but unused\n --> a.py:{line}:8\n  |\n{line} | import x\n")
            },
            |line, name| format!("Checking a\nwarning: unused variable: `{name}`\n  --> src/a.rs:{line}:9\n"),
            |line, name| format!("src/a.ts({line},5): error TS2304: Cannot find name '{name}'."),
            |line, name| {
                format!("\n/p/a.js\n  {line}:5  error  '{name}' is not defined  no-undef\n\n1 problem")
            },
            |line, name| format!("# shop\nvet: ./a.go:{line}:2: undefined: {name}"),
            |line, name| format!("C:\\p\\a.py:{line}: error: Name \"{name}\" already defined on line {line}"),
        ];
        for format in formats {
            assert!(failing(&format(3, "os")).names_places(), "{}", format(3, "os"));
            assert!(!is_worse(&format(3, "os"), &format(120, "os")), "{}", format(3, "os"));
            assert!(is_worse(&format(3, "os"), &format(3, "re")), "{}", format(3, "os"));
        }
    }

    #[test]
    fn mending_two_findings_does_not_pay_for_a_new_one_and_only_that_is_listed() {
        let call = judged(
            &failing("a.js:1: no var\na.js:2: no var\na.js:3: tabs\n"),
            &failing("a.js:1: tabs\nb.js:7: no var\n"),
        );
        assert_eq!(call.shortfalls[0].message, "`lint` got worse.\nThese are new:\nb.js:7: no var");
        assert!(is_worse("a.js:1: no var", "a.js:1: no var\na.js:2: no var"));
    }

    #[test]
    fn a_finding_follows_its_line_into_another_file() {
        let run = |output, text: &str| LintRun::read(Some(1), false, output, |_, _| Some(text.into()));
        let before = run("a.js:1: no var", "var total");
        assert!(judged(&before, &run("b.js:9: no var", "  var total")).stands());
        assert!(!judged(&before, &run("b.js:9: no var", "var other")).stands());
    }

    #[test]
    fn a_linter_that_now_breaks_off_is_worse_however_little_it_prints() {
        let forty: String = (1..=40).map(|line| format!("a.py:{line}: too long\n")).collect();
        assert!(is_worse(&forty, "error: invalid configuration"));
        assert!(is_worse(&forty, ""));
        for code in [Some(2), None] {
            let partial = LintRun::read(code, false, "a.py:1: too long", |_, _| None);
            assert!(!judged(&failing(&forty), &partial).stands());
        }
    }

    #[test]
    fn output_without_places_is_compared_by_its_lines_and_its_tally() {
        assert!(is_worse("a.go\n", "b.go\n"));
        assert!(!is_worse("a.go\nb.go\nDone in 0.3s", "b.go\nDone in 12s"));
        assert!(is_worse("3 problems", "4 problems"));
        assert!(!is_worse("4 problems", "3 problems"));
    }

    #[test]
    fn a_linter_that_never_ran_is_not_checked() {
        let missing = LintRun::read(Some(127), true, "sh: ruff: not found", |_, _| None);
        let call = judged(&missing, &missing);
        assert_eq!((call.accepted(), call.checks[0].result), (true, CheckResult::NotChecked));
    }
}
