//! Commits on the user's branch, with their identity, signature and hooks.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
    time::Duration,
};

use umpire_process::{CancellationToken, Capture, Ending, Spawn, wait_awake};

use crate::{
    CommitId, GitError, Repo, Result, TreeId,
    changes::Change,
    command::{UTF8_MESSAGES, as_configured, text},
    error::at,
};

pub struct CommitRequest<'a> {
    /// Only the files that differ between these are committed. The working tree must be at `after`.
    pub before: &'a TreeId,
    pub after: &'a TreeId,
    pub message: &'a str,
    pub run_hooks: bool,
    /// For a merge: the second parent, and the two committed trees joined, which the change is made to.
    pub merges: Option<(&'a CommitId, &'a TreeId)>,
    pub supervision: &'a Supervision,
}

/// Bounds the programs of the user's that a commit starts: hooks and the signer.
#[derive(Debug, Clone)]
pub struct Supervision {
    pub marker: String,
    pub timeout: Duration,
    pub cancel: CancellationToken,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Committed {
    Done(CommitId),
    /// The branch has all of it already.
    Nothing,
    /// A hook changed the working tree, to this. Nothing was committed.
    Rewritten(TreeId),
    Refused {
        hook: &'static str,
        output: String,
    },
}

impl Repo {
    pub async fn check_identity(&self) -> Result<()> {
        for role in ["GIT_AUTHOR_IDENT", "GIT_COMMITTER_IDENT"] {
            if !self.git(&["var", role]).output().await?.status.success() {
                return Err(GitError::NoIdentity);
            }
        }
        Ok(())
    }

    /// Whatever else is staged or untracked stays as it is.
    pub async fn commit(&self, request: CommitRequest<'_>) -> Result<Committed> {
        let (head, head_tree, folder) = tokio::try_join!(self.head(), self.head_tree(), self.hooks_folder())?;
        let parent = head.commit;
        let (merged_in, onto) = request.merges.unzip();
        let tree = self.tree_to_commit(onto.unwrap_or(&head_tree), request.before, request.after).await?;
        if tree == head_tree && request.merges.is_none() {
            return Ok(Committed::Nothing);
        }
        let scratch = self.private.scratch()?;
        let message = scratch.path().join("COMMIT_EDITMSG");
        std::fs::write(&message, request.message.replace('\0', "")).map_err(at(&message))?;
        let folder = request.run_hooks.then_some(folder);
        let hooks = Hooks { repo: self, folder, scratch: scratch.path(), supervision: request.supervision };
        if let Some(stopped) = hooks.before_commit(&tree, request.after, &message).await? {
            return Ok(stopped);
        }

        let parents = parent.iter().chain(merged_in).flat_map(|parent| ["-p", parent.as_str()]);
        let id = self.write_commit(&tree, parents.collect(), &message, request.supervision).await?;
        // The index goes first: if another git holds it, nothing has happened yet.
        self.set_user_index(&self.every_change(&head_tree, &tree).await?).await?;
        let reason =
            format!("commit: {}", request.message.lines().next().unwrap_or_default().replace('\0', ""));
        let expected = parent.as_ref().map_or("", CommitId::as_str);
        self.git(&["update-ref", "-m", &reason, "HEAD", id.as_str(), expected]).run().await?;
        if let Err(error) = hooks.run("post-commit", &[], None).await {
            tracing::warn!(%error, "the post-commit hook did not finish");
        }
        Ok(Committed::Done(id))
    }

    /// A commit in the user's name that is on no branch yet. No hook runs.
    pub async fn commit_tree(
        &self,
        tree: &TreeId,
        parent: &CommitId,
        message: &str,
        supervision: &Supervision,
    ) -> Result<CommitId> {
        let scratch = self.private.scratch()?;
        let file = scratch.path().join("COMMIT_EDITMSG");
        std::fs::write(&file, message.replace('\0', "")).map_err(at(&file))?;
        self.write_commit(tree, vec!["-p", parent.as_str()], &file, supervision).await
    }

    /// Asked of git as the user configured it, since Umpire's other calls turn hooks off.
    async fn hooks_folder(&self) -> Result<PathBuf> {
        let output =
            as_configured(self.root()).args(["rev-parse", "--git-path", "hooks"]).output(b"").await?;
        Ok(self.root().join(text(&output.stdout).trim_end_matches('\n')))
    }

