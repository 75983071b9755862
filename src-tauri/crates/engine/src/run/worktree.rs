//! A run's own branch or worktree: making it, and taking it away.

use std::path::PathBuf;

use umpire_git::{CommitId, CommitRequest};
use umpire_process::{Capture, Ending, Spawn};

use super::Run;
use crate::model::{Outcome, RunEvent, RunResult, WorktreeEnd};
use crate::narrator::listed;
use crate::{Error, ErrorCode, Result};

pub(super) const CARRIED_EDITS: &str = "Start from uncommitted edits";

impl Run {
    fn worktree_root(&self) -> PathBuf {
        self.desk.umpire.home.worktree_folder(self.desk.recorder.project, self.id())
    }

    /// Safe to repeat, since a crash may come between any two of its steps.
    pub(super) async fn prepare(&mut self) -> Result<()> {
        let state = self.state();
        if state.prepared {
            return Ok(());
        }
        self.confirm_configured_commands().await?;
        match &state.place.branch {
            Some(branch) if state.spec.options.worktree => self.make_worktree(branch).await?,
            Some(branch) if self.repo().head().await?.branch.as_ref() != Some(branch) => {
                self.repo().create_branch(branch).await?
            }
            _ => {}
        }
        self.record(RunEvent::Prepared).await
    }

    async fn make_worktree(&mut self, branch: &str) -> Result<()> {
        let (workspace, root) = (self.workspace().await?, self.worktree_root());
        if root.exists() {
            workspace.remove_worktree(&root).await?;
            workspace.delete_branch(branch).await?;
        }
        // A landing moves the files and then the branch. A start between the two would see both as edits.
        let no_landing = self.hold_workspace_still().await?;
        let (start, edits) = (workspace.commit_of("HEAD").await?, workspace.uncommitted_edits().await?);
        let tree = workspace.snapshot().await?;
        drop(no_landing);
        workspace.add_worktree(&root, Some(branch), &start).await?;
        let copied = workspace.copy_untracked(&self.config.worktree.copy, &root).await?;
        let folder = self.state().place.folder.clone();
        std::fs::create_dir_all(&folder).map_err(Error::at(&folder))?;
        self.renew_referee().await?;

        let repo = self.repo();
        let checked_out = self.referee.checkpoint().await?;
        let committed = repo.head_tree().await?;
        repo.restore(&repo.overlay(&checked_out, &committed, &tree).await?).await?;
        if !edits.is_empty() {
            let request = CommitRequest {
                before: &committed,
                after: &repo.with_files(&committed, &tree, &edits).await?,
                message: &format!("{CARRIED_EDITS}\n\nUmpire-Run: {}\n", self.id()),
                run_hooks: false,
                merges: None,
                supervision: &self.supervision(),
            };
            repo.commit(request).await?;
            self.notice(format!(
                "The branch starts with your uncommitted edits to {}.",
                listed(edits.iter())
            ))
            .await?;
        }
        if !copied.is_empty() {
            self.notice(format!("Copied into the worktree: {}", listed(copied.iter()))).await?;
        }
        self.run_setup().await
    }

    pub(super) async fn run_setup(&self) -> Result<()> {
        let Some(command) = &self.config.worktree.setup else { return Ok(()) };
        self.notice(format!("Setting up: {command}")).await?;
        let capture = Capture {
            cancel: self.desk.step(),
            ..Capture::new(self.files.path("setup.txt"), self.test_timeout())
        };
        let folder = self.state().place.folder.clone();
        let captured = Spawn::shell(command).cwd(folder).marker(self.id()).capture(capture).await?;
        let how = match captured.ending {
            Ending::Exited(0) => return Ok(()),
            Ending::Cancelled => return Err(Error::interrupted()),
            Ending::TimedOut => "timed out".into(),
            Ending::Exited(code) => format!("exited with {code}"),
        };
        let message = format!(
            "The set-up command `{command}` {how}:\n{}",
            umpire_process::excerpt(captured.excerpt.trim_end(), 2000)
        );
        Err(Error::new(ErrorCode::DependencyNotMet, message)
            .next("Mend `worktree.setup` in umpire.toml, and start again."))
    }

    /// Keep or Discard. The run's result stays what it was.
    pub async fn give_up_worktree(mut self, end: WorktreeEnd) -> Outcome {
        let earlier =
            self.state().outcome.clone().unwrap_or_else(|| Outcome::new(RunResult::Stopped, "Stopped."));
        let outcome = match self.remove_worktree(end, None).await {
            Ok(()) => Outcome { next_step: None, ..earlier },
            Err(error) => error.into(),
        };
        self.finish(outcome).await
    }

    /// Whatever only the worktree held stays under `refs/umpire/`.
    pub(super) async fn remove_worktree(&mut self, end: WorktreeEnd, commit: Option<CommitId>) -> Result<()> {
        self.dismiss_players().await;
        let (workspace, root, state) = (self.workspace().await?, self.worktree_root(), self.state());
        if state.prepared {
            let (repo, head) = (self.repo(), self.repo().commit_of("HEAD").await?);
            let (now, committed) = (self.referee.checkpoint().await?, repo.head_tree().await?);
            // Untracked files that were copied in and never changed are still in the workspace.
            let changed = repo.changed_paths(state.start_tree.as_ref().unwrap_or(&committed), &now).await?;
            self.set_aside(
                &repo.with_files(&now, &committed, &changed).await?,
                "The worktree held this, uncommitted.",
            )
            .await?;
            if end == WorktreeEnd::Discard {
                let kept = repo.keep_commit(&format!("{}/discarded", state.id), &head).await?;
                self.notice(format!("The branch's commits are kept under {kept}.")).await?;
            }
        }
        self.record(RunEvent::WorktreeEnded { end, commit }).await?;
        workspace.remove_worktree(&root).await?;
        if let Some(branch) = state.place.branch.as_ref().filter(|_| end != WorktreeEnd::Keep) {
            workspace.delete_branch(branch).await?;
        }
        let _ = std::fs::remove_dir_all(
            self.desk.umpire.tree_folder(self.desk.recorder.project, &state.place.folder),
        );
        Ok(())
    }
}
