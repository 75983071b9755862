//! A checkout outside the project, in which the tests can run on any tree.
//!
//! It is a repository of its own that borrows the project's objects, so nothing of it shows in the
//! project's. It stays between uses, with its build output.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::{env, fs, io};

use umpire_git::{Repo, TreeId};
use umpire_process::{Capture, Ending, Spawn};

use super::suite::Outlet;
use crate::change::roles::{file_name, steers_tests};
use crate::error::{Result, at};
use crate::source::hash_of;
use crate::{Referee, RefereeError, Settings};

const ENVIRONMENTS: [&str; 4] = [".venv", "venv", "env", "vendor"];
const LOCK_FILES: [&str; 10] = [
    "package.json",
    "package-lock.json",
    "pnpm-lock.yaml",
    "yarn.lock",
    "pyproject.toml",
    "uv.lock",
    "poetry.lock",
    "requirements.txt",
    "requirements-dev.txt",
    "Gemfile.lock",
];
const WAY_OUT: &str =
    "Give `setup` under [worktree] in umpire.toml a command that installs the dependencies there.";

pub struct Checkout {
    root: PathBuf,
    /// The user's own working tree.
    origin: Repo,
    /// Folders of this checkout that Python must search before any editable install.
    python_roots: Mutex<BTreeSet<PathBuf>>,
    borrows_dependencies: bool,
    /// The hash of the manifests that the set-up command last ran for.
    set_up_for: AtomicU64,
    _lock: fs::File,
}

impl Referee {
    /// A referee for the scratch checkout, with `tree` checked out and ready for the tests.
    pub(crate) async fn in_scratch(&self, tree: &TreeId, outlet: &Outlet) -> Result<Referee> {
        let scratch = match &self.checkout {
            Some(_) => self.clone(),
            None => self.open_scratch().await?,
        };
        scratch.check_out(tree, outlet).await?;
        Ok(scratch)
    }

    async fn open_scratch(&self) -> Result<Referee> {
        let home = self.settings.state_dir.join("scratch");
        // Some tools take a project's name from its folder.
        let root = home.join("tree").join(self.repo.root().file_name().unwrap_or("project".as_ref()));
        let workspace = root.join(self.repo.prefix());
        fs::create_dir_all(&workspace).map_err(at(&workspace))?;
        let lock = fs::File::create(home.join("lock")).map_err(at(&home))?;
        let locked = tokio::task::spawn_blocking(move || lock.lock().map(|()| lock)).await;
        let lock = locked.map_err(io::Error::other).flatten().map_err(at(&home))?;

        self.repo.lend_objects(&root).await?;
        let repo = Repo::open(&workspace, &home.join("git")).await?;
        let checkout = Checkout {
            root: repo.root().to_owned(),
            origin: self.repo.clone(),
            python_roots: Mutex::default(),
            borrows_dependencies: self.settings.config.worktree.setup.is_none(),
            set_up_for: AtomicU64::new(0),
            _lock: lock,
        };
        let settings = Settings { workspace, state_dir: home, ..Settings::clone(&self.settings) };
        Ok(Referee {
            checkout: Some(Arc::new(checkout)),
            env: self.env.clone(),
            ..Referee::new(repo, settings)?
        })
    }

    async fn check_out(&self, tree: &TreeId, outlet: &Outlet) -> Result<()> {
        let Some(checkout) = &self.checkout else { return Ok(()) };
        self.repo.restore(tree).await?;
        fs::create_dir_all(&self.settings.workspace).map_err(at(&self.settings.workspace))?;
        checkout.origin.copy_untracked(&self.settings.config.worktree.copy, &checkout.root).await?;
        match &self.settings.config.worktree.setup {
            Some(command) => self.set_up(checkout, command, tree, outlet).await,
            None => checkout.borrow_dependencies().await,
        }
    }

    /// Runs the project's set-up command, unless it has run for the same dependencies.
    async fn set_up(&self, checkout: &Checkout, command: &str, tree: &TreeId, outlet: &Outlet) -> Result<()> {
        let manifests = self.read(tree, &LOCK_FILES.map(str::to_owned)).await?;
        let key = hash_of(manifests);
        if checkout.set_up_for.swap(key, Ordering::Relaxed) == key {
            return Ok(());
        }
        let mut spawn = Spawn::shell(command).cwd(&self.settings.workspace).envs(self.env.iter().cloned());
        if let Some(marker) = &self.settings.marker {
            spawn = spawn.marker(marker);
        }
        let capture = Capture {
            cancel: outlet.cancel.clone(),
            ..Capture::new(outlet.aside().file(), self.settings.timeout)
        };
        let done = spawn.capture(capture).await?;
        match done.ending {
            Ending::Exited(0) => Ok(()),
            Ending::Cancelled => Err(RefereeError::Cancelled),
            _ => Err(RefereeError::Scratch(format!(
                "The set-up command `{command}` failed:\n{}",
                done.excerpt.trim()
            ))),
        }
    }
}

