//! Takes secrets out of an event before it is stored.

use serde_json::Value;
use umpire_process::Secrets;

use crate::error::Result;
use crate::model::RunEvent;

/// The fields that hold words, in any event and at any depth. The others hold ids, paths and commands
/// that a resumed run must find as they were.
const WORDS: [&str; 26] = [
    "after",
    "before",
    "behaviour",
    "checklist",
    "command",
    "dependencies",
    "detail",
    "dispute",
    "heading",
    "items",
    "learned",
    "leftUndone",
    "message",
    "new",
    "nextStep",
    "old",
    "output",
    "problems",
    "reason",
    "refactor",
    "subject",
    "summary",
    "task",
    "text",
    "title",
    "wishes",
];
/// Nothing inside these is only shown: a question's field may be a command to run.
const AS_THEY_ARE: [&str; 2] = ["field", "images"];

impl RunEvent {
    pub(super) fn masked(mut self, secrets: &Secrets) -> Result<Self> {
        match &mut self {
            // The bulk of all events.
            Self::Text { text } | Self::Thought { text } => *text = secrets.mask(text),
            Self::TestCommandSet { .. } => {}
            event if !secrets.is_empty() => {
                // A rule that held the secret would store it for good.
                if let Self::ApprovalAsked { approval } = event
                    && approval.suggested.iter().any(|rule| secrets.mask(&rule.pattern) != rule.pattern)
                {
                    approval.suggested.clear();
                }
                let mut fields = serde_json::to_value(&*event)?;
                if mask(&mut fields, false, secrets) {
                    *event = serde_json::from_value(fields)?;
                }
            }
            _ => {}
        }
        Ok(self)
    }

    /// A secret in these is one that the user means the agent to have.
    pub(super) fn is_users_words(&self) -> bool {
        use RunEvent::{ChecklistSet, FollowUp, LoopRestarted, QuestionAnswered, Started, UserMessage};
        matches!(
            self,
            Started { .. }
                | LoopRestarted { .. }
                | ChecklistSet { .. }
                | UserMessage { .. }
                | FollowUp { .. }
                | QuestionAnswered { .. }
        )
    }
}

/// Whether it found any.
fn mask(value: &mut Value, is_words: bool, secrets: &Secrets) -> bool {
    let mut found = false;
    match value {
        Value::String(text) if is_words => {
            let masked = secrets.mask(text);
            found = masked != *text;
            *text = masked;
        }
        Value::Array(items) => items.iter_mut().for_each(|item| found |= mask(item, is_words, secrets)),
        Value::Object(fields) => {
            for (name, value) in fields.iter_mut().filter(|(name, _)| !AS_THEY_ARE.contains(&name.as_str())) {
                found |= mask(value, WORDS.contains(&name.as_str()), secrets);
            }
        }
        _ => {}
    }
    found
}
