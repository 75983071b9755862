//! Before the first turn: makes a run's own branch or worktree, proves that, and takes the baseline.

mod baseline;
mod proof;

use std::sync::Arc;

use super::Workspace;
use crate::context::RunContext;
use crate::error::{Error, Result};
use crate::model::RunEvent;
use crate::sites::{carry_files, starting_tree};
use crate::text::listed;

/// Gets the working tree ready for the first turn.
pub(crate) struct Start<'a> {
    pub(super) run: Arc<RunContext>,
    pub(super) workspace: &'a mut Workspace,
}

impl Start<'_> {
    /// Safe to repeat, since a crash may come between any two of its steps.
    pub async fn prepare(&mut self) -> Result<()> {
        let state = self.run.state();
        if state.prepared {
            return Ok(());
        }
        self.confirm_configured_commands().await?;
        match &state.place.branch {
            Some(branch) if state.spec.options.worktree => self.make_proved_worktree(branch).await?,
            Some(branch) if self.workspace.repo().head().await?.branch.as_ref() != Some(branch) => {
                self.workspace.repo().door().create_branch(branch).await?
            }
            _ => {}
        }
        self.run.record(RunEvent::Prepared).await
    }

    /// Replaces any that an earlier try left, in which nobody has worked yet.
    pub async fn make_worktree(&mut self, branch: &str) -> Result<()> {
        let (workspace, root) = (self.workspace.users_repo().await?, self.workspace.worktree_root());
        let folder = self.run.state().place.folder.clone();
        if root.exists() {
            workspace.door().remove_worktree(&root).await?;
            workspace.door().delete_branch(branch).await?;
            let _ = umpire_disk::remove(self.run.store.tree_folder(self.run.project(), &folder));
        }
        self.workspace.wait_for_origin(&workspace).await?;
        // A landing moves the branch and then the files. A start between the two would see both as edits.
        let no_landing = self.run.hold_workspace_still().await?;
        let (start, edits) = (workspace.commit_of("HEAD").await?, workspace.uncommitted_edits().await?);
        let tree = starting_tree(&workspace).await?;
        drop(no_landing);
        workspace.add_worktree(&root, Some(branch), &start).await?;
        std::fs::create_dir_all(&folder).map_err(Error::at(&folder))?;
        self.workspace.renew_referee().await?;

        let repo = self.workspace.repo();
        carry_files(repo, &tree).await?;
        if !edits.is_empty() {
            self.run
                .notice(format!(
                    "The worktree has a copy of your uncommitted edits, which no commit will hold: {}",
                    listed(edits.iter())
                ))
                .await?;
        }
        self.furnish_worktree().await
    }

    /// Gives the worktree, which has its files, what else its tests need. Safe to repeat: it gets only
    /// what it lacks.
    pub async fn furnish_worktree(&mut self) -> Result<()> {
        let state = self.run.state();
        let folder = &state.place.folder;
        let tree = self.run.store.repo(self.run.project(), folder).await?.head_tree().await?;
        let copied = self.workspace.sites().furnish(folder, &state.spec.workspace, &tree).await?.copied;
        if !copied.is_empty() {
            self.run.notice(format!("Copied into the worktree: {}", listed(copied.iter()))).await?;
        }
        self.workspace.renew_referee().await?;
        let Some(command) = &self.run.config.worktree.setup else { return Ok(()) };
        self.run.notice(format!("Setting up: {command}")).await?;
        self.workspace.sites().set_up(command, folder, &self.run.files.path("setup.txt")).await
    }

    /// A parent run has asked already.
    async fn confirm_configured_commands(&self) -> Result<()> {
        let state = self.run.state();
        let sets_up = state.spec.options.worktree || self.run.outline.is_parent;
        let test = self.run.config.test.iter().filter(|test| Some(*test) == state.spec.test_command.as_ref());
        let commands: Vec<_> =
            test.chain(self.run.config.worktree.setup.iter().filter(|_| sets_up)).cloned().collect();
        if self.run.is_child { Ok(()) } else { self.run.confirm_from_config(commands).await }
    }
}
