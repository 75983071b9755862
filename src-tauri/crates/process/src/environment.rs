//! The environment that children get, and where programs are looked for.

use std::{
    env,
    ffi::{OsStr, OsString},
    path::{Path, PathBuf},
    process::Command,
    sync::{LazyLock, OnceLock},
};

use crate::{SpawnError, system::Os};

/// A variable to set, or with `None` to remove.
pub(crate) type Edit = (OsString, Option<OsString>);

/// What the login shell has added.
pub(crate) static ADOPTED: OnceLock<Vec<(OsString, OsString)>> = OnceLock::new();
static BUNDLE_EDITS: LazyLock<Vec<Edit>> = LazyLock::new(|| without_appimage(env::vars_os().collect()));

/// The value that children get. For a variable of the user's, ask this and not `std::env`.
pub fn variable(name: impl AsRef<OsStr>) -> Option<OsString> {
    let name = name.as_ref();
    if let Some((_, value)) = adopted().find(|(known, _)| known == name) {
        return Some(value);
    }
    match BUNDLE_EDITS.iter().find(|(known, _)| known == name) {
        Some((_, value)) => value.clone(),
        None => env::var_os(name),
    }
}

/// The PATH that children get.
pub fn search_path() -> OsString {
    variable("PATH").unwrap_or_default()
}

pub(crate) fn adopted() -> impl Iterator<Item = (OsString, OsString)> {
    ADOPTED.get().into_iter().flatten().cloned()
}

pub(crate) fn prepare(command: &mut Command) {
    apply(command, &BUNDLE_EDITS);
    command.envs(adopted());
    command.envs(Os::CURRENT.fixed_variable(env::var("SystemRoot").ok().as_deref()));
}

pub(crate) fn apply(command: &mut Command, edits: &[Edit]) {
    for (name, value) in edits {
        match value {
            Some(value) => command.env(name, value),
            None => command.env_remove(name),
        };
    }
}

/// Takes out all that points into an AppImage's mount, whose libraries break the system's programs.
fn without_appimage(variables: Vec<(OsString, OsString)>) -> Vec<Edit> {
    let mount = variables.iter().find(|(name, _)| name == "APPDIR").map(|(_, value)| Path::new(value));
    // APPDIR is also a common name for a project's own folder.
    let is_bundle = |mount: &&Path| {
        let uses = |value| env::split_paths(value).any(|path| path.starts_with(mount.join("usr")));
        mount.parent().is_some() && variables.iter().any(|(name, value)| name == "APPIMAGE" || uses(value))
    };
    let Some(mount) = mount.filter(|mount| mount.is_absolute()).filter(is_bundle) else {
        return Vec::new();
    };
    let edit = |(name, value): &(OsString, OsString)| {
        if ["APPIMAGE", "ARGV0", "OWD"].iter().any(|own| name == own) {
            return Some((name.clone(), None));
        }
        let (inside, mut kept): (Vec<_>, Vec<_>) =
            env::split_paths(value).partition(|p| p.starts_with(mount));
        kept.retain(|path| !path.as_os_str().is_empty());
        let rest = env::join_paths(kept).ok().filter(|rest| !rest.is_empty());
        (!inside.is_empty()).then(|| (name.clone(), rest))
    };
    variables.iter().filter_map(edit).collect()
}

/// Finds a program as a shell would, through PATHEXT on Windows.
pub fn find_program(name: impl AsRef<OsStr>) -> Result<PathBuf, SpawnError> {
    find_in(name.as_ref(), &search_path(), None)
}

/// A relative path is tried in `folder`, then in our own working folder.
pub(crate) fn find_in(name: &OsStr, path: &OsStr, folder: Option<&Path>) -> Result<PathBuf, SpawnError> {
    let folders: Vec<PathBuf> =
        folder.into_iter().chain([Path::new(".")]).flat_map(std::path::absolute).collect();
    if let Some(found) = folders.iter().find_map(|folder| which::which_in(name, Some(path), folder).ok()) {
        return Ok(found);
    }
    let program = name.to_string_lossy().into_owned();
    if Path::new(name).components().count() < 2 {
        return Err(SpawnError::NotFound { program, searched: path.to_string_lossy().into_owned() });
    }
    let mut tried: Vec<PathBuf> = folders.iter().map(|folder| folder.join(name)).collect();
    tried.dedup();
    match tried.iter().find(|file| file.exists()) {
        Some(_) => {
            let source =
                std::io::Error::new(std::io::ErrorKind::PermissionDenied, "it is not an executable file");
            Err(SpawnError::Start { program, source })
        }
        None => {
            let tried: Vec<_> = tried.iter().map(|file| file.to_string_lossy()).collect();
            Err(SpawnError::NotFound { program, searched: tried.join(", ") })
        }
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_project_folder_named_in_appdir_is_no_bundle() {
        let variables = [("APPDIR", "/srv/app"), ("PATH", "/srv/app/venv/bin:/usr/bin")];
        assert_eq!(without_appimage(variables.map(|(name, value)| (name.into(), value.into())).into()), []);
    }
}
