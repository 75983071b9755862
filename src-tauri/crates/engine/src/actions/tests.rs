use serde_json::json;

use super::*;
use crate::model::{RunEvent, Situation, TurnKind};
use crate::policy::played::{Played, not_yet};

fn repair(more: serde_json::Value) -> Played {
    Played::new(json!({ "type": "repair", "task": "Add", "agent": { "name": "cmd:a" } }), more)
}

fn end(run: &mut Played) {
    let outcome = run.finish();
    run.record(RunEvent::Finished { outcome });
}

fn described(run: &Played, around: &Circumstances) -> RunState {
    let mut state = run.state.clone();
    describe(&mut state, around);
    state
}

#[test]
fn the_window_is_told_of_controls_and_not_of_commands() {
    for (terminal, window) in [
        ("Commit them, then `umpire resume k3f9`.", Some("Commit them, then “Resume”.")),
        ("Run `umpire resume k3f9` in a terminal, or open the run in the window.", Some("Choose “Resume”.")),
        (
            "Settle that, then run `umpire loop` again.",
            Some("Settle that, then choose “Start the loop” again."),
        ),
        ("`umpire worktree k3f9 keep` keeps the branch.", Some("“Keep branch” keeps the branch.")),
        ("Overrule it first. `umpire show k3f9` lists its turns.", Some("Overrule it first.")),
        ("`umpire runs` lists them.", None),
        ("Wait for it, stop it, or add --worktree.", Some("Wait for it, stop it, or add a worktree.")),
        ("Mend `node --test`, or a--test.", Some("Mend `node --test`, or a--test.")),
        (
            "To allow it:\n  umpire rules allow 'ls *'\n  umpire resume k3f9",
            Some("Choose “Resume”, and answer the request when it comes again."),
        ),
    ] {
        assert_eq!(next_step_for_window(terminal).as_deref(), window);
    }
}

#[test]
fn advice_lasts_only_while_it_can_be_followed() {
    let mut run = repair(json!({}));
    run.play(TurnKind::Repair, not_yet()).play(TurnKind::Repair, not_yet());
    end(&mut run);
    let free = described(&run, &Circumstances::default());
    assert!(free.outlook.advice.unwrap().contains("more rounds with “Try again”"));
    assert_eq!(free.turns[0].actions, [TurnAction::Overrule, TurnAction::Rewind]);

    let busy = described(&run, &Circumstances { is_workspace_busy: true, ..Circumstances::default() });
    assert!(busy.outcome.unwrap().next_step.unwrap().starts_with("Another run is working"));
    assert!(!busy.outlook.offers(RunAction::Resume) && busy.outlook.offers(RunAction::NewRun));
    assert_eq!(busy.turns[0].actions, []);
}

#[test]
fn an_overruled_failure_has_not_passed() {
    let mut run = repair(json!({}));
    run.play(TurnKind::Repair, not_yet());
    run.apply(json!({ "type": "overruled", "turn": 1, "base": { "tree": "t" } }));
    end(&mut run);
    assert_eq!(described(&run, &Circumstances::default()).outlook.situation, Situation::Overruled);
}

#[test]
fn rounds_are_numbered_through_more_tries_and_a_rewind() {
    let mut run = repair(json!({}));
    run.play(TurnKind::Repair, not_yet()).play(TurnKind::Repair, not_yet());
    run.record(RunEvent::TriesGranted).play(TurnKind::Repair, not_yet()).rewind(3);
    run.play(TurnKind::Repair, not_yet());
    assert_eq!(run.state.turns.iter().map(|turn| turn.round).collect::<Vec<_>>(), [1, 2, 3, 4]);
}

#[test]
fn only_the_time_at_work_counts() {
    let mut state = repair(json!({})).state;
    let (start, before) = (state.updated_at, state.worked_ms);
    let stopped = || RunEvent::Finished { outcome: Outcome::new(RunResult::Stopped, "") };
    for (at, event) in [
        (10, RunEvent::Paused { reason: String::new(), until: None }),
        (1000, RunEvent::Resumed),
        (1020, stopped()),
        (2000, RunEvent::TriesGranted),
        (2100, RunEvent::Resumed),
        // Its process died at 2130.
        (5000, RunEvent::WorkStopped { at: start + 2130 }),
        (5500, RunEvent::Resumed),
        // Its children waited for the user.
        (5540, RunEvent::WorkStopped { at: start + 5540 }),
        (7000, RunEvent::WorkWentOn),
        (7050, stopped()),
    ] {
        state.apply(start + at, event);
    }
    assert_eq!((state.worked_ms - before, state.is_working), (10 + 20 + 30 + 40 + 50, false));
}

#[test]
fn a_cost_that_only_the_challenger_reported_is_no_total() {
    let mut run = repair(json!({}));
    run.play(TurnKind::Repair, not_yet()).play(TurnKind::Repair, not_yet());
    let paid = umpire_agents::TurnUsage { cost_usd: Some(0.25), ..Default::default() };
    run.state.turns[1].usage = Some(paid);
    let words =
        |state: &RunState| crate::narrator::cost_words(state.usage().cost_usd, state.is_cost_partial());
    assert_eq!(words(&run.state), "at least $0.25");
    run.state.turns[0].usage = Some(paid);
    assert_eq!(words(&run.state), "$0.50");
    assert_eq!(crate::model::own_cost(paid, Some(paid)), None);
}
