//! The record of what a checkout was given.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use crate::error::{Result, at};
use crate::variables::{Adjustment, Variables};

const FILE: &str = "furnished.json";

/// Paths are from the checkout's root. A working tree that was never furnished has the default.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Furnished {
    pub(crate) root: PathBuf,
    /// The roots of the origin, of the origin's own origin, and so on.
    pub origins: Vec<PathBuf>,
    /// The folders of installed packages.
    pub dependencies: Vec<String>,
    /// Each with its size and time as it was written.
    pub(crate) files: BTreeMap<String, Stamp>,
    /// The files and folders that the last call brought, for people to read.
    #[serde(skip)]
    pub copied: Vec<String>,
    /// The origin's untracked files and folders that the checkout lacks.
    pub left_behind: Vec<String>,
    /// The origin's submodules that hold uncommitted work, which the checkout's lack.
    pub unlike_submodules: Vec<String>,
    /// The origin's come first.
    pub(crate) adjustments: Vec<Adjustment>,
}

type Stamp = (u64, SystemTime);

impl Furnished {
    /// `state` is the folder that [`crate::Furnisher`] was given.
    pub fn load(state: &Path) -> Self {
        let bytes = fs::read(state.join(FILE)).unwrap_or_default();
        serde_json::from_slice(&bytes).unwrap_or_default()
    }

    pub(crate) fn save(&self, state: &Path) -> Result<()> {
        let (file, draft) = (state.join(FILE), state.join(FILE).with_extension("new"));
        let json = serde_json::to_vec(self).map_err(std::io::Error::other);
        json.and_then(|json| fs::write(&draft, json))
            .and_then(|()| umpire_disk::rename(draft, &file))
            .map_err(at(file))
    }

    /// Whether `path` holds nothing that was made in the checkout: it is a copy that has not changed
    /// since, or lies in a folder of dependencies, which a package manager fills again.
    pub fn is_unchanged(&self, path: &Path) -> bool {
        let name = path.to_string_lossy().replace('\\', "/");
        self.dependencies.iter().any(|folder| path.starts_with(folder))
            || self.files.get(&name).is_some_and(|written| self.stamp(&name) == Some(*written))
    }

    pub(crate) fn note(&mut self, path: &str) {
        self.files.extend(self.stamp(path).map(|stamp| (path.to_owned(), stamp)));
    }

    fn stamp(&self, path: &str) -> Option<Stamp> {
        let found = self.root.join(path).symlink_metadata().ok()?;
        Some((found.len(), found.modified().ok()?))
    }

    /// `given`, and what else a process in the checkout needs so that it finds the checkout's things.
    pub fn variables(&self, given: Variables) -> Variables {
        self.adjustments.iter().fold(given, |given, adjustment| adjustment.apply(given))
    }
}
