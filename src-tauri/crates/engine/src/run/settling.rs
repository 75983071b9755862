//! Acts on a call: commits the turn, keeps it for the next try, or undoes its foul.

use umpire_referee::Verdict;

use super::Run;
use crate::Result;
use crate::model::{Outcome, RunEvent, RunResult, Turn, TurnKind};

impl Run {
    pub(super) async fn settle(&mut self, turn: &Turn) -> Result<()> {
        let after = turn.after.as_ref().unwrap_or(&turn.before);
        if turn.is_accepted() {
            return if turn.kind().is_workers() {
                self.leave(after).await
            } else {
                self.commit_and_settle(turn).await
            };
        }
        if turn.kind() == TurnKind::Strengthen {
            return self.undo_and_leave(after, &turn.before, "The added tests were not accepted.").await;
        }
        let is_parked = turn.verdict() == Some(Verdict::NotYet)
            && !turn.was_asked()
            && !turn.unanswered.is_empty()
            && *after == turn.before;
        let excuse = match () {
            () if turn.approval_expired => Some("The agent stopped waiting for an approval."),
            () if turn.was_asked() => Some("The tests pass, and the player is asked once."),
            () if turn.signals.dispute.is_some() => Some("The player disputes a test."),
            () if self.broken_by_user == Some(turn.number) => Some("Your own edits broke a test."),
            () if is_parked => Some("The agent could not go on without an approval."),
            () => None,
        };
        if let Some(reason) = excuse.filter(|_| turn.uncharged.is_none()) {
            self.record(RunEvent::Uncharged { reason: reason.into() }).await?;
        }

        let is_last_refactor =
            turn.kind() == TurnKind::Refactor && turn.assignment.attempt >= self.state().spec.rounds;
        let was_stuck = self.state().stuck;
        match turn.verdict() {
            _ if is_last_refactor && excuse.is_none() => {
                self.undo_and_leave(after, &turn.base.tree, "The refactor did not pass.").await?
            }
            Some(Verdict::Foul) => self.undo_foul(turn, after).await?,
            _ => self.leave(after).await?,
        }
        if self.state().stuck && !was_stuck {
            self.notice("Stuck: the same change has failed in the same way three times.").await?;
        }
        if is_parked {
            let message =
                format!("Parked: the agent needs what no rule allows. {}", turn.unanswered.join("; "));
            let next = format!("Allow it with `umpire rules allow`, then `umpire resume {}`.", self.id());
            self.desk.end(Outcome::new(RunResult::NeedsPerson, message).next(next));
        }
        Ok(())
    }
}
