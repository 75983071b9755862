use serde_json::{Value, json};
use umpire_referee::CallRule;

use crate::model::CriterionStanding::{self, CoveredAlready, NoEvidence, Proved};
use crate::model::TurnKind::{Challenge, Conclusion, Green, Mend, Merge, Red, Repair};
use crate::model::{ProofKind, RunEvent, RunResult};
use crate::policy::plan::task_end;
use crate::policy::played::{Played, with};

fn task(mut options: Value) -> Played {
    options["task"] = json!({ "id": "a.b", "criteria": ["Refunds", "Refuses too much"] });
    let work = json!({ "type": "repair", "task": "Do it", "agent": { "name": "cmd:a" } });
    Played::new(work, json!({ "options": options }))
}

fn proof(test: &str, kind: &str) -> Value {
    json!({ "test": test, "assertions": [format!("assert {test}")], "kind": kind })
}

/// A turn that wrote the `new` tests, beside which the `old` ones pass, and claims these.
fn turn(new: &[&str], old: &[&str], claims: &[(u32, &str)]) -> Value {
    let tests: Vec<_> = new.iter().map(|test| proof(test, "failedBefore")).collect();
    let all = tests.iter().cloned().chain(old.iter().map(|test| proof(test, "passedBefore")));
    let checked: Vec<_> = all.map(|proof| json!({ "said": proof["test"], "proofs": [proof] })).collect();
    let claim = |(criterion, words): &(u32, &str)| json!({ "criterion": criterion, "words": words, "isUntestable": false });
    json!({
        "provedBy": new, "newTests": new, "counts": { "passed": 1, "failed": 0, "skipped": 0 },
        "evidence": { "tests": tests, "claims": checked },
        "signals": { "claims": claims.iter().map(claim).collect::<Vec<_>>() },
    })
}

fn standings(run: &Played) -> Vec<CriterionStanding> {
    run.state.results.evidence.criteria.iter().map(|criterion| criterion.standing).collect()
}

fn summary(run: &mut Played) -> String {
    let outcome = run.finish();
    task_end(&run.state, &outcome).summary
}

#[test]
fn a_criterion_goes_back_once_for_free_and_earlier_claims_stand() {
    let mut run = task(json!({}));
    run.play(Repair, turn(&["a", "c"], &["b"], &[(1, "a"), (2, "gone"), (7, "a")]));
    run.play(Repair, turn(&["a", "c"], &["b"], &[(2, "b")]));
    assert!(run.prompt.contains("Nothing shows criterion 2") && !run.prompt.contains("criterion 1"));
    assert_eq!((run.turn().assignment.attempt, standings(&run)), (1, vec![Proved, CoveredAlready]));
    assert_eq!(run.state.results.evidence.tests.iter().map(|own| &*own.test).collect::<Vec<_>>(), ["c"]);
    assert_eq!(summary(&mut run), "1 criterion proved, 1 covered already");
}

#[test]
fn a_follow_up_settles_a_criterion_and_a_rewind_opens_it_again() {
    let mut run = task(json!({}));
    run.play(Repair, turn(&["a"], &[], &[(1, "a")])).play(Repair, turn(&["a"], &[], &[]));
    assert_eq!(summary(&mut run), "for review: No test shows \"Refuses too much\"");

    run.record(RunEvent::follow_up("Tidy it", Vec::new()));
    run.play(Repair, turn(&[], &["a"], &[])).play(Repair, turn(&[], &["a"], &[])).finish();
    assert_eq!((run.state.results.reviews.len(), standings(&run)), (1, vec![Proved, NoEvidence]));

    run.record(RunEvent::follow_up("Test it", Vec::new())).play(Repair, turn(&["b"], &["a"], &[(2, "b")]));
    assert_eq!((run.finish().result, standings(&run)), (RunResult::Passed, vec![Proved, Proved]));

    run.rewind(5);
    let rules: Vec<_> = run.state.results.reviews.iter().map(|finding| finding.rule).collect();
    assert_eq!((rules, standings(&run)), (vec![CallRule::UnprovedCriterion], vec![Proved, NoEvidence]));
}

