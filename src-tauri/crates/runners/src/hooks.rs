//! Puts the runners' scripts on disk, and builds the environment that makes runners load them.

use std::{
    collections::BTreeMap,
    ffi::OsString,
    fs,
    hash::{DefaultHasher, Hash, Hasher},
    io,
    path::{Path, PathBuf},
    sync::OnceLock,
};

use tempfile::TempDir;
use umpire_process::Spawn;

use crate::{SuiteRequest, known, selection, stand_ins, workspace::Workspace};

#[derive(Hash)]
pub struct Script {
    /// Its place among the installed scripts.
    pub name: &'static str,
    pub text: &'static str,
}

/// `scripts!("FOLDER": "FILE", ...)`: files beside the caller, to be installed in that folder.
macro_rules! scripts {
    ($folder:literal: $($file:literal),* $(,)?) => {
        &[$($crate::hooks::Script { name: concat!($folder, "/", $file), text: include_str!($file) }),*]
    };
}
pub(crate) use scripts;

pub struct Hooks {
    scripts: PathBuf,
    /// Where this run's hooks write. It starts empty, so nothing in it is stale.
    run: TempDir,
    /// See [`Setup::plain_scripts`].
    links: OnceLock<TempDir>,
}

impl Hooks {
    pub fn install(scratch: &Path) -> io::Result<Self> {
        let all: Vec<_> =
            known::ALL.iter().flat_map(|driver| driver.scripts()).chain(stand_ins::SCRIPTS).collect();
        let mut version = DefaultHasher::new();
        all.hash(&mut version);
        let scripts = scratch.join(format!("hooks-{:016x}", version.finish()));
        for Script { name, text } in all {
            // A checkout on Windows may have given the sources CRLF, which sh cannot read.
            ensure(&scripts.join(name), &text.replace('\r', ""))?;
        }
        Ok(Self { scripts, run: TempDir::with_prefix_in("suite-", scratch)?, links: OnceLock::new() })
    }

    pub fn folder(&self) -> &Path {
        self.run.path()
    }

    pub fn is_script(&self, file: &Path) -> bool {
        file.starts_with(&self.scripts)
    }

    /// The request's command, with every runner hooked and narrowed.
    pub fn spawn(&self, request: &SuiteRequest, workspace: &Workspace, scratch: &Path) -> io::Result<Spawn> {
        let mut setup = Setup {
            request,
            workspace,
            scratch,
            scripts: &self.scripts,
            folder: self.folder(),
            command: request.command.clone(),
            variables: BTreeMap::new(),
            stand_ins: Vec::new(),
            links: &self.links,
        };
        selection::write(setup.folder, request)?;
        setup.set("UMPIRE_SUITE", self.folder());
        setup.set("UMPIRE_SUITE_WORKSPACE", workspace.root());
        setup.set("UMPIRE_SUITE_COVERAGE", if request.coverage { "1" } else { "0" });
        // Umpire may itself run inside a test.
        setup.unset("UMPIRE_SUITE_INSIDE");
        for driver in known::ALL {
            driver.hook(&mut setup)?;
            driver.narrow(&mut setup)?;
        }
        let path = setup.search_path();
        if let Some(folder) = stand_ins::install(setup.scripts, &setup.stand_ins, &path)? {
            setup.set("PATH", prepend(folder, Some(path)));
        }

        let spawn = Spawn::shell(&setup.command).cwd(workspace.root()).envs(request.env.iter().cloned());
        Ok(setup.variables.into_iter().fold(spawn, |spawn, (name, value)| match value {
            Some(value) => spawn.envs([(name, value)]),
            None => spawn.env_remove(name),
        }))
    }
}

/// A run that is about to start, as the drivers change it.
pub struct Setup<'a> {
    pub request: &'a SuiteRequest,
    pub workspace: &'a Workspace,
    /// Outlives the run.
    pub scratch: &'a Path,
    /// Holds every driver's scripts.
    pub scripts: &'a Path,
    /// Where this run's hooks read and write.
    pub folder: &'a Path,
    pub command: String,
    /// `None` takes an inherited variable away.
    variables: BTreeMap<&'static str, Option<OsString>>,
    stand_ins: Vec<stand_ins::StandIn>,
    links: &'a OnceLock<TempDir>,
}

impl Setup<'_> {
    /// The value that the command would get now, unless it is empty.
    pub fn variable(&self, name: &str) -> Option<OsString> {
        let value = match self.variables.get(name) {
            Some(set) => set.clone(),
            None => self.given(name).or_else(|| umpire_process::variable(name)),
        };
        value.filter(|value| !value.is_empty())
    }

    pub fn search_path(&self) -> OsString {
        self.given("PATH").unwrap_or_else(umpire_process::search_path)
    }

    pub fn set(&mut self, name: &'static str, value: impl Into<OsString>) {
        self.variables.insert(name, Some(value.into()));
    }

    pub fn unset(&mut self, name: &'static str) {
        self.variables.insert(name, None);
    }

    /// Puts a folder at the head of a list of folders, such as PYTHONPATH.
    pub fn put_first(&mut self, name: &'static str, folder: PathBuf) {
        self.set(name, prepend(folder, self.variable(name)));
    }

    /// Has a script run in place of a program on PATH.
    pub fn stand_in(&mut self, program: &'static str, script: &'static str) {
        self.stand_ins.push(stand_ins::StandIn { program, script });
    }

    /// The scripts' folder, for a variable that a shell script splits into words and that cannot quote.
    /// On Windows such a variable can.
    pub fn plain_scripts(&self) -> io::Result<PathBuf> {
        let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "/._-".contains(letter);
        if cfg!(windows) || self.scripts.to_string_lossy().chars().all(is_plain) {
            return Ok(self.scripts.to_owned());
        }
        let links = match self.links.get() {
            Some(links) => links,
            None => {
                let links = TempDir::with_prefix_in("umpire-", "/tmp")?;
                #[cfg(unix)]
                std::os::unix::fs::symlink(self.scripts, links.path().join("scripts"))?;
                self.links.get_or_init(|| links)
            }
        };
        Ok(links.path().join("scripts"))
    }

    /// Adds options at the end of a variable such as MAVEN_OPTS.
    pub fn append(&mut self, name: &'static str, options: &str) {
        let mut all = self.variable(name).unwrap_or_default();
        all.push(format!(" {options}"));
        self.set(name, all);
    }

    fn given(&self, name: &str) -> Option<OsString> {
        self.request.env.iter().rfind(|(key, _)| key == name).map(|(_, value)| value.into())
    }
}

fn prepend(first: PathBuf, list: Option<OsString>) -> OsString {
    let mut joined = first.into_os_string();
    if let Some(list) = list {
        joined.push(if cfg!(windows) { ";" } else { ":" });
        joined.push(list);
    }
    joined
}

/// Writes the file unless it holds this text already, so a hook that was edited is put back.
pub fn ensure(file: &Path, text: &str) -> io::Result<()> {
    if fs::read(file).is_ok_and(|bytes| bytes == text.as_bytes()) {
        return Ok(());
    }
    let folder = file.parent().unwrap_or(file);
    fs::create_dir_all(folder)?;
    let draft = umpire_disk::temporary_file(folder)?.into_temp_path();
    fs::write(&draft, text)?;
    #[cfg(unix)]
    fs::set_permissions(&draft, std::os::unix::fs::PermissionsExt::from_mode(0o700))?;
    umpire_disk::persist(draft, file)
}
