//! Takes a run's worktree away, once all in it is kept somewhere.

use std::path::Path;

use umpire_git::{CommitId, Repo};

use super::Workspace;
use crate::context::RunContext;
use crate::error::Result;
use crate::model::{Outcome, RunEvent, RunResult, RunState, WorktreeEnd};
use crate::store::Store;
use crate::text::listed;

/// Takes a run's worktree away.
pub(crate) struct Removal<'a> {
    pub(super) run: &'a RunContext,
    pub(super) workspace: &'a Workspace,
}

impl Removal<'_> {
    /// No player may be at work in it.
    pub async fn remove_worktree(&self, end: WorktreeEnd, commit: Option<CommitId>) -> Result<()> {
        if self.run.state().worktree_end.is_none() {
            if self.run.state().prepared {
                self.keep_worktrees_contents(end).await?;
            }
            self.run.record(RunEvent::WorktreeEnded { end, commit }).await?;
            self.run.store.home.flush_journal()?;
        }
        self.finish_removal().await
    }

    async fn keep_worktrees_contents(&self, end: WorktreeEnd) -> Result<()> {
        let (workspace, repo, state) =
            (self.workspace.users_repo().await?, self.workspace.repo(), self.run.state());
        self.fetch_submodule_commits(&workspace).await?;
        let (now, committed) = (self.workspace.referee.checkpoint().await?, repo.head_tree().await?);
        let uncommitted = self.workspace.uncommitted_at_start().await?;
        // What was copied in and never changed, and what has landed, are in the workspace.
        let mut only_here = repo.changed_paths(&committed, &now).await?;
        for elsewhere in state.start_tree.iter().chain([&workspace.snapshot().await?]) {
            let differing = repo.changed_paths(elsewhere, &now).await?;
            only_here.retain(|path| differing.contains(path));
        }
        if !only_here.is_empty() {
            let copied_in: Vec<_> =
                only_here.iter().filter(|path| uncommitted.contains(*path)).cloned().collect();
            let without = repo.with_files(&now, &committed, &only_here).await?;
            let without = repo
                .with_files(&without, state.start_tree.as_ref().unwrap_or(&committed), &copied_in)
                .await?;
            self.workspace
                .keep_privately(&without, &now, only_here, "The worktree held this, uncommitted.")
                .await?;
        }
        let furnished = self.workspace.furnished();
        if let Some(kept) =
            workspace.door().save_leftovers(repo, &state.id, |path| furnished.is_unchanged(path)).await?
        {
            // The tests ran with them, so the work that has landed may need them.
            let is_wanted = |path: &Path| end.landing().is_some() && !super::watch::is_passing(path);
            let carried = workspace.door().put_where_free(&kept, is_wanted)?;
            self.workspace
                .list_kept(kept, "The worktree held these files, which git does not track.")
                .await?;
            if !carried.is_empty() {
                self.run.notice(format!("Copied into your folder: {}", listed(carried.iter()))).await?;
            }
        }
        // The user may have committed there on no branch, or on another.
        let own =
            state.place.branch.as_ref().map(|branch| format!("refs/heads/{branch}")).unwrap_or_default();
        let (head, tip) = (repo.commit_of("HEAD").await?, repo.commit_of(&own).await.ok());
        let detached = Some(head.clone()).filter(|head| Some(head) != tip.as_ref());
        for (commit, name) in [(tip.filter(|_| end == WorktreeEnd::Discard), "discarded"), (detached, "left")]
        {
            if let Some(commit) = commit {
                let kept = repo.door().keep_commit(&format!("{}/{name}", state.id), &commit).await?;
                self.run.notice(format!("The worktree's commits are kept under {kept}.")).await?;
            }
        }
        Ok(())
    }

    /// A commit that names one of a submodule's is no use without it.
    pub async fn fetch_submodule_commits(&self, workspace: &Repo) -> Result<()> {
        let fetched = workspace.door().fetch_submodule_commits(self.workspace.repo(), self.run.id()).await?;
        if fetched.is_empty() {
            return Ok(());
        }
        let (submodules, id) = (listed(fetched.iter()), self.run.id());
        self.run.notice(format!("Commits made in the worktree's submodules are now in yours, under refs/umpire/{id}/: {submodules}")).await
    }

    /// Safe to repeat.
    pub async fn finish_removal(&self) -> Result<()> {
        let (workspace, state) = (self.workspace.users_repo().await?, self.run.state());
        workspace.door().remove_worktree(&self.workspace.worktree_root()).await?;
        if let Some(branch) =
            state.place.branch.as_ref().filter(|_| state.worktree_end != Some(WorktreeEnd::Keep))
        {
            workspace.door().delete_branch(branch).await?;
        }
        let _ = umpire_disk::remove(self.run.store.tree_folder(self.run.project(), &state.place.folder));
        Ok(())
    }

    /// For a run that was killed while its worktree was being removed.
    pub async fn end_after_removal(&self, end: WorktreeEnd) -> Result<Outcome> {
        self.finish_removal().await?;
        Ok(match end.landing() {
            Some(_) if !self.run.state().results.reviews.is_empty() => {
                Outcome::new(RunResult::Review, "It has landed, and is for review.")
            }
            Some(_) if self.run.state().spec.test_command.is_some() => {
                Outcome::new(RunResult::Passed, "It passed, and has landed.")
            }
            Some(_) => Outcome::new(
                RunResult::NotVerified,
                "It has landed, not verified: no test command was given.",
            ),
            None => Outcome::new(RunResult::Stopped, "Its worktree is gone."),
        })
    }
}

/// Makes a worktree's deleted folder again, from the run's branch and its last checkpoint.
pub(crate) async fn restore_worktree(store: &Store, project: i64, state: &RunState) -> Result<()> {
    let workspace = store.repo(project, &crate::home::existing_folder(&state.spec.workspace)?).await?;
    let last = state.live_turns().next_back();
    let commit =
        last.and_then(|turn| turn.commit.as_ref().map(|commit| &commit.id).or(turn.head.commit.as_ref()));
    let commit = commit.or(state.place.origin.as_ref().and_then(|origin| origin.commit.as_ref()));
    let branch = state.place.branch.as_deref().unwrap_or_default();
    if workspace.head().await?.branch == state.place.branch {
        let why = format!("The run's branch {branch} is checked out in {}.", workspace.root().display());
        return Err(crate::error::Error::invalid_state(why).next("Switch to another branch first."));
    }
    workspace
        .door()
        .restore_worktree(&store.home.worktree_folder(project, &state.id), branch, commit)
        .await?;
    std::fs::create_dir_all(&state.place.folder).map_err(crate::error::Error::at(&state.place.folder))?;
    let (repo, open) = (store.repo(project, &state.place.folder).await?, state.open_turn());
    let (Some(commit), Some(tree)) =
        (commit, open.and_then(|turn| turn.after.as_ref()).or(state.tree.as_ref()))
    else {
        return Ok(());
    };
    let from = &repo.tree_of(commit.as_str()).await?;
    repo.door()
        .shift(umpire_git::Shift { from, to: tree, branch: None, purpose: umpire_git::Purpose::Add })
        .await?;
    Ok(())
}
