use std::{io, path::PathBuf};

use umpire_process::SpawnError;

pub type Result<T, E = GitError> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum GitError {
    #[error(transparent)]
    Spawn(#[from] SpawnError),
    #[error("`git {command}` failed: {message}")]
    Failed { command: String, message: String },
    #[error("Git does not know the revision `{0}`.")]
    UnknownRevision(String),
    #[error("`{0}` is not a valid branch name.")]
    InvalidBranch(String),
    #[error("The branch `{0}` exists already.")]
    BranchExists(String),
    #[error("Git does not know who you are, so it cannot commit.")]
    NoIdentity,
    #[error("`git {0}` did not finish in time. The hook may be waiting for input.")]
    TimedOut(String),
    #[error("The folder of git's hooks, {}, has gone, so a commit would skip them.", .0.display())]
    HooksGone(PathBuf),
    #[error("A commit cannot be signed. {cause}")]
    Unsigned { cause: String, remedy: String },
    #[error("The branch was moved or switched meanwhile, so Umpire has left it as it is.")]
    BranchMoved,
    #[error("These files of yours are in the way: {}.", .0.join(", "))]
    InTheWay(Vec<String>),
    #[error("Stopped.")]
    Cancelled,
    #[error("{}: {source}", path.display())]
    Io { path: PathBuf, source: io::Error },
}

pub(crate) fn at(path: impl Into<PathBuf>) -> impl FnOnce(io::Error) -> GitError {
    move |source| GitError::Io { path: path.into(), source }
}
