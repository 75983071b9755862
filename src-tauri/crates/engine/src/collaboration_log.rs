//! `collab_logs/collaboration_transcript.log`: every round as plain text, appended as it happens.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use crate::error::{Error, ErrorCode, Result};
use crate::home::existing_folder;
use crate::model::RunEvent;
use crate::narrator::{Detail, Narrator};

/// The run's id follows.
pub(crate) const RUN_HEADING: &str = "##### Run ";

pub(crate) fn log_path(workspace: &Path) -> PathBuf {
    workspace.join("collab_logs").join("collaboration_transcript.log")
}

pub(crate) struct CollaborationLog {
    path: PathBuf,
    file: File,
    narrator: Narrator,
}

impl CollaborationLog {
    pub fn open(workspace: &Path, run: &str, title: &str) -> Result<Self> {
        let path = log_path(workspace);
        let mut file = append_to(&path)?;
        writeln!(file, "\n{RUN_HEADING}{run}: {title} ({:.0})", jiff::Timestamp::now())
            .map_err(Error::at(&path))?;
        Ok(Self { path, file, narrator: Narrator::new(Detail::Everything) })
    }

    /// The journal holds the same, so a log that cannot be written does not stop the run.
    pub fn write(&mut self, turn: u32, event: &RunEvent) {
        // A player or a test may have cleaned the folder away.
        if event.shapes_state()
            && !self.path.exists()
            && let Ok(file) = append_to(&self.path)
        {
            self.file = file;
        }
        if let Err(error) = self.file.write_all(self.narrator.tell(turn, event).as_bytes()) {
            tracing::warn!(%error, "the collaboration log was not written");
        }
    }
}

fn append_to(path: &Path) -> Result<File> {
    let folder = path.parent().unwrap_or(path);
    let ignore = folder.join(".gitignore");
    // A cloned repository could otherwise aim the log at any file of the user's.
    if let Some(link) = [folder, path, &ignore].into_iter().find(|path| path.is_symlink()) {
        let message = format!(
            "{} is a symbolic link, and Umpire writes its log only inside the project.",
            link.display()
        );
        return Err(Error::new(ErrorCode::PermissionDenied, message).next("Remove the link."));
    }
    // A project that has moved must not seem to be back in its old place.
    folder.parent().map(existing_folder).transpose()?;
    std::fs::create_dir_all(folder).map_err(Error::at(folder))?;
    // The folder ignores itself, so none of the user's files has to change.
    if !ignore.exists() {
        std::fs::write(&ignore, "*\n").map_err(Error::at(&ignore))?;
    }
    File::options().append(true).create(true).open(path).map_err(Error::at(path))
}
