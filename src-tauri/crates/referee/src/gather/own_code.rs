//! Sees to it that the tests in a checkout load its code, and not that of the working tree it came from.

use std::collections::{BTreeMap, BTreeSet};
use std::env;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use umpire_furnishing::{Variables, is_in_dependencies, variable};

#[derive(Default)]
pub struct OwnCode {
    root: PathBuf,
    /// The roots of the working trees that this one is a copy of. The user's own has none.
    pub origins: Vec<PathBuf>,
    /// Folders of this checkout that are searched before any editable install, by the variable that lists them.
    import_roots: Mutex<BTreeMap<&'static str, BTreeSet<PathBuf>>>,
}

impl OwnCode {
    pub fn new(root: &Path, origins: Vec<PathBuf>) -> Self {
        Self { root: root.to_owned(), origins, import_roots: Mutex::default() }
    }

    /// Where this checkout has a file or folder of an origin's, or would have it. Libraries may be anybody's.
    fn counterpart(&self, in_origin: &Path) -> Option<PathBuf> {
        let (origin, path) =
            self.origins.iter().find_map(|origin| Some((origin, in_origin.strip_prefix(origin).ok()?)))?;
        let is_code = !in_origin.starts_with(&self.root) && !is_in_dependencies(origin, path);
        Some(self.root.join(path)).filter(|_| is_code)
    }

    pub fn variables(&self, mut given: Variables) -> Variables {
        for (name, roots) in self.import_roots.lock().unwrap_or_else(PoisonError::into_inner).iter() {
            let inherited = variable(&given, name);
            let search = roots.iter().cloned().chain(inherited.iter().flat_map(env::split_paths));
            if let Ok(search) = env::join_paths(search) {
                given.retain(|(other, _)| other != name);
                given.push((name.to_string(), search.to_string_lossy().into_owned()));
            }
        }
        given
    }

    /// Learns from files that came from an origin. Returns whether to run again.
    pub fn redirect_imports(&self, loaded_outside: &[PathBuf]) -> bool {
        let mut roots = self.import_roots.lock().unwrap_or_else(PoisonError::into_inner);
        let found =
            loaded_outside.iter().filter_map(|file| crate::languages::of(file.to_str()?)?.import_root(file));
        let own = found
            .filter_map(|(name, folder)| Some((name, self.counterpart(&folder).filter(|own| own.exists())?)));
        own.filter(|(name, folder)| roots.entry(name).or_default().insert(folder.clone())).count() > 0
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
