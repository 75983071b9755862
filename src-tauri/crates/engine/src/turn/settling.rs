//! Acts on a call: commits the turn, keeps it for the next try, or undoes its foul.

use umpire_git::TreeId;
use umpire_referee::Verdict;

use super::Executor;
use crate::error::Result;
use crate::model::{Base, Keeping, Outcome, RunEvent, RunResult, Turn};
use crate::policy::Terms;

impl Executor<'_> {
    pub(super) async fn settle(&mut self, turn: &Turn, terms: &Terms) -> Result<()> {
        let after = turn.after.as_ref().unwrap_or(&turn.before);
        if turn.is_accepted() {
            return self.keep(turn, terms).await;
        }
        if terms.is_optional {
            return self
                .workspace
                .undo_and_end_turn(after, &turn.before, "The added tests were not accepted.")
                .await;
        }
        let is_parked = turn.verdict() == Some(Verdict::NotYet)
            && !turn.was_asked()
            && !turn.unanswered.is_empty()
            && *after == turn.before;
        let excuse = match () {
            () if turn.approval_expired => Some("The agent stopped waiting for an approval."),
            () if turn.was_asked() => Some("The tests pass, and the agent is asked once."),
            () if turn.signals.dispute.is_some() => Some("The agent disputes a test."),
            () if self.workspace.broken_by_user == Some(turn.number) => Some("Your own edits broke a test."),
            () if is_parked => Some("The agent could not go on without an approval."),
            () => None,
        };
        if let Some(reason) = excuse.filter(|_| turn.uncharged.is_none()) {
            self.run.record(RunEvent::Uncharged { reason: reason.into(), mishap: None }).await?;
        }

        let was_stuck = self.run.state().results.stuck;
        match (terms.settling.is_last_try.filter(|_| excuse.is_none()), turn.verdict()) {
            (Some(reason), _) => self.workspace.undo_and_end_turn(after, &turn.base.tree, reason).await?,
            // Both sides of Umpire's own merge stay in the tree, for the player to mend.
            (_, Some(Verdict::Foul)) if terms.playing.umpires_move.is_none() => {
                self.undo_foul(turn, &terms.judging, after).await?
            }
            _ => self.run.record(RunEvent::turn_ends_at(after)).await?,
        }
        if self.run.state().results.stuck && !was_stuck {
            self.run.notice("Stuck: the same change has failed in the same way three times.").await?;
        }
        if is_parked {
            let message =
                format!("Parked: the agent needs what no rule allows. {}", turn.unanswered.join("; "));
            let next = format!("Allow it with `umpire rules allow`, then `umpire resume {}`.", self.run.id());
            self.run.end(Outcome::new(RunResult::NeedsPerson, message).next(next));
        }
        Ok(())
    }

    /// Ends a turn against which nothing is held.
    pub(super) async fn keep(&mut self, turn: &Turn, terms: &Terms) -> Result<()> {
        let after = turn.after.as_ref().unwrap_or(&turn.before);
        match terms.settling.keeping {
            None => self.run.record(RunEvent::turn_ends_at(after)).await,
            Some(Keeping::Final) => self.commit_and_settle(turn).await,
            Some(Keeping::Provisional) => {
                let base = Some(self.base_after(turn, after));
                self.run
                    .record(RunEvent::Settled {
                        tree: after.clone(),
                        base,
                        commit: None,
                        is_provisional: true,
                    })
                    .await
            }
        }
    }

    /// Where no test ran in the turn, its tree may be one that was tested before.
    pub(super) fn base_after(&self, turn: &Turn, after: &TreeId) -> Base {
        let state = self.run.state();
        if turn.facts.is_some() || state.spec.test_command.is_none() {
            return Base::new(after.clone(), turn.facts.clone());
        }
        let known = state.live_turns().map(|turn| &turn.base).rfind(|base| base.tree == *after);
        known.cloned().unwrap_or(Base { tree: after.clone(), is_stale: true, facts: turn.base.facts.clone() })
    }
}