    /// `head`, with the change from `before` to `after`.
    async fn tree_to_commit(&self, head: &TreeId, before: &TreeId, after: &TreeId) -> Result<TreeId> {
        let (mut changes, uncommitted) =
            tokio::try_join!(self.raw_changes(before, after), self.raw_changes(head, before))?;
        let uncommitted: HashMap<_, _> =
            uncommitted.into_iter().map(|change| (change.path, change.old)).collect();
        let in_head = |change: &Change| uncommitted.get(&change.path).unwrap_or(&change.old).clone();
        let untracked = changes.iter().filter(|change| change.new.is_some() && in_head(change).is_none());
        let ignored = self.ignored_among(untracked.map(|change| change.path.as_slice()).collect()).await?;
        changes.retain(|change| !ignored.contains(&change.path));
        // Lines that the user had changed in the same file stay uncommitted, where they can be told apart.
        for change in changes.iter_mut().filter(|change| uncommitted.contains_key(&change.path)) {
            if let (Some(committed), Some(old), Some(new)) = (in_head(change), &change.old, &change.new)
                && let (merged, true) = self.merge_file(&committed, Some(old), new).await?
            {
                change.new = Some(merged);
            }
        }
        if head == before && ignored.is_empty() {
            return Ok(after.clone());
        }
        self.with_changes(head, &changes).await
    }

    async fn write_commit(
        &self,
        tree: &TreeId,
        parents: Vec<&str>,
        message: &Path,
        supervision: &Supervision,
    ) -> Result<CommitId> {
        let signs = self.git(&["config", "--type=bool", "commit.gpgSign"]).line_if_any().await?;
        let signature = (signs.as_deref() == Some("true")).then_some("-S");
        let commit = as_configured(self.root()).marker(&supervision.marker).args(["-c", UTF8_MESSAGES]);
        let commit =
            commit.args(["commit-tree", tree.as_str()]).args(parents).args(signature).arg("-F").arg(message);
        let output = tokio::select! {
            output = commit.output(b"") => output?,
            () = supervision.cancel.cancelled(), if signature.is_some() => return Err(GitError::Cancelled),
            () = wait_awake(supervision.timeout) => return Err(GitError::TimedOut("commit".into())),
        };
        match output.status.success() {
            true => Ok(CommitId(text(&output.stdout).trim().into())),
            false => Err(GitError::Failed {
                command: "commit".into(),
                message: text(&output.stderr).trim().into(),
            }),
        }
    }
}

struct Hooks<'a> {
    repo: &'a Repo,
    /// `None` where no hook is to run.
    folder: Option<PathBuf>,
    scratch: &'a Path,
    supervision: &'a Supervision,
}

impl Hooks<'_> {
    /// What `git commit` runs before it writes the commit, in its order. `None` lets it go ahead.
    async fn before_commit(
        &self,
        tree: &TreeId,
        on_disk: &TreeId,
        message: &Path,
    ) -> Result<Option<Committed>> {
        let steps: [(&'static str, &[&Path]); 3] = [
            ("pre-commit", &[]),
            ("prepare-commit-msg", &[message, Path::new("message")]),
            ("commit-msg", &[message]),
        ];
        if !steps.iter().any(|(hook, _)| self.has(hook)) {
            return Ok(None);
        }
        let index = self.scratch.join("index");
        self.repo.copy_user_index(&index).await?;
        self.repo.git(&["read-tree", "--reset", tree.as_str()]).env("GIT_INDEX_FILE", &index).run().await?;
        self.repo.git(&["update-index", "-q", "--refresh"]).env("GIT_INDEX_FILE", &index).output().await?;
        for (hook, arguments) in steps.into_iter().filter(|(hook, _)| self.has(hook)) {
            let refusal = self.run(hook, arguments, Some(&index)).await?;
            // Formatters commonly rewrite files and then fail, expecting a second try.
            let now = self.repo.snapshot().await?;
            if now != *on_disk {
                return Ok(Some(Committed::Rewritten(now)));
            }
            if let Some(output) = refusal {
                return Ok(Some(Committed::Refused { hook, output }));
            }
        }
        Ok(None)
    }

    fn has(&self, hook: &str) -> bool {
        self.folder.as_ref().is_some_and(|folder| folder.join(hook).exists())
    }

    /// What the hook printed, if it failed.
    async fn run(&self, hook: &str, arguments: &[&Path], index: Option<&Path>) -> Result<Option<String>> {
        if !self.has(hook) {
            return Ok(None);
        }
        let Supervision { marker, timeout, cancel } = self.supervision;
        let spawn: Spawn = as_configured(self.repo.root()).marker(marker).env("GIT_EDITOR", ":");
        let spawn = spawn.envs(index.map(|index| ("GIT_INDEX_FILE", index)));
        let spawn = spawn.args(["hook", "run", "--ignore-missing", hook, "--"]).args(arguments);
        let output = self.repo.private.path.join("hook-output.txt");
        let captured =
            spawn.capture(Capture { cancel: cancel.clone(), ..Capture::new(output, *timeout) }).await?;
        match captured.ending {
            Ending::Exited(code) => Ok((code != 0).then_some(captured.excerpt)),
            Ending::TimedOut => Err(GitError::TimedOut(format!("hook run {hook}"))),
            Ending::Cancelled => Err(GitError::Cancelled),
        }
    }
}
