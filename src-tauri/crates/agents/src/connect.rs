//! A conversation that outlives the agent's processes.

use std::time::Duration;

use async_trait::async_trait;
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;

use crate::acp::AcpClient;
use crate::client::{Client, ResumePoint};
use crate::conversation::{Conversation, Prompt, TurnEnd, TurnUsage};
use crate::error::AgentError;
use crate::event::AgentEvent;
use crate::launch::Launch;
use crate::one_shot::OneShotClient;
use crate::profile::Protocol;
use crate::profiles;
use crate::program::Program;
use crate::screening::Screening;
use crate::setup::Setup;
use crate::stream::StreamClient;
use crate::turn::Turn;

/// How long a cancelled agent gets to save its conversation before its processes are ended.
const CANCEL_GRACE: Duration = Duration::from_millis(400);

/// Says whether the agent's program can be found, and may work in the folder. Starts nothing.
pub fn check_installed(launch: &Launch) -> Result<(), AgentError> {
    (launch.spec.profile().check_trust)(&launch.setup(), &mut launch.find_program()?).map(drop)
}

/// Gives a conversation with an agent. Its process starts with the first turn, which can be cancelled.
pub async fn connect(launch: Launch) -> Result<Box<dyn Conversation>, AgentError> {
    let (profile, setup, mut program) = (launch.spec.profile(), launch.setup(), launch.find_program()?);
    let notice = (profile.check_trust)(&setup, &mut program)?;
    let id = launch.conversation.clone().filter(|_| launch.spec.has_memory());
    let resume_point = ResumePoint { has_history: id.is_some(), id };
    Ok(Box::new(AgentConversation {
        protocol: profile.protocol,
        setup,
        program,
        resume_point,
        notice,
        client: None,
    }))
}

/// Starts a client when a turn needs one, and ends it when it can play no more.
struct AgentConversation {
    protocol: Protocol,
    setup: Setup,
    program: Program,
    resume_point: ResumePoint,
    /// For the first turn.
    notice: Option<String>,
    client: Option<Box<dyn Client>>,
}

impl AgentConversation {
    async fn start(&mut self) -> Result<Box<dyn Client>, AgentError> {
        let (setup, mut program) = (&self.setup, self.program.clone());
        Ok(match self.protocol {
            Protocol::Acp(quirks) => {
                if let Some(make_it_ask) = quirks.make_it_ask {
                    make_it_ask(&mut program).await?;
                }
                Box::new(AcpClient::start(setup, program, quirks, profiles::acp_extensions())?)
            }
            Protocol::Stream(quirks) => {
                Box::new(StreamClient::start(setup, program, quirks, self.resume_point.id.as_deref())?)
            }
            Protocol::OneShot => Box::new(OneShotClient::start(setup, program)?),
        })
    }

    async fn play(&mut self, mut prompt: Prompt, turn: &mut Turn) -> Result<Option<TurnUsage>, AgentError> {
        let mut usage = None;
        let mut restarted = false;
        loop {
            self.close_if_spent().await;
            let client = match &mut self.client {
                Some(client) => client,
                None => {
                    let started = self.start().await?;
                    self.client.insert(started)
                }
            };
            match client.play(&prompt, &mut self.resume_point, turn).await {
                // A `cmd:` program may do all its work in silence.
                Ok(_) if turn.is_empty() && self.protocol.has_memory() => {
                    return Err(AgentError::unplayed(&self.setup.agent.label, "gave an empty reply"));
                }
                Ok(outcome) => {
                    self.resume_point.has_history = true;
                    usage = TurnUsage::sum(usage, outcome.usage);
                    let Some(next) = outcome.restart_with else { return Ok(usage) };
                    prompt = next;
                }
                Err(lost @ AgentError::ConversationLost { .. }) => {
                    if std::mem::take(&mut self.resume_point.has_history) || restarted {
                        return Err(lost);
                    }
                }
                Err(error) => return Err(error),
            }
            self.close().await;
            if std::mem::replace(&mut restarted, true) {
                return Ok(usage);
            }
        }
    }

    async fn close_if_spent(&mut self) {
        if self.client.as_ref().is_some_and(|client| !client.can_play_again()) {
            self.close().await;
        }
    }
}

#[async_trait]
impl Conversation for AgentConversation {
    fn id(&self) -> Option<String> {
        self.resume_point.id.clone()
    }

    fn pid(&self) -> Option<u32> {
        self.client.as_ref().map(|client| client.process().id())
    }

    async fn screen(&mut self, screening: Screening) {
        if std::mem::replace(&mut self.setup.screening, screening) == Screening::Off
            && screening != Screening::Off
            && self.protocol.can_screen()
        {
            self.close().await;
        }
    }

    async fn turn(
        &mut self,
        mut prompt: Prompt,
        events: mpsc::Sender<AgentEvent>,
        cancel: CancellationToken,
    ) -> Result<TurnEnd, AgentError> {
        // Agents take a leading slash for one of their own commands, and Gemini CLI a dollar sign too.
        if self.protocol.has_memory() && prompt.text.trim_start().starts_with(['/', '$']) {
            prompt.text.insert_str(0, "Task:\n");
        }
        let mut turn = Turn::new(events);
        if let Some(notice) = self.notice.take() {
            turn.notice(notice).await;
        }
        let outcome = cancel.run_until_cancelled(self.play(prompt, &mut turn)).await;
        let mut used_so_far = None;
        if let (None, Some(client)) = (&outcome, &mut self.client) {
            let _ = tokio::time::timeout(CANCEL_GRACE, client.interrupt()).await;
            used_so_far = client.used_by(&turn);
        }
        match outcome {
            Some(Ok(_)) => self.close_if_spent().await,
            // After a cancel Hermes takes no more prompts, and Codex leaves its command running.
            _ => self.close().await,
        }
        let is_unsent = !turn.is_sent;
        let reply = turn.finish().await;
        let cancelled = outcome.is_none();
        Ok(TurnEnd { reply, usage: outcome.transpose()?.unwrap_or(used_so_far), cancelled, is_unsent })
    }

    async fn close(&mut self) {
        if let Some(client) = &mut self.client {
            client.process().stop().await;
        }
        self.client = None;
    }
}
