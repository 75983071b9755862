//! Whether a worktree may land: on its own branch, as it was tested, and as the user still wants it.

use umpire_git::{ChangeKind, CommitId, Purpose, Repo, Shift, Winner};

use super::Lander;
use crate::error::{Error, ErrorCode, Result};
use crate::model::{Landing, TurnKind};
use crate::text::listed;

impl Lander<'_> {
    /// The commit that the run started from, if the user has taken it off the branch and it must not come back.
    pub(super) async fn dropped_start(
        &self,
        workspace: &Repo,
        common: &CommitId,
        landing: Landing,
        branch: &str,
    ) -> Result<Option<CommitId>> {
        let state = self.run.state();
        let Some(start) = state.place.origin.as_ref().and_then(|origin| origin.commit.clone()) else {
            return Ok(None);
        };
        if workspace.merge_base(&start, common).await?.as_ref() == Some(&start) {
            return Ok(None);
        }
        if landing == Landing::Merge {
            let why = format!(
                "{branch} was rebased, amended or reset since the run began, and a merge would bring the old commits back."
            );
            return Err(Error::new(ErrorCode::NeedsPerson, why)
                .next(format!("`umpire worktree {} squash` lands the run's work alone.", state.id)));
        }
        let has_joined = state.live_turns().any(|turn| turn.kind() == TurnKind::Merge && turn.is_accepted());
        Ok(Some(start).filter(|_| !has_joined))
    }

    /// The tracked files in which the worktree differs from what was last accepted.
    async fn changed_since_tested(&self) -> Result<Vec<String>> {
        let (repo, state) = (self.workspace.repo(), self.run.state());
        let accepted = state.live_turns().rfind(|turn| turn.is_accepted() || turn.commit.is_some());
        let committed = repo.head_tree().await?;
        let tested =
            accepted.and_then(|turn| turn.after.as_ref()).or(state.start_tree.as_ref()).unwrap_or(&committed);
        let changed = repo.changed_paths(tested, &self.workspace.referee.checkpoint().await?).await?;
        let tracked = repo.read_files(&committed, &changed).await?;
        Ok(changed.into_iter().zip(tracked).filter_map(|(path, content)| content.map(|_| path)).collect())
    }

    /// Whether the worktree holds just what the run's last turn left there.
    pub(super) async fn is_as_tested(&self) -> Result<bool> {
        let last =
            self.run.state().live_turns().rfind(|turn| turn.is_accepted() || turn.commit.is_some()).cloned();
        let tested = last.and_then(|turn| turn.commit.map(|commit| commit.id).or(turn.head.commit));
        let Some(tested) = tested else { return Ok(false) };
        let carried = self.workspace.uncommitted_at_start().await?;
        Ok(self.workspace.repo().tree_of(tested.as_str()).await? == self.workspace.repo().head_tree().await?
            && (carried.is_empty()
                || !self.run.is_reopened
                || !self.changed_since_tested().await?.iter().any(|path| carried.contains(path))))
    }

    /// What lands must be what the user still wants, and all that was tested.
    pub(super) async fn check_edits(&self, workspace: &Repo, common: &CommitId) -> Result<()> {
        let (repo, state) = (self.workspace.repo(), self.run.state());
        let inside = repo.uncommitted_in_submodules(false).await?;
        if !inside.is_empty() {
            let (files, folder) = (listed(inside.iter()), state.place.folder.display());
            let why = format!(
                "The tests ran with uncommitted edits inside submodules, which cannot land: {files}."
            );
            return self.refuse_to_land(
                why,
                &format!("Commit them in their submodule and then in {folder}, or undo them"),
            );
        }
        if self.run.is_reopened && !self.run.has_folder_from_parent() {
            let (mut edits, changed) = (repo.uncommitted_edits().await?, self.changed_since_tested().await?);
            edits.retain(|path| changed.contains(path));
            if !edits.is_empty() {
                let folder = state.place.folder.display();
                let why = format!("The worktree {folder} has uncommitted edits to {}.", listed(edits.iter()));
                return self.refuse_to_land(why, "Commit or undo them there");
            }
        }
        let Some(start) = &state.start_tree else { return Ok(()) };
        let first =
            state.place.origin.as_ref().and(state.turns.first()).and_then(|turn| turn.head.commit.as_ref());
        let unedited = workspace.tree_of(first.unwrap_or(common).as_str()).await?;
        let carried =
            repo.changes(&unedited, start).await?.into_iter().filter(|file| file.kind != ChangeKind::Added);
        let mut dropped: Vec<_> = carried.map(|file| file.path).collect();
        if !dropped.is_empty() {
            // A loop may take its first checkpoint only now, after its tasks' commits.
            let uncommitted = repo.uncommitted_edits().await?;
            dropped.retain(|path| uncommitted.contains(path));
        }
        if !dropped.is_empty() {
            let still_edited = workspace.changed_paths(&unedited, &workspace.snapshot().await?).await?;
            let still_carried =
                repo.changed_paths(&unedited, &self.workspace.referee.checkpoint().await?).await?;
            // What the players changed there is theirs to keep, if the user's lines are gone.
            let with_them = repo
                .weave(&self.workspace.referee.checkpoint().await?, start, &unedited, Winner::Current)
                .await?
                .tree;
            let removable =
                repo.changed_paths(&with_them, &self.workspace.referee.checkpoint().await?).await?;
            dropped.retain(|path| {
                !still_edited.contains(path) && still_carried.contains(path) && removable.contains(path)
            });
        }
        if dropped.is_empty() {
            return Ok(());
        }
        let message = format!(
            "The run started from your edits to {}, which you have since undone.",
            listed(dropped.iter())
        );
        self.refuse_to_land(message, "Undo them in the worktree too, or make them again here")
    }

    /// The work may rest on an untracked file that was copied in. Returns whether it must be tested without one.
    pub(super) async fn drop_files_that_the_user_deleted(&self, workspace: &Repo) -> Result<bool> {
        const REASON: &str = "You have deleted these since the run began, so it is tested without them.";
        let (repo, state) = (self.workspace.repo(), self.run.state());
        let mut deleted = Vec::from_iter(self.workspace.uncommitted_at_start().await?.iter().cloned());
        deleted.retain(|path| {
            workspace.root().join(path).symlink_metadata().is_err() && repo.root().join(path).exists()
        });
        // What the tests write comes back with each run of them.
        if deleted.is_empty() || state.set_aside.iter().any(|aside| aside.reason == REASON) {
            return Ok(false);
        }
        let now = self.workspace.referee.checkpoint().await?;
        let without = repo.with_files(&now, &repo.head_tree().await?, &deleted).await?;
        if without == now {
            return Ok(false);
        }
        self.workspace
            .keep_privately(&without, &now, repo.changed_paths(&without, &now).await?, REASON)
            .await?;
        self.workspace
            .pass(Shift { from: &now, to: &without, branch: None, purpose: Purpose::Undo })
            .await
            .map(|()| true)
    }

    pub(super) fn refuse_to_land(&self, why: String, remedy: &str) -> Result<()> {
        Err(Error::new(ErrorCode::NeedsPerson, why)
            .next(format!("{remedy}, then `umpire resume {}`.", self.run.id())))
    }
}
