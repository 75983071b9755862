//! Runs the project's hooks around a commit, as `git commit` would for the user.

use std::{
    collections::HashSet,
    ffi::OsString,
    path::{Path, PathBuf},
};

use umpire_process::{Capture, Ending, Spawn};

use crate::{
    CommitSettings, Committed, GitError, Repo, Result, Supervision, TreeId,
    changes::Change,
    command::{as_configured, text},
    commit_settings::holds_hook,
    error::at,
};

const PREPARE_MESSAGE: &str = "prepare-commit-msg";
const CHECK_MESSAGE: &str = "commit-msg";
/// The hooks that get the message, and have no say about the files.
pub const MESSAGE_HOOKS: [&str; 2] = [PREPARE_MESSAGE, CHECK_MESSAGE];
pub(crate) const BEFORE_COMMIT: [&str; 3] = ["pre-commit", PREPARE_MESSAGE, CHECK_MESSAGE];

/// What the hooks made of a message.
#[derive(Debug, Clone, PartialEq)]
pub enum MessageVerdict {
    /// With whatever they added to it.
    Taken(String),
    Refused {
        hook: &'static str,
        output: String,
    },
}

impl Repo {
    /// Asked of git as the user configured it, since Umpire's other calls turn hooks off.
    pub(crate) async fn hooks_folder(&self) -> Result<PathBuf> {
        let output =
            as_configured(self.root()).args(["rev-parse", "--git-path", "hooks"]).output(b"").await?;
        Ok(self.root().join(text(&output.stdout).trim_end_matches('\n')))
    }

    /// The hooks that a commit here runs.
    pub async fn commit_hooks(&self, settings: &CommitSettings) -> Result<Vec<&'static str>> {
        let mut found = Vec::new();
        for hook in BEFORE_COMMIT.into_iter().chain(["post-commit"]) {
            // A git that cannot list hooks does not run those of the configuration either.
            let list = as_configured(self.root()).args(["hook", "list", hook]);
            let is_in_force = |line: &str| !line.contains("disabled\t");
            if holds_hook(&settings.hooks_folder, hook)
                || settings.configures(hook) && text(&list.output(b"").await?.stdout).lines().any(is_in_force)
            {
                found.push(hook);
            }
        }
        Ok(found)
    }

    /// For a scratch checkout: the files that the user's pre-commit hook changes when `staged` are all that is new.
    pub async fn rewritten_by_hook(
        &self,
        staged: &[String],
        supervision: &Supervision,
    ) -> Result<Vec<String>> {
        let (scratch, settings, before) =
            (self.private.scratch()?, self.commit_settings().await?, self.snapshot().await?);
        let index = scratch.path().join("index");
        self.git(&["--literal-pathspecs", "add", "--force", "--pathspec-from-file=-", "--pathspec-file-nul"])
            .paths(staged)
            .env("GIT_INDEX_FILE", &index)
            .run()
            .await?;
        Hooks::new(self, Some(&settings), scratch.path(), supervision)
            .run("pre-commit", &[], Some(&index))
            .await?;
        self.changed_paths(&before, &self.snapshot().await?).await
    }

    /// Puts a message to its hooks, and commits nothing.
    pub async fn offer_message(
        &self,
        message: &str,
        settings: &CommitSettings,
        supervision: &Supervision,
    ) -> Result<MessageVerdict> {
        let scratch = self.private.scratch()?;
        let hooks = Hooks::new(self, Some(settings), scratch.path(), supervision);
        hooks.check_folder()?;
        if !MESSAGE_HOOKS.iter().any(|hook| hooks.has(hook)) {
            return Ok(MessageVerdict::Taken(message.into()));
        }
        let (file, index) = (scratch.path().join("COMMIT_EDITMSG"), scratch.path().join("index"));
        std::fs::write(&file, message.replace('\0', "")).map_err(at(&file))?;
        // Hook managers take unstaged edits out of the files while they work, so they must see none.
        self.copy_user_index(&index).await?;
        self.git(&["add", "--update"]).env("GIT_INDEX_FILE", &index).output().await?;
        for hook in MESSAGE_HOOKS {
            if let Some(output) = hooks.run(hook, &arguments(hook, &file), Some(&index)).await? {
                return Ok(MessageVerdict::Refused { hook, output });
            }
        }
        Ok(MessageVerdict::Taken(text(&std::fs::read(&file).map_err(at(&file))?)))
    }
}

