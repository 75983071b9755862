//! Brings a worktree's result into the workspace's branch: one run at a time, and only a tree that was tested.

use std::fs::File;

use umpire_git::{CommitId, Head, Repo};

use super::recovery::is_of_run;
use super::worktree::CARRIED_EDITS;
use super::{Run, commit_message};
use crate::home::LockFile;
use crate::model::{Landing, Merging, Outcome, RunEvent, Signals, Turn};
use crate::narrator::listed;
use crate::{Error, Result};

impl Run {
    /// Gives no outcome while a merge has yet to be played.
    pub(super) async fn land_if_asked(&mut self, mut outcome: Outcome) -> Result<Option<Outcome>> {
        let state = self.state();
        let Some(landing) = state.spec.options.land.filter(|_| outcome.is_success()) else {
            if state.spec.options.worktree && outcome.is_success() {
                let branch = state.place.branch.as_deref().unwrap_or_default();
                outcome.next_step = Some(format!(
                    "It is on the branch {branch}. Next: `umpire worktree {} merge`, or squash, keep or discard.",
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
        let target = workspace.head().await?;
        let branch = target.branch.clone().unwrap_or_else(|| "HEAD".into());
        let (theirs, ours) = (workspace.commit_of("HEAD").await?, self.repo().commit_of("HEAD").await?);
        let common = workspace.merge_base(&ours, &theirs).await?.ok_or_else(|| {
            Error::invalid_state(format!("{branch} shares no history with the run's branch."))
                .next("Switch to the branch that the run started from.")
        })?;
        let mut landed = ours.clone();
        if common != ours {
            self.check_edits(&workspace, &common, &ours).await?;
            if common != theirs || !self.is_as_tested().await? {
                return self.begin_merge(branch, &common, theirs).await.map(|()| None);
            }
            if landing == Landing::Squash {
                landed = self.squash(&theirs, &ours).await?;
            }
            self.move_workspace(&workspace, target, &landed).await?;
        }
        self.remove_worktree(landing.into(), Some(landed)).await?;
        outcome.message.push_str(&format!(" It is now on {branch}."));
        Ok(Some(outcome))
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

    /// Whether the worktree's branch holds just what the run's last turn left there.
    async fn is_as_tested(&self) -> Result<bool> {
        let last =
            self.state().live_turns().rfind(|turn| turn.is_accepted() || turn.commit.is_some()).cloned();
        let tested = last.and_then(|turn| turn.commit.map(|commit| commit.id).or(turn.head.commit));
        let Some(tested) = tested else { return Ok(false) };
        Ok(self.repo().tree_of(tested.as_str()).await? == self.repo().head_tree().await?)
    }

    /// What lands must be what the user still wants, and all that was tested.
    async fn check_edits(&self, workspace: &Repo, common: &CommitId, ours: &CommitId) -> Result<()> {
        let edits = if self.is_reopened && !self.is_child {
            self.repo().uncommitted_edits().await?
        } else {
            Vec::new()
        };
        if !edits.is_empty() {
            let folder = self.state().place.folder.display().to_string();
            return self.refuse_to_land(
                format!("The worktree {folder} has uncommitted edits to {}.", listed(edits.iter())),
                "Commit or undo them there",
            );
        }
        let commits = workspace.log(&format!("{common}..{ours}")).await?;
        let carried =
            commits.iter().find(|commit| is_of_run(commit, self.id()) && commit.subject == CARRIED_EDITS);
        let Some((carried, parent)) = carried.and_then(|commit| Some((commit, commit.parents.first()?)))
        else {
            return Ok(());
        };
        let unedited = workspace.tree_of(parent.as_str()).await?;
        let still_edited = workspace.changed_paths(&unedited, &workspace.snapshot().await?).await?;
        let still_carried = workspace.changed_paths(&unedited, &self.repo().head_tree().await?).await?;
        let mut dropped = workspace.changed_paths(&unedited, &carried.tree).await?;
        dropped.retain(|path| !still_edited.contains(path) && still_carried.contains(path));
        if dropped.is_empty() {
            return Ok(());
        }
        let message = format!(
            "The run started from your edits to {}, which you have since undone.",
            listed(dropped.iter())
        );
        self.refuse_to_land(message, "Undo them in the worktree too and commit that, or make them again here")
    }

    fn refuse_to_land(&self, why: String, remedy: &str) -> Result<()> {
        Err(Error::new(crate::ErrorCode::NeedsPerson, why)
            .next(format!("{remedy}, then `umpire resume {}`.", self.id())))
    }

    async fn begin_merge(&self, branch: String, common: &CommitId, commit: CommitId) -> Result<()> {
        let (repo, on_disk) = (self.repo(), self.take_in_edits().await?);
        let (ours, theirs) = (repo.head_tree().await?, repo.tree_of(commit.as_str()).await?);
        let joined = repo.merge_committed(&ours, &repo.tree_of(common.as_str()).await?, &theirs).await?;
        let merging = Merging {
            branch,
            commit: Some(commit).filter(|commit| commit != common),
            tree: repo.overlay(&on_disk, &ours, &joined.tree).await?,
            theirs: repo.overlay(&on_disk, &ours, &theirs).await?,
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
        self.repo().restore(&merged).await?;
        let files = self.repo().changes(&turn.before, &merged).await?;
        if files.iter().any(|file| umpire_plan::is_lock_file(&file.path)) {
            self.run_setup().await?;
        }
        let after = self.referee.checkpoint().await?;
        self.record(RunEvent::Replied { after, files, signals: Signals::default(), usage: None }).await
    }

    async fn squash(&self, theirs: &CommitId, ours: &CommitId) -> Result<CommitId> {
        let (repo, state) = (self.repo(), self.state());
        let commits = repo.log(&format!("{theirs}..{ours}")).await?;
        if commits.len() == 1 {
            return Ok(ours.clone());
        }
        let message = commit_message::of_squash(&state, &commits);
        let squashed =
            repo.commit_tree(&repo.head_tree().await?, theirs, &message, &self.supervision()).await?;
        repo.keep_commit(&format!("{}/squashed-{}", state.id, ours.short()), ours).await?;
        repo.move_head(&Head { commit: Some(squashed.clone()), branch: state.place.branch.clone() }).await?;
        Ok(squashed)
    }

    /// A fast-forward that leaves the user's other edits alone.
    async fn move_workspace(&self, workspace: &Repo, head: Head, to: &CommitId) -> Result<()> {
        let _moving = self.hold_workspace_still().await?;
        let (from, tree, on_disk) = (
            workspace.head_tree().await?,
            workspace.tree_of(to.as_str()).await?,
            workspace.snapshot().await?,
        );
        let changed = workspace.changed_paths(&from, &tree).await?;
        let landed = workspace.with_files(&on_disk, &tree, &changed).await?;
        // More than `changed`, where a file takes a folder's name or a folder a file's.
        let mut in_the_way = workspace.changed_paths(&on_disk, &landed).await?;
        // A file is safe to replace if it is as committed, or as the run found it.
        for known in std::iter::once(&from).chain(&self.state().start_tree) {
            let differing = workspace.changed_paths(known, &on_disk).await?;
            in_the_way.retain(|path| differing.contains(path));
        }
        if !in_the_way.is_empty() {
            let message = format!(
                "You have uncommitted edits to files that the run would replace: {}.",
                listed(in_the_way.iter())
            );
            return self.refuse_to_land(message, "Commit them");
        }
        workspace.restore(&landed).await?;
        Ok(workspace.move_head(&Head { commit: Some(to.clone()), ..head }).await?)
    }
}
