//! Reconciles the journal with git and the working tree when a run is taken up again.

use std::sync::atomic::Ordering;

use umpire_git::{Commit, Head, Repo, TreeId};

use super::Run;
use crate::model::{Base, Millis, PageRequest, RunEvent, Stage, Turn, TurnCommit};
use crate::narrator::listed;
use crate::{Error, Result};

impl Run {
    pub(super) async fn recover(&mut self) -> Result<()> {
        if !self.has_waited.load(Ordering::Relaxed) {
            return Ok(());
        }
        umpire_process::stop_marked(self.id()).await;
        let tasks: Vec<_> = self.state().open_tasks().map(|(_, run)| run.to_owned()).collect();
        futures::future::join_all(tasks.iter().map(umpire_process::stop_marked)).await;
        self.check_branch().await?;
        self.record(RunEvent::Resumed).await?;
        let Some(turn) = self.state().open_turn().cloned() else { return Ok(()) };
        let commits = commits_since(self.repo(), &turn.head).await?;
        let number = turn.number.to_string();
        let is_this_turns = |commit: &&Commit| {
            is_of_run(commit, self.id()) && commit.trailer("Umpire-Turn").any(|turn| turn == number)
        };
        if let (Some(commit), Some(after)) = (commits.iter().find(is_this_turns), &turn.after) {
            let commit = Some(TurnCommit { id: commit.id.clone(), subject: commit.subject.clone() });
            let base = Some(Base { tree: after.clone(), standing: turn.standing.clone() });
            return self.record(RunEvent::Settled { tree: after.clone(), base, commit }).await;
        }

        let is_users_turn =
            self.state().player(&turn.assignment.player).is_some_and(|player| player.agent.is_me());
        match (turn.stage, &turn.after) {
            (Stage::Playing, _) if is_users_turn => Ok(()),
            (Stage::Playing, _) | (_, None) => {
                self.take_back_players_commits(&turn).await?;
                let kept = self.with_new_commits(&turn.before, &turn.head).await?;
                self.set_aside(&kept, "The turn was interrupted.").await?;
                self.record(RunEvent::Uncharged { reason: "It was interrupted.".into() }).await?;
                self.leave(&turn.before).await
            }
            (_, Some(after)) => self.recover_finished_work(&turn, after).await,
        }
    }

    /// The player was done, so its work is judged without asking it again.
    async fn recover_finished_work(&self, turn: &Turn, after: &TreeId) -> Result<()> {
        // After a crash the tree may be midway through a restore, which is nobody's edit.
        if self.after_crash {
            let kept = self.with_new_commits(after, &turn.head).await?;
            self.set_aside(&kept, "These files changed after the interrupted turn.").await?;
        }
        let now = self.referee.checkpoint().await?;
        if now == *after {
            return Ok(());
        }
        let base = Base { tree: self.carry_over(&turn.base.tree, after, &now).await?, ..turn.base.clone() };
        let tree = self.carry_over(&turn.before, after, &now).await?;
        let files = self.repo().changed_paths(after, &now).await?;
        self.record(RunEvent::UserEdited { tree, base, after: Some(now), files }).await
    }

    /// A branch that has not moved since the agent was last heard from was moved during its turn.
    async fn take_back_players_commits(&self, turn: &Turn) -> Result<()> {
        let (repo, head) = (self.repo(), self.repo().head().await?);
        let has_moved = head.branch == turn.head.branch && head.commit != turn.head.commit;
        let Some(commit) = head.commit.as_ref().filter(|_| has_moved) else { return Ok(()) };
        let moved = repo.moved_at(&head).await?.and_then(|time| jiff::Timestamp::try_from(time).ok());
        let (Some(moved), Some(heard)) = (moved, self.last_heard(turn).await?) else { return Ok(()) };
        if !(turn.started_at..=heard).contains(&moved.as_millisecond()) {
            return Ok(());
        }
        let kept = repo.keep_commit(&format!("{}/commits-{}", self.id(), turn.number), commit).await?;
        self.notice(format!("Commits made during the interrupted turn are kept under {kept}.")).await?;
        Ok(repo.move_head(&turn.head).await?)
    }

    /// Only the agent's own words and tool calls count, since a resume records other events later.
    async fn last_heard(&self, turn: &Turn) -> Result<Option<Millis>> {
        let request = PageRequest { turn: Some(turn.number), ..PageRequest::default() };
        let entries = self.desk.umpire.journal.page(self.id(), &request).await?;
        let last = entries.iter().rfind(|entry| {
            matches!(entry.event, RunEvent::Text { .. } | RunEvent::Thought { .. } | RunEvent::Tool { .. })
        });
        Ok(last.map(|entry| entry.at))
    }

    /// Nobody can tell who made a commit while no process watched, so it stays, with its files.
    async fn with_new_commits(&self, tree: &TreeId, then: &Head) -> Result<TreeId> {
        let repo = self.repo();
        if repo.head().await?.commit == then.commit {
            return Ok(tree.clone());
        }
        let from = match &then.commit {
            Some(commit) => repo.tree_of(commit.as_str()).await?,
            None => repo.empty_tree().await?,
        };
        let commits = commits_since(repo, then).await?;
        if !commits.is_empty() {
            let subjects = listed(commits.iter().map(|commit| &commit.subject));
            self.notice(format!(
                "These commits count as yours, and stay on the branch unjudged: {subjects}."
            ))
            .await?;
        }
        self.carry_over(tree, &from, &repo.head_tree().await?).await
    }

    /// What the tests wrote before they were cut short must not pass for the user's edit on resume.
    pub(super) async fn undo_interrupted_tests(&self) -> Result<()> {
        let turn = self.state().open_turn().cloned().filter(|_| self.state().outcome.is_none());
        let Some((after, head)) = turn.and_then(|turn| Some((turn.after?, turn.head))) else { return Ok(()) };
        if self.repo().head().await? != head {
            return Ok(());
        }
        self.set_aside(&after, "These files changed while the turn was being judged.").await
    }

    pub(super) async fn check_branch(&self) -> Result<()> {
        let own = self.state().place.branch.clone().filter(|_| self.state().prepared);
        let expected = own.or_else(|| self.state().turns.last()?.head.branch.clone());
        let found = self.repo().head().await?.branch;
        match expected.filter(|expected| Some(expected) != found.as_ref()) {
            Some(branch) if self.state().spec.commits() || self.state().open_turn().is_some() => {
                Err(Error::invalid_state(format!(
                    "This run works on the branch {branch}, which is not checked out."
                ))
                .next(format!("Switch back to {branch}, then resume the run.")))
            }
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
