//! A conversation that outlives the agent's processes.

use std::time::Duration;

use async_trait::async_trait;
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;

use crate::acp::AcpLink;
use crate::one_shot::OneShotLink;
use crate::process::AgentProcess;
use crate::profile::{Profile, Protocol};
use crate::program::Program;
use crate::stream::StreamLink;
use crate::turn::Turn;
use crate::{
    AgentError, AgentEvent, AgentSpec, Conversation, KnownAgent, Launch, Prompt, Screening, TurnEnd,
    TurnUsage, opencode, trust,
};

/// How long a cancelled agent gets to save its conversation before its processes are ended.
const CANCEL_GRACE: Duration = Duration::from_millis(400);

/// One process of an agent.
#[async_trait]
pub(crate) trait Link: Send {
    /// Opens or loads the conversation if this process has not yet, then plays one turn.
    async fn play(
        &mut self,
        prompt: &Prompt,
        memory: &mut Memory,
        turn: &mut Turn,
    ) -> Result<Played, AgentError>;

    /// Asks the agent to end the turn that `play` was dropped in, and waits until it has.
    async fn interrupt(&mut self) {}

    fn can_play_again(&self) -> bool;

    fn process(&self) -> &AgentProcess;
}

#[derive(Default)]
pub(crate) struct Played {
    pub usage: Option<TurnUsage>,
    /// The turn goes on with this prompt, in a new process.
    pub restart_with: Option<Prompt>,
}

/// What is kept from one process to the next.
pub(crate) struct Memory {
    pub id: Option<String>,
    /// Whether losing the conversation would lose anything: agents do not save one before its first reply.
    pub has_history: bool,
}

impl Memory {
    pub fn lost(&mut self, agent: String) -> AgentError {
        AgentError::ConversationLost { agent, id: self.id.take().unwrap_or_default() }
    }
}

/// Says whether the agent's program can be found, and may work in the folder. Starts nothing.
pub fn check_installed(launch: &Launch) -> Result<(), AgentError> {
    trust::guard(launch, &mut Program::find(launch)?).map(drop)
}

/// Gives a conversation with an agent. Its process starts with the first turn, which can be cancelled.
pub async fn connect(launch: Launch) -> Result<Box<dyn Conversation>, AgentError> {
    let mut program = Program::find(&launch)?;
    let notice = trust::guard(&launch, &mut program)?;
    let id = launch.conversation.clone().filter(|_| launch.spec.has_memory());
    let memory = Memory { has_history: id.is_some(), id };
    Ok(Box::new(Session { launch, program, memory, notice, link: None }))
}

struct Session {
    launch: Launch,
    program: Program,
    memory: Memory,
    /// For the first turn.
    notice: Option<String>,
    link: Option<Box<dyn Link>>,
}

impl Session {
    async fn start(&mut self) -> Result<Box<dyn Link>, AgentError> {
        let (launch, mut program) = (&self.launch, self.program.clone());
        if launch.spec == AgentSpec::Known(KnownAgent::OpenCode) {
            opencode::make_it_ask(&launch.spec, &mut program).await?;
        }
        Ok(match Profile::of(&launch.spec).protocol {
            Protocol::Acp(quirks) => Box::new(AcpLink::start(launch, program, quirks)?),
            Protocol::Stream(dialect) => {
                Box::new(StreamLink::start(launch, program, dialect, self.memory.id.as_deref())?)
            }
            Protocol::OneShot => Box::new(OneShotLink::start(launch, program)?),
        })
    }

    async fn play(&mut self, mut prompt: Prompt, turn: &mut Turn) -> Result<Option<TurnUsage>, AgentError> {
        let mut usage = None;
        let mut restarted = false;
        loop {
            self.close_if_spent().await;
            let link = match &mut self.link {
                Some(link) => link,
                None => {
                    let started = self.start().await?;
                    self.link.insert(started)
                }
            };
            match link.play(&prompt, &mut self.memory, turn).await {
                Ok(played) => {
                    self.memory.has_history = true;
                    usage = TurnUsage::sum(usage, played.usage);
                    let Some(next) = played.restart_with else { return Ok(usage) };
                    prompt = next;
                }
                Err(lost @ AgentError::ConversationLost { .. }) => {
                    if std::mem::take(&mut self.memory.has_history) || restarted {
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
        if self.link.as_ref().is_some_and(|link| !link.can_play_again()) {
            self.close().await;
        }
    }
}

#[async_trait]
impl Conversation for Session {
    fn id(&self) -> Option<String> {
        self.memory.id.clone()
    }

    fn pid(&self) -> Option<u32> {
        self.link.as_ref().map(|link| link.process().id())
    }

    async fn screen(&mut self, screening: Screening) {
        let can_screen =
            matches!(self.launch.spec, AgentSpec::Known(KnownAgent::Hermes | KnownAgent::Claude));
        if std::mem::replace(&mut self.launch.screening, screening) == Screening::Off
            && screening != Screening::Off
            && can_screen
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
        if self.launch.spec.has_memory() && prompt.text.trim_start().starts_with(['/', '$']) {
            prompt.text.insert_str(0, "Task:\n");
        }
        let mut turn = Turn::new(events);
        if let Some(notice) = self.notice.take() {
            turn.notice(notice).await;
        }
        let outcome = cancel.run_until_cancelled(self.play(prompt, &mut turn)).await;
        if let (None, Some(link)) = (&outcome, &mut self.link) {
            let _ = tokio::time::timeout(CANCEL_GRACE, link.interrupt()).await;
        }
        match outcome {
            Some(Ok(_)) => self.close_if_spent().await,
            // After a cancel Hermes takes no more prompts, and Codex leaves its command running.
            _ => self.close().await,
        }
        let reply = turn.finish().await;
        let cancelled = outcome.is_none();
        Ok(TurnEnd { reply, usage: outcome.transpose()?.flatten(), cancelled })
    }

    async fn close(&mut self) {
        if let Some(link) = &mut self.link {
            link.process().stop().await;
        }
        self.link = None;
    }
}
