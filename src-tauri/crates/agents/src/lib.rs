//! Talks to coding agents. [`connect()`] gives a [`Conversation`], whichever protocol the agent speaks.
//!
//! `acp`, `stream` and `one_shot` are the clients, one for each protocol. They name no agent: what is
//! particular to one is in `profiles`.

mod acp;
mod client;
mod connect;
mod conversation;
mod details;
mod error;
mod event;
mod excerpt;
mod failure;
#[cfg(test)]
mod fuzz;
mod gap;
mod launch;
mod lines;
mod login;
mod old_text;
mod one_shot;
mod paths;
mod process;
mod profile;
mod profiles;
mod program;
mod saved;
mod screening;
mod setup;
mod spec;
mod status;
mod stream;
mod trust;
mod turn;

pub use connect::{check_installed, connect};
pub use conversation::{Conversation, Prompt, PromptImage, TurnEnd, TurnUsage};
pub use error::AgentError;
pub use event::{
    AgentEvent, PermissionRequest, Permit, ProposedEdit, RequestDetail, ToolKind, ToolStatus, ToolUpdate,
};
pub use gap::{Gap, gap};
pub use launch::Launch;
pub use lines::LINE_LIMIT;
pub use login::LoggedIn;
pub use profiles::hermes::approvals as hermes_plugin;
pub use profiles::{KnownAgent, RegistryAgent};
pub use saved::SavedAgents;
pub use screening::Screening;
pub use setup::McpServer;
pub use spec::AgentSpec;
pub use status::{AgentStatus, examine, installed, survey};
