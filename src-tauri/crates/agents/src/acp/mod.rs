//! The Agent Client Protocol, version 1.

mod calls;
mod exchange;
mod hermes;
mod hermes_screen;
mod open;
mod prompt;
mod retries;
#[cfg(test)]
mod tests;
mod usage;
mod wire;

use std::sync::Arc;
use std::time::Duration;

use agent_client_protocol::v1::schema::{CancelNotification, SessionId};
use async_trait::async_trait;
use tokio_util::task::AbortOnDropHandle;

use self::hermes_screen::{HermesScreen, NOT_LOADED};
use self::wire::Wire;
use crate::process::AgentProcess;
use crate::program::Program;
use crate::session::{Link, Memory, Played};
use crate::turn::Turn;
use crate::{AgentError, Launch, Prompt, Screening, screening};

/// Whose habits to allow for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Quirks {
    None,
    Hermes,
    Codex,
    Gemini,
    OpenCode,
    Antigravity,
}

impl Quirks {
    /// The mode in which it asks. A loaded conversation may have kept another.
    fn mode(self) -> Option<&'static str> {
        match self {
            Self::Codex => Some("read-only"),
            Self::Antigravity => Some("default"),
            _ => None,
        }
    }

    /// How long the agent waits for an answer. Hermes gives up after 60 s and does not say so; the second
    /// that is taken off keeps an answer from arriving too late.
    fn patience(self) -> Option<Duration> {
        (self == Self::Hermes).then_some(Duration::from_secs(59))
    }
}

pub(crate) struct AcpLink {
    launch: Launch,
    quirks: Quirks,
    wire: Wire,
    session: Option<SessionId>,
    takes_images: bool,
    totals: usage::Totals,
    /// The prompt that the agent has not answered yet.
    pending: Option<AbortOnDropHandle<prompt::Response>>,
    /// The next turn needs a new process.
    retired: bool,
    screen: Option<Arc<HermesScreen>>,
}

impl AcpLink {
    pub fn start(launch: &Launch, mut program: Program, quirks: Quirks) -> Result<Self, AgentError> {
        if let (Quirks::Gemini, Some(model)) = (quirks, &launch.model) {
            program.push(format!("--model={model}"));
        }
        let screen = (quirks == Quirks::Hermes && launch.screening != Screening::Off)
            .then(|| HermesScreen::attach(&mut program, &launch.workspace).map(Arc::new))
            .transpose()
            .map_err(|error| AgentError::settings(std::env::temp_dir(), error))?;
        Ok(Self {
            wire: Wire::new(program.start(launch)?),
            launch: launch.clone(),
            quirks,
            session: None,
            takes_images: false,
            totals: Default::default(),
            pending: None,
            retired: false,
            screen,
        })
    }

    /// Starts Hermes to see whether it loads the plugin that screens its calls.
    pub async fn why_unscreened(
        launch: &Launch,
        program: Program,
    ) -> Result<Option<&'static str>, AgentError> {
        let launch = Launch { screening: Screening::Wanted, marker: "survey".to_owned(), ..launch.clone() };
        let mut link = Self::start(&launch, program, Quirks::Hermes)?;
        let started = link.initialize().await;
        link.process().stop().await;
        started.map(|_| link.ignores_screen().then_some(NOT_LOADED))
    }

    fn ignores_screen(&self) -> bool {
        self.screen.as_ref().is_some_and(|screen| !screen.is_loaded())
    }
}

#[async_trait]
impl Link for AcpLink {
    async fn play(
        &mut self,
        prompt: &Prompt,
        memory: &mut Memory,
        turn: &mut Turn,
    ) -> Result<Played, AgentError> {
        let session = match self.session.clone() {
            Some(session) => session,
            None => {
                let session = self.open(memory).await?;
                if self.ignores_screen() {
                    screening::go_on_without(&self.launch, NOT_LOADED, turn).await?;
                }
                session
            }
        };
        self.session = Some(session.clone());
        let Some(screen) = self.screen.clone() else { return self.prompt(session, prompt, turn).await };
        let serving = screen.serve(turn.screener());
        tokio::select! {
            played = self.prompt(session, prompt, turn) => played,
            never = serving => match never {},
        }
    }

    async fn interrupt(&mut self) {
        if let (Some(session), Some(pending)) = (self.session.clone(), self.pending.take()) {
            self.wire.notify(CancelNotification::new(session));
            let _ = pending.await;
        }
    }

    fn can_play_again(&self) -> bool {
        !self.retired && self.wire.is_open()
    }

    fn process(&self) -> &AgentProcess {
        &self.wire.process
    }
}
