//! The journal's records. Stored runs hold these, so a change here must still read every earlier form.

use serde::{Deserialize, Serialize};
use ts_rs::TS;
use umpire_agents::{PromptImage, ToolUpdate, TurnUsage};
use umpire_git::{CommitId, FileChange, Head, TreeId};
use umpire_referee::Call;

use super::{
    Answer, Approval, ApprovalAnswer, ApprovalMode, ApprovalOutcome, Assignment, Base, Baseline, Landing,
    Merging, Millis, Outcome, Place, Player, Question, Role, RunSpec, SetAside, Signals, TurnCommit, Undoing,
    WorktreeEnd,
};

#[derive(Debug, Clone, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Entry {
    /// The cursor: it grows with every entry of every run.
    pub seq: i64,
    pub run: String,
    /// The turn that was last started, or 0 before the first.
    pub turn: u32,
    pub at: Millis,
    pub event: RunEvent,
}

#[derive(Debug, Clone, Serialize, Deserialize, TS)]
#[serde(tag = "type", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum RunEvent {
    Started {
        spec: Box<RunSpec>,
        title: String,
        players: Vec<Player>,
        place: Place,
    },
    BaselineTaken {
        base: Base,
        baseline: Baseline,
    },
    ApprovalModeSet {
        mode: ApprovalMode,
        #[serde(default)]
        accept_unasked: bool,
    },
    /// The branch, or the worktree and its dependencies, are in place.
    Prepared,
    TestCommandSet {
        command: String,
    },
    KnownFailuresAccepted {
        tests: Vec<String>,
    },
    TestChangesApproved {
        tests: Vec<String>,
    },
    ChecklistSet {
        items: Vec<String>,
    },
    ItemClosed {
        item: u32,
        skipped: bool,
    },
    /// Without an id, the agent has forgotten the conversation.
    ConversationOpened {
        player: String,
        id: Option<String>,
    },
    PlayerReplaced {
        player: Player,
    },

    TurnStarted {
        assignment: Assignment,
        agent: String,
        before: TreeId,
        head: Head,
    },
    Replied {
        after: TreeId,
        files: Vec<FileChange>,
        signals: Signals,
        usage: Option<TurnUsage>,
    },
    /// A commit hook rewrote the tree, which is therefore judged again.
    Rewritten {
        after: TreeId,
        files: Vec<FileChange>,
    },
    Called {
        call: Box<Call>,
        standing: Option<String>,
    },
    /// The turn is over. With `base`, its work was accepted.
    Settled {
        tree: TreeId,
        base: Option<Base>,
        commit: Option<TurnCommit>,
    },
    Uncharged {
        reason: String,
    },
    WorkSetAside {
        aside: SetAside,
    },
    /// Ends with the next `Settled`, `Rewound`, `Overruled` or `Resumed`.
    UndoBegan {
        undoing: Undoing,
    },
    /// The player changed these hooks or files of git's configuration, which were restored.
    GitChanged {
        files: Vec<String>,
    },
    /// The turn's changes to these files stay in the working tree, uncommitted.
    LeftOut {
        files: std::collections::BTreeMap<String, umpire_git::LeftOut>,
    },
    /// The run ends because of a change of the user's, and all its work stays for a resume.
    Held,
    /// A change that no player made. For an open turn `tree` is its new `before`, and with `after` it is judged again.
    UserEdited {
        tree: TreeId,
        base: Base,
        after: Option<TreeId>,
        files: Vec<String>,
        /// Where the user has moved the open turn's branch.
        #[serde(default)]
        head: Option<Head>,
    },
    Overruled {
        turn: u32,
        base: Base,
        commit: Option<TurnCommit>,
        #[serde(default)]
        pardoned: Vec<String>,
    },
    Rewound {
        turn: u32,
        base: Base,
        tree: TreeId,
    },
    /// The user granted a fresh set of tries.
    TriesGranted,
    DebtsWaived,
    RefactorRequested,

    TaskStarted {
        task: String,
        run: Option<String>,
        from: Option<CommitId>,
    },
    TaskEnded {
        task: String,
        end: super::TaskEnd,
    },
    /// A loop that was started again goes on with these settings, in the place where it was.
    LoopRestarted {
        spec: Box<RunSpec>,
    },
    Delegated {
        role: Role,
        task: String,
    },
    LandingRequested {
        landing: Landing,
    },
    MergeBegan {
        merging: Merging,
    },
    WorktreeEnded {
        end: WorktreeEnd,
        commit: Option<CommitId>,
    },

    ApprovalAsked {
        approval: Box<Approval>,
    },
    /// Also recorded, with no `ApprovalAsked`, for a request that a rule answered.
    ApprovalSettled {
        id: u32,
        title: String,
        outcome: ApprovalOutcome,
        reason: String,
    },
    QuestionAsked {
        question: Question,
    },
    QuestionAnswered {
        id: u32,
        answer: Option<Answer>,
    },
    /// Goes into the next turn's prompt.
    UserMessage {
        text: String,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        #[ts(as = "Option<Vec<PromptImage>>", optional)]
        images: Vec<PromptImage>,
    },
    MessagesDelivered {
        count: usize,
    },
    FollowUp {
        text: String,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        #[ts(as = "Option<Vec<PromptImage>>", optional)]
        images: Vec<PromptImage>,
    },
    PauseRequested,
    Paused {
        reason: String,
        until: Option<Millis>,
    },
    Resumed,
    Stalled {
        stalled: bool,
    },
    Finished {
        outcome: Outcome,
    },

    Prompt {
        text: String,
    },
    /// A piece of the player's reply, in Markdown. Neighbouring pieces join.
    Text {
        text: String,
    },
    Thought {
        text: String,
    },
    /// Updates with the same id describe one tool call.
    Tool {
        update: Box<ToolUpdate>,
    },
    TestsStarted {
        command: String,
    },
    /// The start and the end of what the test command printed.
    TestOutput {
        text: String,
    },
    Notice {
        text: String,
    },
}

