//! Changes files in a tree by rewriting only the folders on the way to them, so that the cost
//! does not grow with the repository.

use std::collections::BTreeMap;

use crate::{
    Repo, Result, TreeId,
    changes::{Blob, Change},
    command::text,
};

const FOLDER_MODE: &str = "40000";

type Entries = BTreeMap<Vec<u8>, Blob>;
/// The folders at one depth, by the parts of their paths.
type Level<'a> = BTreeMap<&'a [&'a [u8]], Entries>;

impl Repo {
    pub(crate) async fn with_changes(&self, base: &TreeId, changes: &[Change]) -> Result<TreeId> {
        let paths: Vec<Vec<&[u8]>> =
            changes.iter().map(|change| change.path.split(|byte| *byte == b'/').collect()).collect();
        let mut levels = self.read_folders(base, &paths).await?;
        let mut root = base.clone();
        while let Some(mut level) = levels.pop() {
            for (change, path) in changes.iter().zip(&paths) {
                let Some((name, folder)) = path.split_last() else { continue };
                let Some(entries) = level.get_mut(folder) else { continue };
                match &change.new {
                    Some(new) => drop(entries.insert(name.to_vec(), new.clone())),
                    // A folder that has taken the file's name stays.
                    None if entries.get(*name).is_some_and(Blob::is_folder) => {}
                    None => drop(entries.remove(*name)),
                }
            }
            let listings: Vec<_> = level.values().map(listing).collect();
            // A partial clone lacks the files that were never checked out.
            let written =
                self.git_in_store(&["mktree", "--batch", "--missing", "-z"]).paths(&listings).line().await?;
            for ((path, entries), id) in level.iter().zip(written.lines()) {
                let Some((name, parent)) = path.split_last() else {
                    root = TreeId(id.into());
                    continue;
                };
                let Some(siblings) = levels.last_mut().and_then(|level| level.get_mut(parent)) else {
                    continue;
                };
                if !entries.is_empty() {
                    siblings.insert(name.to_vec(), Blob { mode: FOLDER_MODE.into(), id: id.into() });
                } else if siblings.get(*name).is_some_and(Blob::is_folder) {
                    siblings.remove(*name);
                }
            }
        }
        Ok(root)
    }

    /// Every folder that holds one of `paths`, from the root down. One that `base` lacks is empty.
    async fn read_folders<'a>(&self, base: &TreeId, paths: &'a [Vec<&'a [u8]>]) -> Result<Vec<Level<'a>>> {
        let mut levels: Vec<Level> = Vec::new();
        for depth in 0..paths.iter().map(Vec::len).max().unwrap_or(0) {
            let mut level: Level = paths
                .iter()
                .filter(|path| path.len() > depth)
                .map(|path| (&path[..depth], Entries::new()))
                .collect();
            let id_of = |path: &&[&[u8]]| match path.split_last() {
                Some((name, parent)) => levels[depth - 1][parent]
                    .get(*name)
                    .filter(|entry| entry.is_folder())
                    .map(|entry| entry.id.clone()),
                None => Some(base.to_string()),
            };
            let ids: Vec<_> = level.keys().map(id_of).collect();
            let objects = self
                .read_objects("tree", ids.iter().map(|id| id.clone().unwrap_or_default()).collect::<Vec<_>>())
                .await?;
            for ((entries, id), object) in level.values_mut().zip(ids).zip(objects) {
                let Some(id) = id else { continue };
                let parsed = object.and_then(|object| parse(&object, id.len() / 2));
                *entries = parsed.ok_or(crate::GitError::UnknownRevision(id))?;
            }
            levels.push(level);
        }
        Ok(levels)
    }
}

/// A tree object is a run of `MODE NAME`, a NUL, and the id's bytes.
fn parse(mut object: &[u8], id_bytes: usize) -> Option<Entries> {
    let mut entries = Entries::new();
    while !object.is_empty() {
        let (space, end) =
            (object.iter().position(|byte| *byte == b' ')?, object.iter().position(|byte| *byte == 0)?);
        let (id, rest) = object[end + 1..].split_at_checked(id_bytes)?;
        let id = id.iter().map(|byte| format!("{byte:02x}")).collect();
        entries.insert(object.get(space + 1..end)?.to_vec(), Blob { mode: text(&object[..space]), id });
        object = rest;
    }
    Some(entries)
}

fn listing(entries: &Entries) -> Vec<u8> {
    let line = |(name, entry): (&Vec<u8>, &Blob)| {
        let kind = match () {
            () if entry.is_submodule() => "commit",
            () if entry.is_folder() => "tree",
            () => "blob",
        };
        [format!("{} {kind} {}\t", entry.mode, entry.id).as_bytes(), name, b"\0"].concat()
    };
    entries.iter().flat_map(line).collect()
}
