//! What a stand-in does while it runs: find the real tool, start it, and keep what it prints.
//!
//! A stand-in is inside the test command's process tree, which Umpire stops as a whole. So it starts
//! its tool plainly, in its own group and with its own input.

use std::{
    env,
    ffi::{OsStr, OsString},
    fs::{self, File},
    io::{self, PipeReader, Read, Write},
    path::PathBuf,
    process::{Child, Command, Stdio},
    sync::mpsc::{self, RecvTimeoutError},
    thread,
    time::Duration,
};

use umpire_process::{Spawn, exit_code};

use super::MARK;
use crate::input::{self, LINE_LIMIT};

/// How long a pipe may be silent once the tool has ended. A daemon that a test left may hold it open.
const LINGER: Duration = Duration::from_millis(200);
const READ_SIZE: usize = 64 << 10;
/// Enough to empty the largest pipes.
const READS_AFTER_EXIT: usize = 40;

/// The tool that a stand-in on PATH was started in place of.
pub struct Tool {
    real: PathBuf,
    /// PATH without the stand-ins.
    plain_path: OsString,
    /// The folder of the stand-ins.
    pub stand_ins: PathBuf,
}

impl Tool {
    pub fn find(name: &str) -> io::Result<Self> {
        let path = env::var_os("PATH").unwrap_or_default();
        let (own, plain): (Vec<_>, Vec<_>) =
            env::split_paths(&path).partition(|folder| folder.join(MARK).exists());
        let plain_path = env::join_paths(plain).map_err(io::Error::other)?;
        let real = Spawn::new(name).env("PATH", &plain_path).resolve();
        let real = real.map_err(|_| io::Error::new(io::ErrorKind::NotFound, "command not found"))?;
        Ok(Self { real, plain_path, stand_ins: own.into_iter().next().unwrap_or_default() })
    }

    /// Lets the tool run as if there were no stand-in.
    pub fn pass(&self, words: &[OsString]) -> io::Result<i32> {
        hand_over(command(&self.real).args(words))
    }

    /// The tool as a runner. Whatever its tests start meets no stand-in.
    pub fn as_runner(&self, runner: &str) -> Command {
        let mut command = command(&self.real);
        command.env("PATH", &self.plain_path).env("UMPIRE_SUITE_INSIDE", runner);
        command
    }
}

pub fn command(program: impl AsRef<OsStr>) -> Command {
    #[cfg_attr(not(windows), expect(unused_mut))]
    let mut command = Command::new(program);
    #[cfg(windows)]
    {
        const NO_CONSOLE_WINDOW: u32 = 0x0800_0000;
        std::os::windows::process::CommandExt::creation_flags(&mut command, NO_CONSOLE_WINDOW);
    }
    command
}

/// Becomes the command.
#[cfg(unix)]
pub fn hand_over(command: &mut Command) -> io::Result<i32> {
    Err(std::os::unix::process::CommandExt::exec(command))
}

#[cfg(not(unix))]
pub fn hand_over(command: &mut Command) -> io::Result<i32> {
    command.status().map(exit_code)
}

/// What the command prints on its standard output; nothing if it does not start.
pub fn answer(command: &mut Command) -> String {
    let output = command.stdin(Stdio::null()).output();
    output.map(|output| String::from_utf8_lossy(&output.stdout).into_owned()).unwrap_or_default()
}

/// The arguments as text, if they all are.
pub fn as_text(words: &[OsString]) -> Option<Vec<String>> {
    words.iter().map(|word| word.to_str().map(str::to_owned)).collect()
}

/// What Umpire asks of this run of the test command.
pub struct Suite {
    pub folder: PathBuf,
    pub workspace: PathBuf,
    pub wants_coverage: bool,
}

impl Suite {
    pub fn current() -> Option<Self> {
        Some(Self {
            folder: env::var_os("UMPIRE_SUITE").map(PathBuf::from).filter(|folder| folder.is_dir())?,
            workspace: env::var_os("UMPIRE_SUITE_WORKSPACE").unwrap_or_default().into(),
            wants_coverage: env::var_os("UMPIRE_SUITE_COVERAGE").is_some_and(|value| value == "1"),
        })
    }

    /// A runner that a test starts is that test's business.
    pub fn if_outermost() -> Option<Self> {
        Self::current().filter(|_| !is_set("UMPIRE_SUITE_INSIDE"))
    }

