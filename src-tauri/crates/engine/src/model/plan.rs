//! A plan's runs, and the plan as a front end shows it.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use ts_rs::TS;
use umpire_agents::TurnUsage;
use umpire_git::CommitId;
use umpire_plan::{ModuleCounts, PlanPhase, PlanProblem, TakenBack, Task, TaskCounts, TaskDraft, TaskStatus};
use umpire_rules::Rule;

use super::{
    AgentChoice, Message, Millis, Outcome, PlanAction, RunState, RunSummary, TaskAction, TaskState, Team,
};

/// The loop: it hands each ready task to a run of its own.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase", default)]
#[ts(optional_fields = nullable)]
pub struct PlanWork {
    /// The repairer, Player One or the Lead.
    pub agent: AgentChoice,
    /// Player Two. With one, tasks that are test-first are played as ping-pong.
    pub two: Option<AgentChoice>,
    pub team: Option<Team>,
    /// How many tasks run at once. Above one, each has its own worktree.
    pub jobs: Option<u32>,
    /// How many tasks to start at most. Without it, five more than the plan has.
    pub max_tasks: Option<u32>,
}

/// A conversation that writes the requirements or drafts the tasks, and changes no code.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct PlanningWork {
    /// Clarify or breakdown.
    pub phase: PlanPhase,
    pub wishes: String,
    pub agent: AgentChoice,
    /// The requirements or the drafts that the agent starts from. Its revision is saved against them.
    #[serde(default)]
    pub opened: Vec<String>,
}

/// What a plan's task adds to the rules of its run.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase", default)]
pub struct TaskTerms {
    pub id: String,
    /// Where the plan is, which is not the run's folder when that is a worktree.
    pub plan_workspace: std::path::PathBuf,
    /// Its description and its criteria.
    pub asks: String,
    pub criteria: Vec<String>,
    /// Must exit 0.
    pub verify: Option<String>,
    /// The scripts that `verify` runs, which no player may change.
    pub scripts: Vec<String>,
    /// Lint and type checks, which must get no worse.
    pub checks: Vec<String>,
    pub requires_new_test: bool,
    pub runner_upgrade: bool,
    /// It has a `kind` or a `verify`, so a suite that could not pass before need not pass after.
    pub stands_alone: bool,
    /// It has a `kind`, so no test is asked for as its evidence.
    pub is_untestable: bool,
    /// Its criteria go to review without a question.
    pub is_docs: bool,
    /// The task is completed, and this run answers its review. The task does not follow it.
    pub is_sent_back: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, TS)]
pub struct LoopState {
    /// Its tries at its plan's tasks.
    pub tasks: Vec<TaskAttempt>,
    #[serde(skip)]
    #[ts(skip)]
    pub sitting: Sitting,
}

/// A loop from one start or resume to its next end.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Sitting {
    pub tasks_left: u32,
    /// They stay in progress, and wait for a retry or the next sitting.
    pub parked: BTreeSet<String>,
    pub failures_in_a_row: u32,
    /// Why no further task starts.
    pub closed: Option<Outcome>,
}

/// What the end of one task means for its loop.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase", default)]
pub struct Sequel {
    /// Every other task would meet the same, so none starts.
    pub closes: Option<Outcome>,
    /// The task gets a new run at once.
    pub starts_afresh: bool,
    /// No player read its prompt, so the messages in that wait again.
    pub is_unheard: bool,
}

/// What an interview's last drafts came to.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct InterviewState {
    /// How many there are, and a line for each problem.
    pub drafts: Option<(usize, Vec<String>)>,
}

/// A plan's completed tasks.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Tally {
    pub proved: u32,
    pub for_review: u32,
    pub signed_off: u32,
}

