//! How a run in a worktree comes to an end.

use serde::{Deserialize, Serialize};
use ts_rs::TS;
use umpire_git::{CommitId, TreeId};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum Landing {
    /// The run's commits join the branch as they are.
    Merge,
    /// They become one commit.
    Squash,
}

/// Each removes the worktree's folder. Only `Keep` leaves its branch.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum WorktreeEnd {
    Merge,
    Squash,
    Keep,
    Discard,
}

/// The workspace's branch has moved on, and is being merged into the worktree.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Merging {
    pub branch: String,
    /// `None` when the branch has gained nothing, and only the worktree's own commits need testing.
    pub commit: Option<CommitId>,
    /// Both sides' commits together, with markers in the files of `conflicts`.
    pub joined: TreeId,
    /// That and the other side alone as checkpoints, which also hold the worktree's untracked files.
    pub tree: TreeId,
    pub theirs: TreeId,
    pub conflicts: Vec<String>,
    pub after_turn: u32,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct MergeState {
    pub merging: Option<Merging>,
    /// A landing that was asked for after the start.
    pub landing: Option<Landing>,
    /// The user asked for it, knowing the run's result.
    pub is_landing_confirmed: bool,
}

/// A task's work that was taken out of the user's folder, and comes back if its run goes on.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
pub struct Shelf {
    pub with: TreeId,
    pub without: TreeId,
}

impl WorktreeEnd {
    pub fn landing(self) -> Option<Landing> {
        match self {
            Self::Merge => Some(Landing::Merge),
            Self::Squash => Some(Landing::Squash),
            Self::Keep | Self::Discard => None,
        }
    }
}

impl From<Landing> for WorktreeEnd {
    fn from(landing: Landing) -> Self {
        match landing {
            Landing::Merge => Self::Merge,
            Landing::Squash => Self::Squash,
        }
    }
}
