use serde_json::{Value, json};

use super::ranking::ranked;
use crate::model::{Measure, Outcome, RunEvent, RunResult, WorktreeEnd};
use crate::policy::played::{Played, with};
use crate::policy::{Child, ChildStep, Step};

const RUNS: [&str; 2] = ["child-1", "child-2"];

/// With both attempts running, which are also returned.
fn racing(options: Value) -> (Played, Vec<Played>) {
    let work = json!({ "type": "race", "task": "Add", "agents": [{ "name": "hermes" }, { "name": "claude", "model": "opus" }] });
    let (mut race, mut attempts) = (Played::new(work, json!({ "options": options })), Vec::new());
    while let Step::Child(ChildStep::Start { id, spec }) = race.step() {
        assert!(spec.options.worktree && spec.options.land.is_none());
        attempts.push(Played::of(&id, *spec));
        race.around.children.insert(id, Child::Running);
    }
    (race, attempts)
}

fn measure(run: &str, parts: Value) -> Measure {
    let usual = json!({
        "run": run, "result": "passed", "message": "", "rivals": [], "mutantsKilled": 0, "mutantsAlive": 0, "lines": 5, "usage": {},
    });
    serde_json::from_value(with(usual, parts)).unwrap()
}

/// Both attempts have ended so, and are ranked.
fn ended(options: Value, results: [RunResult; 2]) -> Played {
    let (mut race, attempts) = racing(options);
    for ((run, attempt), result) in RUNS.iter().zip(attempts).zip(results) {
        assert!(matches!(race.step(), Step::Wait));
        race.around.children.insert(run.to_string(), attempt.into_ended(Outcome::new(result, "It ended.")));
    }
    assert!(matches!(race.step(), Step::Child(ChildStep::Measure { .. })));
    let measures =
        RUNS.iter().zip(results).map(|(run, result)| measure(run, json!({ "result": result }))).collect();
    race.record(RunEvent::AttemptsMeasured { measures });
    race
}

/// As a new process finds them.
fn reopen(race: &mut Played) {
    for child in race.around.children.values_mut() {
        if let Child::Ended { state, .. } = child.clone() {
            *child = Child::Found(state);
        }
    }
    race.record(RunEvent::Resumed);
}

fn resumed(race: &mut Played) -> (String, Vec<RunEvent>) {
    match race.step() {
        Step::Child(ChildStep::Resume { run, events }) => (run, events),
        step => panic!("{step:?}"),
    }
}

#[test]
fn each_measure_decides_only_where_those_before_it_are_equal() {
    let rivals = |passed: usize, failed: usize| json!([{ "rival": "", "tests": { "passed": vec![""; passed], "failed": vec![""; failed] } }]);
    let (worse, better) = (
        [
            json!({ "result": "review" }),
            json!({ "rivals": rivals(5, 1) }),
            json!({ "mutantsKilled": 6, "mutantsAlive": 1 }),
            json!({ "lines": 9 }),
            json!({ "usage": { "costUsd": 2.0 } }),
        ],
        [
            json!({}),
            json!({ "rivals": rivals(1, 0) }),
            json!({ "mutantsKilled": 2 }),
            json!({ "lines": 3 }),
            json!({ "usage": { "costUsd": 1.0 } }),
        ],
    );
    let reasons = [
        "is accepted, where Attempt 1 (Hermes) is for review",
        "passes 1 of 1 of its rivals' tests, where Attempt 1 (Hermes) passes 5 of 6",
        "kills 2 of 2 mutants, where Attempt 1 (Hermes) kills 6 of 7",
        "changes 3 lines outside the tests, where Attempt 1 (Hermes) changes 9",
        "cost $1.00, where Attempt 1 (Hermes) cost $2.00",
    ];
    for (index, reason) in reasons.iter().enumerate() {
        let of = |own: &[Value; 5], later: &[Value; 5]| {
            later[index + 1..].iter().cloned().fold(own[index].clone(), with)
        };
        let measures = vec![measure(RUNS[0], of(&worse, &better)), measure(RUNS[1], of(&better, &worse))];
        let mut race = racing(json!({})).0;
        race.record(RunEvent::AttemptsMeasured { measures });
        assert_eq!(race.state.race.why, Some(format!("Attempt 2 (Claude Code, opus) won: it {reason}.")));
    }
}

