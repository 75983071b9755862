//! What a person who is away is told.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::RunResult;

/// The `notify` command gets this as JSON, so its fields are a promise.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct News {
    pub event: NewsKind,
    pub needs_you: bool,
    /// A sentence of Umpire's own, which holds nobody else's words.
    pub headline: String,
    /// The request, the question or the reason.
    pub message: String,
    /// The run to open, and the title of the run that tells of it.
    pub run: String,
    pub title: String,
    pub task: Option<String>,
    pub workspace: PathBuf,
    /// Of an ending.
    pub result: Option<RunResult>,
    pub at: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum NewsKind {
    Approval,
    Question,
    TaskParked,
    TaskFailed,
    Ended,
}

impl News {
    /// Whoever stopped a run needs no bell to hear of it.
    pub fn is_worth_a_bell(&self) -> bool {
        self.result != Some(RunResult::Stopped)
    }
}
