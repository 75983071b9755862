//! What stops any way of working: a dispute, an approval that came too late, and a player that repeats itself.

use super::{Decision, Policy, Step, Surroundings, challenge};
use crate::model::{Outcome, RunResult, RunState, TurnKind};

pub(super) struct Attention;

impl Policy for Attention {
    fn next_step(&self, state: &RunState, _: &Surroundings) -> Option<Step> {
        let refused =
            state.live_turns().next_back().filter(|turn| turn.call.is_some() && !turn.is_accepted());
        let answered_at = state.progress.answered_at.max(state.progress.followed_up_at);
        if let Some(turn) = refused.filter(|turn| turn.number > answered_at && !turn.kind().is_extra()) {
            if turn.signals.dispute.is_some() && !turn.was_asked() && challenge::disputed(state).is_none() {
                let red = state.live_turns().rfind(|turn| turn.is_accepted());
                let written_in = red.filter(|turn| turn.played_as() == TurnKind::Red).map(|turn| turn.number);
                return Some(Step::Decide(Decision::Dispute { turn: turn.number, written_in }));
            }
            if turn.approval_expired {
                return Some(Step::Decide(Decision::ExpiredApproval));
            }
        }
        (state.spec.options.stop_on_repeat && super::results::is_stuck(state)).then(|| {
            let message = "Stuck: the same change failed in the same way three times.";
            Step::Finish(Outcome::new(RunResult::NotAccepted, message).next("Follow up with a hint."))
        })
    }
}
