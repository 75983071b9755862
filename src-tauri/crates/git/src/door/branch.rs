//! Moves branches and other refs, and keeps the user's index in step.

use std::collections::{HashMap, HashSet};

use super::{Door, Purpose};
use crate::{
    CommitId, GitError, Head, Restaging, Result, Stash, TreeId, Winner,
    aside::NAMESPACE,
    changes::{Blob, Change},
    command::records,
};

impl Door<'_> {
    /// Puts `HEAD` and its branch at `to`, and the index with them, if they are still at `from`. No file changes.
    pub async fn move_branch(&self, from: &Head, to: &Head) -> Result<()> {
        let (old, new) = tokio::try_join!(self.repo.tree_at(from), self.repo.tree_at(to))?;
        self.move_branch_by(self.repo.every_change(&old, &new).await?, from, to, "umpire: move the branch")
            .await
    }

    /// As [`Self::move_branch`], for an index that is already as it should be.
    pub async fn move_branch_alone(&self, from: &Head, to: &Head) -> Result<()> {
        self.move_branch_by(Vec::new(), from, to, "umpire: move the branch").await
    }

    pub(crate) async fn move_branch_by(
        &self,
        changes: Vec<Change>,
        from: &Head,
        to: &Head,
        reason: &str,
    ) -> Result<()> {
        let (head, entries) = tokio::try_join!(self.repo.head(), self.repo.index_entries(&changes))?;
        if head != *from {
            return Err(GitError::BranchMoved);
        }
        // The index goes first: if another git holds it, nothing has happened yet.
        let staged = self.stage(changes, entries).await?;
        let moved = self.point_head(from, to, reason).await;
        if moved.is_err() && self.repo.head().await? == *from {
            self.set_index(&staged.iter().map(Change::reversed).collect::<Vec<_>>()).await?;
        }
        moved
    }

    async fn point_head(&self, from: &Head, to: &Head, reason: &str) -> Result<()> {
        let reference = to.branch.as_ref().map(|name| format!("refs/heads/{name}"));
        let (target, stays) = (reference.as_deref().unwrap_or("HEAD"), from.branch == to.branch);
        let update = self.repo.git(&["update-ref", "--no-deref", "-m", reason]);
        let expected = stays.then(|| from.commit.as_ref().map_or("", CommitId::as_str));
        match &to.commit {
            Some(commit) => update.args([target, commit.as_str()]).args(expected).run().await?,
            None => update.args(["-d", target]).args(expected).run().await?,
        }
        match reference.filter(|_| !stays) {
            Some(reference) => self.repo.git(&["symbolic-ref", "-m", reason, "HEAD", &reference]).run().await,
            None => Ok(()),
        }
    }

    /// Creates a branch at `HEAD` and switches to it. No file changes.
    pub async fn create_branch(&self, name: &str) -> Result<()> {
        self.repo.check_new_branch(name).await?;
        let head = self.repo.head().await?;
        self.point_head(&head, &Head { branch: Some(name.into()), ..head.clone() }, "umpire: new branch")
            .await
    }

    /// Returns false for a branch that a working tree has checked out, whose files would not follow.
    pub async fn put_other_branch_back(&self, from: &Head, to: &CommitId) -> Result<bool> {
        let reference = format!("refs/heads/{}", from.branch.as_deref().unwrap_or_default());
        if !self.repo.git(&["for-each-ref", "--format=%(worktreepath)", &reference]).line().await?.is_empty()
        {
            return Ok(false);
        }
        let update =
            self.repo.git(&["update-ref", "-m", "umpire: put the branch back", &reference, to.as_str()]);
        update.arg(from.commit.as_ref().map_or("", CommitId::as_str)).run().await.map(|()| true)
    }

    /// Its commits must be kept elsewhere.
    pub async fn delete_branch(&self, name: &str) -> Result<()> {
        self.repo.git(&["update-ref", "-d", &format!("refs/heads/{name}")]).run().await
    }

    /// Keeps a commit under `refs/umpire/`, beside any other of that name. Returns the ref's full name.
    pub async fn keep_commit(&self, name: &str, commit: &CommitId) -> Result<String> {
        let mut reference = format!("{NAMESPACE}/{name}");
        if self.repo.commit_of(&reference).await.is_ok_and(|other| other != *commit) {
            reference = format!("{reference}-{}", commit.short());
        }
        self.repo.git(&["update-ref", &reference, commit.as_str()]).run().await?;
        Ok(reference)
    }

    /// Takes full names, as [`crate::Repo::kept_refs`] gives them.
    pub async fn forget(&self, references: &[String]) -> Result<()> {
        let own = references.iter().filter(|name| name.starts_with(NAMESPACE));
        let orders: String = own.map(|name| format!("delete {name}\n")).collect();
        self.repo.git(&["update-ref", "--stdin"]).input(orders).run().await
    }

    /// Records what the user has approved of a run or, without `text`, takes that back.
    pub async fn set_approval(&self, run: &str, text: Option<&str>) -> Result<()> {
        let (repo, reference) = (self.repo, format!("{}/{run}", crate::APPROVALS));
        if repo.approval(run).await?.as_deref().map(str::trim) == text {
            return Ok(());
        }
        let Some(text) = text else { return repo.git(&["update-ref", "-d", &reference]).run().await };
        let commit = repo.git(&["commit-tree", "--no-gpg-sign", repo.empty_tree().await?.as_str()]);
        let commit = commit.input(format!("Approve run {run}\n\n{text}\n")).line().await?;
        repo.git(&["update-ref", &reference, &commit]).run().await
    }

    pub async fn stash_again(&self, stash: &Stash) -> Result<()> {
        self.repo.git(&["stash", "store", "-q", "-m", &stash.message, stash.commit.as_str()]).run().await
    }

    pub async fn restage(&self, restaging: &Restaging) -> Result<()> {
        let undone = restaging.added.iter().map(Change::reversed);
        self.set_index(&undone.chain(restaging.lost.clone()).collect::<Vec<_>>()).await
    }

    pub(super) async fn advance_index(&self, from: &TreeId, to: &TreeId) -> Result<()> {
        let changes = self.repo.every_change(from, to).await?;
        let entries = self.repo.index_entries(&changes).await?;
        self.stage(changes, entries).await.map(drop)
    }

    /// Makes the changes to the user's index, which has `entries`. Lines that they have staged stay staged.
    async fn stage(&self, changes: Vec<Change>, entries: HashMap<Vec<u8>, Blob>) -> Result<Vec<Change>> {
        let staged =
            changes.iter().map(|change| Change { new: entries.get(&change.path).cloned(), ..change.clone() });
        let staged = staged.filter(|change| change.new != change.old).collect();
        let intended: HashMap<_, _> =
            changes.iter().map(|change| (change.path.clone(), change.new.clone())).collect();
        let (woven, _) = self.repo.weave_changes(staged, changes, Winner::Current).await?;
        let unheard_of = woven.iter().filter(|change| intended[&change.path] != change.new);
        let ids: Vec<_> = unheard_of.filter_map(|change| Some(change.new.as_ref()?.id.as_str())).collect();
        if !ids.is_empty() {
            self.repo.publish_objects(ids).await?;
        }
        self.set_index(&woven).await.map(|()| woven)
    }

    async fn set_index(&self, changes: &[Change]) -> Result<()> {
        if changes.is_empty() {
            return Ok(());
        }
        let update = self.repo.git(&["-c", "core.fsync=index", "update-index", "-z", "--index-info"]);
        update.entries(changes).run().await
    }

    pub(super) async fn tidy_index(&self, written: &[Change], purpose: Purpose) -> Result<()> {
        if !self.repo.is_repository() || self.repo.is_scratch || written.is_empty() {
            return Ok(());
        }
        // What a player staged must not linger in the index once it has left the working tree.
        if purpose == Purpose::Undo {
            let undone: HashSet<_> = written.iter().map(|change| (&change.path, &change.old)).collect();
            let staged = self.repo.staged_changes(&self.repo.head_tree().await?, None).await?;
            let stale = staged.iter().filter(|change| undone.contains(&(&change.path, &change.new)));
            self.set_index(&stale.map(Change::reversed).collect::<Vec<_>>()).await?;
        }
        // Converted line endings give a file another size than the index has on record, and git then
        // calls it modified without reading it. An entry that is set again has no size.
        let status = self.repo.tracked_status().await?;
        let modified = records(&status).filter(|record| record.get(1) == Some(&b'M'));
        let modified: HashSet<_> = modified.filter_map(|record| record.get(3..)).collect();
        let mut suspects = written.to_vec();
        suspects.retain(|change| modified.contains(change.path.as_slice()));
        let entries = self.repo.index_entries(&suspects).await?;
        suspects.retain(|change| entries.get(&change.path) == change.new.as_ref());
        self.set_index(&suspects).await
    }
}
