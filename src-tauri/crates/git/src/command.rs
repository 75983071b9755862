//! One call of the `git` program.

use std::{
    env::{self, consts::OS},
    ffi::{OsStr, OsString},
    path::{Path, PathBuf},
    sync::LazyLock,
    time::Duration,
};

use umpire_process::{Output, Spawn};

use crate::{GitError, Result, changes::Change};

/// Git sets these for its hooks, and Umpire may be started by one.
const INHERITED: [&str; 8] = [
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_PREFIX",
    "GIT_COMMON_DIR",
    "GIT_OBJECT_DIRECTORY",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_LITERAL_PATHSPECS",
];

/// Settings that would hide a change, run a program of the repository's, fail a checkpoint, or
/// let a restore reset the inside of a submodule.
const SEALED: [&str; 10] = [
    "core.fsmonitor=false",
    "core.ignoreStat=false",
    "core.trustctime=true",
    "core.checkStat=default",
    "core.safecrlf=false",
    "gc.auto=0",
    "maintenance.auto=false",
    "submodule.recurse=false",
    UTF8_MESSAGES,
    FLUSHED,
];

/// Git labels a message with the configured encoding, and does not convert it.
pub(crate) const UTF8_MESSAGES: &str = "i18n.commitEncoding=UTF-8";

/// By default git flushes no loose object and no ref, so a power cut can leave them empty.
pub(crate) const FLUSHED: &str = "core.fsync=objects,reference";

const LOCK_RETRIES: u32 = 40;
const LOCK_PAUSE: Duration = Duration::from_millis(50);

/// Git as the user would start it in `folder`.
pub(crate) fn as_configured(folder: &Path) -> Spawn {
    // Umpire's checkouts lie deeper than the user's own.
    let long_paths = cfg!(windows).then_some(["-c", "core.longpaths=true"]);
    INHERITED.iter().fold(Spawn::new("git").args(long_paths.iter().flatten()).cwd(folder), Spawn::env_remove)
}

/// Git LFS installs its hooks in whatever folder this names, and on Windows it takes `/dev/null` for one
/// in the project. So there it names a file, in which no hook can be found or put.
fn without_hooks(os: &str, own_program: Option<&Path>) -> OsString {
    let mut setting = OsString::from("core.hooksPath=");
    setting.push(match os {
        "windows" => own_program.map_or(Path::new("NUL"), dunce::simplified),
        _ => Path::new("/dev/null"),
    });
    setting
}

pub(crate) struct Git {
    spawn: Spawn,
    arguments: Vec<OsString>,
    input: Vec<u8>,
}

impl Git {
    pub fn new(folder: &Path, arguments: &[&str]) -> Self {
        static NO_HOOKS: LazyLock<OsString> =
            LazyLock::new(|| without_hooks(OS, env::current_exe().ok().as_deref()));
        let spawn = as_configured(folder)
            .arg("-c")
            .arg(&*NO_HOOKS)
            .args(SEALED.iter().flat_map(|setting| ["-c", setting]))
            .env("GIT_OPTIONAL_LOCKS", "0")
            .env("GIT_NO_REPLACE_OBJECTS", "1")
            .env("GIT_TERMINAL_PROMPT", "0")
            .env("LANGUAGE", "en");
        Self { spawn, arguments: arguments.iter().map(Into::into).collect(), input: Vec::new() }
    }

    pub fn arg(mut self, argument: impl AsRef<OsStr>) -> Self {
        self.arguments.push(argument.as_ref().to_owned());
        self
    }

    pub fn args(self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        arguments.into_iter().fold(self, Self::arg)
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.spawn = self.spawn.env(name, value);
        self
    }

    /// Works on an index of Umpire's own, so that the user's is neither changed nor locked.
    pub fn index(mut self, file: &Path) -> Self {
        self.spawn = self.spawn.args(["-c", "index.skipHash=true", "-c", "core.splitIndex=false"]);
        self.env("GIT_INDEX_FILE", file).env("GIT_OPTIONAL_LOCKS", "1")
    }

    pub fn input(mut self, bytes: impl Into<Vec<u8>>) -> Self {
        self.input = bytes.into();
        self
    }

