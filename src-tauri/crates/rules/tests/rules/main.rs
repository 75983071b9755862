mod allowing;
mod denying;
mod edits;
mod patterns;
mod properties;
mod suggesting;

use std::path::Path;

use tempfile::TempDir;
use umpire_rules::{Action, Decision, Effect, Rule, RuleKind, judge};

fn allow(pattern: &str) -> Rule {
    Rule::new(Effect::Allow, RuleKind::Command, pattern).unwrap()
}

fn deny(pattern: &str) -> Rule {
    Rule::new(Effect::Deny, RuleKind::Command, pattern).unwrap()
}

fn command(line: &str) -> Action {
    Action::Command { command: line.to_owned(), cwd: None }
}

fn project() -> TempDir {
    let folder = tempfile::Builder::new().prefix("my prójèct").tempdir().unwrap();
    std::fs::create_dir_all(folder.path().join("src/deep")).unwrap();
    std::fs::create_dir(folder.path().join(".git")).unwrap();
    folder
}

#[track_caller]
fn assert_all_in(workspace: &Path, rules: &[Rule], expected: Decision, lines: &[&str]) {
    let judged = lines.iter().map(|line| (line, judge(rules, &command(line), workspace)));
    let wrong: Vec<_> = judged
        .filter(|(_, matched)| matched.decision != expected)
        .map(|(line, matched)| format!("{line:?}: {}: {}", matched.decision, matched.reason))
        .collect();
    assert!(wrong.is_empty(), "expected {expected}:\n{}", wrong.join("\n"));
}

#[track_caller]
fn assert_all(rules: &[Rule], expected: Decision, lines: &[&str]) {
    assert_all_in(project().path(), rules, expected, lines);
}
