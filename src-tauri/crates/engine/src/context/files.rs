//! What a run keeps beside the journal, because it is large or must stay frozen.

use std::collections::BTreeSet;
use std::path::PathBuf;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use umpire_referee::TreeFacts;

use crate::error::{Error, Result};
use crate::home::Home;
use crate::model::Base;

/// What the project's own suite said at the start, where the test command is another.
pub(crate) const SUITE_AT_START: &str = "suite-at-start.json";
const EXPECTED: &str = "expected.json";

/// What a parent run knows of the tests when it starts a child.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Expected {
    /// All that the plan has seen pass: the ids of tests, and the commands that ran them.
    pub passed: BTreeSet<String>,
    /// The latest results for the user's folder, which save running the tests there for each child.
    pub users: Option<TreeFacts>,
}

/// One run's folder in the data folder.
pub(crate) struct RunFiles(PathBuf);

impl RunFiles {
    pub fn of(home: &Home, run: &str) -> Self {
        Self(home.run_folder(run))
    }

    /// Turn 0 is the run of the tests before the start.
    pub fn test_output(&self, turn: u32) -> PathBuf {
        self.0.join(format!("tests-{turn}.txt"))
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.join(name)
    }

    /// A file is flushed before the record that names it, so a half-written one is never read.
    pub fn save(&self, name: &str, value: &impl Serialize) -> Result<()> {
        let path = self.path(name);
        umpire_git::write_flushed(&path, &serde_json::to_vec(value)?).map_err(Error::at(&path))
    }

    /// For what a run can do without.
    pub fn save_unflushed(&self, name: &str, value: &impl Serialize) -> Result<()> {
        std::fs::write(self.path(name), serde_json::to_vec(value)?).map_err(Error::at(&self.path(name)))
    }

    pub fn load<T: DeserializeOwned>(&self, name: &str) -> Result<T> {
        let path = self.path(name);
        Ok(serde_json::from_slice(&std::fs::read(&path).map_err(Error::at(&path))?)?)
    }

    /// The start and the end of a turn's test output, for a later prompt.
    pub fn save_excerpt(&self, turn: u32, excerpt: &str) -> Result<()> {
        self.save_unflushed(&format!("excerpt-{turn}.json"), &excerpt)
    }

    pub fn excerpt(&self, turn: u32) -> String {
        self.load(&format!("excerpt-{turn}.json")).unwrap_or_default()
    }

    pub fn expect(&self, expected: &Expected) -> Result<()> {
        self.save(EXPECTED, expected)
    }

    pub fn expected(&self) -> Expected {
        self.load(EXPECTED).unwrap_or_default()
    }

    /// Returns the name that [`Base::facts`] holds.
    pub fn save_facts(&self, facts: &TreeFacts) -> Result<String> {
        let name = format!("standing-{:016x}.json", fastrand::u64(..));
        facts.save(&self.path(&name)).map_err(Error::at(&self.path(&name))).map(|()| name)
    }

    pub fn facts(&self, base: &Base) -> Result<TreeFacts> {
        let Some(path) = base.facts.as_deref().map(|name| self.path(name)) else {
            return Ok(TreeFacts::empty(base.tree.clone()));
        };
        let mut known = TreeFacts::load(&path).map_err(Error::at(&path))?;
        known.tree = base.tree.clone();
        Ok(known)
    }
}
