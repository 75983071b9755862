//! Which files differ between two trees.

use std::{collections::HashMap, path::Path};

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{
    Repo, Result, TreeId,
    command::{path_of, records, text},
};

/// `ignore = all` in `.gitmodules` would hide that a submodule is at another commit.
const WITH_SUBMODULES: &str = "--ignore-submodules=dirty";

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum ChangeKind {
    Added,
    Modified,
    Deleted,
    Renamed,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct FileChange {
    pub path: String,
    /// Set for a rename.
    pub old_path: Option<String>,
    pub kind: ChangeKind,
    pub added: u32,
    pub removed: u32,
    pub binary: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct Blob {
    pub mode: String,
    pub id: String,
}

impl Blob {
    pub fn is_file(&self) -> bool {
        self.mode.starts_with("100")
    }

    pub fn is_folder(&self) -> bool {
        self.mode.trim_start_matches('0') == "40000"
    }

    pub fn is_submodule(&self) -> bool {
        self.mode == "160000"
    }
}

/// The folders on the way to a file, from the top down.
pub(crate) fn folders_of(path: &[u8]) -> impl Iterator<Item = &[u8]> {
    (0..path.len()).filter(|end| path[*end] == b'/').map(|end| &path[..end])
}

/// One path on both sides. The path is git's own bytes, which need not be UTF-8.
#[derive(Debug, Clone)]
pub(crate) struct Change {
    pub path: Vec<u8>,
    pub old: Option<Blob>,
    pub new: Option<Blob>,
}

impl Change {
    fn parse(header: &[u8], path: &[u8]) -> Option<Self> {
        let header = text(header.strip_prefix(b":")?);
        let [old_mode, new_mode, old_id, new_id, _] = header.split(' ').collect::<Vec<_>>()[..] else {
            return None;
        };
        let blob =
            |mode: &str, id: &str| (mode != "000000").then(|| Blob { mode: mode.into(), id: id.into() });
        Some(Self { path: path.to_vec(), old: blob(old_mode, old_id), new: blob(new_mode, new_id) })
    }

    pub fn reversed(&self) -> Self {
        Self { path: self.path.clone(), old: self.new.clone(), new: self.old.clone() }
    }

    pub fn is_ignore_file(&self) -> bool {
        self.path.rsplit(|byte| *byte == b'/').next() == Some(b".gitignore")
    }
}

impl Repo {
    /// With renames and line counts, for people to read.
    pub async fn changes(&self, before: &TreeId, after: &TreeId) -> Result<Vec<FileChange>> {
        Ok(self.detailed_changes(before, after).await?.into_iter().map(|(file, _)| file).collect())
    }

    /// Every path whose content or mode differs. A rename gives both of its paths.
    pub async fn changed_paths(&self, before: &TreeId, after: &TreeId) -> Result<Vec<String>> {
        Ok(self.raw_changes(before, after).await?.iter().map(|change| text(&change.path)).collect())
    }

    pub(crate) async fn raw_changes(&self, before: &TreeId, after: &TreeId) -> Result<Vec<Change>> {
        let mut changes = self.every_change(before, after).await?;
        changes.retain(|change| !self.is_own(&change.path));
        Ok(changes)
    }

    /// Also within Umpire's own folders.
    pub(crate) async fn every_change(&self, before: &TreeId, after: &TreeId) -> Result<Vec<Change>> {
        if before == after {
            return Ok(Vec::new());
        }
        let diff = self.git_with_store(&[
            "diff-tree",
            "-r",
            "-z",
            "--no-renames",
            WITH_SUBMODULES,
            "--end-of-options",
        ]);
        Ok(parse_raw(&diff.args([before.as_str(), after.as_str()]).bytes().await?))
    }

    /// From `tree` to the user's index, or to another. A file in conflict is left out.
    pub(crate) async fn staged_changes(&self, tree: &TreeId, index: Option<&Path>) -> Result<Vec<Change>> {
        let diff = [
            "diff-index",
            "--cached",
            "-z",
            "--no-renames",
            "--diff-filter=u",
            WITH_SUBMODULES,
            tree.as_str(),
        ];
        let diff = index.iter().fold(self.git(&diff), |diff, file| diff.env("GIT_INDEX_FILE", file));
        Ok(parse_raw(&diff.bytes().await?))
    }

    /// What the user's index has at the paths of `changes`, and perhaps at others.
    pub(crate) async fn index_entries(&self, changes: &[Change]) -> Result<HashMap<Vec<u8>, Blob>> {
        const MOST_ON_A_COMMAND_LINE: usize = 32;
        if changes.is_empty() {
            return Ok(HashMap::new());
        }
        let named = changes.iter().filter(|_| changes.len() <= MOST_ON_A_COMMAND_LINE);
        let listing = self.git(&["--literal-pathspecs", "ls-files", "-z", "--stage", "--"]);
        let output = listing.args(named.map(|change| path_of(&change.path))).bytes().await?;
        let entry = |record: &[u8]| {
            let (header, path) = record.split_at(record.iter().position(|byte| *byte == b'\t')?);
            let header = text(header);
            let (mode, id) = header.strip_suffix(" 0")?.split_once(' ')?;
            Some((path[1..].to_vec(), Blob { mode: mode.into(), id: id.into() }))
        };
        Ok(records(&output).filter_map(entry).collect())
    }

    pub(crate) async fn detailed_changes(
        &self,
        before: &TreeId,
        after: &TreeId,
    ) -> Result<Vec<(FileChange, Change)>> {
        if before == after {
            return Ok(Vec::new());
        }
        let diff = self.git_with_store(&[
            "diff-tree",
            "-r",
            "-z",
            "-M",
            "--raw",
            "--numstat",
            WITH_SUBMODULES,
            "--end-of-options",
        ]);
        let output = diff.args([before.as_str(), after.as_str()]).bytes().await?;
        let mut files = parse_detailed(&output).unwrap_or_default();
        files.retain(|(_, change)| !self.is_own(&change.path));
        Ok(files)
    }
}

pub(crate) fn parse_raw(output: &[u8]) -> Vec<Change> {
    let records: Vec<_> = records(output).collect();
    records.chunks_exact(2).filter_map(|pair| Change::parse(pair[0], pair[1])).collect()
}

/// Git prints every raw record first, then the line counts in the same order.
fn parse_detailed(output: &[u8]) -> Option<Vec<(FileChange, Change)>> {
    let mut records = records(output).peekable();
    let mut files = Vec::new();
    while let Some(header) = records.next_if(|record| record.starts_with(b":")) {
        let old_path = if header.contains(&b'R') { Some(text(records.next()?)) } else { None };
        let change = Change::parse(header, records.next()?)?;
        let kind = match (&change.old, &change.new) {
            _ if old_path.is_some() => ChangeKind::Renamed,
            (None, _) => ChangeKind::Added,
            (_, None) => ChangeKind::Deleted,
            _ => ChangeKind::Modified,
        };
        let path = text(&change.path);
        files.push((FileChange { path, old_path, kind, added: 0, removed: 0, binary: false }, change));
    }
    for (file, _) in &mut files {
        let counts = text(records.next()?);
        let mut counts = counts.split('\t').map(str::parse::<u32>);
        match (counts.next()?, counts.next()?) {
            (Ok(added), Ok(removed)) => (file.added, file.removed) = (added, removed),
            _ => file.binary = true,
        }
        if file.old_path.is_some() {
            records.nth(1);
        }
    }
    Some(files)
}
