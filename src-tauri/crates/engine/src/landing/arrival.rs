//! The last step of a landing: the workspace's branch and files move, around the user's own edits.

use umpire_git::{CommitId, GitError, Head, Purpose, Repo, Shift, TreeId, Winner};

use super::Lander;
use crate::error::Result;
use crate::text::listed;

impl Lander<'_> {
    /// A fast-forward that leaves the user's other edits alone. False if the branch has moved meanwhile.
    pub(super) async fn move_workspace(
        &self,
        workspace: &Repo,
        head: &Head,
        commit: &CommitId,
    ) -> Result<bool> {
        self.workspace.removal().fetch_submodule_commits(workspace).await?;
        let _moving = self.run.hold_workspace_still().await?;
        let (committed, landed) = (workspace.tree_at(head).await?, workspace.tree_of(commit.as_str()).await?);
        let (on_disk, in_worktree) =
            (workspace.snapshot().await?, self.workspace.referee.checkpoint().await?);
        let whole = self.files_to_take_whole(workspace, &committed, &on_disk, &in_worktree).await?;
        let (from, to) = (
            workspace.with_files(&committed, &on_disk, &whole).await?,
            workspace.with_files(&landed, &in_worktree, &whole).await?,
        );
        let moved = Head { commit: Some(commit.clone()), ..head.clone() };
        let shift = Shift { from: &from, to: &to, branch: Some((head, &moved)), purpose: Purpose::Land };
        let untested = self.untested_edits(workspace, shift, &on_disk, &in_worktree).await?;
        let shifted = if untested.is_empty() {
            workspace.door().shift(shift).await
        } else {
            Err(GitError::InTheWay(untested))
        };
        let shifted = match shifted {
            Err(GitError::BranchMoved) => return Ok(false),
            Err(GitError::InTheWay(files)) => {
                let message = format!(
                    "You have uncommitted edits to files that the run would replace: {}.",
                    listed(files.iter())
                );
                return self
                    .refuse_to_land(message, "Commit them, or move them out of the way")
                    .map(|()| false);
            }
            shifted => shifted?,
        };
        if let Some(kept) = shifted.kept {
            self.workspace.list_kept(kept, "The landing replaced these files.").await?;
        }
        if !shifted.tangled.is_empty() {
            self.run
                .notice(format!(
                    "These submodules have changes of yours, and stay at their commits: {}",
                    listed(shifted.tangled.iter())
                ))
                .await?;
        }
        self.workspace
            .follow_dependencies(&self.run.state().spec.workspace, &shifted.written)
            .await
            .map(|()| true)
    }

    /// The files that the landing changes, and in which the user has edits that the tests did not run with.
    async fn untested_edits(
        &self,
        workspace: &Repo,
        shift: Shift<'_>,
        on_disk: &TreeId,
        in_worktree: &TreeId,
    ) -> Result<Vec<String>> {
        let replaced = workspace
            .with_files(on_disk, shift.to, &workspace.changed_paths(shift.from, shift.to).await?)
            .await?;
        let mut files = workspace.changed_paths(on_disk, &replaced).await?;
        for known in std::iter::once(shift.from).chain(&self.run.state().start_tree) {
            let differing = workspace.changed_paths(known, on_disk).await?;
            files.retain(|path| differing.contains(path));
        }
        if !files.is_empty() {
            let result = workspace.weave(on_disk, shift.from, shift.to, Winner::Current).await?.tree;
            let untested = workspace.changed_paths(&result, in_worktree).await?;
            files.retain(|path| untested.contains(path));
        }
        Ok(files)
    }

    /// The files in which accepted work rests on the user's uncommitted lines, or was left out of the commits.
    /// Where the user's is still as the run found it, it becomes what was tested.
    async fn files_to_take_whole(
        &self,
        workspace: &Repo,
        committed: &TreeId,
        on_disk: &TreeId,
        in_worktree: &TreeId,
    ) -> Result<Vec<String>> {
        let state = self.run.state();
        let Some(start) = &state.start_tree else { return Ok(Vec::new()) };
        let uncommitted = workspace.changed_paths(committed, on_disk).await?;
        let mut files: Vec<_> = uncommitted.iter().chain(state.progress.left_out.keys()).cloned().collect();
        if files.is_empty() {
            return Ok(files);
        }
        let (edited_since, worked_on) = (
            workspace.changed_paths(start, on_disk).await?,
            workspace.changed_paths(start, in_worktree).await?,
        );
        // A file that the player only deleted or reverted is the user's to keep.
        let differing = workspace.changed_paths(committed, in_worktree).await?;
        let is_players =
            |path: &String| state.live_turns().flat_map(|turn| &turn.files).any(|file| file.path == *path);
        files.retain(|path| {
            worked_on.contains(path)
                && differing.contains(path)
                && !edited_since.contains(path)
                && is_players(path)
        });
        Ok(files)
    }
}
