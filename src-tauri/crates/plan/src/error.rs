use std::io;
use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::{PlanPhase, PlanProblem, TaskStatus};

pub type Result<T, E = PlanError> = std::result::Result<T, E>;

/// One rule that a task breaks.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Violation {
    pub field: &'static str,
    pub reason: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Unparsed {
    MissingFrontmatter,
    InvalidYaml,
    MissingRequiredField,
    InvalidFieldValue,
}

/// Why a text is not a task, and on which line.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {message}")]
pub struct DocumentError {
    pub reason: Unparsed,
    /// The field whose value is wrong, when the rest of the text is sound.
    pub field: Option<&'static str>,
    pub line: usize,
    pub message: String,
}

impl DocumentError {
    pub(crate) fn new(reason: Unparsed, line: usize, message: impl Into<String>) -> Self {
        Self { reason, field: None, line, message: message.into() }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum PlanError {
    #[error("{}: {source}", path.display())]
    Io { path: PathBuf, source: io::Error },
    #[error("{}: {source}. Correct the file and try again.", path.display())]
    Json { path: PathBuf, source: serde_json::Error },
    #[error("{}: {why}.", path.display())]
    Index { path: PathBuf, why: String },
    #[error("{name}, {source}")]
    Document { name: String, source: DocumentError },
    #[error("{}", .0.message)]
    Broken(PlanProblem),
    #[error("The task is not valid: {}.", .0.iter().map(|v| v.reason.as_str()).collect::<Vec<_>>().join("; "))]
    Invalid(Vec<Violation>),
    #[error("No task was created. Correct these drafts first:\n{}", .0.join("\n"))]
    InvalidDrafts(Vec<String>),
    #[error("{0}")]
    Input(String),
    #[error("There is no task \"{0}\".")]
    NoTask(String),
    #[error("\"{0}\" has not been removed, or is no longer under .hermes-coding/removed.")]
    NotRemoved(String),
    #[error("The drafts have changed since they were shown, so none was approved. Read them again.")]
    DraftsChanged,
    #[error("There is no archive \"{0}\".")]
    NoArchive(String),
    #[error("No plan is under way.")]
    NoState,
    #[error("{0} already exists.")]
    Exists(String),
    #[error("\"{id}\" depends on {}, which the plan does not have. Create dependencies first.", .missing.join(", "))]
    UnknownDependencies { id: String, missing: Vec<String> },
    #[error("\"{id}\" waits for {}. Complete that first.", .unmet.join(", "))]
    Waiting { id: String, unmet: Vec<String> },
    #[error("\"{id}\" is {from}, so it cannot become {to}. {}", .from.next_step())]
    IllegalMove { id: String, from: TaskStatus, to: TaskStatus },
    #[error("\"{0}\" is already in progress. Complete, fail or retry it first.")]
    Busy(String),
    #[error("{} depends on \"{id}\".", .dependants.join(", "))]
    Needed { id: String, dependants: Vec<String> },
    #[error(
        "The plan is in {from} and cannot move to {to}. Phases go clarify, breakdown, implement, deliver, complete, one at a time."
    )]
    IllegalPhase { from: PlanPhase, to: PlanPhase },
    #[error("A loop is working on this plan. Wait for it, or stop it first.")]
    LoopRunning,
    #[error("{} leads outside {folder}, so it was not used. Put a real file or folder in its place.", path.display())]
    Outside { path: PathBuf, folder: String },
    #[error("{} is larger than the limit of {mebibytes} MiB.", path.display())]
    TooLarge { path: PathBuf, mebibytes: u64 },
    #[error("{} is not UTF-8. Save it as UTF-8.", .0.display())]
    NotText(PathBuf),
}

impl PlanError {
    pub fn io(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::Io { path: path.to_owned(), source }
    }

    pub(crate) fn invalid(field: &'static str, reason: impl Into<String>) -> Self {
        Self::Invalid(vec![Violation { field, reason: reason.into() }])
    }
}
