//! New files are written whole in a folder beside the old ones, and then renamed into place.

use std::{
    collections::{BTreeSet, HashMap, HashSet},
    fs, io,
    path::{Path, PathBuf},
};

use umpire_disk::{remove, remove_if_empty, rename};

use super::copying::{flush, is_same_entry};
use crate::{
    Repo, Result,
    changes::{Blob, Change, folders_of},
    command::{path_of, text},
    error::at,
    spelling::folded,
};

/// Within the working tree, since a rename cannot leave its disk.
pub(crate) const STAGING_FOLDER: &str = ".umpire-staging/";

pub(super) struct Staging<'a> {
    repo: &'a Repo,
}

impl Drop for Staging<'_> {
    fn drop(&mut self) {
        if let Err(error) = Self::clear(self.repo) {
            tracing::warn!(%error, "the staging folder was not removed");
        }
    }
}

impl<'a> Staging<'a> {
    pub fn clear(repo: &Repo) -> Result<()> {
        let folder = repo.root().join(STAGING_FOLDER.trim_end_matches('/'));
        remove(&folder).map_err(at(folder))
    }

    /// Holds both sides of each change as git would check them out, so that the old one can be compared.
    pub async fn fill(repo: &'a Repo, changes: &[Change]) -> Result<Self> {
        Self::clear(repo)?;
        let (staging, folder) = (Self { repo }, repo.root().join(STAGING_FOLDER));
        fs::create_dir(&folder)
            .and_then(|()| fs::write(folder.join(".gitignore"), "*\n"))
            .map_err(at(&folder))?;
        staging.check_out("new", changes.to_vec()).await?;
        if repo.is_scratch {
            return Ok(staging);
        }
        let on_disk = changes.iter().filter(|change| staging.target(&change.path).is_file());
        staging.check_out("old", on_disk.map(Change::reversed).collect()).await?;
        for change in changes.iter().filter(|change| change.new.as_ref().is_some_and(Blob::is_file)) {
            let private_mode = repo.private_mode(&change.path).await;
            staging.liken(change, private_mode).map_err(at(staging.target(&change.path)))?;
        }
        Ok(staging)
    }

    async fn check_out(&self, side: &str, mut changes: Vec<Change>) -> Result<()> {
        changes.retain(|change| change.new.as_ref().is_some_and(|new| !new.is_submodule()));
        if changes.is_empty() {
            return Ok(());
        }
        let (repo, scratch) = (self.repo, self.repo.private.scratch()?);
        let index = scratch.path().join("index");
        repo.git_with_store(&["update-index", "-z", "--index-info"])
            .index(&index)
            .entries(&changes)
            .run()
            .await?;
        let prefix = format!("--prefix={STAGING_FOLDER}{side}/");
        // Of two names that the disk takes for one, the last wins, as in git's own checkout.
        repo.git_with_store(&["checkout-index", "--all", "--force", &prefix]).index(&index).run().await
    }

    pub fn target(&self, path: &[u8]) -> PathBuf {
        self.repo.root().join(path_of(path))
    }

    pub fn staged(&self, side: &str, path: &[u8]) -> PathBuf {
        self.repo.root().join(STAGING_FOLDER).join(side).join(path_of(path))
    }

