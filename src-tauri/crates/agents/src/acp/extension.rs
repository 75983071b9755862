//! What agents add to ACP in `_meta`.

use serde_json::Value;

/// Reads one agent's keys in `_meta`. All are tried on every agent, since `acp:COMMAND` may start any.
pub(crate) struct Extension {
    /// From a call's `_meta` and its input.
    pub mcp_tool: fn(&Value, &Value) -> Option<McpTool>,
    /// The call that started the subagent which makes this one.
    pub parent_call: fn(&Value) -> Option<&str>,
    /// Whether news of the session says that the turn has failed.
    pub turn_failed: fn(&Value) -> bool,
    /// The provider's error, if news of the session says that the agent tries again.
    pub retry: fn(&Value) -> Option<&str>,
}

impl Extension {
    pub const NONE: Self =
        Self { mcp_tool: |_, _| None, parent_call: |_| None, turn_failed: |_| false, retry: |_| None };
}

/// A tool of an MCP server.
pub(crate) struct McpTool {
    pub server: String,
    pub name: String,
}

impl McpTool {
    pub fn read(server: &Value, name: &Value) -> Option<Self> {
        Some(Self { server: server.as_str()?.to_owned(), name: name.as_str()?.to_owned() })
    }
}
