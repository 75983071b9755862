//! Fills a checkout of Umpire's own: its files, its submodules, and what its filters need.

use std::{fs, path::Path};

use crate::{
    CommitId, Repo, Result, TreeId,
    command::{Git, records, text},
    error::at,
};

const SUBMODULE_MODE: &str = "160000";
/// What decides how a file is written to disk.
const CONVERSIONS: &str = r"^(filter\.|lfs\.|core\.(autocrlf|eol|symlinks)$)";
/// LFS then leaves a pointer for a file that it cannot get, as the user has one.
const WITHOUT_DOWNLOADS: (&str, &str) = ("GIT_LFS_SKIP_DOWNLOAD_ERRORS", "1");

impl Repo {
    /// Checks `commit` out in `folder`, on a new branch or detached. No hook runs.
    pub async fn add_worktree(&self, folder: &Path, branch: Option<&str>, commit: &CommitId) -> Result<()> {
        let mut add = self.git(&["worktree", "add", "-q", "--no-checkout"]);
        match branch {
            Some(name) => {
                self.check_new_branch(name).await?;
                add = add.args(["--no-track", "-b", name]);
            }
            None => add = add.arg("--detach"),
        }
        let alone = self.lock_worktrees().await?;
        add.arg("--").arg(folder).arg(commit.as_str()).run().await?;
        drop(alone);
        self.fill_worktree(folder).await
    }

    /// Writes the files of a worktree that was added with `--no-checkout`.
    pub(crate) async fn fill_worktree(&self, folder: &Path) -> Result<()> {
        lend_keys(self.root(), folder).await?;
        let (name, value) = WITHOUT_DOWNLOADS;
        Git::new(folder, &["read-tree", "--reset", "-u", "HEAD"]).env(name, value).run().await
    }

    /// Lets the repository in `folder`, which borrows this one's objects, write files as this one does.
    pub async fn lend_filters(&self, folder: &Path) -> Result<()> {
        if self.is_repository() { lend_filters(self.root(), folder).await } else { Ok(()) }
    }

    /// Checks out in `checkout` the submodules that `tree` names, from this working tree's own, so without the
    /// network. One that is there already is moved only if `renew`. Returns their paths, at any depth.
    pub async fn lend_submodules(&self, checkout: &Repo, tree: &TreeId, renew: bool) -> Result<Vec<String>> {
        let entries = checkout.raw_changes(&checkout.empty_tree().await?, tree).await?.into_iter();
        let mut wanted: Vec<_> = entries
            .filter_map(|entry| {
                Some((text(&entry.path), entry.new.filter(|new| new.mode == SUBMODULE_MODE)?.id))
            })
            .collect();
        let mut lent = Vec::new();
        while let Some((path, commit)) = wanted.pop() {
            let (from, to) = (self.root().join(&path), checkout.root().join(&path));
            if !from.join(".git").exists() || to.is_symlink() {
                continue;
            }
            let is_checked_out = to.join(".git").is_file() || to.join(".git/index").exists();
            if renew || !is_checked_out {
                // The user's copy may be older than the commit that names it.
                let find = Git::new(&from, &["rev-parse", "-q", "--verify", &format!("{commit}^{{commit}}")]);
                if find.bytes_if_any().await?.is_none() {
                    continue;
                }
                check_out_submodule(&from, &to, &commit).await?;
            }
            let listing = Git::new(&to, &["ls-files", "-z", "--stage"]).bytes().await?;
            wanted.extend(records(&listing).map(text).filter_map(|entry| {
                let (fields, inner) = entry.strip_prefix(SUBMODULE_MODE)?.split_once('\t')?;
                Some((format!("{path}/{inner}"), fields.split_whitespace().next()?.to_owned()))
            }));
            lent.push(path);
        }
        Ok(lent)
    }
}

/// A repository of its own that reads the user's objects, also those that they fetch later.
async fn check_out_submodule(from: &Path, to: &Path, commit: &str) -> Result<()> {
    let git_dir = to.join(".git");
    if !git_dir.join("index").exists() {
        fs::create_dir_all(to).map_err(at(to))?;
        let format = Git::new(from, &["rev-parse", "--show-object-format"]).line().await?;
        Git::new(to, &["init", "-q", "--template=", "--object-format", &format]).run().await?;
        let theirs = git_folder(from, "--git-common-dir").await?;
        let alternates = git_dir.join("objects/info/alternates");
        fs::write(&alternates, theirs.join("objects").as_os_str().as_encoded_bytes())
            .map_err(at(alternates))?;
        copy_if_there(&theirs.join("shallow"), &git_dir.join("shallow"))?;
        // Builds take their version from the tags.
        let refs = ["for-each-ref", "--format=update %(refname) %(objectname)", "refs/tags"];
        Git::new(to, &["update-ref", "--stdin"]).input(Git::new(from, &refs).bytes().await?).run().await?;
        copy_settings(from, to, r"^remote\..*\.(url|fetch)$").await?;
        lend_filters(from, to).await?;
    }
    let (name, value) = WITHOUT_DOWNLOADS;
    Git::new(to, &["checkout", "-q", "--force", "--detach", commit]).env(name, value).run().await
}

async fn lend_filters(from: &Path, to: &Path) -> Result<()> {
    let (theirs, ours) = (git_folder(from, "--git-common-dir").await?, to.join(".git"));
    if theirs.join("lfs").is_dir() {
        Git::new(to, &["config", "lfs.storage"]).arg(theirs.join("lfs")).run().await?;
    }
    copy_settings(from, to, CONVERSIONS).await?;
    for name in ["info/attributes", "info/exclude"] {
        copy_if_there(&theirs.join(name), &ours.join(name))?;
    }
    lend_keys(from, to).await
}

async fn copy_settings(from: &Path, to: &Path, names: &str) -> Result<()> {
    let settings = Git::new(from, &["config", "--local", "--includes", "-z", "--get-regexp", names]);
    for setting in records(&settings.bytes_if_any().await?.unwrap_or_default()).map(text).collect::<Vec<_>>()
    {
        let (name, value) = setting.split_once('\n').unwrap_or((&setting, "true"));
        Git::new(to, &["config", "--replace-all", "--", name, value]).run().await?;
    }
    Ok(())
}

/// git-crypt looks for its keys in each working tree's own git folder.
async fn lend_keys(from: &Path, to: &Path) -> Result<()> {
    let keys = git_folder(from, "--git-dir").await?.join("git-crypt");
    if !keys.is_dir() {
        return Ok(());
    }
    let lent = git_folder(to, "--git-dir").await?.join("git-crypt");
    if lent.symlink_metadata().is_ok() {
        return Ok(());
    }
    // Through a link, `git-crypt lock` leaves no key behind.
    umpire_disk::link_folder(&keys, &lent).map_err(at(lent))
}

async fn git_folder(root: &Path, which: &str) -> Result<std::path::PathBuf> {
    Ok(root.join(Git::new(root, &["rev-parse", which]).line().await?))
}

fn copy_if_there(from: &Path, to: &Path) -> Result<()> {
    if !from.is_file() {
        return Ok(());
    }
    fs::create_dir_all(to.parent().unwrap_or(to)).and_then(|()| fs::copy(from, to)).map(drop).map_err(at(to))
}
