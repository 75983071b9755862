use serde_json::{Value, json};

use super::usual_challenger;
use crate::model::TurnKind::{Challenge, Conclusion, Green, Mend, Red, Repair, Withdrawal};
use crate::model::{AgentChoice, RunResult};
use crate::policy::played::{Played, finding, foul, not_yet, with};
use crate::policy::{Step, terms};

fn repair(options: Value) -> Played {
    Played::new(
        json!({ "type": "repair", "task": "Add", "agent": { "name": "cmd:coder" } }),
        json!({ "options": options }),
    )
}

fn named() -> Played {
    repair(json!({ "challenge": { "agent": { "name": "claude" } } }))
}

fn usual() -> Value {
    json!({ "challenge": { "usual": { "name": "claude" } } })
}

fn exposes() -> Value {
    json!({ "exitCode": 1, "failing": ["test_small"], "newTests": ["test_small"] })
}

fn concedes() -> Value {
    json!({ "idle": true, "signals": { "concedes": true } })
}

fn for_review(rule: &str) -> Value {
    json!({ "verdict": "review", "warnings": [finding(rule)], "signals": { "reason": "trust me" } })
}

/// The coder has been asked once, and has kept its work.
fn doubted(mut run: Played, rule: &str) -> Played {
    run.play(Repair, for_review(rule)).play(Repair, for_review(rule));
    run
}

#[test]
fn it_plays_on_a_task_on_a_doubt_and_when_it_is_named() {
    let is_challenged = |mut run: Played| matches!(run.step(), Step::Play(next) if next.kind == Challenge);
    let played = |mut run: Played| {
        run.play(Repair, json!({}));
        run
    };
    assert!(is_challenged(played(named())));
    assert!(is_challenged(played(repair(with(usual(), json!({ "task": {} }))))));
    assert!(is_challenged(doubted(repair(usual()), "copied-literal")));
    assert!(!is_challenged(played(repair(usual()))));
    assert!(!is_challenged(doubted(repair(usual()), "test-changed")));
    assert!(!is_challenged(played(repair(
        json!({ "task": {}, "challenge": { "off": true, "usual": { "name": "claude" } } })
    ))));
}

#[test]
fn the_work_and_the_tests_that_exposed_it_are_one_commit_after_two_challenges_at_most() {
    let mut run = named();
    run.play(Repair, json!({})).play(Challenge, exposes()).play(Mend, json!({}));
    assert!(run.prompt.contains("test_small") && run.prompt.contains("turns [2]"), "{}", run.prompt);
    run.play(Challenge, exposes());
    assert!(run.prompt.contains("turns [1, 2, 3]"), "{}", run.prompt);
    run.play(Mend, json!({})).play(Conclusion, json!({}));
    assert_eq!((run.finish().result, run.commits()), (RunResult::Passed, vec![Conclusion]));
    assert_eq!(terms(&run.state, run.turn()).commit.trailers[1].1, "mended");
}

#[test]
fn a_concession_settles_a_point_fix_and_nothing_else_does() {
    for (script, result) in [
        (concedes(), RunResult::Passed),
        (json!({ "idle": true }), RunResult::Review),
        (json!({ "mishap": "outOfTime" }), RunResult::Review),
        (with(foul(), json!({ "signals": { "concedes": true } })), RunResult::Review),
    ] {
        let mut run = doubted(repair(usual()), "copied-literal");
        run.play(Challenge, script.clone());
        assert!(
            run.prompt.contains("It is copied-literal.") && !run.prompt.contains("trust me"),
            "{}",
            run.prompt
        );
        assert_eq!(run.play(Conclusion, json!({})).finish().result, result, "{script}");
    }
    let mut run = doubted(named(), "test-changed");
    assert_eq!(
        run.play(Challenge, concedes()).play(Conclusion, json!({})).finish().result,
        RunResult::Review
    );
    assert_eq!(run.state.results.reviews.len(), 1);
}

#[test]
fn a_challenger_that_comes_to_nothing_costs_the_coder_nothing() {
    let passes = json!({ "verdict": "notYet", "shortfalls": [finding("new-test-passes")] });
    for script in [json!({ "mishap": "agentFailed" }), json!({ "mishap": "capReached" }), foul(), passes] {
        let mut run = named();
        run.play(Repair, json!({ "cost": 2.0 }))
            .play(Challenge, with(script, json!({ "cost": 0.5 })))
            .play(Conclusion, json!({}));
        assert_eq!(
            (run.finish().result, run.turn().after.clone()),
            (RunResult::Passed, run.state.turns[0].after.clone())
        );
        assert_eq!(
            run.state.results.challenge_usage.unwrap().cost_usd,
            run.state.turns[1].usage.and(Some(0.5))
        );
    }
}

