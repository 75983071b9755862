//! `umpire agents`.

use std::io::IsTerminal;
use std::path::PathBuf;

use serde_json::json;
use umpire_engine::Error;
use umpire_engine::agents::hermes_plugin::{self, PluginStatus};
use umpire_engine::agents::{AgentStatus, LoggedIn};

use crate::output::{CommandResult, Context, Exit, warn};
use crate::runs::open_umpire;

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum AgentsCommand {
    /// Save an ACP agent under a name that --agent then takes
    Add {
        name: String,
        command: String,
        /// Give an agent of that name this command instead of its own
        #[arg(long)]
        replace: bool,
    },
    /// Forget an agent that was added
    Remove { name: String },
    /// Make Hermes ask before every command, through a small plugin in its home folder
    HermesPlugin {
        /// Take the plugin out again
        #[arg(long)]
        remove: bool,
        /// Consent without being asked
        #[arg(long)]
        yes: bool,
        /// Use this Hermes program
        #[arg(long, value_name = "PATH")]
        hermes: Option<PathBuf>,
    },
}

pub async fn run(command: Option<AgentsCommand>, context: &Context) -> CommandResult {
    let umpire = open_umpire().await?;
    let saved = umpire.saved_agents();
    let Some(command) = command else {
        let agents = saved.survey().await.map_err(Error::from)?;
        let registry = saved.registry().map_err(Error::from)?;
        context.report(&json!({ "agents": agents, "registry": registry }), || {
            agents.iter().map(describe).chain([describe_registry(&registry)]).collect::<Vec<_>>().join("\n")
        });
        return Ok(Exit::Success);
    };
    umpire.ensure_not_a_player("change the agents").await?;
    let done = match command {
        AgentsCommand::Add { name, command, replace } => {
            let done = if replace { saved.replace(&name, &command) } else { saved.add(&name, &command) };
            let is_taken =
                !replace && saved.list().is_ok_and(|all| all.contains_key(&name.trim().to_lowercase()));
            done.map_err(Error::from).map_err(|error| {
                if is_taken { error.next("To replace it, add --replace.") } else { error }
            })?;
            format!("Saved. Use it with --agent {name}.")
        }
        AgentsCommand::Remove { name } if saved.remove(&name).map_err(Error::from)? => {
            format!("Removed {name}.")
        }
        AgentsCommand::Remove { name } => {
            return Err(Error::not_found(format!("No agent was added as {name}.")).into());
        }
        AgentsCommand::HermesPlugin { remove: true, hermes, .. } => {
            hermes_plugin::remove(hermes.as_deref()).await.map_err(Error::from)?;
            "The plugin was removed.".into()
        }
        AgentsCommand::HermesPlugin { yes, hermes, .. } => {
            if !yes && !consents() {
                let refusal = Error::new(umpire_engine::ErrorCode::NeedsPerson, "Nothing was installed.");
                return Err(refusal.next("To consent without a terminal, add --yes.").into());
            }
            hermes_plugin::install(hermes.as_deref()).await.map_err(Error::from)?;
            "Hermes now asks Umpire before every command.".into()
        }
    };
    context.report(&json!({ "message": done }), || done.clone());
    Ok(Exit::Success)
}

fn consents() -> bool {
    warn(&format!("{}\nInstall it? [y/N]", hermes_plugin::CONSENT));
    let mut answer = String::new();
    std::io::stdin().is_terminal()
        && std::io::stdin().read_line(&mut answer).is_ok()
        && ["y", "yes"].contains(&answer.trim().to_lowercase().as_str())
}

/// Only those that are on the `PATH` get a line each.
fn describe_registry(agents: &[AgentStatus]) -> String {
    const NAMES_IN_A_LINE: usize = 6;
    let mut lines = vec!["\nFrom the ACP registry, not tried with Umpire:".to_owned()];
    let mut missing = Vec::new();
    for agent in agents {
        match &agent.path {
            Some(path) => {
                lines.push(format!("{} ({}): found at {}", agent.label, agent.name, path.display()))
            }
            None => missing.push(agent.name.as_str()),
        }
    }
    lines.push("Not installed. `umpire doctor --agent NAME` says how to get one:".to_owned());
    lines.extend(missing.chunks(NAMES_IN_A_LINE).map(|names| format!("    {}", names.join("  "))));
    lines.join("\n")
}

fn describe(agent: &AgentStatus) -> String {
    let version = agent.version.as_deref().unwrap_or("installed");
    let status_words = match (&agent.path, agent.logged_in) {
        (None, _) => "not installed".into(),
        (_, LoggedIn::Yes) => format!("{version}, logged in"),
        (_, LoggedIn::No) => format!("{version}, not logged in"),
        (_, LoggedIn::Unknown) => format!("{version}, login unknown"),
    };
    let mut details: Vec<_> = agent.fix.iter().map(|fix| format!("Next: {fix}")).collect();
    if agent.path.is_some() {
        details.push(agent.without_asking.clone());
        if agent.name == "hermes" && hermes_plugin::status() != PluginStatus::Installed {
            details.push("To have it ask before every command: umpire agents hermes-plugin".into());
        }
    }
    details.extend(agent.note.clone());
    let details: String = details.iter().map(|detail| format!("\n    {detail}")).collect();
    format!("{} ({}): {status_words}{details}", agent.label, agent.name)
}
