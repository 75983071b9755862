//! Reconciles the journal with git and the working tree when a run is taken up again.

use umpire_git::{Commit, Head, Repo};

use super::Run;
use crate::model::{Base, RunEvent, Stage, Turn, TurnCommit};
use crate::policy::UMPIRE;
use crate::{Error, Result};

impl Run {
    pub(super) async fn recover(&mut self) -> Result<()> {
        if !self.is_reopened {
            return Ok(());
        }
        self.stop_leftovers().await;
        self.check_branch().await?;
        self.finish_undoing().await?;
        self.record(RunEvent::Resumed).await?;
        if std::mem::take(&mut self.is_unfurnished) {
            self.furnish_worktree().await?;
        }
        self.close_interrupted_turn().await?;
        self.replace_lost_standing().await
    }

    pub(super) async fn stop_leftovers(&self) {
        umpire_process::stop_marked(self.id()).await;
        let tasks: Vec<_> = self.state().open_tasks().map(|(_, run)| run.to_owned()).collect();
        futures::future::join_all(tasks.iter().map(umpire_process::stop_marked)).await;
    }

    /// A turn whose player had finished stays open, to be judged without asking it again.
    pub(super) async fn close_interrupted_turn(&self) -> Result<()> {
        let Some(turn) = self.state().open_turn().cloned() else { return Ok(()) };
        if turn.stage != Stage::Playing {
            return self.settle_if_committed(&turn).await;
        }
        let is_users_turn =
            self.state().player(&turn.assignment.player).is_some_and(|player| player.agent.is_me());
        if is_users_turn || turn.assignment.player == UMPIRE {
            return Ok(());
        }
        let parted = self.part(&turn, &self.reopen_watch(&turn).await?).await?;
        self.give_up_turn(turn.number, &parted.after, "It was interrupted.").await
    }

    async fn settle_if_committed(&self, turn: &Turn) -> Result<()> {
        let commits = commits_since(self.repo(), &turn.head).await?;
        let number = turn.number.to_string();
        let is_this_turns = |commit: &&Commit| {
            is_of_run(commit, self.id()) && commit.trailer("Umpire-Turn").any(|turn| turn == number)
        };
        let (Some(commit), Some(after)) = (commits.iter().find(is_this_turns), &turn.after) else {
            return Ok(());
        };
        let commit = Some(TurnCommit { id: commit.id.clone(), subject: commit.subject.clone() });
        let base = Some(Base::new(after.clone(), turn.standing.clone()));
        self.record(RunEvent::Settled { tree: after.clone(), base, commit }).await
    }

    /// A disk that ignores flushes can leave the file empty after a power cut. The tests tell it again.
    async fn replace_lost_standing(&self) -> Result<()> {
        let state = self.state();
        let open = state.open_turn();
        let (Some(base), Some(tree)) = (&state.base, open.map(|turn| &turn.before).or(state.tree.as_ref()))
        else {
            return Ok(());
        };
        let of_call = Base::new(tree.clone(), open.and_then(|turn| turn.standing.clone()));
        let is_lost = |base| self.files.standing(base).is_err();
        if !is_lost(base) && !is_lost(&of_call) {
            return Ok(());
        }
        let base = if is_lost(base) { Base { is_stale: true, ..base.clone() } } else { base.clone() };
        let after = open.and_then(|turn| turn.after.clone());
        self.record(RunEvent::UserEdited { tree: tree.clone(), base, after, files: Vec::new(), head: None })
            .await
    }

    pub(super) async fn check_branch(&self) -> Result<()> {
        let state = self.state();
        let own = state.place.branch.clone().filter(|_| state.prepared);
        let expected = own.or_else(|| state.turns.last()?.head.branch.clone());
        let found = self.repo().head().await?.branch;
        let is_unfinished = state.undoing.is_some()
            || state.turns.last().is_some_and(|turn| turn.stage != Stage::Settled || turn.after.is_none());
        match expected.filter(|expected| Some(expected) != found.as_ref()) {
            Some(branch) if state.spec.commits() || is_unfinished => Err(Error::invalid_state(format!(
                "This run works on the branch {branch}, which is not checked out."
            ))
            .next(format!("Switch back to {branch}, then resume the run."))),
            _ => Ok(()),
        }
    }
}

pub(super) async fn commits_since(repo: &Repo, then: &Head) -> Result<Vec<Commit>> {
    Ok(match (repo.head().await?.commit, &then.commit) {
        (None, _) => Vec::new(),
        (Some(now), Some(then)) => repo.log(&format!("{then}..{now}")).await?,
        (Some(now), None) => repo.log(now.as_str()).await?,
    })
}

pub(super) fn is_of_run(commit: &Commit, run: &str) -> bool {
    commit.trailer("Umpire-Run").any(|id| id == run)
}
