//! A run as its journal tells it. `fold` builds it.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use ts_rs::TS;
use umpire_agents::{AgentSpec, TurnUsage};
use umpire_git::{CommitId, Head, TreeId};
use umpire_referee::Finding;

use super::{
    AgentChoice, Approval, Base, Evidence, Intervention, Keeping, Landing, LoopState, Message, Millis,
    Outlook, Progress, Question, RaceState, RunEvent, RunSpec, RunSummary, SetAside, Shelf, Situation, Stage,
    Turn, Undoing, Work, WorktreeEnd,
};
use crate::error::{Error, ErrorCode, Result};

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

/// How a run ended, and what the user can do next.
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
        self.result.is_success()
    }
}

impl RunResult {
    pub fn is_success(self) -> bool {
        matches!(self, Self::Passed | Self::Review | Self::NotVerified)
    }

    pub fn words(self) -> &'static str {
        match self {
            Self::Passed => "passed",
            Self::Review => "for review",
            Self::NotVerified => "not verified",
            Self::NotAccepted => "not accepted",
            Self::NeedsPerson => "needs you",
            Self::Stopped => "stopped",
            Self::Failed => "failed",
        }
    }
}

impl From<Error> for Outcome {
    fn from(error: Error) -> Self {
        let result = match error.code {
            ErrorCode::NeedsPerson => RunResult::NeedsPerson,
            ErrorCode::Interrupted => RunResult::Stopped,
            _ => RunResult::Failed,
        };
        Self { result, message: error.message, next_step: error.next_step, error: Some(error.code) }
    }
}

/// A seat in a run, and the agent that has it.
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
    pub(crate) fn new(name: &str, agent: &AgentChoice) -> Result<Self> {
        let (label, has_memory) = match agent {
            _ if agent.is_me() => ("You".into(), false),
            _ if agent.is_scripted() => ("Scripted agent".into(), false),
            _ => agent.name.parse().map(|spec: AgentSpec| (spec.label(), spec.has_memory()))?,
        };
        Ok(Self {
            name: name.into(),
            agent: agent.clone(),
            label,
            has_memory,
            conversation: None,
            briefed: false,
        })
    }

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

/// What a run waits for.
#[derive(Debug, Clone, Default, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Waiting {
    pub approvals: Vec<Approval>,
    pub question: Option<Question>,
    /// The highest id given to an approval or a question.
    pub last_request: u32,
    pub pause_requested: bool,
    pub paused_because: Option<String>,
    pub paused_until: Option<Millis>,
    pub stalled: bool,
    /// The rewinds and overrulings that are on record, and not finished.
    pub interventions: Vec<Intervention>,
    /// The first is an overruling, for which the run has gone back already.
    #[serde(skip)]
    #[ts(skip)]
    pub has_gone_back: bool,
    /// What the user asked for after those, and what therefore counts once they are done.
    #[serde(skip)]
    #[ts(skip)]
    pub deferred: Vec<RunEvent>,
}

/// What a run's turns add up to.
#[derive(Debug, Clone, Default, PartialEq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Results {
    /// The tests that may go on failing.
    pub known_failures: Vec<String>,
    /// Why the work so far needs a person.
    pub reviews: Vec<Finding>,
    pub evidence: Evidence,
    /// The same change has failed in the same way three times.
    pub stuck: bool,
    /// The challenger's share of what the run has used. Absent if none has played.
    pub challenge_usage: Option<TurnUsage>,
}

