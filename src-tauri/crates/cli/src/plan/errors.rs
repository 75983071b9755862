//! The exit code and the error code of each way in which a plan refuses.

use std::io::ErrorKind;

use serde_json::json;
use umpire_plan::{PlanError, PlanProblemKind};

use crate::output::{Exit, Failure};

impl From<PlanError> for Failure {
    fn from(error: PlanError) -> Self {
        use PlanError::*;
        let (exit, code) = match &error {
            Io { source, .. } if source.kind() == ErrorKind::PermissionDenied => {
                (Exit::PermissionDenied, "PERMISSION_DENIED")
            }
            Outside { .. } => (Exit::PermissionDenied, "PERMISSION_DENIED"),
            Io { .. } => (Exit::FileSystem, "FILE_SYSTEM_ERROR"),
            Broken(problem) if problem.kind == PlanProblemKind::MissingFile => {
                (Exit::FileSystem, "FILE_SYSTEM_ERROR")
            }
            Json { .. } | Index { .. } => (Exit::Parse, "INVALID_JSON"),
            Document { .. } | Broken(_) | NotText(_) => (Exit::Parse, "PARSING_ERROR"),
            Invalid(_) | InvalidDrafts(_) => (Exit::InvalidInput, "VALIDATION_ERROR"),
            Input(_) | TooLarge { .. } => (Exit::InvalidInput, "INVALID_INPUT"),
            NoTask(_) => (Exit::NotFound, "TASK_NOT_FOUND"),
            NoState => (Exit::NotFound, "STATE_NOT_FOUND"),
            NoArchive(_) => (Exit::NotFound, "NOT_FOUND"),
            Exists(_) => (Exit::AlreadyExists, "ALREADY_EXISTS"),
            UnknownDependencies { .. } | Waiting { .. } => (Exit::DependencyNotMet, "DEPENDENCY_NOT_MET"),
            IllegalMove { .. } | Busy(_) | Needed { .. } | IllegalPhase { .. } | LoopRunning => {
                (Exit::InvalidState, "INVALID_STATE")
            }
        };
        let details = match &error {
            Document { source, .. } => Some(json!({ "reason": source.reason, "line": source.line })),
            Invalid(violations) => Some(json!({ "violations": violations })),
            Broken(problem) => Some(json!(problem)),
            UnknownDependencies { missing: ids, .. } | Waiting { unmet: ids, .. } => {
                Some(json!({ "dependencies": ids }))
            }
            _ => None,
        };
        Self { details: details.map(Box::new), ..Self::new(exit, code, error.to_string()) }
    }
}
