use std::io;
use std::path::PathBuf;

use umpire_git::GitError;

pub type Result<T, E = FurnishError> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum FurnishError {
    #[error("Stopped.")]
    Cancelled,
    #[error(transparent)]
    Git(#[from] GitError),
    #[error("{} cannot be copied: {source}.", path.display())]
    Io { path: PathBuf, source: io::Error },
}

pub(crate) fn at(path: impl Into<PathBuf>) -> impl FnOnce(io::Error) -> FurnishError {
    move |source| FurnishError::Io { path: path.into(), source }
}
