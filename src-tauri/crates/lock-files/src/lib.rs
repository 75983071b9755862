//! The lock files of package managers.

use std::path::Path;

use Packages::{Built, Node, Php, Python, Ruby};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Packages {
    Node,
    Python,
    Ruby,
    Php,
    /// The build fetches them itself.
    Built,
}

pub struct LockFile {
    pub name: &'static str,
    pub packages: Packages,
    pub manager: &'static str,
    /// The manager's arguments that install what the file names, and leave it as it is.
    pub install: &'static str,
}

const fn lock(
    name: &'static str,
    packages: Packages,
    manager: &'static str,
    install: &'static str,
) -> LockFile {
    LockFile { name, packages, manager, install }
}

pub const NPM_INSTALL: &str = "install --no-save --prefer-offline --no-audit --no-fund";

/// In a folder with several for the same packages, the first counts.
const ALL: &[LockFile] = &[
    lock("pnpm-lock.yaml", Node, "pnpm", "install --frozen-lockfile --prefer-offline"),
    lock("yarn.lock", Node, "yarn", "install --frozen-lockfile"),
    lock("bun.lock", Node, "bun", "install --frozen-lockfile"),
    lock("bun.lockb", Node, "bun", "install --frozen-lockfile"),
    lock("package-lock.json", Node, "npm", NPM_INSTALL),
    lock("npm-shrinkwrap.json", Node, "npm", NPM_INSTALL),
    lock("uv.lock", Python, "uv", "sync --frozen --inexact"),
    lock("poetry.lock", Python, "poetry", "install --no-interaction"),
    lock("pdm.lock", Python, "pdm", "sync"),
    lock("Pipfile.lock", Python, "pipenv", "sync --dev"),
    lock("Gemfile.lock", Ruby, "bundle", "install"),
    lock("composer.lock", Php, "composer", "install --no-interaction"),
    lock("Cargo.lock", Built, "cargo", ""),
    lock("go.sum", Built, "go", ""),
    lock("go.work.sum", Built, "go", ""),
    lock("gradle.lockfile", Built, "gradle", ""),
];

/// `path` has forward slashes.
pub fn named(path: &str) -> Option<&'static LockFile> {
    ALL.iter().find(|lock| path.rsplit('/').next() == Some(lock.name))
}

/// Also one of a manager that Umpire does not know.
pub fn is_lock_file(path: &str) -> bool {
    named(path).is_some() || [".lock", "-lock.json", "-lock.yaml"].iter().any(|ending| path.ends_with(ending))
}

pub fn of(packages: Packages) -> impl Iterator<Item = &'static LockFile> {
    ALL.iter().filter(move |lock| lock.packages == packages)
}

pub fn in_folder(folder: &Path, packages: Packages) -> Option<&'static LockFile> {
    of(packages).find(|lock| folder.join(lock.name).is_file())
}
