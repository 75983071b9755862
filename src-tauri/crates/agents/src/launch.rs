//! From the agent that a caller names to its program.

use std::path::PathBuf;

use umpire_process::{Spawn, SpawnError};

use crate::error::AgentError;
use crate::failure;
use crate::profiles::any_command;
use crate::program::Program;
use crate::screening::Screening;
use crate::setup::{McpServer, Setup};
use crate::spec::{self, AgentSpec};

/// Which agent to start, and where.
#[derive(Clone, Debug)]
pub struct Launch {
    pub spec: AgentSpec,
    /// Replaces the program that would be looked up on the `PATH`.
    pub program: Option<PathBuf>,
    pub model: Option<String>,
    pub workspace: PathBuf,
    /// Marks the agent's processes as those of one run.
    pub marker: String,
    /// An earlier [`crate::Conversation::id`] to go on with.
    pub conversation: Option<String>,
    pub mcp_servers: Vec<McpServer>,
    /// Added to the environment that the agent inherits.
    pub env: Vec<(String, String)>,
    pub screening: Screening,
}

impl Launch {
    pub fn new(spec: AgentSpec, workspace: impl Into<PathBuf>, marker: impl Into<String>) -> Self {
        Self {
            spec,
            program: None,
            model: None,
            workspace: workspace.into(),
            marker: marker.into(),
            conversation: None,
            mcp_servers: Vec::new(),
            env: Vec::new(),
            screening: Screening::Off,
        }
    }

    pub(crate) fn setup(&self) -> Setup {
        let Self { spec, model, workspace, marker, mcp_servers, screening, .. } = self.clone();
        Setup { agent: spec.identity(), model, workspace, marker, mcp_servers, screening }
    }

    pub(crate) fn find_program(&self) -> Result<Program, AgentError> {
        let (profile, agent) = (self.spec.profile(), self.spec.identity());
        let find = |command: Spawn| {
            let command = command.cwd(&self.workspace).envs(profile.env.iter().copied());
            Program::find(&agent, command.envs(self.env.iter().cloned()), profile.args)
        };
        match &self.spec {
            AgentSpec::Known(_) | AgentSpec::Registry(_) => find(profile.command(self.program.as_deref())),
            AgentSpec::Acp(line) => find(Spawn::words(line).map_err(|error| match error {
                SpawnError::UnclosedQuote { .. } => {
                    spec::invalid(&self.spec.to_string(), "a quote is never closed")
                }
                other => failure::not_started(&agent, other),
            })?),
            AgentSpec::Cmd(line) => {
                any_command::without_shell(line).map(find).transpose()?;
                find(Spawn::shell_as_typed(line))
            }
        }
    }
}
