//! What becomes of a task once its run has ended, or was cut short.

use umpire_plan::{Move, Plan, PlanError, TaskStatus};

use super::results::is_environments_fault;
use super::{Ended, TaskLoop};
use crate::Result;
use crate::model::{Outcome, RunEvent, RunResult, RunState, TaskEnd, TaskResult, WorktreeEnd};
use crate::run::Run;
use crate::run::plan::evidence::task_end;

const BREAKER: u32 = 5;

impl TaskLoop<'_> {
    /// For a task whose run was under way when the loop was stopped or killed.
    pub(super) async fn take_up_again(&mut self, task: &str, run: &str) -> Result<()> {
        let state = self.run.desk.umpire.state(run).await?;
        let ended = |outcome| Ended { task: task.into(), run: run.into(), outcome, was_stopped: true };
        match (state.outcome.clone(), state.worktree_end) {
            (Some(outcome), _)
                if outcome.result != RunResult::Stopped && !waits_to_commit(&state) && !state.is_held =>
            {
                return self.conclude(ended(outcome)).await;
            }
            (_, Some(WorktreeEnd::Merge | WorktreeEnd::Squash)) => {
                self.reopen(run).await?.abandon().await?;
                return self.conclude(ended(Outcome::new(RunResult::Passed, ""))).await;
            }
            (_, Some(_)) => {
                self.reopen(run).await?.abandon().await?;
                return self
                    .start_afresh(ended(Outcome::new(RunResult::Stopped, "Its worktree is gone.")))
                    .await;
            }
            _ => {}
        }
        let id = task.to_owned();
        let status = self.planner.with(move |plan| Ok(plan.task(&id).ok().map(|task| task.status))).await?;
        if status == Some(TaskStatus::Completed) {
            self.reopen(run).await?.abandon().await?;
            return self.end(task, TaskEnd::without_work(TaskResult::Review, "completed by hand")).await;
        }
        let has_same_agent = state.players.iter().any(|player| player.agent == self.work.agent);
        let is_as_it_was = has_same_agent && status == Some(TaskStatus::InProgress);
        if !is_as_it_was && !state.turns.iter().any(|turn| turn.is_accepted()) {
            return self
                .start_afresh(ended(Outcome::new(RunResult::Stopped, "The task or its agent has changed.")))
                .await;
        }
        let child = self.reopen(run).await?;
        child.set_approvals((&self.run.state().spec.options).into()).await?;
        self.launch(task.into(), child);
        Ok(())
    }

    async fn start_afresh(&mut self, ended: Ended) -> Result<()> {
        let task = ended.task.clone();
        self.conclude(ended).await?;
        self.parked.remove(&task);
        Ok(())
    }

    pub(super) async fn conclude(&mut self, Ended { task, run, outcome, was_stopped }: Ended) -> Result<()> {
        if outcome.result == RunResult::Stopped && (self.halt.is_cancelled() || !was_stopped) {
            // The task stays open, to be resumed. An agent that was interrupted interrupts the loop.
            self.halt.cancel();
            return Ok(());
        }
        let state = self.run.desk.umpire.state(&run).await?;
        if state.is_held && !outcome.is_success() && !was_stopped {
            // The task stays open with its work, and no other may go on in a tree that the user is changing.
            self.run.desk.end(outcome);
            return Ok(());
        }
        if waits_to_commit(&state) && !was_stopped {
            // The task stays open with its work, and every other would meet the same hook or key.
            let next =
                outcome.next_step.map(|next| next.replace(&format!("umpire resume {run}"), "umpire loop"));
            self.closed = Some(Outcome {
                next_step: next.map(|next| next.replace("resume the run", "run `umpire loop`")),
                ..outcome
            });
            return Ok(());
        }
        let mut end = task_end(&state, &outcome);
        if is_environments_fault(&state, &outcome) {
            end = TaskEnd { usage: end.usage, ..TaskEnd::without_work(TaskResult::Parked, &outcome.message) };
            let remedy = outcome.next_step.clone().unwrap_or_default();
            self.closed =
                Some(outcome.clone().next(format!("{remedy} Then run `umpire loop` again.").trim_start()));
        }
        self.learn_from(&state, end.commit.is_some()).await?;
        if end.commit.is_none() && state.worktree_end.is_none() {
            self.reopen(&run).await?.put_aside(outcome.clone()).await?;
        } else if end.commit.is_some() && state.spec.options.worktree {
            // A squash replaces the run's own commits.
            let from = self
                .run
                .state()
                .tasks
                .iter()
                .rfind(|attempt| attempt.task == task)
                .and_then(|attempt| attempt.from.clone());
            let range = from.map_or("HEAD".into(), |from| format!("{from}..HEAD"));
            let landed = self
                .run
                .repo()
                .log(&range)
                .await?
                .into_iter()
                .rfind(|commit| crate::run::recovery::is_of_run(commit, &run));
            end.commit = landed.map(|commit| commit.id).or(end.commit);
        }
        // An agent that cannot even begin would park every task for the same reason.
        if outcome.result == RunResult::NeedsPerson && state.turns.iter().all(|turn| turn.after.is_none()) {
            self.closed = Some(Outcome { next_step: None, ..outcome });
        }
        self.enforce().await?;
        let (id, mut lessons) = (
            task.clone(),
            state.turns.iter().flat_map(|turn| turn.signals.learned.clone()).collect::<Vec<_>>(),
        );
        lessons.dedup();
        self.planner
            .with(move |plan| {
                lessons.iter().try_for_each(|lesson| plan.add_project_note(&format!("{id}: {lesson}")))
            })
            .await?;
        self.end(&task, end).await
    }

    pub(super) async fn end(&mut self, task: &str, end: TaskEnd) -> Result<()> {
        let (id, result, summary) = (task.to_owned(), end.result, end.summary.clone());
        self.planner.with(move |plan| move_task(plan, &id, result, &summary)).await?;
        match result {
            TaskResult::Parked => drop(self.parked.insert(task.into())),
            TaskResult::Failed => self.failures_in_a_row += 1,
            _ => self.failures_in_a_row = 0,
        }
        if self.failures_in_a_row >= BREAKER {
            let message =
                format!("{BREAKER} tasks failed in a row, so the breaker is open. The last: {}", end.summary);
            self.closed = Some(
                Outcome::new(RunResult::NotAccepted, message)
                    .next("Mend the cause, then `umpire tasks retry ID` and `umpire loop`."),
            );
        }
        self.run.record(RunEvent::TaskEnded { task: task.into(), end }).await
    }
}

