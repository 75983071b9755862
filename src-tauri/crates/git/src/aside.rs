//! What is kept under `refs/umpire/`.

use crate::{CommitId, Repo, Result, TreeId, command::text};

const NAMESPACE: &str = "refs/umpire";

impl Repo {
    /// Keeps the change from `before` to `after` as a commit that `git show` can display.
    /// Returns the ref's full name.
    pub async fn keep(&self, name: &str, before: &TreeId, after: &TreeId, message: &str) -> Result<String> {
        let parent = self.private_commit(before, None, "The tree before").await?;
        self.keep_commit(name, &self.private_commit(after, Some(&parent), message).await?).await
    }

    pub async fn keep_commit(&self, name: &str, commit: &CommitId) -> Result<String> {
        self.point(name, commit.as_str()).await
    }

    /// Guards checkpoints against `git gc`, with one ref that no history view shows.
    pub async fn hold(&self, name: &str, trees: impl IntoIterator<Item = &TreeId>) -> Result<()> {
        let trees: std::collections::BTreeSet<_> = trees.into_iter().collect();
        let listing: String = trees.iter().map(|tree| format!("040000 tree {tree}\t{tree}\n")).collect();
        let holder = self.git(&["mktree"]).input(listing).line().await?;
        self.point(name, &holder).await.map(drop)
    }

    /// Deletes every ref under `refs/umpire/FOLDER/`.
    pub async fn forget(&self, folder: &str) -> Result<()> {
        let listing =
            self.git(&["for-each-ref", "--format=delete %(refname)", &format!("{NAMESPACE}/{folder}/")]);
        self.git(&["update-ref", "--stdin"]).input(text(&listing.bytes().await?)).run().await
    }

    /// Unsigned and in Umpire's name, so that it needs neither a key nor an identity.
    pub async fn private_commit(
        &self,
        tree: &TreeId,
        parent: Option<&CommitId>,
        message: &str,
    ) -> Result<CommitId> {
        let mut commit = self.git(&["commit-tree", "--no-gpg-sign", tree.as_str()]);
        for role in ["AUTHOR", "COMMITTER"] {
            commit = commit.env(&format!("GIT_{role}_NAME"), "Umpire");
            commit = commit.env(&format!("GIT_{role}_EMAIL"), "umpire@localhost");
        }
        let commit = commit.args(parent.iter().flat_map(|parent| ["-p", parent.as_str()]));
        Ok(CommitId(commit.input(message.replace('\0', "")).line().await?))
    }

    async fn point(&self, name: &str, object: &str) -> Result<String> {
        let reference = format!("{NAMESPACE}/{name}");
        self.git(&["update-ref", &reference, object]).run().await?;
        Ok(reference)
    }
}
