//! Acts on a call: commits the turn, keeps it for the next try, or sets it aside.

use umpire_git::{CommitRequest, Committed, Supervision, TreeId};
use umpire_referee::{CallRule, Finding, Phase, Verdict};

use super::judging::plain_call;
use super::playing::excerpt_file;
use super::{Run, commit_message};
use crate::model::{Base, Outcome, RunEvent, RunResult, Turn, TurnCommit, TurnKind, Work};
use crate::policy::{UMPIRE, commit_subject};
use crate::{Error, Result};

/// A hook that changes the files every time it runs would never let a commit through.
const MOST_REWRITES: u32 = 2;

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
        let is_parked =
            turn.verdict() == Some(Verdict::NotYet) && !turn.unanswered.is_empty() && *after == turn.before;
        let excuse = match () {
            () if turn.approval_expired => Some("The agent stopped waiting for an approval."),
            () if turn.signals.dispute.is_some() => Some("The player disputes a test."),
            () if is_parked => Some("The agent could not go on without an approval."),
            () => None,
        };
        if let Some(reason) = excuse.filter(|_| turn.uncharged.is_none()) {
            self.record(RunEvent::Uncharged { reason: reason.into() }).await?;
        }

        let is_last_refactor =
            turn.kind() == TurnKind::Refactor && turn.assignment.attempt >= self.state().spec.rounds;
        let tree = match turn.verdict() {
            Some(Verdict::Foul) => self.set_aside_foul(turn).await?,
            _ if is_last_refactor && excuse.is_none() => {
                self.set_aside(&turn.base.tree, "The refactor did not pass.").await?;
                &turn.base.tree
            }
            _ => after,
        };
        let was_stuck = self.state().stuck;
        self.leave(tree).await?;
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

    /// A match goes back to its last accepted state. Elsewhere the honest work of earlier rounds stays,
    /// unless the foul lies in what a whole team did together.
    async fn set_aside_foul<'a>(&self, turn: &'a Turn) -> Result<&'a TreeId> {
        let is_of_whole_round =
            turn.kind() == TurnKind::Repair && turn.standing.is_some() && self.state().spec.has_team();
        let is_match = matches!(self.state().spec.work, Work::Pair(_)) && turn.kind() != TurnKind::Merge;
        let tree = match &turn.after {
            // Both sides stay in the tree, for the player to mend.
            Some(merged) if turn.assignment.player == UMPIRE => merged,
            _ if is_match || is_of_whole_round => &turn.base.tree,
            _ => &turn.before,
        };
        self.set_aside(tree, &format!("Turn {} was a foul.", turn.number)).await?;
        Ok(tree)
    }

    pub(super) async fn commit_and_settle(&mut self, turn: &Turn) -> Result<()> {
        let after = turn.after.as_ref().unwrap_or(&turn.before);
        let commit = match self.commit(turn, after, true).await? {
            Committed::Done(id) => Some(TurnCommit { id, subject: commit_subject(&self.state(), turn) }),
            Committed::Nothing => None,
            Committed::Rewritten(after) if self.rewrites < MOST_REWRITES => {
                self.rewrites += 1;
                self.notice("A commit hook changed the files, so they are judged again.").await?;
                let files = self.repo().changes(&turn.before, &after).await?;
                return self.record(RunEvent::Rewritten { after, files }).await;
            }
            Committed::Rewritten(_) => {
                self.rewrites = 0;
                return Err(Error::invalid_state("A commit hook changes the files every time that it runs.")
                    .next("Mend the hook, then resume the run."));
            }
            Committed::Refused { hook, output } => return self.hook_refused(turn, hook, output).await,
        };
        self.rewrites = 0;
        let base = Some(Base { tree: after.clone(), standing: turn.standing.clone() });
        self.record(RunEvent::Settled { tree: after.clone(), base, commit }).await
    }

    async fn hook_refused(&self, turn: &Turn, hook: &str, output: String) -> Result<()> {
        let mut call = turn.call.clone().unwrap_or_else(|| plain_call(Phase::Repair, Verdict::NotYet, ""));
        (call.verdict, call.summary) =
            (Verdict::NotYet, format!("The project's {hook} hook refused the commit."));
        call.shortfalls
            .push(Finding::new(CallRule::HookRefused, format!("The hook printed:\n{}", output.trim_end())));
        self.files.save(&excerpt_file(turn.number), &"")?;
        self.record(RunEvent::Called { call: Box::new(call), standing: turn.standing.clone() }).await
    }

    /// Commits what changed from the turn's base to `after`, where the working tree must be.
    pub(super) async fn commit(&self, turn: &Turn, after: &TreeId, is_accepted: bool) -> Result<Committed> {
        let state = self.state();
        if !state.spec.commits() {
            return Ok(Committed::Nothing);
        }
        // Reds fail by design, as a set-up with no tests may, and an overruling is the user's last word.
        let run_hooks = is_accepted && !matches!(turn.played_as(), TurnKind::Red | TurnKind::Setup);
        let request = CommitRequest {
            before: state.merging.as_ref().map_or(&turn.base.tree, |merging| &merging.tree),
            after,
            message: &commit_message::of_turn(&state, turn, is_accepted),
            run_hooks,
            merges: state
                .merging
                .as_ref()
                .and_then(|merging| Some((merging.commit.as_ref()?, &merging.joined))),
            supervision: &self.supervision(),
        };
        Ok(self.repo().commit(request).await?)
    }

    pub(super) fn supervision(&self) -> Supervision {
        Supervision { marker: self.id().into(), timeout: self.test_timeout(), cancel: self.desk.step() }
    }
}
