//! Where a path really leads, and whether that is inside the project.

use std::path::{Component, Path, PathBuf};

const MAX_PATH_BYTES: usize = 4096;
const MAX_LINKS: usize = 40;

pub struct Project {
    /// The workspace as it was named, which may run through a link.
    named: PathBuf,
    pub root: PathBuf,
}

impl Project {
    pub fn at(workspace: &Path) -> Self {
        let named = std::path::absolute(workspace).unwrap_or_else(|_| workspace.to_owned());
        Self { root: resolve(&named).unwrap_or_else(|| named.clone()), named }
    }

    /// Where `path` leads once links are followed, relative to the project. `None` if that is outside.
    pub fn locate(&self, path: &Path) -> Option<PathBuf> {
        // Some agents expand `~` themselves, after they have asked.
        if path.to_string_lossy().starts_with('~') {
            return None;
        }
        Some(resolve(&self.root.join(path))?.strip_prefix(&self.root).ok()?.to_owned())
    }

    /// `path` relative to the project as it is spelled, with no link followed.
    pub fn spell(&self, path: &Path) -> Option<PathBuf> {
        let path = without_dots(&self.root.join(path));
        Some(path.strip_prefix(&self.root).or_else(|_| path.strip_prefix(&self.named)).ok()?.to_owned())
    }

    /// Whether `path` is in the project and not in `.git`. Programs differ on whether `..` or a link
    /// is applied first, so both readings must hold.
    pub fn holds(&self, path: &Path) -> bool {
        let inside = |path: &Path| self.locate(path).is_some_and(|relative| !in_git_folder(&relative));
        inside(path)
            && inside(&without_dots(&self.root.join(path)))
            && !self.spell(path).is_some_and(|relative| in_git_folder(&relative))
    }
}

/// Also true of the other spellings that Windows and macOS accept for `.git`.
pub fn in_git_folder(relative: &Path) -> bool {
    relative.iter().any(|name| {
        let name = name.to_string_lossy().to_ascii_lowercase();
        let without_stream = name.split(':').next().unwrap_or_default();
        matches!(without_stream.trim_end_matches(['.', ' ']), ".git" | "git~1")
    })
}

pub fn without_dots(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for component in path.components() {
        match component {
            Component::ParentDir => drop(plain.pop()),
            other => plain.push(other),
        }
    }
    plain
}

/// Like `canonicalize`, but the path, or a link's target, need not exist yet.
fn resolve(path: &Path) -> Option<PathBuf> {
    let mut links_left = MAX_LINKS;
    (path.as_os_str().len() <= MAX_PATH_BYTES).then(|| follow(path, &mut links_left))?
}

fn follow(path: &Path, links_left: &mut usize) -> Option<PathBuf> {
    let mut real = PathBuf::new();
    for component in path.components() {
        match component {
            Component::ParentDir => drop(real.pop()),
            Component::Normal(name) => {
                let next = real.join(name);
                real = if let Ok(existing) = dunce::canonicalize(&next) {
                    existing
                } else if let Ok(target) = next.read_link() {
                    *links_left = links_left.checked_sub(1)?;
                    follow(&real.join(target), links_left)?
                } else {
                    next
                };
            }
            other => real.push(other),
        }
    }
    Some(real)
}
