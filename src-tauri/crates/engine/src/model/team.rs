//! A Lead's workers, and the jobs that it gives them.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::{AgentChoice, TurnKind};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase", default)]
pub struct Team {
    pub research: AgentChoice,
    pub coder: AgentChoice,
    pub qa: AgentChoice,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum Role {
    Research,
    Coder,
    Qa,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Delegation {
    pub role: Role,
    pub task: String,
    /// The Lead's turn, and the worker's last.
    pub asked_in: u32,
    pub done_in: Option<u32>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, TS)]
pub struct TeamState {
    pub delegations: Arc<Vec<Delegation>>,
}

impl Team {
    pub fn members(&self) -> [(Role, &AgentChoice); 3] {
        [(Role::Research, &self.research), (Role::Coder, &self.coder), (Role::Qa, &self.qa)]
    }

    pub(super) fn agents_mut(&mut self) -> [&mut AgentChoice; 3] {
        [&mut self.research, &mut self.coder, &mut self.qa]
    }
}

impl Role {
    pub fn player(self) -> &'static str {
        match self {
            Self::Research => "Research",
            Self::Coder => "Coder",
            Self::Qa => "QA",
        }
    }

    pub fn turn_kind(self) -> TurnKind {
        match self {
            Self::Research => TurnKind::Research,
            Self::Coder => TurnKind::Code,
            Self::Qa => TurnKind::Qa,
        }
    }
}
