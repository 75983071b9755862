//! Writes a commit in the user's name, signed if they sign.

use std::path::Path;

use umpire_process::{Output, Spawn, wait_awake};

use crate::{
    CommitId, CommitSettings, GitError, Repo, Result, Supervision, TreeId,
    command::{FLUSHED, UTF8_MESSAGES, as_configured, text},
};

impl Repo {
    pub(crate) async fn write_commit(
        &self,
        tree: &TreeId,
        parents: Vec<&str>,
        message: &Path,
        settings: &CommitSettings,
        supervision: &Supervision,
    ) -> Result<CommitId> {
        let commit = as_configured(self.root()).args([
            "-c",
            UTF8_MESSAGES,
            "-c",
            FLUSHED,
            "commit-tree",
            tree.as_str(),
        ]);
        let commit = commit.args(parents).arg("-F").arg(message);
        let output = match settings.signs() {
            true => sign(commit, settings, supervision).await?,
            false => succeeded(commit.output(b"").await?)?,
        };
        Ok(CommitId(text(&output.stdout).trim().into()))
    }

    /// Signs a commit outside the repository, to see that the key can be used now.
    pub async fn check_signing(&self, settings: &CommitSettings, supervision: &Supervision) -> Result<()> {
        if !settings.signs() {
            return Ok(());
        }
        let objects = self.private.scratch()?;
        let git = as_configured(self.root()).env("GIT_OBJECT_DIRECTORY", objects.path());
        let empty = succeeded(git.clone().arg("mktree").output(b"").await?)?;
        let commit = git.args(["commit-tree", text(&empty.stdout).trim(), "-m", "Try the signing key"]);
        sign(commit, settings, supervision).await.map(drop)
    }
}

/// The signer gets no terminal, so it asks for a passphrase in a window or fails at once. It gets no
/// marker either: a key agent that it starts must outlive the run, or it would forget the passphrase.
async fn sign(commit: Spawn, settings: &CommitSettings, supervision: &Supervision) -> Result<Output> {
    let commit = commit.arg("-S").env_remove("GPG_TTY");
    let limit = supervision.signing_limit;
    let unsigned = |cause| GitError::Unsigned { cause, remedy: remedy(settings) };
    let output = tokio::select! {
        output = commit.output_without_terminal() => output?,
        () = supervision.cancel.cancelled() => return Err(GitError::Cancelled),
        () = wait_awake(limit) => return Err(unsigned(format!(
            "The signing program gave no answer in {} seconds. It may want a passphrase or a touch.",
            limit.as_secs()
        ))),
    };
    let said = text(&output.stderr);
    // Git's own failure to store the commit is none of the signer's.
    if output.status.success() || ["No space left", "Read-only file system"].iter().any(|c| said.contains(c))
    {
        return succeeded(output);
    }
    let words: Vec<_> =
        said.lines().filter(|line| !line.is_empty() && !line.starts_with("[GNUPG:]")).collect();
    let is_locked = said.contains("PINENTRY_LAUNCHED") || said.to_lowercase().contains("passphrase");
    let lead = if is_locked { "The key needs its passphrase.\n" } else { "" };
    Err(unsigned(format!("{lead}{}", words.join("\n"))))
}

fn remedy(settings: &CommitSettings) -> String {
    let key = settings.value("user.signingkey");
    match settings.value("gpg.format") {
        Some("ssh") => {
            let file = key.filter(|key| !key.starts_with("key::") && !key.starts_with("ssh-"));
            let file = file.map(|file| format!(" {}", file.trim_end_matches(".pub"))).unwrap_or_default();
            format!("Give the key to the ssh-agent that Umpire was started with: `ssh-add{file}`")
        }
        Some("x509") => "Check in a terminal that `git commit` can sign".into(),
        _ => {
            let key = key.map(|key| format!(" -u \"{key}\"")).unwrap_or_default();
            format!("Unlock the key in a terminal: `echo | gpg --clearsign{key}`")
        }
    }
}

fn succeeded(output: Output) -> Result<Output> {
    match output.status.success() {
        true => Ok(output),
        false => {
            Err(GitError::Failed { command: "commit".into(), message: text(&output.stderr).trim().into() })
        }
    }
}
