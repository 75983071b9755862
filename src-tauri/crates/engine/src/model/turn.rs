//! One prompt to one player, and what came of it.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use ts_rs::TS;
use umpire_agents::TurnUsage;
use umpire_git::{CommitId, FileChange, Head, TreeId};
use umpire_referee::{Call, Phase, Verdict};

use super::{Claim, Millis, Progress, TurnAction};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum TurnKind {
    Repair,
    /// After an accepted repair, adds tests for the mutants that it left alive. It can cost the run nothing.
    Strengthen,
    /// The last short message of a repair that passed.
    Closing,
    /// Breaks a task into a checklist.
    Breakdown,
    /// Asks about a plan's idea, or writes its requirements.
    Clarify,
    /// Drafts a plan's tasks.
    Draft,
    Setup,
    Red,
    Green,
    Refactor,
    Pin,
    /// A team's workers.
    Research,
    Code,
    Qa,
    /// Joins a worktree with what its target branch has gained. The first try is Umpire's own.
    Merge,
    /// A challenger writes a test that the work fails, or concedes.
    Challenge,
    /// The coder answers such a test.
    Mend,
    /// Umpire takes out a challenger's test that the coder disputes.
    Withdrawal,
    /// Umpire calls challenged work as a whole, and commits it.
    Conclusion,
}

impl TurnKind {
    /// The work has passed before it, and loses nothing if it is refused or cannot be played.
    pub fn is_extra(self) -> bool {
        matches!(self, Self::Strengthen | Self::Closing | Self::Challenge)
    }

    pub fn is_workers(self) -> bool {
        matches!(self, Self::Research | Self::Code | Self::Qa)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Repair => "repair",
            Self::Strengthen => "strengthen",
            Self::Closing => "closing",
            Self::Breakdown => "breakdown",
            Self::Clarify => "clarify",
            Self::Draft => "draft",
            Self::Setup => "setup",
            Self::Red => "red",
            Self::Green => "green",
            Self::Refactor => "refactor",
            Self::Pin => "pin",
            Self::Research => "research",
            Self::Code => "code",
            Self::Qa => "qa",
            Self::Merge => "merge",
            Self::Challenge => "challenge",
            Self::Mend => "mend",
            Self::Withdrawal => "withdrawal",
            Self::Conclusion => "conclusion",
        }
    }
}

/// Who plays, and at what.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Assignment {
    pub player: String,
    pub kind: TurnKind,
    /// An index into the checklist.
    pub item: Option<u32>,
    /// The round of a repair, or the try at one turn of a match, from 1.
    pub attempt: u32,
}

/// A tree that later turns are judged against.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Base {
    pub tree: TreeId,
    /// The file, in the run's folder, that holds what the tests said of that tree.
    #[serde(rename = "standing")]
    pub facts: Option<String>,
    /// The user has changed its code since, so it must be tested again.
    #[serde(default)]
    pub is_stale: bool,
}

impl Base {
    pub fn new(tree: TreeId, facts: Option<String>) -> Self {
        Self { tree, facts, is_stale: false }
    }
}

/// How far a turn has come. A resumed run goes on from here, so no step is paid for twice.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum Stage {
    Playing,
    Testing,
    Called,
    Settled,
}

/// Requests that a player put in its reply. They can make a call less certain, and never more.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase", default)]
pub struct Signals {
    pub behaviour: Option<String>,
    pub unfinished: bool,
    /// In a repair: the words in which the player says that work is left.
    pub left_undone: Option<String>,
    /// Why it keeps what it was asked to undo.
    pub reason: Option<String>,
    pub refactor: Option<String>,
    pub dispute: Option<String>,
    pub changes_tests: Vec<String>,
    pub test_command: Option<String>,
    pub checklist: Vec<String>,
    /// For a plan's later tasks.
    pub learned: Vec<String>,
    /// Each new dependency, and why it is needed.
    pub dependencies: Vec<String>,
    /// In a plan's task: the tests that show each criterion.
    pub claims: Vec<Claim>,
    /// A challenger found nothing.
    pub concedes: bool,
    /// The end of a worker's reply, which is all that the Lead gets.
    pub summary: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct TurnCommit {
    pub id: CommitId,
    pub subject: String,
}

/// Work that was taken out of the tree and can be brought back.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct SetAside {
    /// `RUN/NUMBER`, under `refs/umpire/` if the repository has it too.
    pub reference: String,
    pub reason: String,
    pub before: TreeId,
    pub after: TreeId,
    pub files: Vec<String>,
    /// Where the files lie, if no checkpoint holds them. The two trees are then empty.
    #[serde(default)]
    pub folder: Option<std::path::PathBuf>,
}

