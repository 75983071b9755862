//! Sorts what a working tree holds outside git: installed dependencies, small ignored files, and the rest.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

/// For one ignored file or folder.
const MOST: Size = Size { bytes: 20 << 20, files: 2000 };
const MOST_IN_ALL: Size = Size { bytes: 200 << 20, files: 10_000 };

/// Tools make these again, and some would lead a build back to the origin's sources.
const CACHES: [&str; 14] = [
    "__pycache__",
    ".pytest_cache",
    ".mypy_cache",
    ".ruff_cache",
    ".hypothesis",
    ".tox",
    ".nox",
    ".cache",
    ".gradle",
    ".next",
    ".turbo",
    ".DS_Store",
    "htmlcov",
    "target",
];
const CACHE_MARKS: [&str; 3] = ["CACHEDIR.TAG", "CMakeCache.txt", "meson-private"];

/// Paths from the repository's root.
#[derive(Debug, Default)]
pub struct Belongings {
    pub dependencies: Vec<String>,
    /// Each file, also of a folder.
    pub files: Vec<String>,
    /// The files and folders that `files` come from.
    pub small: Vec<String>,
    /// The checkout may have some of these from elsewhere.
    pub left_behind: Vec<String>,
}

#[derive(Clone, Copy, Default)]
struct Size {
    bytes: u64,
    files: usize,
}

impl Size {
    fn exceeds(self, limit: Size) -> bool {
        self.bytes > limit.bytes || self.files > limit.files
    }
}

pub fn is_python_environment(folder: &Path) -> bool {
    folder.join("pyvenv.cfg").is_file() || folder.join("conda-meta").is_dir()
}

/// Whether `path`, from `root`, is a `node_modules` or a Python environment, or lies in one.
pub fn is_in_dependencies(root: &Path, path: &Path) -> bool {
    let mut folders = path.ancestors().filter(|folder| !folder.as_os_str().is_empty());
    folders.any(|folder| folder.ends_with("node_modules") || is_python_environment(&root.join(folder)))
}

fn is_installed(root: &Path, path: &str) -> bool {
    let (full, name) = (root.join(path), path.rsplit('/').next().unwrap_or(path));
    name == "node_modules" && full.is_dir() || is_python_environment(&full)
}

/// Where package managers install, if git ignores it.
fn is_vendored(path: &str) -> bool {
    let places =
        ["vendor", "vendor/bundle", ".bundle", ".yarn", ".yarn/cache", ".yarn/unplugged", "__pypackages__"];
    places.iter().any(|place| Path::new(path).ends_with(place))
}

fn is_cache(path: &Path) -> bool {
    path.file_name().is_some_and(|name| CACHES.iter().any(|cache| name == *cache))
        || path.extension().is_some_and(|end| end == "pyc" || end == "pid" || end == "tsbuildinfo")
        || CACHE_MARKS.iter().any(|mark| path.join(mark).exists())
}

impl Belongings {
    /// `ignored` and `untracked` are as git lists them. A folder is taken whole or not at all, since
    /// half of a build's output misleads the next build.
    pub fn sort(root: &Path, ignored: &[String], untracked: &[String], takes: impl Fn(&str) -> bool) -> Self {
        let bare = |entry: &String| entry.trim_end_matches('/').to_owned();
        let ignored: BTreeSet<_> = ignored.iter().map(bare).collect();
        let installed = ignored.iter().cloned().chain(untracked.iter().map(bare));
        let installed = installed.filter(|path| is_installed(root, path));
        let vendored = ignored.iter().filter(|path| is_vendored(path) && root.join(path).is_dir());
        let mut sorted =
            Self { dependencies: outermost(installed.chain(vendored.cloned()).collect()), ..Self::default() };

        // A checkpoint brings these, unless they are very large or repositories.
        let others = untracked.iter().map(bare).filter(|path| {
            !ignored.contains(path) && !sorted.dependencies.contains(path) && !is_cache(&root.join(path))
        });
        sorted.left_behind = others.collect();

        let mut candidates = Vec::new();
        for entry in outermost(ignored.into_iter().collect()) {
            let (mut files, mut size) = (Vec::new(), Size::default());
            match sorted.walk(root, &entry, &mut files, &mut size) {
                true if files.is_empty() => {}
                true if files.iter().all(|file| takes(file)) => candidates.push((entry, files, size)),
                _ => sorted.left_behind.push(entry),
            }
        }
        candidates.sort_by_key(|(.., size)| size.bytes);
        let mut total = Size::default();
        for (entry, files, size) in candidates {
            total = Size { bytes: total.bytes + size.bytes, files: total.files + size.files };
            if total.exceeds(MOST_IN_ALL) {
                sorted.left_behind.push(entry);
            } else {
                sorted.small.push(entry);
                sorted.files.extend(files);
            }
        }
        sorted.small.sort();
        sorted
    }

    /// Gives whether it is small, and holds no repository.
    fn walk(&self, root: &Path, path: &str, files: &mut Vec<String>, size: &mut Size) -> bool {
        let full = root.join(path);
        let is_dependency = self.dependencies.iter().any(|folder| Path::new(path).starts_with(folder));
        let Some(found) = full.symlink_metadata().ok().filter(|_| !is_dependency && !is_cache(&full)) else {
            return true;
        };
        if found.is_dir() {
            let names = fs::read_dir(&full).into_iter().flatten().flatten().map(|entry| entry.file_name());
            let mut names = names.filter_map(|name| name.into_string().ok());
            return !full.join(".git").exists()
                && names.all(|name| self.walk(root, &format!("{path}/{name}"), files, size));
        }
        // Reading a pipe would never end, and a file of another user's may be closed to this one.
        if found.is_symlink() || found.is_file() && fs::File::open(&full).is_ok() {
            files.push(path.to_owned());
            *size = Size { bytes: size.bytes + found.len(), files: size.files + 1 };
        }
        !size.exceeds(MOST)
    }
}

fn outermost(mut paths: Vec<String>) -> Vec<String> {
    paths.sort_by(|one, other| Path::new(one).cmp(Path::new(other)));
    paths.dedup_by(|inner, outer| Path::new(inner).starts_with(outer));
    paths
}
