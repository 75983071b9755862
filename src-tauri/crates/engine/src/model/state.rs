//! A run as its journal tells it. `fold` builds it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use ts_rs::TS;
use umpire_agents::{PromptImage, TurnUsage};
use umpire_git::{Head, LeftOut, TreeId};
use umpire_referee::Finding;

use super::{
    AgentChoice, Approval, Base, Delegation, Merging, Millis, Question, RunSpec, SetAside, Stage, Turn,
    Undoing, Work, WorktreeEnd,
};
use crate::ErrorCode;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum RunStatus {
    Running,
    Paused,
    /// An approval or a question waits for the user.
    NeedsYou,
    Finished,
    /// Its process died. It can be resumed.
    Interrupted,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum RunResult {
    Passed,
    /// The work stands, and `RunState::reviews` says what a person should look at.
    Review,
    NotVerified,
    NotAccepted,
    NeedsPerson,
    Stopped,
    Failed,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Outcome {
    pub result: RunResult,
    pub message: String,
    pub next_step: Option<String>,
    /// Set when an error ended the run.
    pub error: Option<ErrorCode>,
}

impl Outcome {
    pub fn new(result: RunResult, message: impl Into<String>) -> Self {
        Self { result, message: message.into(), next_step: None, error: None }
    }

    pub fn next(mut self, step: impl Into<String>) -> Self {
        self.next_step = Some(step.into());
        self
    }

    /// Adds a sentence to the message, which may end in a list.
    pub fn add(&mut self, sentence: &str) {
        self.message.push(if self.message.contains('\n') { '\n' } else { ' ' });
        self.message.push_str(sentence);
    }

    /// Whether the run came to its end with work that stands.
    pub fn is_success(&self) -> bool {
        matches!(self.result, RunResult::Passed | RunResult::Review | RunResult::NotVerified)
    }
}

impl From<crate::Error> for Outcome {
    fn from(error: crate::Error) -> Self {
        let result = match error.code {
            ErrorCode::NeedsPerson => RunResult::NeedsPerson,
            ErrorCode::Interrupted => RunResult::Stopped,
            _ => RunResult::Failed,
        };
        Self { result, message: error.message, next_step: error.next_step, error: Some(error.code) }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Player {
    pub name: String,
    pub agent: AgentChoice,
    /// The agent's name as people say it.
    pub label: String,
    /// Whether it remembers earlier turns.
    pub has_memory: bool,
    pub conversation: Option<String>,
    /// Whether that conversation already holds the task.
    pub briefed: bool,
}

impl Player {
    /// Whether its edits and commands come to Umpire as tool calls.
    pub(crate) fn reports_its_edits(&self) -> bool {
        self.has_memory || self.agent.is_scripted()
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Place {
    /// Where the players work: the workspace, or the run's worktree.
    pub folder: PathBuf,
    /// The branch that the run made for itself.
    pub branch: Option<String>,
    /// Where the workspace was at the start. Format 1 did not record it.
    #[serde(default)]
    pub origin: Option<Head>,
}

/// The test command's result before any player began.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase", default)]
pub struct Baseline {
    pub passed: bool,
    pub timed_out: bool,
    /// The project cannot run tests yet.
    pub needs_setup: bool,
    pub failing: Vec<String>,
    pub flaky: Vec<String>,
    /// The project's own tests, where the test command is no suite.
    pub suite: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Item {
    pub title: String,
    pub closed: bool,
    pub skipped: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct RunState {
    pub id: String,
    pub title: String,
    pub spec: RunSpec,
    pub status: RunStatus,
    pub outcome: Option<Outcome>,
    pub started_at: Millis,
    pub updated_at: Millis,
    #[serde(flatten)]
    pub place: Place,
    pub prepared: bool,
    pub merging: Option<Merging>,
    pub worktree_end: Option<WorktreeEnd>,
    pub players: Vec<Player>,
    pub delegations: Vec<Delegation>,
    pub items: Vec<Item>,
    pub turns: Vec<Turn>,
    /// A loop's tries at its plan's tasks.
    pub tasks: Vec<super::TaskAttempt>,
    pub baseline: Option<Baseline>,
    /// The failures that the user accepted at the start.
    #[serde(skip)]
    #[ts(skip)]
    pub accepted_failures: Vec<String>,
    /// The tests that may go on failing.
    pub known_failures: Vec<String>,
    /// Why the work so far needs a person.
    pub reviews: Vec<Finding>,
    /// The user has asked to land the work, knowing its result.
    pub is_landing_confirmed: bool,
    /// Earlier tests that the user lets a player change.
    pub changes_tests: Vec<String>,
    /// The tree when the run began, the last accepted state, and the tree as Umpire last left it.
    pub start_tree: Option<TreeId>,
    pub base: Option<Base>,
    pub tree: Option<TreeId>,
    pub set_aside: Vec<SetAside>,
    #[serde(skip)]
    #[ts(skip)]
    pub undoing: Option<Undoing>,
    /// The files that changed since the start, and not by a player.
    #[serde(skip)]
    #[ts(skip)]
    pub edited_by_user: BTreeSet<String>,
    /// Accepted work that no commit has.
    pub left_out: BTreeMap<String, LeftOut>,
    /// It has ended because of a change of the user's, with all its work in place.
    pub is_held: bool,
    pub approvals: Vec<Approval>,
    pub question: Option<Question>,
    /// What the user said for the next turn.
    pub messages: Vec<String>,
    /// With the number of its message, from 1, or with 0 for a follow-up's.
    #[serde(skip)]
    #[ts(skip)]
    pub images: Vec<(usize, PromptImage)>,
    pub follow_ups: Vec<String>,
    pub pause_requested: bool,
    pub paused_because: Option<String>,
    pub paused_until: Option<Millis>,
    pub stalled: bool,
    /// The same change has failed in the same way three times.
    pub stuck: bool,
    pub refactor_requested: bool,
    /// The number of turns that had been played at the last follow-up, grant of tries and waiver.
    pub followed_up_at: u32,
    pub tries_granted_at: u32,
    pub debts_waived_at: u32,
    /// The same, when a question about a turn was last answered, and when the test command was last set.
    pub answered_at: u32,
    pub test_command_set_at: u32,
    /// The highest id given to an approval or a question.
    pub last_request: u32,
}

impl RunState {
    /// Whether a process is working on it.
    pub fn is_live(&self) -> bool {
        !matches!(self.status, RunStatus::Finished | RunStatus::Interrupted)
    }

    pub fn is_pausing(&self) -> bool {
        self.pause_requested || self.paused_because.is_some()
    }

    /// The turns that count: all but those that a rewind undid.
    pub fn live_turns(&self) -> impl DoubleEndedIterator<Item = &Turn> + Clone {
        self.turns.iter().filter(|turn| !turn.rewound)
    }

    pub fn turn(&self, number: u32) -> Option<&Turn> {
        self.turns.get(usize::try_from(number).ok()?.checked_sub(1)?)
    }

    pub fn open_turn(&self) -> Option<&Turn> {
        self.turns.last().filter(|turn| turn.stage != Stage::Settled)
    }

    pub fn turn_count(&self) -> u32 {
        self.turns.last().map_or(0, |turn| turn.number)
    }

    pub fn player(&self, name: &str) -> Option<&Player> {
        self.players.iter().find(|player| player.name == name)
    }

    /// All that the user has asked for, in their words.
    pub(crate) fn wishes(&self) -> String {
        let task = match &self.spec.work {
            Work::Repair(repair) => Some(&repair.task),
            Work::Pair(pair) => pair.task.as_ref(),
            Work::Plan(_) | Work::Planning(_) => None,
        };
        let all = task.into_iter().chain(self.items.iter().map(|item| &item.title)).chain(&self.follow_ups);
        all.map(|text| format!("{text}\n")).collect()
    }

    /// What the work is judged against. The prompt of a plan's task also quotes what agents wrote.
    pub(crate) fn task_text(&self) -> String {
        match &self.spec.options.task {
            Some(terms) => {
                [&terms.asks].into_iter().chain(&self.follow_ups).map(|text| format!("{text}\n")).collect()
            }
            None => self.wishes(),
        }
    }

    /// The turns since the last follow-up.
    pub(crate) fn turns_at_task(&self) -> impl DoubleEndedIterator<Item = &Turn> + Clone {
        self.live_turns().filter(|turn| turn.number > self.followed_up_at)
    }

    /// Every checkpoint that it names.
    pub(crate) fn trees(&self) -> impl Iterator<Item = &TreeId> {
        let turns = self.turns.iter().flat_map(|turn| {
            [&turn.base.tree, &turn.before].into_iter().chain(&turn.after).chain(&turn.left)
        });
        let asides = self.set_aside.iter().flat_map(|aside| [&aside.before, &aside.after]);
        let merging =
            self.merging.iter().flat_map(|merging| [&merging.joined, &merging.tree, &merging.theirs]);
        turns
            .chain(asides)
            .chain(merging)
            .chain(&self.start_tree)
            .chain(&self.tree)
            .chain(self.base.iter().map(|base| &base.tree))
    }

    /// Of its own turns and, for a loop, of the tasks that have ended.
    pub fn usage(&self) -> TurnUsage {
        let tasks = self.tasks.iter().map(|attempt| Some(attempt.end.as_ref()?.usage));
        self.turns.iter().map(|turn| turn.usage).chain(tasks).fold(None, TurnUsage::sum).unwrap_or_default()
    }
}
