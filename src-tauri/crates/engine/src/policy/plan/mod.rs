//! A plan's loop: it hands ready tasks to runs of their own, and moves each task by that run's result alone.

mod ending;
mod evidence;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use umpire_plan::{PlanProblemKind, Task, TaskGraph, TaskStatus};

pub(crate) use ending::stays_open;
pub(crate) use evidence::{lessons_for_a_retry, task_end};

use super::{Child, Outline, PlanStep, Policy, Step, Surroundings};
use crate::error::{Error, ErrorCode, Result};
use crate::model::{
    Landing, Message, Outcome, PairWork, PlanWork, RepairWork, RunEvent, RunOptions, RunResult, RunSpec,
    RunState, Sitting, Tally, TaskAttempt, TaskResult, TaskTerms, Work,
};
use crate::text::count;

/// So many failed tasks in a row end a sitting.
const BREAKER: u32 = 5;

pub(super) struct Loop;

impl Policy for Loop {
    fn check(&self, spec: &mut RunSpec) -> Result<()> {
        match &spec.work {
            Work::Plan(work) if !(1..=64).contains(&spec.jobs()) || work.max_tasks == Some(0) => Err(
                Error::invalid_input("A loop needs from 1 to 64 jobs, and a maximum of at least one task."),
            ),
            _ => Ok(()),
        }
    }

    fn outline(&self, spec: &RunSpec) -> Option<Outline> {
        let Work::Plan(work) = &spec.work else { return None };
        let with_every_agent =
            RunSpec { work: task_work(work, String::new(), Some(Vec::new())), ..spec.clone() };
        Some(Outline {
            title: "Plan: implement the tasks".into(),
            seats: super::outline(&with_every_agent).seats,
            takes_configured_command: true,
            takes_detected_command: true,
            is_parent: true,
            ..Outline::default()
        })
    }

    fn apply(&self, state: &mut RunState, event: &RunEvent) {
        if !matches!(state.spec.work, Work::Plan(_)) {
            return;
        }
        let (tasks, sitting, waiting) =
            (&mut state.plan.tasks, &mut state.plan.sitting, &mut state.progress.messages);
        match event.clone() {
            RunEvent::SittingBegan { most_tasks } => {
                *sitting = Sitting { tasks_left: most_tasks, ..Sitting::default() }
            }
            RunEvent::TaskStarted { task, run, from, messages } => {
                sitting.parked.remove(&task);
                sitting.tasks_left = sitting.tasks_left.saturating_sub(run.is_some().into());
                let messages = waiting.drain(..messages.min(waiting.len())).collect();
                tasks.push(TaskAttempt {
                    task,
                    run,
                    from,
                    started_at: state.updated_at,
                    ended_at: None,
                    end: None,
                    messages,
                });
            }
            RunEvent::TaskEnded { task, end, sequel } => {
                sitting.closed = sequel.closes.or(sitting.closed.take());
                match end.result {
                    TaskResult::Parked if sequel.starts_afresh => {}
                    TaskResult::Parked => drop(sitting.parked.insert(task.clone())),
                    TaskResult::Failed => sitting.failures_in_a_row += 1,
                    _ => sitting.failures_in_a_row = 0,
                }
                if sitting.failures_in_a_row >= BREAKER {
                    let why = format!(
                        "{BREAKER} tasks failed in a row, so the loop has stopped. The last: {}",
                        end.summary
                    );
                    let next = "Fix the cause, then `umpire tasks retry ID` and `umpire loop`.";
                    sitting.closed = Some(Outcome::new(RunResult::NotAccepted, why).next(next));
                }
                if let Some(attempt) = tasks.iter_mut().rfind(|attempt| attempt.task == task) {
                    (attempt.ended_at, attempt.end) = (Some(state.updated_at), Some(end));
                    let told = std::mem::take(&mut attempt.messages);
                    waiting.splice(..0, told.into_iter().filter(|_| sequel.is_unheard));
                }
            }
            // A loop has no conversation to go on with, so this is for its next task.
            RunEvent::FollowUp { text, images, messages: Some(_) } => {
                waiting.push(Arc::new(Message { text, images, ..Message::default() }));
            }
            RunEvent::LoopRestarted { spec } => {
                let earlier = std::mem::replace(&mut state.spec, *spec);
                state.spec.test_command = state.spec.test_command.take().or(earlier.test_command);
                let options = &mut state.spec.options;
                (options.branch, options.worktree) = (earlier.options.branch, earlier.options.worktree);
            }
            _ => {}
        }
    }

