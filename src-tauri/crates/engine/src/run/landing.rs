//! Brings a worktree's result into the workspace's branch: one run at a time, and only a tree that was tested.

use std::fs::File;

use umpire_git::{CommitId, Head, Purpose, Repo, Shift, Winner};

use super::Run;
use crate::home::LockFile;
use crate::model::{Landing, Merging, Outcome, RunEvent, Signals, Turn, Work};
use crate::{Error, Result};

impl Run {
    /// Gives no outcome while a merge has yet to be played.
    pub(super) async fn land_if_asked(&mut self, mut outcome: Outcome) -> Result<Option<Outcome>> {
        let state = self.state();
        let asked = state.spec.options.land.filter(|_| outcome.is_success());
        let waits = asked.is_some() && self.waits_for_review().await?;
        let Some(landing) = asked.filter(|_| !waits) else {
            if state.spec.options.worktree && outcome.is_success() {
                let why = if waits { "Work that is for review does not land by itself. " } else { "" };
                let branch = state.place.branch.as_deref().unwrap_or_default();
                outcome.next_step = Some(format!(
                    "{why}It is on the branch {branch}. Next: `umpire worktree {} merge`, or squash, keep or discard.",
                    state.id
                ));
            }
            return Ok(Some(outcome));
        };
        if self.landing_lock.is_none() {
            let lock = self.desk.umpire.home.landing_lock(self.desk.recorder.project);
            self.landing_lock = Some(self.wait_for(lock).await?);
        }
        let workspace = self.workspace().await?;
        let _tree_lock = self.lock_workspace(&workspace).await?;
        let target = self.wait_for_origin(&workspace).await?;
        if workspace.is_midway() {
            return self.wait_for_git(&workspace).await.map(|()| None);
        }
        let branch = target.branch.clone().unwrap_or_else(|| "HEAD".into());
        let theirs =
            target.commit.clone().ok_or_else(|| Error::invalid_state(format!("{branch} has no commit.")))?;
        let ours = self.repo().commit_of("HEAD").await?;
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
                    .begin_merge(branch, &dropped.unwrap_or(common), &theirs, gained)
                    .await
                    .map(|()| None);
            }
            landed = match landing {
                Landing::Merge => ours,
                Landing::Squash => {
                    let Some(squashed) = self.squash(&theirs, &ours).await? else { return Ok(None) };
                    squashed
                }
            };
        }
        if !self.move_workspace(&workspace, &target, &landed).await? {
            return Ok(None);
        }
        self.remove_worktree(landing.into(), Some(landed)).await?;
        outcome.add(&format!("It is now on {branch}."));
        Ok(Some(outcome))
    }

    /// A task lands in its loop's folder all the same, so that the tasks that need it go on.
    async fn waits_for_review(&self) -> Result<bool> {
        let state = self.state();
        if self.is_child || state.is_landing_confirmed {
            return Ok(false);
        }
        let has_open_tasks = matches!(state.spec.work, Work::Plan(_))
            && self.desk.umpire.plan(&state.spec.workspace).await?.tally().await?.for_review > 0;
        Ok(has_open_tasks || !state.reviews.is_empty())
    }

    /// While this is held, the workspace's files and its branch agree.
    pub(super) async fn hold_workspace_still(&self) -> Result<File> {
        self.wait_for(self.desk.umpire.home.moving_lock(self.desk.recorder.project)).await
    }

    async fn wait_for(&self, lock: LockFile) -> Result<File> {
        loop {
            if let Some(held) = self.desk.interruptible(lock.take()).await?? {
                return Ok(held);
            }
        }
    }

    async fn lock_workspace(&self, workspace: &Repo) -> Result<Option<File>> {
        if self.is_child {
            return Ok(None);
        }
        let lock =
            self.desk.umpire.home.tree_lock(self.desk.recorder.project, workspace.root()).take().await?;
        lock.map(Some).ok_or_else(|| {
            self.needs_person(
                "Another run is working in the workspace, so nothing can be merged into it now.",
            )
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
        let on_disk = self.take_in_edits().await?;
        let repo = self.repo();
        let (ours, theirs) = (repo.head_tree().await?, repo.tree_of(other.as_str()).await?);
        let joined = repo.merge_committed(&ours, &repo.tree_of(common.as_str()).await?, &theirs).await?;
        let merging = Merging {
            branch,
            commit: gained,
            tree: repo.weave(&on_disk, &ours, &joined.tree, Winner::Incoming).await?.tree,
            theirs: repo.weave(&on_disk, &ours, &theirs, Winner::Incoming).await?.tree,
            joined: joined.tree,
            conflicts: joined.conflicts,
            after_turn: self.state().turn_count(),
        };
        self.record(RunEvent::MergeBegan { merging }).await
    }

    /// Umpire's own try at a merge: both sides, as git joins them.
    pub(super) async fn play_merge(&self, turn: &Turn) -> Result<()> {
        let merged =
            self.state().merging.as_ref().map_or_else(|| turn.before.clone(), |merging| merging.tree.clone());
        self.pass(Shift { from: &turn.before, to: &merged, branch: None, purpose: Purpose::Add }).await?;
        let files = self.repo().changes(&turn.before, &merged).await?;
        let after = self.referee.checkpoint().await?;
        self.record(RunEvent::Replied { after, files, signals: Signals::default(), usage: None }).await
    }

    async fn squash(&self, theirs: &CommitId, ours: &CommitId) -> Result<Option<CommitId>> {
        let (repo, state) = (self.repo(), self.state());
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
