//! Runs other programs. This crate builds before the rest, so it does without `umpire-process`.

use std::{
    env,
    ffi::{OsStr, OsString},
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use anyhow::{Context, Result, ensure};

use crate::project;

/// A command that runs in the repository's root.
pub fn command(program: impl AsRef<OsStr>, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Command {
    // On Windows `npm` is `npm.cmd`, which only a search through PATHEXT finds.
    let mut command = Command::new(which::which(&program).unwrap_or_else(|_| program.as_ref().into()));
    command.args(args).current_dir(project::root());
    // Some build scripts watch what `cargo run` set for this program, and would run again.
    for (name, _) in env::vars_os() {
        if name
            .to_str()
            .is_some_and(|name| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_"))
        {
            command.env_remove(name);
        }
    }
    command
}

/// A command whose words are split at spaces.
pub fn words(line: &str) -> Command {
    let (program, args) = line.split_once(' ').unwrap_or((line, ""));
    command(program, args.split_whitespace())
}

/// The inherited PATH, after one more folder.
pub fn path_with(folder: PathBuf) -> Result<OsString> {
    let inherited = env::var_os("PATH").unwrap_or_default();
    Ok(env::join_paths([folder].into_iter().chain(env::split_paths(&inherited)))?)
}

pub fn is_installed(program: &str) -> bool {
    which::which(program).is_ok()
}

pub trait Run {
    /// Shows the command and its output.
    fn run(&mut self) -> Result<()>;
    /// Returns the output, and shows it only as part of an error.
    fn read(&mut self) -> Result<String>;
}

impl Run for Command {
    fn run(&mut self) -> Result<()> {
        let line = describe(self);
        eprintln!("$ {line}");
        let status = self.status().with_context(|| format!("`{line}` could not be started"))?;
        ensure!(status.success(), "`{line}` failed ({status})");
        Ok(())
    }

    fn read(&mut self) -> Result<String> {
        let line = describe(self);
        let output =
            self.stdin(Stdio::null()).output().with_context(|| format!("`{line}` could not be started"))?;
        let [stdout, stderr] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
        ensure!(output.status.success(), "`{line}` failed ({}):\n{stdout}{stderr}", output.status);
        Ok(stdout.into_owned())
    }
}

fn describe(command: &Command) -> String {
    let program = Path::new(command.get_program()).file_name();
    let words: Vec<_> = program.into_iter().chain(command.get_args()).map(OsStr::to_string_lossy).collect();
    words.join(" ")
}
