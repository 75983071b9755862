//! Decisions that a run leaves to the user. Every front end draws them from this one shape.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Question {
    pub id: u32,
    pub topic: Topic,
    pub title: String,
    pub detail: String,
    /// The first is the one to offer as the default.
    pub choices: Vec<Choice>,
    pub field: Option<Field>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum Topic {
    KnownFailures,
    Checklist,
    TestCommand,
    TestChanges,
    Dispute,
    OutOfTries,
    ExpiredApproval,
    YourTurn,
    /// The detail is the agent's Markdown.
    Interview,
    Commands,
    Commit,
    /// The user changed the tests or the branch during a turn.
    YourChange,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Choice {
    pub reply: Reply,
    pub label: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum Reply {
    Yes,
    No,
    Overrule,
    Skip,
    Stop,
}

/// Text that the user may edit before choosing.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Field {
    pub label: String,
    pub text: String,
    pub multiline: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Answer {
    pub reply: Reply,
    /// The field's text. Without it the field stays as it was offered.
    pub text: Option<String>,
}

impl Question {
    pub fn new(topic: Topic, title: impl Into<String>, detail: impl Into<String>) -> Self {
        Self { id: 0, topic, title: title.into(), detail: detail.into(), choices: Vec::new(), field: None }
    }

    pub fn choice(mut self, reply: Reply, label: &str) -> Self {
        self.choices.push(Choice { reply, label: label.into() });
        self
    }

    pub fn field(mut self, label: &str, text: impl Into<String>, multiline: bool) -> Self {
        self.field = Some(Field { label: label.into(), text: text.into(), multiline });
        self
    }
}
