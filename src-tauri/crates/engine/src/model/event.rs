//! The journal's records. Stored runs hold these, so a change here must still read every earlier form.

use serde::{Deserialize, Serialize};
use ts_rs::TS;
use umpire_agents::{PromptImage, ToolUpdate, TurnUsage};
use umpire_git::{CommitId, FileChange, Head, TreeId};
use umpire_referee::Call;

use super::{
    Answer, Approval, ApprovalAnswer, ApprovalMode, ApprovalOutcome, Assignment, Base, Baseline, Landing,
    Measure, Merging, Millis, Mishap, Outcome, Place, Player, Question, RaceAttempt, Role, RunSpec, Sequel,
    SetAside, Shelf, Signals, TaskCheck, TaskEnd, TurnCommit, Undoing, WorktreeEnd,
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

/// One thing that happened in a run.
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
    /// The seat is added if the run has none of that name.
    PlayerReplaced {
        player: Player,
    },

    TurnStarted {
        assignment: Assignment,
        /// For those who tell the events without adding them up.
        #[serde(default)]
        round: Option<u32>,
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
        #[serde(rename = "standing")]
        facts: Option<String>,
    },
    /// The turn is over. With `base`, its work was accepted.
    Settled {
        tree: TreeId,
        base: Option<Base>,
        commit: Option<TurnCommit>,
        #[serde(default)]
        is_provisional: bool,
    },
    Uncharged {
        reason: String,
        #[serde(default)]
        mishap: Option<Mishap>,
    },
    /// What a turn that was cut short had used.
    Used {
        usage: TurnUsage,
    },
    WorkSetAside {
        aside: SetAside,
    },
    /// Ends with the event that it names, or with `Resumed`.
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
    /// The run carries it out next, also after a stop or a crash.
    InterventionAsked {
        intervention: Intervention,
    },
    /// The oldest could not be carried out.
    InterventionDropped,
    /// The files and the branch are back at that turn, whose work has yet to be committed.
    OverrulingBegan {
        turn: u32,
        base: Base,
        tree: TreeId,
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
    Shelved {
        shelf: Shelf,
    },
    Unshelved,
    /// The user granted a fresh set of tries.
    TriesGranted,
    DebtsWaived,
    RefactorRequested,
    TaskChecked {
        check: TaskCheck,
    },
    DraftsChecked {
        count: usize,
        problems: Vec<String>,
    },

    /// A loop was started or resumed.
    SittingBegan {
        most_tasks: u32,
    },
    TaskStarted {
        task: String,
        run: Option<String>,
        from: Option<CommitId>,
        /// How many of the waiting messages its prompt holds.
        #[serde(default)]
        messages: usize,
    },
    TaskEnded {
        task: String,
        end: TaskEnd,
        #[serde(default)]
        sequel: Sequel,
    },
    /// A loop that was started again goes on with these settings, in the place where it was.
    LoopRestarted {
        spec: Box<RunSpec>,
    },
    AttemptEntered {
        attempt: RaceAttempt,
    },
    AttemptsMeasured {
        measures: Vec<Measure>,
    },
    /// The attempts are to be measured again.
    RankingDropped,
    /// The user's choice. With `end` it is to land, or all attempts are to be kept or discarded.
    AttemptPicked {
        run: Option<String>,
        end: Option<WorktreeEnd>,
    },
    AttemptLanded {
        run: String,
    },
    Delegated {
        role: Role,
        task: String,
    },
    LandingRequested {
        landing: Landing,
        /// No person has seen the result, so it lands only if that needs none.
        #[serde(default)]
        is_automatic: bool,
    },
    MergeBegan {
        merging: Merging,
    },
    WorktreeEnded {
        end: WorktreeEnd,
        commit: Option<CommitId>,
    },
    /// A task's worktree that was discarded has been made again.
    WorktreeRestored,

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
        #[serde(default, skip_serializing_if = "Option::is_none")]
        #[ts(skip)]
        key: Option<String>,
        #[serde(default)]
        is_note: bool,
    },
    /// The open turn's prompt holds the oldest so many. They are delivered when its player replies.
    MessagesOffered {
        count: usize,
    },
    MessagesDelivered {
        count: usize,
    },
    FollowUp {
        text: String,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        #[ts(as = "Option<Vec<PromptImage>>", optional)]
        images: Vec<PromptImage>,
        /// How many of the waiting messages `text` holds. Without it, all.
        #[serde(default)]
        messages: Option<usize>,
    },
    PauseRequested,
    Paused {
        reason: String,
        until: Option<Millis>,
    },
    Resumed,
    /// No work has been done since then: its process died, or all its children wait for the user.
    WorkStopped {
        at: Millis,
    },
    WorkWentOn,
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
    /// The event that follows is one to tell the user of.
    Announced {
        news: Box<super::News>,
    },
    /// What a newer Umpire wrote. It is passed over.
    #[serde(skip_deserializing)]
    Unknown,
}

/// A way back that the user has asked for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(tag = "type", rename_all = "camelCase")]
pub enum Intervention {
    Rewind { turn: u32, force: bool },
    Overrule { turn: u32 },
}

impl Intervention {
    pub fn turn(self) -> u32 {
        let (Self::Rewind { turn, .. } | Self::Overrule { turn }) = self;
        turn
    }
}

impl RunEvent {
    /// Words for the next player about the turn that was just played.
    pub(crate) fn note(text: impl Into<String>) -> Self {
        Self::UserMessage { text: text.into(), images: Vec::new(), key: None, is_note: true }
    }

    pub(crate) fn follow_up(text: impl Into<String>, images: Vec<PromptImage>) -> Self {
        Self::FollowUp { text: text.into(), images, messages: Some(0) }
    }

    /// Ends the open turn, and leaves the base as it is.
    pub(crate) fn turn_ends_at(tree: &TreeId) -> Self {
        Self::Settled { tree: tree.clone(), base: None, commit: None, is_provisional: false }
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
                | Self::Announced { .. }
                | Self::Unknown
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
        /// Set by a run that passes a message on, which it may do twice after a crash.
        #[serde(default)]
        #[ts(skip)]
        key: Option<String>,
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

impl Control {
    /// Whether it is meant for the run, and not for the process that was playing it or for what that asked.
    pub(crate) fn is_lasting(&self) -> bool {
        use Control::{Message, Overrule, RequestRefactor, Rewind, WaiveDebts};
        matches!(self, Message { .. } | Overrule { .. } | Rewind { .. } | RequestRefactor | WaiveDebts)
    }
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
    /// Their rows in a list, if the batch comes from `Changes`.
    pub runs: Vec<super::RunSummary>,
}

/// What differs between two looks at a run, in the JSON of its state.
#[derive(Debug, Clone, Default, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct RunChange {
    /// Names this look, for asking what has changed since.
    pub revision: u32,
    /// It starts from nothing.
    pub is_whole: bool,
    #[ts(type = "Record<string, unknown>")]
    pub fields: serde_json::Map<String, serde_json::Value>,
    pub lists: std::collections::BTreeMap<String, ListChange>,
}

#[derive(Debug, Clone, Serialize, TS)]
pub struct ListChange {
    pub length: usize,
    /// Those that are new or differ, each with its index.
    #[ts(type = "Array<[number, unknown]>")]
    pub items: Vec<(usize, serde_json::Value)>,
}
