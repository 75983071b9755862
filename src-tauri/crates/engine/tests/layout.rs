//! Holds the engine's own sources to their layout.

use std::path::{Path, PathBuf};

fn src() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("src")
}

/// Each place in those top-level modules that has one of the phrases.
fn mentions(tops: &[&str], phrases: &[&str]) -> Vec<String> {
    let mut modules = umpire_layers::modules(&src());
    modules.retain(|module| module.path.first().is_some_and(|top| tops.contains(&top.as_str())));
    assert!(modules.len() >= tops.len(), "{tops:?} have moved");
    let found = modules.iter().flat_map(|module| {
        let code = module.code.to_string().replace(' ', "");
        let used = phrases.iter().filter(move |phrase| code.contains(**phrase));
        used.map(|phrase| format!("{} has {phrase}", module.path.join("::")))
    });
    found.collect()
}

#[test]
fn the_modules_form_no_circle() {
    let circles = umpire_layers::circles(&src());
    assert!(circles.is_empty(), "Each of these uses the next, and the last the first: {circles:?}");
}

#[test]
fn the_executor_and_the_workspace_know_no_way_of_working() {
    let of_a_way = [
        "TurnKind",
        "Work::",
        ".spec.work.",
        "progress.pair",
        "progress.team",
        ".race",
        ".challenge",
        "has_team",
    ];
    let found = mentions(&["turn", "workspace"], &of_a_way);
    assert!(found.is_empty(), "Have the policy say it in the turn's terms: {found:?}");
}

#[test]
fn a_policy_does_no_io() {
    let of_the_world = ["async", "std::fs", "tokio", "now()", "fastrand", "crate::store", "crate::journal"];
    let found = mentions(&["policy", "fold", "actions"], &of_the_world);
    assert!(found.is_empty(), "Ask for it in a step, or read it from the surroundings: {found:?}");
}