    /// Gives a new file the line endings, the permissions and the owner of the one that it replaces.
    fn liken(&self, change: &Change, private_mode: Option<fs::Permissions>) -> io::Result<()> {
        let (target, new) = (self.target(&change.path), self.staged("new", &change.path));
        if let (Ok(on_disk), Ok(old)) = (fs::read(&target), fs::read(self.staged("old", &change.path)))
            && on_disk != old
            && let Some(ending) =
                [&b"\n"[..], b"\r\n"].into_iter().find(|end| with_ending(&old, end) == on_disk)
        {
            fs::write(&new, with_ending(&fs::read(&new)?, ending))?;
        }
        flush(&new)?;
        let earlier = target.symlink_metadata().ok().filter(fs::Metadata::is_file);
        let Some(permissions) = earlier.as_ref().map(fs::Metadata::permissions).or(private_mode) else {
            return Ok(());
        };
        #[cfg(unix)]
        let permissions = {
            use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};
            // Only root may, and only root's files would otherwise have the wrong owner.
            let _ = earlier.map(|earlier| chown(&new, Some(earlier.uid()), Some(earlier.gid())));
            let runs = |blob: &Option<Blob>| blob.as_ref().map(|blob| blob.mode == "100755");
            let mode = permissions.mode();
            fs::Permissions::from_mode(match runs(&change.new) {
                same if same == runs(&change.old) => mode,
                Some(true) => mode | (mode & 0o444) >> 2,
                _ => mode & !0o111,
            })
        };
        fs::set_permissions(&new, permissions)
    }

    /// Files that their checkpoint would not bring back byte for byte: a filter drops some of their
    /// content, or they were saved a moment ago.
    pub fn unlike_checkpoint(&self, changes: &[Change]) -> Vec<Vec<u8>> {
        let differs = |change: &&Change| match (
            fs::read(self.staged("old", &change.path)),
            fs::read(self.target(&change.path)),
        ) {
            (Ok(old), Ok(on_disk)) => {
                old != on_disk && with_ending(&old, b"\n") != with_ending(&on_disk, b"\n")
            }
            _ => false,
        };
        let files = changes.iter().filter(|change| change.old.as_ref().is_some_and(Blob::is_file));
        files.filter(differs).map(|change| change.path.clone()).collect()
    }

    /// A file that only looked new because an ignore rule was missing outlives the rule's return.
    pub async fn put_in_place(self, changes: &[Change], in_the_way: &[Vec<u8>]) -> Result<()> {
        let (written, deleted): (Vec<_>, Vec<_>) = changes.iter().partition(|change| change.new.is_some());
        // In lower case, because some disks take two spellings for one name.
        let files: HashSet<_> = written.iter().map(|change| folded(&change.path)).collect();
        let folders: HashSet<_> =
            written.iter().flat_map(|change| folders_of(&change.path)).map(folded).collect();
        let (first, mut last): (Vec<_>, Vec<_>) = deleted.into_iter().partition(|change: &&Change| {
            change.is_ignore_file()
                || folders.contains(&folded(&change.path))
                || folders_of(&change.path)
                    .chain([&change.path[..]])
                    .any(|path| files.contains(&folded(path)))
        });

        for path in in_the_way {
            remove(self.target(path)).map_err(at(self.target(path)))?;
        }
        for change in &first {
            self.make(change).map_err(at(self.target(&change.path)))?;
        }
        self.respell_folders(&first, &written)?;
        let mut names = HashSet::new();
        for change in &written {
            let is_twin = !names.insert(folded(&change.path));
            if !is_twin || self.staged("new", &change.path).symlink_metadata().is_ok() {
                self.make(change).map_err(at(self.target(&change.path)))?;
            }
        }
        let mut spared = HashSet::new();
        if changes.iter().any(Change::is_ignore_file) && !self.repo.is_scratch {
            let doomed = last.iter().map(|change| change.path.as_slice());
            spared = self
                .repo
                .ignored_among(doomed.filter(|path| !(self.repo.kept_if_ignored)(&text(path))).collect())
                .await?;
        }
        last.retain(|change| !spared.contains(&change.path));
        for change in last {
            self.make(change).map_err(at(self.target(&change.path)))?;
        }
        let touched: BTreeSet<_> = changes
            .iter()
            .filter_map(|change| Some(self.target(&change.path).parent()?.to_owned()))
            .collect();
        for folder in touched.iter().filter(|folder| folder.is_dir() && !self.repo.is_scratch) {
            flush(folder).map_err(at(folder))?;
        }
        Ok(())
    }

    /// A folder that is renamed by case alone keeps its old spelling while it holds an ignored file.
    fn respell_folders(&self, deleted: &[&Change], written: &[&Change]) -> Result<()> {
        let old = deleted.iter().flat_map(|change| folders_of(&change.path));
        let old: HashMap<_, _> = old.map(|folder| (folded(folder), folder)).collect();
        let new: BTreeSet<_> = written.iter().flat_map(|change| folders_of(&change.path)).collect();
        for folder in new {
            let Some(old) = old.get(&folded(folder)).filter(|old| **old != folder) else { continue };
            let (from, to) = (self.target(old), self.target(folder));
            if from.file_name() != to.file_name() && is_same_entry(&from, &to) {
                rename(from, &to).map_err(at(to))?;
            }
        }
        Ok(())
    }

    fn make(&self, change: &Change) -> io::Result<()> {
        let target = self.target(&change.path);
        let is_folder = target.symlink_metadata().is_ok_and(|found| found.is_dir());
        match &change.new {
            Some(new) if new.is_submodule() && is_folder => Ok(()),
            Some(new) if new.is_submodule() => remove(&target).and_then(|()| fs::create_dir_all(&target)),
            Some(_) => {
                // Whatever was in such a folder has been saved or deleted by now.
                if is_folder {
                    remove(&target)?;
                }
                target.parent().map_or(Ok(()), fs::create_dir_all)?;
                rename(self.staged("new", &change.path), &target)
            }
            None => {
                if !is_folder {
                    remove(&target)?;
                }
                let emptied = target.ancestors().skip((!is_folder).into());
                let inside = |folder: &&Path| *folder != self.repo.root() && *folder != self.repo.workspace();
                emptied.take_while(inside).find(|folder| !remove_if_empty(folder));
                Ok(())
            }
        }
    }
}

fn with_ending(bytes: &[u8], ending: &[u8]) -> Vec<u8> {
    let ended = |line: &'_ [u8]| match line.strip_suffix(b"\n") {
        Some(line) => [line.strip_suffix(b"\r").unwrap_or(line), ending].concat(),
        None => line.to_vec(),
    };
    bytes.split_inclusive(|byte| *byte == b'\n').flat_map(ended).collect()
}
