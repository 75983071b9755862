//! Commits on the user's branch, with their identity, signature and hooks.

use std::{path::PathBuf, time::Duration};

use umpire_process::CancellationToken;

use crate::{CommitId, GitError, Head, Repo, Result, TreeId, error::at, hooks::Hooks};

pub struct CommitRequest<'a> {
    /// Where the branch must still be, and the tree of that commit.
    pub head: (&'a Head, &'a TreeId),
    /// From [`Repo::committable`].
    pub tree: &'a TreeId,
    pub message: &'a str,
    pub run_hooks: bool,
    /// The second parent, for a merge.
    pub merges: Option<&'a CommitId>,
    pub supervision: &'a Supervision,
}

/// Bounds the programs of the user's that a commit starts: hooks and the signer.
#[derive(Debug, Clone)]
pub struct Supervision {
    pub marker: String,
    pub timeout: Duration,
    pub signing_limit: Duration,
    /// The hooks of the user's own working tree, which a worktree lacks if git ignores them.
    pub users_hooks: Option<PathBuf>,
    /// For the hooks, which in a worktree must find its dependencies and its code.
    pub variables: Vec<(String, String)>,
    pub cancel: CancellationToken,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Committed {
    Done(CommitId),
    /// The branch has all of it already.
    Nothing,
    /// A hook changed the commit's files on disk, from one checkpoint to another. Nothing was committed.
    Rewritten {
        from: TreeId,
        to: TreeId,
        /// Files in which the user may have typed the change instead, while the hook ran.
        doubtful: Vec<String>,
    },
    Refused {
        hook: &'static str,
        output: String,
    },
}

impl Repo {
    pub async fn check_identity(&self) -> Result<()> {
        for role in ["GIT_AUTHOR_IDENT", "GIT_COMMITTER_IDENT"] {
            if !self.git(&["var", role]).output().await?.status.success() {
                return Err(GitError::NoIdentity);
            }
        }
        Ok(())
    }

    /// A signed commit that is on no branch yet. No hook runs.
    pub async fn commit_beside(
        &self,
        tree: &TreeId,
        parents: &[&CommitId],
        message: &str,
        supervision: &Supervision,
    ) -> Result<CommitId> {
        let first = self.tree_at(&Head { commit: parents.first().copied().cloned(), branch: None }).await?;
        let (_, settings) = tokio::try_join!(self.publish(&first, tree), self.commit_settings())?;
        let scratch = self.private.scratch()?;
        let file = scratch.path().join("COMMIT_EDITMSG");
        std::fs::write(&file, message.replace('\0', "") + "\n").map_err(at(&file))?;
        let parents = parents.iter().flat_map(|parent| ["-p", parent.as_str()]);
        self.write_commit(tree, parents.collect(), &file, &settings, supervision).await
    }

    /// Whatever else is staged or untracked stays as it is.
    pub async fn commit(&self, request: CommitRequest<'_>) -> Result<Committed> {
        let CommitRequest { head: (head, head_tree), tree, .. } = request;
        if tree == head_tree && request.merges.is_none() {
            return Ok(Committed::Nothing);
        }
        let (changes, settings) = tokio::try_join!(self.publish(head_tree, tree), self.commit_settings())?;
        let scratch = self.private.scratch()?;
        let message = scratch.path().join("COMMIT_EDITMSG");
        std::fs::write(&message, request.message.replace('\0', "")).map_err(at(&message))?;
        let hooks =
            Hooks::new(self, request.run_hooks.then_some(&settings), scratch.path(), request.supervision);
        if let Some(stopped) = hooks.before_commit(tree, &changes, &message).await? {
            return Ok(stopped);
        }

        let parents = head.commit.iter().chain(request.merges).flat_map(|parent| ["-p", parent.as_str()]);
        let id = self.write_commit(tree, parents.collect(), &message, &settings, request.supervision).await?;
        let reason =
            format!("commit: {}", request.message.lines().next().unwrap_or_default().replace('\0', ""));
        let moved = Head { commit: Some(id.clone()), ..head.clone() };
        self.door().move_branch_by(changes, head, &moved, &reason).await?;
        *self.last_commit.lock().await = Some((id.clone(), tree.clone()));
        hooks.after_commit().await;
        Ok(Committed::Done(id))
    }
}
