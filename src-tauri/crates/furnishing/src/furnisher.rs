//! The order in which a checkout is furnished.

use std::fs;
use std::path::{Path, PathBuf};

use umpire_git::{Repo, TreeId};
use umpire_process::CancellationToken;

use crate::Furnished;
use crate::belongings::{Belongings, is_in_dependencies};
use crate::error::{Result, at};
use crate::mirror::Mirror;
use crate::moves::Moves;
use crate::python::{PROGRAMS, Python, managed_environment, virtual_environment};
use crate::variables::{Adjustment, Variables, variable};

#[derive(Clone)]
pub struct Furnisher {
    pub origin: Repo,
    /// What the origin was given, if it is a worktree itself.
    pub origins_own: Furnished,
    /// The variables that the origin's tests get.
    pub variables: Variables,
    /// It has its tracked files.
    pub checkout: Repo,
    /// A folder of the checkout's own, outside it.
    pub state: PathBuf,
    /// More untracked files to copy, in the syntax of `.gitignore`.
    pub copy: Vec<String>,
    /// A command of the project's will install the dependencies, and expects to find none.
    pub has_set_up_command: bool,
    /// Which ignored files suit the checkout.
    pub takes: fn(&str) -> bool,
    /// Nobody works in it, so what it was given earlier is brought up to date.
    pub is_scratch: bool,
    pub cancel: CancellationToken,
}

/// A Python environment outside the project, and where its copy goes.
type Outside = (PathBuf, PathBuf);

