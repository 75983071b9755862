//! Snapshots of the working tree, and the way back to one.

use std::{
    collections::{HashMap, HashSet},
    fs::File,
    path::{Path, PathBuf},
    time::SystemTime,
};

use crate::{
    Repo, Result, TreeId,
    changes::Change,
    command::{records, text},
    error::at,
};

/// A larger untracked file stays out of checkpoints, and so no restore touches it.
pub const UNTRACKED_FILE_LIMIT: u64 = 64 << 20;

/// What tools leave behind in a project that has not got round to ignoring it.
const CACHE_FOLDERS: [&str; 5] =
    ["__pycache__", "node_modules", ".pytest_cache", ".mypy_cache", ".ruff_cache"];

/// It lasts from one snapshot to the next, so that git hashes only what changed, and so that
/// ignoring a file later does not hide it.
pub(crate) struct PrivateIndex {
    folder: tempfile::TempDir,
    tree: Option<TreeId>,
    /// Each ignored file and folder, with when it was first seen so.
    ignored: HashMap<String, SystemTime>,
}

impl PrivateIndex {
    fn file(&self) -> PathBuf {
        self.folder.path().join("index")
    }

    /// A file such as `.env` stays out of checkpoints and commits when its ignore rule is removed.
    fn was_ignored(&self, root: &Path, path: &str) -> bool {
        let mut entries = path.match_indices('/').map(|(end, _)| &path[..=end]).chain([path]);
        entries.find_map(|entry| self.ignored.get(entry)).is_some_and(|since| {
            root.join(path)
                .symlink_metadata()
                .and_then(|file| file.modified())
                .is_ok_and(|written| written <= *since)
        })
    }
}

/// How the working tree differs from the private index.
struct OnDisk {
    changed: Vec<Vec<u8>>,
    deleted: Vec<Vec<u8>>,
}

impl Repo {
    /// The tracked files and the untracked ones that are not ignored, as they are on disk.
    pub async fn snapshot(&self) -> Result<TreeId> {
        let mut slot = self.index.lock().await;
        let (index, tree) = self.scan(slot.take()).await?;
        *slot = Some(index);
        Ok(tree)
    }

    /// Makes the working tree match `target`, touching only files that differ between snapshots.
    /// Returns the tree that it replaced, which the caller may want to keep.
    pub async fn restore(&self, target: &TreeId) -> Result<TreeId> {
        let mut slot = self.index.lock().await;
        let (mut index, current) = self.scan(slot.take()).await?;
        let changes = self.raw_changes(&current, target).await?;
        if !changes.is_empty() {
            let file = index.file();
            if changes.iter().any(Change::is_ignore_file) {
                self.spare_ignored(&file, &current, &changes).await?;
            }
            let target = self.with_changes(&current, &changes).await?;
            self.check_out(&target, &file).await?;
            self.unstage(&changes).await?;
            self.forget_sizes(&changes).await?;
            index.tree = Some(target);
        }
        *slot = Some(index);
        Ok(current)
    }

    /// Ignored files and folders. A folder has a closing `/`, and its files are not listed.
    pub async fn ignored(&self) -> Result<Vec<String>> {
        let listing = ["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"];
        let output = self.git(&listing).bytes().await?;
        Ok(records(&output).filter(|path| !self.is_own(path)).map(text).collect())
    }

    /// Those of `paths` that the ignore rules on disk cover.
    pub(crate) async fn ignored_among(&self, paths: Vec<&[u8]>) -> Result<HashSet<Vec<u8>>> {
        if paths.is_empty() {
            return Ok(HashSet::new());
        }
        // The `./` keeps a name that starts with a colon from reading as pathspec magic.
        let check = self.git(&["check-ignore", "--no-index", "-z", "--stdin"]);
        let output = check.paths(paths.iter().map(|path| [b"./", *path].concat())).bytes_if_any().await?;
        Ok(records(&output.unwrap_or_default()).map(|path| path[2..].to_vec()).collect())
    }

