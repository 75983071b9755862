//! Opens projects, and finds out what a new run in one starts from.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use umpire_referee::ProjectConfig;

use super::Umpire;
use crate::error::{Error, Result};
use crate::home::existing_folder;
use crate::model::{Project, ProjectFacts};

impl Umpire {
    /// The project that holds this folder. All worktrees of a repository are one project.
    pub async fn open_project(&self, folder: &Path) -> Result<Project> {
        self.store.open_project(folder).await
    }

    /// Those on the list, the most recently opened first.
    pub async fn projects(&self) -> Result<Vec<Project>> {
        let mut projects = self.store.projects().await?;
        projects.retain(Project::is_listed);
        tell_apart(&mut projects);
        Ok(projects)
    }

    /// Takes a project off the list, or puts it back. Its runs and rules stay, and opening it lists it again.
    pub async fn set_listed(&self, project: i64, listed: bool) -> Result<()> {
        if !listed && self.runs(project).await?.iter().any(|run| self.store.is_owned(&run.id)) {
            return Err(Error::invalid_state("A run of this project is in progress.").next("Stop it first."));
        }
        self.store.journal.set_listed(project, listed).await
    }

    /// Runs `git init` in a folder that is in no repository.
    pub async fn make_repository(&self, folder: &Path) -> Result<()> {
        if !self.project_facts(folder).await?.is_repository {
            umpire_git::init(folder).await?;
        }
        Ok(())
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
            test_command: config.test.or_else(|| umpire_runners::test_command(&folder)),
            is_repository: repo.is_repository(),
            has_uncommitted_edits: !repo.uncommitted_edits().await?.is_empty(),
            setup_command: config.worktree.setup,
            problem,
        })
    }
}

/// Projects of one name each get as many of the folders above them as it takes: `api (shop)`.
fn tell_apart(projects: &mut [Project]) {
    let mut namesakes: HashMap<String, Vec<&mut Project>> = HashMap::new();
    for project in projects {
        namesakes.entry(project.name.to_lowercase()).or_default().push(project);
    }
    for group in namesakes.values_mut().filter(|group| group.len() > 1) {
        let parents: Vec<PathBuf> = group.iter().map(|project| project.root.with_file_name("")).collect();
        for (project, parent) in group.iter_mut().zip(&parents) {
            let parts: Vec<_> = parent.components().collect();
            let mut endings = (0..parts.len()).rev().map(|start| PathBuf::from_iter(&parts[start..]));
            let own = endings
                .find(|ending| parents.iter().all(|other| other == parent || !other.ends_with(ending)));
            project.name = format!("{} ({})", project.name, own.as_ref().unwrap_or(parent).display());
        }
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn projects_of_one_name_are_told_apart_by_as_little_as_it_takes() {
        let mut projects = ["/shop/api", "/a/v2/api", "/b/v2/API", "/api", "/shop/web"].map(|root| {
            let name = root.rsplit('/').next().unwrap().into();
            Project { id: 0, root: root.into(), name, opened_at: 0, is_missing: false }
        });
        tell_apart(&mut projects);
        let names = projects.map(|project| project.name);
        assert_eq!(names, ["api (shop)", "api (a/v2)", "API (b/v2)", "api (/)", "web"]);
    }
}
