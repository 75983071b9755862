//! Why an agent could not play its turn. None of these is the player's fault, so none costs a round.

use std::path::PathBuf;
use std::time::SystemTime;

use crate::lines::LINE_LIMIT;

/// Why an agent could not be used.
///
/// `agent` is the agent's label, `detail` its own words, and `fix` a sentence that says what to do.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum AgentError {
    #[error("\"{given}\" is not an agent: {why}.")]
    InvalidSpec { given: String, why: String },

    #[error("{0}")]
    InvalidName(String),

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

    #[error(
        "{agent}'s account cannot be used ({detail}). Settle that with the provider, or use another agent."
    )]
    AccountDisabled { agent: String, detail: String },

    #[error(
        "{agent} stopped unexpectedly ({detail}). Check that it runs in a terminal, then resume the run."
    )]
    Crashed { agent: String, detail: String },

    #[error(
        "{agent} printed something that is not its protocol ({detail}). Check the agent's command; a program \
         that prints plain text is run as cmd:COMMAND."
    )]
    Garbage { agent: String, detail: String },

    #[error(
        "{agent} sent a message of more than {} MiB, which is Umpire's limit. Resume the run; if it happens \
         again, ask the agent not to print large files.",
        LINE_LIMIT >> 20
    )]
    LineTooLong { agent: String },

    #[error("{} could not be used: {detail}", file.display())]
    Settings { file: PathBuf, detail: String },

    #[error("{agent} was interrupted. Resume the run to go on.")]
    Interrupted { agent: String },

    #[error("{agent} does not trust this folder yet, and {detail}. {fix}")]
    Untrusted { agent: String, detail: String, fix: String },

    #[error(
        "Umpire cannot hold {agent} to your deny rules: {why}. Use another agent, or consent with --accept-unasked."
    )]
    Unscreened { agent: String, why: String },

    #[error("{agent} no longer has conversation {id}. The next turn starts a new one.")]
    ConversationLost { agent: String, id: String },

    /// `how` is a clause without its subject, such as "refused to go on".
    #[error("{agent} {how}. Check its settings and its model, or use another agent.")]
    Unplayed { agent: String, how: String },

    #[error(
        "{agent} met a problem on this computer or with a tool ({detail}). Fix that, then resume the run."
    )]
    Local { agent: String, detail: String },

    #[error("{agent} reported an error ({detail}). Check its settings and its model, then resume the run.")]
    Failed { agent: String, detail: String },
}

impl AgentError {
    pub(crate) fn settings(file: impl Into<PathBuf>, detail: impl ToString) -> Self {
        Self::Settings { file: file.into(), detail: detail.to_string() }
    }

    pub(crate) fn unplayed(agent: &str, how: impl Into<String>) -> Self {
        Self::Unplayed { agent: agent.to_owned(), how: how.into() }
    }

    /// Whether trying again is pointless until the user has done something.
    pub fn needs_person(&self) -> bool {
        matches!(
            self,
            Self::NotLoggedIn { .. }
                | Self::AccountDisabled { .. }
                | Self::Untrusted { .. }
                | Self::Unscreened { .. }
        )
    }
}
