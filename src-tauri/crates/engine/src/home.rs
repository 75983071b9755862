//! The user's data folder: the journal, each run's files, and the diagnostic log.

use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};

use crate::error::{Error, Result};

/// The data folder, which knows where each of its files lies.
#[derive(Debug, Clone)]
pub struct Home(PathBuf);

impl Home {
    /// `UMPIRE_HOME`, or the system's place for application data.
    pub fn find() -> Result<Self> {
        let chosen = std::env::var_os("UMPIRE_HOME").filter(|path| !path.is_empty()).map(PathBuf::from);
        let usual = || Some(directories::ProjectDirs::from("", "", "Umpire")?.data_local_dir().to_owned());
        let path = chosen.or_else(usual).ok_or_else(|| {
            Error::not_found("This user has no data folder.").next("Set UMPIRE_HOME to a folder for Umpire.")
        })?;
        Self::at(&path)
    }

    pub fn at(path: &Path) -> Result<Self> {
        create_private(path)?;
        Ok(Self(dunce::canonicalize(path).map_err(Error::at(path))?))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    pub(crate) fn database(&self) -> PathBuf {
        self.0.join("umpire.db")
    }

    pub(crate) fn settings(&self) -> PathBuf {
        self.0.join("settings.toml")
    }

    /// The journal keeps its order through a power cut, but by itself not its latest events.
    pub(crate) fn flush_journal(&self) -> Result<()> {
        let log = self.0.join("umpire.db-wal");
        File::options().append(true).open(&log).and_then(|log| log.sync_data()).map_err(Error::at(&log))
    }

    pub(crate) fn run_folder(&self, run: &str) -> PathBuf {
        self.0.join("runs").join(run)
    }

    pub fn has_run(&self, run: &str) -> bool {
        self.run_folder(run).exists()
    }

    pub(crate) fn project_folder(&self, project: i64) -> PathBuf {
        self.0.join("projects").join(project.to_string())
    }

    pub(crate) fn worktrees_folder(&self, project: i64) -> PathBuf {
        self.project_folder(project).join("worktrees")
    }

    pub(crate) fn worktree_folder(&self, project: i64, run: &str) -> PathBuf {
        self.worktrees_folder(project).join(run)
    }

    /// What the user has said about the plans of a workspace, which is given by its real path.
    pub(crate) fn ledger_folder(&self, workspace: &Path) -> PathBuf {
        self.0.join("plans").join(short_name(workspace))
    }

    /// Held while a project is added or moved.
    pub(crate) fn projects_lock(&self) -> LockFile {
        LockFile(self.0.join("projects.lock"))
    }

    /// Held from the test of a merged tree until it has landed.
    pub(crate) fn landing_lock(&self, project: i64) -> LockFile {
        LockFile(self.project_folder(project).join("landing.lock"))
    }

    /// Held while a landing moves the workspace's files and then its branch.
    pub(crate) fn moving_lock(&self, project: i64) -> LockFile {
        LockFile(self.project_folder(project).join("moving.lock"))
    }

    /// Held while dependencies are installed, or copied into a worktree.
    pub(crate) fn dependencies_lock(&self, project: i64) -> LockFile {
        LockFile(self.project_folder(project).join("dependencies.lock"))
    }

    /// Held while the record of a project's reviews changes.
    pub(crate) fn decisions_lock(&self, project: i64) -> LockFile {
        LockFile(self.project_folder(project).join("reviews.lock"))
    }

    pub(crate) fn fresh_checkout_lock(&self, project: i64) -> LockFile {
        LockFile(self.project_folder(project).join("fresh.lock"))
    }

    pub(crate) fn run_lock(&self, run: &str) -> LockFile {
        LockFile(self.run_folder(run).join("lock"))
    }

    /// Held by the run that works in a project's own folder, or in one of its worktrees.
    pub(crate) fn tree_lock(&self, project: i64, tree: &Path) -> LockFile {
        LockFile(self.project_folder(project).join(format!("{}.lock", short_name(tree))))
    }

    /// Shared by the open windows.
    pub(crate) fn window_lock(&self) -> LockFile {
        LockFile(self.0.join("window.lock"))
    }
}

/// The folder's real path, or an error that says it is missing.
pub(crate) fn existing_folder(path: &Path) -> Result<PathBuf> {
    dunce::canonicalize(path).ok().filter(|path| path.is_dir()).ok_or_else(|| {
        Error::not_found(format!("The project {} is not a folder that exists.", path.display()))
            .next("Check the path, or create the folder. If the project has moved, open it in its new place.")
    })
}

/// The top of the working tree that holds the folder, found without starting git.
pub(crate) fn tree_root(folder: &Path) -> &Path {
    folder.ancestors().find(|above| above.join(".git").exists()).unwrap_or(folder)
}

/// A file name that stands for a path.
pub(crate) fn short_name(path: &Path) -> String {
    digest(path.as_os_str().as_encoded_bytes())[..16].into()
}

/// SHA-256, in hexadecimal.
pub(crate) fn digest(bytes: &[u8]) -> String {
    use sha2::Digest;
    sha2::Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}

pub(crate) fn create_private(folder: &Path) -> Result<()> {
    let mut builder = std::fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder).map_err(Error::at(folder))
}

/// An OS lock, which the system releases however its holder dies.
pub(crate) struct LockFile(PathBuf);

impl LockFile {
    fn open(&self) -> Result<File> {
        self.0.parent().map(create_private).transpose()?;
        File::options().append(true).read(true).create(true).open(&self.0).map_err(Error::at(&self.0))
    }

    /// `None` when another holds it.
    pub async fn take(&self) -> Result<Option<File>> {
        let file = self.open()?;
        // `is_held` takes the lock for an instant, so one refusal proves nothing.
        for _ in 0..10 {
            match file.try_lock() {
                Ok(()) => return Ok(Some(file)),
                Err(TryLockError::WouldBlock) => {
                    tokio::time::sleep(std::time::Duration::from_millis(20)).await
                }
                Err(TryLockError::Error(error)) => return Err(Error::at(&self.0)(error)),
            }
        }
        Ok(None)
    }

    pub fn share(&self) -> Result<File> {
        let file = self.open()?;
        file.lock_shared().map_err(Error::at(&self.0))?;
        Ok(file)
    }

    pub fn is_held(&self) -> bool {
        File::open(&self.0).is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }

    pub fn is_shared(&self) -> bool {
        File::open(&self.0).is_ok_and(|file| matches!(file.try_lock(), Err(TryLockError::WouldBlock)))
    }
}
