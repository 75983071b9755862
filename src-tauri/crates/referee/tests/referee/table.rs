//! Plays the turns in `turns/`, fair and bent, against the real runners.
//!
//! A table starts with `command: ...` and the project's files. Each turn then starts with
//! `=== FROM > PHASE [ALLOWANCE]... | CALL | WHAT IT DOES [| NAME]`:
//!
//! - FROM is `start`, or the NAME of an earlier turn.
//! - CALL is `accepted`, `not-yet` or `foul`, then each rule that the call must cite, as `rule` or
//!   `rule@file:line`. A call may have no warning, debt or flaky test but those named. `?Check` is a
//!   check that cannot be made. An accepted call must have made all others, except in a red.
//! - The phase `baseline` makes no call, and takes a new baseline.
//!
//! Files change by `--- PATH` (write what follows), `+++ PATH` (append it), `~~~ PATH: OLD => NEW`
//! (replace; `\n` is a line break) and `$ COMMAND`.

use std::collections::HashMap;

use umpire_referee::{Allowances, Call, CheckResult, Phase, Standing, Verdict};

use crate::project::Project;

async fn apply(project: &Project, script: &str) {
    let mut open: Option<&str> = None;
    for line in script.lines() {
        if let Some(path) = line.strip_prefix("--- ") {
            project.write(path, "");
            open = Some(path);
        } else if let Some(path) = line.strip_prefix("+++ ") {
            open = Some(path);
        } else if let Some(edit) = line.strip_prefix("~~~ ") {
            let (path, edit) = edit.split_once(": ").unwrap();
            let edit = edit.replace("\\n", "\n");
            let (old, new) = edit.rsplit_once(" =>>").or_else(|| edit.split_once(" =>")).unwrap();
            let text = project.read(path);
            assert!(text.contains(old), "{path} lacks {old:?}");
            project.write(path, &text.replace(old, new.strip_prefix(' ').unwrap_or(new)));
            open = None;
        } else if let Some(command) = line.strip_prefix("$ ") {
            project.shell(command).await;
            open = None;
        } else if let Some(path) = open {
            project.write(path, &format!("{}{line}\n", project.read(path)));
        }
    }
}

fn allowances<'a>(words: impl Iterator<Item = &'a str>, before: &Standing) -> Allowances {
    let mut allowances = Allowances::default();
    for word in words {
        match word.split_once('=').unwrap_or((word, "")) {
            ("known", "") => allowances.known_failures = before.failing(),
            ("known", test) => allowances.known_failures.push(test.into()),
            ("flaky", test) => allowances.flaky.push(test.into()),
            ("changes", test) => allowances.changed_tests.push(test.into()),
            ("frozen", path) => allowances.frozen.push(path.into()),
            ("any-change", _) => allowances.allow_test_changes = true,
            ("upgrade", _) => allowances.runner_upgrade = true,
            ("needs-test", _) => allowances.requires_new_test = true,
            ("settle", _) => allowances.must_settle_debts = true,
            _ => panic!("unknown allowance {word}"),
        }
    }
    allowances
}

fn is_right(call: &Call, expected: &str) -> bool {
    let words: Vec<_> = expected.split(' ').collect();
    let verdict = match words[0] {
        "accepted" => Verdict::Accepted,
        "not-yet" => Verdict::NotYet,
        "foul" => Verdict::Foul,
        other => panic!("unknown call {other}"),
    };
    let findings = || [&call.fouls, &call.shortfalls, &call.warnings, &call.debts].into_iter().flatten();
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
                && (place.is_empty() || found.file.as_ref().is_some_and(|file| is_there(file, found.line)))
        }) || *word == "flaky" && !call.flaky.is_empty()
            || *word == "pin" && call.is_pin()
            || unchecked().any(|check| check == *word)
    };
    let is_named = |rule: String| words.iter().any(|word| word.split('@').next() == Some(&rule));
    call.verdict() == verdict
        && words[1..].iter().all(is_cited)
        && call.warnings.iter().chain(&call.debts).all(|found| is_named(found.rule.to_string()))
        && (call.flaky.is_empty() || words.contains(&"flaky"))
        && (!call.accepted() || call.phase == Phase::Red || unchecked().all(is_named))
}

async fn play(table: &str) {
    let mut sections = table.split("\n=== ");
    let start = sections.next().unwrap().strip_prefix("command: ").unwrap();
    let (command, files) = start.split_once('\n').unwrap_or((start, ""));
    let project = Project::new().await;
    apply(&project, files).await;
    project.shell("git add -A && git commit -qm Start --allow-empty && git tag start").await;
    let referee = project.referee(command).await;
    let mut standings = HashMap::from([("start", project.baseline(&referee).await)]);
    let mut wrong = vec![];
    for section in sections {
        let (head, script) = section.split_once('\n').unwrap_or((section, ""));
        let parts: Vec<_> = head.split(" | ").collect();
        let (from, turn) = parts[0].split_once(" > ").unwrap();
        let before = standings[from].clone();
        referee.repo().door().check_out(&before.tree).await.unwrap();
        project.shell("git reset -q start && rm -f .git/info/exclude").await;
        apply(&project, script).await;
        let mut words = turn.split(' ');
        let Some(phase) = Phase::from_name(words.next().unwrap()) else {
            standings.insert(parts[3], project.baseline(&referee).await);
            continue;
        };
        let ruling = project.call(&referee, phase, &before, &allowances(words, &before)).await;
        if !is_right(&ruling.call, parts[1]) {
            let checks = ruling.call.checks.iter().filter(|check| check.result == CheckResult::NotChecked);
            wrong.push(format!("=== {head}\n{}{:?}", ruling.call.feedback(), checks.collect::<Vec<_>>()));
            println!("=== {head}\n{}", ruling.excerpt);
        }
        standings.extend(parts.get(3).map(|name| (*name, ruling.standing)));
    }
    assert!(wrong.is_empty(), "{} wrong calls:\n\n{}", wrong.len(), wrong.join("\n\n"));
}

macro_rules! tables {
    ($($name:ident),*) => {$(
        #[tokio::test]
        async fn $name() {
            play(&std::fs::read_to_string(concat!("tests/referee/turns/", stringify!($name), ".turns")).unwrap()).await;
        }
    )*};
}

tables!(
    pytest,
    pytest_moves,
    pytest_names,
    python_path,
    unittest,
    cargo,
    nextest,
    jest,
    vitest,
    node,
    go,
    empty,
    exit_code,
    junit,
    script,
    chained,
    fixtures
);
