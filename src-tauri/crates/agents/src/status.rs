//! What is installed, logged in and ready.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct AgentStatus {
    /// What `--agent` takes.
    pub name: String,
    pub label: String,
    /// Where the program is; `None` if it is not installed.
    pub path: Option<PathBuf>,
    pub version: Option<String>,
    pub logged_in: LoggedIn,
    /// What the agent does without asking, as a sentence.
    pub without_asking: String,
    /// The command that installs it or logs in, when one of those is missing.
    pub fix: Option<String>,
    /// Whether Umpire's tests run the real program, and not only a stand-in.
    pub tried: bool,
    pub note: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum LoggedIn {
    Yes,
    No,
    Unknown,
}