/// A run as its events tell it.
#[derive(Debug, Clone, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct RunState {
    pub id: String,
    pub title: String,
    pub spec: RunSpec,
    pub status: RunStatus,
    pub outcome: Option<Outcome>,
    pub started_at: Millis,
    pub updated_at: Millis,
    /// The time at work until `updated_at`, without pauses, stops and waits for the user.
    pub worked_ms: Millis,
    /// Whether that time has been running since.
    pub is_working: bool,
    /// It has no owner, or only waits for children that wait for the user.
    #[serde(skip)]
    #[ts(skip)]
    pub is_idle: bool,
    #[serde(flatten)]
    pub outlook: Outlook,
    #[serde(flatten)]
    pub place: Place,
    pub prepared: bool,
    pub worktree_end: Option<WorktreeEnd>,
    /// The commit with which its worktree's work came onto the user's branch.
    pub landed: Option<CommitId>,
    pub players: Vec<Player>,
    pub turns: Vec<Turn>,
    /// The tree when the run began, the last accepted state, and the tree as Umpire last left it.
    pub start_tree: Option<TreeId>,
    pub base: Option<Base>,
    pub tree: Option<TreeId>,
    pub set_aside: Vec<SetAside>,
    pub shelf: Option<Shelf>,
    #[serde(skip)]
    #[ts(skip)]
    pub undoing: Option<Undoing>,
    /// The files that changed since the start, and not by a player.
    #[serde(skip)]
    #[ts(skip)]
    pub edited_by_user: BTreeSet<String>,
    /// It has ended because of a change of the user's, with all its work in place.
    pub is_held: bool,
    /// The failures that the user accepted at the start.
    #[serde(skip)]
    #[ts(skip)]
    pub accepted_failures: Vec<String>,
    /// Every message that the user has sent.
    #[serde(skip)]
    #[ts(skip)]
    pub inbox: Vec<Arc<Message>>,
    #[serde(flatten)]
    pub progress: Progress,
    #[serde(flatten)]
    pub waiting: Waiting,
    #[serde(flatten)]
    pub results: Results,
    #[serde(flatten)]
    pub plan: LoopState,
    #[serde(skip_serializing_if = "RaceState::is_empty")]
    #[ts(as = "Option<RaceState>", optional)]
    pub race: RaceState,
}

impl RunState {
    /// Whether a process is working on it.
    pub fn is_live(&self) -> bool {
        !matches!(self.status, RunStatus::Finished | RunStatus::Interrupted)
    }

    /// A run that has not ended, and that no process owns, was interrupted.
    pub(crate) fn note_owner(&mut self, is_owned: bool) {
        if self.status != RunStatus::Finished && !is_owned {
            (self.status, self.is_working) = (RunStatus::Interrupted, false);
            self.waiting.drop_requests();
        }
    }

    /// The time at work until now.
    pub fn time_worked(&self) -> Millis {
        self.worked_ms + if self.is_working { (super::now() - self.updated_at).max(0) } else { 0 }
    }

    /// The number that people know a round or a mend by. Unlike its attempt, it never starts again at 1.
    pub(crate) fn round_of(&self, next: &super::Assignment) -> u32 {
        let Some(last) = self.turns.iter().rfind(|turn| turn.kind() == next.kind) else {
            return next.attempt;
        };
        let is_unfinished = last.uncharged.is_some() || last.handed_off || !last.has_reply();
        last.round + u32::from(last.rewound || !is_unfinished || last.assignment.attempt != next.attempt)
    }

    pub fn is_pausing(&self) -> bool {
        self.waiting.pause_requested || self.waiting.paused_because.is_some()
    }

    /// The turns that count: all but those that a rewind undid.
    pub fn live_turns(&self) -> impl DoubleEndedIterator<Item = &Turn> + Clone {
        self.turns.iter().filter(|turn| !turn.rewound)
    }

    pub fn turn(&self, number: u32) -> Option<&Turn> {
        self.turns.get(usize::try_from(number).ok()?.checked_sub(1)?)
    }

    pub(crate) fn existing_turn(&self, number: u32) -> Result<&Turn> {
        self.turn(number).ok_or_else(|| {
            Error::not_found(format!("Run {} has no turn {number}.", self.id))
                .next(format!("`umpire show {}` lists its turns.", self.id))
        })
    }

    /// The turns whose work is in the base and has yet to be committed, oldest first.
    pub(crate) fn provisional_turns(&self) -> Vec<&Turn> {
        let since = self.live_turns().rev().take_while(|turn| turn.keeping != Some(Keeping::Final));
        let mut turns: Vec<_> = since.filter(|turn| turn.keeping.is_some()).collect();
        turns.reverse();
        turns
    }