impl Furnisher {
    /// `tree` is what is checked out. Safe to repeat: a worktree gets only what it lacks.
    pub async fn furnish(&self, tree: &TreeId) -> Result<Furnished> {
        fs::create_dir_all(&self.state).map_err(at(&self.state))?;
        let submodules = self.origin.lend_submodules(&self.checkout, tree, self.is_scratch).await?;
        let (ignored, untracked) = self.origin.outside_git(&submodules).await?;

        let mut adjustment = Adjustment::default();
        adjustment.moves.add(self.origin.root(), self.root());
        adjustment.keep_apart(&self.variables, &self.workspace(), &self.state);
        let has_python = self.checkout.list_files(tree).await?.iter().any(|file| file.ends_with(".py"));
        let outside = if has_python { self.provide_python(&mut adjustment).await? } else { Vec::new() };

        let this = self.clone();
        let copying =
            tokio::task::spawn_blocking(move || this.copy_all(&ignored, &untracked, &outside, adjustment));
        let mut furnished =
            copying.await.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()))?;
        for path in self.origin.copy_untracked(&self.copy, self.root()).await? {
            furnished.note(&path);
            furnished.copied.push(path);
        }
        furnished.left_behind.retain(|path| !self.root().join(path).exists());
        furnished.unlike_submodules = self.origin.edited_submodules(&submodules).await?;
        furnished.save(&self.state)?;
        Ok(furnished)
    }

    fn root(&self) -> &Path {
        self.checkout.root()
    }

    fn workspace(&self) -> PathBuf {
        self.origin.root().join(self.origin.prefix())
    }

    /// Whatever Python the tests or a player would use, the checkout gets its own.
    async fn provide_python(&self, adjustment: &mut Adjustment) -> Result<Vec<Outside>> {
        let (workspace, given) = (self.workspace(), &self.variables);
        let (python, managed) =
            tokio::join!(Python::find(&workspace, given), managed_environment(&workspace, given));
        let on_path = python.as_ref().and_then(|python| virtual_environment(&python.prefix));
        let named = ["VIRTUAL_ENV", "UV_PROJECT_ENVIRONMENT"].map(|name| variable(given, name));
        let named = named.into_iter().flatten().filter_map(|path| virtual_environment(workspace.join(path)));
        let mut outside: Vec<Outside> = Vec::new();
        for found in named.chain(on_path.clone()).chain(managed.clone()) {
            let is_it = |name: &&str| virtual_environment(workspace.join(name)).as_ref() == Some(&found);
            if let Some(name) = [".venv", "venv"].into_iter().find(is_it) {
                adjustment.moves.add(&found, &self.root().join(self.origin.prefix()).join(name));
            } else if !found.starts_with(self.origin.root())
                && outside.iter().all(|(known, _)| *known != found)
            {
                let copy = self.state.join(format!("python-{}", outside.len() + 1));
                adjustment.moves.add(&found, &copy);
                outside.push((found, copy));
            }
        }
        let copy_of = |folder: Option<PathBuf>| adjustment.moves.path(&folder?);
        let (managed, on_path) = (copy_of(managed), copy_of(on_path));
        adjustment
            .fixed
            .extend(managed.iter().map(|copy| ("VIRTUAL_ENV".into(), copy.display().to_string())));
        adjustment.programs = on_path.map(|copy| copy.join(PROGRAMS));
        if let Some(python) = python.filter(|python| !python.prefix.starts_with(self.origin.root()))
            && adjustment.programs.is_none()
        {
            let cover = self.state.join("python");
            if python.cover(&cover, &adjustment.moves, given).await? {
                adjustment.programs = Some(cover.join(PROGRAMS));
            }
        }
        Ok(outside)
    }

    fn copy_all(
        &self,
        ignored: &[String],
        untracked: &[String],
        outside: &[Outside],
        mut adjustment: Adjustment,
    ) -> Result<Furnished> {
        let origin = self.origin.root();
        // The data folder may lie in the project.
        let is_wanted = |entry: &&String| !self.root().starts_with(origin.join(entry));
        let ignored: Vec<_> = ignored.iter().filter(is_wanted).cloned().collect();
        let mut belongings = Belongings::sort(origin, &ignored, untracked, self.takes);
        if self.has_set_up_command {
            // Without the one that is activated, the command would install into the next on `PATH`.
            let is_active =
                |path: &String| adjustment.programs == Some(self.root().join(path).join(PROGRAMS));
            belongings.dependencies.retain(is_active);
            belongings.small.retain(|entry| !origin.join(entry).is_dir() || entry.contains(".husky/"));
            belongings.files.retain(|file| belongings.small.contains(file) || file.contains(".husky/"));
        }

        let mut folders = outside.to_vec();
        let mut furnished = Furnished { root: self.root().to_owned(), ..Furnished::load(&self.state) };
        for path in belongings.dependencies.into_iter().filter(|path| self.has_place_for(path)) {
            // The user's may be a link to a folder elsewhere.
            let (from, to) = (origin.join(&path), self.root().join(&path));
            let from = dunce::canonicalize(&from).map_err(at(from))?;
            adjustment.moves.add(&from, &to);
            let is_tracked =
                to.exists() && !to.is_symlink() && !is_in_dependencies(self.root(), path.as_ref());
            if !furnished.dependencies.contains(&path) {
                if is_tracked {
                    continue;
                }
                furnished.dependencies.push(path.clone());
            }
            furnished.copied.extend((!to.exists()).then_some(path));
            folders.push((from, to));
        }
        for (from, to) in &folders {
            self.copy_folder(from, to, &adjustment.moves)?;
        }
        self.copy_files(&belongings.files, &adjustment.moves, &mut furnished)?;
        furnished.copied.extend(belongings.small);
        Ok(Furnished {
            origins: [&[origin.to_owned()][..], &self.origins_own.origins].concat(),
            adjustments: [&self.origins_own.adjustments[..], &[adjustment]].concat(),
            left_behind: belongings.left_behind,
            ..furnished
        })
    }

    /// The checkout may have a link or a file where the origin has a folder.
    fn has_place_for(&self, path: &str) -> bool {
        let mut folders = path.match_indices('/').map(|(end, _)| self.root().join(&path[..end]));
        folders.all(|folder| folder.symlink_metadata().map_or(true, |found| found.is_dir()))
    }

    fn copy_folder(&self, from: &Path, to: &Path, moves: &Moves) -> Result<()> {
        // It marks a copy that a kill cut short.
        let unfinished = self.state.join("unfinished");
        let name = to.as_os_str().as_encoded_bytes();
        let is_whole = !fs::read(&unfinished).is_ok_and(|cut_short| cut_short == name);
        if !self.is_scratch && is_whole && to.symlink_metadata().is_ok_and(|found| found.is_dir()) {
            return Ok(());
        }
        fs::write(&unfinished, name).map_err(at(from))?;
        Mirror { moves, cancel: &self.cancel }.folder(from, to)?;
        umpire_disk::remove_file(&unfinished).map_err(at(from))
    }

    fn copy_files(&self, files: &[String], moves: &Moves, furnished: &mut Furnished) -> Result<()> {
        let mirror = Mirror { moves, cancel: &self.cancel };
        for path in files.iter().filter(|path| self.has_place_for(path)) {
            let (from, to) = (self.origin.root().join(path), self.root().join(path));
            if to.symlink_metadata().is_err() || self.is_scratch && furnished.is_unchanged(path.as_ref()) {
                fs::create_dir_all(to.parent().unwrap_or(self.root())).map_err(at(&from))?;
                mirror.file(&from, &to)?;
                furnished.note(path);
            }
        }
        Ok(())
    }
}
