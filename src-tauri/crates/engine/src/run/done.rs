//! Gathers what decides whether a turn that passes its tests has done its task.

use umpire_referee::{Admissions, AskOnce, Call, Inherited, Phase, Proof, Unchanged};

use super::Run;
use crate::Result;
use crate::model::{RunState, Turn, TurnKind};
use crate::policy::results::open_doubts;

impl Run {
    pub(super) async fn hold_to_task(&self, turn: &Turn, call: Call) -> Result<Call> {
        let (state, dispute) = (self.state(), turn.signals.dispute.as_deref());
        Ok(match (turn.kind(), turn.assignment.item) {
            (TurnKind::Repair, _) => self.hold_repair_to_task(&state, turn, call).await?,
            (TurnKind::Merge | TurnKind::Strengthen, _) => self.run_terms(call).await?,
            (TurnKind::Green, _) => Admissions { dispute, ..Admissions::default() }.judge(call),
            // The red that was to expose a doubt passes, and asks for no other.
            (TurnKind::Red, Some(item)) if call.phase == Phase::Pin && !turn.signals.unfinished => {
                Inherited(open_doubts(&state, item)).judge(call)
            }
            _ => call,
        })
    }

    async fn hold_repair_to_task(&self, state: &RunState, turn: &Turn, mut call: Call) -> Result<Call> {
        let terms = state.spec.options.task.as_ref();
        // A follow-up may be a question, whose answer must not take the earlier work's standing away.
        let only_answers = turn.changed_nothing()
            && state
                .live_turns()
                .any(|earlier| earlier.number <= state.followed_up_at && earlier.is_accepted());
        let is_task = terms.is_some() && !only_answers;
        if !turn.changed_nothing() {
            call = self.run_terms(call).await?;
        }
        if is_task || state.spec.test_command.is_some() {
            let before = self.files.standing(&turn.base)?.state();
            call = Proof { before, is_verified: self.verify_failed_before(), is_task }.judge(call);
        }
        if turn.changed_nothing() && !only_answers {
            call = Unchanged { is_task }.judge(call);
        }
        let tries = state.turns_at_task().filter(|turn| turn.kind() == TurnKind::Repair);
        let mut unchanged =
            tries.clone().rev().filter(|earlier| earlier.after == turn.after && !earlier.handed_off);
        let mut unanswered = tries.clone().rev().take_while(|earlier| earlier.number > state.answered_at);
        let admissions = Admissions {
            unfinished: turn.signals.left_undone.as_deref(),
            unfinished_before: unchanged.find_map(|earlier| earlier.signals.left_undone.as_deref()),
            dispute: unanswered.find_map(|earlier| earlier.signals.dispute.as_deref()),
        };
        let earlier: Vec<_> = tries.clone().filter_map(|turn| turn.call.as_ref()).collect();
        let asking = AskOnce {
            earlier: &earlier,
            wants_test: !only_answers && terms.is_none_or(|terms| !terms.is_untestable),
            reason: tries.rev().find_map(|turn| turn.signals.reason.as_deref()),
        };
        Ok(asking.judge(admissions.judge(call)))
    }
}
