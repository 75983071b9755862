//! A task's run that the user goes on with, in place of its loop. The task follows it all the same.

use futures::future::BoxFuture;
use umpire_plan::TaskStatus;

use super::note_results;
use crate::context::Origin;
use crate::error::Result;
use crate::model::{Outcome, RunState};
use crate::plan::Planner;
use crate::policy::plan::{stays_open, task_end};
use crate::run::Run;
use crate::store::Store;

impl Run {
    /// Reopens a run that offers to go on. A task's run gets its work back, and its task is in progress again.
    pub async fn take_up(store: &Store, run: &str) -> Result<Self> {
        let state = store.state(run).await?;
        let Some((planner, task, _)) = task_of(store, &state).await?.filter(|_| !state.is_live()) else {
            return Self::reopen(store, run, Origin::user(store)).await;
        };
        let run =
            Self::reopen_with(store, run, Origin::user(store), |state| !state.progress.has_passed).await?;
        if !state.progress.has_passed {
            planner.resume_task(&task).await?;
        }
        Ok(Self { is_taken_up: true, ..run })
    }
}

/// `None` unless the run does a task that today's plan has.
pub(crate) async fn task_of(store: &Store, run: &RunState) -> Result<Option<(Planner, String, TaskStatus)>> {
    let Some(terms) = run.spec.options.task.as_ref().filter(|terms| !terms.is_sent_back) else {
        return Ok(None);
    };
    let (planner, id) = (Planner::open(store, &terms.plan_workspace).await?, terms.id.clone());
    let status = planner.with(move |plan| Ok(plan.task(&id).ok().map(|task| task.status))).await?;
    let is_todays = planner.began().await? <= run.started_at;
    Ok(status.filter(|_| is_todays).map(|status| (planner, terms.id.clone(), status)))
}

/// Moves the task as its loop would have, once the run has ended. The outcome then says where the task stands.
pub(in crate::run) fn follow_with_task(
    store: Store,
    run: String,
    mut outcome: Outcome,
) -> BoxFuture<'static, Outcome> {
    Box::pin(async move {
        match move_task(&store, &run, &outcome).await {
            Ok(Some(news)) => outcome.add(&news),
            Ok(None) => {}
            Err(error) => {
                outcome.add(&format!("Its task could not be moved, and `umpire loop` will do that. {error}"))
            }
        }
        outcome
    })
}

async fn move_task(store: &Store, run: &str, outcome: &Outcome) -> Result<Option<String>> {
    let state = store.state(run).await?;
    let Some((planner, task, status)) = task_of(store, &state).await? else { return Ok(None) };
    let end = task_end(&state, outcome);
    if end.commit.is_none() && stays_open(&state, outcome) {
        return planner.resume_task(&task).await.map(|()| None);
    }
    note_results(&planner, &store.home, &state, &end).await?;
    if end.commit.is_none() && state.worktree_end.is_none() {
        Run::reopen(store, run, Origin::user(store)).await?.put_aside(outcome.clone()).await?;
    }
    planner.end_task(&task, &end, Some(&state)).await?;
    let is_news = end.commit.is_some() && status != TaskStatus::Completed;
    Ok(is_news.then(|| format!("The task {task} is completed, and `umpire loop` goes on from there.")))
}
