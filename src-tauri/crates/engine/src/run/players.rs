//! Who plays in a run, and the conversation with each.

use std::path::Path;

use umpire_agents::{AgentSpec, Conversation, Launch};

use super::Run;
use crate::model::{AgentChoice, Player, RunSpec, Work};
use crate::policy::{LEAD, PLAYER_ONE, PLAYER_TWO};
use crate::{Error, Result, delegation, practice};

pub(super) fn players(spec: &RunSpec) -> Result<Vec<Player>> {
    match &spec.work {
        Work::Plan(plan) => players(&super::plan::sample_spec(spec, plan)),
        Work::Planning(planning) => Ok(vec![player("Agent", &planning.agent)?]),
        Work::Pair(pair) => Ok(vec![player(PLAYER_ONE, &pair.one)?, player(PLAYER_TWO, &pair.two)?]),
        Work::Repair(repair) => {
            let Some(team) = &repair.team else { return Ok(vec![player("Agent", &repair.agent)?]) };
            let lead = player(LEAD, &repair.agent)?;
            if !lead.has_memory {
                return Err(Error::invalid_input(
                    "A team's Lead needs an agent that can use tools, which `cmd:` and `me` cannot.",
                ));
            }
            [Ok(lead)]
                .into_iter()
                .chain(team.members().map(|(role, agent)| player(role.player(), agent)))
                .collect()
        }
    }
}

pub(super) fn player(name: &str, agent: &AgentChoice) -> Result<Player> {
    let (label, has_memory) = match agent {
        _ if agent.is_me() => ("You".into(), false),
        _ if agent.is_scripted() => ("Scripted player".into(), false),
        _ => agent.name.parse().map(|spec: AgentSpec| (spec.label(), spec.has_memory()))?,
    };
    Ok(Player {
        name: name.into(),
        agent: agent.clone(),
        label,
        has_memory,
        conversation: None,
        briefed: false,
    })
}

pub(super) fn check_agent(agent: &AgentChoice, workspace: &Path) -> Result<()> {
    if agent.is_me() || agent.is_scripted() {
        return Ok(());
    }
    umpire_agents::check_installed(&launch(agent, workspace, "")?)?;
    Ok(())
}

pub(crate) fn launch(agent: &AgentChoice, folder: &Path, run: &str) -> Result<Launch> {
    let launch = Launch::new(agent.name.parse()?, folder, run);
    Ok(Launch { program: agent.program.clone(), model: agent.model.clone(), ..launch })
}

impl Run {
    /// The agent's process starts with its first turn.
    pub(super) async fn connect(&self, player: &Player) -> Result<Box<dyn Conversation>> {
        let folder = self.state().place.folder.clone();
        if player.agent.is_scripted() {
            return Ok(Box::new(practice::ScriptedPlayer::new(folder)));
        }
        let mut launch = launch(&player.agent, &folder, self.id())?;
        launch.env.extend(self.referee.variables());
        launch.conversation = player.conversation.clone();
        launch.env.push((umpire_git::MARK_VARIABLE.into(), self.players_mark()));
        if let Some(task) = &self.state().spec.options.task {
            let workspace = task.plan_workspace.to_string_lossy();
            launch.env.push(("HERMES_CODING_WORKSPACE".into(), workspace.as_ref().into()));
            launch.env.push(("UMPIRE_TASK".into(), task.id.as_str().into()));
        }
        if player.name == LEAD {
            launch.mcp_servers.push(delegation::server(&self.desk.umpire.home, self.id())?);
        }
        Ok(umpire_agents::connect(launch).await?)
    }

    /// Ends every process of the run, also those that an agent left running on purpose.
    pub(super) async fn dismiss_players(&mut self) {
        let mut conversations = std::mem::take(self.conversations.get_mut());
        futures::future::join_all(conversations.values_mut().map(|conversation| conversation.close())).await;
        umpire_process::stop_marked(self.id()).await;
    }
}