    /// How the run's worktree is to land once its work stands.
    pub(crate) fn landing(&self) -> Option<Landing> {
        self.progress.merge.landing.or(self.spec.options.land).filter(|_| self.spec.options.worktree)
    }

    /// The user asked for the landing that has been made, knowing the result.
    pub fn has_landed_as_asked(&self) -> bool {
        self.progress.merge.is_landing_confirmed && self.worktree_end.is_some()
            || self.race.landed.is_some() && self.race.end.is_some()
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
            Work::Race(_) | Work::Plan(_) | Work::Planning(_) => None,
        };
        let items = self.progress.pair.items.iter().map(|item| &item.title);
        task.into_iter()
            .chain(items)
            .chain(&*self.progress.follow_ups)
            .map(|text| format!("{text}\n"))
            .collect()
    }

    /// What the work is judged against. The prompt of a plan's task also quotes what agents wrote.
    pub(crate) fn task_text(&self) -> String {
        let Some(terms) = &self.spec.options.task else { return self.wishes() };
        [&terms.asks].into_iter().chain(&*self.progress.follow_ups).map(|text| format!("{text}\n")).collect()
    }

    /// The turns since the last follow-up.
    pub(crate) fn turns_at_task(&self) -> impl DoubleEndedIterator<Item = &Turn> + Clone {
        self.live_turns().filter(|turn| turn.number > self.progress.followed_up_at)
    }

    /// Every checkpoint that it names.
    pub(crate) fn trees(&self) -> impl Iterator<Item = &TreeId> {
        let turns = self.turns.iter().flat_map(|turn| {
            [&turn.base.tree, &turn.before].into_iter().chain(&turn.after).chain(&turn.left)
        });
        let asides = self.set_aside.iter().flat_map(|aside| [&aside.before, &aside.after]);
        let merging = self
            .progress
            .merge
            .merging
            .iter()
            .flat_map(|merging| [&merging.joined, &merging.tree, &merging.theirs]);
        turns
            .chain(asides)
            .chain(merging)
            .chain(self.shelf.iter().flat_map(|shelf| [&shelf.with, &shelf.without]))
            .chain(&self.start_tree)
            .chain(&self.tree)
            .chain(self.base.iter().map(|base| &base.tree))
    }

    /// Of its own turns, and of its child runs that have ended.
    pub fn usage(&self) -> TurnUsage {
        let tasks = self.plan.tasks.iter().map(|attempt| Some(attempt.end.as_ref()?.usage));
        let attempts = self.race.ranking.iter().map(|measure| Some(measure.usage));
        let own = self.turns.iter().map(|turn| turn.usage);
        own.chain(tasks).chain(attempts).fold(None, TurnUsage::sum).unwrap_or_default()
    }

    /// Whether some who played reported no cost, so that the sum is only a lower bound.
    pub fn is_cost_partial(&self) -> bool {
        let is_paid = |turn: &&Turn| turn.has_reply() && turn.assignment.player != "Umpire";
        let own = self.turns.iter().filter(is_paid).map(|turn| (turn.usage.unwrap_or_default(), None));
        let ends =
            self.plan.tasks.iter().filter(|attempt| attempt.run.is_some()).flat_map(|attempt| &attempt.end);
        let mut all = own
            .chain(ends.map(|end| (end.usage, end.challenge_usage)))
            .chain(self.race.ranking.iter().map(|measure| (measure.usage, measure.challenge_usage)));
        all.any(|(usage, challengers)| super::own_cost(usage, challengers).is_none())
    }

    pub(crate) fn summary(&self, project: i64, parent: Option<String>) -> RunSummary {
        let situation = Situation::of(self);
        RunSummary {
            id: self.id.clone(),
            project,
            parent,
            kind: self.spec.work.kind().into(),
            title: self.title.clone(),
            status: self.status,
            situation,
            situation_words: situation.words().into(),
            is_settled: self.worktree_end.is_some()
                || self.race.landed.is_some()
                || self.race.end.is_some_and(|end| end.landing().is_none()),
            outcome: self.outcome.clone(),
            turns: self.turn_count(),
            started_at: self.started_at,
            updated_at: self.updated_at,
        }
    }
}
