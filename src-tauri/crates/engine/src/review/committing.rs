//! Puts a tree that has been tested on the checked-out branch, around the user's own edits.

use std::fs::File;
use std::time::Duration;

use umpire_git::{CommitId, GitError, Head, Purpose, Repo, Shift, Supervision, TreeId};
use umpire_referee::ProjectConfig;

use super::{Gathered, Reviewer};
use crate::commit::SIGNING_ATTENDED;
use crate::error::{Error, ErrorCode, Result};
use crate::text::{listed, one_line};

impl Reviewer {
    /// Keeps every run out of that working tree for as long as the result lives.
    pub(super) async fn hold(&self, all: &Gathered, repo: &Repo) -> Result<Vec<File>> {
        let home = &self.store.home;
        let locks = all.place.holder.iter().map(|run| home.run_lock(run));
        let mut held = Vec::new();
        for lock in locks.chain([home.tree_lock(self.project, repo.root())]).collect::<Vec<_>>() {
            let busy =
                || Error::invalid_state("A run is working in that folder.").next("Wait for it, or stop it.");
            held.push(lock.take().await?.ok_or_else(busy)?);
        }
        if repo.is_midway() {
            return Err(Error::invalid_state("Git is in the middle of a merge or a rebase.")
                .next("Finish that first."));
        }
        repo.door().finish_interrupted().await?;
        Ok(held)
    }

    /// A commit on no branch yet. As with git's own revert, it is signed, and no hook sees it.
    pub(super) async fn commit(
        &self,
        repo: &Repo,
        tree: &TreeId,
        parents: &[&CommitId],
        subject: &str,
        trailers: Vec<String>,
    ) -> Result<CommitId> {
        let own = ProjectConfig::load(&self.workspace)?.commit.trailers;
        let trailers: String = trailers.iter().chain(&own).map(|line| one_line(line) + "\n").collect();
        let message = format!("{}\n\n{trailers}", one_line(subject));
        let supervision = Supervision {
            marker: String::new(),
            timeout: Duration::ZERO,
            signing_limit: SIGNING_ATTENDED,
            users_hooks: None,
            variables: Vec::new(),
            cancel: self.store.quitting.child_token(),
        };
        Ok(repo.commit_beside(tree, parents, message.trim_end(), &supervision).await?)
    }
}

/// Moves the checked-out branch from `head` to `commit`, and the files with it.
pub(super) async fn move_to(repo: &Repo, head: &Head, commit: &CommitId) -> Result<()> {
    let (from, to) = (repo.tree_at(head).await?, repo.tree_of(commit.as_str()).await?);
    let moved = Head { commit: Some(commit.clone()), ..head.clone() };
    shift(repo, Shift { from: &from, to: &to, branch: Some((head, &moved)), purpose: Purpose::Land }).await
}

pub(super) async fn shift(repo: &Repo, shift: Shift<'_>) -> Result<()> {
    match repo.door().shift(shift).await {
        Err(GitError::InTheWay(files)) => {
            let why = format!(
                "You have uncommitted edits to lines that this would replace: {}.",
                listed(files.iter())
            );
            Err(Error::new(ErrorCode::NeedsPerson, why).next("Commit them, or move them out of the way."))
        }
        shifted => Ok(shifted.map(drop)?),
    }
}
