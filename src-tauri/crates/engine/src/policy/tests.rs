//! Runs that are made of events alone.

use serde_json::{Value, json};
use umpire_referee::{Call, Phase};

use super::*;

struct Played(RunState);

fn finding(rule: &str) -> Value {
    json!({ "rule": rule, "message": "It is so." })
}

impl Played {
    fn new(work: Value) -> Self {
        let player = json!({ "name": "Agent", "agent": { "name": "a" }, "label": "", "hasMemory": false, "briefed": false });
        let spec = json!({ "workspace": ".", "work": work, "rounds": 1, "testCommand": "t" });
        let started = json!({ "type": "started", "spec": spec, "title": "", "players": [player], "place": { "folder": "." } });
        let mut run = Self(RunState::begin("run", 0, serde_json::from_value(started).unwrap()).unwrap());
        run.apply(json!({ "type": "baselineTaken", "base": { "tree": "0" }, "baseline": {} }));
        run
    }

    fn apply(&mut self, event: Value) {
        self.0.apply(0, serde_json::from_value(event).unwrap());
    }

    /// Plays the turn that the policy asks for, which must be of this kind. `parts` are those of its call.
    fn play(&mut self, kind: TurnKind, parts: Value) -> &mut Self {
        let Step::Play(assignment) = next_step(&self.0) else { panic!("{:?}", next_step(&self.0)) };
        assert_eq!(assignment.kind, kind);
        let mut call = json!(Call::without_tests(kind.phase().unwrap_or(Phase::Repair)));
        call.as_object_mut().unwrap().extend(parts.as_object().unwrap().clone());
        self.apply(json!({ "type": "turnStarted", "assignment": assignment, "agent": "", "before": "0", "head": {} }));
        self.apply(json!({ "type": "replied", "after": "1", "files": [], "signals": {} }));
        self.apply(json!({ "type": "called", "call": call }));
        self.apply(json!({ "type": "settled", "tree": "1" }));
        self
    }

    fn result(&mut self) -> RunResult {
        loop {
            match next_step(&self.0) {
                Step::Record(event) => self.0.apply(0, event),
                Step::Finish(outcome) => return outcome.result,
                step => panic!("{step:?}"),
            }
        }
    }
}

#[test]
fn living_mutants_are_told_once_and_no_call_on_that_turn_changes_the_result() {
    let mutants = json!({ "killed": 0, "alive": [finding("mutant-alive")], "notChecked": 0, "ms": 0 });
    for verdict in ["accepted", "review", "notYet", "foul"] {
        let mut run = Played::new(json!({ "type": "repair" }));
        run.play(TurnKind::Repair, json!({ "mutants": mutants }));
        let warnings = [finding("no-assertion")];
        run.play(
            TurnKind::Strengthen,
            json!({ "verdict": verdict, "warnings": warnings, "mutants": mutants }),
        );
        assert_eq!(run.0.turns[1].is_accepted(), verdict == "accepted");
        assert_eq!(run.result(), RunResult::Passed, "{verdict}");
    }
}

fn doubted_match() -> Played {
    let mut run = Played::new(json!({ "type": "pair", "items": ["add"] }));
    run.play(TurnKind::Red, json!({}))
        .play(TurnKind::Green, json!({ "doubts": [finding("copied-literal")] }));
    run
}

#[test]
fn a_doubt_is_answered_by_a_red_that_fails_and_a_green_without_one() {
    let mut run = doubted_match();
    assert_eq!(
        run.play(TurnKind::Red, json!({})).play(TurnKind::Green, json!({})).result(),
        RunResult::Passed
    );
}

#[test]
fn a_doubt_that_the_next_red_cannot_expose_is_for_review() {
    let mut run = doubted_match();
    assert_eq!(run.play(TurnKind::Red, json!({ "phase": "pin" })).result(), RunResult::Review);
    assert_eq!(run.0.reviews.len(), 1);
}

#[test]
fn a_match_may_not_end_with_a_failure_that_its_task_names() {
    for (failing, result) in [("t.py::test_a", RunResult::NotAccepted), ("t.py::test_b", RunResult::Passed)] {
        let mut run = Played::new(json!({ "type": "pair", "items": ["Make test_a pass"] }));
        run.play(TurnKind::Red, json!({})).play(TurnKind::Green, json!({ "failing": [failing] }));
        assert_eq!(run.result(), result);
    }
}

#[test]
fn a_follow_up_that_names_a_known_failure_ends_its_tolerance() {
    let mut run = Played::new(json!({ "type": "repair", "task": "Make test_a pass" }));
    run.apply(json!({ "type": "knownFailuresAccepted", "tests": ["t.py::test_a", "t.py::test_b"] }));
    assert_eq!(run.0.known_failures, ["t.py::test_b"]);
    run.apply(json!({ "type": "followUp", "text": "Now test_b" }));
    assert!(run.0.known_failures.is_empty());
}

#[test]
fn a_stored_acceptance_with_warnings_is_no_review() {
    let mut run = Played::new(json!({ "type": "repair" }));
    let call = json!({ "warnings": [finding("copied-literal")] });
    assert_eq!(run.play(TurnKind::Repair, call).result(), RunResult::Passed);
}
