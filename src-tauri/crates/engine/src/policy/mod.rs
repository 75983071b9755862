//! The ways of working. A policy only answers what comes next, given the run so far, and does no I/O.

mod pair;
mod repair;
pub(crate) mod results;
mod team;
#[cfg(test)]
mod tests;

pub(crate) use pair::{PLAYER_ONE, PLAYER_TWO, behaviour, commit_subject};
pub(crate) use team::{
    LEAD, MOST_DELEGATIONS_A_ROUND, delegations_this_round, goes_back_to_the_lead, is_delegation_over,
};

use crate::model::{Assignment, Outcome, RunEvent, RunResult, RunState, Turn, TurnKind, Work};

#[derive(Debug)]
pub(crate) enum Step {
    Play(Assignment),
    Decide(Decision),
    Record(RunEvent),
    Finish(Outcome),
    /// These go by the plan's files, which a policy cannot read.
    Loop(crate::model::PlanWork),
    Converse(crate::model::PlanningWork),
}

/// Something that is the user's to decide.
#[derive(Debug, PartialEq)]
pub(crate) enum Decision {
    KnownFailures,
    Checklist { items: Vec<String> },
    TestCommand { proposed: Option<String> },
    Dispute { turn: u32 },
    ExpiredApproval,
    OutOfTries { turn: u32 },
}

pub(crate) fn next_step(state: &RunState) -> Step {
    let refused = state.live_turns().next_back().filter(|turn| turn.call.is_some() && !turn.is_accepted());
    if let Some(turn) = refused.filter(|turn| turn.number > state.answered_at && !turn.kind().is_extra()) {
        if turn.signals.dispute.is_some() && !turn.was_asked() {
            return Step::Decide(Decision::Dispute { turn: turn.number });
        }
        if turn.approval_expired {
            return Step::Decide(Decision::ExpiredApproval);
        }
    }
    if state.spec.options.stop_on_repeat && is_stuck(state) {
        let message = "Stuck: the same change failed in the same way three times.";
        return Step::Finish(Outcome::new(RunResult::NotAccepted, message).next("Follow up with a hint."));
    }
    if state.merging.is_some() {
        return next_merge_try(state);
    }
    match &state.spec.work {
        Work::Repair(_) => team::next_worker(state).unwrap_or_else(|| repair::next_step(state)),
        Work::Pair(work) => pair::next_step(state, work),
        Work::Plan(work) => Step::Loop(work.clone()),
        Work::Planning(work) => Step::Converse(work.clone()),
    }
}

/// The name under which Umpire plays the first try at a merge.
pub(crate) const UMPIRE: &str = "Umpire";

fn next_merge_try(state: &RunState) -> Step {
    let began_after = state.merging.as_ref().map_or(0, |merging| merging.after_turn);
    let is_merged = state.live_turns().any(|turn| turn.number > began_after && turn.call.is_some());
    let play = |player: &str, attempt| {
        Step::Play(Assignment { player: player.into(), kind: TurnKind::Merge, item: None, attempt })
    };
    if !is_merged {
        return play(UMPIRE, 1);
    }
    let used = charged_tries(state).filter(|turn| turn.assignment.player != UMPIRE).count() as u32;
    if used < state.spec.rounds {
        return play(&state.players[0].name, used + 1);
    }
    let message =
        "It passes alone, but not together with what the branch has gained since. Nothing was merged.";
    Step::Finish(
        Outcome::new(RunResult::NotAccepted, message)
            .next(format!("Grant more rounds with `umpire resume {}`.", state.id)),
    )
}

/// Whether the last three tries left the same tree and were refused for the same reasons.
pub(crate) fn is_stuck(state: &RunState) -> bool {
    fn failure(turn: &Turn) -> Option<impl PartialEq> {
        let call = turn.call.as_ref().filter(|_| !turn.is_accepted())?;
        Some((turn.kind(), &turn.after, call.verdict(), &call.failing))
    }
    let tries: Vec<_> = charged_tries(state)
        .filter(|turn| !turn.handed_off && !turn.kind().is_workers())
        .take(3)
        .map(failure)
        .collect();
    tries.len() == 3 && tries.iter().all(|failure| failure.is_some() && *failure == tries[0])
}

/// The turns that count against the tries that the user last granted, newest first.
fn charged_tries(state: &RunState) -> impl Iterator<Item = &Turn> {
    let granted = state.live_turns().rev().take_while(|turn| turn.number > state.tries_granted_at);
    granted.filter(|turn| turn.uncharged.is_none())
}

pub(crate) fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
