//! The tries at each task. A task's status follows from its runs, whether the loop or the user finished them.

use std::collections::HashMap;

use umpire_plan::{Move, Plan, PlanError, PlanPhase, TaskStatus};

use super::Planner;
use crate::error::Result;
use crate::model::{RunState, RunSummary, TaskAttempt, TaskEnd, TaskResult};
use crate::policy::plan::{lessons_for_a_retry, stays_open, task_end};

/// Every try at each task. The one that was last worked on comes last.
pub(crate) type Attempts = HashMap<String, Vec<TaskAttempt>>;

impl Planner {
    pub(crate) async fn attempts(&self, loops: &[RunState], runs: &[RunSummary]) -> Result<Attempts> {
        let mut by_task = Attempts::new();
        for (mut attempt, later) in self.with_later_news(loops, runs).await? {
            match later.as_ref().map(|run| (run, run.outcome.as_ref())) {
                Some((run, Some(outcome))) if attempt.end.is_some() || !stays_open(run, outcome) => {
                    (attempt.ended_at, attempt.end) = (Some(run.updated_at), Some(task_end(run, outcome)));
                }
                Some((run, None)) if !run.progress.has_passed => {
                    (attempt.ended_at, attempt.end) = (None, None)
                }
                _ => {}
            }
            by_task.entry(attempt.task.clone()).or_default().push(attempt);
        }
        for tries in by_task.values_mut() {
            tries.sort_by_key(|attempt| attempt.ended_at.unwrap_or(i64::MAX));
        }
        Ok(by_task)
    }

    /// Each try with its run, if that has recorded anything that its loop does not know of.
    async fn with_later_news(
        &self,
        loops: &[RunState],
        runs: &[RunSummary],
    ) -> Result<Vec<(TaskAttempt, Option<RunState>)>> {
        let updated: HashMap<_, _> = runs.iter().map(|run| (&run.id, run.updated_at)).collect();
        let mut tries: Vec<_> =
            loops.iter().flat_map(|state| &state.plan.tasks).map(|attempt| (attempt.clone(), None)).collect();
        // A run that a loop has taken over is in two tries, and the later one has its news.
        let mut seen = std::collections::HashSet::new();
        for (attempt, later) in tries.iter_mut().rev() {
            let Some(run) = attempt.run.as_ref().filter(|run| seen.insert(run.to_string())) else { continue };
            if updated.get(run).is_some_and(|at| Some(*at) > attempt.ended_at) {
                *later = Some(self.store.state(run).await?);
            }
        }
        Ok(tries)
    }

    /// Each unfinished task whose run the user has gone on with, and that run. A new one would do its work again.
    pub(crate) async fn taken_up(&self) -> Result<Vec<(String, String)>> {
        let runs = self.store.runs(self.project).await?;
        let (tries, graph) = (
            self.with_later_news(&self.loops_among(&runs).await?, &runs).await?,
            self.with(Plan::tasks).await?,
        );
        let has_work_in_place = |(attempt, later): (TaskAttempt, Option<RunState>)| {
            let (run, status) = (later?, graph.tasks.iter().find(|task| task.id == attempt.task)?.status);
            let is_put_aside =
                run.shelf.is_some() || run.worktree_end.is_some_and(|end| end.landing().is_none());
            let has_failed_empty = run.live_turns().next().is_none()
                && run.outcome.as_ref().is_some_and(|end| !stays_open(&run, end));
            // One that has passed is pending only if the user wants it done again.
            let is_open =
                status == TaskStatus::InProgress || status == TaskStatus::Pending && !run.progress.has_passed;
            (attempt.end.is_some() && is_open && !is_put_aside && !has_failed_empty)
                .then_some((attempt.task, run.id))
        };
        Ok(tries.into_iter().filter_map(has_work_in_place).collect())
    }

    /// Puts a task back in progress, since its run goes on.
    pub(crate) async fn resume_task(&self, id: &str) -> Result<()> {
        if self.phase().await? > Some(PlanPhase::Implement) {
            self.implement().await?;
        }
        let id = id.to_owned();
        self.with(move |plan| plan.make_move(&id, Move::Resume).map(drop)).await
    }

    /// Moves a task by the end of its try, and keeps what later ones should know. Safe to repeat.
    pub(crate) async fn end_task(&self, id: &str, end: &TaskEnd, run: Option<&RunState>) -> Result<()> {
        let mut learned: Vec<_> =
            run.iter().flat_map(|run| &run.turns).flat_map(|turn| turn.signals.learned.clone()).collect();
        learned.dedup();
        let (id, end, lessons) =
            (id.to_owned(), end.clone(), run.map(lessons_for_a_retry).unwrap_or_default());
        self.with(move |plan| {
            let notes = plan.project_notes()?.unwrap_or_default();
            let learned = learned.iter().map(|lesson| format!("{id}: {lesson}"));
            learned.filter(|note| !notes.contains(note)).try_for_each(|note| plan.add_project_note(&note))?;
            match move_task(plan, &id, &end, &lessons) {
                // The user has moved or removed it meanwhile.
                Err(PlanError::IllegalMove { .. } | PlanError::NoTask(_)) => Ok(()),
                moved => moved,
            }
        })
        .await
    }
}

fn move_task(plan: &Plan, id: &str, end: &TaskEnd, lessons: &[String]) -> umpire_plan::Result<()> {
    let note = |what: &str| plan.add_task_note(id, [what, &lessons.join(" ")].join(" ").trim_end()).map(drop);
    match end.result {
        TaskResult::Parked if lessons.is_empty() => Ok(()),
        TaskResult::Parked => note("A try was parked, and its work was set aside."),
        TaskResult::Failed => {
            plan.make_move(id, Move::Fail { reason: &end.summary })?;
            note(&format!("A try failed, and its work was set aside. {}", end.summary))
        }
        TaskResult::Verified | TaskResult::Review => {
            // Committed work must not be done again, even if the task was failed or retried in the meantime.
            if plan.task(id)?.status != TaskStatus::Completed {
                plan.make_move(id, Move::Resume)?;
            }
            plan.make_move(id, Move::Complete { duration: None }).map(drop)
        }
    }
}
