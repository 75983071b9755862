//! Keeps submodules at the commits that the working tree names, and saves the commits made in a worktree's.

use std::path::Path;

use super::Door;
use crate::{
    Repo, Result,
    aside::NAMESPACE,
    changes::Change,
    command::{Git, path_of, records, text},
};

impl Door<'_> {
    /// Returns the submodules that stay where they are, since git would not move them.
    pub(super) async fn follow_submodules(&self, changes: &[Change]) -> Vec<String> {
        let mut unmoved = Vec::new();
        for change in changes.iter().filter(|_| !self.repo.is_scratch) {
            let folder = self.repo.root().join(path_of(&change.path));
            let (Some(old), Some(new)) = (&change.old, &change.new) else { continue };
            if !new.is_submodule() || !folder.join(".git").exists() {
                continue;
            }
            let moved = async {
                let holders = Git::new(&folder, &["for-each-ref", "--count=1", "--contains", &old.id]);
                if holders.bytes().await?.is_empty() {
                    Git::new(&folder, &["update-ref", &format!("{NAMESPACE}/left/{}", old.id), &old.id])
                        .run()
                        .await?;
                }
                Git::new(&folder, &["checkout", "-q", "--no-overwrite-ignore", "--detach", &new.id])
                    .run()
                    .await
            };
            unmoved.extend(moved.await.is_err().then(|| text(&change.path)));
        }
        unmoved
    }

    /// Fetches the commits that only `worktree`'s submodules have into this tree's, under `refs/umpire/NAME/`.
    /// Returns the submodules that had some.
    pub async fn fetch_submodule_commits(&self, worktree: &Repo, name: &str) -> Result<Vec<String>> {
        let mut fetched = Vec::new();
        for path in submodules_within(worktree.root()).await? {
            let (theirs, ours) = (worktree.root().join(&path), self.repo.root().join(&path));
            if !ours.join(".git").exists() {
                continue;
            }
            let tips =
                Git::new(&theirs, &["rev-parse", "HEAD", "--branches", "--tags", "--glob=refs/stas[h]"]);
            let tips = text(&tips.bytes().await?);
            let known = Git::new(&ours, &["cat-file", "--batch-check"]).input(tips).bytes().await?;
            let known = text(&known);
            let new: Vec<_> = known.lines().filter_map(|line| line.strip_suffix(" missing")).collect();
            if !new.is_empty() {
                let fetch = [
                    "-c",
                    "protocol.file.allow=always",
                    "-c",
                    "protocol.version=2",
                    "fetch",
                    "-q",
                    "--no-tags",
                ];
                let fetch =
                    Git::new(&ours, &fetch).args(["--no-write-fetch-head", "--no-recurse-submodules", "--"]);
                fetch
                    .arg(&theirs)
                    .args(new.iter().map(|id| format!("{id}:{NAMESPACE}/{name}/{id}")))
                    .run()
                    .await?;
                fetched.push(path);
            }
        }
        Ok(fetched)
    }
}

impl Repo {
    /// The files that are edited inside submodules and, if asked for, those that are untracked there.
    pub async fn uncommitted_in_submodules(&self, with_untracked: bool) -> Result<Vec<String>> {
        let mut files = Vec::new();
        if !self.root().join(".gitmodules").exists() {
            return Ok(files);
        }
        for submodule in submodules_within(self.root()).await? {
            let status = Git::new(
                &self.root().join(&submodule),
                &["status", "--porcelain", "-z", "--no-renames", "--ignore-submodules"],
            );
            let status = status.arg(if with_untracked { "-unormal" } else { "-uno" }).bytes().await?;
            files.extend(records(&status).map(|record| format!("{submodule}/{}", text(&record[3..]))));
        }
        Ok(files)
    }
}

/// Those that are checked out, at any depth, each before the ones inside it.
pub(super) async fn submodules_within(root: &Path) -> Result<Vec<String>> {
    let (mut found, mut unread) = (Vec::new(), vec![String::new()]);
    while let Some(parent) = unread.pop() {
        let listing = Git::new(&root.join(&parent), &["ls-files", "-z", "--stage"]).bytes().await?;
        for entry in records(&listing).filter(|entry| entry.starts_with(b"160000 ")).map(text) {
            let path = format!("{parent}{}", entry.split_once('\t').unwrap_or_default().1);
            if root.join(&path).join(".git").exists() {
                unread.push(format!("{path}/"));
                found.push(path);
            }
        }
    }
    Ok(found)
}
