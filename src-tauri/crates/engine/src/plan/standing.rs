//! Works out each task's state and what can be done next. It does no I/O, and front ends only show its answers.

use std::collections::{HashMap, HashSet};

use umpire_plan::{PlanPhase, PlanProblem, Task, TaskGraph, TaskStatus};

use super::attempts::Attempts;
use crate::model::{
    Millis, Outcome, PlanAction, RunResult, RunState, RunStatus, RunSummary, TaskAction, TaskAttempt,
    TaskCard, TaskResult, TaskState,
};
use crate::text::listed;

const BY_HAND: &str = "completed by hand, not verified";

/// What the journal knows of a plan.
#[derive(Default)]
pub(super) struct History {
    /// Oldest first.
    pub loops: Vec<RunState>,
    pub attempts: Attempts,
    /// The project's runs by id, each with its true status.
    pub runs: HashMap<String, RunSummary>,
    /// An agent is writing the requirements or the drafts.
    pub is_planning: bool,
    /// Some run, of this plan or not, works in the user's folder.
    pub is_folder_taken: bool,
}

/// What the plan's files say.
pub(super) struct Files {
    pub phase: Option<PlanPhase>,
    pub graph: TaskGraph,
    pub has_prd: bool,
    /// Whether every draft is valid, if there are any.
    pub drafts_are_valid: Option<bool>,
}

pub(super) struct Standing<'a> {
    files: &'a Files,
    history: &'a History,
    /// The tasks that another depends on.
    needed: HashSet<&'a str>,
    /// The loop, or a task's run that the user went on with, is being played.
    is_busy: bool,
}

pub(super) fn millis(time: &str) -> Option<Millis> {
    time.parse::<jiff::Timestamp>().ok().map(|time| time.as_millisecond())
}

pub(super) fn is_live(run: &RunSummary) -> bool {
    !matches!(run.status, RunStatus::Finished | RunStatus::Interrupted)
}

fn is_stop(outcome: Option<&Outcome>) -> bool {
    outcome.is_some_and(|outcome| outcome.result == RunResult::Stopped)
}

fn those<Action>(choices: impl IntoIterator<Item = (bool, Action)>) -> Vec<Action> {
    choices.into_iter().filter_map(|(is_possible, action)| is_possible.then_some(action)).collect()
}

impl<'a> Standing<'a> {
    pub fn new(files: &'a Files, history: &'a History) -> Self {
        let needed =
            files.graph.tasks.iter().flat_map(|task| &task.dependencies).map(String::as_str).collect();
        let mut runs =
            history.attempts.values().flatten().filter_map(|one| history.runs.get(one.run.as_ref()?));
        let is_busy = history.loops.last().is_some_and(RunState::is_live) || runs.any(is_live);
        Self { files, history, needed, is_busy }
    }