    fn children(&self, state: &RunState) -> Vec<String> {
        state.open_tasks().map(|(_, run)| run.into()).collect()
    }

    fn next_step(&self, state: &RunState, around: &Surroundings) -> Option<Step> {
        let Work::Plan(work) = &state.spec.work else { return None };
        let Some(plan) = &around.plan else { return Some(Step::Plan(PlanStep::Open)) };
        let (mut running, mut closed) = (0, state.plan.sitting.closed.clone());
        // The user merges what there is, so no task goes on.
        let is_landing = state.progress.merge.is_landing_confirmed;
        for (task, run) in state.open_tasks().filter(|_| plan.tally.is_none()) {
            let step = match around.children.get(run) {
                Some(Child::Running) => {
                    running += 1;
                    None
                }
                Some(Child::Found(run)) if is_landing => Some(ending::close_for_landing(task, run)),
                Some(Child::Found(run)) => {
                    let status =
                        plan.graph.tasks.iter().find(|known| known.id == task).map(|task| task.status);
                    Some(ending::take_up(task, status, run, work))
                }
                Some(Child::Ended { state: run, outcome, was_stopped }) => {
                    ending::conclude(task, run, outcome, *was_stopped)
                }
                None => Some(Step::BreakOff(Error::not_found(format!("There is no run \"{run}\".")))),
            };
            if step.is_some() {
                return step;
            }
        }
        closed = closed.or_else(|| waiting_to_commit(state, around));
        let ready = next_task(state, &plan.graph).filter(|_| closed.is_none() && !is_landing);
        let limit = ready.and_then(|_| limit_reached(state, around));
        Some(match (plan.tally, ready) {
            (Some(tally), _) => Step::Finish(outcome(state, &plan.graph, tally, closed.or(limit))),
            _ if state.waiting.pause_requested => Step::Wait,
            (_, Some(task)) if limit.is_none() && running < state.spec.jobs() => {
                let run = plan.taken_up.iter().find(|(id, _)| *id == task.id).map(|(_, run)| run.clone());
                Step::Plan(PlanStep::StartTask { task: Box::new(task.clone()), run })
            }
            _ if running > 0 => Step::Wait,
            _ => Step::Plan(PlanStep::Close),
        })
    }
}

fn waiting_to_commit(state: &RunState, around: &Surroundings) -> Option<Outcome> {
    state.open_tasks().find_map(|(_, run)| match around.children.get(run)? {
        Child::Ended { state, outcome, .. } if ending::waits_to_commit(state, outcome) => {
            Some(ending::closed_by_commit(state, outcome))
        }
        _ => None,
    })
}

/// One that an earlier sitting left unfinished goes first.
fn next_task<'a>(state: &RunState, graph: &'a TaskGraph) -> Option<&'a Task> {
    let is_unfinished = |task: &&Task| {
        task.status == TaskStatus::InProgress
            && !state.plan.sitting.parked.contains(&task.id)
            && graph.unmet(task).next().is_none()
    };
    let open: Vec<_> = state.open_tasks().map(|(task, _)| task).collect();
    graph.tasks.iter().filter(is_unfinished).chain(graph.ready()).find(|task| !open.contains(&&*task.id))
}

fn limit_reached(state: &RunState, around: &Surroundings) -> Option<Outcome> {
    let message = "The loop has started as many tasks as it may, and more are ready.";
    let too_many = || Error::new(ErrorCode::General, message).next("Run `umpire loop` again.");
    around.cap.clone().or_else(|| (state.plan.sitting.tasks_left == 0).then(too_many)).map(Outcome::from)
}

