//! Projects, and their runs as a list shows them.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::{Millis, Outcome, RunStatus, Situation};

#[derive(Debug, Clone, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Project {
    pub id: i64,
    pub root: PathBuf,
    /// The folder's name. In a list, with enough of its path to tell it from the others.
    pub name: String,
    pub opened_at: Millis,
    /// No folder is at `root`.
    #[serde(default)]
    pub is_missing: bool,
}

impl Project {
    /// One that the user took off the list has the negative of its time, until it is opened again.
    pub(crate) fn is_listed(&self) -> bool {
        self.opened_at >= 0
    }
}

/// What the new-run form starts from.
#[derive(Debug, Clone, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct ProjectFacts {
    pub test_command: Option<String>,
    pub is_repository: bool,
    pub has_uncommitted_edits: bool,
    /// The worktree set-up command of `umpire.toml`, to be shown before it runs.
    pub setup_command: Option<String>,
    /// Why `umpire.toml` cannot be read.
    pub problem: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct RunSummary {
    pub id: String,
    pub project: i64,
    /// The run that started this one, such as a plan's loop.
    pub parent: Option<String>,
    /// `repair`, `team`, `pair`, `race`, `plan` or `planning`.
    pub kind: String,
    pub title: String,
    pub status: RunStatus,
    #[serde(default)]
    pub situation: Situation,
    #[serde(default)]
    pub situation_words: String,
    /// Its worktree has landed, or was given up.
    #[serde(default)]
    pub is_settled: bool,
    pub outcome: Option<Outcome>,
    pub turns: u32,
    pub started_at: Millis,
    pub updated_at: Millis,
}

/// The end of a file that may be vast.
#[derive(Debug, Clone, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct TextTail {
    pub path: PathBuf,
    pub text: String,
    /// Whether the file holds more before this.
    pub cut: bool,
}

/// The part of a turn in which a search found its words.
#[derive(Debug, Clone, Copy, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum SearchPlace {
    Transcript,
    Call,
    ToolOutput,
    TestOutput,
}

/// Words that a search found in one turn, with the text around them.
#[derive(Debug, Clone, Serialize, TS)]
pub struct SearchHit {
    pub run: String,
    pub turn: u32,
    pub place: SearchPlace,
    pub before: String,
    pub found: String,
    pub after: String,
}
