use std::io;
use std::path::{Path, PathBuf};

use serde::Serialize;

pub type Result<T, E = PlanError> = std::result::Result<T, E>;

/// One rule that a task document breaks.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Violation {
    pub field: &'static str,
    pub reason: String,
}

#[derive(Debug, thiserror::Error)]
pub enum PlanError {
    #[error("{}: {source}", path.display())]
    Io { path: PathBuf, source: io::Error },
    #[error("{}: {source}. Correct the file and try again.", path.display())]
    Json { path: PathBuf, source: serde_json::Error },
}

impl PlanError {
    pub(crate) fn io(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::Io { path: path.to_owned(), source }
    }
}
