//! A repository can bring settings that make an agent run commands unasked. Agents ask whether to trust a
//! folder when a person starts them, and not when a program does, so Umpire looks their answer up.

use std::path::{Path, PathBuf};

use crate::error::AgentError;
use crate::paths;

/// Where an agent looks for a project's settings: the workspace, and up to the top of its repository.
pub(crate) struct ProjectFolders(Vec<PathBuf>);

impl ProjectFolders {
    pub fn of(workspace: &Path) -> Self {
        let workspace = dunce::canonicalize(workspace).unwrap_or_else(|_| workspace.to_owned());
        let depth = workspace.ancestors().position(|folder| folder.join(".git").exists()).unwrap_or(0);
        Self(workspace.ancestors().take(depth + 1).map(Path::to_owned).collect())
    }

    pub fn workspace(&self) -> &Path {
        &self.0[0]
    }

    /// The nearest file or folder with one of these names.
    pub fn find(&self, names: &[&str]) -> Option<PathBuf> {
        let mut files = self.0.iter().flat_map(|folder| names.iter().map(|name| folder.join(name)));
        files.find(|file| file.exists())
    }

    /// Whether `trusted` is one of the folders, or the repository whose worktree they are in.
    pub fn include(&self, trusted: &str) -> bool {
        let Ok(trusted) = dunce::canonicalize(trusted) else { return false };
        self.0.contains(&trusted) || self.main_folder() == Some(trusted)
    }

    /// The repository's own folder, if these are in a worktree of it.
    pub fn main_folder(&self) -> Option<PathBuf> {
        let worktree = self.0.last()?;
        let link = std::fs::read_to_string(worktree.join(".git")).ok()?;
        let records = worktree.join(link.strip_prefix("gitdir:")?.trim());
        // The repository must know the worktree too, or any unpacked archive could claim to be one.
        let back =
            dunce::canonicalize(records.join(std::fs::read_to_string(records.join("gitdir")).ok()?.trim()));
        (back.ok()? == worktree.join(".git")).then(|| dunce::canonicalize(records.join("../../..")).ok())?
    }
}

/// `command` is what a person runs to be asked about the folder.
pub(crate) fn untrusted(label: &str, command: &str, why: &str) -> AgentError {
    let fix = format!("Run `{command}` there once and trust the folder, then resume the run.");
    AgentError::Untrusted { agent: label.to_owned(), detail: why.to_owned(), fix }
}

/// A file in the folder that `variable` names, or else in `in_home`. Empty if it cannot be read.
pub(crate) fn read_setting(variable: &str, in_home: &str, file: &str) -> String {
    let set = umpire_process::variable(variable).filter(|folder| !folder.is_empty());
    std::fs::read_to_string(set.map_or_else(|| paths::home().join(in_home), PathBuf::from).join(file))
        .unwrap_or_default()
}
