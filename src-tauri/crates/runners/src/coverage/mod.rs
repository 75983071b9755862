//! Which lines the tests ran.

pub mod hooked;
pub mod reported;
mod tally;

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
pub use tally::Tally;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum CoveredLanguage {
    Python,
    /// TypeScript too.
    JavaScript,
    Rust,
    Go,
    Java,
    Ruby,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Coverage {
    /// The languages that Umpire measured itself. A file in one of them that is absent from `files`
    /// was never loaded or compiled, or holds nothing that can execute. Of any other absent file
    /// nothing is known.
    pub languages: BTreeSet<CoveredLanguage>,
    /// For each file, relative to the workspace: its executable lines, from 1, and whether each ran.
    /// A file that was loaded and not watched has no lines.
    pub files: BTreeMap<String, BTreeMap<u32, bool>>,
    /// The files whose lines could not be measured rightly, each with the reason. They have no lines.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub unsure: BTreeMap<String, String>,
}

impl Coverage {
    /// `None` if the line cannot execute or its file is absent.
    pub fn ran(&self, file: &str, line: u32) -> Option<bool> {
        self.files.get(file)?.get(&line).copied()
    }
}

/// Why a run has no coverage.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct NoCoverage {
    pub reason: String,
    /// What the user can do about it, if anything.
    pub how_to_enable: Option<String>,
}