    /// Gives paths on standard input, each ended by NUL.
    pub fn paths(self, paths: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Self {
        self.input(paths.into_iter().flat_map(|path| [path.as_ref(), b"\0"].concat()).collect::<Vec<_>>())
    }

    /// Gives changes on standard input, as `update-index --index-info` reads them.
    pub fn entries(self, changes: &[Change]) -> Self {
        self.paths(changes.iter().filter_map(|change| {
            let entry = match (&change.new, &change.old) {
                (Some(new), _) => format!("{} {}\t", new.mode, new.id),
                (None, old) => format!("0 {}\t", old.as_ref()?.id),
            };
            Some([entry.as_bytes(), &change.path].concat())
        }))
    }

    /// Waits a little for a lock that another git holds. That lock is never removed.
    pub async fn output(&self) -> Result<Output> {
        let spawn = self.spawn.clone().args(&self.arguments);
        for _ in 0..LOCK_RETRIES {
            let output = spawn.output(&self.input).await?;
            if output.status.success() || !text(&output.stderr).contains(".lock': File exists") {
                return Ok(output);
            }
            tokio::time::sleep(LOCK_PAUSE).await;
        }
        Ok(spawn.output(&self.input).await?)
    }

    pub async fn bytes(&self) -> Result<Vec<u8>> {
        let output = self.output().await?;
        if output.status.success() { Ok(output.stdout) } else { Err(self.failure(&output)) }
    }

    /// For commands that say "no" with exit code 1.
    pub async fn bytes_if_any(&self) -> Result<Option<Vec<u8>>> {
        let output = self.output().await?;
        match output.status.code() {
            Some(0) => Ok(Some(output.stdout)),
            Some(1) => Ok(None),
            _ => Err(self.failure(&output)),
        }
    }

    pub async fn line(&self) -> Result<String> {
        Ok(line(&self.bytes().await?))
    }

    pub async fn line_if_any(&self) -> Result<Option<String>> {
        Ok(self.bytes_if_any().await?.as_deref().map(line))
    }

    pub async fn run(&self) -> Result<()> {
        self.bytes().await.map(drop)
    }

    pub fn failure(&self, output: &Output) -> GitError {
        let mut words = self.arguments.iter().map(|word| word.to_string_lossy().into_owned());
        let command = words.find(|word| !word.starts_with('-') && !word.contains('='));
        GitError::Failed { command: command.unwrap_or_default(), message: line(&output.stderr) }
    }
}

pub(crate) fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

pub(crate) fn path_of(bytes: &[u8]) -> PathBuf {
    #[cfg(unix)]
    return <OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(bytes).into();
    #[cfg(windows)]
    return text(bytes).into();
}

fn line(bytes: &[u8]) -> String {
    text(bytes.strip_suffix(b"\n").unwrap_or(bytes))
}

/// The records of `-z` output.
pub(crate) fn records(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    bytes.split(|byte| *byte == 0).filter(|record| !record.is_empty())
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    #[tokio::test]
    async fn the_setting_for_windows_runs_no_hook_and_gives_git_lfs_no_folder_to_make() {
        let project = tempfile::tempdir().unwrap();
        let setting = without_hooks("windows", Some(&env::current_exe().unwrap()));
        let hooks = setting.to_str().unwrap().strip_prefix("core.hooksPath=").map(Path::new).unwrap();
        assert!(hooks.is_absolute() && std::fs::create_dir_all(hooks).is_err());

        let script = r#"git init -q . && cp /bin/false .git/hooks/pre-commit
            echo '*.bin filter=lfs' > .gitattributes && echo large > a.bin
            g() { git -c "$0" -c filter.lfs.process='git-lfs filter-process' -c filter.lfs.required=true "$@"; }
            g add -A && g -c user.name=T -c user.email=t@example.com commit -qm Start --no-gpg-sign
            g status --porcelain --ignored && git show HEAD:a.bin | head -c 7"#;
        let spawn = Spawn::new("sh").args(["-ec", script]).arg(&setting).cwd(project.path());
        let output = INHERITED.iter().fold(spawn, Spawn::env_remove).output(b"").await.unwrap();
        assert_eq!(text(&output.stdout), "version", "{}", text(&output.stderr));
    }
}