impl SetAside {
    /// Where it is, and how to get it back.
    pub fn whereabouts(&self) -> String {
        match self.reference.starts_with("refs/") {
            true => format!("Kept under {}", self.reference),
            false => format!("Kept for `umpire bring-back {}`", self.reference.replace('/', " ")),
        }
    }
}

/// A change to the files that is under way.
#[derive(Debug, Clone, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Undoing {
    pub from: TreeId,
    pub to: TreeId,
    /// Where the branch was, and where it goes.
    pub branch: Option<(Head, Head)>,
    /// What to record once it is made.
    pub then: Box<super::RunEvent>,
}

/// How a turn's work became the base for the next.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum Keeping {
    /// It has yet to be committed, with that of a later turn.
    Provisional,
    /// It is committed, if the run commits.
    Final,
}

/// Why a turn was given up, other than a stop.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum Mishap {
    AgentFailed,
    OutOfTime,
    CapReached,
}

/// One prompt to one player, or one move of Umpire's, and what came of it.
#[derive(Debug, Clone, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Turn {
    pub number: u32,
    #[serde(flatten)]
    pub assignment: Assignment,
    /// Of a round or a mend: its number within the whole run.
    pub round: u32,
    /// What can be done with it. Only `Umpire::state` fills this in.
    pub actions: Vec<TurnAction>,
    /// What its terms say, once they have been asked.
    #[serde(skip)]
    #[ts(skip)]
    pub may_be_overruled: Option<bool>,
    pub agent: String,
    pub stage: Stage,
    pub started_at: Millis,
    pub ended_at: Option<Millis>,
    /// The last accepted state, and the commit that the branch was on, when the turn began.
    pub base: Base,
    pub head: Head,
    pub before: TreeId,
    pub after: Option<TreeId>,
    /// What stayed of the turn's work when it was settled. Only that work parts it from `before`.
    pub left: Option<TreeId>,
    pub files: Vec<FileChange>,
    /// Git's hooks and configuration that the player changed.
    pub git_files: Vec<String>,
    pub signals: Signals,
    pub usage: Option<TurnUsage>,
    pub call: Option<Call>,
    /// The file that holds what the tests said of `after`.
    #[serde(rename = "standing")]
    pub facts: Option<String>,
    pub keeping: Option<Keeping>,
    pub commit: Option<TurnCommit>,
    /// Why this turn uses up no round.
    pub uncharged: Option<String>,
    pub mishap: Option<Mishap>,
    pub approval_expired: bool,
    /// Requests that were denied only because nobody could be asked.
    pub unanswered: Vec<String>,
    /// The Lead gave work to the team, so the tests wait until that is done.
    pub handed_off: bool,
    pub overruled: bool,
    /// The failures that the user let through by overruling.
    pub pardoned: Vec<String>,
    /// The run was rewound to before this turn.
    pub rewound: bool,
    /// How many messages, and images of follow-ups, its prompt holds that are not known to have arrived.
    #[serde(skip)]
    #[ts(skip)]
    pub offered: Option<(usize, usize)>,
    /// What a rewind to this turn, and an overruling of it, go back to.
    #[serde(skip)]
    #[ts(skip)]
    pub progress_before: Arc<Progress>,
    #[serde(skip)]
    #[ts(skip)]
    pub progress_after: Option<Arc<Progress>>,
}

impl Turn {
    pub fn kind(&self) -> TurnKind {
        self.assignment.kind
    }

    pub fn verdict(&self) -> Option<Verdict> {
        self.call.as_ref().map(Call::verdict)
    }

    /// Whether its work stands: accepted, for review, or overruled. An extra turn may not bring a review on.
    pub fn is_accepted(&self) -> bool {
        let stands = if self.kind().is_extra() { Call::accepted } else { Call::stands };
        self.overruled || self.call.as_ref().is_some_and(stands)
    }

    /// It went back to the player with a question, and costs no round.
    pub fn was_asked(&self) -> bool {
        !self.overruled && self.call.as_ref().is_some_and(Call::is_question)
    }

    /// What the turn came to be: a red whose test already passes is a pin.
    pub fn played_as(&self) -> TurnKind {
        match &self.call {
            _ if self.kind().is_extra() => self.kind(),
            Some(call) if call.phase == Phase::Pin || call.is_pin() => TurnKind::Pin,
            _ => self.kind(),
        }
    }

    /// Whether its player came to an end.
    pub fn has_reply(&self) -> bool {
        self.after.is_some()
    }

    /// It was not played to its end.
    pub fn was_interrupted(&self) -> bool {
        self.stage == Stage::Settled && self.after.is_none()
    }

    pub fn changed_nothing(&self) -> bool {
        self.after.as_ref() == Some(&self.base.tree)
    }
}
