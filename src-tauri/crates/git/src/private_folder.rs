//! The folder outside the project that holds a working tree's temporary files.

use std::{
    fs::{self, File},
    path::{Path, PathBuf},
};

use crate::{Result, error::at};

const SCRATCH_PREFIX: &str = "scratch-";

pub(crate) struct PrivateFolder {
    pub path: PathBuf,
    /// Shared by all who use the folder. The system releases it however they end.
    _in_use: File,
}

impl PrivateFolder {
    /// Whoever finds the folder unused removes what a crash left in it.
    pub fn open(path: &Path) -> Result<Self> {
        create_private(path)?;
        let path = dunce::canonicalize(path).map_err(at(path))?;
        let lock = path.join("lock");
        let in_use = File::options().read(true).append(true).create(true).open(&lock).map_err(at(&lock))?;
        if in_use.try_lock().is_ok() {
            remove_scratch_folders(&path);
            let _ = in_use.unlock();
        }
        in_use.lock_shared().map_err(at(&lock))?;
        Ok(Self { path, _in_use: in_use })
    }

    /// Waits until no other holds the lock of that name.
    pub async fn lock(&self, name: &str) -> Result<File> {
        lock(self.path.join(name)).await
    }

    pub fn scratch(&self) -> Result<tempfile::TempDir> {
        tempfile::Builder::new().prefix(SCRATCH_PREFIX).tempdir_in(&self.path).map_err(at(&self.path))
    }
}

pub(crate) async fn lock(path: PathBuf) -> Result<File> {
    let file = File::create(&path).map_err(at(&path))?;
    let locked = tokio::task::spawn_blocking(move || file.lock().map(|()| file)).await;
    locked.map_err(std::io::Error::other).flatten().map_err(at(path))
}

pub(crate) fn create_private(folder: &Path) -> Result<()> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder).map_err(at(folder))
}

fn remove_scratch_folders(folder: &Path) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        if entry.file_name().to_string_lossy().starts_with(SCRATCH_PREFIX)
            && let Err(error) = fs::remove_dir_all(entry.path())
        {
            tracing::warn!(%error, "a scratch folder could not be removed");
        }
    }
}
