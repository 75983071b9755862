//! Umpire's own program as a stand-in: started under a tool's name, it does that stand-in's work.

use std::{
    env::{self, consts::EXE_SUFFIX},
    ffi::OsString,
    fs, io,
    path::{Path, PathBuf},
    sync::{LazyLock, OnceLock},
};

use umpire_process::Spawn;

use crate::known;

const VERSION_FLAG: &str = "--stand-in-version";
const VERSION: &str = env!("CARGO_PKG_VERSION");

/// Noted at the start, as the system forgets the path of a program that is updated while it runs.
static RUNNING: OnceLock<Option<PathBuf>> = OnceLock::new();

/// A stand-in that is written in Rust, and so works on every system.
pub struct Program {
    pub name: &'static str,
    /// The tool without which it is not installed.
    pub needs: &'static str,
    /// Takes the arguments, and gives the exit code.
    pub run: fn(Vec<OsString>) -> io::Result<i32>,
}

pub fn all() -> impl Iterator<Item = &'static Program> {
    known::ALL.iter().flat_map(|driver| driver.programs())
}

/// Every program that runs tests calls this first. It returns unless the program was started as a stand-in.
pub fn stand_in_if_asked() {
    let mut words = env::args_os();
    let started_as = PathBuf::from(words.next().unwrap_or_default());
    let words: Vec<_> = words.collect();
    let name = started_as.file_stem().unwrap_or_default();
    if let Some(program) = all().find(|program| name.eq_ignore_ascii_case(program.name)) {
        std::process::exit((program.run)(words).unwrap_or_else(|error| {
            eprintln!("{}: {error}", program.name);
            if error.kind() == io::ErrorKind::NotFound { 127 } else { 126 }
        }));
    }
    if words == [VERSION_FLAG] {
        print!("{VERSION}");
        std::process::exit(io::Write::flush(&mut io::stdout()).map_or(1, |()| 0));
    }
    RUNNING.get_or_init(|| env::current_exe().ok());
}

/// The file that serves the stand-ins. `umpire` is preferred: it loads no web view, and has a console.
pub fn server() -> Option<&'static Path> {
    static SERVER: LazyLock<Option<PathBuf>> = LazyLock::new(|| {
        let running = RUNNING.get()?.clone()?;
        let beside = running.with_file_name(format!("umpire{EXE_SUFFIX}"));
        let serves = |file: &Path| {
            let answer = Spawn::new(file).arg(VERSION_FLAG).output_blocking();
            answer.is_ok_and(|answer| answer.stdout == VERSION.as_bytes())
        };
        Some(if beside != running && serves(&beside) { beside } else { running })
    });
    SERVER.as_deref()
}

/// Gives the server each of these names in the folder.
pub fn install(server: &Path, names: &[&str], folder: &Path) -> io::Result<()> {
    let mut first: Option<PathBuf> = None;
    for name in names {
        let file = folder.join(format!("{name}{EXE_SUFFIX}"));
        if !is_same(server, &file) {
            let drafts = tempfile::tempdir_in(folder)?;
            let draft = drafts.path().join(name);
            // One copy is enough, where copies are made.
            let shared = first.as_ref().filter(|_| cfg!(windows));
            if shared.is_none_or(|first| fs::hard_link(first, &draft).is_err()) {
                duplicate(server, &draft)?;
            }
            umpire_disk::rename(draft, &file)?;
        }
        first.get_or_insert(file);
    }
    Ok(())
}

#[cfg(unix)]
fn is_same(server: &Path, file: &Path) -> bool {
    fs::read_link(file).is_ok_and(|target| target == server)
}

#[cfg(unix)]
fn duplicate(server: &Path, file: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(server, file)
}

#[cfg(not(unix))]
fn is_same(server: &Path, file: &Path) -> bool {
    let stamp = |file| fs::metadata(file).and_then(|found| Ok((found.len(), found.modified()?))).ok();
    stamp(file).is_some_and(|found| Some(found) == stamp(server))
}

/// A symbolic link needs Developer Mode, and a hard link to a running program cannot be deleted.
#[cfg(not(unix))]
fn duplicate(server: &Path, file: &Path) -> io::Result<()> {
    fs::copy(server, file)?;
    fs::File::options().write(true).open(file)?.set_modified(fs::metadata(server)?.modified()?)
}
