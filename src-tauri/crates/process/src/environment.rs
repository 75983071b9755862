//! The environment that children get, and where programs are looked for.

use std::{
    env,
    ffi::{OsStr, OsString},
    path::{Path, PathBuf},
    process::Command,
    sync::{LazyLock, OnceLock},
    time::Duration,
};

use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};

use crate::{Spawn, SpawnError, system::Os};

/// A variable to set, or with `None` to remove.
pub(crate) type Edit = (OsString, Option<OsString>);

const LOGIN_SHELL_LIMIT: Duration = Duration::from_secs(5);
const PROFILE_OUTPUT_LIMIT: u64 = 1 << 20;
const PATH_FOLLOWS: &str = "umpire-path-follows";

static ADOPTED_PATH: OnceLock<OsString> = OnceLock::new();
static BUNDLE_EDITS: LazyLock<Vec<Edit>> = LazyLock::new(|| without_appimage(env::vars_os().collect()));

/// The PATH that children get.
pub fn search_path() -> OsString {
    if let Some(path) = ADOPTED_PATH.get() {
        return path.clone();
    }
    match BUNDLE_EDITS.iter().find(|(name, _)| name == "PATH") {
        Some((_, path)) => path.clone(),
        None => env::var_os("PATH"),
    }
    .unwrap_or_default()
}

pub(crate) fn prepare(command: &mut Command) {
    apply(command, &BUNDLE_EDITS);
    if let Some(path) = ADOPTED_PATH.get() {
        command.env("PATH", path);
    }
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

/// Adds the login shell's PATH to the inherited one, for every later child. A window opened from the
/// desktop needs this once. It gives up after five seconds, and does nothing on Windows.
pub async fn adopt_login_shell_path() {
    if cfg!(windows) || ADOPTED_PATH.get().is_some() {
        return;
    }
    let shell = Spawn::new(env::var_os("SHELL").unwrap_or_else(|| "/bin/sh".into()));
    match login_path(shell, LOGIN_SHELL_LIMIT).await {
        Some(login) => drop(ADOPTED_PATH.set(merge_paths(&search_path(), login.as_ref()))),
        None => tracing::warn!("the login shell gave no PATH, so the inherited one is used"),
    }
}

async fn login_path(shell: Spawn, limit: Duration) -> Option<String> {
    // printenv, because fish and nushell hold PATH as a list.
    let script = format!("echo; echo {PATH_FOLLOWS}; printenv PATH");
    let mut child = shell.args(["-l", "-i", "-c", &script]).start().ok()?;
    drop(child.stdin.take());
    let mut complaints = child.stderr.take()?;
    tokio::spawn(async move { tokio::io::copy(&mut complaints, &mut tokio::io::sink()).await });
    let mut lines = BufReader::new(child.stdout.take()?.take(PROFILE_OUTPUT_LIMIT)).split(b'\n');
    let read = async {
        while !lines.next_segment().await.ok()??.ends_with(PATH_FOLLOWS.as_bytes()) {}
        String::from_utf8(lines.next_segment().await.ok()??).ok()
    };
    let path = tokio::time::timeout(limit, read).await.ok()??;
    // What a working profile starts, such as an ssh-agent, is the user's and stays.
    child.end_leader_only().await;
    Some(path)
}

/// The inherited order stays. New folders go before the first one that both lists have, so that a
/// version manager's node wins over the system's as it does in a terminal.
fn merge_paths(inherited: &OsStr, login: &OsStr) -> OsString {
    let mut merged: Vec<PathBuf> =
        env::split_paths(inherited).filter(|p| !p.as_os_str().is_empty()).collect();
    let login: Vec<PathBuf> = env::split_paths(login).filter(|folder| folder.is_absolute()).collect();
    let mut at = merged.iter().position(|folder| login.contains(folder)).unwrap_or(merged.len());
    for folder in login {
        match merged.iter().position(|known| *known == folder) {
            Some(known) => at = at.max(known + 1),
            None => {
                merged.insert(at, folder);
                at += 1;
            }
        }
    }
    env::join_paths(merged).unwrap_or_else(|_| inherited.to_owned())
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn login_folders_are_added_where_a_terminal_has_them() {
        let merged = merge_paths("/venv:/usr/bin:/bin".as_ref(), "/nvm:/usr/bin:.:/bin:/late".as_ref());
        assert_eq!(merged, "/venv:/nvm:/usr/bin:/bin:/late");
    }

    #[test]
    fn a_project_folder_named_in_appdir_is_no_bundle() {
        let variables = [("APPDIR", "/srv/app"), ("PATH", "/srv/app/venv/bin:/usr/bin")];
        assert_eq!(without_appimage(variables.map(|(name, value)| (name.into(), value.into())).into()), []);
    }

    #[tokio::test]
    async fn a_profile_that_never_returns_is_given_up_on() {
        let home = tempfile::tempdir().unwrap();
        std::fs::write(home.path().join(".profile"), "sleep 600\n").unwrap();
        let shell = Spawn::new("/bin/sh").env("HOME", home.path());
        assert_eq!(login_path(shell, Duration::from_millis(300)).await, None);
    }
}