/// One try at a task.
#[derive(Debug, Clone, PartialEq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct TaskAttempt {
    pub task: String,
    /// Absent when the task was parked before a run began.
    pub run: Option<String>,
    /// The commit that the branch was on.
    pub from: Option<CommitId>,
    pub started_at: Millis,
    pub ended_at: Option<Millis>,
    pub end: Option<TaskEnd>,
    /// The loop's messages that went into its prompt.
    #[serde(skip)]
    #[ts(skip)]
    pub messages: Vec<Arc<Message>>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct TaskEnd {
    pub result: TaskResult,
    /// The evidence in a few words, or what went wrong.
    pub summary: String,
    pub new_tests: Vec<String>,
    pub commit: Option<CommitId>,
    #[serde(flatten)]
    pub usage: TurnUsage,
    /// The challenger's share of that.
    #[serde(default)]
    pub challenge_usage: Option<TurnUsage>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum TaskResult {
    Verified,
    /// Committed, and waits for the user's approval.
    #[serde(alias = "notVerified")]
    Review,
    Failed,
    /// It waits for the user, which is no failure.
    Parked,
}

#[derive(Debug, Clone, Default, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct PlanView {
    /// What `stamp` gave just before this was read.
    pub stamp: String,
    /// Absent when no plan is under way.
    pub phase: Option<PlanPhase>,
    pub title: Option<String>,
    pub has_prd: bool,
    pub overall: TaskCounts,
    pub modules: Vec<ModuleCounts>,
    /// The most urgent first.
    pub cards: Vec<TaskCard>,
    pub problems: Vec<PlanProblem>,
    /// The sum of the estimates of the tasks still to do.
    pub minutes_left: u32,
    /// The most useful first.
    pub actions: Vec<PlanAction>,
    /// Why the last loop ended short of its goal, until a task changes.
    pub loop_ending: Option<String>,
    /// The loop that a retry should resume, since it ended for want of one.
    pub loop_for_retry: Option<String>,
    pub taken_back: Vec<TakenBack>,
    /// What the user must know, and accept, before the plan is archived.
    pub archive_warnings: Vec<String>,
}

#[derive(Debug, Clone, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct TaskCard {
    pub id: String,
    pub module: String,
    pub title: String,
    pub status: TaskStatus,
    pub state: TaskState,
    /// The most useful first.
    pub actions: Vec<TaskAction>,
    pub column: BoardColumn,
    pub dependencies: Vec<String>,
    /// The line under the title, such as "needs cart.model" or "6 new tests · 11 min".
    pub line: String,
    /// The latest run at this task.
    pub run: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum BoardColumn {
    Waiting,
    Running,
    NeedsYou,
    Done,
}

/// What is happening now. It changes with every turn, and stays small.
#[derive(Debug, Clone, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct PlanActivity {
    /// The plan's latest loop, and its latest interview or breakdown.
    pub loop_run: Option<RunSummary>,
    pub planning_run: Option<RunSummary>,
    pub jobs: u32,
    pub running: Vec<RunningTask>,
}

#[derive(Debug, Clone, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct RunningTask {
    pub task: String,
    pub run: RunSummary,
    /// Such as "Repair · round 2 of 5".
    pub line: String,
}

#[derive(Debug, Clone, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct TaskDetails {
    pub card: TaskCard,
    /// Absent when the file cannot be read.
    pub task: Option<Task>,
    /// The whole file.
    pub text: String,
    /// The whole file, with an edit that a loop took back.
    pub taken_back: Option<String>,
    pub notes: Option<String>,
    /// Oldest first.
    pub attempts: Vec<TaskAttempt>,
}

/// What to show before a loop starts.
#[derive(Debug, Clone, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct LoopPreview {
    pub test_command: Option<String>,
    /// Every other command that Umpire itself will run: set-up, lint, types and the tasks' own.
    pub commands: Vec<String>,
    /// Those that came with a cloned plan. Their tasks are parked until the user confirms them.
    pub unconfirmed: Vec<String>,
    /// Rules that would let an unattended agent edit and check its work, and are not saved yet.
    pub starter_rules: Vec<Rule>,
}

#[derive(Debug, Clone, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct ArchivedPlan {
    pub view: PlanView,
    pub drafts: Vec<TaskDraft>,
    pub prd: Option<String>,
    pub notes: Option<String>,
}

impl RunState {
    /// Each task of this loop that has not ended, with its run.
    pub fn open_tasks(&self) -> impl Iterator<Item = (&str, &str)> {
        let open = self.plan.tasks.iter().filter(|attempt| attempt.end.is_none());
        open.filter_map(|attempt| Some((attempt.task.as_str(), attempt.run.as_deref()?)))
    }
}