pub(crate) struct Hooks<'a> {
    repo: &'a Repo,
    /// `None` where no hook is to run.
    settings: Option<&'a CommitSettings>,
    scratch: &'a Path,
    git_dir: Option<&'a Path>,
    supervision: &'a Supervision,
}

impl<'a> Hooks<'a> {
    pub fn new(
        repo: &'a Repo,
        settings: Option<&'a CommitSettings>,
        scratch: &'a Path,
        supervision: &'a Supervision,
    ) -> Self {
        Self { repo, settings, scratch, git_dir: None, supervision }
    }

    pub fn in_git_dir(self, git_dir: &'a Path) -> Self {
        Self { git_dir: Some(git_dir), ..self }
    }

    /// The commit stands, whatever this hook does.
    pub async fn after_commit(&self) {
        if let Err(error) = self.run("post-commit", &[], None).await {
            tracing::warn!(%error, "the post-commit hook did not finish");
        }
    }

    /// What `git commit` runs before it writes the commit, in its order. `None` lets it go ahead.
    pub async fn before_commit(
        &self,
        tree: &TreeId,
        changes: &[Change],
        message: &Path,
    ) -> Result<Option<Committed>> {
        self.check_folder()?;
        if !BEFORE_COMMIT.iter().any(|hook| self.has(hook)) {
            return Ok(None);
        }
        let (index, on_disk) = (self.scratch.join("index"), self.repo.snapshot().await?);
        self.repo.copy_user_index(&index).await?;
        self.repo.git(&["read-tree", "--reset", tree.as_str()]).env("GIT_INDEX_FILE", &index).run().await?;
        self.repo.git(&["update-index", "-q", "--refresh"]).env("GIT_INDEX_FILE", &index).output().await?;
        for hook in BEFORE_COMMIT.into_iter().filter(|hook| self.has(hook)) {
            let refusal = self.run(hook, &arguments(hook, message), Some(&index)).await?;
            // Formatters commonly rewrite files and then fail, expecting a second try.
            if let Some(rewritten) = self.rewritten(&on_disk, tree, changes, &index).await? {
                return Ok(Some(rewritten));
            }
            if let Some(output) = refusal {
                return Ok(Some(Committed::Refused { hook, output }));
            }
        }
        Ok(None)
    }

    /// Git takes a folder that has gone for one without hooks.
    fn check_folder(&self) -> Result<()> {
        match self.settings.zip(self.supervision.users_hooks.as_ref()) {
            Some((settings, users)) if !settings.hooks_folder.is_dir() && !users.is_dir() => {
                Err(GitError::HooksGone(users.clone()))
            }
            _ => Ok(()),
        }
    }

