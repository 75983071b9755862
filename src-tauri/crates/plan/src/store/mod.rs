//! The lock on a plan's folder, and changes to it that happen whole or not at all.

mod bounds;
mod change;
#[cfg(test)]
mod tests;

use std::fs::{self, File};
use std::path::{Path, PathBuf};

pub use bounds::stays_inside;
pub(crate) use bounds::{Bounds, descends, read, read_json};
pub(crate) use change::Change;

use crate::error::{PlanError, Result};

/// Holds the lock and the change under way. It ignores itself, so git never shows it.
pub(crate) const PRIVATE: &str = ".umpire";

/// Proof that nobody else is writing. The system drops the lock when its process dies.
pub(crate) struct Reading {
    _lock: Option<File>,
}

/// Proof that nobody else is reading or writing.
pub(crate) struct Writing {
    folder: PathBuf,
    copy: Option<PathBuf>,
    pub reading: Reading,
}

fn lock_path(folder: &Path) -> PathBuf {
    folder.join(PRIVATE).join("lock")
}

pub(crate) fn read_lock(folder: &Path) -> Result<Reading> {
    bounds::check_folder(folder)?;
    let path = lock_path(folder);
    // No lock file means that nothing has written here yet, and a read must not create one.
    let Ok(file) = File::open(&path) else { return Ok(Reading { _lock: None }) };
    file.lock_shared().map_err(PlanError::io(&path))?;
    if !change::was_interrupted(folder) {
        return Ok(Reading { _lock: Some(file) });
    }
    drop(file);
    Ok(write_lock(folder, None)?.reading)
}

pub(crate) fn write_lock(folder: &Path, copy: Option<PathBuf>) -> Result<Writing> {
    bounds::check_folder(folder)?;
    let (private, path) = (folder.join(PRIVATE), lock_path(folder));
    fs::create_dir_all(&private).map_err(PlanError::io(&private))?;
    stays_inside(folder, &path)?;
    let file = File::options().create(true).truncate(false).write(true).open(&path);
    let file = file.map_err(PlanError::io(&path))?;
    file.lock().map_err(PlanError::io(&path))?;
    let ignore = private.join(".gitignore");
    if ignore.symlink_metadata().is_err() {
        fs::write(&ignore, "*\n").map_err(PlanError::io(&ignore))?;
    }
    change::roll_back(folder)?;
    Ok(Writing { folder: folder.to_owned(), copy, reading: Reading { _lock: Some(file) } })
}

impl Writing {
    pub fn change(&self) -> Change<'_> {
        Change::new(&self.folder, self.copy.as_deref())
    }

    /// A change of one file.
    pub fn write(&self, path: &str, text: String) -> Result<()> {
        let mut change = self.change();
        change.write(path, text);
        change.commit()
    }
}
