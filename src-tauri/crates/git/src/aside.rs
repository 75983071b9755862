//! What is kept under `refs/umpire/`.

use crate::{CommitId, Head, Repo, Result, TreeId, command::text};

pub(crate) const NAMESPACE: &str = "refs/umpire";

impl Repo {
    /// What may be committed of a change, as a commit on top of `head` that `git show` can display.
    /// It is unsigned and in Umpire's name, so that it needs neither a key nor an identity.
    pub async fn commit_to_show(
        &self,
        head: &Head,
        before: &TreeId,
        after: &TreeId,
        message: &str,
    ) -> Result<Option<CommitId>> {
        let onto = self.tree_at(head).await?;
        let tree = self.committable(&onto, before, after).await?.tree;
        if tree == onto {
            return Ok(None);
        }
        self.publish(&onto, &tree).await?;
        let mut commit = self.git(&["commit-tree", "--no-gpg-sign", tree.as_str()]);
        for role in ["AUTHOR", "COMMITTER"] {
            commit = commit.env(&format!("GIT_{role}_NAME"), "Umpire");
            commit = commit.env(&format!("GIT_{role}_EMAIL"), "umpire@localhost");
        }
        let commit = commit.args(head.commit.iter().flat_map(|parent| ["-p", parent.as_str()]));
        Ok(Some(CommitId(commit.input(message.replace('\0', "")).line().await?)))
    }

    /// The full names of the refs that match `refs/umpire/PATTERN`, or lie within it.
    pub async fn kept_refs(&self, pattern: &str) -> Result<Vec<String>> {
        let listing = self.git(&["for-each-ref", "--format=%(refname)", &format!("{NAMESPACE}/{pattern}")]);
        Ok(text(&listing.bytes().await?).lines().map(str::to_owned).collect())
    }

    /// Whether a branch or a tag has this commit too.
    pub async fn is_on_a_branch(&self, revision: &str) -> Result<bool> {
        let holders =
            self.git(&["for-each-ref", "--count=1", "--contains", revision, "refs/heads", "refs/tags"]);
        Ok(!holders.bytes().await?.is_empty())
    }
}
