//! A race: several attempts at one task, and how they compare.

use serde::{Deserialize, Serialize};
use ts_rs::TS;
use umpire_agents::TurnUsage;
use umpire_referee::RivalsTests;

use super::{AgentChoice, Millis, RunResult, WorktreeEnd};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase", default)]
pub struct RaceWork {
    pub task: String,
    /// Two to four. One agent may come twice.
    pub agents: Vec<AgentChoice>,
    pub allow_test_changes: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct RaceState {
    /// In the order of the agents.
    pub attempts: Vec<RaceAttempt>,
    /// The best first. Empty until all have ended.
    pub ranking: Vec<Measure>,
    /// One sentence on why the first won.
    pub why: Option<String>,
    /// The run of the attempt that the user prefers.
    pub pick: Option<String>,
    /// The run of the attempt that is on the user's branch.
    pub landed: Option<String>,
    /// An attempt has changed since they were ranked, and they can be ranked again.
    pub is_outdated: bool,
    #[serde(skip)]
    #[ts(skip)]
    pub measured_at: Millis,
    /// What the user wants done: to land the pick, or to keep or discard all.
    #[serde(skip)]
    #[ts(skip)]
    pub end: Option<WorktreeEnd>,
    #[serde(skip)]
    #[ts(skip)]
    pub tries_granted_at: Millis,
}

/// One agent's run in a race.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct RaceAttempt {
    pub run: String,
    /// Such as "Attempt 2 (Claude Code, opus)".
    pub name: String,
}

/// What an attempt is ranked by, in the order that counts.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Measure {
    pub run: String,
    pub result: RunResult,
    /// How its run ended.
    pub message: String,
    /// For each rival whose work stands and has new tests.
    pub rivals: Vec<CrossTest>,
    pub mutants_killed: u32,
    pub mutants_alive: u32,
    /// Added and removed lines outside the tests.
    pub lines: u32,
    pub usage: TurnUsage,
    pub challenge_usage: Option<TurnUsage>,
    /// The attempt has changed since, so its mutants and its lines are not known.
    #[serde(default)]
    pub is_outdated: bool,
}

/// One rival's new tests on an attempt's code.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct CrossTest {
    /// The rival's run.
    pub rival: String,
    pub tests: RivalsTests,
}

impl RaceState {
    pub fn is_empty(&self) -> bool {
        self.attempts.is_empty()
    }

    pub fn name_of<'a>(&'a self, run: &'a str) -> &'a str {
        self.attempts.iter().find(|attempt| attempt.run == run).map_or(run, |attempt| &attempt.name)
    }
}

/// `None` unless somebody other than the challenger has reported a cost.
pub fn own_cost(total: TurnUsage, challengers: Option<TurnUsage>) -> Option<f64> {
    total.cost_usd.filter(|total| Some(*total) != challengers.and_then(|usage| usage.cost_usd))
}

impl Measure {
    /// How many of the rivals' tests pass, and how many apply.
    pub fn rivals_tests(&self) -> (usize, usize) {
        let passed: usize = self.rivals.iter().map(|rival| rival.tests.passed.len()).sum();
        (passed, passed + self.rivals.iter().map(|rival| rival.tests.failed.len()).sum::<usize>())
    }
}
