//! What becomes of a task once its run has ended, or was cut short.

use std::sync::Arc;

use umpire_plan::TaskStatus;

use super::task_end;
use crate::error::{Error, ErrorCode};
use crate::model::{Outcome, PlanWork, RunResult, RunState, Sequel, TaskEnd, TaskResult};
use crate::policy::{ChildStep, PlanStep, Step, TaskClosing};

/// For a task whose run was under way when the loop was stopped or killed, or that the user has gone on with.
pub(super) fn take_up(task: &str, status: Option<TaskStatus>, run: &Arc<RunState>, work: &PlanWork) -> Step {
    let resume = || Step::Child(ChildStep::Resume { run: run.id.clone(), events: Vec::new() });
    let afresh = |why| {
        let mut closing = closing(task, run, &Outcome::new(RunResult::Stopped, why));
        closing.sequel = Sequel { starts_afresh: true, closes: None, ..closing.sequel };
        end(closing)
    };
    match (&run.outcome, run.worktree_end) {
        (Some(outcome), _) if !stays_open(run, outcome) => end(closing(task, run, outcome)),
        (_, Some(landed)) if landed.landing().is_some() => resume(),
        (_, Some(_)) => afresh("Its worktree is gone."),
        _ if status == Some(TaskStatus::Completed) && !run.progress.has_passed => {
            let closing =
                closing(task, run, &Outcome::new(RunResult::Stopped, "The task was completed by hand."));
            let by_hand = TaskEnd::without_work(TaskResult::Review, "completed by hand");
            end(TaskClosing { end: by_hand, is_put_aside: false, sequel: Sequel::default(), ..closing })
        }
        _ => {
            let has_same_agent = run.players.iter().any(|player| player.agent == work.agent);
            let is_as_it_was = has_same_agent && status == Some(TaskStatus::InProgress);
            match is_as_it_was || run.turns.iter().any(|turn| turn.is_accepted()) {
                true => resume(),
                false => afresh("The task or its agent has changed."),
            }
        }
    }
}

/// For a task that was under way in a loop that is to land as it is.
pub(super) fn close_for_landing(task: &str, run: &Arc<RunState>) -> Step {
    let stopped = Outcome::new(RunResult::Stopped, "The plan was merged without it.");
    let outcome = run.outcome.as_ref().filter(|outcome| !stays_open(run, outcome)).unwrap_or(&stopped);
    end(TaskClosing { sequel: Sequel::default(), ..closing(task, run, outcome) })
}

/// For a run that has ended in this sitting. `None` while its task stays open, and the others may finish.
pub(super) fn conclude(
    task: &str,
    run: &Arc<RunState>,
    outcome: &Outcome,
    was_stopped: bool,
) -> Option<Step> {
    Some(match () {
        () if was_stopped || !stays_open(run, outcome) => end(closing(task, run, outcome)),
        // An agent that was interrupted interrupts the loop.
        () if outcome.result == RunResult::Stopped => Step::BreakOff(Error::interrupted()),
        // No other task may go on in a tree that the user is changing.
        () if run.is_held => Step::Finish(outcome.clone()),
        () => return None,
    })
}

/// Whether the task keeps this run and its work, to be resumed.
pub(crate) fn stays_open(run: &RunState, outcome: &Outcome) -> bool {
    outcome.result == RunResult::Stopped
        || run.is_held && !outcome.is_success()
        || waits_to_commit(run, outcome)
}

/// Its work was accepted, and only the user can get the commit through.
pub(super) fn waits_to_commit(run: &RunState, outcome: &Outcome) -> bool {
    outcome.error == Some(ErrorCode::NeedsPerson) && run.open_turn().is_some_and(|turn| turn.is_accepted())
}

/// Every other task would meet the same hook or key.
pub(super) fn closed_by_commit(run: &RunState, outcome: &Outcome) -> Outcome {
    let for_the_loop = |next: &String| {
        next.replace(&format!("umpire resume {}", run.id), "umpire loop")
            .replace("resume the run", "run `umpire loop`")
    };
    Outcome { next_step: outcome.next_step.as_ref().map(for_the_loop), ..outcome.clone() }
}

fn end(closing: TaskClosing) -> Step {
    Step::Plan(PlanStep::EndTask(Box::new(closing)))
}

fn closing(task: &str, run: &Arc<RunState>, outcome: &Outcome) -> TaskClosing {
    let (end, is_unheard) = (task_end(run, outcome), !run.turns.iter().any(|turn| turn.has_reply()));
    let closes = match () {
        // An agent that cannot even begin would park every task for the same reason.
        () if outcome.result == RunResult::NeedsPerson && is_unheard => {
            Some(Outcome { next_step: None, ..outcome.clone() })
        }
        () if is_environments_fault(run, outcome) => {
            let remedy = outcome.next_step.as_deref().unwrap_or_default();
            Some(outcome.clone().next(format!("{remedy} Then run `umpire loop` again.").trim_start()))
        }
        () => None,
    };
    TaskClosing {
        task: task.into(),
        run: run.clone(),
        outcome: outcome.clone(),
        is_put_aside: end.commit.is_none() && run.worktree_end.is_none(),
        end,
        sequel: Sequel { closes, starts_afresh: false, is_unheard },
    }
}

/// Whether a run ended on something that is no fault of its task's, and that every other task would meet.
pub(super) fn is_environments_fault(run: &RunState, outcome: &Outcome) -> bool {
    let verify = run.spec.options.task.as_ref().and_then(|terms| terms.verify.as_ref());
    match outcome.error {
        Some(ErrorCode::DependencyNotMet) => true,
        // The suite's command did not start.
        Some(ErrorCode::NotFound) => {
            run.progress.baseline.is_none() && verify != run.spec.test_command.as_ref()
        }
        _ => false,
    }
}
