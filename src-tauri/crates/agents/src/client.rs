//! What the clients of all protocols have in common.

use async_trait::async_trait;

use crate::conversation::{Prompt, TurnUsage};
use crate::error::AgentError;
use crate::process::AgentProcess;
use crate::turn::Turn;

/// Umpire's end of a protocol, for one process of an agent.
#[async_trait]
pub(crate) trait Client: Send {
    /// Opens or loads the conversation if this process has not yet, then plays one turn.
    async fn play(
        &mut self,
        prompt: &Prompt,
        resume_point: &mut ResumePoint,
        turn: &mut Turn,
    ) -> Result<PromptOutcome, AgentError>;

    /// Asks the agent to end the turn that `play` was dropped in, and waits until it has.
    async fn interrupt(&mut self) {}

    /// What that turn had used, as far as the agent has said.
    fn used_by(&mut self, _interrupted: &Turn) -> Option<TurnUsage> {
        None
    }

    fn can_play_again(&self) -> bool;

    fn process(&self) -> &AgentProcess;
}

/// What one prompt to one process comes to.
#[derive(Default)]
pub(crate) struct PromptOutcome {
    pub usage: Option<TurnUsage>,
    /// The turn goes on with this prompt, in a new process.
    pub restart_with: Option<Prompt>,
}

/// What is kept from one process to the next.
pub(crate) struct ResumePoint {
    pub id: Option<String>,
    /// Whether losing the conversation would lose anything: agents do not save one before its first reply.
    pub has_history: bool,
}

impl ResumePoint {
    pub fn lost(&mut self, agent: String) -> AgentError {
        AgentError::ConversationLost { agent, id: self.id.take().unwrap_or_default() }
    }
}
