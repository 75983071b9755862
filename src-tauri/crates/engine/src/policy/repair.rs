//! Repair: feed the failure back until the command passes.

use super::{Step, charged_tries, count, goes_back_to_the_lead};
use crate::model::{Assignment, Outcome, RunEvent, RunResult, RunState, Turn, TurnKind};
use crate::narrator::listed;

pub(super) fn next_step(state: &RunState) -> Step {
    let player = &state.players[0];
    let play =
        |kind, attempt| Step::Play(Assignment { player: player.name.clone(), kind, item: None, attempt });
    let turns: Vec<_> = state.live_turns().filter(|turn| turn.number > state.followed_up_at).collect();
    let is_round = |turn: &&Turn| ends_a_round(state, turn);
    let rounds = turns.iter().copied().filter(is_round).count();
    let last_round = turns.iter().copied().rfind(is_round);

    let Some(done) = last_round.filter(|turn| turn.is_accepted() || turn.call.is_none()) else {
        let used = charged_tries(state).filter(is_round).count() as u32;
        if used < state.spec.rounds {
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
        return Step::Finish(Outcome::new(
            RunResult::NotVerified,
            "Finished, not verified: no test command was given.",
        ));
    };
    if player.has_memory
        && state.spec.options.task.is_none()
        && !done.overruled
        && turns.last().is_some_and(|turn| turn.number == done.number)
    {
        return play(TurnKind::Closing, 1);
    }
    if done.overruled {
        return Step::Finish(Outcome::new(
            RunResult::Passed,
            format!("You overruled the call on turn {}.", done.number),
        ));
    }
    let mut message = format!("Passed after {}: `{command}`.", count(rounds, "round"));
    if state.baseline.as_ref().is_some_and(|baseline| baseline.passed) {
        message.push_str(" It already passed before the agent began.");
    }
    let still_failing = done.call.as_ref().map_or(&[][..], |call| &call.failing);
    if !still_failing.is_empty() {
        message.push_str(&format!(" Still failing, as you accepted: {}.", listed(still_failing.iter())));
    }
    Step::Finish(Outcome::new(RunResult::Passed, message))
}

/// In a team a round ends when the Lead delegates nothing, or when a test of QA's fails.
pub(super) fn ends_a_round(state: &RunState, turn: &Turn) -> bool {
    match turn.kind() {
        _ if turn.uncharged.is_some() && !turn.overruled => false,
        TurnKind::Repair => !turn.handed_off || turn.call.is_some(),
        _ => goes_back_to_the_lead(state, turn),
    }
}
