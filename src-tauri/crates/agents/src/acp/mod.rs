//! The Agent Client Protocol, version 1.

mod connection;
mod extension;
mod login;
mod open;
mod probe;
mod prompt;
mod quirks;
mod reader;
mod retries;
#[cfg(test)]
pub(crate) mod tests;
mod tool_calls;
mod usage;

use std::collections::VecDeque;
use std::sync::Arc;

use agent_client_protocol::v1::schema::{AuthMethod, CancelNotification, InitializeResponse, SessionId};
use async_trait::async_trait;
use tokio_util::task::AbortOnDropHandle;

use self::connection::Connection;
pub(crate) use self::extension::{Extension, McpTool};
pub(crate) use self::probe::{loads_screening_plugin, probe};
pub(crate) use self::quirks::{
    AcpQuirks, Ending, ScreeningPlugin, StopSubagents, TokenCount, session_proves_login,
};
use crate::client::{Client, PromptOutcome, ResumePoint};
use crate::conversation::{Prompt, TurnUsage};
use crate::error::AgentError;
use crate::process::AgentProcess;
use crate::program::Program;
use crate::screening::Screening;
use crate::setup::Setup;
use crate::turn::Turn;

/// The client for an ACP agent.
pub(crate) struct AcpClient {
    setup: Setup,
    quirks: &'static AcpQuirks,
    extensions: Vec<&'static Extension>,
    connection: Connection,
    handshake: Option<InitializeResponse>,
    /// The ways to log in that have not been tried yet.
    logins: VecDeque<AuthMethod>,
    session: Option<SessionId>,
    takes_images: bool,
    totals: usage::RunningTotals,
    /// The prompt that the agent has not answered yet.
    pending: Option<AbortOnDropHandle<prompt::Response>>,
    /// The next turn needs a new process.
    spent: bool,
    plugin: Option<Arc<dyn ScreeningPlugin>>,
}

impl AcpClient {
    pub fn start(
        setup: &Setup,
        mut program: Program,
        quirks: &'static AcpQuirks,
        extensions: Vec<&'static Extension>,
    ) -> Result<Self, AgentError> {
        if let (Some(flag), Some(model)) = (quirks.model_flag, &setup.model) {
            program.arg(format!("{flag}={model}"));
        }
        let attach = quirks.attach_screening_plugin.filter(|_| setup.screening != Screening::Off);
        let plugin = attach
            .map(|attach| attach(&mut program, &setup.workspace))
            .transpose()
            .map_err(|error| AgentError::settings(std::env::temp_dir(), error))?;
        Ok(Self {
            connection: Connection::new(program.start(&setup.marker)?),
            setup: setup.clone(),
            quirks,
            extensions,
            handshake: None,
            logins: VecDeque::new(),
            session: None,
            takes_images: false,
            totals: Default::default(),
            pending: None,
            spent: false,
            plugin,
        })
    }

    fn why_unscreened(&self) -> Option<&'static str> {
        self.plugin.as_ref()?.why_unscreened()
    }

    async fn open_and_prompt(
        &mut self,
        prompt: &Prompt,
        resume_point: &mut ResumePoint,
        turn: &mut Turn,
    ) -> Result<PromptOutcome, AgentError> {
        let session = match self.session.clone() {
            Some(session) => session,
            None => {
                let session = self.open(resume_point).await?;
                if let Some(why) = self.why_unscreened() {
                    turn.go_on_unscreened(&self.setup, why).await?;
                }
                session
            }
        };
        self.session = Some(session.clone());
        let Some(plugin) = self.plugin.clone() else { return self.prompt(session, prompt, turn).await };
        let serving = plugin.serve(turn.screener());
        tokio::select! {
            outcome = self.prompt(session, prompt, turn) => outcome,
            never = serving => match never {},
        }
    }
}

#[async_trait]
impl Client for AcpClient {
    async fn play(
        &mut self,
        prompt: &Prompt,
        resume_point: &mut ResumePoint,
        turn: &mut Turn,
    ) -> Result<PromptOutcome, AgentError> {
        loop {
            match self.open_and_prompt(prompt, resume_point, turn).await {
                Err(error @ AgentError::NotLoggedIn { .. }) if turn.is_empty() && self.could_log_in() => {
                    if !self.log_in(turn).await {
                        return Err(error);
                    }
                }
                Err(AgentError::Failed { detail, .. }) if (self.quirks.is_lost)(&detail) => {
                    return Err(resume_point.lost(self.setup.agent.label.clone()));
                }
                outcome => return outcome,
            }
        }
    }

    async fn interrupt(&mut self) {
        if let (Some(session), Some(pending)) = (self.session.clone(), self.pending.take()) {
            self.connection.notify(CancelNotification::new(session));
            let _ = pending.await;
        }
    }

    fn used_by(&mut self, interrupted: &Turn) -> Option<TurnUsage> {
        self.totals.turn(self.quirks.token_count, None, interrupted.total_cost)
    }

    fn can_play_again(&self) -> bool {
        !self.spent && self.connection.is_open()
    }

    fn process(&self) -> &AgentProcess {
        &self.connection.process
    }
}
