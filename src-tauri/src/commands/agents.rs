//! The agents that are installed, and those that the user adds.

use std::collections::BTreeMap;

use serde::Serialize;
use ts_rs::TS;
use umpire_engine::agents::hermes_plugin::{self, PluginStatus};
use umpire_engine::agents::{AgentStatus, SavedAgents};

use super::{Engine, login_shell};

#[derive(Serialize, TS)]
struct HermesPlugin {
    status: PluginStatus,
    consent: &'static str,
}

impl Engine {
    async fn agents(&self) -> SavedAgents {
        login_shell().await;
        SavedAgents::in_folder(self.home().path())
    }
}

commands!(
    /// Starts no agent, so it knows no versions.
    async fn installed_agents(engine: Engine) -> Result<Vec<AgentStatus>> {
        let agents = engine.agents().await;
        Ok([agents.installed()?, agents.registry()?].concat())
    }

    async fn survey_agents(engine: Engine) -> Result<Vec<AgentStatus>> {
        let agents = engine.agents().await;
        Ok([agents.survey().await?, agents.registry()?].concat())
    }

    /// Each one's command, by its name.
    async fn added_agents(engine: Engine) -> Result<BTreeMap<String, String>> {
        Ok(engine.agents().await.list()?.into_iter().collect())
    }

    async fn add_agent(engine: Engine, name: String, command: String) -> Result<()> {
        Ok(engine.agents().await.add(&name, &command)?)
    }

    async fn replace_agent(engine: Engine, name: String, command: String) -> Result<()> {
        Ok(engine.agents().await.replace(&name, &command)?)
    }

    async fn remove_agent(engine: Engine, name: String) -> Result<bool> {
        Ok(engine.agents().await.remove(&name)?)
    }

    async fn search_path(_engine: Engine) -> Result<String> {
        Ok(umpire_engine::process::search_path().to_string_lossy().into_owned())
    }

    async fn hermes_plugin_status(_engine: Engine) -> Result<HermesPlugin> {
        Ok(HermesPlugin { status: hermes_plugin::status(), consent: hermes_plugin::CONSENT })
    }

    async fn set_hermes_plugin(_engine: Engine, installed: bool) -> Result<()> {
        Ok(if installed { hermes_plugin::install(None).await } else { hermes_plugin::remove(None).await }?)
    }
);
