//! Takes a worktree away, once all that only it holds is somewhere else.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use umpire_disk::{is_held, remove, remove_file, rename};

use super::{
    Door, Kept,
    copying::{copy_flushed, flush, is_same, is_same_entry},
    submodules::submodules_within,
};
use crate::{
    CommitId, Repo, Result,
    command::{Git, path_of, records},
    error::at,
    is_rebuilt,
};

impl Door<'_> {
    /// Saves what `worktree` holds beyond its checkpoint, unless this tree has the same, a tool makes
    /// it again, or it is as Umpire put it there. Safe to repeat.
    pub async fn save_leftovers(
        &self,
        worktree: &Repo,
        name: &str,
        is_furnished: impl Fn(&Path) -> bool,
    ) -> Result<Option<Kept>> {
        let (root, folder) = (worktree.root(), self.repo.store.kept(name));
        let mut paths: Vec<_> =
            worktree.beyond_checkpoint().await?.iter().map(|path| path_of(path)).collect();
        for submodule in submodules_within(root).await? {
            let inside = root.join(&submodule);
            if !self.repo.root().join(&submodule).join(".git").exists() {
                make_self_contained(&inside).await?;
                paths.push(submodule.into());
                continue;
            }
            let status = [
                "status",
                "--porcelain",
                "-z",
                "--no-renames",
                "-unormal",
                "--ignored",
                "--ignore-submodules",
            ];
            let status = Git::new(&inside, &status).bytes().await?;
            paths.extend(records(&status).map(|record| Path::new(&submodule).join(path_of(&record[3..]))));
        }
        let mut files = Vec::new();
        for path in paths.into_iter().filter(|path| !is_furnished(path)) {
            self.gather(worktree, path.components().collect(), &mut files).map_err(at(root.join(path)))?;
        }
        files.retain(|path| !is_furnished(path));
        files.sort();
        files.dedup_by(|inner, outer| inner.starts_with(outer));
        for path in &files {
            link_or_copy(&root.join(path), &folder.join(path)).map_err(at(folder.join(path)))?;
        }
        let files: Vec<_> = files.iter().map(|path| path.to_string_lossy().replace('\\', "/")).collect();
        Ok((!files.is_empty()).then_some(Kept { folder, files }))
    }

    fn gather(&self, worktree: &Repo, path: PathBuf, files: &mut Vec<PathBuf>) -> io::Result<()> {
        let there = worktree.root().join(&path);
        let Ok(found) = there.symlink_metadata() else { return Ok(()) };
        if found.is_dir() && is_rebuilt(&there) {
            return Ok(());
        }
        if found.is_dir() && !there.join(".git").exists() {
            return fs::read_dir(there)?
                .try_for_each(|entry| self.gather(worktree, path.join(entry?.file_name()), files));
        }
        let is_only_here = found.is_file()
            && !(worktree.left_out)(&path.to_string_lossy().replace('\\', "/"))
            && !is_same(&there, &self.repo.root().join(&path));
        files.extend((found.is_dir() || is_only_here).then_some(path));
        Ok(())
    }

    /// Removes the folder with all that is in it, or git's record of one that is gone. Its branch stays.
    pub async fn remove_worktree(&self, folder: &Path) -> Result<()> {
        let _alone = self.repo.lock_worktrees().await?;
        // Git refuses a folder that is half removed, and takes one that is gone.
        match remove(folder) {
            Err(error) if is_held(&error) => {
                tracing::warn!(%error, folder = %folder.display(), "some of a worktree's folder stays");
                return self.forget_worktree(folder);
            }
            removed => removed.map_err(at(folder))?,
        }
        let forget = self.repo.git(&["worktree", "remove", "--force", "--force", "--"]);
        forget.arg(folder).output().await.map(drop)
    }

    /// For a folder that Windows keeps, since a terminal, an editor or a build's daemon is still in it.
    fn forget_worktree(&self, folder: &Path) -> Result<()> {
        let records = self.repo.common_dir.join("worktrees");
        for record in fs::read_dir(records).into_iter().flatten().flatten().map(|entry| entry.path()) {
            let link = fs::read_to_string(record.join("gitdir")).unwrap_or_default();
            if record.join(link.trim_end()).parent().is_some_and(|named| is_same_entry(named, folder)) {
                remove(&record).map_err(at(record))?;
            }
        }
        Ok(())
    }

    /// Checks `branch` out again in a folder that was deleted. If the branch is gone too, it starts at `commit`.
    pub async fn restore_worktree(
        &self,
        folder: &Path,
        branch: &str,
        commit: Option<&CommitId>,
    ) -> Result<()> {
        self.remove_worktree(folder).await?;
        let _alone = self.repo.lock_worktrees().await?;
        let add = self.repo.git(&["worktree", "add", "-q", "--no-checkout"]);
        match (self.repo.commit_of(&format!("refs/heads/{branch}")).await, commit) {
            (Err(_), Some(commit)) => {
                add.args(["--no-track", "-b", branch, "--"]).arg(folder).arg(commit.as_str())
            }
            _ => add.arg("--").arg(folder).arg(branch),
        }
        .run()
        .await?;
        self.repo.fill_worktree(folder).await
    }

    pub fn delete_kept(&self, folder: &Path) -> Result<()> {
        if folder.starts_with(self.repo.store.kept("")) { remove(folder).map_err(at(folder)) } else { Ok(()) }
    }
}

/// A submodule's commits lie in the worktree's git folder, which goes with the worktree.
async fn make_self_contained(submodule: &Path) -> Result<()> {
    let inside = submodule.join(".git");
    if inside.is_dir() {
        return Ok(());
    }
    let git_dir = Git::new(submodule, &["rev-parse", "--absolute-git-dir"]).line().await?;
    let draft = submodule.with_extension("umpire-git");
    copy_flushed(git_dir.as_ref(), &draft).map_err(at(&draft))?;
    let config = Git::new(submodule, &["config", "--file"]).arg(draft.join("config"));
    config.args(["--unset", "core.worktree"]).output().await?;
    remove_file(&inside).and_then(|()| rename(&draft, &inside)).map_err(at(inside))
}

/// A hard link takes no room, and the original is about to go.
fn link_or_copy(from: &Path, to: &Path) -> io::Result<()> {
    if from.symlink_metadata()?.is_dir() {
        fs::create_dir_all(to)?;
        let each = |entry: io::Result<fs::DirEntry>| {
            entry.and_then(|entry| link_or_copy(&entry.path(), &to.join(entry.file_name())))
        };
        return fs::read_dir(from)?.try_for_each(each);
    }
    let folder = to.parent().unwrap_or(to);
    fs::create_dir_all(folder)?;
    fs::hard_link(from, to).and_then(|()| flush(folder)).or_else(|_| copy_flushed(from, to))
}
