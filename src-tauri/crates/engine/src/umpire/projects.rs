//! Opens projects, and finds out what a new run in one starts from.

use std::path::Path;

use umpire_referee::ProjectConfig;

use super::Umpire;
use crate::error::Result;
use crate::home::existing_folder;
use crate::model::{Project, ProjectFacts};

impl Umpire {
    /// The project that holds this folder. All worktrees of a repository are one project.
    pub async fn open_project(&self, folder: &Path) -> Result<Project> {
        self.store.open_project(folder).await
    }

    /// The most recently opened first.
    pub async fn projects(&self) -> Result<Vec<Project>> {
        self.store.projects().await
    }

    /// Follows each project that was renamed in place, or has moved to around `folder`.
    pub async fn follow_moves(&self, folder: Option<&Path>) -> Result<()> {
        self.store.follow_moves(folder).await
    }

    pub async fn project_facts(&self, folder: &Path) -> Result<ProjectFacts> {
        let folder = existing_folder(folder)?;
        let repo = self.store.repo(self.open_project(&folder).await?.id, &folder).await?;
        let config = ProjectConfig::load(&folder);
        let problem = config.as_ref().err().map(ToString::to_string);
        let config = config.unwrap_or_default();
        Ok(ProjectFacts {
            test_command: config.test.or_else(|| umpire_plan::test_command(&folder)),
            is_repository: repo.is_repository(),
            has_uncommitted_edits: !repo.uncommitted_edits().await?.is_empty(),
            setup_command: config.worktree.setup,
            problem,
        })
    }
}
