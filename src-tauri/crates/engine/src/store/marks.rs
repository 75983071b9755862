//! What a project's folder is known by, wherever it lies.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::collaboration_log::{RUN_HEADING, log_path};
use crate::error::{Error, Result};
use crate::home::Home;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Mark {
    /// From a file in `.git`. It outlives a move to another disk, and a copy has it too.
    pub token: Option<String>,
    /// The folder as the file system knows it. It outlives a rename, and no copy has it.
    pub folder: Option<String>,
    /// Folders that the project has left for a copy, which was all that could be found of it.
    pub former: Vec<String>,
}

impl Mark {
    pub fn of(root: &Path) -> Self {
        let token = fs::read_to_string(token_file(root)).ok().map(|token| token.trim().to_owned());
        Self { token: token.filter(|token| !token.is_empty()), folder: folder_id(root), former: Vec::new() }
    }

    /// A folder that is no repository, or is read-only, goes without.
    pub fn with_new_token(self, root: &Path) -> Self {
        let token = format!("{:032x}", fastrand::u128(..));
        let written = fs::write(token_file(root), format!("{token}\n"));
        Self { token: written.ok().map(|()| token), ..self }
    }

    /// `None` for a project that has not been opened since marks are kept.
    pub fn recorded(home: &Home, project: i64) -> Option<Self> {
        serde_json::from_slice(&fs::read(record_file(home, project)).ok()?).ok()
    }

    pub fn record(&self, home: &Home, project: i64) -> Result<()> {
        let (folder, file) = (home.project_folder(project), record_file(home, project));
        crate::home::create_private(&folder)?;
        let draft = umpire_disk::temporary_file(&folder).map_err(Error::at(&folder))?;
        serde_json::to_writer(&draft, self).map_err(std::io::Error::from).map_err(Error::at(&file))?;
        umpire_disk::persist(draft.into_temp_path(), &file).map_err(Error::at(&file))
    }

    pub fn is_same_folder(&self, other: &Self) -> bool {
        self.folder.is_some() && self.folder == other.folder
    }

    pub fn has_same_token(&self, other: &Self) -> bool {
        self.token.is_some() && self.token == other.token
    }
}

fn token_file(root: &Path) -> PathBuf {
    root.join(".git").join("umpire-id")
}

fn record_file(home: &Home, project: i64) -> PathBuf {
    home.project_folder(project).join("mark.json")
}

/// The number alone would not do: a new folder often gets that of one just deleted.
pub(super) fn folder_id(root: &Path) -> Option<String> {
    let found = fs::metadata(root).ok()?;
    let born = found.created().ok()?.duration_since(std::time::UNIX_EPOCH).ok()?.as_nanos();
    #[cfg(unix)]
    return Some(format!("{}-{born}", std::os::unix::fs::MetadataExt::ino(&found)));
    #[cfg(not(unix))]
    return Some(born.to_string());
}

/// The runs that have left traces in the folder, which tell its project where no mark does.
pub(super) fn runs_named_in(root: &Path) -> Vec<String> {
    let log = File::open(log_path(root))
        .into_iter()
        .flat_map(|log| BufReader::new(log).lines().map_while(|line| line.ok()));
    let logged = log.filter_map(|line| Some(line.strip_prefix(RUN_HEADING)?.split_once(':')?.0.to_owned()));
    let entries = [".git/worktrees", ".git/refs/umpire"].map(|folder| fs::read_dir(root.join(folder)));
    let entries = entries.into_iter().flatten().flatten().flatten();
    logged.chain(entries.map(|entry| entry.file_name().to_string_lossy().into_owned())).collect()
}
