//! What a change would overwrite that no checkpoint holds: ignored and large files, and nested repositories.

use std::{
    collections::{BTreeSet, HashSet},
    fs,
    path::{Path, PathBuf},
};

use super::{
    copying::{files_within, is_same},
    staging::Staging,
};
use crate::{
    Result,
    changes::{Change, folders_of},
    error::at,
};

pub(super) fn find(changes: &[Change], staging: &Staging) -> Result<Vec<Vec<u8>>> {
    let deleted = changes.iter().filter(|change| change.new.is_none());
    let deleted: HashSet<PathBuf> = deleted.map(|change| staging.target(&change.path)).collect();
    let mut found = BTreeSet::new();
    for change in changes {
        let Some(new) = &change.new else { continue };
        let is_no_folder =
            |path: &&[u8]| staging.target(path).symlink_metadata().is_ok_and(|found| !found.is_dir());
        if let Some(file) = folders_of(&change.path).find(is_no_folder) {
            found.extend((!deleted.contains(&staging.target(file))).then(|| file.to_vec()));
            continue;
        }
        let target = staging.target(&change.path);
        let is_in_the_way = match target.symlink_metadata() {
            Err(_) => false,
            Ok(there) if there.is_dir() => {
                !new.is_submodule()
                    && files_within(&target).map_err(at(&target))?.iter().any(|file| !deleted.contains(file))
            }
            Ok(_) => {
                change.old.is_none()
                    && !is_same(&target, &staging.staged("new", &change.path))
                    && !is_deleted_in_another_case(&target, &deleted)
            }
        };
        found.extend(is_in_the_way.then(|| change.path.clone()));
    }
    Ok(found.into_iter().collect())
}

/// On a disk that ignores case, a file that is renamed to another spelling seems to be there already.
fn is_deleted_in_another_case(target: &Path, deleted: &HashSet<PathBuf>) -> bool {
    let real = fs::canonicalize(target).ok();
    deleted
        .iter()
        .any(|path| path.as_os_str().eq_ignore_ascii_case(target) && fs::canonicalize(path).ok() == real)
}
