//! New trees made from others, without touching the working tree.

use std::collections::{BTreeSet, HashMap, HashSet};

use crate::{
    Repo, Result, TreeId,
    changes::{Blob, Change, folders_of},
    command::text,
    error::at,
};

#[derive(Debug, Clone)]
pub struct Merged {
    pub tree: TreeId,
    /// Text files among these hold conflict markers. Of others, the tree has the version that exists,
    /// or the incoming one.
    pub conflicts: Vec<String>,
}

impl Repo {
    pub async fn empty_tree(&self) -> Result<TreeId> {
        Ok(TreeId(self.git(&["mktree"]).line().await?))
    }

    /// `base`, with every file that differs between `from` and `to` as it is in `to`.
    pub async fn overlay(&self, base: &TreeId, from: &TreeId, to: &TreeId) -> Result<TreeId> {
        if base == from {
            return Ok(to.clone());
        }
        self.with_changes(base, &self.raw_changes(from, to).await?).await
    }

    /// `base`, with the files at `paths` as they are in `source`.
    pub async fn with_files(&self, base: &TreeId, source: &TreeId, paths: &[String]) -> Result<TreeId> {
        if paths.is_empty() {
            return Ok(base.clone());
        }
        let mut changes = self.raw_changes(base, source).await?;
        let paths: HashSet<_> = paths.iter().collect();
        changes.retain(|change| paths.contains(&text(&change.path)));
        self.with_changes(base, &changes).await
    }

    /// Like [`Repo::overlay`], but a file that `base` has changed too is merged line by line.
    pub async fn merge(&self, base: &TreeId, from: &TreeId, to: &TreeId) -> Result<Merged> {
        self.merge_changes(base, self.raw_changes(from, base).await?, self.raw_changes(from, to).await?).await
    }

    /// For the trees of commits, in which Umpire's own folders count too.
    pub async fn merge_committed(&self, ours: &TreeId, common: &TreeId, theirs: &TreeId) -> Result<Merged> {
        self.merge_changes(
            ours,
            self.every_change(common, ours).await?,
            self.every_change(common, theirs).await?,
        )
        .await
    }

    async fn merge_changes(
        &self,
        base: &TreeId,
        ours: Vec<Change>,
        mut changes: Vec<Change>,
    ) -> Result<Merged> {
        let mut conflicts = name_clashes(&ours, &changes);
        let ours = ours.into_iter().filter(|change| !conflicts.contains(&change.path));
        let ours: HashMap<_, _> = ours.map(|change| (change.path, change.new)).collect();
        for change in &mut changes {
            let Some(ours) = ours.get(&change.path).filter(|ours| **ours != change.new) else { continue };
            let (merged, clean) = match (ours, &change.new) {
                (Some(ours), Some(theirs)) => self.merge_file(ours, change.old.as_ref(), theirs).await?,
                (Some(kept), None) | (None, Some(kept)) => (kept.clone(), false),
                (None, None) => continue,
            };
            change.new = Some(merged);
            if !clean {
                conflicts.insert(change.path.clone());
            }
        }
        let conflicts = conflicts.iter().map(|path| text(path)).collect();
        Ok(Merged { tree: self.with_changes(base, &changes).await?, conflicts })
    }

    async fn merge_file(&self, ours: &Blob, common: Option<&Blob>, theirs: &Blob) -> Result<(Blob, bool)> {
        // A symbolic link or a submodule has no lines.
        if [ours, theirs].iter().any(|side| !side.is_file()) {
            return Ok((theirs.clone(), false));
        }
        let scratch = self.private.scratch()?;
        let mut merge = self.git(&["merge-file", "-p", "-L", "current", "-L", "before", "-L", "incoming"]);
        for (name, blob) in [("ours", Some(ours)), ("common", common), ("theirs", Some(theirs))] {
            let content = self.read_objects("blob", blob.map(|blob| blob.id.clone())).await?.pop().flatten();
            let file = scratch.path().join(name);
            std::fs::write(&file, content.unwrap_or_default()).map_err(at(&file))?;
            merge = merge.arg(file);
        }
        let output = merge.output().await?;
        // The exit code counts the conflicts. A higher one means that the files are not text.
        if !matches!(output.status.code(), Some(0..=127)) {
            return Ok((theirs.clone(), false));
        }
        let id = self.store_bytes(output.stdout).await?;
        let mode =
            if common.is_some_and(|common| common.mode == theirs.mode) { &ours.mode } else { &theirs.mode };
        Ok((Blob { mode: mode.clone(), id }, output.status.success()))
    }
}

/// The files that cannot all exist, because one side has a folder where the other has a file.
pub(crate) fn name_clashes(ours: &[Change], theirs: &[Change]) -> BTreeSet<Vec<u8>> {
    let written = ours.iter().chain(theirs).filter(|change| change.new.is_some());
    let files: HashSet<_> = written.map(|change| change.path.as_slice()).collect();
    let mut clashes = BTreeSet::new();
    for file in &files {
        for folder in folders_of(file).filter(|folder| files.contains(folder)) {
            clashes.extend([folder.to_vec(), file.to_vec()]);
        }
    }
    clashes
}
