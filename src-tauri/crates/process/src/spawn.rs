use std::{
    ffi::{OsStr, OsString},
    io,
    path::{Path, PathBuf},
    process::{Command, Output, Stdio},
};

use tokio::io::{AsyncReadExt, AsyncWriteExt};

use crate::{
    CancellationToken, Child, RUN_VARIABLE, Secrets, SpawnError,
    child::{LINGER, Reach},
    environment::{self, Edit},
    system::Os,
};

const READ_SIZE: usize = 64 * 1024;
/// Enough to empty the largest pipe.
const READS_AFTER_EXIT: usize = 17;

/// A description of a process to start.
#[derive(Clone, Debug)]
pub struct Spawn {
    program: OsString,
    args: Vec<OsString>,
    /// The arguments are a line for cmd.exe, which has quoting rules of its own.
    verbatim: bool,
    cwd: Option<PathBuf>,
    env: Vec<Edit>,
    env_clear: bool,
}

impl Spawn {
    pub fn new(program: impl AsRef<OsStr>) -> Self {
        let program = program.as_ref().to_owned();
        Self { program, args: Vec::new(), verbatim: false, cwd: None, env: Vec::new(), env_clear: false }
    }

    /// A line for the system's shell, `sh -c` or `cmd /C`. It fails when a command in one of its pipes does.
    pub fn shell(line: impl AsRef<str>) -> Self {
        let line = line.as_ref();
        Self::shell_as_typed(Os::CURRENT.with_strict_pipes(line).as_deref().unwrap_or(line))
    }

    /// For a line whose exit code is no verdict. A pipe gives that of its last command.
    pub fn shell_as_typed(line: impl AsRef<str>) -> Self {
        let (program, args) = Os::CURRENT.shell(line.as_ref());
        Self { verbatim: cfg!(windows), ..Self::new(program).args(args) }
    }

    /// A program and its arguments, split by the system's quoting rules. No shell runs.
    pub fn words(line: impl AsRef<str>) -> Result<Self, SpawnError> {
        let line = line.as_ref();
        let words = Os::CURRENT.split(line).ok_or_else(|| SpawnError::UnclosedQuote { line: line.into() })?;
        let (program, args) = words.split_first().ok_or(SpawnError::EmptyCommand)?;
        Ok(Self::new(program).args(args))
    }

    pub fn arg(self, arg: impl AsRef<OsStr>) -> Self {
        self.args([arg])
    }

    pub fn args(mut self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.args.extend(args.into_iter().map(|arg| arg.as_ref().to_owned()));
        self
    }

    pub fn cwd(mut self, folder: impl AsRef<Path>) -> Self {
        self.cwd = Some(folder.as_ref().to_owned());
        self
    }

    pub fn env(mut self, name: impl AsRef<OsStr>, value: impl AsRef<OsStr>) -> Self {
        self.env.push((name.as_ref().to_owned(), Some(value.as_ref().to_owned())));
        self
    }

    pub fn envs(self, variables: impl IntoIterator<Item = (impl AsRef<OsStr>, impl AsRef<OsStr>)>) -> Self {
        variables.into_iter().fold(self, |spawn, (name, value)| spawn.env(name, value))
    }

    pub fn env_remove(mut self, name: impl AsRef<OsStr>) -> Self {
        self.env.push((name.as_ref().to_owned(), None));
        self
    }

    /// The child has this variable just as we do, even where it would get a default.
    pub fn env_as_inherited(mut self, name: &str) -> Self {
        self.env.push((name.into(), environment::variable(name)));
        self
    }

    /// Inherit nothing: the child gets only the variables that this description sets.
    pub fn env_clear(mut self) -> Self {
        self.env_clear = true;
        self
    }

    /// Marks the child and all its descendants as belonging to a run.
    pub fn marker(self, run_id: impl AsRef<str>) -> Self {
        self.env(RUN_VARIABLE, run_id.as_ref())
    }

    pub fn program(&self) -> &OsStr {
        &self.program
    }

    pub fn arguments(&self) -> &[OsString] {
        &self.args
    }

    /// The file that would be started.
    pub fn resolve(&self) -> Result<PathBuf, SpawnError> {
        let own = self.env.iter().rev().find(|(name, _)| name.eq_ignore_ascii_case("PATH"));
        let path = own.and_then(|(_, path)| path.clone()).unwrap_or_else(environment::search_path);
        environment::find_in(&self.program, &path, self.cwd.as_deref())
    }

    /// Starts the process with all three streams piped.
    pub fn start(&self) -> Result<Child, SpawnError> {
        self.launch([Stdio::piped(), Stdio::piped(), Stdio::piped()], Reach::Tree)
    }

