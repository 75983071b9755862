use serde_json::json;

use crate::model::TurnKind::{Green, Red, Refactor};
use crate::model::{RunEvent, RunResult};
use crate::policy::played::{Played, finding, not_yet};
use crate::policy::{Decision, Skip, Step};

fn pair(items: &[&str]) -> Played {
    Played::new(json!({ "type": "pair", "items": items }), json!({}))
}

fn doubted_match() -> Played {
    let mut run = pair(&["add"]);
    run.play(Red, json!({})).play(Green, json!({ "doubts": [finding("copied-literal")] }));
    run
}

#[test]
fn a_doubt_is_answered_by_a_red_that_fails_and_a_green_without_one() {
    let mut run = doubted_match();
    assert_eq!(run.play(Red, json!({})).play(Green, json!({})).finish().result, RunResult::Passed);
}

#[test]
fn a_doubt_that_the_next_red_cannot_expose_is_for_review() {
    let mut run = doubted_match();
    assert_eq!(run.play(Red, json!({ "phase": "pin" })).finish().result, RunResult::Review);
    assert_eq!(run.state.results.reviews.len(), 1);
}

#[test]
fn a_match_may_not_end_with_a_failure_that_its_task_names() {
    for (failing, result) in [("t.py::test_a", RunResult::NotAccepted), ("t.py::test_b", RunResult::Passed)] {
        let mut run = pair(&["Make test_a pass"]);
        assert_eq!(
            run.play(Red, json!({})).play(Green, json!({ "failing": [failing] })).finish().result,
            result
        );
    }
}

#[test]
fn a_skipped_item_takes_its_red_along_and_leaves_the_next_its_tries() {
    let mut run = pair(&["add", "double"]);
    run.play(Red, json!({})).play(Green, not_yet()).play(Green, not_yet());
    let skip = Some(Skip::Item { item: 0, from_turn: 1 });
    assert!(
        matches!(run.step(), Step::Decide(decision) if decision == Decision::OutOfTries { turn: 3, skip })
    );
    run.apply(json!({ "type": "interventionAsked", "intervention": { "type": "rewind", "turn": 1, "force": false } }));
    run.record(RunEvent::ItemClosed { item: 0, skipped: true }).rewind(1).play(Red, json!({}));
    assert_eq!((run.turn().assignment.item, run.turn().assignment.attempt), (Some(1), 1));
}

#[test]
fn a_follow_up_is_an_item_of_its_own_words_alone() {
    let mut run = pair(&["add"]);
    run.play(Red, json!({})).play(Green, json!({})).say("Too late").finish();
    run.record(RunEvent::follow_up("double", Vec::new())).play(Red, json!({}));
    assert_eq!(run.turn().commit.as_ref().unwrap().subject, "Player Two: Add failing test for double");
    assert!(run.prompt.contains("From the user: Too late"));
}

#[test]
fn a_tasks_own_checks_come_at_the_end_and_go_to_a_refactor() {
    let mut run =
        Played::new(json!({ "type": "pair", "items": ["add"] }), json!({ "options": { "task": {} } }));
    run.play(Red, json!({})).play(Green, json!({}));
    for holds in [false, true] {
        assert!(matches!(run.step(), Step::CheckTask));
        run.apply(json!({ "type": "taskChecked", "check": { "holds": holds, "summary": "", "text": "Lint fails." } }));
        if !holds {
            assert!(run.play(Refactor, json!({})).prompt.contains("Lint fails."));
        }
    }
    assert_eq!(run.finish().result, RunResult::Passed);
}
