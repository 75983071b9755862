//! Is each agent installed, and may it work in this folder?

use umpire_agents::AgentError;

use super::Visit;
use crate::error::{Error, ErrorCode, Result};
use crate::model::{AgentChoice, Diagnosis};

pub(super) async fn check(visit: &Visit) -> Result<Vec<Diagnosis>> {
    let find = |agent: &AgentChoice| -> Result<Diagnosis> {
        let launch = agent.launch(&visit.workspace, "")?;
        Ok(match umpire_agents::check_installed(&launch) {
            Ok(()) => Diagnosis::fine(format!("{} is installed.", launch.spec.label())),
            Err(AgentError::NotInstalled { agent, detail, fix }) => {
                Diagnosis::problem(ErrorCode::NotFound, format!("{agent} was not found: {detail}."), fix)
            }
            Err(error) => Error::from(error).into(),
        })
    };
    Ok(visit.agents.iter().map(|agent| find(agent).unwrap_or_else(Diagnosis::from)).collect())
}