#[test]
fn tests_that_do_not_apply_count_for_nobody() {
    let unloadable = json!({ "rivals": [{ "rival": "", "tests": { "notApplying": ["a", "b"] } }] });
    let passing = json!({ "rivals": [{ "rival": "", "tests": { "passed": ["c"] } }], "lines": 6 });
    assert_eq!(ranked(vec![measure("two", passing), measure("one", unloadable)])[0].run, "one");
}

#[test]
fn a_challengers_cost_does_not_stand_for_a_coder_that_reports_none() {
    let silent = json!({ "usage": { "costUsd": 0.1 }, "challengeUsage": { "costUsd": 0.1 } });
    let reporting = json!({ "usage": { "costUsd": 1.0 } });
    assert_eq!(ranked(vec![measure("two", silent), measure("one", reporting)])[0].run, "one");
}

#[test]
fn one_attempts_failure_stops_nobody() {
    for result in [RunResult::Failed, RunResult::NeedsPerson, RunResult::Stopped] {
        let outcome = ended(json!({}), [result, RunResult::Passed]).finish();
        assert!(
            outcome.result == RunResult::Passed && outcome.message.starts_with("Attempt 2"),
            "{outcome:?}"
        );
    }
}

#[test]
fn only_an_accepted_winner_lands_by_itself_and_the_user_may_land_another() {
    let land = || json!({ "land": "merge" });
    let (run, events) = resumed(&mut ended(land(), [RunResult::Review, RunResult::Passed]));
    assert!(run == RUNS[1] && matches!(events[..], [RunEvent::LandingRequested { is_automatic: true, .. }]));
    for result in [RunResult::Review, RunResult::NotVerified] {
        let mut race = ended(land(), [result, result]);
        assert!(race.finish().next_step.unwrap().starts_with("Only an accepted winner"));
        reopen(&mut race);
        race.record(RunEvent::AttemptPicked { run: Some(RUNS[1].into()), end: Some(WorktreeEnd::Squash) });
        let (run, events) = resumed(&mut race);
        assert!(
            run == RUNS[1] && matches!(events[..], [RunEvent::LandingRequested { is_automatic: false, .. }])
        );
    }
}

#[test]
fn the_others_keep_their_branches_once_one_has_landed() {
    let mut race = ended(json!({ "land": "merge" }), [RunResult::Passed, RunResult::NotAccepted]);
    let mut winner = racing(json!({})).1.remove(0);
    winner.record(RunEvent::WorktreeEnded { end: WorktreeEnd::Merge, commit: None });
    race.around.children.insert(RUNS[0].into(), winner.into_ended(Outcome::new(RunResult::Passed, "")));
    assert!(
        matches!(race.step(), Step::Child(ChildStep::EndWorktree { run, end: WorktreeEnd::Keep }) if run == RUNS[1])
    );
    assert_eq!(race.state.race.landed.as_deref(), Some(RUNS[0]));
}

#[test]
fn a_resume_goes_on_with_all_that_have_not_passed() {
    let (mut race, mut attempts) = racing(json!({}));
    race.around.children.insert(RUNS[1].into(), attempts.remove(1).into_found());
    race.around
        .children
        .insert(RUNS[0].into(), attempts.remove(0).into_ended(Outcome::new(RunResult::Passed, "")));
    reopen(&mut race);
    assert_eq!(resumed(&mut race).0, RUNS[1]);

    let mut race = ended(json!({}), [RunResult::NotAccepted, RunResult::Failed]);
    assert_eq!(race.finish().result, RunResult::NotAccepted);
    race.record(RunEvent::TriesGranted);
    reopen(&mut race);
    assert!(
        matches!(resumed(&mut race), (run, events) if run == RUNS[0] && matches!(events[..], [RunEvent::TriesGranted]))
    );
}

#[test]
fn a_message_goes_to_those_that_are_running_or_stays_undelivered() {
    let (mut race, _) = racing(json!({}));
    assert!(matches!(race.say("Hurry").step(), Step::Child(ChildStep::Tell { runs, .. }) if runs == RUNS));
    let mut race = ended(json!({}), [RunResult::Passed; 2]);
    race.say("Too late").finish();
    assert_eq!(race.state.progress.message_texts(), ["Too late"]);
}
