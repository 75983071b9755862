//! How the user's index differs from an earlier copy of it.

use std::collections::HashSet;
use std::path::Path;

use crate::changes::Change;
use crate::command::text;
use crate::{Repo, Result, TreeId};

/// What makes the index stage what the copy did, and nothing else.
pub struct Restaging {
    pub(crate) lost: Vec<Change>,
    pub(crate) added: Vec<Change>,
}

impl Restaging {
    pub fn is_empty(&self) -> bool {
        self.lost.is_empty() && self.added.is_empty()
    }

    pub fn lost_files(&self) -> Vec<String> {
        self.lost.iter().map(|change| text(&change.path)).collect()
    }
}

impl Repo {
    /// Gives `None` if the copy is missing or damaged.
    pub async fn restaging(&self, copy: &Path, committed: &TreeId) -> Result<Option<Restaging>> {
        let (then, now) =
            tokio::join!(self.staged_changes(committed, Some(copy)), self.staged_changes(committed, None));
        // Git takes a missing index for an empty one.
        let (Some(then), now) = (then.ok().filter(|_| copy.exists()), now?) else { return Ok(None) };
        Ok(Some(Restaging { lost: only_in(&then, &now), added: only_in(&now, &then) }))
    }
}

fn only_in(one: &[Change], other: &[Change]) -> Vec<Change> {
    let other: HashSet<_> = other.iter().map(|change| (&change.path, &change.new)).collect();
    one.iter().filter(|change| !other.contains(&(&change.path, &change.new))).cloned().collect()
}
