//! Reconciles the open turn with git and the working tree after its process has died.

use super::Executor;
use crate::commit::commit_of_turn;
use crate::error::Result;
use crate::model::{Base, PageRequest, RunEvent, Stage, Turn};

impl Executor<'_> {
    /// A turn whose player had finished stays open, to be judged without asking it again.
    pub async fn close_interrupted_turn(&self) -> Result<()> {
        let Some(turn) = self.run.state().open_turn().cloned() else { return Ok(()) };
        if turn.stage != Stage::Playing {
            return self.settle_if_committed(&turn).await;
        }
        if self.run.state().player(&turn.assignment.player).is_none_or(|player| player.agent.is_me()) {
            return Ok(());
        }
        if turn.offered.is_some() && self.was_heard_from(&turn).await? {
            self.note_messages_heard(turn.number).await?;
        }
        let watcher = self.workspace.watcher();
        let parted = watcher.part(&turn, &watcher.reopen_watch(&turn).await?).await?;
        // It may have been given up already, for a cause that still holds.
        let reason = turn.uncharged.as_deref().unwrap_or("It was interrupted.");
        self.give_up(&turn, &parted.after, reason, turn.mishap).await
    }

    async fn was_heard_from(&self, turn: &Turn) -> Result<bool> {
        let request = PageRequest { turn: Some(turn.number), ..PageRequest::default() };
        let entries = self.run.store.journal.page(self.run.id(), &request).await?;
        let is_players = |event: &RunEvent| {
            use RunEvent::{ApprovalAsked, Text, Thought, Tool};
            matches!(event, Text { .. } | Thought { .. } | Tool { .. } | ApprovalAsked { .. })
        };
        Ok(entries.iter().any(|entry| is_players(&entry.event)))
    }

    async fn settle_if_committed(&self, turn: &Turn) -> Result<()> {
        let commit = commit_of_turn(self.workspace.repo(), self.run.id(), turn).await?;
        let (Some(_), Some(after)) = (&commit, &turn.after) else { return Ok(()) };
        let base = Some(Base::new(after.clone(), turn.facts.clone()));
        self.run.record(RunEvent::Settled { tree: after.clone(), base, commit, is_provisional: false }).await
    }

    /// A disk that ignores flushes can leave the file empty after a power cut. The tests tell it again.
    pub async fn replace_lost_facts(&self) -> Result<()> {
        let state = self.run.state();
        let open = state.open_turn();
        let (Some(base), Some(tree)) = (&state.base, open.map(|turn| &turn.before).or(state.tree.as_ref()))
        else {
            return Ok(());
        };
        let of_call = Base::new(tree.clone(), open.and_then(|turn| turn.facts.clone()));
        let is_lost = |base| self.run.files.facts(base).is_err();
        if !is_lost(base) && !is_lost(&of_call) {
            return Ok(());
        }
        let base = if is_lost(base) { Base { is_stale: true, ..base.clone() } } else { base.clone() };
        let after = open.and_then(|turn| turn.after.clone());
        self.run
            .record(RunEvent::UserEdited { tree: tree.clone(), base, after, files: Vec::new(), head: None })
            .await
    }
}
