//! Where the repository's files are, and its own npm packages.

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, Result};
use walkdir::{DirEntry, WalkDir};

use crate::shell::{Run, command, words};

pub fn root() -> PathBuf {
    let own = env::var_os("CARGO_MANIFEST_DIR").unwrap_or_else(|| env!("CARGO_MANIFEST_DIR").into());
    Path::new(&own).ancestors().nth(3).expect("this crate is three folders deep").to_owned()
}

/// Cargo's target folder, wherever it is configured to be: this program is in its `debug`.
pub fn target() -> Result<PathBuf> {
    Ok(env::current_exe()?.ancestors().nth(2).context("run this as `cargo xtask`")?.to_owned())
}

/// The files under a folder whose names end so, in order. A relative folder starts at the root.
pub fn files(folder: impl AsRef<Path>, ending: &str) -> Result<Vec<PathBuf>> {
    let root = root();
    let top = root.join(&folder);
    let is_ours = |entry: &DirEntry| {
        !["node_modules", "fixtures", "target"].iter().any(|name| entry.file_name() == *name)
    };
    let mut found = Vec::new();
    for entry in WalkDir::new(&top).min_depth(1).sort_by_file_name().into_iter().filter_entry(is_ours) {
        match entry {
            Ok(entry) if entry.file_name().to_string_lossy().ends_with(ending) => {
                found.push(folder.as_ref().join(entry.path().strip_prefix(&top)?));
            }
            // A folder that is absent holds none.
            Err(error) if error.depth() > 0 => return Err(error.into()),
            _ => {}
        }
    }
    Ok(found)
}

/// Runs `npm ci`, unless `node_modules` was made from the present lock file.
pub fn install_npm_packages() -> Result<()> {
    let lock = fs::read(root().join("package-lock.json"))?;
    let stamp = root().join("node_modules/.installed-from");
    if fs::read(&stamp).is_ok_and(|installed| installed == lock) {
        return Ok(());
    }
    eprintln!("Installing the packages of package.json into node_modules.");
    words("npm ci --no-audit --no-fund").run()?;
    Ok(fs::write(stamp, lock)?)
}

/// A program from the packages of package.json.
pub fn npm_program(name: &str, args: &[&str]) -> Command {
    command(root().join("node_modules/.bin").join(name), args)
}
