//! Further working trees of one repository.

use std::path::Path;

use crate::{
    CommitId, Repo, Result,
    command::{records, text},
    error::at,
};

const INCLUDE_FILE: &str = ".worktreeinclude";

impl Repo {
    /// Checks `commit` out in `folder`, on a new branch or detached. No hook runs.
    pub async fn add_worktree(&self, folder: &Path, branch: Option<&str>, commit: &CommitId) -> Result<()> {
        let mut add = self.git(&["worktree", "add", "-q"]);
        match branch {
            Some(name) => {
                self.check_new_branch(name).await?;
                add = add.args(["--no-track", "-b", name]);
            }
            None => add = add.arg("--detach"),
        }
        let _alone = self.lock_worktrees().await?;
        add.arg("--").arg(folder).arg(commit.as_str()).run().await
    }

    /// Removes the folder with all that is in it. Its branch stays.
    pub async fn remove_worktree(&self, folder: &Path) -> Result<()> {
        let _alone = self.lock_worktrees().await?;
        let removed = self.git(&["worktree", "remove", "--force", "--"]).arg(folder).run().await;
        if folder.exists() { removed } else { Ok(()) }
    }

    /// Copies the untracked files that `.worktreeinclude` or `patterns` name, in the syntax of
    /// `.gitignore`, into another working tree. Returns their paths.
    pub async fn copy_untracked(&self, patterns: &[String], to: &Path) -> Result<Vec<String>> {
        let mut rules: Vec<_> = patterns.iter().map(|pattern| format!("--exclude={pattern}")).collect();
        if self.root().join(INCLUDE_FILE).is_file() {
            rules.push(format!("--exclude-from={INCLUDE_FILE}"));
        }
        if rules.is_empty() {
            return Ok(Vec::new());
        }
        let output = self.git(&["ls-files", "-z", "--others", "--ignored"]).args(rules).bytes().await?;
        let mut paths: Vec<_> = records(&output).map(text).collect();
        paths.retain(|path| !path.ends_with('/') && !is_beyond_link(to, path));
        for path in &paths {
            let target = to.join(path);
            copy_entry(&self.root().join(path), &target).map_err(at(target))?;
        }
        Ok(paths)
    }

    /// Git reads the files of every worktree when it adds one, and fails on one that is half made.
    async fn lock_worktrees(&self) -> Result<std::fs::File> {
        let common = self.git(&["rev-parse", "--git-common-dir"]).line().await?;
        let path = self.root().join(common).join("umpire-worktrees");
        let file = std::fs::File::create(&path).map_err(at(&path))?;
        let locked = tokio::task::spawn_blocking(move || file.lock().map(|()| file)).await;
        locked.map_err(std::io::Error::other).flatten().map_err(at(path))
    }
}

/// The tree that is checked out in `root` may have a link where the user has a folder.
fn is_beyond_link(root: &Path, path: &str) -> bool {
    path.match_indices('/').any(|(end, _)| root.join(&path[..end]).is_symlink())
}

/// A symbolic link stays a link, so nothing outside the project is read.
fn copy_entry(from: &Path, to: &Path) -> std::io::Result<()> {
    if to.symlink_metadata().is_ok() {
        return Ok(());
    }
    if let Some(folder) = to.parent() {
        std::fs::create_dir_all(folder)?;
    }
    match std::fs::read_link(from) {
        #[cfg(unix)]
        Ok(target) => std::os::unix::fs::symlink(target, to),
        #[cfg(windows)]
        Ok(target) if from.is_dir() => std::os::windows::fs::symlink_dir(target, to),
        #[cfg(windows)]
        Ok(target) => std::os::windows::fs::symlink_file(target, to),
        Err(_) => std::fs::copy(from, to).map(drop),
    }
}