impl Checkout {
    /// Links the project's installed dependencies, and copies its small ignored files, such as `.env`.
    async fn borrow_dependencies(&self) -> Result<()> {
        const MOST_BYTES: u64 = 1 << 20;
        let mut entries: BTreeSet<_> = self.origin.ignored().await?.into_iter().collect();
        entries.extend(["node_modules", ".venv"].map(|name| format!("{}{name}", self.origin.prefix())));
        for entry in entries {
            let path = entry.trim_end_matches('/');
            let (from, to, name) = (self.origin.root().join(path), self.root.join(path), file_name(path));
            let Some(metadata) = from.metadata().ok().filter(|_| to.parent().is_some_and(Path::is_dir))
            else {
                continue;
            };
            let is_code = crate::source::Language::of(path).is_some() && !name.contains("version");
            let done = match to.symlink_metadata() {
                _ if name == "node_modules" => self.link_packages(&from, &to),
                Ok(_) => Ok(()),
                _ if metadata.is_dir()
                    && (ENVIRONMENTS.contains(&name) || from.join("pyvenv.cfg").exists()) =>
                {
                    link(&from, &to)
                }
                _ if metadata.is_file()
                    && metadata.len() <= MOST_BYTES
                    && !is_code
                    && !steers_tests(path) =>
                {
                    fs::copy(&from, &to).map(drop)
                }
                _ => Ok(()),
            };
            done.map_err(|error| {
                RefereeError::Scratch(format!("{entry} cannot be linked into it ({error}). {WAY_OUT}"))
            })?;
        }
        Ok(())
    }

    /// Links each package, and points a workspace's own packages at this checkout's copies.
    fn link_packages(&self, from: &Path, to: &Path) -> io::Result<()> {
        if to.is_symlink() {
            return Ok(());
        }
        fs::create_dir_all(to)?;
        for entry in fs::read_dir(from)? {
            let name = entry?.file_name();
            let (package, target) = (from.join(&name), to.join(&name));
            let name = name.to_string_lossy();
            if name.starts_with('@') {
                self.link_packages(&package, &target)?;
            } else if package.is_dir()
                && target.symlink_metadata().is_err()
                && !name.starts_with(".vite")
                && name != ".cache"
            {
                let real = dunce::canonicalize(&package)?;
                let own = self
                    .counterpart(&real)
                    .filter(|_| !real.components().any(|part| part.as_os_str() == "node_modules"));
                link(&own.unwrap_or(real), &target)?;
            }
        }
        Ok(())
    }

    fn counterpart(&self, in_origin: &Path) -> Option<PathBuf> {
        in_origin
            .strip_prefix(self.origin.root())
            .ok()
            .filter(|_| !in_origin.starts_with(&self.root))
            .map(|path| self.root.join(path))
    }

    pub fn environment(&self) -> Vec<(String, String)> {
        // Two checkouts that share cargo's output would run each other's code.
        let mut variables =
            vec![("CARGO_TARGET_DIR".to_owned(), self.root.with_extension("target").display().to_string())];
        if self.borrows_dependencies {
            // Otherwise uv would install this checkout into the user's own environment.
            variables.push(("UV_NO_SYNC".into(), "1".into()));
        }
        let roots = self.python_roots.lock().unwrap_or_else(PoisonError::into_inner);
        let inherited = env::var_os("PYTHONPATH").unwrap_or_default();
        let search =
            roots.iter().cloned().chain(env::split_paths(&inherited).filter(|path| path != Path::new("")));
        if let Some(search) = env::join_paths(search).ok().filter(|_| !roots.is_empty()) {
            variables.push(("PYTHONPATH".into(), search.to_string_lossy().into_owned()));
        }
        variables
    }

    /// Learns from Python files that came from the user's working tree. Returns whether to run again.
    pub fn redirect_imports(&self, loaded_outside: &[PathBuf]) -> bool {
        let mut roots = self.python_roots.lock().unwrap_or_else(PoisonError::into_inner);
        let known = roots.len();
        let modules = loaded_outside.iter().filter(|file| file.extension().is_some_and(|end| end == "py"));
        let found = modules.filter_map(|module| {
            module.ancestors().skip(1).find(|folder| !folder.join("__init__.py").exists())
        });
        roots.extend(found.filter_map(|folder| self.counterpart(folder)));
        roots.len() > known
    }

    pub fn require_own_code(&self, loaded_outside: &[PathBuf]) -> Result<()> {
        let is_committed_there = |file: &&PathBuf| self.counterpart(file).is_some_and(|own| own.exists());
        match loaded_outside.iter().find(is_committed_there) {
            Some(file) => Err(RefereeError::Scratch(format!(
                "They load {} from the working tree instead of their own copy. {WAY_OUT}",
                file.display()
            ))),
            None => Ok(()),
        }
    }
}

fn link(folder: &Path, at: &Path) -> io::Result<()> {
    #[cfg(unix)]
    return std::os::unix::fs::symlink(folder, at);
    #[cfg(windows)]
    return std::os::windows::fs::symlink_dir(folder, at);
}
