//! Opens projects, and their working trees.

use std::path::{Path, PathBuf};

use umpire_git::Repo;

use super::Store;
use crate::error::Result;
use crate::home::{existing_folder, short_name};
use crate::model::Project;

/// The end of the ref under which format 1 held a run's checkpoints.
pub(crate) const CHECKPOINTS_REF: &str = "/checkpoints";

impl Store {
    /// The project that holds this folder. All worktrees of a repository are one project.
    pub async fn open_project(&self, folder: &Path) -> Result<Project> {
        let root = umpire_git::project_root(&existing_folder(folder)?).await?;
        self.project_at(&root).await
    }

    /// The most recently opened first.
    pub async fn projects(&self) -> Result<Vec<Project>> {
        self.follow_moves(None).await?;
        self.journal.projects().await
    }

    /// Umpire's own files about one working tree.
    pub(crate) fn tree_folder(&self, project: i64, folder: &Path) -> PathBuf {
        self.home.project_folder(project).join(short_name(folder))
    }

    pub(crate) async fn repo(&self, project: i64, folder: &Path) -> Result<Repo> {
        let store = self.home.project_folder(project).join("store");
        Ok(Repo::open(folder, &self.tree_folder(project, folder).join("git"), &store).await?)
    }

    /// Format 1 held each run's checkpoints in the repository, where a push could take them along.
    pub(crate) async fn move_checkpoints_to_the_store(&self, repo: &Repo) -> Result<()> {
        let mut references = repo.kept_refs(&format!("*{CHECKPOINTS_REF}")).await?;
        references.retain(|reference| reference.rsplit('/').nth(1).is_some_and(|run| self.home.has_run(run)));
        if references.is_empty() {
            return Ok(());
        }
        let trees =
            futures::future::try_join_all(references.iter().map(|reference| repo.tree_of(reference))).await?;
        repo.hold(&trees).await?;
        Ok(repo.door().forget(&references).await?)
    }
}
