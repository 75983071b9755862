//! Teams: repair, in which the Lead's jobs are played one after another before its work is judged.

use umpire_referee::Verdict;

use super::Step;
use super::repair::ends_a_round;
use crate::model::{Assignment, Role, RunState, Turn, TurnKind};

pub(crate) const LEAD: &str = "Lead";
/// A Lead that only ever delegates must still come to a call.
pub(crate) const MOST_DELEGATIONS_A_ROUND: usize = 20;
/// After this many fouls at one job, the Lead hears of them and decides.
const TRIES_AT_A_JOB: u32 = 2;

pub(super) fn next_worker(state: &RunState) -> Option<Step> {
    let job = state.delegations.iter().find(|job| job.done_in.is_none())?;
    let finished = state.delegations.iter().filter_map(|job| job.done_in).max().unwrap_or(0);
    let tries = state.live_turns().rev().take_while(|turn| turn.number > finished.max(job.asked_in));
    let attempt = tries.filter(|turn| turn.uncharged.is_none()).count() as u32 + 1;
    Some(Step::Play(Assignment {
        player: job.role.player().into(),
        kind: job.role.turn_kind(),
        item: None,
        attempt,
    }))
}

/// Whether the worker's turn that was just settled is the last at its job.
pub(crate) fn is_delegation_over(state: &RunState) -> bool {
    state.turns.last().is_some_and(|turn| {
        let is_foul = turn.verdict() == Some(Verdict::Foul);
        turn.uncharged.is_none() && (!is_foul || turn.assignment.attempt >= TRIES_AT_A_JOB)
    })
}

/// Whether QA left a test failing. With a Coder's job behind it, that is only work done test first.
pub(crate) fn goes_back_to_the_lead(state: &RunState, turn: &Turn) -> bool {
    let coder_follows = state.delegations.iter().any(|job| {
        job.role == Role::Coder
            && job.asked_in < turn.number
            && job.done_in.is_none_or(|done| done > turn.number)
    });
    turn.kind() == TurnKind::Qa && turn.verdict() == Some(Verdict::NotYet) && !coder_follows
}

pub(crate) fn delegations_this_round(state: &RunState) -> usize {
    let last_round = state.live_turns().rfind(|turn| ends_a_round(state, turn)).map_or(0, |turn| turn.number);
    state.delegations.iter().filter(|job| job.asked_in > last_round).count()
}
