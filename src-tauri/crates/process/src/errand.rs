//! A command of the user's that is left to finish, even if Umpire exits first.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::process::{ExitStatus, Stdio};

use crate::{Spawn, SpawnError, plain_text};

const MOST_ERROR_BYTES: u64 = 64 * 1024;

/// Dropping it leaves the process running. Its streams are files, so none breaks when Umpire exits.
pub struct Errand {
    child: tokio::process::Child,
    errors: File,
}

impl Spawn {
    /// Starts the command with `input` as all of its standard input.
    pub fn start_errand(&self, input: &[u8]) -> Result<Errand, SpawnError> {
        let mut command = tokio::process::Command::from(self.command()?);
        // Ctrl-C is meant for the run, whose ending this may announce.
        #[cfg(unix)]
        command.process_group(0);
        #[cfg(windows)]
        command.creation_flags(crate::child::NO_CONSOLE_WINDOW);
        let mut start = || {
            let (mut stdin, errors) = (tempfile::tempfile()?, tempfile::tempfile()?);
            stdin.write_all(input).and_then(|()| stdin.rewind())?;
            let child = command.stdin(stdin).stdout(Stdio::null()).stderr(errors.try_clone()?).spawn()?;
            Ok(Errand { child, errors })
        };
        start().map_err(|error| self.io(error))
    }
}

impl Errand {
    /// How it ended, and the start of what it wrote to standard error. Safe to cancel.
    pub async fn wait(&mut self) -> io::Result<(ExitStatus, String)> {
        let (status, mut bytes) = (self.child.wait().await?, Vec::new());
        self.errors.rewind()?;
        (&self.errors).take(MOST_ERROR_BYTES).read_to_end(&mut bytes)?;
        Ok((status, plain_text(&String::from_utf8_lossy(&bytes))))
    }

    pub async fn kill(mut self) {
        #[cfg(unix)]
        if let Some(group) = self.child.id().and_then(|id| i32::try_from(id).ok()) {
            let _ = nix::sys::signal::killpg(
                nix::unistd::Pid::from_raw(group),
                nix::sys::signal::Signal::SIGKILL,
            );
        }
        let _ = self.child.kill().await;
    }
}