#[test]
fn a_challenger_gets_the_claims_and_its_test_joins_the_evidence() {
    let mut run = task(json!({ "challenge": { "agent": { "name": "cmd:b" } } }));
    let mutants = |killed| json!({ "mutants": { "killed": killed, "alive": [], "notChecked": 0, "ms": 0 } });
    run.play(Repair, turn(&["a"], &[], &[(1, "a")])).play(Repair, with(turn(&["a"], &[], &[]), mutants(2)));
    run.play(Challenge, json!({ "newTests": ["hard"], "failing": ["hard"], "provedBy": [] }));
    assert!(run.prompt.contains("1. Refunds\n   - a\n2. Refuses too much\n   - No test"), "{}", run.prompt);
    run.play(Mend, turn(&[], &["a"], &[]))
        .play(Challenge, json!({ "idle": true, "signals": { "concedes": true } }))
        .play(Conclusion, with(turn(&["a", "hard"], &[], &[]), mutants(3)));
    let results = &run.state.results;
    assert_eq!((results.reviews.len(), results.evidence.mutants_killed), (1, 3));
    let tests: Vec<_> = results.evidence.tests.iter().map(|own| (&*own.test, own.kind)).collect();
    assert_eq!(tests, [("hard", ProofKind::Challengers)]);
    let words = results.evidence.challenge.as_deref().unwrap();
    assert!(words.starts_with("challenged by ") && words.ends_with(", 1 fault found and fixed"), "{words}");
}

#[test]
fn a_merge_brings_no_evidence_and_a_package_that_is_dropped_again_is_not_listed() {
    let mut run = task(json!({ "worktree": true }));
    let package = |name| json!({ "name": name, "file": "package.json", "line": name });
    let mut first = turn(&["a"], &[], &[(1, "a"), (2, "a")]);
    first["evidence"]["dependencies"] = json!([package("zod"), package("pad"), package("ms")]);
    first["signals"]["dependencies"] = json!(["zod: checks input", "other: unused"]);
    let mut second = turn(&["b"], &["a"], &[]);
    second["evidence"]["dropped"] = json!([package("pad")]);
    run.play(Repair, first).finish();
    run.record(RunEvent::follow_up("More", Vec::new())).play(Repair, second).finish();
    let before = run.state.results.evidence.clone();
    let listed: Vec<_> = before.dependencies.iter().map(|own| (&*own.name, own.reason.as_deref())).collect();
    assert_eq!(listed, [("zod", Some("checks input")), ("ms", None)]);

    let merging = json!({ "branch": "main", "joined": "j", "tree": "j", "theirs": "t", "conflicts": [], "afterTurn": 2 });
    let mut theirs = turn(&["other"], &[], &[]);
    theirs["evidence"]["dependencies"] = json!([package("theirs")]);
    run.apply(json!({ "type": "mergeBegan", "merging": merging })).play(Merge, theirs);
    assert_eq!(run.state.results.evidence, before);
}

#[test]
fn an_item_of_a_match_is_proved_once_its_red_is_green() {
    let agent = json!({ "name": "cmd:a" });
    let work =
        json!({ "type": "pair", "items": ["One", "Two"], "one": agent, "two": agent, "refactor": false });
    let mut run = Played::new(work, json!({}));
    run.play(Red, json!({ "provedBy": [] }));
    assert_eq!(standings(&run), [NoEvidence, NoEvidence]);
    run.play(Green, turn(&["one"], &[], &[]));
    assert_eq!(standings(&run), [Proved, NoEvidence]);
    assert_eq!(run.state.results.evidence.criteria[0].proofs[0].assertions, ["assert one"]);
}
