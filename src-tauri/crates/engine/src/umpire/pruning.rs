//! Deletes old runs, on request only.

use super::Umpire;
use crate::model::{RunStatus, RunSummary, now};
use crate::{Error, Result};

const DAY_MILLIS: i64 = 24 * 60 * 60 * 1000;

impl Umpire {
    /// Finished runs that ended that long ago. One whose worktree is still there is not among them,
    /// nor one whose parent may yet go on with it.
    pub async fn prunable(&self, project: i64, days: u32) -> Result<Vec<RunSummary>> {
        let runs = self.runs(project).await?;
        let is_old = |run: &RunSummary| {
            run.status == RunStatus::Finished
                && run.updated_at <= now() - i64::from(days) * DAY_MILLIS
                && !self.home.worktree_folder(project, &run.id).exists()
        };
        let parent = |run: &RunSummary| runs.iter().find(|other| Some(&other.id) == run.parent.as_ref());
        Ok(runs.iter().filter(|run| is_old(run) && parent(run).is_none_or(is_old)).cloned().collect())
    }

    /// Its journal, its files and its refs.
    pub async fn delete_run(&self, run: &str) -> Result<()> {
        self.ensure_not_a_player("delete a run").await?;
        let (project, state) = (self.find_run(run).await?.project, self.state(run).await?);
        let lock = self.home.run_lock(&state.id).take().await?;
        let lock = lock.ok_or_else(|| Error::invalid_state(format!("Run {} is running.", state.id)))?;
        if state.spec.workspace.is_dir() {
            self.repo(project, &state.spec.workspace).await?.forget(&state.id).await?;
        }
        self.journal.delete_run(&state.id).await?;
        drop(lock);
        let folder = self.home.run_folder(&state.id);
        std::fs::remove_dir_all(&folder).map_err(Error::at(&folder))
    }
}
