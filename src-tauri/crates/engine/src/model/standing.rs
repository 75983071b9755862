//! Where a task and its plan stand, and what can be done about them. `plan::standing` works it out.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::BoardColumn;

/// What a task's file, its runs and their processes say together.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum TaskState {
    /// For tasks that it depends on.
    Waiting,
    Ready,
    /// Somebody has marked it as in progress, and no run plays it.
    Started,
    Running,
    /// Its run waits for an approval or an answer.
    Asking,
    Stopped,
    /// The process that played it died.
    Crashed,
    /// Its run ended on something that only the user can settle.
    Parked,
    Failed,
    /// Its file cannot be read.
    Broken,
    Done,
}

impl TaskState {
    pub fn column(self) -> BoardColumn {
        match self {
            Self::Waiting | Self::Ready => BoardColumn::Waiting,
            Self::Started | Self::Running => BoardColumn::Running,
            Self::Asking | Self::Stopped | Self::Crashed | Self::Parked | Self::Failed | Self::Broken => {
                BoardColumn::NeedsYou
            }
            Self::Done => BoardColumn::Done,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum TaskAction {
    /// Answers what its run asks.
    Answer,
    /// Goes on with its run, and that run's work.
    Resume,
    /// Makes it pending again, with a hint.
    Retry,
    Stop,
    MarkDone,
    /// Takes `MarkDone` back.
    Reopen,
    Edit,
    AddNote,
    Remove,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum PlanAction {
    /// Has an agent write or revise the requirements.
    Clarify,
    ApproveRequirements,
    /// Has an agent draft or revise the tasks.
    BreakDown,
    ApproveDrafts,
    /// Goes to implement with the tasks that there are.
    Implement,
    StartLoop,
    ResumeLoop,
    PauseLoop,
    UnpauseLoop,
    StopLoop,
    /// Goes from implement to deliver.
    MoveOn,
    Deliver,
    /// Goes back to implement.
    Reopen,
    AddTask,
    Archive,
    /// Makes a missing or broken index anew from the task files.
    RebuildIndex,
}
