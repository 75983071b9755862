//! Why an agent could not play its turn. None of these is the player's fault, so none costs a round.

use std::time::SystemTime;

/// `agent` is the agent's label, `detail` its own words, and `fix` a sentence that says what to do.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum AgentError {
    #[error(
        "\"{given}\" is not an agent: {why}. Use hermes, claude, codex, gemini, opencode, amp, antigravity, \
         acp:COMMAND or cmd:COMMAND."
    )]
    InvalidSpec { given: String, why: String },

    #[error("{agent} was not found: {detail}. {fix}")]
    NotInstalled { agent: String, detail: String, fix: String },

    #[error("{agent} could not be started: {detail}. Check that the program runs in a terminal.")]
    CannotStart { agent: String, detail: String },

    #[error("{agent} is not logged in ({detail}). {fix}")]
    NotLoggedIn { agent: String, detail: String, fix: String },

    #[error("{agent} has reached a usage limit ({detail}). Wait until it resets, or use another agent.")]
    UsageLimit { agent: String, detail: String, resets_at: Option<SystemTime> },

    #[error("{agent} cannot reach its model provider ({detail}). Check the connection, or try again later.")]
    ProviderDown { agent: String, detail: String },

    #[error("{agent}'s account cannot be used ({detail}). Settle that with the provider, or use another agent.")]
    AccountDisabled { agent: String, detail: String },

    #[error("{agent} stopped unexpectedly ({detail}). Check that it runs in a terminal, then resume the run.")]
    Crashed { agent: String, detail: String },

    #[error(
        "{agent} printed something that is not its protocol ({detail}). Check the agent's command; a program \
         that prints plain text is run as cmd:COMMAND."
    )]
    Garbage { agent: String, detail: String },

    #[error("{agent} no longer has conversation {id}. The next turn starts a new one.")]
    ConversationLost { agent: String, id: String },

    #[error("{agent} reported an error ({detail}). Check its settings and its model, then resume the run.")]
    Failed { agent: String, detail: String },
}

impl AgentError {
    /// Whether trying again is pointless until the user has done something about the account.
    pub fn needs_person(&self) -> bool {
        matches!(self, Self::NotLoggedIn { .. } | Self::AccountDisabled { .. })
    }
}
