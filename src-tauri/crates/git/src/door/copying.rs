//! Saves files that no checkpoint holds, and puts them back.

use std::{
    fs::{self, File},
    io::{self, BufRead, BufReader, Write},
    path::{Path, PathBuf},
};

use umpire_disk::{link_like, persist, remove, temporary_file};

use super::{Door, Kept};
use crate::{
    Result,
    command::{path_of, text},
    error::at,
    private_folder::create_private,
};

impl Door<'_> {
    /// A new, empty folder for [`Kept`] files.
    pub fn folder_to_keep_in(&self) -> Result<PathBuf> {
        let all = self.repo.store.kept("");
        create_private(&all)?;
        Ok(tempfile::Builder::new().prefix("files-").tempdir_in(&all).map_err(at(all))?.keep())
    }

    /// Saves these files of the working tree as they are.
    pub fn keep(&self, paths: &[String]) -> Result<Option<Kept>> {
        let present = paths.iter().filter(|path| self.repo.root().join(path).symlink_metadata().is_ok());
        self.keep_copies(&present.map(|path| path.clone().into_bytes()).collect::<Vec<_>>())
    }

    pub(super) fn keep_copies(&self, paths: &[Vec<u8>]) -> Result<Option<Kept>> {
        if paths.is_empty() || self.repo.is_scratch {
            return Ok(None);
        }
        let folder = self.folder_to_keep_in()?;
        for path in paths.iter().map(|path| path_of(path)) {
            if let Err(error) = copy_flushed(&self.repo.root().join(&path), &folder.join(&path)) {
                return remove(&folder).and(Err(error)).map_err(at(folder));
            }
        }
        Ok(Some(Kept { folder, files: paths.iter().map(|path| text(path)).collect() }))
    }

    /// Copies kept files into the working tree: all, or `only` these. Returns what they replaced, which is kept in turn.
    pub async fn put_back(&self, folder: &Path, only: &[String]) -> Result<Option<Kept>> {
        let _alone = self.repo.private.lock("door.lock").await?;
        let root = self.repo.root();
        let mut replaced = Vec::new();
        for file in files_within(folder).map_err(at(folder))? {
            let path = file.strip_prefix(folder).unwrap_or(&file);
            if !only.is_empty() && !only.iter().any(|wanted| path.starts_with(wanted)) {
                continue;
            }
            let there =
                path.ancestors().skip(1).filter(|part| is_no_folder(&root.join(part))).last().unwrap_or(path);
            if root.join(there).symlink_metadata().is_ok() && !is_same(&file, &root.join(there)) {
                replaced.push(there.as_os_str().as_encoded_bytes().to_vec());
            }
        }
        replaced.sort();
        replaced.dedup();
        let kept = self.keep_copies(&replaced)?;
        for path in replaced.iter().map(|path| root.join(path_of(path))) {
            remove(&path).map_err(at(path))?;
        }
        if only.is_empty() {
            copy_flushed(folder, root).map_err(at(root))?;
        }
        for path in only {
            copy_flushed(&folder.join(path), &root.join(path)).map_err(at(root))?;
        }
        Ok(kept)
    }

    /// Copies those of the kept files that pass `is_wanted` into the working tree, where nothing has their name.
    pub fn put_where_free(&self, kept: &Kept, is_wanted: impl Fn(&Path) -> bool) -> Result<Vec<String>> {
        let is_free = |file: &&String| {
            self.repo
                .root()
                .join(file)
                .symlink_metadata()
                .is_err_and(|error| error.kind() == io::ErrorKind::NotFound)
        };
        let files: Vec<_> =
            kept.files.iter().filter(is_free).filter(|file| is_wanted(file.as_ref())).cloned().collect();
        for file in &files {
            let target = self.repo.root().join(file);
            copy_flushed(&kept.folder.join(file), &target).map_err(at(&target))?;
        }
        Ok(files)
    }

    /// Puts one file back from its `copy`, or removes it. The caller has saved what is there now.
    pub fn replace_file(&self, target: &Path, copy: Option<&Path>) -> Result<()> {
        copy.map_or_else(|| remove(target), |copy| copy_flushed(copy, target)).map_err(at(target))
    }
}

/// Copies a file, a link or a folder with its modes. Each file appears whole, or not at all.
pub fn copy_flushed(from: &Path, to: &Path) -> io::Result<()> {
    let (found, folder) = (from.symlink_metadata()?, to.parent().unwrap_or(to));
    if found.is_dir() {
        fs::create_dir_all(to)?;
        return fs::read_dir(from)?.try_for_each(|entry| {
            entry.and_then(|entry| copy_flushed(&entry.path(), &to.join(entry.file_name())))
        });
    }
    fs::create_dir_all(folder)?;
    if found.is_symlink() {
        let target = fs::read_link(from)?;
        let link =
            tempfile::Builder::new().prefix(".umpire-").make_in(folder, |at| link_like(from, &target, at));
        persist(link?.into_temp_path(), to)?;
    } else if found.is_file() {
        let mut file = temporary_file(folder)?;
        io::copy(&mut File::open(from)?, file.as_file_mut())?;
        file.as_file().set_permissions(found.permissions())?;
        file.as_file().sync_all()?;
        persist(file.into_temp_path(), to)?;
    }
    flush(folder)
}

/// The file holds its earlier content or all of the new one, also after a power cut.
pub fn write_flushed(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    let mut file = temporary_file(folder)?;
    file.write_all(bytes)?;
    file.as_file().sync_all()?;
    persist(file.into_temp_path(), path)?;
    flush(folder)
}

pub(super) fn flush(path: &Path) -> io::Result<()> {
    // Windows flushes only what is open for writing, which a folder cannot be.
    if cfg!(windows) && path.is_dir() {
        return Ok(());
    }
    File::options().read(true).write(cfg!(windows)).open(path)?.sync_all()
}

/// Whether something is there that git does not take for a folder.
pub(super) fn is_no_folder(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|found| !found.is_dir() && !umpire_disk::is_junction(path))
}

/// Whether two spellings of a path lead to one file or folder.
pub(super) fn is_same_entry(one: &Path, other: &Path) -> bool {
    fs::canonicalize(one).is_ok_and(|one| fs::canonicalize(other).is_ok_and(|other| one == other))
}

/// Links are not followed.
pub(crate) fn files_within(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let entries: Vec<_> = walkdir::WalkDir::new(folder).min_depth(1).into_iter().collect::<Result<_, _>>()?;
    Ok(entries
        .into_iter()
        .filter(|entry| !entry.file_type().is_dir())
        .map(walkdir::DirEntry::into_path)
        .collect())
}

/// Whether two files hold the same bytes, or two links the same target.
pub fn is_same(one: &Path, other: &Path) -> bool {
    let compare = || {
        let (first, second) = (one.symlink_metadata()?, other.symlink_metadata()?);
        if !first.is_file() || !second.is_file() || first.len() != second.len() {
            return Ok(fs::read_link(one)? == fs::read_link(other)?);
        }
        let (mut one, mut other) = (BufReader::new(File::open(one)?), BufReader::new(File::open(other)?));
        loop {
            let (ours, theirs) = (one.fill_buf()?, other.fill_buf()?);
            let count = ours.len().min(theirs.len());
            if count == 0 || ours[..count] != theirs[..count] {
                return io::Result::Ok(ours.is_empty() && theirs.is_empty());
            }
            one.consume(count);
            other.consume(count);
        }
    };
    compare().unwrap_or(false)
}
