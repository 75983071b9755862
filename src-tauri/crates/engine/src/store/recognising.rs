//! Tells which project a folder is: a known one, one that has moved here, or a new one, as a copy is.

use std::path::Path;

use super::Store;
use super::marks::{Mark, folder_id, runs_named_in};
use crate::collaboration_log::log_path;
use crate::error::Result;
use crate::model::Project;

impl Store {
    pub(super) async fn project_at(&self, root: &Path) -> Result<Project> {
        let mut lock = None;
        loop {
            let (projects, found) = (self.journal.projects().await?, Mark::of(root));
            let known = projects.iter().find(|project| project.root == root);
            let recorded = known.and_then(|project| Mark::recorded(&self.home, project.id));
            if recorded.is_some_and(|mark| (&mark.token, &mark.folder) == (&found.token, &found.folder)) {
                return self.journal.open_project(root).await;
            }
            match lock {
                Some(_) => return self.take_in(root, found, &projects).await,
                // Whoever held it may have done the work.
                None => lock = self.home.projects_lock().take().await?,
            }
        }
    }

    /// Follows each project that was renamed in place, or has moved to around `folder`. Opens no other.
    pub async fn follow_moves(&self, folder: Option<&Path>) -> Result<()> {
        let mut lost = Vec::new();
        for project in self.journal.projects().await? {
            if self.has_left(&project).await? {
                lost.push(project);
            }
        }
        for project in &lost {
            let Some(id) = Mark::recorded(&self.home, project.id).and_then(|mark| mark.folder) else {
                continue;
            };
            let beside = project.root.parent().and_then(|parent| std::fs::read_dir(parent).ok());
            let mut folders = beside
                .into_iter()
                .flatten()
                .flatten()
                .filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
            if let Some(renamed) = folders.find(|entry| folder_id(&entry.path()).as_ref() == Some(&id)) {
                self.project_at(&renamed.path()).await?;
            }
        }
        let folder = folder.filter(|_| !lost.is_empty()).and_then(|folder| dunce::canonicalize(folder).ok());
        for root in folder.iter().flat_map(|folder| folder.ancestors()) {
            if self.mover_to(root, &Mark::of(root), &self.journal.projects().await?).await?.is_some() {
                return self.project_at(root).await.map(drop);
            }
        }
        Ok(())
    }

    async fn take_in(&self, root: &Path, found: Mark, projects: &[Project]) -> Result<Project> {
        let mark_of = |project: &Project| Mark::recorded(&self.home, project.id).unwrap_or_default();
        let mover = self.mover_to(root, &found, projects).await?;
        let mut lender = projects
            .iter()
            .find(|project| found.folder.iter().any(|id| mark_of(project).former.contains(id)));
        if let Some(known) = projects.iter().find(|project| project.root == root)
            && (mover.is_some() || !self.is_in_place(known).await?)
        {
            // Its folder may yet turn up elsewhere. A fresh clone in its place has the same rules.
            self.put_out_of_the_way(known).await?;
            lender = lender.or(Some(known));
        }
        if let Some(mover) = mover {
            self.move_project(mover, root).await?;
        }
        let project = self.journal.open_project(root).await?;
        let is_new = projects.iter().all(|other| other.id != project.id);
        if let Some(lender) = lender.filter(|_| is_new) {
            self.journal.copy_rules(lender.id, project.id).await?;
        }

        let before = mark_of(&project);
        let is_anothers =
            projects.iter().any(|other| other.id != project.id && mark_of(other).has_same_token(&found));
        let mut mark = if found.token.is_none() || is_anothers { found.with_new_token(root) } else { found };
        mark.former = before.former;
        mark.former
            .extend(before.folder.filter(|id| Some(id) != mark.folder.as_ref() && !mark.former.contains(id)));
        // A folder that cannot be marked is still known by its path.
        if let Err(error) = mark.record(&self.home, project.id) {
            tracing::warn!(%error, "the project's mark was not kept");
        }
        Ok(project)
    }

    /// The project that is on record elsewhere, and whose folder this is.
    async fn mover_to<'a>(
        &self,
        root: &Path,
        found: &Mark,
        projects: &'a [Project],
    ) -> Result<Option<&'a Project>> {
        let mark_of = |project: &Project| Mark::recorded(&self.home, project.id).unwrap_or_default();
        let (known, others): (Vec<_>, Vec<_>) = projects.iter().partition(|project| project.root == root);
        // One folder can have two paths.
        let renamed = |project: &&&Project| {
            mark_of(project).is_same_folder(found) && !Mark::of(&project.root).is_same_folder(found)
        };
        if let Some(project) = others.iter().find(renamed) {
            return Ok(Some(project));
        }
        if known
            .iter()
            .any(|project| mark_of(project).is_same_folder(found) || mark_of(project).has_same_token(found))
        {
            return Ok(None);
        }
        let by_token = others.iter().find(|project| mark_of(project).has_same_token(found));
        let original = match by_token {
            None if known.is_empty() => {
                let id = self.journal.projects_of_runs(&runs_named_in(root)).await?.pop();
                others.iter().find(|project| Some(project.id) == id)
            }
            original => original,
        };
        match original {
            Some(project) if self.has_left(project).await? => Ok(Some(project)),
            _ => Ok(None),
        }
    }

    /// A log alone is no project: an earlier Umpire made one at the old path when asked to resume.
    async fn has_left(&self, project: &Project) -> Result<bool> {
        let log = log_path(&project.root);
        let mut entries = std::fs::read_dir(&project.root).into_iter().flatten().flatten();
        let is_only_a_log = log.exists() && entries.all(|entry| log.starts_with(entry.path()));
        Ok(is_only_a_log || !self.is_in_place(project).await?)
    }

    /// Whether the folder at its path may be the project's. With nothing to go by, any folder may.
    async fn is_in_place(&self, project: &Project) -> Result<bool> {
        let root = &project.root;
        if !root.is_dir() {
            return Ok(false);
        }
        let (mark, found) = (Mark::recorded(&self.home, project.id).unwrap_or_default(), Mark::of(root));
        Ok(mark.is_same_folder(&found)
            || mark.has_same_token(&found)
            || mark.folder.is_none() && mark.token.is_none()
            || self.journal.projects_of_runs(&runs_named_in(root)).await?.contains(&project.id))
    }
}
