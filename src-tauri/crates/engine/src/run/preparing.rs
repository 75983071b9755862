//! Makes a run's own branch or worktree.

use std::path::PathBuf;

use umpire_furnishing::Furnished;

use super::Run;
use crate::model::RunEvent;
use crate::narrator::listed;
use crate::sites::{Sites, carry_files, starting_tree};
use crate::{Error, Result};

impl Run {
    pub(super) fn worktree_root(&self) -> PathBuf {
        self.desk.umpire.home.worktree_folder(self.desk.recorder.project, self.id())
    }

    pub(super) fn sites(&self) -> Sites<'_> {
        Sites {
            umpire: &self.desk.umpire,
            project: self.desk.recorder.project,
            config: &self.config,
            test_command: self.state().spec.test_command.clone().unwrap_or_default(),
            timeout: self.test_timeout(),
            marker: Some(self.id().into()),
            job: &self.job,
            cancel: self.desk.step(),
        }
    }

    /// What the run's worktree was given, as against what was made there.
    pub(super) fn furnished(&self) -> Furnished {
        self.desk.umpire.furnished(self.desk.recorder.project, &self.state().place.folder)
    }

    /// Safe to repeat, since a crash may come between any two of its steps.
    pub(super) async fn prepare(&mut self) -> Result<()> {
        let state = self.state();
        if state.prepared {
            return Ok(());
        }
        self.confirm_configured_commands().await?;
        match &state.place.branch {
            Some(branch) if state.spec.options.worktree => self.make_proved_worktree(branch).await?,
            Some(branch) if self.repo().head().await?.branch.as_ref() != Some(branch) => {
                self.repo().door().create_branch(branch).await?
            }
            _ => {}
        }
        self.record(RunEvent::Prepared).await
    }

    /// Replaces any that an earlier try left, in which nobody has worked yet.
    pub(super) async fn make_worktree(&mut self, branch: &str) -> Result<()> {
        let (workspace, root) = (self.workspace().await?, self.worktree_root());
        let folder = self.state().place.folder.clone();
        if root.exists() {
            workspace.door().remove_worktree(&root).await?;
            workspace.door().delete_branch(branch).await?;
            let _ =
                std::fs::remove_dir_all(self.desk.umpire.tree_folder(self.desk.recorder.project, &folder));
        }
        self.wait_for_origin(&workspace).await?;
        // A landing moves the branch and then the files. A start between the two would see both as edits.
        let no_landing = self.hold_workspace_still().await?;
        let (start, edits) = (workspace.commit_of("HEAD").await?, workspace.uncommitted_edits().await?);
        let tree = starting_tree(&workspace).await?;
        drop(no_landing);
        workspace.add_worktree(&root, Some(branch), &start).await?;
        std::fs::create_dir_all(&folder).map_err(Error::at(&folder))?;
        self.renew_referee().await?;

        let repo = self.repo();
        carry_files(repo, &tree).await?;
        if !edits.is_empty() {
            self.notice(format!(
                "The worktree has a copy of your uncommitted edits, which no commit will hold: {}",
                listed(edits.iter())
            ))
            .await?;
        }
        self.furnish_worktree().await
    }

    /// Gives the worktree, which has its files, what else its tests need. Safe to repeat: it gets only
    /// what it lacks.
    pub(super) async fn furnish_worktree(&mut self) -> Result<()> {
        let state = self.state();
        let folder = &state.place.folder;
        let tree = self.desk.umpire.repo(self.desk.recorder.project, folder).await?.head_tree().await?;
        let copied = self.sites().furnish(folder, &state.spec.workspace, &tree).await?.copied;
        if !copied.is_empty() {
            self.notice(format!("Copied into the worktree: {}", listed(copied.iter()))).await?;
        }
        self.renew_referee().await?;
        let Some(command) = &self.config.worktree.setup else { return Ok(()) };
        self.notice(format!("Setting up: {command}")).await?;
        self.sites().set_up(command, folder, &self.files.path("setup.txt")).await
    }
}
