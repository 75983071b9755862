//! The conversation with each player of a run.

use std::collections::HashMap;
use std::sync::Arc;

use umpire_agents::{AgentError, Conversation, Prompt, TurnEnd};

use super::streaming::stream_turn;
use crate::context::RunContext;
use crate::delegation;
use crate::error::Result;
use crate::model::{Player, RunEvent};
use crate::policy::Playing;
use crate::practice;
use crate::workspace::{Watch, Workspace};

/// The agents of one run. Each one's process starts with its first turn.
pub(crate) struct Players {
    run: Arc<RunContext>,
    conversations: tokio::sync::Mutex<HashMap<String, Box<dyn Conversation>>>,
}

impl Players {
    pub fn new(run: Arc<RunContext>) -> Self {
        Self { run, conversations: Default::default() }
    }

    pub(super) async fn converse(
        &mut self,
        player: &Player,
        (prompt, terms): (Prompt, &Playing),
        workspace: &Workspace,
        watch: &Arc<Watch>,
    ) -> Result<Result<TurnEnd, AgentError>> {
        let mut conversation = match self.conversations.get_mut().remove(&player.name) {
            Some(conversation) => conversation,
            None => match self.connect(player, terms, workspace).await? {
                Ok(conversation) => conversation,
                Err(error) => return Ok(Err(error)),
            },
        };
        let ended = stream_turn(&self.run, conversation.as_mut(), (&player.name, terms), prompt, watch).await;
        if terms.is_one_off {
            conversation.close().await;
            return ended;
        }
        let id = conversation.id();
        self.conversations.get_mut().insert(player.name.clone(), conversation);
        if id != player.conversation {
            self.run.record(RunEvent::ConversationOpened { player: player.name.clone(), id }).await?;
        }
        ended
    }

    async fn connect(
        &self,
        player: &Player,
        terms: &Playing,
        workspace: &Workspace,
    ) -> Result<Result<Box<dyn Conversation>, AgentError>> {
        let state = self.run.state();
        if player.agent.is_scripted() {
            return Ok(Ok(Box::new(practice::ScriptedPlayer::new(state.place.folder.clone()))));
        }
        let mut launch = player.agent.launch(&state.place.folder, &state.id)?;
        launch.env.extend(workspace.referee.variables());
        launch.conversation = player.conversation.clone();
        launch.env.push((umpire_git::MARK_VARIABLE.into(), self.run.players_mark()));
        if let Some(task) = &state.spec.options.task {
            let workspace = task.plan_workspace.to_string_lossy();
            launch.env.push(("HERMES_CODING_WORKSPACE".into(), workspace.as_ref().into()));
            launch.env.push(("UMPIRE_TASK".into(), task.id.as_str().into()));
        }
        if terms.may_delegate {
            launch.mcp_servers.push(delegation::server(&self.run.store.home, &state.id)?);
        }
        Ok(umpire_agents::connect(launch).await)
    }

    pub(super) async fn close(&mut self, player: &str) {
        if let Some(mut conversation) = self.conversations.get_mut().remove(player) {
            conversation.close().await;
        }
    }

    /// Ends every process of the run, also those that an agent left running on purpose.
    pub async fn dismiss(&mut self) {
        let mut conversations = std::mem::take(self.conversations.get_mut());
        futures::future::join_all(conversations.values_mut().map(|conversation| conversation.close())).await;
        umpire_process::stop_marked(self.run.id()).await;
    }
}
