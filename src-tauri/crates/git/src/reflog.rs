//! Who moved a branch, and what the stash holds.

use serde::{Deserialize, Serialize};

use crate::{
    CommitId, Head, Repo, Result,
    command::{records, text},
};

/// Every git command signs its reflog entries with this variable's value.
pub const MARK_VARIABLE: &str = "GIT_COMMITTER_NAME";
const MOST_ENTRIES: &str = "--max-count=1000";

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Stash {
    pub commit: CommitId,
    pub message: String,
    /// Who signed its entry in the reflog.
    pub signer: String,
}

struct Entry {
    commit: CommitId,
    seconds: i64,
    signer: String,
    message: String,
}

impl Entry {
    /// The branches that a switch left and went to.
    fn switch(&self) -> Option<(&str, &str)> {
        self.message.strip_prefix("checkout: moving from ")?.split_once(" to ")
    }
}

impl Repo {
    /// Newest first. Empty where git keeps none.
    async fn reflog(&self, reference: &str) -> Result<Vec<Entry>> {
        let log = [
            "log",
            "-g",
            "-z",
            MOST_ENTRIES,
            "--no-show-signature",
            "--date=unix",
            "--format=%H%n%gd%n%gn%n%gs",
        ];
        let output = self.git(&log).args([reference, "--"]).output().await?;
        let parse = |record: String| {
            let [commit, selector, signer, message] = record.splitn(4, '\n').collect::<Vec<_>>()[..] else {
                return None;
            };
            let seconds = selector.rsplit_once('{')?.1.trim_end_matches('}').parse().ok()?;
            Some(Entry {
                commit: CommitId(commit.into()),
                seconds,
                signer: signer.into(),
                message: message.into(),
            })
        };
        Ok(records(&output.stdout).map(text).filter_map(parse).collect())
    }

    /// Whether every move of `HEAD` and of its branch since `then` bears `mark`.
    pub async fn moved_only_by(&self, mark: &str, then: &Head) -> Result<bool> {
        let mut has_mark = false;
        for reference in then.branch.iter().map(|name| format!("refs/heads/{name}")).chain(["HEAD".into()]) {
            let entries = self.reflog(&reference).await?;
            has_mark |= entries.first().is_some_and(|entry| entry.signer == mark);
            let Some(last_unmarked) = entries.iter().find(|entry| entry.signer != mark) else { continue };
            let went_elsewhere =
                then.branch.as_deref().zip(last_unmarked.switch()).is_some_and(|(own, (_, to))| own != to);
            if Some(&last_unmarked.commit) != then.commit.as_ref() || went_elsewhere {
                return Ok(false);
            }
        }
        Ok(has_mark)
    }

    /// Whether every move of a branch since it was at `then`, or since it was made, bears `mark`.
    pub async fn branch_moved_only_by(
        &self,
        mark: &str,
        name: &str,
        then: Option<&CommitId>,
    ) -> Result<bool> {
        let entries = self.reflog(&format!("refs/heads/{name}")).await?;
        let last_unmarked = entries.iter().find(|entry| entry.signer != mark).map(|entry| &entry.commit);
        Ok(entries.first().is_some_and(|entry| entry.signer == mark)
            && (last_unmarked.is_none() || last_unmarked == then))
    }

    /// What changes on disk when a branch other than `own` does.
    pub fn branch_files(&self, own: Option<&str>) -> Vec<std::path::PathBuf> {
        let heads = self.common_dir.join("refs/heads");
        let mut files = crate::door::files_within(&heads).unwrap_or_default();
        files.retain(|file| own.is_none_or(|own| *file != heads.join(own)));
        files.sort();
        files.into_iter().chain(["packed-refs", "reftable"].map(|name| self.common_dir.join(name))).collect()
    }

    /// The branch that was checked out at that time, as far as the reflog tells.
    pub async fn branch_at(&self, seconds: i64) -> Result<Option<String>> {
        let entries = self.reflog("HEAD").await?;
        match entries.iter().filter(|entry| entry.seconds >= seconds).filter_map(Entry::switch).next_back() {
            Some((left, _)) => Ok(Some(left.into())),
            None => Ok(self.head().await?.branch),
        }
    }

    /// Whether `branch` once had the name `earlier`.
    pub async fn was_renamed(&self, earlier: &str, branch: &str) -> Result<bool> {
        let renaming = format!("Branch: renamed refs/heads/{earlier} to ");
        Ok(self
            .reflog(&format!("refs/heads/{branch}"))
            .await?
            .iter()
            .any(|entry| entry.message.starts_with(&renaming)))
    }

    /// Newest first.
    pub async fn stashes(&self) -> Result<Vec<Stash>> {
        if !self.stash_file().exists() {
            return Ok(Vec::new());
        }
        let entries = self.reflog("refs/stash").await?;
        Ok(entries
            .into_iter()
            .map(|entry| Stash { commit: entry.commit, message: entry.message, signer: entry.signer })
            .collect())
    }

    /// What changes on disk when the stash does.
    pub fn stash_file(&self) -> std::path::PathBuf {
        Some(self.common_dir.join("reftable"))
            .filter(|table| table.exists())
            .unwrap_or(self.common_dir.join("logs/refs/stash"))
    }
}
