//! Finds the source of a class, for runners that name only the class.

use std::{
    cell::OnceCell,
    collections::HashMap,
    path::{Path, PathBuf},
};

use walkdir::{DirEntry, WalkDir};

use crate::{Project, workspace::with_slashes};

const IN_PACKAGE_FOLDERS: [&str; 2] = ["java", "groovy"];
/// Their folders need not follow their packages.
const ANYWHERE: [&str; 5] = ["kt", "scala", "cs", "fs", "vb"];

pub struct Classes {
    root: PathBuf,
    /// Files by their names without the extension. Most runs never need them.
    files: OnceCell<HashMap<String, Vec<String>>>,
}

impl Classes {
    pub fn new(root: &Path) -> Self {
        Self { root: root.to_owned(), files: OnceCell::new() }
    }

    /// The file of `shop.Cart$Line` or `shop/Cart`. Of several, the one nearest to the folder or file `near`.
    pub fn file(&self, class: &str, near: &Path) -> Option<String> {
        let near = near.strip_prefix(&self.root).unwrap_or(near);
        let nearness = |file: &str| Path::new(file).iter().zip(near).take_while(|(a, b)| a == b).count();
        let path = path_of(class);
        self.files_of(class).max_by_key(|file| (is_at(file, &path), nearness(file))).map(str::to_owned)
    }

    /// Every file that the class may be in.
    pub fn files_of(&self, class: &str) -> impl Iterator<Item = &str> {
        let path = path_of(class);
        let named = self.files().get(path.rsplit('/').next().unwrap_or_default());
        let fits = move |file: &&str| is_at(file, &path) || ANYWHERE.contains(&extension(file));
        named.into_iter().flatten().map(String::as_str).filter(fits)
    }

    pub fn all(&self) -> impl Iterator<Item = &str> {
        self.files().values().flatten().map(String::as_str)
    }

    fn files(&self) -> &HashMap<String, Vec<String>> {
        self.files.get_or_init(|| {
            let mut files: HashMap<_, Vec<_>> = HashMap::new();
            for entry in walk(&self.root, usize::MAX).filter(|entry| entry.file_type().is_file()) {
                let name = entry.file_name().to_string_lossy();
                let Some((stem, kind)) = name.rsplit_once('.') else { continue };
                if IN_PACKAGE_FOLDERS.contains(&kind) || ANYWHERE.contains(&kind) {
                    let file = entry.path().strip_prefix(&self.root).map(with_slashes);
                    files.entry(stem.to_owned()).or_default().extend(file);
                }
            }
            files.values_mut().for_each(|files| files.sort());
            files
        })
    }
}

/// What a project holds down to a depth, without hidden folders, libraries and the output of builds.
pub fn walk(root: &Path, depth: usize) -> impl Iterator<Item = DirEntry> {
    let is_own = |entry: &DirEntry| match entry.file_name().to_str() {
        _ if entry.depth() == 0 => true,
        // A package may have such a name too.
        Some("target" | "build") => {
            entry.path().ancestors().take(entry.depth()).any(|folder| folder.ends_with("src"))
                || !is_output(Project(entry.path()))
        }
        name => name.is_some_and(|name| !name.starts_with('.') && name != "node_modules"),
    };
    WalkDir::new(root).max_depth(depth).into_iter().filter_entry(is_own).flatten()
}

fn is_output(folder: Project) -> bool {
    folder.has_any(&["classes", "test-classes", "generated", "generated-sources", "CACHEDIR.TAG"])
}

/// Java parts a nested class with `$`, and .NET with `+`. A fixture of NUnit's may have arguments.
fn path_of(class: &str) -> String {
    class.split(['$', '+', '(', '`', '<']).next().unwrap_or_default().replace('.', "/")
}

fn extension(file: &str) -> &str {
    file.rsplit('.').next().unwrap_or_default()
}

fn is_at(file: &str, path: &str) -> bool {
    file.rsplit_once('.').is_some_and(|(stem, _)| Path::new(stem).ends_with(path))
}
