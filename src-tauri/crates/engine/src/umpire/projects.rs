//! Opens projects, and finds out what a new run in one starts from.

use std::path::{Path, PathBuf};

use umpire_git::Repo;
use umpire_referee::ProjectConfig;

use super::Umpire;
use crate::home::short_name;
use crate::model::{Project, ProjectFacts};
use crate::{Error, Result};

/// The folder's real path, or an error that says it is missing.
pub(crate) fn existing_folder(path: &Path) -> Result<PathBuf> {
    dunce::canonicalize(path).ok().filter(|path| path.is_dir()).ok_or_else(|| {
        Error::not_found(format!("The workspace {} is not a folder that exists.", path.display()))
            .next("Check the path, or create the folder. If the project has moved, open it in its new place.")
    })
}

impl Umpire {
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

    pub async fn project_facts(&self, folder: &Path) -> Result<ProjectFacts> {
        let folder = existing_folder(folder)?;
        let repo = self.repo(self.open_project(&folder).await?.id, &folder).await?;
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

    /// Umpire's own files about one working tree.
    pub(crate) fn tree_folder(&self, project: i64, folder: &Path) -> PathBuf {
        self.home.project_folder(project).join(short_name(folder))
    }

    pub(crate) async fn repo(&self, project: i64, folder: &Path) -> Result<Repo> {
        let store = self.home.project_folder(project).join("store");
        Ok(Repo::open(folder, &self.tree_folder(project, folder).join("git"), &store).await?)
    }
}
