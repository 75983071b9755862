//! Opens a workspace's plan, and does to its tasks what also concerns their runs.

use std::path::Path;

use umpire_plan::Move;

use super::Umpire;
use crate::error::Result;
use crate::model::{Control, RunSummary, TaskAction, TaskState};
use crate::plan::{Planner, is_overtaken};

impl Umpire {
    pub async fn plan(&self, workspace: &Path) -> Result<Planner> {
        Planner::open(&self.store, workspace).await
    }

    /// Differs whenever the plan's view would, and is cheap to ask for.
    pub async fn plan_stamp(&self, project: i64, workspace: &Path) -> Result<String> {
        Planner::stamp(&self.store, project, workspace).await
    }

    /// Leaves out a plan's runs that fell short, once the plan has moved on without them.
    pub(super) async fn without_overtaken(&self, runs: Vec<RunSummary>) -> Vec<RunSummary> {
        let mut left = Vec::new();
        for run in runs {
            let has_fallen_short = run.outcome.as_ref().is_some_and(|outcome| !outcome.is_success());
            let is_of_plan = has_fallen_short && matches!(&*run.kind, "plan" | "planning");
            let is_gone = is_of_plan && self.store.state(&run.id).await.is_ok_and(|run| is_overtaken(&run));
            left.extend((!is_gone).then_some(run));
        }
        left
    }

    pub async fn retry_task(&self, workspace: &Path, id: String, hint: Option<String>) -> Result<()> {
        self.take_task_over(workspace, &id, TaskAction::Retry).await?.retry(id, hint).await
    }

    /// The task is then for review, since nothing proves it.
    pub async fn mark_task_done(&self, workspace: &Path, id: String) -> Result<()> {
        self.ensure_not_a_player("mark a task as done").await?;
        let planner = self.take_task_over(workspace, &id, TaskAction::MarkDone).await?;
        planner.with(move |plan| plan.make_move(&id, Move::MarkDone).map(drop)).await
    }

    /// Closes the task's run if that has crashed, so that it no longer asks to be resumed.
    async fn take_task_over(&self, workspace: &Path, id: &str, action: TaskAction) -> Result<Planner> {
        let planner = self.plan(workspace).await?;
        let card = planner.offering(id, action).await?;
        if let Some(run) = card.run.filter(|_| card.state == TaskState::Crashed)
            && self.find_run(&run).await?.outcome.is_none()
        {
            self.control(&run, Control::Stop).await?;
        }
        Ok(planner)
    }
}
