//! Brings a worktree's result into the workspace's branch: one run at a time, and only a tree that was tested.

mod arrival;
mod checks;
mod squashing;

use std::fs::File;

use umpire_git::{CommitId, Head, Repo, Winner};

use crate::context::RunContext;
use crate::error::{Error, Result};
use crate::model::{Landing, Merging, Outcome, RunEvent, RunResult};
use crate::turn::Players;
use crate::workspace::Workspace;

/// Lands a run's worktree, or begins the merge that has to come first.
pub(crate) struct Lander<'a> {
    pub run: &'a RunContext,
    pub workspace: &'a mut Workspace,
    pub players: &'a mut Players,
    /// Held from the test of a merged tree until it has landed.
    pub lock: &'a mut Option<File>,
}

impl Lander<'_> {
    /// Gives no outcome while a merge has yet to be played.
    pub async fn land_if_asked(&mut self, mut outcome: Outcome) -> Result<Option<Outcome>> {
        let state = self.run.state();
        let asked = state.landing().filter(|_| outcome.is_success());
        let waits = asked.is_some() && self.waits_for_review().await?;
        let Some(landing) = asked.filter(|_| !waits) else {
            if state.spec.options.worktree && outcome.is_success() {
                let why = if waits { "Work that is for review does not land by itself. " } else { "" };
                let branch = state.place.branch.as_deref().unwrap_or_default();
                let id = &state.id;
                // `worktree merge` would land it with its reasons unread.
                let next = if waits || outcome.result == RunResult::Review {
                    format!("Next: `umpire review {id}`, to decide on it.")
                } else {
                    format!(
                        "`umpire review {id}` shows it. Next: `umpire worktree {id} merge`, or squash, keep or discard."
                    )
                };
                outcome.next_step = Some(format!("{why}It is on the branch {branch}. {next}"));
            }
            return Ok(Some(outcome));
        };
        if self.lock.is_none() {
            let lock = self.run.store.home.landing_lock(self.run.project());
            *self.lock = Some(self.run.wait_for(lock).await?);
        }
        let workspace = self.workspace.users_repo().await?;
        let _tree_lock = self.lock_workspace(&workspace).await?;
        let target = self.workspace.wait_for_origin(&workspace).await?;
        if workspace.is_midway() {
            return self.workspace.wait_for_git(&workspace).await.map(|()| None);
        }
        let branch = target.branch.clone().unwrap_or_else(|| "HEAD".into());
        let theirs =
            target.commit.clone().ok_or_else(|| Error::invalid_state(format!("{branch} has no commit.")))?;
        let ours = self.workspace.repo().commit_of("HEAD").await?;
        let common = workspace.merge_base(&ours, &theirs).await?.ok_or_else(|| {
            Error::invalid_state(format!("{branch} shares no history with the run's branch."))
                .next(format!("`umpire worktree {} keep` keeps the run's branch.", state.id))
        })?;
        let mut landed = theirs.clone();
        self.check_edits(&workspace, &common).await?;
        if common != ours {
            let dropped = self.dropped_start(&workspace, &common, landing, &branch).await?;
            let has_lost_files = self.drop_files_that_the_user_deleted(&workspace).await?;
            if common != theirs || dropped.is_some() || has_lost_files || !self.is_as_tested().await? {
                let gained = Some(theirs.clone()).filter(|theirs| *theirs != common);
                return self
                    .begin_merge(branch, &dropped.unwrap_or(common.clone()), &theirs, gained)
                    .await
                    .map(|()| None);
            }
            landed = match landing {
                Landing::Merge => ours.clone(),
                Landing::Squash => {
                    let Some(squashed) = self.squash(&theirs, &ours).await? else { return Ok(None) };
                    squashed
                }
            };
        }
        if !self.move_workspace(&workspace, &target, &landed).await? {
            return Ok(None);
        }
        self.players.dismiss().await;
        // Where it had landed before a crash, the branch may have moved on.
        let landed = if common == ours { ours } else { landed };
        self.workspace.removal().remove_worktree(landing.into(), Some(landed)).await?;
        outcome.add(&format!("It is now on {branch}."));
        Ok(Some(outcome))
    }

    /// A task lands in its loop's folder all the same, so that the tasks that need it go on.
    async fn waits_for_review(&self) -> Result<bool> {
        let state = self.run.state();
        if state.spec.options.task.is_some() || state.progress.merge.is_landing_confirmed {
            return Ok(false);
        }
        let has_open_tasks = !state.plan.tasks.is_empty()
            && crate::review::tally(&self.run.store, &state.spec.workspace).await?.for_review > 0;
        Ok(has_open_tasks || !state.results.reviews.is_empty())
    }

    async fn lock_workspace(&self, workspace: &Repo) -> Result<Option<File>> {
        if self.run.has_folder_from_parent() {
            return Ok(None);
        }
        let lock = self.run.store.home.tree_lock(self.run.project(), workspace.root()).take().await?;
        lock.map(Some).ok_or_else(|| {
            self.run
                .needs_person("Another run is working in your folder, so nothing can be merged into it now.")
        })
    }

    /// `gained` is the other side's commit, unless the worktree has it already.
    async fn begin_merge(
        &mut self,
        branch: String,
        common: &CommitId,
        other: &CommitId,
        gained: Option<CommitId>,
    ) -> Result<()> {
        let on_disk = self.workspace.take_in_edits().await?;
        let repo = self.workspace.repo();
        let (ours, theirs) = (repo.head_tree().await?, repo.tree_of(other.as_str()).await?);
        let joined = repo.merge_committed(&ours, &repo.tree_of(common.as_str()).await?, &theirs).await?;
        let merging = Merging {
            branch,
            commit: gained,
            tree: repo.weave(&on_disk, &ours, &joined.tree, Winner::Incoming).await?.tree,
            theirs: repo.weave(&on_disk, &ours, &theirs, Winner::Incoming).await?.tree,
            joined: joined.tree,
            conflicts: joined.conflicts,
            after_turn: self.run.state().turn_count(),
        };
        self.run.record(RunEvent::MergeBegan { merging }).await
    }

    async fn squash(&self, theirs: &CommitId, ours: &CommitId) -> Result<Option<CommitId>> {
        let (repo, state) = (self.workspace.repo(), self.run.state());
        let commits = repo.log(&format!("{theirs}..{ours}")).await?;
        if commits.len() == 1 {
            return Ok(Some(ours.clone()));
        }
        let Some(squashed) = self.commit_squash(theirs, &commits).await? else { return Ok(None) };
        repo.door().keep_commit(&format!("{}/squashed-{}", state.id, ours.short()), ours).await?;
        let at =
            |commit: &CommitId| Head { commit: Some(commit.clone()), branch: state.place.branch.clone() };
        repo.door().move_branch(&at(ours), &at(&squashed)).await?;
        Ok(Some(squashed))
    }
}
