//! The one door: every change to a working tree, a branch or a worktree goes through here.
//!
//! A change to files looks at the disk, saves what it would replace, writes the new files beside the
//! old ones, flushes, and records its intent. Only then does it rename them into place. So a full disk
//! changes nothing, and whoever comes after a kill finishes the change or takes it back.

mod branch;
mod copying;
mod furnishing;
mod intent;
mod obstacles;
mod relinking;
mod removal;
mod staging;
mod submodules;

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::{GitError, Head, Repo, Result, TreeId, Winner, command::text};
pub(crate) use copying::files_within;
pub use copying::{copy_flushed, is_same, write_flushed};
use intent::Intent;
pub use relinking::relink_worktree;
pub(crate) use staging::STAGING_FOLDER;
use staging::Staging;

pub struct Door<'a> {
    repo: &'a Repo,
}

/// A change to make to whatever is on disk. Lines that were changed since `from` stay as they are.
#[derive(Debug, Clone, Copy)]
pub struct Shift<'a> {
    pub from: &'a TreeId,
    pub to: &'a TreeId,
    /// Where the branch must be, and where it goes along with the files.
    pub branch: Option<(&'a Head, &'a Head)>,
    pub purpose: Purpose,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Purpose {
    /// What leaves the files leaves the index too.
    Undo,
    Add,
    /// It arrives exactly as it was tested, or not at all: anything in the way refuses it.
    Land,
}

#[derive(Debug, Default)]
pub struct Shifted {
    pub written: Vec<String>,
    /// Files that keep some of the old state, because someone has changed the same lines.
    pub tangled: Vec<String>,
    /// What was in the way, and in no checkpoint.
    pub kept: Option<Kept>,
}

/// Files that were saved as they are, outside the project.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Kept {
    pub folder: PathBuf,
    /// The same within `folder` as within the working tree.
    pub files: Vec<String>,
}

impl Repo {
    pub fn door(&self) -> Door<'_> {
        Door { repo: self }
    }
}

impl Door<'_> {
    /// Safe to repeat.
    pub async fn shift(&self, shift: Shift<'_>) -> Result<Shifted> {
        let _alone = self.repo.private.lock("door.lock").await?;
        self.pass(shift).await
    }

    /// Makes the working tree match `tree`.
    pub async fn check_out(&self, tree: &TreeId) -> Result<Shifted> {
        let from = &self.repo.snapshot().await?;
        self.shift(Shift { from, to: tree, branch: None, purpose: Purpose::Undo }).await
    }

    async fn pass(&self, Shift { from, to, branch, purpose }: Shift<'_>) -> Result<Shifted> {
        let repo = self.repo;
        let (now, head) = (repo.snapshot().await?, repo.head().await?);
        let branch = branch.filter(|(_, to)| **to != head);
        if branch.is_some_and(|(expected, _)| *expected != head) {
            return Err(GitError::BranchMoved);
        }
        let (current, incoming) = tokio::try_join!(repo.raw_changes(from, &now), repo.raw_changes(from, to))?;
        let (changes, mut tangled) = repo.weave_changes(current, incoming, Winner::Current).await?;
        if changes.is_empty() && branch.is_none() {
            return Ok(Shifted { tangled, ..Shifted::default() });
        }

        let staging = Staging::fill(repo, &changes).await?;
        let in_the_way = obstacles::find(&changes, &staging)?;
        if purpose == Purpose::Land && !(in_the_way.is_empty() && tangled.is_empty()) {
            tangled.extend(in_the_way.iter().map(|path| text(path)));
            return Err(GitError::InTheWay(tangled));
        }
        let kept = self.keep_copies(&[in_the_way.clone(), staging.unlike_checkpoint(&changes)].concat())?;
        let intent = Intent {
            to: repo.with_changes(&now, &changes).await?,
            from: now,
            head: head.clone(),
            new_head: branch.map(|(_, to)| to.clone()),
            purpose,
            kept: kept.clone(),
        };
        intent.record(repo)?;

        if let Some((_, to)) = branch
            && let Err(error) = self.move_branch(&head, to).await
        {
            return Intent::clear(repo).and(Err(error));
        }
        staging.put_in_place(&changes, &in_the_way).await?;
        tangled.extend(self.follow_submodules(&changes).await);
        repo.note_written(&changes).await?;
        self.tidy_index(&changes, purpose).await?;
        Intent::clear(repo)?;
        Ok(Shifted { written: changes.iter().map(|change| text(&change.path)).collect(), tangled, kept })
    }
}
