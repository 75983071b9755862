//! What stops any way of working: a dispute, an approval that came too late, and a player that repeats itself.

use super::{Decision, Policy, Step, Surroundings, challenge};
use crate::model::{Outcome, RunResult, RunState, Turn, TurnKind};

pub(super) struct Attention;

impl Policy for Attention {
    fn next_step(&self, state: &RunState, _: &Surroundings) -> Option<Step> {
        if let Some(turn) = open_dispute(state) {
            let red = state.live_turns().rfind(|turn| turn.is_accepted());
            let written_in = red.filter(|turn| turn.played_as() == TurnKind::Red).map(|turn| turn.number);
            return Some(Step::Decide(Decision::Dispute { turn: turn.number, written_in }));
        }
        if unanswered(state).is_some_and(|turn| turn.approval_expired) {
            return Some(Step::Decide(Decision::ExpiredApproval));
        }
        (state.spec.options.stop_on_repeat && super::results::is_stuck(state)).then(|| {
            let message = "Stuck: the same change failed in the same way three times.";
            Step::Finish(Outcome::new(RunResult::NotAccepted, message).next("Follow up with a hint."))
        })
    }
}

/// The last turn, if it was refused and the user has said nothing since.
fn unanswered(state: &RunState) -> Option<&Turn> {
    let refused = state.live_turns().next_back().filter(|turn| turn.call.is_some() && !turn.is_accepted());
    let answered_at = state.progress.answered_at.max(state.progress.followed_up_at);
    refused.filter(|turn| turn.number > answered_at && !turn.kind().is_extra())
}

/// The turn whose dispute waits for the user.
pub(crate) fn open_dispute(state: &RunState) -> Option<&Turn> {
    let disputes = |turn: &&Turn| turn.signals.dispute.is_some() && !turn.was_asked();
    unanswered(state).filter(|turn| disputes(turn) && challenge::disputed(state).is_none())
}
