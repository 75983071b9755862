//! Takes work out of the tree through the door, after listing it for bringing back.

use umpire_git::{GitError, Kept, Purpose, Shift, TreeId};

use super::Workspace;
use crate::error::Result;
use crate::model::{RunEvent, SetAside, Undoing};
use crate::text::listed;

impl Workspace {
    /// Makes the change from `from` to `to`, and leaves all that others have changed since `from`.
    pub async fn undo(&self, from: &TreeId, to: &TreeId, reason: &str) -> Result<()> {
        self.keep_aside(to, from, reason).await?;
        self.pass(Shift { from, to, branch: None, purpose: Purpose::Undo }).await
    }

    /// Ends the open turn at `to`.
    pub async fn undo_and_end_turn(&self, from: &TreeId, to: &TreeId, reason: &str) -> Result<()> {
        let then = RunEvent::turn_ends_at(to);
        if from != to {
            self.keep_aside(to, from, reason).await?;
            self.begin_undoing(Undoing {
                from: from.clone(),
                to: to.clone(),
                branch: None,
                then: Box::new(then.clone()),
            })
            .await?;
        }
        self.run.record(then).await
    }

    /// On record first, so that a resume does not take the half-done change for the user's.
    pub async fn begin_undoing(&self, undoing: Undoing) -> Result<()> {
        self.run.record(RunEvent::UndoBegan { undoing: undoing.clone() }).await?;
        let branch = undoing.branch.as_ref().map(|(from, to)| (from, to));
        self.pass(Shift { from: &undoing.from, to: &undoing.to, branch, purpose: Purpose::Undo }).await
    }

    /// Finishes what a kill or a full disk cut short, unless the user has moved the branch on from where it was.
    pub async fn finish_undoing(&self) -> Result<()> {
        let Some(Undoing { from, to, branch, then }) = self.run.state().undoing.clone() else {
            return Ok(());
        };
        let (repo, head) = (self.repo(), self.repo().head().await?);
        let mut branch = branch.as_ref().map(|(from, to)| (from, to));
        if let Some((left, reached)) = branch.filter(|(left, _)| **left != head) {
            if repo.builds_on(&head, left).await? || !repo.builds_on(&head, reached).await? {
                return self
                    .run
                    .notice(format!("An interrupted rewind was dropped. {}", GitError::BranchMoved))
                    .await;
            }
            branch = None;
        }
        self.pass(Shift { from: &from, to: &to, branch, purpose: Purpose::Undo }).await?;
        self.run.record(*then).await
    }

    /// A run's way to change its working tree.
    pub async fn pass(&self, shift: Shift<'_>) -> Result<()> {
        self.run.store.home.flush_journal()?;
        let shifted = self.repo().door().shift(shift).await?;
        if let Some(kept) = shifted.kept {
            self.list_kept(kept, "These files were in the way.").await?;
        }
        self.follow_dependencies(&self.run.state().place.folder, &shifted.written).await?;
        if shifted.tangled.is_empty() {
            return Ok(());
        }
        self.run
            .notice(format!(
                "Lines that you have changed since stay as they are in {}.",
                listed(shifted.tangled.iter())
            ))
            .await
    }

    /// For a player's work. What may be committed of it also gets a ref, for `git show`.
    pub async fn keep_aside(&self, before: &TreeId, after: &TreeId, reason: &str) -> Result<()> {
        let (repo, files) = (self.repo(), self.repo().changed_paths(before, after).await?);
        let is_listed = self
            .run
            .state()
            .set_aside
            .last()
            .is_some_and(|last| (&last.before, &last.after, &*last.reason) == (before, after, reason));
        if files.is_empty() || is_listed {
            return Ok(());
        }
        let mut reference = self.next_reference();
        if repo.is_repository()
            && let Some(commit) = repo.commit_to_show(&repo.head().await?, before, after, reason).await?
        {
            reference = repo.door().keep_commit(&reference, &commit).await?;
        }
        let aside = SetAside {
            reference,
            reason: reason.into(),
            before: before.clone(),
            after: after.clone(),
            files,
            folder: None,
        };
        self.run.record(RunEvent::WorkSetAside { aside }).await
    }

    /// For the user's own work, which stays out of the repository.
    pub async fn keep_privately(
        &self,
        before: &TreeId,
        after: &TreeId,
        files: Vec<String>,
        reason: &str,
    ) -> Result<()> {
        let (reference, before, after) = (self.next_reference(), before.clone(), after.clone());
        self.run
            .record(RunEvent::WorkSetAside {
                aside: SetAside { reference, reason: reason.into(), before, after, files, folder: None },
            })
            .await
    }

    pub async fn list_kept(&self, Kept { folder, files }: Kept, reason: &str) -> Result<()> {
        if self
            .run
            .state()
            .set_aside
            .iter()
            .any(|aside| aside.folder.as_ref() == Some(&folder) && aside.files == files)
        {
            return Ok(());
        }
        let (reference, before) = (self.next_reference(), self.repo().empty_tree().await?);
        let aside = SetAside {
            reference,
            reason: reason.into(),
            after: before.clone(),
            before,
            files,
            folder: Some(folder),
        };
        self.run.record(RunEvent::WorkSetAside { aside }).await
    }

    fn next_reference(&self) -> String {
        format!("{}/{}", self.run.id(), self.run.state().set_aside.len() + 1)
    }
}
