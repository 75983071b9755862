//! What a run keeps beside the journal, because it is large or must stay frozen.

use std::path::PathBuf;

use serde::Serialize;
use serde::de::DeserializeOwned;
use umpire_referee::Standing;

use crate::model::Base;
use crate::{Error, Home, Result};

pub(crate) struct RunFiles(PathBuf);

impl RunFiles {
    pub fn of(home: &Home, run: &str) -> Self {
        Self(home.run_folder(run))
    }

    /// Turn 0 is the run of the tests before the start.
    pub fn test_output(&self, turn: u32) -> PathBuf {
        self.0.join(format!("tests-{turn}.txt"))
    }

    pub(super) fn path(&self, name: &str) -> PathBuf {
        self.0.join(name)
    }

    /// A file is flushed before the record that names it, so a half-written one is never read.
    pub(super) fn save(&self, name: &str, value: &impl Serialize) -> Result<()> {
        let path = self.path(name);
        umpire_git::write_flushed(&path, &serde_json::to_vec(value)?).map_err(Error::at(&path))
    }

    /// For what a run can do without.
    pub(super) fn save_unflushed(&self, name: &str, value: &impl Serialize) -> Result<()> {
        std::fs::write(self.path(name), serde_json::to_vec(value)?).map_err(Error::at(&self.path(name)))
    }

    pub(super) fn load<T: DeserializeOwned>(&self, name: &str) -> Result<T> {
        let path = self.path(name);
        Ok(serde_json::from_slice(&std::fs::read(&path).map_err(Error::at(&path))?)?)
    }

    /// Returns the name that [`Base::standing`] holds.
    pub(super) fn save_standing(&self, standing: &Standing) -> Result<String> {
        let name = format!("standing-{:016x}.json", fastrand::u64(..));
        standing.save(&self.path(&name)).map_err(Error::at(&self.path(&name))).map(|()| name)
    }

    pub(super) fn standing(&self, base: &Base) -> Result<Standing> {
        let Some(path) = base.standing.as_deref().map(|name| self.path(name)) else {
            return Ok(Standing::empty(base.tree.clone()));
        };
        let mut known = Standing::load(&path).map_err(Error::at(&path))?;
        known.tree = base.tree.clone();
        Ok(known)
    }
}
