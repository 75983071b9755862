//! What an agent reports and asks during a turn.

use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use tokio::sync::oneshot;
use ts_rs::TS;
use umpire_rules::Action;

/// One thing that an agent says or asks while it plays.
#[derive(Debug)]
pub enum AgentEvent {
    /// The next piece of the reply.
    Text(String),
    /// The next piece of the agent's reasoning.
    Thought(String),
    Tool(ToolUpdate),
    /// Something about the agent that the user should know, such as a retry or a restart.
    Notice(String),
    Permission(PermissionRequest),
}

/// News of one tool call. Every update carries the call's current state, except for `edits` and
/// `output`, which hold only what is new. Every call ends with a status other than `Running`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct ToolUpdate {
    pub id: String,
    /// The call that started the subagent which makes this one.
    pub parent: Option<String>,
    pub kind: ToolKind,
    pub title: String,
    pub status: ToolStatus,
    pub command: Option<String>,
    /// When not empty, replaces the call's earlier edits.
    pub edits: Vec<ProposedEdit>,
    /// The call only deletes files.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    #[ts(as = "Option<bool>", optional)]
    pub deletes: bool,
    /// To be appended to the call's earlier output.
    pub output: Option<String>,
}

/// What a tool call does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum ToolKind {
    Read,
    Edit,
    Command,
    Search,
    Fetch,
    Subagent,
    #[default]
    Other,
}

/// How far a tool call has come.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum ToolStatus {
    #[default]
    Running,
    Done,
    Failed,
    /// The turn ended, and the agent never said how the call went.
    Ended,
}

/// A change to one file. `old` and `new` are the whole file or the part that changes, as the agent gave them.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct ProposedEdit {
    pub path: PathBuf,
    pub old: Option<String>,
    pub new: String,
}

/// Something that an agent wants to do, and the way to answer it.
#[derive(Debug)]
pub struct PermissionRequest {
    /// Its paths are absolute.
    pub action: Action,
    pub title: String,
    pub edits: Vec<ProposedEdit>,
    /// The files among `edits` that would be deleted.
    pub deletions: Vec<PathBuf>,
    pub details: Vec<RequestDetail>,
    /// How long the agent waits, if it has a limit.
    pub expires_in: Option<Duration>,
    /// The agent would do this without asking, and shows it only so that a deny rule can stop it.
    pub unasked: bool,
    /// `reply.closed()` completes when the agent has stopped waiting. Dropping it denies the request.
    pub reply: oneshot::Sender<Permit>,
}

/// The answer to a [`PermissionRequest`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Permit {
    Allow,
    Deny { reason: String },
}

/// One argument of a request, such as the code to run or the address to fetch.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct RequestDetail {
    pub name: String,
    pub text: String,
}

impl RequestDetail {
    pub(crate) fn new(name: &str, text: impl Into<String>) -> Self {
        Self { name: name.to_owned(), text: text.into() }
    }
}
