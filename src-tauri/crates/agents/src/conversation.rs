//! What every agent looks like from outside: a conversation that takes turns.

use std::ops::Add;

use async_trait::async_trait;
use serde::{Deserialize, Serialize};
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;
use ts_rs::TS;

use crate::error::AgentError;
use crate::event::AgentEvent;
use crate::screening::Screening;

/// What an agent is told at the start of a turn.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Prompt {
    pub text: String,
    pub images: Vec<PromptImage>,
}

impl<T: Into<String>> From<T> for Prompt {
    fn from(text: T) -> Self {
        Self { text: text.into(), images: Vec::new() }
    }
}

/// An image that goes with a prompt.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct PromptImage {
    pub media_type: String,
    pub base64: String,
}

/// What a turn that met no error comes to.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct TurnEnd {
    /// All the text of the turn. It was also sent, piece by piece, as [`AgentEvent::Text`].
    pub reply: String,
    pub usage: Option<TurnUsage>,
    pub cancelled: bool,
    /// It was cancelled before the agent had the prompt.
    pub is_unsent: bool,
}

/// What one turn used. A figure that the agent does not report is `None`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct TurnUsage {
    #[ts(type = "number | null")]
    pub input_tokens: Option<u64>,
    #[ts(type = "number | null")]
    pub output_tokens: Option<u64>,
    pub cost_usd: Option<f64>,
}

impl TurnUsage {
    /// Adds up what is known.
    pub fn sum(a: Option<Self>, b: Option<Self>) -> Option<Self> {
        let add = |a: Option<u64>, b| a.into_iter().chain(b).reduce(u64::saturating_add);
        a.into_iter().chain(b).reduce(|a, b| Self {
            input_tokens: add(a.input_tokens, b.input_tokens),
            output_tokens: add(a.output_tokens, b.output_tokens),
            cost_usd: a.cost_usd.into_iter().chain(b.cost_usd).reduce(f64::add),
        })
    }
}

/// The turns with one agent in one folder, over however many of its processes they take.
#[async_trait]
pub trait Conversation: Send {
    /// What [`crate::Launch::conversation`] needs to go on later. Read it again after each turn.
    fn id(&self) -> Option<String>;

    /// The agent's process, while it has one.
    fn pid(&self) -> Option<u32>;

    /// Holds from the next turn on, which may need a new process for it.
    async fn screen(&mut self, _: Screening) {}

    /// Plays one turn, and returns once the agent and its subagents are quiet. `events` must be read
    /// meanwhile. After an error or a cancel, the next turn loads the conversation in a new process.
    ///
    /// After [`AgentError::ConversationLost`] the prompt was not sent, and the next turn starts a new
    /// conversation, so its prompt has to carry the context.
    async fn turn(
        &mut self,
        prompt: Prompt,
        events: mpsc::Sender<AgentEvent>,
        cancel: CancellationToken,
    ) -> Result<TurnEnd, AgentError>;

    /// Ends the agent's whole process tree.
    async fn close(&mut self);
}
