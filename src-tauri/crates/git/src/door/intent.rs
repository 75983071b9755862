//! The record of a change that is under way, and what becomes of one that was cut short.

use std::{fs, path::PathBuf};

use serde::{Deserialize, Serialize};

use super::{Door, Kept, Purpose, Shift, copying::write_flushed, staging::Staging};
use crate::{Head, Repo, Result, TreeId, error::at};

#[derive(Serialize, Deserialize)]
pub(super) struct Intent {
    pub from: TreeId,
    pub to: TreeId,
    pub head: Head,
    pub new_head: Option<Head>,
    pub purpose: Purpose,
    pub kept: Option<Kept>,
}

fn file(repo: &Repo) -> PathBuf {
    repo.private.path.join("intent.json")
}

impl Intent {
    pub fn record(&self, repo: &Repo) -> Result<()> {
        let bytes = serde_json::to_vec(self).map_err(std::io::Error::other);
        bytes.and_then(|bytes| write_flushed(&file(repo), &bytes)).map_err(at(file(repo)))
    }

    pub fn clear(repo: &Repo) -> Result<()> {
        umpire_disk::remove_file(file(repo)).map_err(at(file(repo)))
    }
}

impl Door<'_> {
    /// Finishes a change that a kill cut short, or takes it back if its branch had not moved yet.
    /// Returns what it had saved on its way.
    pub async fn finish_interrupted(&self) -> Result<Vec<Kept>> {
        let repo = self.repo;
        let _alone = repo.private.lock("door.lock").await?;
        Staging::clear(repo)?;
        let Ok(bytes) = fs::read(file(repo)) else { return Ok(Vec::new()) };
        let intent: Intent = serde_json::from_slice(&bytes).map_err(|error| at(file(repo))(error.into()))?;
        let (head, mut kept) = (repo.head().await?, Vec::from_iter(intent.kept));
        match &intent.new_head {
            Some(unreached) if head == intent.head => {
                self.advance_index(&repo.tree_at(unreached).await?, &repo.tree_at(&head).await?).await?;
            }
            // The files of another branch are not the ones that were meant.
            reached if repo.builds_on(&head, reached.as_ref().unwrap_or(&intent.head)).await? => {
                let purpose = if intent.purpose == Purpose::Land { Purpose::Add } else { intent.purpose };
                let rest = Shift { from: &intent.from, to: &intent.to, branch: None, purpose };
                kept.extend(self.pass(rest).await?.kept);
            }
            _ => {}
        }
        if file(repo).exists() {
            Intent::clear(repo)?;
        }
        Ok(kept)
    }
}
