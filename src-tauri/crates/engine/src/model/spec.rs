//! What the user asks a run to do.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use ts_rs::TS;
use umpire_agents::Launch;

use super::{Landing, Team};
use crate::error::Result;

pub const DEFAULT_TEST_TIMEOUT_SECONDS: u32 = 1800;
pub const DEFAULT_CHALLENGE_TIMEOUT_SECONDS: u32 = 900;

/// What a run is to do, where, and within which limits.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct RunSpec {
    pub workspace: PathBuf,
    pub work: Work,
    /// Without one, that of `umpire.toml`. A match then looks one up, while a repair is not verified.
    pub test_command: Option<String>,
    /// Repair: the rounds in all. Ping-pong: the tries at one turn.
    pub rounds: u32,
    #[serde(default)]
    #[ts(as = "Option<RunOptions>", optional)]
    pub options: RunOptions,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase", default)]
pub struct RunOptions {
    pub approvals: ApprovalMode,
    /// The user's consent to go on with nobody there, although an agent may pass a deny rule unasked.
    #[ts(as = "Option<bool>", optional)]
    pub accept_unasked: bool,
    /// Commit on this new branch.
    pub branch: Option<String>,
    /// Work in a folder and on a branch of the run's own.
    pub worktree: bool,
    /// Bring a worktree's result into the workspace's branch once the run has passed.
    pub land: Option<Landing>,
    /// Tests that fail before the run may go on failing.
    pub accept_known: bool,
    /// Only these may, by id, by name or by file.
    #[ts(as = "Option<Vec<String>>", optional)]
    pub known_failures: Vec<String>,
    /// Earlier tests that a player may change or delete.
    pub changes_tests: Vec<String>,
    pub test_timeout_seconds: Option<u32>,
    pub max_cost_usd: Option<f64>,
    pub max_minutes: Option<f64>,
    /// End the run when the same diff fails in the same way three times.
    pub stop_on_repeat: bool,
    /// Takes over from an agent that has reached its usage limit.
    pub fallback: Option<AgentChoice>,
    #[ts(as = "Option<ChallengeOptions>", optional)]
    pub challenge: ChallengeOptions,
    /// Set by a race on each attempt, so that one agent's usage limit keeps no result waiting.
    #[ts(skip)]
    pub gives_up_at_usage_limit: bool,
    /// Set by a plan's loop on the run of each task.
    #[ts(optional = nullable)]
    pub task: Option<super::TaskTerms>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase", default)]
#[ts(optional_fields = nullable)]
pub struct ChallengeOptions {
    pub off: bool,
    /// The user's choice, which challenges all work.
    pub agent: Option<AgentChoice>,
    /// Umpire's choice, made when the run starts. It challenges tasks, and work that the referee doubts.
    pub usual: Option<AgentChoice>,
    pub timeout_seconds: Option<u32>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum ApprovalMode {
    #[default]
    Ask,
    Unattended,
    AllowAll,
}

/// What the user says about approvals when a run goes on.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct ApprovalChange {
    /// Without one, the run keeps its own.
    pub mode: Option<ApprovalMode>,
    pub accept_unasked: bool,
}

impl From<&RunOptions> for ApprovalChange {
    fn from(options: &RunOptions) -> Self {
        Self { mode: Some(options.approvals), accept_unasked: options.accept_unasked }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[serde(tag = "type", rename_all = "camelCase")]
pub enum Work {
    Repair(RepairWork),
    Pair(PairWork),
    Race(super::RaceWork),
    Plan(super::PlanWork),
    Planning(super::PlanningWork),
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase", default)]
pub struct RepairWork {
    pub task: String,
    /// In a team, the Lead.
    pub agent: AgentChoice,
    #[ts(optional = nullable)]
    pub team: Option<Team>,
    pub commit: bool,
    pub allow_test_changes: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase", default)]
pub struct PairWork {
    pub items: Vec<String>,
    /// With no items, Player One first breaks this into a checklist. With items, it is their background.
    pub task: Option<String>,
    /// What the checklist says beside its items, such as the language to use.
    #[ts(optional = nullable)]
    pub heading: Option<String>,
    pub one: AgentChoice,
    pub two: AgentChoice,
    pub refactor: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct AgentChoice {
    /// A known name, `acp:COMMAND`, `cmd:COMMAND`, or `me` for the user.
    pub name: String,
    /// The agent's program, where it is not the one on the PATH.
    #[ts(optional = nullable)]
    pub program: Option<PathBuf>,
    #[ts(optional = nullable)]
    pub model: Option<String>,
}

impl AgentChoice {
    pub const ME: &str = "me";
    pub const SCRIPTED: &str = "scripted";

    pub fn named(name: impl Into<String>) -> Self {
        Self { name: name.into(), program: None, model: None }
    }

    pub fn is_me(&self) -> bool {
        self.name.eq_ignore_ascii_case(Self::ME)
    }

    pub fn is_scripted(&self) -> bool {
        self.name == Self::SCRIPTED
    }

    /// `run` marks the agent's processes.
    pub(crate) fn launch(&self, folder: &Path, run: &str) -> Result<Launch> {
        let launch = Launch::new(self.name.parse()?, folder, run);
        Ok(Launch { program: self.program.clone(), model: self.model.clone(), ..launch })
    }
}

impl Default for AgentChoice {
    fn default() -> Self {
        Self::named("hermes")
    }
}

impl Work {
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Repair(RepairWork { team: Some(_), .. }) => "team",
            Self::Repair(_) => "repair",
            Self::Pair(_) => "pair",
            Self::Race(_) => "race",
            Self::Plan(_) => "plan",
            Self::Planning(_) => "planning",
        }
    }
}

impl RunSpec {
    pub fn has_team(&self) -> bool {
        matches!(&self.work, Work::Repair(repair) if repair.team.is_some())
    }

    pub(crate) fn agents_mut(&mut self) -> Vec<&mut AgentChoice> {
        let players = match &mut self.work {
            Work::Pair(pair) => vec![&mut pair.one, &mut pair.two],
            Work::Race(race) => race.agents.iter_mut().rev().collect(),
            Work::Planning(planning) => vec![&mut planning.agent],
            Work::Plan(plan) => {
                let workers = plan.team.iter_mut().flat_map(Team::agents_mut);
                workers.chain(&mut plan.two).chain([&mut plan.agent]).collect()
            }
            Work::Repair(repair) => {
                repair.team.iter_mut().flat_map(Team::agents_mut).chain([&mut repair.agent]).collect()
            }
        };
        players
            .into_iter()
            .chain(&mut self.options.fallback)
            .chain(&mut self.options.challenge.agent)
            .collect()
    }

    /// How many of its child runs work at once. Above one, each has a worktree.
    pub(crate) fn jobs(&self) -> u32 {
        match &self.work {
            Work::Plan(plan) => plan.jobs.unwrap_or(1),
            Work::Race(race) => race.agents.len() as u32,
            _ => 1,
        }
    }

    pub fn commits(&self) -> bool {
        match &self.work {
            Work::Repair(repair) => repair.commit || self.options.worktree,
            Work::Pair(_) | Work::Race(_) | Work::Plan(_) => true,
            Work::Planning(_) => false,
        }
    }
}
