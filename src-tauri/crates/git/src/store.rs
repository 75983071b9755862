//! The objects of checkpoints. They live outside the repository, where neither `git gc` nor a push reaches.

use std::{
    collections::HashSet,
    fs::{self, File},
    path::{Path, PathBuf},
};

use crate::{
    Repo, Result, TreeId,
    changes::{Change, parse_raw},
    command::{Git, text},
    error::at,
    private_folder::create_private,
};

/// One serves all working trees of a project.
pub(crate) struct Store {
    folder: PathBuf,
    /// Shared by all who use the store.
    in_use: File,
}

impl Drop for Store {
    /// Closing is not enough while a process that is being started has the file too.
    fn drop(&mut self) {
        let _ = self.in_use.unlock();
    }
}

impl Store {
    pub fn open(folder: &Path) -> Result<Self> {
        create_private(&folder.join("objects").join("pack"))?;
        let (folder, lock) = (dunce::canonicalize(folder).map_err(at(folder))?, folder.join("lock"));
        let in_use = File::options().read(true).append(true).create(true).open(&lock).map_err(at(&lock))?;
        in_use.lock_shared().map_err(at(lock))?;
        Ok(Self { folder, in_use })
    }

    pub fn objects(&self) -> PathBuf {
        self.folder.join("objects")
    }

    /// Where files go that no checkpoint holds.
    pub fn kept(&self, name: &str) -> PathBuf {
        self.folder.join("kept").join(name)
    }
}

impl Repo {
    /// Sees checkpoints and the repository's objects. It must change no ref, and not the user's index.
    pub(crate) fn git_with_store(&self, arguments: &[&str]) -> Git {
        let objects =
            self.common_dir.join("objects").to_string_lossy().replace('\\', r"\\").replace('"', "\\\"");
        let git = self.git(arguments).env("GIT_OBJECT_DIRECTORY", self.store.objects());
        git.env("GIT_ALTERNATE_OBJECT_DIRECTORIES", format!("\"{objects}\""))
    }

    /// Sees only the store. Otherwise git would not write an object that the repository has for now.
    pub(crate) fn git_in_store(&self, arguments: &[&str]) -> Git {
        self.git(arguments).env("GIT_OBJECT_DIRECTORY", self.store.objects()).env("GIT_NO_LAZY_FETCH", "1")
    }

    pub(crate) async fn store_bytes(&self, bytes: Vec<u8>) -> Result<String> {
        self.git_in_store(&["hash-object", "-w", "--stdin"]).input(bytes).line().await
    }

    /// Copies into the store whatever of these trees only the repository has.
    pub async fn hold(&self, trees: impl IntoIterator<Item = &TreeId>) -> Result<()> {
        let stored = ["cat-file", "--batch-all-objects", "--unordered", "--batch-check=%(objectname)"];
        let (needed, stored) = (self.objects_of(trees), self.git_in_store(&stored));
        let (needed, stored) = (text(&needed.bytes().await?), text(&stored.bytes().await?));
        let stored: HashSet<_> = stored.lines().collect();
        let lacking: String =
            needed.split_inclusive('\n').filter(|id| !stored.contains(id.trim_end())).collect();
        if lacking.is_empty() { Ok(()) } else { self.pack(lacking).await.map(drop) }
    }

    /// Drops all that these trees do not need, unless someone else is using the store.
    pub async fn hold_only(&self, trees: impl IntoIterator<Item = &TreeId>) -> Result<()> {
        let (Store { folder, in_use }, needed) = (&*self.store, self.objects_of(trees));
        let mut index = self.index.lock().await;
        let _ = in_use.unlock();
        let swept = async {
            if in_use.try_lock().is_err() {
                return Ok(());
            }
            *index = None;
            let pack = self.pack(text(&needed.bytes().await?)).await?;
            let folders = fs::read_dir(self.store.objects()).map_err(at(folder))?.flatten();
            for file in folders.flat_map(|inner| fs::read_dir(inner.path())).flatten().flatten() {
                if !file.file_name().to_string_lossy().contains(&pack) {
                    umpire_disk::remove_file(file.path()).map_err(at(file.path()))?;
                }
            }
            Ok(())
        };
        let swept = swept.await;
        let _ = in_use.unlock();
        in_use.lock_shared().map_err(at(folder)).and(swept)
    }

    /// A partial clone lacks some, and they are not fetched.
    fn objects_of<'a>(&self, trees: impl IntoIterator<Item = &'a TreeId>) -> Git {
        let list = [
            "rev-list",
            "--objects",
            "--no-object-names",
            "--missing=allow-any",
            "--ignore-missing",
            "--stdin",
        ];
        self.git_with_store(&list)
            .input(trees.into_iter().map(|tree| format!("{tree}\n")).collect::<String>())
    }

    /// Gives the pack's name.
    async fn pack(&self, ids: String) -> Result<String> {
        let pack = self.git_with_store(&["-c", "pack.packSizeLimit=0", "pack-objects", "-q", "--window=0"]);
        pack.arg(self.store.objects().join("pack").join("pack")).input(ids).line().await
    }

    /// Gives the repository what it needs to commit `tree`, beyond the `committed` one. Returns the difference.
    pub(crate) async fn publish(&self, committed: &TreeId, tree: &TreeId) -> Result<Vec<Change>> {
        let diff =
            self.git_with_store(&["diff-tree", "-r", "-t", "-z", "--no-renames", "--ignore-submodules=none"]);
        let mut changes = parse_raw(&diff.args([committed.as_str(), tree.as_str()]).bytes().await?);
        let new = changes.iter().filter_map(|change| change.new.as_ref()).filter(|new| !new.is_submodule());
        self.publish_objects(new.map(|new| new.id.as_str()).chain([tree.as_str()]).collect()).await?;
        changes.retain(|change| !change.old.iter().chain(&change.new).any(|side| side.is_folder()));
        Ok(changes)
    }

    /// A loose object is flushed and never changes, so on one disk a link to it will do.
    fn link_object(&self, id: &str) -> std::io::Result<()> {
        let (objects, (folder, name)) = (self.common_dir.join("objects"), id.split_at(2));
        if fs::create_dir(objects.join(folder)).is_ok() {
            // A repository may be shared with a group.
            fs::set_permissions(objects.join(folder), objects.metadata()?.permissions())?;
        }
        fs::hard_link(self.store.objects().join(folder).join(name), objects.join(folder).join(name))
    }

    pub(crate) async fn publish_objects(&self, mut ids: Vec<&str>) -> Result<()> {
        ids.retain(|id| self.link_object(id).is_err());
        if ids.is_empty() {
            return Ok(());
        }
        let pack = self.git_with_store(&["pack-objects", "-q", "--stdout", "--window=0", "--threads=1"]);
        let pack = pack.input(ids.join("\n") + "\n").bytes().await?;
        self.git(&["unpack-objects", "-q"]).input(pack).run().await
    }
}
