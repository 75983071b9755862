//! Talks to coding agents. [`connect`] gives a [`Conversation`], whichever protocol the agent speaks.

mod conversation;
mod error;
mod event;
mod spec;
mod status;

pub use conversation::{Conversation, Launch, McpServer, Prompt, PromptImage, TurnEnd, TurnUsage};
pub use error::AgentError;
pub use event::{AgentEvent, PermissionRequest, Permit, ProposedEdit, ToolKind, ToolStatus, ToolUpdate};
pub use spec::{AgentSpec, KnownAgent};
pub use status::{AgentStatus, LoggedIn};
