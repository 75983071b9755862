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
        // The window has buttons for these.
        let command = match &error {
            NoTask(_) => Some("`hermes-coding tasks list` shows the tasks."),
            NoState => {
                Some("Begin one with `umpire plan clarify` or `hermes-coding state set --phase clarify`.")
            }
            Exists(_) => Some("Choose another id, or change the task with `hermes-coding tasks edit`."),
            Index { .. } => Some(super::next_step::REBUILD_INDEX),
            Needed { .. } => Some("Use --force to drop that dependency too."),
            _ => None,
        };
        let failure = Self::from(umpire_engine::Error::from(error));
        let suggested_action = command.map(Into::into).or(failure.suggested_action);
        Self {
            code: code.unwrap_or(failure.code),
            details: details.map(Box::new),
            suggested_action,
            ..failure
        }
    }
}