impl Run {
    /// Takes the work of a task that did not pass out of the tree. The run's result stays.
    async fn put_aside(mut self, outcome: Outcome) -> Result<()> {
        let state = self.state();
        let done = async {
            if state.spec.options.worktree {
                return self.remove_worktree(WorktreeEnd::Discard, None).await;
            }
            self.recover().await?;
            if let Some(first) = state.live_turns().next() {
                self.rewind(first.number, false).await?;
            }
            Ok(())
        };
        let done = done.await;
        self.finish(Outcome { next_step: None, ..outcome }).await;
        done
    }
}

/// Its work was accepted, and only the user can get the commit through.
fn waits_to_commit(state: &RunState) -> bool {
    state.outcome.as_ref().is_some_and(|outcome| outcome.error == Some(crate::ErrorCode::NeedsPerson))
        && state.open_turn().is_some_and(|turn| turn.is_accepted())
}

/// Safe to repeat, and gives way to a move or a removal that the user made meanwhile.
fn move_task(plan: &Plan, id: &str, result: TaskResult, summary: &str) -> umpire_plan::Result<()> {
    let moved = match result {
        TaskResult::Parked => Ok(()),
        TaskResult::Failed => plan.make_move(id, Move::Fail { reason: summary }).and_then(|_| {
            plan.add_task_note(id, &format!("A try failed, and its work was set aside. {summary}")).map(drop)
        }),
        _ => {
            // Committed work must not be done again, even if the task was retried in the meantime.
            if plan.task(id).is_ok_and(|task| task.status == TaskStatus::Pending) {
                plan.make_move(id, Move::Claim)?;
            }
            plan.make_move(id, Move::Complete { duration: None }).map(drop)
        }
    };
    match moved {
        Err(PlanError::IllegalMove { .. } | PlanError::NoTask(_)) => Ok(()),
        moved => moved,
    }
}
