use serde_json::json;

use super::refusal_of_job;
use crate::model::TurnKind::{Code, Qa, Repair};
use crate::policy::Step;
use crate::policy::played::{Played, foul, not_yet};

/// In the Lead's first turn, with these jobs given.
fn delegating(roles: &[&str]) -> Played {
    let mut run = Played::new(json!({ "type": "repair", "task": "Add", "team": {} }), json!({}));
    assert!(refusal_of_job(&run.state).is_some());
    let Step::Play(assignment) = run.step() else { panic!() };
    run.begin_turn(assignment);
    for role in roles {
        assert_eq!(refusal_of_job(&run.state), None);
        run.apply(json!({ "type": "delegated", "role": role, "task": format!("Job of {role}") }));
    }
    run
}

#[test]
fn jobs_are_played_in_order_and_the_lead_hears_of_each() {
    let mut run = delegating(&["qa", "coder"]);
    run.finish_turn(&json!({})).play(Qa, not_yet());
    assert!(run.prompt.contains("Job of qa") && run.prompt.contains("Change no production code"));
    run.play(Code, json!({ "signals": { "summary": "Coded." } })).play(Repair, json!({}));
    assert!(run.prompt.contains("Coder reports: Coded."), "{}", run.prompt);
    assert_eq!((run.turn().assignment.attempt, run.commits()), (1, vec![Repair]));
}

#[test]
fn a_worker_gets_two_tries_and_a_failing_test_of_qas_costs_a_round() {
    let mut run = delegating(&["coder", "qa"]);
    run.finish_turn(&json!({}))
        .play(Code, foul())
        .play(Code, foul())
        .play(Qa, not_yet())
        .play(Repair, json!({}));
    assert_eq!(run.turn().assignment.attempt, 2);
}

#[test]
fn the_jobs_of_a_lead_that_was_stopped_or_rewound_are_gone() {
    delegating(&["coder"]).finish_turn(&json!({ "mishap": null })).play(Repair, json!({}));
    let mut run = delegating(&["coder"]);
    run.finish_turn(&json!({}))
        .play(Code, json!({}))
        .rewind(2)
        .play(Code, json!({}))
        .rewind(1)
        .play(Repair, json!({}));
    assert!(run.state.progress.team.delegations.is_empty());
}
