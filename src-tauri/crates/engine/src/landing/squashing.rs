//! Makes one commit of a worktree's, and answers what the project's hooks make of it.

use umpire_git::{Commit, CommitId, CommitRequest, Committed, TreeId};

use super::Lander;
use crate::commit::message::{self, HOOKS_CHANGES};
use crate::error::{Error, ErrorCode, Result};
use crate::workspace::MOST_REWRITES;

impl Lander<'_> {
    /// One commit on `parent` for all of these, on no branch yet. `None` if a hook changed the files:
    /// that change is then on the branch, and has yet to be tested.
    pub(super) async fn commit_squash(
        &self,
        parent: &CommitId,
        commits: &[Commit],
    ) -> Result<Option<CommitId>> {
        let count = |name, wanted| {
            commits.iter().filter(|commit| commit.trailer(name).any(|value| value == wanted)).count()
        };
        let repo = self.workspace.repo();
        let (from, to) = (repo.tree_of(parent.as_str()).await?, repo.tree_at(&repo.head().await?).await?);
        let message = message::of_squash(&self.run.state(), commits, &repo.changes(&from, &to).await?);
        // An overruling is the user's last word.
        let run_hooks = count("Umpire-Call", "overruled") == 0;
        let text = match run_hooks {
            true => self.workspace.committer().convention().await?.write(&message)?,
            false => self.workspace.committer().best_wording(&message).await?,
        };
        let attempt = |text: String| async move {
            self.workspace
                .repo()
                .commit_squashed(parent, &text, run_hooks, &self.workspace.committer().supervision())
                .await
        };
        let why = match self.workspace.committer().commit_as_worded(&message, text, attempt).await?.0 {
            Committed::Done(id) => return Ok(Some(id)),
            Committed::Rewritten { from, to, .. }
                if count(HOOKS_CHANGES.0, HOOKS_CHANGES.1) < MOST_REWRITES as usize =>
            {
                return self.commit_hooks_changes(&from, &to).await.map(|()| None);
            }
            Committed::Refused { hook, output } => format!(
                "The project's {hook} hook refuses the squashed commit. It printed:\n{}",
                umpire_process::excerpt(output.trim(), 2000)
            ),
            _ => "A commit hook changes the files every time that it runs.".into(),
        };
        let (folder, run) = (self.run.state().place.folder.clone(), self.run.id());
        Err(Error::new(ErrorCode::NeedsPerson, why).next(format!(
            "Fix that in {} and commit it there, then `umpire resume {run}`.",
            folder.display()
        )))
    }

    async fn commit_hooks_changes(&self, before: &TreeId, after: &TreeId) -> Result<()> {
        self.run.notice("A commit hook changed the files, so they are tested again.").await?;
        let message = &self
            .workspace
            .committer()
            .convention()
            .await?
            .write(&message::of_hooks_changes(self.run.id()))?;
        let (repo, supervision) = (self.workspace.repo(), &self.workspace.committer().supervision());
        let (head, committed) = tokio::try_join!(repo.head(), repo.head_tree())?;
        let tree = &repo.committable(&committed, before, after).await?.tree;
        let request = CommitRequest {
            head: (&head, &committed),
            tree,
            message,
            run_hooks: false,
            merges: None,
            supervision,
        };
        Ok(repo.commit(request).await.map(drop)?)
    }
}
