use std::{
    io,
    process::{Command, ExitStatus},
    time::Duration,
};

use process_wrap::tokio::{ChildWrapper, CommandWrap};
use tokio::process::{ChildStderr, ChildStdin, ChildStdout};

use crate::tree::{self, Family, GRACE};

#[cfg(windows)]
pub(crate) const NO_CONSOLE_WINDOW: u32 = 0x0800_0000;

/// How long a pipe may stay open after the command has ended.
pub(crate) const LINGER: Duration = Duration::from_millis(250);
const REAP_LIMIT: Duration = Duration::from_millis(300);

/// How far to look for descendants when the child is stopped.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Reach {
    /// Its process group or job only, which needs no scan of the process table.
    Group,
    /// The same, and it has no terminal.
    Session,
    Tree,
}

/// A running process and its descendants. Dropping it kills them all.
#[derive(Debug)]
pub struct Child {
    pub stdin: Option<ChildStdin>,
    pub stdout: Option<ChildStdout>,
    pub stderr: Option<ChildStderr>,
    group: Box<dyn ChildWrapper>,
    id: u32,
    tag: Option<String>,
    ended: bool,
}

impl Child {
    pub(crate) fn start(mut command: Command, reach: Reach) -> io::Result<Self> {
        let tag = (reach == Reach::Tree).then(|| tree::tag(&mut command));
        let mut wrapped = CommandWrap::from(tokio::process::Command::from(command));
        #[cfg(unix)]
        match reach {
            Reach::Group => wrapped.wrap(process_wrap::tokio::ProcessGroup::leader()),
            // With no terminal of its own, a prompt for a password fails at once instead of hanging.
            Reach::Session | Reach::Tree => wrapped.wrap(process_wrap::tokio::ProcessSession),
        };
        #[cfg(windows)]
        {
            use process_wrap::tokio::{CreationFlags, JobObject, KillOnDrop};
            wrapped.wrap(CreationFlags(NO_CONSOLE_WINDOW)).wrap(KillOnDrop).wrap(JobObject);
        }
        let mut group = wrapped.spawn()?;
        let id = group.id().ok_or_else(|| io::Error::other("the system gave no process id"))?;
        let (stdin, stdout, stderr) = (group.stdin().take(), group.stdout().take(), group.stderr().take());
        Ok(Self { stdin, stdout, stderr, group, id, tag, ended: false })
    }

    pub fn id(&self) -> u32 {
        self.id
    }

    /// Waits for the process itself, not for its descendants. Safe to cancel and to call again.
    pub async fn wait(&mut self) -> io::Result<ExitStatus> {
        self.group.inner_mut().wait().await
    }

    pub fn try_wait(&mut self) -> io::Result<Option<ExitStatus>> {
        self.group.inner_mut().try_wait()
    }

    /// Asks the process and every descendant to end, and kills those that have not after a moment.
    pub async fn stop(&mut self) {
        if self.ended {
            return;
        }
        drop(self.stdin.take());
        if let Some(family) = self.family() {
            let _ = tokio::task::spawn_blocking(move || tree::stop(&family, GRACE)).await;
        }
        self.kill_group();
        let _ = tokio::time::timeout(REAP_LIMIT, self.wait()).await;
    }

    pub(crate) async fn end_leader_only(mut self) {
        self.ended = true;
        let _ = self.group.inner_mut().start_kill();
        let _ = tokio::time::timeout(REAP_LIMIT, self.wait()).await;
    }

    fn family(&self) -> Option<Family> {
        let tag = self.tag.clone()?;
        Some(Family::Child { tag, leader: self.id, reaped: self.group.id().is_none() })
    }

    fn kill_group(&mut self) {
        self.ended = true;
        // Once the leader is reaped its group id may be somebody else's. A job is always ours.
        if cfg!(windows) || self.group.id().is_some() {
            let _ = self.group.start_kill();
        }
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        if self.ended {
            return;
        }
        match self.family() {
            Some(family) => tree::stop(&family, Duration::ZERO),
            // Git removes its lock files on this signal, and cannot on a kill.
            #[cfg(unix)]
            None if self.group.id().is_some() => {
                let _ = self.group.signal(nix::sys::signal::Signal::SIGTERM as i32);
                return;
            }
            None => {}
        }
        self.kill_group();
    }
}

/// The exit code as a shell reports it: 128 plus the signal for a process that was killed.
pub fn exit_code(status: ExitStatus) -> i32 {
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
        return 128 + signal;
    }
    status.code().unwrap_or(1)
}
