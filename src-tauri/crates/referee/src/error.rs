use std::{io, path::PathBuf};

use umpire_git::GitError;
use umpire_process::SpawnError;
use umpire_runners::SuiteError;

use crate::ConfigError;

pub type Result<T, E = RefereeError> = std::result::Result<T, E>;

/// No call could be made. A test that fails or hangs is a call, not an error.
#[derive(Debug, thiserror::Error)]
pub enum RefereeError {
    #[error("Stopped.")]
    Cancelled,
    #[error("The test command `{command}` could not start: {}", excerpt.trim())]
    CouldNotStart { command: String, excerpt: String },
    #[error(transparent)]
    Config(#[from] ConfigError),
    #[error(transparent)]
    Git(#[from] GitError),
    #[error(transparent)]
    Suite(#[from] SuiteError),
    #[error("The scratch checkout cannot run the tests. {0}")]
    Scratch(String),
    #[error("The worktree's tests use {} in place of its own copy, so they would not test the work done there.", .0.display())]
    ForeignCode(PathBuf),
    #[error("{}: {source}", path.display())]
    Io { path: PathBuf, source: io::Error },
}

impl From<SpawnError> for RefereeError {
    fn from(error: SpawnError) -> Self {
        RefereeError::Suite(error.into())
    }
}

pub(crate) fn at(path: impl Into<PathBuf>) -> impl FnOnce(io::Error) -> RefereeError {
    move |source| RefereeError::Io { path: path.into(), source }
}