    /// Copies the user's index for its record of file times.
    pub(crate) async fn copy_user_index(&self, to: &Path) -> Result<()> {
        let from = self.git_path("index").await?;
        let Ok(mut source) = File::open(&from) else { return Ok(()) };
        let mut copy = File::create(to).map_err(at(to))?;
        std::io::copy(&mut source, &mut copy).map_err(at(to))?;
        // Git rereads the files that are as new as the index, so the copy must not look newer.
        source.metadata().and_then(|metadata| copy.set_modified(metadata.modified()?)).map_err(at(to))
    }

    /// Takes the index by value: if this fails or is dropped midway, the next snapshot starts afresh.
    async fn scan(&self, index: Option<PrivateIndex>) -> Result<(PrivateIndex, TreeId)> {
        let mut index = match index {
            Some(index) => index,
            None => self.new_index().await?,
        };
        let file = index.file();
        let OnDisk { changed, deleted } = self.changed_on_disk(&mut index).await?;
        // `--remove` alone refuses a file whose folder has become a symbolic link.
        for (removal, paths) in [("--force-remove", deleted), ("--remove", changed)] {
            if !paths.is_empty() {
                let update = self.git(&["update-index", "--add", removal, "--replace", "-z", "--stdin"]);
                update.index(&file).paths(paths).run().await?;
                index.tree = None;
            }
        }
        let tree = match index.tree.take() {
            Some(tree) => tree,
            None => TreeId(self.git(&["write-tree"]).index(&file).line().await?),
        };
        index.tree = Some(tree.clone());
        Ok((index, tree))
    }

    async fn new_index(&self) -> Result<PrivateIndex> {
        let index = PrivateIndex { folder: self.private.scratch()?, tree: None, ignored: HashMap::new() };
        let file = index.file();
        self.copy_user_index(&file).await?;
        let listing = self.git(&["ls-files", "-v", "-z"]).index(&file).bytes().await?;
        let (mut own, mut unwatched) = (Vec::new(), Vec::new());
        for (tag, path) in records(&listing).map(|record| (record[0], &record[2..])) {
            if self.is_own(path) {
                own.push(path);
            } else if tag.is_ascii_lowercase() && tag != b's' || tag != b'H' && tag != b'M' && self.has(path)
            {
                // Marked assume-unchanged or skip-worktree. Only a sparse checkout's absent files stay so.
                unwatched.push(path);
            }
        }
        for (flag, paths) in [
            ("--force-remove", &own),
            ("--no-assume-unchanged", &unwatched),
            ("--no-skip-worktree", &unwatched),
        ] {
            if !paths.is_empty() {
                self.git(&["update-index", flag, "-z", "--stdin"]).index(&file).paths(paths).run().await?;
            }
        }
        Ok(index)
    }

    fn has(&self, path: &[u8]) -> bool {
        self.root().join(text(path)).symlink_metadata().is_ok()
    }

    async fn changed_on_disk(&self, private: &mut PrivateIndex) -> Result<OnDisk> {
        let index = &private.file();
        let status = self.git(&["status", "--porcelain", "-z", "--no-renames", "--untracked-files=all"]);
        let status = status.args(["--ignored=matching", "--ignore-submodules=dirty"]).index(index);
        let output = status.bytes().await?;
        let (mut changed, mut deleted) = (Vec::new(), Vec::new());
        for record in records(&output) {
            let &[staged, code, _, ref path @ ..] = record else { continue };
            let name = text(path);
            match code {
                _ if self.is_own(path) => {}
                b' ' => {}
                b'?' if self.is_worth_keeping(&name) && !private.was_ignored(self.root(), &name) => {
                    changed.push(path.to_vec())
                }
                b'!' if (self.kept_if_ignored)(&name) => {
                    changed.extend(self.kept_within(index, &name).await?)
                }
                b'!' => drop(private.ignored.entry(name).or_insert_with(SystemTime::now)),
                b'?' => {}
                // In a conflict the letter tells of one side of the merge, not of the disk.
                b'D' if !matches!(staged, b'U' | b'D') => deleted.push(path.to_vec()),
                _ => changed.push(path.to_vec()),
            }
        }
        Ok(OnDisk { changed, deleted })
    }

