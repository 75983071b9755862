//! Where git's configuration and hooks lie.

use std::path::{Path, PathBuf};

use crate::{
    Repo, Result,
    command::{Git, as_configured, path_of, records, text},
};

/// What git writes by itself when it tracks a branch, sets up a submodule or first runs LFS.
const BOOKKEEPING: [&str; 4] = ["branch.", "submodule.", "lfs.", "safe.directory"];

#[derive(serde::Serialize, serde::Deserialize)]
pub struct SettingsFiles {
    /// Some may not exist.
    pub config: Vec<PathBuf>,
    pub hooks: PathBuf,
    /// Rules that no commit shows.
    pub rules: [PathBuf; 2],
}

impl Repo {
    pub async fn settings_files(&self) -> Result<SettingsFiles> {
        let list = as_configured(self.root()).args(["config", "--list", "--show-origin", "-z"]);
        let (listed, hooks) = tokio::try_join!(async { Ok(list.output(b"").await?) }, self.hooks_folder())?;
        let origins = records(&listed.stdout).step_by(2).filter_map(|origin| origin.strip_prefix(b"file:"));
        let mut config: Vec<_> = origins.map(|file| self.root().join(path_of(file))).collect();
        config.extend([self.common_dir.join("config"), self.git_dir.join("config.worktree")]);
        config.extend(std::env::home_dir().map(|home| home.join(".gitconfig")));
        // A file of dotfiles is often a link, which must stay one.
        let mut config: Vec<_> =
            config.into_iter().map(|file| dunce::canonicalize(&file).unwrap_or(file)).collect();
        config.sort();
        config.dedup();
        let rules = ["exclude", "attributes"].map(|name| self.common_dir.join("info").join(name));
        Ok(SettingsFiles { config, hooks, rules })
    }

    /// The settings of a configuration file as `NAME\nVALUE`, without git's own bookkeeping.
    pub async fn settings_in(&self, file: &Path) -> Result<Vec<String>> {
        // Outside the repository, whose own file may be the broken one.
        let list = Git::new(&self.private.path, &["config", "--list", "-z", "--file"]).arg(file);
        let output = list.env("GIT_DIR", &self.private.path).output().await?;
        let settings = records(&output.stdout).map(text);
        Ok(settings.filter(|setting| !BOOKKEEPING.iter().any(|start| setting.starts_with(start))).collect())
    }

    pub fn index_file(&self) -> PathBuf {
        self.git_dir.join("index")
    }
}
