//! Talks to coding agents. [`connect`] gives a [`Conversation`], whichever protocol the agent speaks.

mod acp;
mod conversation;
mod error;
mod event;
pub mod hermes_plugin;
mod lines;
#[cfg(test)]
mod mutate;
mod one_shot;
mod opencode;
mod paths;
mod process;
mod profile;
mod program;
mod replaced;
mod saved;
mod screening;
mod session;
mod spec;
mod status;
mod stream;
mod trouble;
mod trust;
mod turn;

pub use conversation::{Conversation, Launch, McpServer, Prompt, PromptImage, TurnEnd, TurnUsage};
pub use error::AgentError;
pub use event::{AgentEvent, PermissionRequest, Permit, ProposedEdit, ToolKind, ToolStatus, ToolUpdate};
pub use lines::LINE_LIMIT;
pub use saved::SavedAgents;
pub use screening::{Gap, Screening, gap};
pub use session::{check_installed, connect};
pub use spec::{AgentSpec, KnownAgent};
pub use status::{AgentStatus, LoggedIn, examine, installed, survey};
