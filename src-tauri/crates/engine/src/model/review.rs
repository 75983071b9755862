//! The one page about a run or a plan: what needs a person, what is proved, and where the work is.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use ts_rs::TS;
use umpire_git::{FileChange, LineKind};

use super::{Evidence, TurnCommit};

/// A loop's run stands for its plan, and a race for its chosen attempt.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[serde(tag = "type", rename_all = "camelCase")]
pub enum ReviewOf {
    Plan { folder: PathBuf },
    Run { run: String },
}

#[derive(Debug, Clone, Default, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Review {
    /// Such as "7 tasks proved, 2 need you, 1 failed".
    pub headline: String,
    pub title: String,
    /// Turns, time and cost, each in a few words.
    pub figures: Vec<String>,
    /// For a race: why its first attempt won, and then the table.
    pub ranking: Option<(String, String)>,
    /// The open ones first, and of those the riskiest.
    pub items: Vec<ReviewItem>,
    /// A plan's tasks, or a run as the only one.
    pub tasks: Vec<ReviewedTask>,
    /// Where the work is, in a sentence.
    pub place: String,
    pub branch: Option<String>,
    /// The branch that Merge brings it into.
    pub target: Option<String>,
    /// What runs in a fresh checkout of the final tree.
    pub checks: Vec<FinalCheck>,
    /// Why it cannot be merged, or a plan finished.
    pub obstacles: Vec<String>,
    pub actions: Vec<ReviewAction>,
    /// The run whose worktree holds the work.
    pub holder: Option<String>,
    pub pull_request: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum ReviewAction {
    Merge,
    Squash,
    PullRequest,
    Check,
    /// Moves a plan to complete.
    Finish,
    KeepBranch,
    Discard,
}

/// One thing that needs a person.
#[derive(Debug, Clone, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct ReviewItem {
    /// `TASK:CODE`, or `RUN:CODE`.
    pub id: String,
    pub task: String,
    pub run: Option<String>,
    #[serde(flatten)]
    pub concern: Concern,
    pub state: ItemState,
    /// What came of sending it back.
    pub answer: Option<ItemAnswer>,
    pub actions: Vec<ItemAction>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Concern {
    pub kind: ConcernKind,
    pub title: String,
    pub detail: String,
    /// In the player's words.
    pub reason: Option<String>,
    pub file: Option<String>,
    pub line: Option<u32>,
    pub test: Option<String>,
    /// Only those that matter.
    pub lines: Vec<ReviewLine>,
}

/// The riskiest first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum ConcernKind {
    Overruled,
    ChangedTest,
    Dispute,
    NoEvidence,
    Doubt,
    Unfinished,
    Dependency,
    /// No test can show it, or none was run.
    Unchecked,
    /// Its commits have left the branch.
    Missing,
    Parked,
    Failed,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
pub struct ReviewLine {
    pub kind: LineKind,
    pub text: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum ItemState {
    Open,
    /// It was approved, and its lines have changed since.
    Lapsed,
    Approved,
}

#[derive(Debug, Clone, Serialize, TS)]
pub struct ItemAnswer {
    pub run: String,
    pub words: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum ItemAction {
    Approve,
    TakeBack,
    SendBack,
    Revert,
}

#[derive(Debug, Clone, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct ReviewedTask {
    pub id: String,
    pub title: String,
    pub standing: TaskStanding,
    /// Such as "4 criteria · 9 of 9 mutants killed".
    pub line: String,
    pub run: Option<String>,
    pub evidence: Evidence,
    pub commits: Vec<TurnCommit>,
    pub files: Vec<FileChange>,
    /// What asks for no decision: checks that were not made, known failures, changes with leave, fouls.
    pub remarks: Vec<String>,
    pub can_revert: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum TaskStanding {
    Proved,
    /// A commit in an audit that breaks no rule, and brings no test that failed before.
    Accepted,
    Approved,
    NeedsYou,
    Failed,
    Reverted,
    Running,
    NotStarted,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct FinalCheck {
    pub command: String,
    /// Absent until the command has run on the tree as it is now.
    pub passed: Option<bool>,
    /// Such as "passes", or "finds nothing new".
    pub words: String,
    pub output: String,
}

/// What Revert would take out.
#[derive(Debug, Clone, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Reversal {
    pub task: String,
    pub commits: Vec<TurnCommit>,
    /// The completed tasks that depend on it, directly or not.
    pub dependants: Vec<String>,
    /// The tests that it mended, which fail again without it.
    pub failing_again: Vec<String>,
}

impl Concern {
    pub(crate) fn new(kind: ConcernKind, title: impl Into<String>, detail: impl Into<String>) -> Self {
        let (title, detail) = (title.into(), detail.into());
        Self { kind, title, detail, reason: None, file: None, line: None, test: None, lines: Vec::new() }
    }

    /// The texts of its lines of that kind.
    pub(crate) fn side(&self, kind: LineKind) -> Vec<String> {
        self.lines.iter().filter(|line| line.kind == kind).map(|line| line.text.clone()).collect()
    }
}

impl ReviewItem {
    pub fn is_open(&self) -> bool {
        self.state != ItemState::Approved
    }
}

impl Review {
    pub fn needs_a_person(&self) -> bool {
        self.items.iter().any(ReviewItem::is_open)
    }

    pub fn has_failing_check(&self) -> bool {
        self.checks.iter().any(|check| check.passed == Some(false))
    }
}
