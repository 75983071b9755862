//! What stands at the head of PATH, for runners that load no hook. Each calls the real program.
//!
//! A stand-in is a shell script, which Windows goes without, or Umpire's own program under the tool's name.

pub mod program;
pub mod start;

use std::{
    ffi::OsStr,
    hash::{DefaultHasher, Hash, Hasher},
    io,
    path::{Path, PathBuf},
};

use umpire_process::Spawn;

use crate::{
    hooks::{Script, ensure},
    input,
    results::Findings,
};

pub const SCRIPTS: &[Script] = &[Script { name: "sh/common.sh", text: include_str!("common.sh") }];

/// Tells the folder of stand-ins from the others on PATH.
const MARK: &str = ".umpire-stand-ins";

pub struct StandIn {
    pub program: &'static str,
    /// The [`Script::name`] of what runs in its place.
    #[cfg_attr(not(unix), expect(dead_code))]
    pub script: &'static str,
}

/// Gives their folder. Only installed programs get one, so that a script's `command -v` gets the true answer.
pub fn install(scripts: &Path, stand_ins: &[StandIn], path: &OsStr) -> io::Result<Option<PathBuf>> {
    let is_installed = |name: &str| Spawn::new(name).env("PATH", path).resolve().is_ok();
    let wanted: Vec<_> =
        stand_ins.iter().filter(|stand_in| cfg!(unix) && is_installed(stand_in.program)).collect();
    let server = program::server();
    let served = program::all().filter(|program| server.is_some() && is_installed(program.needs));
    let served: Vec<_> = served.map(|program| program.name).collect();
    let names: Vec<_> =
        wanted.iter().map(|stand_in| stand_in.program).chain(served.iter().copied()).collect();
    if names.is_empty() {
        return Ok(None);
    }
    let mut choice = DefaultHasher::new();
    names.hash(&mut choice);
    let folder = scripts.join(format!("bin-{:08x}", choice.finish() as u32));
    ensure(&folder.join(MARK), "")?;
    if let Some(server) = server {
        program::install(server, &served, &folder)?;
    }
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
