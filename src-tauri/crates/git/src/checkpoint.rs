//! Snapshots of the working tree.

use std::{
    collections::{HashMap, HashSet},
    fs::{File, Permissions},
    path::{Path, PathBuf},
    time::SystemTime,
};

use crate::{
    PLAN_FOLDER, Repo, Result, TreeId,
    changes::Change,
    command::{path_of, records, text},
    error::at,
    is_same,
    spelling::{Renamed, Spellings},
};

/// A larger untracked file stays out of checkpoints.
pub const UNTRACKED_FILE_LIMIT: u64 = 64 << 20;

const TRIES_AT_A_MOVING_TREE: usize = 3;

/// What tools leave behind in a project that has not got round to ignoring it.
const CACHE_FOLDERS: [&str; 5] =
    ["__pycache__", "node_modules", ".pytest_cache", ".mypy_cache", ".ruff_cache"];

/// Whether a tool makes all that is in this folder again: installed packages, or a cache.
pub fn is_rebuilt(folder: &Path) -> bool {
    folder.file_name().is_some_and(|name| CACHE_FOLDERS.iter().any(|cache| name == *cache))
        || ["pyvenv.cfg", "CACHEDIR.TAG"].iter().any(|mark| folder.join(mark).exists())
}

/// It lasts from one snapshot to the next, so that git hashes only what changed, and so that
/// ignoring a file later does not hide it.
pub(crate) struct PrivateIndex {
    folder: tempfile::TempDir,
    tree: Option<TreeId>,
    /// Each ignored file and folder, with when it was first seen so.
    ignored: HashMap<String, SystemTime>,
    /// What the last snapshot passed over, other than a tool's output. A folder has a closing `/`.
    passed_over: Vec<String>,
    /// Git records only whether a file can be run, which would open a private one to everybody.
    modes: HashMap<Vec<u8>, Permissions>,
    /// Whether the store has every file of the index.
    is_held: bool,
    /// Only where git ignores letter case.
    spellings: Option<Spellings>,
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
        let index = match &mut *slot {
            Some(index) => index,
            None => slot.insert(self.new_index().await?),
        };
        // A file may vanish or change between git's look at it and its reading of it.
        for _ in 0..TRIES_AT_A_MOVING_TREE {
            if let Ok(tree) = self.scan(index).await {
                return Ok(tree);
            }
        }
        self.scan(index).await
    }

    /// The ignored and the very large files, and the nested repositories, at the last snapshot.
    /// A folder has a closing `/`, and its files are not listed.
    pub async fn passed_over(&self) -> Vec<String> {
        self.index.lock().await.iter().flat_map(|index| index.passed_over.clone()).collect()
    }

    /// All that is on disk and neither in a checkpoint taken now nor, for the plan's files, committed.
    pub(crate) async fn beyond_checkpoint(&self) -> Result<Vec<Vec<u8>>> {
        self.snapshot().await?;
        let Some(index) = self.index.lock().await.as_ref().map(PrivateIndex::file) else {
            return Ok(Vec::new());
        };
        let others =
            self.git_with_store(&["ls-files", "-z", "--others", "--directory"]).index(&index).bytes().await?;
        let plan =
            self.git(&["--literal-pathspecs", "ls-files", "-z", "--others", "--modified", "--", PLAN_FOLDER]);
        let plan = plan.arg(format!("{}{PLAN_FOLDER}", self.prefix())).bytes().await?;
        Ok(records(&others)
            .filter(|path| !self.is_own(path))
            .chain(records(&plan))
            .map(<[u8]>::to_vec)
            .collect())
    }

    /// Makes files that the door has written part of later checkpoints, also if they are ignored.
    pub(crate) async fn note_written(&self, changes: &[Change]) -> Result<()> {
        let mut slot = self.index.lock().await;
        let Some(index) = slot.as_mut() else { return Ok(()) };
        (index.tree, index.is_held) = (None, false);
        let update = self.git_with_store(&["update-index", "-z", "--index-info"]);
        update.index(&index.file()).entries(changes).run().await
    }

    pub(crate) async fn private_mode(&self, path: &[u8]) -> Option<Permissions> {
        self.index.lock().await.as_ref()?.modes.get(path).cloned()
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
        let from = self.index_file();
        let Ok(mut source) = File::open(&from) else { return Ok(()) };
        let mut copy = File::create(to).map_err(at(to))?;
        std::io::copy(&mut source, &mut copy).map_err(at(to))?;
        // Git rereads the files that are as new as the index, so the copy must not look newer.
        source.metadata().and_then(|metadata| copy.set_modified(metadata.modified()?)).map_err(at(to))
    }

    async fn scan(&self, index: &mut PrivateIndex) -> Result<TreeId> {
        let (file, is_held) = (index.file(), index.is_held);
        let git = |arguments: &[&str]| {
            if is_held { self.git_in_store(arguments) } else { self.git_with_store(arguments) }.index(&file)
        };
        // Taken out, so that a scan that fails or is dropped midway leaves no stale one.
        let mut known = index.tree.take();
        let OnDisk { changed, deleted } = self.changed_on_disk(index).await?;
        // `--remove` alone refuses a file whose folder has become a symbolic link.
        for (removal, paths) in [("--force-remove", deleted), ("--remove", changed)] {
            if !paths.is_empty() {
                git(&["update-index", "--add", removal, "--replace", "-z", "--stdin"])
                    .paths(paths)
                    .run()
                    .await?;
                known = None;
            }
        }
        let tree = match known {
            Some(tree) => tree,
            None => TreeId(git(&["write-tree", "--missing-ok"]).line().await?),
        };
        if !is_held {
            self.hold([&tree]).await?;
        }
        (index.tree, index.is_held) = (Some(tree.clone()), true);
        Ok(tree)
    }

    async fn new_index(&self) -> Result<PrivateIndex> {
        let folder = self.private.scratch()?;
        let file = folder.path().join("index");
        self.copy_user_index(&file).await?;
        let listing = self.git(&["ls-files", "-v", "-z"]).index(&file);
        let (listing, ignores_case) = tokio::try_join!(listing.bytes(), self.ignores_case())?;
        let index = PrivateIndex {
            folder,
            tree: None,
            ignored: HashMap::new(),
            passed_over: Vec::new(),
            modes: HashMap::new(),
            is_held: false,
            spellings: ignores_case.then(Spellings::default),
        };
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
        let status =
            self.git_with_store(&["status", "--porcelain", "-z", "--no-renames", "--untracked-files=all"]);
        let status = status.args(["--ignored=matching", "--ignore-submodules=dirty"]).index(index);
        let renamed = async {
            let Some(spellings) = &mut private.spellings else { return Ok(Vec::new()) };
            self.renamed_by_case(index, spellings).await
        };
        let (output, renamed) = tokio::try_join!(status.bytes(), renamed)?;
        let (mut changed, mut deleted) = (Vec::new(), Vec::new());
        private.passed_over.clear();
        for record in records(&output) {
            let &[staged, code, _, ref path @ ..] = record else { continue };
            let name = text(path);
            match code {
                _ if self.is_own(path) => {}
                b' ' => {}
                b'?' if self.is_worth_keeping(&name) && !private.was_ignored(self.root(), &name) => changed
                    .push(private.spellings.as_ref().map_or(path.to_vec(), |known| known.as_indexed(path))),
                b'!' if (self.kept_if_ignored)(&name) => {
                    changed.extend(self.kept_within(index, &name).await?);
                    private.passed_over.extend(Some(name).filter(|name| name.ends_with('/')));
                }
                b'!' | b'?' => {
                    private.passed_over.extend((!self.is_tools_output(&name)).then(|| name.clone()));
                    if code == b'!' {
                        private.ignored.entry(name).or_insert_with(SystemTime::now);
                    }
                }
                // In a conflict the letter tells of one side of the merge, not of the disk.
                b'D' if !matches!(staged, b'U' | b'D') => deleted.push(path.to_vec()),
                _ => changed.push(path.to_vec()),
            }
        }
        let on_disk = |path: &[u8]| self.root().join(path_of(path));
        let mut old_names = HashSet::new();
        for Renamed { from, to } in renamed {
            // The setting may be wrong about the disk, which then has both.
            if is_same(&on_disk(&from), &on_disk(&to)) {
                old_names.insert(from);
            }
            changed.push(to);
        }
        changed.retain(|path| !old_names.contains(path));
        deleted.extend(old_names);
        for path in &changed {
            let found = on_disk(path).symlink_metadata().ok().filter(|found| found.is_file());
            private.modes.extend(found.map(|found| (path.clone(), found.permissions())));
        }
        Ok(OnDisk { changed, deleted })
    }

    async fn kept_within(&self, index: &Path, ignored: &str) -> Result<Vec<Vec<u8>>> {
        let listing =
            self.git_with_store(&["--literal-pathspecs", "ls-files", "-z", "--others", "--", ignored]);
        let output = listing.index(index).bytes().await?;
        let is_kept = |name: String| (self.kept_if_ignored)(&name) && self.is_worth_keeping(&name);
        Ok(records(&output).filter(|path| is_kept(text(path))).map(<[u8]>::to_vec).collect())
    }

    fn is_worth_keeping(&self, untracked: &str) -> bool {
        let is_nested_repository = untracked.ends_with('/');
        let file = self.root().join(untracked);
        !is_nested_repository
            && !self.is_tools_output(untracked)
            && !file.symlink_metadata().is_ok_and(|metadata| metadata.len() > UNTRACKED_FILE_LIMIT)
    }

    fn is_tools_output(&self, path: &str) -> bool {
        path.split('/').any(|part| CACHE_FOLDERS.contains(&part))
            || umpire_disk::is_reserved(std::env::consts::OS, path)
            || self.is_in_cargo_output(path)
            || (self.left_out)(path)
    }

    fn is_in_cargo_output(&self, path: &str) -> bool {
        let Some(start) = format!("/{path}").find("/target/") else { return false };
        self.root().join(&path[..start]).join("target/CACHEDIR.TAG").is_file()
    }
}
