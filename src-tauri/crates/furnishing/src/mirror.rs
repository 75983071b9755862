//! Makes one folder a copy of another that leads nowhere back to it.

use std::collections::HashSet;
use std::fs::{self, File, Metadata};
use std::path::{Path, PathBuf};
use std::{io, thread};

use umpire_disk::{link_like, remove};
use umpire_process::CancellationToken;

use crate::error::{FurnishError, Result, at};
use crate::moves::Moves;

const LONGEST_SCRIPT: u64 = 1 << 20;
const MOST_THREADS: usize = 8;

pub struct Mirror<'a> {
    pub moves: &'a Moves,
    pub cancel: &'a CancellationToken,
}

impl Mirror<'_> {
    /// Files of the same size and time are passed over, so a second call is quick.
    pub fn folder(&self, from: &Path, to: &Path) -> Result<()> {
        let mut files = Vec::new();
        self.lay_out(from, to, &mut files)?;
        let threads = thread::available_parallelism().map_or(1, usize::from).min(MOST_THREADS);
        let copy_all =
            |files: &[(PathBuf, PathBuf)]| files.iter().try_for_each(|(from, to)| self.file(from, to));
        thread::scope(|scope| {
            let shares = files.chunks(files.len().div_ceil(threads).max(1));
            let copiers: Vec<_> = shares.map(|share| scope.spawn(move || copy_all(share))).collect();
            copiers
                .into_iter()
                .try_for_each(|copier| copier.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
        })
    }

    /// Makes the folders, removes what the origin lacks, and lists the files.
    fn lay_out(&self, from: &Path, to: &Path, files: &mut Vec<(PathBuf, PathBuf)>) -> Result<()> {
        if !to.symlink_metadata().is_ok_and(|found| found.is_dir()) {
            remove(to).and_then(|()| fs::create_dir_all(to)).map_err(at(from))?;
        }
        let entries: Vec<_> = fs::read_dir(from).map_err(at(from))?.flatten().collect();
        let names: HashSet<_> = entries.iter().map(fs::DirEntry::file_name).collect();
        // First, since a disk may take an old name for a new one that differs by case.
        let mut extras =
            fs::read_dir(to).map_err(at(from))?.flatten().filter(|entry| !names.contains(&entry.file_name()));
        extras.try_for_each(|entry| remove(entry.path())).map_err(at(from))?;
        for entry in entries {
            let name = entry.file_name();
            let is_cache = name == ".cache" || name.to_string_lossy().starts_with(".vite");
            match entry.file_type() {
                _ if is_cache && from.ends_with("node_modules") => {}
                Ok(kind) if kind.is_dir() => self.lay_out(&entry.path(), &to.join(&name), files)?,
                _ => files.push((entry.path(), to.join(&name))),
            }
        }
        Ok(())
    }

    /// A file or a link.
    pub fn file(&self, from: &Path, to: &Path) -> Result<()> {
        if self.cancel.is_cancelled() {
            return Err(FurnishError::Cancelled);
        }
        // A tool at work in the origin may have removed it meanwhile.
        self.copy(from, to).or_else(|error| from.symlink_metadata().map_or(Ok(()), |_| Err(at(from)(error))))
    }

    fn copy(&self, from: &Path, to: &Path) -> io::Result<()> {
        let found = from.symlink_metadata()?;
        if found.is_symlink() {
            let target = self.moves.link(from, &fs::read_link(from)?, to);
            if fs::read_link(to).is_ok_and(|known| known == target) {
                return Ok(());
            }
            return remove(to).and_then(|()| link_like(from, &target, to));
        }
        if !found.is_file() || to.symlink_metadata().is_ok_and(|copy| is_alike(&found, &copy)) {
            return Ok(());
        }
        remove(to)?;
        if let Some(text) = moved_text(from, self.moves) {
            return fs::write(to, text).and_then(|()| fs::set_permissions(to, found.permissions()));
        }
        // This shares the file's blocks where the file system can.
        fs::copy(from, to)?;
        // Python's bytecode and npm's record of the packages hold only while the times do.
        let copy = File::options().read(true).write(cfg!(windows)).open(to);
        copy.map_or(Ok(()), |copy| copy.set_modified(found.modified()?))
    }
}

fn is_alike(one: &Metadata, other: &Metadata) -> bool {
    other.is_file() && one.len() == other.len() && one.modified().ok() == other.modified().ok()
}

/// The new content of a file in which an installer wrote a path into the origin.
pub fn moved_text(file: &Path, moves: &Moves) -> Option<Vec<u8>> {
    let name = file.file_name()?.to_str()?;
    let folder = file.parent()?.file_name()?.to_str()?;
    let holds_paths = matches!(folder, "bin" | ".bin" | "Scripts")
        || folder.ends_with("-packages")
            && (name.ends_with(".pth") || name.ends_with(".egg-link") || name.contains("editable"))
        || matches!(name, "direct_url.json" | ".modules.yaml")
        || name.starts_with(".pnpm-workspace-state");
    if !holds_paths || file.metadata().ok()?.len() > LONGEST_SCRIPT {
        return None;
    }
    let old = fs::read(file).ok()?;
    // pip's launcher for Windows ends in a first line and an archive, which is read from its end.
    let is_launcher = name.ends_with(".exe") && old.windows(5).any(|bytes| bytes == b"\nPK\x03\x04");
    if old.contains(&0) && !is_launcher {
        return None;
    }
    Some(moves.text(&old)).filter(|new| *new != old)
}
