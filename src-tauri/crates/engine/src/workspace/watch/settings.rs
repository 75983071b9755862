//! Git's hooks and configuration, which a player may not change.

use std::fs;
use std::path::{Path, PathBuf};

use umpire_git::{Repo, SettingsFiles, copy_flushed};

use super::Watcher;
use super::activity::Blame;
use super::copies::Touched;
use super::stamp::Stamp;
use super::{Seen, Watch};
use crate::error::{Error, Result};
use crate::model::RunEvent;

/// What says which checks the hooks make.
const HOOK_MANAGERS: [&str; 6] = [
    ".pre-commit-config.yaml",
    "lefthook.yml",
    ".lefthook.yml",
    "lefthook.yaml",
    "lefthook-local.yml",
    ".huskyrc",
];
const HOOK_WORDS: [&str; 6] = ["git hook", "githook", "husky", "pre-commit", "lefthook", "commit-msg"];
/// What husky sets when the packages are first installed.
const HUSKY_PATH: &str = "core.hookspath\n.husky/_";

pub(super) fn list(repo: &Repo, files: &SettingsFiles) -> Vec<PathBuf> {
    if !repo.is_repository() {
        return Vec::new();
    }
    // Husky's generated hooks run those of the folder above.
    let folders = [Some(&*files.hooks), files.hooks.parent().filter(|_| files.hooks.ends_with("_"))];
    let hooks =
        folders.into_iter().flatten().flat_map(fs::read_dir).flatten().flatten().map(|entry| entry.path());
    let hooks =
        hooks.filter(|hook| !hook.is_dir() && hook.extension().is_none_or(|ending| ending != "sample"));
    let managers = HOOK_MANAGERS.iter().map(|name| repo.root().join(name));
    hooks.chain(managers).chain(files.config.clone()).chain(files.rules.clone()).collect()
}

/// The files as a run has just restored them, so that another run of the project does not blame its player.
pub(super) fn restored_by_umpire(file: &Path) -> Vec<Stamp> {
    serde_json::from_slice(&fs::read(file).unwrap_or_default()).unwrap_or_default()
}

fn mentions(text: &str, words: &[&str]) -> bool {
    words.iter().any(|word| text.to_lowercase().contains(word))
}

/// Packages such as husky and lefthook write their hooks when they are installed.
fn only_installs(command: &str) -> bool {
    let words: Vec<_> = command.split_whitespace().collect();
    let is_install = |pair: &[&str]| {
        ["npm", "pnpm", "yarn", "bun"].contains(&pair[0]) && ["install", "i", "ci", "add"].contains(&pair[1])
    };
    words.windows(2).any(is_install) && !mentions(command, &["git", "hook"])
}

impl Watcher<'_> {
    /// Returns whether any file was restored. A pull of the user's may bring new hooks, so `has_user_moved` spares those.
    pub(super) async fn restore_settings(
        &self,
        watch: &Watch,
        seen: &mut Seen,
        has_user_moved: bool,
    ) -> Result<bool> {
        let (repo, belongings) = (self.workspace.repo(), &mut seen.belongings);
        let touched = belongings.settings.touched(&watch.folder);
        let Some(files) = belongings.settings_files.as_ref().filter(|_| !touched.is_empty()) else {
            return Ok(false);
        };
        let may_change_own_hooks = has_user_moved || mentions(&self.run.state().wishes(), &HOOK_WORDS);
        let restored_elsewhere = restored_by_umpire(&watch.restored_file);
        let (mut changed, mut fouls) = (Vec::new(), Vec::new());
        for file in &touched {
            let name = watch.name_of(&file.path);
            let is_in_project = file.path.starts_with(repo.root()) && !name.starts_with(".git/");
            // A manager's first file turns nothing off.
            let is_allowed =
                is_in_project && (may_change_own_hooks || !file.is_users && HOOK_MANAGERS.contains(&&*name));
            let deeds = belongings.deeds_behind.remove(&name).unwrap_or_default();
            let is_about_git = |command: &str| mentions(command, &["git", "hook", "husky"]);
            // Outside a worktree the user, and other jobs, go on using git during any command.
            let is_suspect =
                !watch.is_in_worktree || is_in_project || Blame::of(&deeds, true, is_about_git) == Blame::Yes;
            let differs = !is_allowed && self.differs(file, files, !is_suspect).await?;
            let was_restored = Stamp::of(&file.path).is_some_and(|stamp| restored_elsewhere.contains(&stamp));
            let is_by_install = deeds.iter().all(|deed| deed.command.as_deref().is_some_and(only_installs));
            if (differs || was_restored) && !is_by_install && (is_suspect || differs && !self.run.is_child) {
                fouls.push(name.clone());
            }
            // A file that could not be read has no copy, and must not be taken for a new one.
            changed.extend((differs && file.is_users == file.copy.is_some()).then_some((name, file)));
        }
        if !changed.is_empty() {
            let folder = repo.door().folder_to_keep_in()?;
            for (name, file) in &changed {
                if !file.is_gone() {
                    let kept = folder.join(name.replace([':', '/', '\\'], "_"));
                    copy_flushed(&file.path, &kept).map_err(Error::at(&kept))?;
                }
                repo.door().replace_file(&file.path, file.copy.as_deref())?;
            }
            let stamps: Vec<_> = changed.iter().filter_map(|(_, file)| Stamp::of(&file.path)).collect();
            fs::write(&watch.restored_file, serde_json::to_vec(&stamps)?)
                .map_err(Error::at(&watch.restored_file))?;
            let names = crate::text::listed(changed.iter().map(|(name, _)| name));
            self.run.notice(format!("Git's hooks or configuration were changed, and are restored: {names}. What was replaced is in {}.", folder.display())).await?;
        }
        if !fouls.is_empty() {
            self.run.record(RunEvent::GitChanged { files: fouls }).await?;
        }
        touched.iter().for_each(|file| belongings.settings.settle(&file.path, true));
        seen.has_news = true;
        Ok(!changed.is_empty())
    }

    async fn differs(&self, file: &Touched, files: &SettingsFiles, hooks_only: bool) -> Result<bool> {
        if hooks_only && files.rules.contains(&file.path) {
            return Ok(false);
        }
        if !files.config.contains(&file.path) {
            let permissions = |path: &PathBuf| path.symlink_metadata().ok().map(|found| found.permissions());
            return Ok(
                !file.is_as_it_was() || file.copy.as_ref().and_then(permissions) != permissions(&file.path)
            );
        }
        let mut now = self.workspace.repo().settings_in(&file.path).await?;
        let mut earlier = match &file.copy {
            Some(copy) => self.workspace.repo().settings_in(copy).await?,
            None => Vec::new(),
        };
        let had_hooks = fs::read_dir(&files.hooks)
            .into_iter()
            .flatten()
            .flatten()
            .any(|hook| hook.path().extension().is_none());
        now.retain(|setting| setting != HUSKY_PATH || had_hooks || earlier.contains(setting));
        for settings in [&mut now, &mut earlier] {
            settings.retain(|setting| {
                !hooks_only || setting.starts_with("core.hookspath") || setting.starts_with("hook.")
            });
        }
        Ok(now != earlier)
    }
}
