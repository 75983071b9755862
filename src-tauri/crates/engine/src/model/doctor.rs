//! What `umpire doctor` is asked, and what it finds.

use std::path::PathBuf;

use serde::Serialize;
use ts_rs::TS;
use umpire_rules::Rule;

use super::{AgentChoice, ApprovalMode};
use crate::error::{Error, ErrorCode};

/// The run that the doctor is asked about.
#[derive(Debug, Clone)]
pub struct Intent {
    pub workspace: PathBuf,
    pub agents: Vec<AgentChoice>,
    pub test_command: Option<String>,
    pub test_timeout_seconds: Option<u32>,
    /// How many tasks run at once.
    pub jobs: u32,
    pub commits: bool,
    /// Whether the run, or each of its jobs, works in a worktree.
    pub uses_worktrees: bool,
    pub approvals: ApprovalMode,
    /// The user accepts an agent that may pass a deny rule unasked.
    pub accept_unasked: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum Health {
    Fine,
    /// The run can go on, and the user should know.
    Warning,
    /// The run would not work.
    Problem,
}

/// One line of the doctor's report.
#[derive(Debug, Clone, PartialEq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Diagnosis {
    /// The check that made it, such as `login`.
    pub check: String,
    pub health: Health,
    pub message: String,
    pub remedy: Option<String>,
    /// Of a problem: what a command exits with.
    pub code: Option<ErrorCode>,
    /// A problem that `accept_unasked` would make a warning.
    pub needs_consent: bool,
    /// What a window offers in place of the remedy's command.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub cure: Option<Cure>,
}

/// A remedy that Umpire can carry out, or lead to.
#[derive(Debug, Clone, PartialEq, Serialize, TS)]
#[serde(tag = "type", rename_all = "camelCase")]
pub enum Cure {
    SaveRules {
        rules: Vec<Rule>,
    },
    OpenRules,
    MakeRepository,
    /// The name of a field in the run's form, and what to do with it.
    ChangeField {
        field: String,
        advice: String,
    },
}

impl Diagnosis {
    pub fn fine(message: impl Into<String>) -> Self {
        Self {
            check: String::new(),
            health: Health::Fine,
            message: message.into(),
            remedy: None,
            code: None,
            needs_consent: false,
            cure: None,
        }
    }

    pub fn cured_by(self, cure: Cure) -> Self {
        Self { cure: Some(cure), ..self }
    }

    pub fn warning(message: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self { health: Health::Warning, remedy: Some(remedy.into()), ..Self::fine(message) }
    }

    pub fn problem(code: ErrorCode, message: impl Into<String>, remedy: impl Into<String>) -> Self {
        Error::new(code, message).next(remedy).into()
    }
}

impl From<Error> for Diagnosis {
    fn from(Error { code, message, next_step }: Error) -> Self {
        Self { health: Health::Problem, remedy: next_step, code: Some(code), ..Self::fine(message) }
    }
}
