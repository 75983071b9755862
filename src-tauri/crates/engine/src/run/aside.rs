//! Takes work out of the tree, after keeping it under a ref from which it can be brought back.

use umpire_git::{ChangeKind, TreeId};

use super::Run;
use crate::Result;
use crate::model::{RunEvent, SetAside, Turn};

impl Run {
    /// Keeps whatever differs from `tree` under a ref, and only then goes back to `tree`.
    pub(super) async fn set_aside(&self, tree: &TreeId, reason: &str) -> Result<()> {
        let now = self.referee.checkpoint().await?;
        let files = self.repo().changed_paths(tree, &now).await?;
        if files.is_empty() {
            return Ok(());
        }
        let name = self.keep_aside(tree, &now, files, reason).await?;
        let replaced = self.repo().restore(tree).await?;
        if replaced != now {
            self.repo().keep(&format!("{name}-late"), tree, &replaced, reason).await?;
        }
        Ok(())
    }

    /// No commit holds the user's untracked files, so those that a turn deletes can be brought back.
    pub(super) async fn keep_deleted_untracked_files(
        &self,
        turn: &Turn,
        after: &TreeId,
        deleted: Vec<String>,
    ) -> Result<()> {
        let Some(start) = self.state().start_tree.clone().filter(|_| !deleted.is_empty()) else {
            return Ok(());
        };
        let repo = self.repo();
        let untracked = repo.changes(&repo.head_tree().await?, &start).await?;
        let is_users =
            |path: &String| untracked.iter().any(|file| file.kind == ChangeKind::Added && file.path == *path);
        let files: Vec<_> = deleted.into_iter().filter(is_users).collect();
        if files.is_empty() {
            return Ok(());
        }
        let with_them = repo.with_files(after, &turn.before, &files).await?;
        self.keep_aside(after, &with_them, files, "The turn deleted untracked files of yours.")
            .await
            .map(drop)
    }

    /// Keeps a change under the run's next ref, and lists it for bringing back. Returns the name given to the ref.
    async fn keep_aside(
        &self,
        before: &TreeId,
        after: &TreeId,
        files: Vec<String>,
        reason: &str,
    ) -> Result<String> {
        let name = format!("{}/{}", self.id(), self.state().set_aside.len() + 1);
        let reference = self.repo().keep(&name, before, after, reason).await?;
        let aside = SetAside {
            reference,
            reason: reason.into(),
            before: before.clone(),
            after: after.clone(),
            files,
        };
        self.record(RunEvent::WorkSetAside { aside }).await.map(|()| name)
    }
}
