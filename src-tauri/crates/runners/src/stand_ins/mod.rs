//! Scripts at the head of PATH, for runners that load no hook. Each calls the real program.

use std::{
    ffi::OsStr,
    io,
    path::{Path, PathBuf},
};

use crate::{
    hooks::{Script, ensure},
    input,
    results::Findings,
};

pub const SCRIPTS: &[Script] = &[Script { name: "sh/common.sh", text: include_str!("common.sh") }];

pub struct StandIn {
    pub program: &'static str,
    /// The [`Script::name`] of what runs in its place.
    pub script: &'static str,
}

/// Gives their folder. Only installed programs get one, so that a script's `command -v` gets the true answer.
pub fn install(scripts: &Path, stand_ins: &[StandIn], path: &OsStr) -> io::Result<Option<PathBuf>> {
    if cfg!(windows) {
        return Ok(None);
    }
    let is_installed = |name: &str| std::env::split_paths(path).any(|folder| folder.join(name).is_file());
    let wanted: Vec<_> = stand_ins.iter().filter(|stand_in| is_installed(stand_in.program)).collect();
    let names: Vec<_> = wanted.iter().map(|stand_in| stand_in.program).collect();
    let folder = scripts.join(format!("bin-{}", names.join("-")));
    ensure(&folder.join(".umpire-stand-ins"), "")?;
    #[cfg(unix)]
    for StandIn { program, script } in wanted {
        match std::os::unix::fs::symlink(Path::new("..").join(script), folder.join(program)) {
            Err(error) if error.kind() != io::ErrorKind::AlreadyExists => return Err(error),
            _ => {}
        }
    }
    Ok(Some(folder))
}

/// The folder that a stand-in filled during one start of its runner.
pub struct Session {
    pub folder: PathBuf,
    pub cwd: PathBuf,
}

impl Session {
    /// The runner's sessions, with a note in `findings` of any that was narrowed or cut short.
    pub fn all(run: &Path, runner: &str, findings: &mut Findings) -> Vec<Session> {
        let mut sessions = Vec::new();
        for folder in
            input::entries(run).into_iter().filter(|entry| entry.file_stem() == Some(runner.as_ref()))
        {
            let Some(cwd) = input::lines(&folder.join("cwd")).next() else { continue };
            if input::is_too_long(&folder.join("output")) {
                let limit = input::OUTPUT_LIMIT >> 20;
                findings.refuse(format!("The tests printed more than the limit of {limit} MiB."));
                continue;
            }
            findings.partial |= folder.join("partial").exists();
            findings.complete &= input::lines(&folder.join("status")).next().is_some();
            sessions.push(Session { folder, cwd: cwd.into() });
        }
        sessions
    }

    pub fn lines(&self, file: &str) -> impl Iterator<Item = String> + use<> {
        input::lines(&self.folder.join(file))
    }
}