#[test]
fn a_stopped_challenge_is_played_again() {
    named().play(Repair, json!({})).play(Challenge, json!({ "mishap": null })).play(Challenge, concedes());
}

#[test]
fn a_disputed_test_is_taken_out_and_the_work_is_for_review() {
    let mut run = named();
    run.play(Repair, json!({})).play(Challenge, exposes());
    run.play(Mend, with(not_yet(), json!({ "idle": true, "signals": { "dispute": "not asked for" } })));
    let outcome = run.play(Withdrawal, json!({})).play(Conclusion, json!({})).finish();
    assert_eq!((outcome.result, run.commits()), (RunResult::Review, vec![Conclusion]));
    let [reason] = &run.state.results.reviews[..] else { panic!("{}", outcome.message) };
    assert!(reason.message.contains("test_small") && reason.message.contains("not asked for"));
}

#[test]
fn a_fault_that_is_not_mended_commits_nothing_unless_the_user_overrules() {
    let mut run = named();
    run.play(Repair, not_yet())
        .play(Repair, json!({}))
        .play(Challenge, exposes())
        .play(Mend, not_yet())
        .play(Mend, foul());
    assert_eq!((run.finish().result, run.commits()), (RunResult::NotAccepted, vec![]));
    assert_eq!(run.overrule(4, &["test_small"]).finish().message, "You overruled the call on turn 4.");
    assert!(run.state.provisional_turns().is_empty());
}

#[test]
fn a_conclusion_that_is_refused_goes_back_to_the_coder() {
    let mut run = named();
    run.play(Repair, json!({})).play(Challenge, exposes()).play(Mend, json!({})).play(Challenge, concedes());
    run.play(Conclusion, not_yet()).play(Mend, json!({}));
    assert!(run.prompt.contains("not as a whole"));
    assert_eq!(run.play(Conclusion, json!({})).finish().result, RunResult::Passed);
    assert_eq!(terms(&run.state, run.turn()).commit.trailers[1].1, "mended");
}

#[test]
fn a_task_that_is_played_as_a_match_is_challenged_at_its_end() {
    let options = with(usual(), json!({ "task": {} }));
    let mut run = Played::new(json!({ "type": "pair", "items": ["add"] }), json!({ "options": options }));
    run.play(Red, json!({})).play(Green, json!({})).play(Challenge, exposes()).play(Mend, json!({}));
    run.play(Challenge, concedes()).play(Conclusion, json!({}));
    assert!(matches!(run.step(), Step::CheckTask));
    assert_eq!(run.commits(), [Red, Green, Conclusion]);
}

#[test]
fn the_coders_own_agent_stands_in_once_for_one_of_umpires_choice_that_fails() {
    let options = with(usual(), json!({ "task": {} }));
    let mut run = Played::new(json!({ "type": "repair", "task": "Add" }), json!({ "options": options }));
    let fails = json!({ "mishap": "agentFailed" });
    run.play(Repair, json!({}))
        .play(Challenge, fails.clone())
        .play(Challenge, fails)
        .play(Conclusion, json!({}));
    let agents: Vec<_> = run.state.turns.iter().map(|turn| turn.agent.as_str()).collect();
    assert_eq!(agents, ["Hermes", "Claude Code", "Hermes", "Umpire"]);
}

#[test]
fn the_usual_challenger_is_another_vendors_and_never_a_script() {
    let spec = repair(json!({})).state.spec;
    for (coder, installed, expected) in [
        ("hermes", "hermes claude", Some("claude")),
        ("claude", "claude amp", Some("claude")),
        ("acp:mine", "claude", Some("acp:mine")),
        ("cmd:script", "claude", None),
        ("me", "claude", None),
    ] {
        let chosen =
            usual_challenger(&spec, &AgentChoice::named(coder), |agent| installed.contains(&agent.name));
        assert_eq!(chosen.map(|agent| agent.name).as_deref(), expected, "{coder}");
    }
}
