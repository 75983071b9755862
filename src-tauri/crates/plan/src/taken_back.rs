//! The edits that a loop has taken back, until the user has dealt with them.

use indexmap::IndexMap;
use serde::Serialize;
use ts_rs::TS;

use crate::error::Result;
use crate::store::{self, Change};
use crate::{FOLDER, Plan};

/// Among the tasks, so that it is archived with them.
const LIST: &str = "tasks/taken-back.json";

/// By task, where the edited text is kept. A removal leaves none.
pub(crate) type Kept = IndexMap<String, Option<String>>;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct TakenBack {
    pub task: String,
    /// Where the edited text is kept, from the workspace.
    pub kept: Option<String>,
}

impl Plan {
    /// The list only informs, so one that is broken stops nothing.
    fn list_taken_back(&self) -> Kept {
        store::read_json(&self.folder, LIST).ok().flatten().unwrap_or_default()
    }

    pub fn taken_back(&self) -> Result<Vec<TakenBack>> {
        let _lock = self.read_lock()?;
        let named = |(task, kept): (_, Option<String>)| TakenBack {
            task,
            kept: kept.map(|path| format!("{FOLDER}/{path}")),
        };
        Ok(self.list_taken_back().into_iter().map(named).collect())
    }

    /// The task's text as it was edited.
    pub fn text_taken_back(&self, id: &str) -> Result<Option<String>> {
        let _lock = self.read_lock()?;
        let path = self.list_taken_back().swap_remove(id).flatten().filter(|path| store::descends(path));
        path.map_or(Ok(None), |path| store::read(&self.folder, &path))
    }

    pub fn dismiss_taken_back(&self, id: &str) -> Result<()> {
        let lock = self.write_lock_for(id)?;
        let mut change = lock.change();
        self.settle_taken_back(&mut change, id)?;
        change.commit()
    }

    pub(crate) fn note_taken_back(&self, change: &mut Change, more: Kept) -> Result<()> {
        if more.is_empty() {
            return Ok(());
        }
        change.write_json(LIST, &self.list_taken_back().into_iter().chain(more).collect::<Kept>())
    }

    pub(crate) fn settle_taken_back(&self, change: &mut Change, id: &str) -> Result<()> {
        let mut list = self.list_taken_back();
        match list.shift_remove(id) {
            Some(_) if list.is_empty() => change.delete(LIST),
            Some(_) => change.write_json(LIST, &list)?,
            None => {}
        }
        Ok(())
    }

    /// For a new loop, whose user has seen them.
    pub(crate) fn forget_taken_back(&self, mut change: Change) -> Result<()> {
        if !self.folder.join(LIST).exists() {
            return Ok(());
        }
        change.delete(LIST);
        change.commit()
    }
}
