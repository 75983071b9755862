//! Repair: feed the failure back until the command passes.

use umpire_referee::{Call, CallRule};

use super::results::for_review;
use super::{Step, charged_tries, count, goes_back_to_the_lead};
use crate::model::{Assignment, Outcome, RunEvent, RunResult, RunState, Turn, TurnKind};
use crate::narrator::listed;

pub(super) fn next_step(state: &RunState) -> Step {
    let player = &state.players[0];
    let play =
        |kind, attempt| Step::Play(Assignment { player: player.name.clone(), kind, item: None, attempt });
    let turns: Vec<_> = state.turns_at_task().collect();
    let is_round = |turn: &&Turn| ends_a_round(state, turn);
    let rounds = turns.iter().copied().filter(is_round).count();
    let last_round = turns.iter().copied().rfind(is_round);

    let Some(done) = last_round.filter(|turn| turn.is_accepted() || turn.call.is_none()) else {
        let used = charged_tries(state).filter(is_round).count() as u32;
        if used < state.spec.rounds && !has_nothing_to_do(state) {
            return play(TurnKind::Repair, used + 1);
        }
        let why = last_round.and_then(|turn| turn.call.as_ref()).map_or("", |call| &call.summary);
        let message = format!("Not accepted after {}. {why}", count(rounds, "round"));
        let next = format!(
            "Read the log, then follow up with a hint, or grant more rounds with `umpire resume {}`.",
            state.id
        );
        return Step::Finish(Outcome::new(RunResult::NotAccepted, message.trim_end()).next(next));
    };
    // A message typed during the last round would otherwise never be read.
    if !state.messages.is_empty() {
        return Step::Record(RunEvent::FollowUp { text: state.messages.join("\n\n"), images: Vec::new() });
    }
    let Some(command) = &state.spec.test_command else {
        let unverified =
            Outcome::new(RunResult::NotVerified, "Finished, not verified: no test command was given.");
        return Step::Finish(for_review(state, "Finished without a test command.").unwrap_or(unverified));
    };
    let has_played = |kind| turns.iter().any(|turn| turn.number > done.number && turn.kind() == kind);
    let call = done.call.as_ref().filter(|_| !done.overruled);
    if call.is_some_and(|call| call.accepted() && !call.mutants.alive.is_empty())
        && turns.last().is_some_and(|turn| turn.number == done.number)
    {
        return play(TurnKind::Strengthen, 1);
    }
    if player.has_memory
        && state.spec.options.task.is_none()
        && !done.overruled
        && !has_played(TurnKind::Closing)
        && !has_played(TurnKind::Merge)
    {
        return play(TurnKind::Closing, 1);
    }
    let rounds = count(rounds, "round");
    let (result, mut message) = match () {
        () if done.overruled => {
            (RunResult::Passed, format!("You overruled the call on turn {}.", done.number))
        }
        () if !state.reviews.is_empty() => (RunResult::Review, format!("`{command}` passes after {rounds}.")),
        () if call.is_some_and(Call::lacks_evidence) && done.changed_nothing() => {
            (RunResult::NotVerified, "Finished, not verified: the follow-up changed nothing.".into())
        }
        () if call.is_some_and(Call::lacks_evidence) => (
            RunResult::NotVerified,
            format!(
                "Finished after {rounds}, not verified: nothing that `{command}` passes now failed before."
            ),
        ),
        () => (RunResult::Passed, format!("Passed after {rounds}: `{command}`.")),
    };
    if let Some(call) = call.filter(|call| !call.failing.is_empty()) {
        message.push_str(&format!(" Still failing, as you accepted: {}.", listed(call.failing.iter())));
    }
    Step::Finish(for_review(state, &message).unwrap_or_else(|| Outcome::new(result, message)))
}

/// A player that was told that it changed nothing, with no test failing, and again changes nothing, is at its end.
fn has_nothing_to_do(state: &RunState) -> bool {
    let is_idle = |turn: &&Turn| {
        turn.call.as_ref().is_some_and(|call| call.lacks_evidence() && call.cites(CallRule::NoChange))
    };
    charged_tries(state).take_while(is_idle).count() >= 2
}

/// In a team a round ends when the Lead delegates nothing, or when a test of QA's fails.
pub(super) fn ends_a_round(state: &RunState, turn: &Turn) -> bool {
    match turn.kind() {
        _ if turn.uncharged.is_some() && !turn.overruled => false,
        TurnKind::Repair => !turn.handed_off || turn.call.is_some(),
        _ => goes_back_to_the_lead(state, turn),
    }
}
