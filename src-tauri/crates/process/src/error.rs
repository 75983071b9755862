use std::{io, path::PathBuf};

#[derive(Debug, thiserror::Error)]
pub enum SpawnError {
    #[error("`{program}` was not found. Install it, or give its full path. Searched: {searched}")]
    NotFound { program: String, searched: String },
    #[error("The folder {} does not exist, so `{program}` cannot start in it.", folder.display())]
    NoFolder { program: String, folder: PathBuf },
    #[error("The command is empty. Name a program to run.")]
    EmptyCommand,
    #[error("The command `{line}` has a quote that is never closed. Close it or remove it.")]
    UnclosedQuote { line: String },
    #[error("`{program}` could not be started: {source}")]
    Start { program: String, source: io::Error },
    #[error("The connection to `{program}` failed: {source}")]
    Io { program: String, source: io::Error },
    #[error("The output could not be written to {}: {source}", file.display())]
    Write { file: PathBuf, source: io::Error },
}