    pub fn list(&self, name: &str) -> Vec<String> {
        input::lines(&self.folder.join(name)).collect()
    }

    /// Whether any failure is all that Umpire wants to know.
    pub fn stops_early(&self) -> bool {
        fs::metadata(self.folder.join("excused")).is_ok_and(|file| file.len() == 0)
    }

    pub fn is_terse(&self) -> bool {
        self.folder.join("terse").exists()
    }

    /// Makes the folder for what one start of a runner leaves, which is read as a [`super::Session`].
    pub fn record(&self, runner: &str) -> io::Result<Recording> {
        let folder = tempfile::TempDir::with_prefix_in(format!("{runner}."), &self.folder)?.keep();
        let recording = Recording { folder, cwd: dunce::canonicalize(".")? };
        recording.write("cwd", &format!("{}\n", recording.cwd.display()))?;
        Ok(recording)
    }
}

pub fn is_set(variable: &str) -> bool {
    env::var_os(variable).is_some_and(|value| !value.is_empty())
}

/// Writes what a person should see of one line of a tool's output.
pub type Show<'a> = &'a mut dyn FnMut(&[u8], &mut Vec<u8>);

pub struct Recording {
    pub folder: PathBuf,
    pub cwd: PathBuf,
}

impl Recording {
    pub fn write(&self, name: &str, text: &str) -> io::Result<()> {
        fs::write(self.folder.join(name), text)
    }

    /// Runs the command to its end, and keeps what it prints as `output`. Its standard output goes
    /// to the file `apart` instead, if that is named.
    pub fn run(&self, mut command: Command, apart: Option<&str>, show: Show) -> io::Result<i32> {
        let (both, writer) = io::pipe()?;
        let mut pipes = vec![(both, File::create(self.folder.join("output"))?)];
        command.stdout(writer.try_clone()?).stderr(writer);
        if let Some(name) = apart {
            let (own, writer) = io::pipe()?;
            pipes.push((own, File::create(self.folder.join(name))?));
            command.stdout(writer);
        }
        let mut child = command.spawn()?;
        // It holds the pipes' other ends.
        drop(command);
        relay(&mut child, pipes, show)?;
        let code = exit_code(child.wait()?);
        self.write("status", &format!("{code}\n"))?;
        Ok(code)
    }
}

/// Copies each pipe into its file, and shows it line by line.
fn relay(child: &mut Child, pipes: Vec<(PipeReader, File)>, show: Show) -> io::Result<()> {
    let (sender, chunks) = mpsc::sync_channel(2);
    let mut kept = Vec::new();
    for (index, (mut pipe, file)) in pipes.into_iter().enumerate() {
        kept.push((file, Vec::new()));
        let sender = sender.clone();
        thread::spawn(move || {
            let mut buffer = vec![0; READ_SIZE];
            while let Ok(count @ 1..) = pipe.read(&mut buffer)
                && sender.send((index, buffer[..count].to_vec())).is_ok()
            {}
        });
    }
    drop(sender);
    let mut pass_on = |bytes: &[u8]| {
        let mut shown = Vec::new();
        bytes.split_inclusive(|byte| *byte == b'\n').for_each(|line| show(line, &mut shown));
        // A reader that leaves early, as `head` does, takes nothing from the record.
        let _ = io::stdout().write_all(&shown).and_then(|()| io::stdout().flush());
    };
    let mut reads_left = READS_AFTER_EXIT;
    while reads_left > 0 {
        let has_ended = child.try_wait()?.is_some();
        let (index, chunk) = match chunks.recv_timeout(LINGER) {
            Ok(read) => read,
            Err(RecvTimeoutError::Timeout) if !has_ended => continue,
            Err(_) => break,
        };
        reads_left -= usize::from(has_ended);
        let (file, pending) = &mut kept[index];
        file.write_all(&chunk)?;
        let whole = chunk.iter().rposition(|byte| *byte == b'\n').map(|last| pending.len() + last + 1);
        pending.extend(chunk);
        if let Some(end) = whole.or(Some(pending.len()).filter(|length| *length as u64 > LINE_LIMIT)) {
            pass_on(pending.drain(..end).as_slice());
        }
    }
    kept.iter().for_each(|(_, pending)| pass_on(pending));
    Ok(())
}
