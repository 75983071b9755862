//! Makes the one commit that stands for a branch's, with the hooks that `git commit` would run for it.

use std::{fs, io, path::Path};

use crate::{CommitId, Committed, Repo, Result, Supervision, error::at, hooks::Hooks};

impl Repo {
    /// Commits the tree of `HEAD` on `parent`, and moves no branch.
    pub async fn commit_squashed(
        &self,
        parent: &CommitId,
        message: &str,
        run_hooks: bool,
        supervision: &Supervision,
    ) -> Result<Committed> {
        let (tree, settings) = tokio::try_join!(self.head_tree(), self.commit_settings())?;
        let scratch = self.private.scratch()?;
        let (file, git_dir) = (scratch.path().join("COMMIT_EDITMSG"), scratch.path());
        fs::write(&file, message.replace('\0', "")).map_err(at(&file))?;
        stand_in_for(&self.git_dir, &self.common_dir, git_dir).map_err(at(git_dir))?;
        let set_head =
            |commit: &CommitId| fs::write(git_dir.join("HEAD"), format!("{commit}\n")).map_err(at(git_dir));

        set_head(parent)?;
        let hooks =
            Hooks::new(self, run_hooks.then_some(&settings), git_dir, supervision).in_git_dir(git_dir);
        let changes = self.every_change(&self.tree_of(parent.as_str()).await?, &tree).await?;
        if let Some(stopped) = hooks.before_commit(&tree, &changes, &file).await? {
            return Ok(stopped);
        }
        let id = self.write_commit(&tree, vec!["-p", parent.as_str()], &file, &settings, supervision).await?;
        set_head(&id)?;
        hooks.after_commit().await;
        Ok(Committed::Done(id))
    }
}

/// Hooks find what is staged by comparing with `HEAD`. A git folder of their own gives them another
/// `HEAD`, so that the branch need not move before the commit exists.
fn stand_in_for(own: &Path, common: &Path, git_dir: &Path) -> io::Result<()> {
    fs::write(git_dir.join("commondir"), format!("{}\n", common.display()))?;
    match fs::copy(own.join("config.worktree"), git_dir.join("config.worktree")) {
        Err(error) if error.kind() != io::ErrorKind::NotFound => Err(error),
        _ => Ok(()),
    }
}
