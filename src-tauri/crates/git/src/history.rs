//! Branches and the commits on them.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{
    CommitId, GitError, Repo, Result, TreeId,
    command::{records, text},
};

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Head {
    /// `None` before the first commit.
    pub commit: Option<CommitId>,
    /// `None` when detached.
    pub branch: Option<String>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Commit {
    pub id: CommitId,
    pub tree: TreeId,
    pub parents: Vec<CommitId>,
    pub subject: String,
    pub trailers: Vec<(String, String)>,
}

impl Commit {
    /// The values of one trailer, whose name is matched in any letter case.
    pub fn trailer<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a str> {
        self.trailers
            .iter()
            .filter(move |(key, _)| key.eq_ignore_ascii_case(name))
            .map(|(_, value)| value.as_str())
    }

    fn parse(record: &str) -> Option<Self> {
        let mut lines = record.split('\n');
        Some(Self {
            id: CommitId(lines.next()?.into()),
            tree: TreeId(lines.next()?.into()),
            parents: lines.next()?.split_whitespace().map(|id| CommitId(id.into())).collect(),
            subject: lines.next()?.into(),
            trailers: lines
                .filter_map(|line| line.split_once(':'))
                .map(|(key, value)| (key.trim().into(), crate::trailers::whole_value(value)))
                .collect(),
        })
    }
}

impl Repo {
    pub async fn head(&self) -> Result<Head> {
        if !self.is_repository() {
            return Ok(Head::default());
        }
        let branch = |name: &str| name.strip_prefix("refs/heads/").map(str::to_owned);
        let output = self.git(&["rev-parse", "HEAD", "--symbolic-full-name", "HEAD", "--"]).output().await?;
        if let (true, [commit, name, ..]) =
            (output.status.success(), &text(&output.stdout).lines().collect::<Vec<_>>()[..])
        {
            return Ok(Head { commit: Some(CommitId((*commit).into())), branch: branch(name) });
        }
        Ok(Head { commit: None, branch: branch(&self.git(&["symbolic-ref", "HEAD"]).line().await?) })
    }

    /// A commit's subject and body, without its trailers.
    pub async fn description_of(&self, commit: &Commit) -> Result<String> {
        let show = self.git(&["log", "-1", "--no-show-signature", "--format=%B", commit.id.as_str(), "--"]);
        let message = text(&show.bytes().await?).trim_end().to_owned();
        let before_trailers = message.rsplit_once("\n\n").filter(|_| !commit.trailers.is_empty());
        Ok(before_trailers.map_or(message.as_str(), |(description, _)| description).to_owned())
    }

    pub async fn branches(&self) -> Result<BTreeMap<String, CommitId>> {
        let listing = self.git(&["for-each-ref", "--format=%(objectname) %(refname:lstrip=2)", "refs/heads"]);
        let tip = |line: &str| {
            line.split_once(' ').map(|(commit, name)| (name.to_owned(), CommitId(commit.into())))
        };
        Ok(text(&listing.bytes().await?).lines().filter_map(tip).collect())
    }

    /// Whether git waits for the user to finish a merge, a rebase or the like.
    pub fn is_midway(&self) -> bool {
        ["MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge", "rebase-apply"]
            .iter()
            .any(|name| self.git_dir.join(name).exists())
    }

    pub async fn tree_at(&self, head: &Head) -> Result<TreeId> {
        let last = self.last_commit.lock().await.clone();
        match (&head.commit, last) {
            (Some(commit), Some((last, tree))) if *commit == last => Ok(tree),
            (Some(commit), _) => self.tree_of(commit.as_str()).await,
            (None, _) => self.empty_tree().await,
        }
    }

    /// Whether `head` is on the branch of `earlier`, at its commit or beyond it.
    pub async fn builds_on(&self, head: &Head, earlier: &Head) -> Result<bool> {
        Ok(head.branch == earlier.branch
            && match (&head.commit, &earlier.commit) {
                (Some(now), Some(then)) if now != then => {
                    self.merge_base(now, then).await?.as_ref() == Some(then)
                }
                (now, then) => now.is_some() || then.is_none(),
            })
    }

    /// The empty tree before the first commit.
    pub async fn head_tree(&self) -> Result<TreeId> {
        match self.resolve("HEAD", "tree").await? {
            Some(id) => Ok(TreeId(id)),
            None => self.empty_tree().await,
        }
    }

    pub async fn tree_of(&self, revision: &str) -> Result<TreeId> {
        self.resolve(revision, "tree")
            .await?
            .map(TreeId)
            .ok_or_else(|| GitError::UnknownRevision(revision.into()))
    }

    pub async fn commit_of(&self, revision: &str) -> Result<CommitId> {
        let id = self.resolve(revision, "commit").await?;
        id.map(CommitId).ok_or_else(|| GitError::UnknownRevision(revision.into()))
    }

    async fn resolve(&self, revision: &str, kind: &str) -> Result<Option<String>> {
        let verify = self.git(&["rev-parse", "-q", "--verify", "--end-of-options"]);
        verify.arg(format!("{revision}^{{{kind}}}")).line_if_any().await
    }

    /// The commits of a range such as `main..HEAD`, oldest first. `REV^!` is that commit alone.
    pub async fn log(&self, range: &str) -> Result<Vec<Commit>> {
        let format = "--format=%H%n%T%n%P%n%s%n%(trailers:only,unfold)";
        let log =
            self.git(&["log", "-z", "--reverse", "--topo-order", "--no-show-signature", "--encoding=UTF-8"]);
        let output = log.args([format, "--end-of-options", range, "--"]).output().await?;
        if !output.status.success() {
            return Err(GitError::UnknownRevision(range.into()));
        }
        Ok(records(&output.stdout).filter_map(|record| Commit::parse(&text(record))).collect())
    }

    pub async fn merge_base(&self, one: &CommitId, other: &CommitId) -> Result<Option<CommitId>> {
        Ok(self.git(&["merge-base", one.as_str(), other.as_str()]).line_if_any().await?.map(CommitId))
    }

    /// Tracked files that differ from `HEAD`, staged or not.
    pub async fn uncommitted_edits(&self) -> Result<Vec<String>> {
        if !self.is_repository() {
            return Ok(Vec::new());
        }
        let output = self.tracked_status().await?;
        let paths = records(&output).filter_map(|record| record.get(3..));
        Ok(paths.filter(|path| !self.is_own(path)).map(text).collect())
    }

    pub(crate) async fn tracked_status(&self) -> Result<Vec<u8>> {
        let status = self.git(&["status", "--porcelain", "-z", "--no-renames", "--untracked-files=no"]);
        status.arg("--ignore-submodules=dirty").bytes().await
    }

    pub async fn check_new_branch(&self, name: &str) -> Result<()> {
        let reference = format!("refs/heads/{name}");
        let is_valid = !name.starts_with('-')
            && name != "HEAD"
            && self.git(&["check-ref-format", &reference]).bytes_if_any().await?.is_some();
        if !is_valid {
            return Err(GitError::InvalidBranch(name.into()));
        }
        match self.resolve(&reference, "commit").await? {
            Some(_) => Err(GitError::BranchExists(name.into())),
            None => Ok(()),
        }
    }
}
