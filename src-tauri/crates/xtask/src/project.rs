//! Where the repository's files are, and its own npm packages.

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, Result};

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
    let (mut found, mut folders) = (Vec::new(), vec![folder.as_ref().to_owned()]);
    while let Some(folder) = folders.pop() {
        if !root.join(&folder).is_dir() {
            continue;
        }
        for entry in fs::read_dir(root.join(&folder))? {
            let entry = entry?;
            let name = entry.file_name().to_string_lossy().into_owned();
            if name.ends_with(ending) {
                found.push(folder.join(name));
            } else if entry.file_type()?.is_dir() && !["node_modules", "fixtures", "target"].contains(&&*name)
            {
                folders.push(folder.join(name));
            }
        }
    }
    found.sort();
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
