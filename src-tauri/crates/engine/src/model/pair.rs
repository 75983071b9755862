//! Where a match of ping-pong stands.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

#[derive(Debug, Clone, Default, PartialEq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct MatchState {
    pub items: Arc<Vec<Item>>,
    pub refactor_requested: bool,
    /// The number of turns that had been played at the last waiver, and when the test command was last set.
    pub debts_waived_at: u32,
    pub test_command_set_at: u32,
    /// For a plan's task: what its own commands said since the last turn.
    #[serde(skip)]
    #[ts(skip)]
    pub task_check: Option<TaskCheck>,
}

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Item {
    pub title: String,
    pub closed: bool,
    pub skipped: bool,
}

/// What a task's verify command, lint and types say of the working tree.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct TaskCheck {
    pub holds: bool,
    pub summary: String,
    /// For the player.
    pub text: String,
}