fn outcome(state: &RunState, graph: &TaskGraph, tally: Tally, closed: Option<Outcome>) -> Outcome {
    let counts = graph.counts();
    if graph.is_complete() {
        let Tally { proved, for_review, signed_off } = tally;
        let signed_off = if signed_off > 0 { format!(", {signed_off} approved") } else { String::new() };
        let message = format!(
            "{} completed, and the plan is in deliver: {proved} proved, {for_review} for review{signed_off}.",
            count(counts.total as usize, "task")
        );
        return Outcome::new(RunResult::Passed, message)
            .next("`umpire review` shows what needs you, and the evidence.");
    }
    if state.progress.merge.is_landing_confirmed {
        let message =
            format!("{} of {} completed, and the rest waits for a new loop.", counts.completed, counts.total);
        return Outcome::new(RunResult::Review, message);
    }
    let why = format!("{} of {} completed. {}", counts.completed, counts.total, graph.why_nothing_is_ready());
    let is_unreadable = |kind| matches!(kind, PlanProblemKind::BrokenFile | PlanProblemKind::MissingFile);
    let parked = state.plan.tasks.iter().rfind(|attempt| state.plan.sitting.parked.contains(&attempt.task));
    match (closed, parked, graph.problems.first()) {
        (Some(outcome), ..) => outcome,
        _ if counts.failed > 0 => Outcome::new(RunResult::NotAccepted, why)
            .next("Try again with `umpire tasks retry ID --hint \"...\"` and `umpire loop`."),
        (_, Some(TaskAttempt { task, end, .. }), _) => {
            let reason = end.as_ref().map_or("", |end| &end.summary);
            Outcome::new(RunResult::NeedsPerson, format!("{why} {task} is parked. {reason}"))
                .next("Settle that, then run `umpire loop` again.")
        }
        (.., Some(problem)) if is_unreadable(problem.kind) => Error::new(ErrorCode::Parse, why).into(),
        (.., Some(_)) => Error::new(ErrorCode::DependencyNotMet, why).into(),
        _ => Error::invalid_state(why).into(),
    }
}

/// The run that does one task. `suite` is the project's test command, as far as there is one by now.
pub(crate) fn task_spec(
    state: &RunState,
    task: &Task,
    terms: TaskTerms,
    brief: String,
    suite: Option<String>,
) -> RunSpec {
    let work = if let Work::Plan(work) = &state.spec.work { work } else { &PlanWork::default() };
    let criteria = Some(task.acceptance_criteria.clone()).filter(|criteria| !criteria.is_empty());
    let items = (!terms.stands_alone).then(|| criteria.unwrap_or_else(|| vec![task.title().into()]));
    let own_worktree = state.spec.jobs() > 1;
    let options = RunOptions {
        branch: None,
        worktree: own_worktree,
        land: own_worktree.then_some(Landing::Squash),
        accept_known: true,
        changes_tests: [&state.spec.options.changes_tests[..], &task.changes_tests].concat(),
        max_minutes: None,
        task: Some(terms),
        ..state.spec.options.clone()
    };
    RunSpec {
        workspace: state.place.folder.clone(),
        work: task_work(work, brief, items),
        test_command: suite.or(task.verify.clone()),
        rounds: state.spec.rounds,
        options,
    }
}

/// `items` is the checklist of a task that can be done test first.
fn task_work(work: &PlanWork, task: String, items: Option<Vec<String>>) -> Work {
    match work.two.clone().zip(items) {
        Some((two, items)) => Work::Pair(PairWork {
            items,
            task: Some(task),
            heading: None,
            one: work.agent.clone(),
            two,
            refactor: true,
        }),
        None => Work::Repair(RepairWork {
            task,
            agent: work.agent.clone(),
            team: work.team.clone(),
            commit: true,
            ..RepairWork::default()
        }),
    }
}
