//! Sees to it that the tests in a checkout load its code, and not that of the working tree it came from.

use std::collections::BTreeSet;
use std::env;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use umpire_furnishing::{Variables, is_in_dependencies, variable};

#[derive(Default)]
pub struct OwnCode {
    root: PathBuf,
    /// The roots of the working trees that this one is a copy of. The user's own has none.
    pub origins: Vec<PathBuf>,
    /// Folders of this checkout that Python must search before any editable install.
    python_roots: Mutex<BTreeSet<PathBuf>>,
}

impl OwnCode {
    pub fn new(root: &Path, origins: Vec<PathBuf>) -> Self {
        Self { root: root.to_owned(), origins, python_roots: Mutex::default() }
    }

    /// Where this checkout has a file or folder of an origin's, or would have it. Libraries may be anybody's.
    fn counterpart(&self, in_origin: &Path) -> Option<PathBuf> {
        let (origin, path) =
            self.origins.iter().find_map(|origin| Some((origin, in_origin.strip_prefix(origin).ok()?)))?;
        let is_code = !in_origin.starts_with(&self.root) && !is_in_dependencies(origin, path);
        Some(self.root.join(path)).filter(|_| is_code)
    }

    pub fn variables(&self, mut given: Variables) -> Variables {
        let roots = self.python_roots.lock().unwrap_or_else(PoisonError::into_inner);
        let inherited = variable(&given, "PYTHONPATH");
        let search = roots.iter().cloned().chain(inherited.iter().flat_map(env::split_paths));
        if let Some(search) = env::join_paths(search).ok().filter(|_| !roots.is_empty()) {
            given.retain(|(name, _)| name != "PYTHONPATH");
            given.push(("PYTHONPATH".into(), search.to_string_lossy().into_owned()));
        }
        given
    }

    /// Learns from Python files that came from an origin. Returns whether to run again.
    pub fn redirect_imports(&self, loaded_outside: &[PathBuf]) -> bool {
        let mut roots = self.python_roots.lock().unwrap_or_else(PoisonError::into_inner);
        let known = roots.len();
        let modules = loaded_outside.iter().filter(|file| file.extension().is_some_and(|end| end == "py"));
        let found = modules.filter_map(|module| {
            module.ancestors().skip(1).find(|folder| !folder.join("__init__.py").exists())
        });
        roots.extend(found.filter_map(|folder| self.counterpart(folder)).filter(|own| own.exists()));
        roots.len() > known
    }

    /// A file that the tests took from an origin. A scratch checkout may borrow what it lacks, which is
    /// ignored code. In a worktree, such a file is one that the player deleted.
    pub fn foreign<'a>(&self, loaded_outside: &'a [PathBuf], may_borrow: bool) -> Option<&'a PathBuf> {
        loaded_outside
            .iter()
            .find(|file| self.counterpart(file).is_some_and(|own| !may_borrow || own.exists()))
    }

    /// The same for a path that the command itself names. No other runner says what it loaded.
    pub fn named_in(&self, command: &str) -> Option<PathBuf> {
        self.origins.iter().find_map(|origin| {
            let origin = origin.to_str()?;
            let paths = command.match_indices(origin).map(|(start, _)| {
                let rest = &command[start + origin.len()..];
                let end = rest.find(|letter: char| letter.is_whitespace() || "\"';&|):".contains(letter));
                PathBuf::from(format!("{origin}{}", &rest[..end.unwrap_or(rest.len())]))
            });
            paths.into_iter().find(|path| self.counterpart(path).is_some_and(|own| own.exists()))
        })
    }
}
