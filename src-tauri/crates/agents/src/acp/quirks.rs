//! Where an ACP agent says less than the protocol expects, or something else.

use std::convert::Infallible;
use std::io;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use agent_client_protocol::v1::schema::{InitializeResponse, LoadSessionResponse, Meta};
use async_trait::async_trait;
use futures::future::BoxFuture;
use serde_json::Value;

use crate::error::AgentError;
use crate::event::ToolUpdate;
use crate::login::LoggedIn;
use crate::program::Program;
use crate::screening::Screener;
use crate::turn::Question;

/// One agent's departures from plain ACP. A profile names its own, and takes the rest from [`Self::NONE`].
pub(crate) struct AcpQuirks {
    // Starting.
    /// For an agent that would otherwise ask for nothing. Comes before each process that plays.
    pub make_it_ask: Option<MakeItAsk>,
    pub attach_screening_plugin: Option<AttachPlugin>,
    /// For an agent that takes its model on the command line, and not over ACP.
    pub model_flag: Option<&'static str>,
    /// The method to authenticate with after the handshake.
    pub auth_method: fn() -> Option<&'static str>,
    /// `None` if it takes a new session to tell.
    pub login_from_handshake: fn(&InitializeResponse) -> Option<LoggedIn>,
    pub login_from_new_session: fn(Result<(), AgentError>) -> LoggedIn,

    // Opening a session.
    pub session_meta: fn() -> Option<Meta>,
    /// Whether a load that succeeded found no conversation.
    pub loaded_nothing: fn(&LoadSessionResponse) -> bool,
    /// The mode in which it asks. A loaded conversation may have kept another.
    pub mode: Option<&'static str>,
    /// Fails if its log shows that it started no MCP server.
    pub check_mcp_log: Option<CheckLog>,
    /// A load brings them back.
    pub model_change_drops_mcp_tools: bool,

    // Tool calls and questions.
    /// Corrects a call and the text of its content.
    pub mend_call: fn(&mut ToolUpdate, &mut String),
    pub title_is_command: bool,
    /// Reads a command's folder from the text of its question.
    pub folder_in_question: Option<fn(&str) -> Option<&str>>,
    /// The real command, from the input of the question and that of the call as it started.
    pub real_command: fn(&Value, &Value) -> Option<String>,
    /// Reads a call's input that plain ACP would misread. Also gets the workspace.
    pub read_question: fn(&Value, &Path) -> Option<Question>,
    /// Whether a second question about the same command may follow the one with this input.
    pub may_ask_again: fn(&Value) -> bool,
    /// Tells by a call's id that its question is one for a person, whose options are the answers.
    pub is_for_a_person: fn(&str) -> bool,
    /// How long it waits for an answer.
    pub answer_limit: Option<Duration>,

    // Retries and the end of a turn.
    pub retry_in_thought: fn(&str) -> Option<&str>,
    pub retries_in_log: Option<fn(&str) -> Vec<&str>>,
    /// The provider's error, if that is what a normal end of turn without usage stands for.
    pub disguised_error: fn(&Ending) -> Option<String>,
    /// Whether `disguised_error` has to wait for the log.
    pub logs_errors: bool,
    /// Given an error and the reply before it, the reason that the error leaves out.
    pub reason_in_reply: fn(&str, &str) -> Option<String>,
    /// Whether this error means that the conversation cannot go on.
    pub is_lost: fn(&str) -> bool,
    pub token_count: TokenCount,
    /// As a normal end of turn. That would cost the player its round, so it is told to go on.
    pub ends_turn_at_denial: bool,
    /// They would go on while the turn is judged, so its process is ended.
    pub leaves_commands_running: bool,
    pub stop_subagents: Option<StopSubagents>,
}

type MakeItAsk = fn(&mut Program) -> BoxFuture<'_, Result<(), AgentError>>;
type AttachPlugin = fn(&mut Program, &Path) -> io::Result<Arc<dyn ScreeningPlugin>>;
type CheckLog = fn(&str) -> Result<(), AgentError>;

impl AcpQuirks {
    pub const NONE: Self = Self {
        make_it_ask: None,
        attach_screening_plugin: None,
        model_flag: None,
        auth_method: || None,
        login_from_handshake: |_| None,
        login_from_new_session: |opened| match opened {
            Err(AgentError::NotLoggedIn { .. }) => LoggedIn::No,
            _ => LoggedIn::Unknown,
        },
        session_meta: || None,
        loaded_nothing: |_| false,
        mode: None,
        check_mcp_log: None,
        model_change_drops_mcp_tools: false,
        mend_call: |_, _| {},
        title_is_command: false,
        folder_in_question: None,
        real_command: |_, _| None,
        read_question: |_, _| None,
        may_ask_again: |_| false,
        is_for_a_person: |_| false,
        answer_limit: None,
        retry_in_thought: |_| None,
        retries_in_log: None,
        disguised_error: |_| None,
        logs_errors: false,
        reason_in_reply: |_, _| None,
        is_lost: |_| false,
        token_count: TokenCount::PerTurn,
        ends_turn_at_denial: false,
        leaves_commands_running: false,
        stop_subagents: None,
    };
}

/// [`AcpQuirks::login_from_new_session`] for an agent that opens none without a login.
pub(crate) fn session_proves_login(opened: Result<(), AgentError>) -> LoggedIn {
    if opened.is_ok() { LoggedIn::Yes } else { (AcpQuirks::NONE.login_from_new_session)(opened) }
}

/// Has one process show the calls that it would make unasked, for which ACP has no message.
#[async_trait]
pub(crate) trait ScreeningPlugin: Send + Sync {
    /// After the handshake: why the agent does not screen after all.
    fn why_unscreened(&self) -> Option<&'static str>;

    /// Answers the plugin for as long as it is polled.
    async fn serve(&self, screener: Screener) -> Infallible;
}

/// What is known of a turn that ended without usage.
pub(crate) struct Ending<'a> {
    pub last_words: &'a str,
    pub log: &'a str,
    pub used_tools: bool,
    /// Known only of an agent whose count is a [`TokenCount::RunningTotal`].
    pub had_usage_before: bool,
}

/// What the tokens that an agent reports for a turn stand for.
#[derive(Clone, Copy)]
pub(crate) enum TokenCount {
    PerTurn,
    /// The same, but its output leaves the reasoning out.
    ThoughtsApart,
    /// All since its process started.
    RunningTotal,
    /// Only the turn's last model call, which is of no use.
    LastCallOnly,
}

/// What to say when an agent's process is ended because it has started a subagent.
pub(crate) struct StopSubagents {
    pub notice: &'static str,
    /// For the new process.
    pub prompt: &'static str,
}
