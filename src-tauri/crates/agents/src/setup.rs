//! What clients and profiles get to know of a launch.

use std::path::PathBuf;

use crate::failure::Identity;
use crate::screening::Screening;

/// The settings of one conversation. Unlike a `Launch`, it has no way to ask which agent this is.
#[derive(Clone)]
pub(crate) struct Setup {
    pub agent: Identity,
    pub model: Option<String>,
    pub workspace: PathBuf,
    pub marker: String,
    pub mcp_servers: Vec<McpServer>,
    pub screening: Screening,
}

/// A tool server that the agent starts and talks to over standard input and output.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct McpServer {
    pub name: String,
    pub command: PathBuf,
    pub args: Vec<String>,
    pub env: Vec<(String, String)>,
}
