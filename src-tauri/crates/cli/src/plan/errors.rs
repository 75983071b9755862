//! The codes and details that scripts get when a plan refuses.

use serde_json::json;
use umpire_plan::PlanError;

use crate::output::Failure;

impl From<PlanError> for Failure {
    fn from(error: PlanError) -> Self {
        use PlanError::*;
        // Scripts know these by a name that is finer than their exit code's.
        let code = match &error {
            Json { .. } | Index { .. } => Some("INVALID_JSON"),
            Invalid(_) | InvalidDrafts(_) => Some("VALIDATION_ERROR"),
            NoTask(_) => Some("TASK_NOT_FOUND"),
            NoState => Some("STATE_NOT_FOUND"),
            _ => None,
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
        let failure = Self::from(umpire_engine::Error::from(error));
        Self { code: code.unwrap_or(failure.code), details: details.map(Box::new), ..failure }
    }
}
