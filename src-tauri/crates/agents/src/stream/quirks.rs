//! Where the agents that print stream-json differ.

use futures::future::BoxFuture;
use serde_json::{Map, Value};

use crate::error::AgentError;
use crate::event::ToolKind;
use crate::login::LoggedIn;
use crate::program::Program;

/// How to start one agent that prints stream-json, and what it has added to that protocol.
pub(crate) struct StreamQuirks {
    /// It also reads stream-json, so it can ask, and one process plays many turns. Otherwise it takes one
    /// prompt as plain text.
    pub two_way: bool,
    /// Has it go on with the conversation of this id.
    pub resume: fn(&mut Program, &str),
    /// The flag that takes this model.
    pub model_flag: fn(&str) -> &'static str,
    /// The content of the file for `--mcp-config`, from each server's entry by its name.
    pub mcp_config: fn(Map<String, Value>) -> Value,
    /// Lets it use the MCP server of this name unasked.
    pub allow_mcp_server: fn(&mut Program, &str),
    /// For an agent that can screen, which it does through hooks.
    pub enable_hooks: Option<fn(&mut Program)>,
    /// For tools beyond the protocol's usual ones.
    pub tool_kind: fn(&str) -> Option<ToolKind>,
    pub ask_login: Option<AskLogin>,
}

type AskLogin = fn(&Program) -> BoxFuture<'_, Result<LoggedIn, AgentError>>;
