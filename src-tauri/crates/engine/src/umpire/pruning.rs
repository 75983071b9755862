//! Deletes old runs, on request only.

use serde::Serialize;
use umpire_git::Repo;

use super::Umpire;
use crate::error::{Error, Result};
use crate::model::{RunState, RunStatus, RunSummary, now};
use crate::store::CHECKPOINTS_REF;
use crate::text::listed;

const DAY_MILLIS: i64 = 24 * 60 * 60 * 1000;

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Prunable {
    #[serde(flatten)]
    pub run: RunSummary,
    /// The work of which it may have the only copy.
    pub set_aside: Vec<String>,
}

impl Umpire {
    /// Finished runs that ended that long ago. One whose worktree is still there is not among them,
    /// nor one whose parent may yet go on with it, nor one that the review of a plan still reads.
    pub async fn prunable(&self, project: i64, days: u32) -> Result<Vec<Prunable>> {
        let runs = self.runs(project).await?;
        let is_old = |run: &RunSummary| {
            run.status == RunStatus::Finished
                && run.updated_at <= now() - i64::from(days) * DAY_MILLIS
                && !self.store.home.worktree_folder(project, &run.id).exists()
        };
        let parent = |run: &RunSummary| runs.iter().find(|other| Some(&other.id) == run.parent.as_ref());
        let holds_one_back = |run: &RunSummary| {
            run.kind == "race"
                && runs.iter().any(|child| child.parent.as_ref() == Some(&run.id) && !is_old(child))
        };
        let is_spare = |run: &RunSummary| is_old(run) && !holds_one_back(run);
        let mut prunable = Vec::new();
        for run in runs.iter().filter(|run| is_spare(run) && parent(run).is_none_or(is_spare)) {
            let state = self.store.state(&run.id).await?;
            if !crate::review::is_of_open_plan(&self.store, &state).await {
                prunable
                    .push(Prunable { set_aside: self.only_copies(project, &state).await?, run: run.clone() });
            }
        }
        Ok(prunable)
    }

    async fn only_copies(&self, project: i64, state: &RunState) -> Result<Vec<String>> {
        let asides = state
            .set_aside
            .iter()
            .map(|aside| format!("{}: {}", aside.reference, listed(aside.files.iter())));
        let mut found: Vec<_> = asides.collect();
        let Some(repo) = self.workspace_of(project, state).await? else { return Ok(found) };
        for reference in repo.kept_refs(&format!("{}/", state.id)).await? {
            // A squash has all that its commits had.
            let is_spare = reference.contains("/squashed-")
                || reference.ends_with(CHECKPOINTS_REF)
                || state.set_aside.iter().any(|aside| aside.reference == reference);
            if !is_spare && !repo.is_on_a_branch(&reference).await? {
                found.push(format!("{reference}: commits that no branch has"));
            }
        }
        Ok(found)
    }

    async fn workspace_of(&self, project: i64, state: &RunState) -> Result<Option<Repo>> {
        // A task's workspace may have been its loop's worktree.
        let root =
            self.projects().await?.into_iter().find(|known| known.id == project).map(|known| known.root);
        match root.into_iter().chain([state.spec.workspace.clone()]).find(|folder| folder.is_dir()) {
            Some(folder) => self.store.repo(project, &folder).await.map(Some),
            None => Ok(None),
        }
    }

    /// Their journals, their files, their refs, what they set aside, and the checkpoints that only they needed.
    pub async fn delete_runs(&self, project: i64, runs: &[&str]) -> Result<()> {
        self.ensure_not_a_player("delete a run").await?;
        let mut workspace = None;
        for run in runs {
            let state = self.store.state(run).await?;
            let lock = self.store.home.run_lock(&state.id).take().await?;
            let lock = lock.ok_or_else(|| Error::invalid_state(format!("Run {} is running.", state.id)))?;
            drop(workspace);
            workspace = self.workspace_of(project, &state).await?;
            if let Some(repo) = &workspace {
                repo.door().forget(&repo.kept_refs(&format!("{}/", state.id)).await?).await?;
                state
                    .set_aside
                    .iter()
                    .flat_map(|aside| &aside.folder)
                    .try_for_each(|folder| repo.door().delete_kept(folder))?;
            }
            self.store.journal.delete_run(&state.id).await?;
            drop(lock);
            if state.worktree_end.is_some() {
                // Windows may have held on to some of it.
                let _ = umpire_disk::remove(self.store.home.worktree_folder(project, &state.id));
            }
            let folder = self.store.home.run_folder(&state.id);
            umpire_disk::remove(&folder).map_err(Error::at(&folder))?;
        }
        match workspace {
            Some(repo) => self.drop_unneeded_checkpoints(project, &repo).await,
            None => Ok(()),
        }
    }

    /// Only while every run is at rest, since an unfinished step needs trees that no event names yet.
    async fn drop_unneeded_checkpoints(&self, project: i64, repo: &Repo) -> Result<()> {
        let mut needed = Vec::new();
        for run in self.runs(project).await? {
            let state = self.store.state(&run.id).await?;
            let is_at_rest =
                state.status == RunStatus::Finished && state.open_turn().is_none() && state.undoing.is_none();
            if !is_at_rest || self.store.home.worktree_folder(project, &run.id).exists() {
                return Ok(());
            }
            needed.extend(state.trees().cloned());
        }
        Ok(repo.hold_only(&needed).await?)
    }
}