    async fn kept_within(&self, index: &Path, ignored: &str) -> Result<Vec<Vec<u8>>> {
        let listing = self.git(&["--literal-pathspecs", "ls-files", "-z", "--others", "--", ignored]);
        let output = listing.index(index).bytes().await?;
        let is_kept = |name: String| (self.kept_if_ignored)(&name) && self.is_worth_keeping(&name);
        Ok(records(&output).filter(|path| is_kept(text(path))).map(<[u8]>::to_vec).collect())
    }

    fn is_worth_keeping(&self, untracked: &str) -> bool {
        let is_nested_repository = untracked.ends_with('/');
        let file = self.root().join(untracked);
        !is_nested_repository
            && !untracked.split('/').any(|part| CACHE_FOLDERS.contains(&part))
            && !self.is_in_cargo_output(untracked)
            && !(self.left_out)(untracked)
            && !file.symlink_metadata().is_ok_and(|metadata| metadata.len() > UNTRACKED_FILE_LIMIT)
    }

    fn is_in_cargo_output(&self, path: &str) -> bool {
        let Some(start) = format!("/{path}").find("/target/") else { return false };
        self.root().join(&path[..start]).join("target/CACHEDIR.TAG").is_file()
    }

    /// A sparse checkout's patterns would delete every file outside them, the user's untracked ones too.
    async fn check_out(&self, tree: &TreeId, index: &Path) -> Result<()> {
        self.git(&["read-tree", "--reset", "-u", "--no-sparse-checkout", tree.as_str()])
            .index(index)
            .run()
            .await
    }

    /// A file that only looks new because an ignore rule was removed must outlive the restore.
    async fn spare_ignored(&self, index: &Path, current: &TreeId, changes: &[Change]) -> Result<()> {
        let rules: Vec<_> = changes.iter().filter(|change| change.is_ignore_file()).cloned().collect();
        let with_rules = self.with_changes(current, &rules).await?;
        self.check_out(&with_rules, index).await?;
        let doomed = changes.iter().filter(|change| change.new.is_none() && !change.is_ignore_file());
        let doomed = doomed.map(|change| change.path.as_slice());
        let doomed = doomed.filter(|path| !(self.kept_if_ignored)(&text(path)));
        let spared = self.ignored_among(doomed.collect()).await?;
        self.git(&["update-index", "--force-remove", "-z", "--stdin"]).index(index).paths(spared).run().await
    }

    /// What a player staged must not linger in the user's index once it has left the working tree.
    async fn unstage(&self, undone: &[Change]) -> Result<()> {
        if !self.is_repository() {
            return Ok(());
        }
        let undone: HashSet<_> = undone.iter().map(|change| (&change.path, &change.old)).collect();
        let staged = self.staged_changes().await?;
        let stale = staged.iter().filter(|change| undone.contains(&(&change.path, &change.new)));
        self.set_user_index(&stale.map(Change::reversed).collect::<Vec<_>>()).await
    }

    /// Converted line endings give a restored file another size than the user's index has on record,
    /// and git then calls it modified without reading it. An entry that is set again has no size.
    async fn forget_sizes(&self, restored: &[Change]) -> Result<()> {
        if !self.is_repository() {
            return Ok(());
        }
        let status = self.tracked_status().await?;
        let modified: HashSet<_> = records(&status)
            .filter(|record| record.get(1) == Some(&b'M'))
            .filter_map(|record| record.get(3..))
            .collect();
        let mut suspects = restored.to_vec();
        suspects.retain(|change| modified.contains(change.path.as_slice()));
        if suspects.is_empty() {
            return Ok(());
        }
        let indexed: HashSet<_> =
            self.unstaged_changes().await?.into_iter().map(|change| (change.path, change.old)).collect();
        suspects.retain(|change| indexed.contains(&(change.path.clone(), change.new.clone())));
        self.set_user_index(&suspects).await
    }
}
