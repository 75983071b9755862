//! What the user has decided in a project's reviews. It is in the data folder, which no clone brings along.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::lines::Passage;
use crate::error::{Error, Result};
use crate::model::Millis;
use crate::store::Store;

#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(super) struct Decisions {
    /// By the item's code.
    pub approvals: BTreeMap<String, Approval>,
    /// By the run that raised the item, oldest first.
    pub sent_back: BTreeMap<String, Vec<SentBack>>,
    /// Runs that made no commits. Of the others, git tells.
    pub undone: BTreeSet<String>,
    /// By the plan or the run.
    pub pull_requests: BTreeMap<String, String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Approval {
    pub at: Millis,
    pub passages: Vec<Passage>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct SentBack {
    pub code: String,
    pub comment: String,
    /// The run that answers, which may be the same.
    pub run: String,
    pub passages: Vec<Passage>,
}

fn file(store: &Store, project: i64) -> PathBuf {
    store.home.project_folder(project).join("reviews.json")
}

impl Decisions {
    pub fn read(store: &Store, project: i64) -> Result<Self> {
        let file = file(store, project);
        match std::fs::read(&file) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(Self::default()),
            bytes => Ok(serde_json::from_slice(&bytes.map_err(Error::at(&file))?)?),
        }
    }

    pub async fn change(store: &Store, project: i64, change: impl FnOnce(&mut Self)) -> Result<()> {
        let lock = store.home.decisions_lock(project);
        let _alone = loop {
            if let Some(held) = lock.take().await? {
                break held;
            }
        };
        let (mut decisions, file) = (Self::read(store, project)?, file(store, project));
        change(&mut decisions);
        umpire_git::write_flushed(&file, &serde_json::to_vec(&decisions)?).map_err(Error::at(&file))
    }
}