impl RunEvent {
    pub(crate) fn message(text: impl Into<String>) -> Self {
        Self::UserMessage { text: text.into(), images: Vec::new() }
    }

    /// Whether the run's state depends on it. The rest is transcript, which can be vast.
    pub fn shapes_state(&self) -> bool {
        !matches!(
            self,
            Self::Prompt { .. }
                | Self::Text { .. }
                | Self::Thought { .. }
                | Self::Tool { .. }
                | Self::TestsStarted { .. }
                | Self::TestOutput { .. }
                | Self::Notice { .. }
        )
    }
}

/// What any process may ask of a run.
#[derive(Debug, Clone, Serialize, Deserialize, TS)]
#[serde(tag = "type", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Control {
    Stop,
    /// Takes effect when the turn in progress is over.
    Pause,
    Unpause,
    Message {
        text: String,
        #[serde(default)]
        #[ts(as = "Option<Vec<PromptImage>>", optional)]
        images: Vec<PromptImage>,
    },
    AnswerApproval {
        id: u32,
        answer: ApprovalAnswer,
    },
    AnswerQuestion {
        id: u32,
        answer: Answer,
    },
    /// Accepts a turn that was refused. Later turns are set aside.
    Overrule {
        turn: u32,
    },
    /// Goes back to before a turn. It and later turns are set aside.
    /// With `force`, the user's own commits since then leave the branch too, and are kept under a ref.
    Rewind {
        turn: u32,
        #[serde(default)]
        #[ts(as = "Option<bool>", optional)]
        force: bool,
    },
    /// The Lead's tool. It counts only during the Lead's turn.
    Delegate {
        role: Role,
        task: String,
    },
    RequestRefactor,
    WaiveDebts,
}

/// Which part of a run's journal to read. The page is always in the order of writing.
#[derive(Debug, Clone, Default, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase", default)]
#[ts(optional_fields)]
pub struct PageRequest {
    pub turn: Option<u32>,
    /// With `after`, the page starts there. Without it, the page ends at `before` or at the newest entry.
    pub after: Option<i64>,
    pub before: Option<i64>,
    pub limit: Option<u32>,
}

/// What the journal gained, across all runs.
#[derive(Debug, Clone, Default, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct FeedBatch {
    pub entries: Vec<Entry>,
    /// The runs whose state changed.
    pub changed: Vec<String>,
}
