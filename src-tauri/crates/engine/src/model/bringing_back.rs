//! A request for work that was set aside, and what it would do.

use serde::{Deserialize, Serialize};
use ts_rs::TS;
use umpire_git::FileDiff;

#[derive(Debug, Clone, Default, Deserialize, TS)]
pub struct BringBack {
    /// The work's reference or its number. Without one, the latest.
    pub reference: Option<String>,
    /// Files and folders. Without any, all of it.
    pub paths: Vec<String>,
    /// Where lines clash, those that were set aside win.
    pub replace: bool,
}

#[derive(Debug, Clone, Serialize, TS)]
pub struct ReturningFile {
    pub path: String,
    pub fit: Fit,
    /// From the file as it is now. Absent where nothing changes, and for a file that no checkpoint holds.
    pub diff: Option<FileDiff>,
}

/// How a file that was set aside goes with what is there now.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum Fit {
    Clean,
    /// The folder has it already.
    Present,
    /// It cannot be joined line by line, so it takes the place of what is there, of which a copy is kept.
    Replaces,
    /// The same lines have changed since.
    Clashes,
}

impl Fit {
    pub fn words(self) -> &'static str {
        match self {
            Self::Clean => "comes back",
            Self::Present => "is there already",
            Self::Replaces => "replaces yours, of which a copy is kept",
            Self::Clashes => "clashes with lines that have changed since",
        }
    }
}
