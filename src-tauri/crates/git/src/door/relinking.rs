//! Joins a worktree to its repository again, after the repository has moved.

use std::{fs, path::Path};

use crate::{
    Result,
    command::{Git, records, text},
    error::at,
};

/// Only the links between the two change. Safe to repeat.
pub async fn relink_worktree(repository: &Path, worktree: &Path) -> Result<()> {
    Git::new(repository, &["worktree", "repair", "--"]).arg(worktree).run().await?;
    let own = git_folder(worktree, "--git-dir").await?;
    if own.join("git-crypt").is_symlink() {
        let (link, keys) =
            (own.join("git-crypt"), git_folder(repository, "--git-dir").await?.join("git-crypt"));
        umpire_disk::remove(&link).and_then(|()| umpire_disk::link_folder(&keys, &link)).map_err(at(link))?;
    }
    let mut submodules = submodules_in(worktree, "").await?;
    while let Some(path) = submodules.pop() {
        let folder = worktree.join(&path);
        if folder.join(".git").is_file() {
            relink_cloned(&folder, &own).await?;
        } else if folder.join(".git/objects/info/alternates").is_file() {
            relink_borrowed(&folder, &repository.join(&path)).await?;
        } else {
            continue;
        }
        submodules.extend(submodules_in(&folder, &format!("{path}/")).await?);
    }
    Ok(())
}

/// `git submodule update` puts a submodule's repository inside the worktree's own git folder.
async fn relink_cloned(folder: &Path, worktrees_own: &Path) -> Result<()> {
    let file = folder.join(".git");
    let link = fs::read_to_string(&file).map_err(at(&file))?;
    let name = worktrees_own.file_name().unwrap_or_default().to_string_lossy();
    let Some((_, inner)) = link.trim_end().split_once(&format!("/worktrees/{name}/modules/")) else {
        return Ok(());
    };
    let git_dir = worktrees_own.join("modules").join(inner);
    let config = Git::new(worktrees_own, &["config", "--file"]).arg(git_dir.join("config"));
    config.arg("core.worktree").arg(folder).run().await?;
    fs::write(&file, format!("gitdir: {}\n", git_dir.display())).map_err(at(file))
}

/// It reads the objects of the user's own copy.
async fn relink_borrowed(folder: &Path, users: &Path) -> Result<()> {
    if !users.join(".git").exists() {
        return Ok(());
    }
    let (theirs, alternates) =
        (git_folder(users, "--git-common-dir").await?, folder.join(".git/objects/info/alternates"));
    fs::write(&alternates, theirs.join("objects").as_os_str().as_encoded_bytes()).map_err(at(alternates))?;
    if theirs.join("lfs").is_dir() {
        Git::new(folder, &["config", "lfs.storage"]).arg(theirs.join("lfs")).run().await?;
    }
    Ok(())
}

async fn submodules_in(folder: &Path, prefix: &str) -> Result<Vec<String>> {
    let listing = Git::new(folder, &["ls-files", "-z", "--stage"]).bytes().await?;
    let entries = records(&listing).filter(|entry| entry.starts_with(b"160000")).map(text);
    Ok(entries.filter_map(|entry| Some(format!("{prefix}{}", entry.split_once('\t')?.1))).collect())
}

async fn git_folder(folder: &Path, which: &str) -> Result<std::path::PathBuf> {
    Ok(folder.join(Git::new(folder, &["rev-parse", which]).line().await?))
}