    fn last_loop(&self) -> Option<&'a RunState> {
        self.history.loops.last()
    }

    fn last_try(&self, id: &str) -> (Option<&'a TaskAttempt>, Option<&'a RunSummary>) {
        let attempt = self.history.attempts.get(id).and_then(|all| all.last());
        (attempt, attempt.and_then(|attempt| self.history.runs.get(attempt.run.as_ref()?)))
    }

    /// The most urgent first.
    pub fn cards(&self) -> Vec<TaskCard> {
        let graph = &self.files.graph;
        let mut tasks: Vec<_> = graph.tasks.iter().collect();
        tasks.sort_by_key(|task| task.priority);
        let broken = graph.problems.iter().filter_map(|problem| self.broken_card(problem));
        broken.chain(tasks.into_iter().map(|task| self.card(task))).collect()
    }

    fn broken_card(&self, problem: &PlanProblem) -> Option<TaskCard> {
        let id = problem.tasks.first().filter(|_| problem.file.is_some())?;
        Some(TaskCard {
            id: id.clone(),
            module: String::new(),
            title: id.clone(),
            status: TaskStatus::Pending,
            state: TaskState::Broken,
            actions: those([(true, TaskAction::Edit), (!self.needed.contains(&**id), TaskAction::Remove)]),
            column: TaskState::Broken.column(),
            dependencies: Vec::new(),
            line: problem.message.clone(),
            run: None,
        })
    }

    fn card(&self, task: &Task) -> TaskCard {
        let (state, line) = self.state(task);
        TaskCard {
            id: task.id.clone(),
            module: task.module.clone(),
            title: task.title().into(),
            status: task.status,
            state,
            actions: self.task_actions(task, state),
            column: state.column(),
            dependencies: task.dependencies.clone(),
            line,
            run: self.last_try(&task.id).1.map(|run| run.id.clone()),
        }
    }

    /// With the reason for it.
    fn state(&self, task: &Task) -> (TaskState, String) {
        let (attempt, run) = self.last_try(&task.id);
        match run.filter(|run| is_live(run)).map(|run| run.status) {
            Some(RunStatus::NeedsYou) => return (TaskState::Asking, "It waits for your answer.".into()),
            Some(RunStatus::Paused) => return (TaskState::Running, "paused".into()),
            Some(_) => return (TaskState::Running, "in progress".into()),
            None => {}
        }
        let end = attempt.and_then(|attempt| attempt.end.as_ref());
        let unmet: Vec<_> = self.files.graph.unmet(task).collect();
        match (task.status, end) {
            (TaskStatus::Completed, Some(end)) if end.commit.is_some() => {
                let took = attempt.and_then(|attempt| Some(attempt.ended_at? - attempt.started_at));
                (TaskState::Done, format!("{} · {} min", end.summary, (took.unwrap_or(0) / 60_000).max(1)))
            }
            (TaskStatus::Completed, _) => (TaskState::Done, BY_HAND.into()),
            (TaskStatus::Failed, Some(end)) if end.result == TaskResult::Failed => {
                (TaskState::Failed, end.summary.clone())
            }
            (TaskStatus::Failed, _) => (TaskState::Failed, "It was marked as failed.".into()),
            (TaskStatus::Pending, _) if unmet.is_empty() => (TaskState::Ready, "ready".into()),
            (TaskStatus::Pending, _) => (TaskState::Waiting, format!("needs {}", listed(unmet.into_iter()))),
            (TaskStatus::InProgress, _) => self.state_between_runs(task, attempt, run),
        }
    }

    /// For a task that is in progress, and that no process plays.
    fn state_between_runs(
        &self,
        task: &Task,
        attempt: Option<&TaskAttempt>,
        run: Option<&RunSummary>,
    ) -> (TaskState, String) {
        let started_at = task.started_at.as_deref().and_then(millis);
        let is_of_this_start =
            |attempt: &&TaskAttempt| attempt.ended_at.is_none_or(|end| Some(end) >= started_at);
        let is_in_live_loop = self
            .last_loop()
            .is_some_and(|last| last.is_live() && last.open_tasks().any(|(open, _)| open == task.id));
        let outcome = run.and_then(|run| run.outcome.as_ref());
        match (attempt.filter(is_of_this_start).map(|attempt| &attempt.end), outcome) {
            _ if is_in_live_loop => (TaskState::Running, "in progress".into()),
            (None, _) => (TaskState::Started, "started, with no run".into()),
            (Some(Some(end)), _) if end.result == TaskResult::Parked => match is_stop(outcome) {
                true => (TaskState::Stopped, "Its work is set aside until it is resumed.".into()),
                false => (TaskState::Parked, end.summary.clone()),
            },
            (Some(None), _) if is_stop(outcome) => (TaskState::Stopped, "Its work is as it was left.".into()),
            (Some(None), Some(outcome)) if !outcome.is_success() => {
                (TaskState::Parked, outcome.message.clone())
            }
            // Also a run that ended just before the process that would have moved its task.
            (Some(_), _) => (TaskState::Crashed, "Umpire was ended while it worked on this task.".into()),
        }
    }

    fn task_actions(&self, task: &Task, state: TaskState) -> Vec<TaskAction> {
        use TaskAction::*;
        let (attempt, run) = self.last_try(&task.id);
        let end = attempt.and_then(|attempt| attempt.end.as_ref());
        let is_played = run.is_some_and(is_live);
        // A loop has to settle the work of a try that is open, and needs the task for that.
        let is_open = attempt.is_some() && end.is_none();
        let by_hand = [(true, Edit), (true, AddNote), (!is_open && !self.needed.contains(&*task.id), Remove)];
        let first = match state {
            TaskState::Asking => return vec![Answer, Stop, AddNote],
            TaskState::Running => return those([(is_played, Stop), (true, AddNote)]),
            TaskState::Waiting | TaskState::Ready => vec![MarkDone],
            TaskState::Started => vec![MarkDone, Retry],
            TaskState::Stopped | TaskState::Crashed | TaskState::Parked => {
                those([(self.can_resume(task, run), Resume), (true, Retry), (true, MarkDone)])
            }
            TaskState::Failed => {
                those([(true, Retry), (self.can_resume(task, run), Resume), (true, MarkDone)])
            }
            TaskState::Done => those([(end.is_none_or(|end| end.commit.is_none()), Reopen)]),
            TaskState::Broken => Vec::new(),
        };
        [first, those(by_hand)].concat()
    }

    /// Whether the place in which a loop worked is still there, and free.
    fn has_its_folder(&self, looping: &RunState) -> bool {
        looping.worktree_end.is_none() && (looping.spec.options.worktree || !self.history.is_folder_taken)
    }

    fn can_resume(&self, task: &Task, run: Option<&RunSummary>) -> bool {
        let has_its_folder = |run: &RunSummary| {
            let mut loops = self.history.loops.iter();
            loops.any(|parent| run.parent.as_ref() == Some(&parent.id) && self.has_its_folder(parent))
        };
        !self.is_busy
            && self.files.graph.unmet(task).next().is_none()
            && run.is_some_and(|run| {
                has_its_folder(run) && !run.outcome.as_ref().is_some_and(Outcome::is_success)
            })
    }

    pub fn plan_actions(&self) -> Vec<PlanAction> {
        use PlanAction::*;
        let Files { phase, ref graph, has_prd, drafts_are_valid } = *self.files;
        let (counts, is_quiet) = (graph.counts(), !self.history.is_planning);
        let approve = (is_quiet && drafts_are_valid == Some(true), ApproveDrafts);
        let break_down = (is_quiet && has_prd && phase > Some(PlanPhase::Clarify), BreakDown);
        let of_phase = match phase {
            None | Some(PlanPhase::Clarify) => those([
                (counts.total > 0, Implement),
                approve,
                (is_quiet && has_prd, ApproveRequirements),
                (is_quiet, Clarify),
            ]),
            Some(PlanPhase::Breakdown) => {
                those([approve, (counts.total > 0, Implement), break_down, (is_quiet, Clarify)])
            }
            Some(PlanPhase::Implement) => [self.loop_actions(), those([approve, break_down])].concat(),
            Some(PlanPhase::Deliver | PlanPhase::Complete) => {
                let is_done = graph.is_complete();
                those([
                    (!is_done, Reopen),
                    (phase == Some(PlanPhase::Deliver), Deliver),
                    (phase == Some(PlanPhase::Complete) && is_quiet && !self.is_busy, Archive),
                    approve,
                    (is_done, Reopen),
                    break_down,
                ])
            }
        };
        let exists = phase.is_some() || has_prd || counts.total > 0;
        let can_archive = exists && is_quiet && !self.is_busy && !of_phase.contains(&Archive);
        [of_phase, those([(true, AddTask), (can_archive, Archive)])].concat()
    }

    fn loop_actions(&self) -> Vec<PlanAction> {
        use PlanAction::*;
        let graph = &self.files.graph;
        if let Some(live) = self.last_loop().filter(|last| last.is_live()) {
            return vec![if live.is_pausing() { UnpauseLoop } else { PauseLoop }, StopLoop];
        }
        if self.is_busy {
            return Vec::new();
        }
        let is_playable = |task: &Task| {
            matches!(task.status, TaskStatus::Pending | TaskStatus::InProgress)
                && graph.unmet(task).next().is_none()
        };
        let has_work = graph.tasks.iter().any(is_playable);
        let can_resume = self.last_loop().is_some_and(|last| {
            self.has_its_folder(last)
                && (last.status == RunStatus::Interrupted
                    || last.open_tasks().next().is_some()
                    || has_work && is_stop(last.outcome.as_ref()))
        });
        those([(can_resume, ResumeLoop), (has_work, StartLoop), (graph.is_complete(), MoveOn)])
    }

    /// The last loop, if it ended by itself and short of its goal.
    fn loop_left_undone(&self) -> Option<(&'a RunState, &'a Outcome)> {
        let last = self.last_loop().filter(|last| !last.is_live() && !self.is_busy)?;
        let outcome = last.outcome.as_ref().filter(|end| !end.is_success() && !is_stop(Some(end)))?;
        (self.files.phase == Some(PlanPhase::Implement)).then_some((last, outcome))
    }

    pub fn loop_ending(&self) -> Option<String> {
        let (last, outcome) = self.loop_left_undone()?;
        let changed_at = self.files.graph.changed_at.as_deref().and_then(millis);
        (changed_at <= Some(last.updated_at)).then(|| outcome.message.clone())
    }

    pub fn loop_for_retry(&self) -> Option<String> {
        let (last, _) = self.loop_left_undone()?;
        self.has_its_folder(last).then(|| last.id.clone())
    }

    pub fn archive_warnings(&self) -> Vec<String> {
        let unfinished = self.files.phase.filter(|phase| *phase != PlanPhase::Complete);
        let unfinished = unfinished.map(|phase| format!("The plan is in {phase}, not complete."));
        unfinished.into_iter().chain(unmerged_work(&self.history.loops)).collect()
    }
}

/// A sentence for each loop whose tasks are only in its worktree.
pub(super) fn unmerged_work(loops: &[RunState]) -> impl Iterator<Item = String> {
    let has_work = |one: &&RunState| {
        one.spec.options.worktree
            && one.worktree_end.is_none()
            && one.plan.tasks.iter().any(|task| task.run.is_some())
    };
    loops.iter().filter(has_work).map(|one| {
        format!(
            "The work of loop {} is not merged. It is only on the branch {}, which Umpire cannot merge once the plan is archived.",
            one.id,
            one.place.branch.as_deref().unwrap_or_default()
        )
    })
}
