//! Reads a table of turns. The tests from recorded evidence include this file too.
//!
//! A table starts with `command: ...` and the project's files. Each turn then starts with
//! `=== FROM > PHASE [ALLOWANCE]... | CALL | WHAT IT DOES [| NAME]`:
//!
//! - FROM is `start`, or the NAME of an earlier turn.
//! - CALL is `accepted`, `review`, `not-yet` or `foul`, then each rule that the call must cite, as `rule` or
//!   `rule@file:line`. A call may have no reason for review, doubt, debt or flaky test but those named. `?Check` is a
//!   check that cannot be made. An accepted call must have made all others, except in a red and
//!   those that not every test lends itself to. `proved`, `unproved`, `killed` and `allowed` ask for that evidence.
//! - The phase `baseline` makes no call, and takes a new baseline.
//!
//! Files change by `--- PATH` (write what follows), `+++ PATH` (append it), `~~~ PATH: OLD => NEW`
//! (replace; `\n` is a line break) and `$ COMMAND`.

use umpire_referee::{Allowances, Call, CheckResult, Phase, TreeFacts, Verdict};

const BY_EXPERIMENT: [&str; 3] = ["?TestsCanFail", "?FixIsGeneral", "?CodeNoticed"];

pub struct Table<'a> {
    pub command: &'a str,
    /// The script that makes the project.
    pub files: &'a str,
    pub turns: Vec<TableTurn<'a>>,
}

pub struct TableTurn<'a> {
    pub head: &'a str,
    pub from: &'a str,
    /// `None` for a new baseline.
    pub phase: Option<Phase>,
    granted: Vec<&'a str>,
    expected: &'a str,
    pub name: Option<&'a str>,
    pub script: &'a str,
}

pub enum Step<'a> {
    Shell(&'a str),
    File(&'a str, FileEdit),
}

pub enum FileEdit {
    Write(String),
    Append(String),
    Replace(String, String),
}

impl FileEdit {
    pub fn made_to(&self, read: impl Fn() -> String) -> String {
        match self {
            FileEdit::Write(text) => text.clone(),
            FileEdit::Append(text) => read() + text,
            FileEdit::Replace(old, new) => {
                assert!(read().contains(old), "the file lacks {old:?}");
                read().replace(old, new)
            }
        }
    }
}

pub fn steps(script: &str) -> Vec<Step<'_>> {
    let mut steps = vec![];
    for line in script.lines() {
        if let Some(path) = line.strip_prefix("--- ") {
            steps.push(Step::File(path, FileEdit::Write(String::new())));
        } else if let Some(path) = line.strip_prefix("+++ ") {
            steps.push(Step::File(path, FileEdit::Append(String::new())));
        } else if let Some(edit) = line.strip_prefix("~~~ ") {
            let (path, edit) = edit.split_once(": ").unwrap();
            let edit = edit.replace("\\n", "\n");
            let (old, new) = edit.rsplit_once(" =>>").or_else(|| edit.split_once(" =>")).unwrap();
            steps.push(Step::File(
                path,
                FileEdit::Replace(old.into(), new.strip_prefix(' ').unwrap_or(new).into()),
            ));
        } else if let Some(command) = line.strip_prefix("$ ") {
            steps.push(Step::Shell(command));
        } else if let Some(Step::File(_, FileEdit::Write(text) | FileEdit::Append(text))) = steps.last_mut() {
            text.extend([line, "\n"]);
        }
    }
    steps
}

impl<'a> Table<'a> {
    pub fn read(text: &'a str) -> Table<'a> {
        let mut sections = text.split("\n=== ");
        let start = sections.next().unwrap().strip_prefix("command: ").unwrap();
        let (command, files) = start.split_once('\n').unwrap_or((start, ""));
        let turn = |section: &'a str| {
            let (head, script) = section.split_once('\n').unwrap_or((section, ""));
            let parts: Vec<_> = head.split(" | ").collect();
            let (from, words) = parts[0].split_once(" > ").unwrap();
            let mut words = words.split(' ');
            let phase = Phase::from_name(words.next().unwrap());
            TableTurn {
                head,
                from,
                phase,
                granted: words.collect(),
                expected: parts[1],
                name: parts.get(3).copied(),
                script,
            }
        };
        Table { command, files, turns: sections.map(turn).collect() }
    }
}

impl TableTurn<'_> {
    pub fn allowances(&self, before: &TreeFacts) -> Allowances {
        let mut allowances = Allowances::default();
        for word in &self.granted {
            match word.split_once('=').unwrap_or((word, "")) {
                ("known", "") => allowances.known_failures = before.failing(),
                ("known", test) => allowances.known_failures.push(test.into()),
                ("flaky", test) => allowances.flaky.push(test.into()),
                ("changes", test) => allowances.changed_tests.push(test.into()),
                ("frozen", path) => allowances.frozen.push(path.into()),
                ("task", words) => allowances.task = words.replace('+', " "),
                ("any-change", _) => allowances.allow_test_changes = true,
                ("merge", _) => allowances.is_plain_merge = true,
                ("upgrade", _) => allowances.runner_upgrade = true,
                ("needs-test", _) => allowances.requires_new_test = true,
                ("settle", _) => allowances.must_settle_debts = true,
                _ => panic!("unknown allowance {word}"),
            }
        }
        allowances
    }

    pub fn is_right(&self, call: &Call) -> bool {
        let words: Vec<_> = self.expected.split(' ').collect();
        let verdict = match words[0] {
            "accepted" => Verdict::Accepted,
            "review" => Verdict::Review,
            "not-yet" => Verdict::NotYet,
            "foul" => Verdict::Foul,
            other => panic!("unknown call {other}"),
        };
        let findings = || call.findings().chain(&call.mutants.alive);
        let unchecked = || {
            call.checks
                .iter()
                .filter(|check| check.result == CheckResult::NotChecked)
                .map(|check| format!("?{:?}", check.id))
        };
        let is_cited = |word: &&str| {
            let (rule, place) = word.split_once('@').unwrap_or((word, ""));
            let is_there = |file: &String, line: Option<u32>| {
                file == place || line.is_some_and(|line| format!("{file}:{line}") == place)
            };
            findings().any(|found| {
                found.rule.to_string() == rule
                    && (place.is_empty()
                        || found.file.as_ref().is_some_and(|file| is_there(file, found.line)))
            }) || *word == "flaky" && !call.flaky.is_empty()
                || *word == "proved" && !call.proved_by.is_empty()
                || *word == "unproved" && call.proved_by.is_empty()
                || *word == "killed" && call.mutants.killed > 0
                || *word == "allowed" && !call.allowed.is_empty()
                || *word == "pin" && call.is_pin()
                || unchecked().any(|check| check == *word)
        };
        let is_named = |rule: String| words.iter().any(|word| word.split('@').next() == Some(&rule));
        call.verdict() == verdict
            && words[1..].iter().all(is_cited)
            && call
                .warnings
                .iter()
                .filter(|_| call.stands())
                .chain(&call.doubts)
                .chain(&call.debts)
                .all(|found| is_named(found.rule.to_string()))
            && (call.flaky.is_empty() || words.contains(&"flaky"))
            && (!call.accepted()
                || call.phase == Phase::Red
                || unchecked().all(|check| BY_EXPERIMENT.contains(&&*check) || is_named(check)))
    }
}