    /// Runs a short, trusted command to its end, with `input` as all of its standard input.
    pub async fn output(&self, input: &[u8]) -> Result<Output, SpawnError> {
        self.output_within(Reach::Group, input).await
    }

    /// [`Spawn::output`] with no input, for a command that may ask for a password. A daemon that it starts lives on.
    pub async fn output_without_terminal(&self) -> Result<Output, SpawnError> {
        self.output_within(Reach::Session, b"").await
    }

    async fn output_within(&self, reach: Reach, input: &[u8]) -> Result<Output, SpawnError> {
        let mut child = self.launch([Stdio::piped(), Stdio::piped(), Stdio::piped()], reach)?;
        let (stdin, stdout, stderr) = (child.stdin.take(), child.stdout.take(), child.stderr.take());
        let exited = CancellationToken::new();
        let feed = async {
            if let Some(mut stdin) = stdin {
                // A program may end without reading it all; its exit code tells how that went.
                exited.run_until_cancelled(stdin.write_all(input)).await;
            }
            Ok(())
        };
        let wait = async { child.wait().await.inspect(|_| exited.cancel()) };
        let ((), stdout, stderr, status) =
            tokio::try_join!(feed, read_all(stdout, &exited), read_all(stderr, &exited), wait)
                .map_err(|e| self.io(e))?;
        child.end_leader_only().await;
        Ok(Output { status, stdout, stderr })
    }

    /// [`Spawn::output`] with no input, for callers that have no runtime.
    pub fn output_blocking(&self) -> Result<Output, SpawnError> {
        let mut command = self.command()?;
        #[cfg(windows)]
        std::os::windows::process::CommandExt::creation_flags(&mut command, crate::child::NO_CONSOLE_WINDOW);
        command
            .stdin(Stdio::null())
            .output()
            .map_err(|source| SpawnError::Start { program: self.name(), source })
    }

    /// Sets a variable unless this description already sets or removes it.
    pub(crate) fn env_default(mut self, name: &str, value: &str) -> Self {
        self.env.insert(0, (name.into(), Some(value.into())));
        self
    }

    pub(crate) fn launch(
        &self,
        [stdin, stdout, stderr]: [Stdio; 3],
        reach: Reach,
    ) -> Result<Child, SpawnError> {
        let mut command = self.command()?;
        command.stdin(stdin).stdout(stdout).stderr(stderr);
        Child::start(command, reach).map_err(|source| SpawnError::Start { program: self.name(), source })
    }

    /// What the child can read, and so may print.
    pub fn secrets(&self) -> Secrets {
        self.cwd.iter().fold(Secrets::from_env_and(&self.env), |secrets, folder| secrets.watching(folder))
    }

    pub(crate) fn io(&self, source: io::Error) -> SpawnError {
        SpawnError::Io { program: self.name(), source }
    }

    fn name(&self) -> String {
        self.program.to_string_lossy().into_owned()
    }

    pub(crate) fn command(&self) -> Result<Command, SpawnError> {
        // The system reports a missing folder as a missing program.
        if let Some(folder) = self.cwd.as_ref().filter(|folder| !folder.is_dir()) {
            return Err(SpawnError::NoFolder { program: self.name(), folder: folder.clone() });
        }
        let mut command = Command::new(self.resolve()?);
        if self.verbatim {
            #[cfg(windows)]
            for arg in &self.args {
                std::os::windows::process::CommandExt::raw_arg(&mut command, arg);
            }
        } else {
            command.args(&self.args);
        }
        if let Some(folder) = &self.cwd {
            // cmd.exe refuses a `\\?\` path as its working folder.
            command.current_dir(dunce::simplified(folder));
        }
        environment::prepare(&mut command);
        if self.env_clear {
            command.env_clear();
        }
        environment::apply(&mut command, &self.env);
        Ok(command)
    }
}

/// Reads to the end, or until the pipe falls silent after `exited`: a daemon that a git hook started may hold it.
async fn read_all(
    pipe: Option<impl AsyncReadExt + Unpin>,
    exited: &CancellationToken,
) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let Some(mut pipe) = pipe else { return Ok(bytes) };
    let mut reads_left = READS_AFTER_EXIT;
    while reads_left > 0 {
        bytes.reserve(READ_SIZE);
        let silence = async {
            exited.cancelled().await;
            tokio::time::sleep(LINGER).await;
        };
        let count = tokio::select! {
            biased;
            count = pipe.read_buf(&mut bytes) => count?,
            () = silence => 0,
        };
        reads_left = if count == 0 { 0 } else { reads_left - usize::from(exited.is_cancelled()) };
    }
    Ok(bytes)
}