    /// What has become of the commit's files, and of those that a hook staged. Any other change meanwhile is the user's.
    async fn rewritten(
        &self,
        on_disk: &TreeId,
        tree: &TreeId,
        changes: &[Change],
        index: &Path,
    ) -> Result<Option<Committed>> {
        let (repo, now) = (self.repo, self.repo.snapshot().await?);
        let mut paths = repo.changed_paths(on_disk, &now).await?;
        if paths.is_empty() {
            return Ok(None);
        }
        let staged = repo.staged_changes(tree, Some(index)).await?;
        let is_among =
            |changes: &[Change], path: &String| changes.iter().any(|change| change.path == path.as_bytes());
        paths.retain(|path| is_among(changes, path) || is_among(&staged, path));
        let (old, new) = tokio::try_join!(repo.read_files(on_disk, &paths), repo.read_files(&now, &paths))?;
        // A formatter writes no new word.
        let has_new_words = |index: usize| {
            !words(new[index].as_deref().unwrap_or_default())
                .is_subset(&words(old[index].as_deref().unwrap_or_default()))
        };
        let doubtful = paths
            .iter()
            .enumerate()
            .filter(|(index, path)| has_new_words(*index) && !is_among(&staged, path));
        let doubtful = doubtful.map(|(_, path)| path.clone()).collect();
        let to = repo.with_files(on_disk, &now, &paths).await?;
        Ok((to != *on_disk).then(|| Committed::Rewritten { from: on_disk.clone(), to, doubtful }))
    }

    fn has(&self, hook: &str) -> bool {
        let is_own = |own: &CommitSettings| holds_hook(&own.hooks_folder, hook) || own.configures(hook);
        self.settings.is_some_and(is_own) || self.borrowed_folder(hook).is_some()
    }

    /// The user's folder of hooks, if this working tree's lacks the hook or anything that it may need.
    fn borrowed_folder(&self, hook: &str) -> Option<&Path> {
        let users = self.supervision.users_hooks.as_deref().filter(|users| holds_hook(users, hook))?;
        let own = &self.settings?.hooks_folder;
        let mut entries = std::fs::read_dir(users).into_iter().flatten().flatten();
        let is_whole = holds_hook(own, hook) && entries.all(|entry| own.join(entry.file_name()).exists());
        (!is_whole).then_some(users)
    }

    /// What the hook printed, if it failed.
    async fn run(&self, hook: &str, arguments: &[&Path], index: Option<&Path>) -> Result<Option<String>> {
        if !self.has(hook) {
            return Ok(None);
        }
        let Supervision { marker, timeout, cancel, .. } = self.supervision;
        let mut spawn: Spawn = as_configured(self.repo.root()).marker(marker).env("GIT_EDITOR", ":");
        spawn = spawn.envs(self.supervision.variables.iter().cloned());
        if let Some(folder) = self.borrowed_folder(hook) {
            let mut setting = OsString::from("core.hooksPath=");
            setting.push(folder);
            spawn = spawn.arg("-c").arg(setting);
        }
        // Many hooks do nothing where `CI` is set.
        let spawn = spawn.env_as_inherited("CI").envs(index.map(|index| ("GIT_INDEX_FILE", index)));
        let spawn = spawn.envs(self.git_dir.map(|folder| ("GIT_DIR", folder)));
        let spawn = spawn.args(["hook", "run", "--ignore-missing", hook, "--"]).args(arguments);
        let output = self.repo.private.path.join("hook-output.txt");
        let captured =
            spawn.capture(Capture { cancel: cancel.clone(), ..Capture::new(output, *timeout) }).await?;
        match captured.ending {
            // A wizard such as Commitizen's wants a terminal to write the message, which is written already.
            Ending::Exited(_) if hook == PREPARE_MESSAGE && captured.excerpt.contains("/dev/tty") => Ok(None),
            Ending::Exited(code) => Ok((code != 0).then_some(captured.excerpt)),
            Ending::TimedOut => Err(GitError::TimedOut(format!("hook run {hook}"))),
            Ending::Cancelled => Err(GitError::Cancelled),
        }
    }
}

fn words(text: &[u8]) -> HashSet<&[u8]> {
    text.split(|byte| byte.is_ascii() && !byte.is_ascii_alphanumeric())
        .filter(|word| !word.is_empty())
        .collect()
}

fn arguments<'a>(hook: &str, message: &'a Path) -> Vec<&'a Path> {
    match hook {
        PREPARE_MESSAGE => vec![message, Path::new("message")],
        CHECK_MESSAGE => vec![message],
        _ => Vec::new(),
    }
}
