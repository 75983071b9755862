use serde_json::json;

use crate::model::TurnKind::{Closing, Repair, Strengthen};
use crate::model::{RunEvent, RunResult};
use crate::policy::played::{Played, finding, foul, not_yet, with};
use crate::policy::{Decision, Step, briefing};

fn repair(agent: &str) -> Played {
    Played::new(
        json!({ "type": "repair", "task": "Make test_a pass", "agent": { "name": agent } }),
        json!({}),
    )
}

#[test]
fn it_has_its_rounds_and_a_grant_gives_as_many_again() {
    let mut run = repair("cmd:a");
    assert_eq!(run.play(Repair, not_yet()).play(Repair, foul()).finish().result, RunResult::NotAccepted);
    run.record(RunEvent::TriesGranted).play(Repair, json!({ "mishap": null })).play(Repair, not_yet());
    assert_eq!(run.play(Repair, json!({})).finish().message, "Passed after 4 rounds: `t`.");
}

#[test]
fn living_mutants_are_told_once_and_no_call_on_that_turn_changes_the_result() {
    let mutants = json!({ "killed": 0, "alive": [finding("mutant-alive")], "notChecked": 0, "ms": 0 });
    for verdict in ["accepted", "review", "notYet", "foul"] {
        let mut run = repair("cmd:a");
        run.play(Repair, json!({ "mutants": mutants }));
        run.play(
            Strengthen,
            json!({ "verdict": verdict, "warnings": [finding("no-assertion")], "mutants": mutants }),
        );
        assert_eq!(run.turn().is_accepted(), verdict == "accepted");
        assert_eq!(run.finish().result, RunResult::Passed, "{verdict}");
    }
}

#[test]
fn a_follow_up_that_names_a_known_failure_ends_its_tolerance() {
    let mut run = repair("cmd:a");
    run.apply(json!({ "type": "knownFailuresAccepted", "tests": ["t.py::test_a", "t.py::test_b"] }));
    assert_eq!(run.state.results.known_failures, ["t.py::test_b"]);
    run.record(RunEvent::follow_up("Now test_b", Vec::new()));
    assert!(run.state.results.known_failures.is_empty());
}

#[test]
fn a_stored_acceptance_with_warnings_is_no_review() {
    let mut run = repair("cmd:a");
    let mut call = umpire_referee::Call::without_tests(umpire_referee::Phase::Repair);
    call.warnings.push(serde_json::from_value(finding("copied-literal")).unwrap());
    let Step::Play(assignment) = run.step() else { panic!() };
    run.begin_turn(assignment)
        .apply(json!({ "type": "replied", "after": "1", "files": [], "signals": {} }))
        .apply(json!({ "type": "called", "call": call }))
        .apply(json!({ "type": "settled", "tree": "1", "base": { "tree": "1" } }));
    assert_eq!(run.finish().result, RunResult::Passed);
}

#[test]
fn each_follow_up_is_told_until_a_reply_has_come() {
    let mut run = repair("hermes");
    run.play(Repair, json!({})).play(Closing, json!({})).finish();
    run.record(RunEvent::follow_up("First", Vec::new())).play(Repair, json!({ "mishap": null }));
    run.record(RunEvent::follow_up("Second", Vec::new())).play(Repair, json!({}));
    assert!(run.prompt.starts_with("First\n\nSecond\n"), "{}", run.prompt);
    run.play(Closing, json!({})).record(RunEvent::follow_up("Third", Vec::new())).play(Repair, json!({}));
    assert!(run.prompt.starts_with("Third\n"), "{}", run.prompt);
}

#[test]
fn a_dispute_goes_to_the_user_and_a_follow_up_answers_it() {
    let mut run = repair("cmd:a");
    run.play(Repair, with(not_yet(), json!({ "signals": { "dispute": "wrong" } })));
    assert!(matches!(run.step(), Step::Decide(Decision::Dispute { turn: 1, written_in: None })));
    run.record(RunEvent::follow_up("It is right", Vec::new())).play(Repair, json!({}));
    assert_eq!(run.finish().result, RunResult::Passed);
}

#[test]
fn the_failure_at_the_start_is_shown_until_work_has_stayed() {
    let mut run = repair("cmd:a");
    run.apply(
        json!({ "type": "baselineTaken", "base": { "tree": "start" }, "baseline": { "failing": ["a"] } }),
    );
    run.record(RunEvent::TriesGranted);
    for (script, is_shown) in [(foul(), true), (not_yet(), true)] {
        let Step::Play(assignment) = run.step() else { panic!() };
        run.begin_turn(assignment);
        assert_eq!(briefing(&run.state, run.turn()).failure_of.is_some(), is_shown);
        run.finish_turn(&script);
    }
    assert_eq!(briefing(&run.state, run.turn()).failure_of, None);
}

#[test]
fn the_image_of_a_follow_up_is_delivered_once_and_a_later_message_still_waits() {
    let image = |text: &str| json!([{ "mediaType": "image/png", "base64": text }]);
    let mut run = repair("cmd:a");
    run.apply(json!({ "type": "followUp", "text": "first", "images": image("first"), "messages": 0 }));
    let Step::Play(assignment) = run.step() else { panic!() };
    run.begin_turn(assignment)
        .apply(json!({ "type": "userMessage", "text": "second", "images": image("second") }));
    let progress = &run.finish_turn(&not_yet()).state.progress;
    assert!(progress.images.is_empty());
    assert_eq!((progress.message_texts(), progress.messages[0].images.len()), (vec!["second".into()], 1));
}

#[test]
fn a_late_message_that_leads_to_no_change_leaves_the_result_and_a_follow_up_does_not() {
    let idle = json!({ "idle": true, "provedBy": [] });
    let mut run = repair("cmd:a");
    run.play(Repair, json!({})).say("Keep the names").play(Repair, idle.clone());
    assert_eq!(run.finish().result, RunResult::Passed);
    run.record(RunEvent::follow_up("And add hours", Vec::new())).play(Repair, idle);
    assert_eq!(run.finish().result, RunResult::NotVerified);
}
