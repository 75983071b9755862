//! What git's configuration says about a commit: which hooks run, and whether it is signed.

use std::path::{Path, PathBuf};

use crate::{
    Repo, Result,
    command::{as_configured, records, text},
    hooks::BEFORE_COMMIT,
};

const KEYS: &str = r"^(hook\..+\.event|core\.hookspath|commit\.gpgsign|gpg\.format|user\.signingkey)$";

#[derive(Debug, Clone)]
pub struct CommitSettings {
    pub hooks_folder: PathBuf,
    /// In git's order, so the last value of a key counts. A key may stand without one.
    values: Vec<(String, Option<String>)>,
}

impl Repo {
    /// Asked of git as the user configured it, since Umpire's other calls turn hooks off.
    pub async fn commit_settings(&self) -> Result<CommitSettings> {
        let list = as_configured(self.root()).args(["config", "-z", "--get-regexp", KEYS]);
        let (hooks_folder, listed) =
            tokio::try_join!(self.hooks_folder(), async { Ok(list.output(b"").await?) })?;
        let values = records(&listed.stdout).map(text).map(|record| match record.split_once('\n') {
            Some((key, value)) => (key.to_owned(), Some(value.to_owned())),
            None => (record, None),
        });
        Ok(CommitSettings { hooks_folder, values: values.collect() })
    }
}

impl CommitSettings {
    pub(crate) fn value(&self, key: &str) -> Option<&str> {
        self.values.iter().rfind(|(name, _)| name == key)?.1.as_deref()
    }

    pub fn signs(&self) -> bool {
        let is_off = |value: &str| ["false", "no", "off", "0", ""].contains(&value.to_lowercase().as_str());
        let last = self.values.iter().rfind(|(name, _)| name == "commit.gpgsign");
        last.is_some_and(|(_, value)| !value.as_deref().is_some_and(is_off))
    }

    /// `core.hooksPath`, where it names a folder that is not there. Git then runs no hook, and says nothing.
    pub fn missing_hooks_folder(&self) -> Option<&str> {
        let turns_hooks_off = |path: &str| ["", "/dev/null", "nul"].contains(&path.to_lowercase().as_str());
        self.value("core.hookspath").filter(|path| !turns_hooks_off(path) && !self.hooks_folder.is_dir())
    }

    pub fn has_commit_hook(&self) -> bool {
        BEFORE_COMMIT.iter().any(|hook| holds_hook(&self.hooks_folder, hook) || self.configures(hook))
    }

    /// Whether a `hook.NAME.event` names it. Git decides whether that hook is in force.
    pub(crate) fn configures(&self, hook: &str) -> bool {
        self.values.iter().any(|(key, event)| key.starts_with("hook.") && event.as_deref() == Some(hook))
    }
}

/// Whether git would run a hook of that name from this folder.
pub(crate) fn holds_hook(folder: &Path, hook: &str) -> bool {
    let file = folder.join(hook);
    #[cfg(unix)]
    return file.metadata().is_ok_and(|file| std::os::unix::fs::MetadataExt::mode(&file) & 0o111 != 0);
    #[cfg(not(unix))]
    return file.exists() || file.with_extension("exe").exists();
}
