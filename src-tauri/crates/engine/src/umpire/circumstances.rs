//! Looks up what bears on a run's actions beside its own journal.

use umpire_plan::{Plan, TaskStatus};

use super::Umpire;
use crate::actions::{Circumstances, Scene, TaskFacts, describe};
use crate::error::{ErrorCode, Result};
use crate::home::{existing_folder, tree_root};
use crate::model::{RunAction, RunState, Work};
use crate::plan::Planner;
use crate::run::task_of;

impl Umpire {
    /// With its state in words, and all that can be done with it and its turns.
    pub async fn state(&self, run: &str) -> Result<RunState> {
        Ok(self.scene(run).await?.0)
    }

    /// Gives the run, or the reason why the action is not among those that it offers.
    pub async fn state_allowing(&self, run: &str, action: RunAction) -> Result<RunState> {
        let (state, around) = self.scene(run).await?;
        Scene { state: &state, around: &around }.allow(action)?;
        Ok(state)
    }

    pub(super) async fn scene(&self, run: &str) -> Result<(RunState, Circumstances)> {
        let mut state = self.store.state(run).await?;
        let around = self.circumstances(&state).await?;
        describe(&mut state, &around);
        Ok((state, around))
    }

    pub(super) async fn circumstances(&self, state: &RunState) -> Result<Circumstances> {
        let (run, workspace) = (self.find_run(&state.id).await?, &state.spec.workspace);
        let mut around = Circumstances { parent: run.parent, ..Circumstances::default() };
        if state.is_live() {
            return Ok(around);
        }
        around.missing_workspace = existing_folder(workspace).err();
        around.is_workspace_busy = self.store.home.tree_lock(run.project, tree_root(workspace)).is_held();
        around.has_worktree = self.store.home.worktree_folder(run.project, &run.id).exists();
        for attempt in &state.race.attempts {
            match self.store.state(&attempt.run).await {
                Err(error) if error.code == ErrorCode::NotFound => {}
                found => around.attempts.push(found?),
            }
        }
        // A plan that cannot be read must not hide its runs. Going on with one reports it.
        if let Ok(Some((_, _, status))) = task_of(&self.store, state).await {
            let is_loop_running = self.is_loop_running(run.project, state).await?;
            around.task = Some(TaskFacts { is_loop_running, is_completed: status == TaskStatus::Completed });
        }
        if matches!(state.spec.work, Work::Plan(_))
            && let Ok(planner) = Planner::open(&self.store, workspace).await
        {
            around.is_of_earlier_plan = planner.began().await.is_ok_and(|began| began > state.started_at);
            around.has_no_task_to_play = planner.with(Plan::tasks).await.is_ok_and(|graph| {
                let is_in_progress = graph.tasks.iter().any(|task| task.status == TaskStatus::InProgress);
                !graph.is_complete() && !is_in_progress && graph.ready().is_empty()
            });
        }
        Ok(around)
    }

    async fn is_loop_running(&self, project: i64, task: &RunState) -> Result<bool> {
        let plan = task.spec.options.task.as_ref().map(|terms| &terms.plan_workspace);
        for run in self.store.journal.unfinished_runs().await? {
            if run.project == project
                && run.kind == "plan"
                && self.store.is_owned(&run.id)
                && Some(&self.store.state(&run.id).await?.spec.workspace) == plan
            {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
