//! What the user's profile sets, which a window that was opened from the Dock or a launcher lacks.

use std::{
    env,
    ffi::{OsStr, OsString},
    path::PathBuf,
    time::Duration,
};

use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};

use crate::{Spawn, environment};

const TIME_LIMIT: Duration = Duration::from_secs(5);
const OUTPUT_LIMIT: u64 = 4 << 20;
/// It stands before and after the variables, since a profile may print anything.
const MARK: &str = "UMPIRE_PROFILE=";
/// These describe the shell that was asked, and its terminal.
const SHELLS_OWN: [&str; 10] =
    ["_", "PWD", "OLDPWD", "SHLVL", "PS1", "PS2", "TERM", "COLUMNS", "LINES", "GPG_TTY"];

type Variables = Vec<(String, String)>;

/// Gives every later child the login shell's PATH, and those of its variables that are not set here.
/// A window needs this once. It gives up after five seconds, and does nothing on Windows.
pub async fn adopt_login_shell() {
    if cfg!(windows) || environment::ADOPTED.get().is_some() {
        return;
    }
    let shell = Spawn::new(env::var_os("SHELL").unwrap_or_else(|| "/bin/sh".into()));
    match variables_of(shell, TIME_LIMIT).await {
        Some(login) => drop(environment::ADOPTED.set(adopted(login, |name| env::var_os(name)))),
        None => tracing::warn!("the login shell gave no variables, so only the inherited ones are used"),
    }
}

async fn variables_of(shell: Spawn, limit: Duration) -> Option<Variables> {
    // One line that sh, csh, fish and nushell all read. A value may hold line breaks, so NUL ends each.
    let mark = format!("/usr/bin/env -0 -i {MARK}");
    let script = format!("{mark}; /usr/bin/env -0; {mark}");
    let mut child = shell.args(["-l", "-i", "-c", &script]).start().ok()?;
    drop(child.stdin.take());
    let mut complaints = child.stderr.take()?;
    tokio::spawn(async move { tokio::io::copy(&mut complaints, &mut tokio::io::sink()).await });
    let mut records = BufReader::new(child.stdout.take()?.take(OUTPUT_LIMIT)).split(0);
    let read = async {
        while !records.next_segment().await.ok()??.ends_with(MARK.as_bytes()) {}
        let mut variables = Vec::new();
        loop {
            match String::from_utf8(records.next_segment().await.ok()??).unwrap_or_default() {
                record if record == MARK => return Some(variables),
                record => {
                    variables.extend(record.split_once('=').map(|(name, value)| (name.into(), value.into())))
                }
            }
        }
    };
    let variables = tokio::time::timeout(limit, read).await.ok()??;
    // What a working profile starts, such as an ssh-agent, is the user's and stays.
    child.end_leader_only().await;
    Some(variables)
}

fn adopted(login: Variables, inherited: impl Fn(&str) -> Option<OsString>) -> Vec<(OsString, OsString)> {
    // A terminal has run the profile already, so what is missing there was unset on purpose.
    let is_from_terminal = inherited("TERM").is_some_and(|kind| kind != "dumb" && kind != "linux");
    let adopt = |(name, value): (String, String)| {
        if name == "PATH" {
            return Some((name.into(), merge_paths(&environment::search_path(), value.as_ref())));
        }
        // Umpire's own settings have been read by now, and its children must agree with it.
        let is_own = SHELLS_OWN.contains(&name.as_str()) || name.starts_with("UMPIRE_");
        (!is_from_terminal && !is_own && inherited(&name).is_none()).then(|| (name.into(), value.into()))
    };
    login.into_iter().filter_map(adopt).collect()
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
    fn a_key_that_was_unset_in_a_terminal_stays_unset() {
        for (terminal, count) in [(Some("xterm-256color"), 0), (Some("dumb"), 1), (None, 1)] {
            let login = vec![("SHOP_KEY".into(), "1".into())];
            let inherited = |name: &str| terminal.filter(|_| name == "TERM").map(OsString::from);
            assert_eq!(adopted(login, inherited).len(), count);
        }
    }

    #[tokio::test]
    async fn a_profile_that_never_returns_is_given_up_on() {
        let home = tempfile::tempdir().unwrap();
        std::fs::write(home.path().join(".profile"), "sleep 600\n").unwrap();
        let shell = Spawn::new("/bin/sh").env("HOME", home.path());
        assert_eq!(variables_of(shell, Duration::from_millis(300)).await, None);
    }
}
