//! What a change would overwrite that no checkpoint holds: ignored and large files, and nested repositories.

use std::{
    collections::{BTreeSet, HashMap},
    path::{Path, PathBuf},
};

use super::{
    copying::{files_within, is_no_folder, is_same, is_same_entry},
    staging::Staging,
};
use crate::{
    Result,
    changes::{Change, folders_of},
    error::at,
};

pub(super) fn find(changes: &[Change], staging: &Staging) -> Result<Vec<Vec<u8>>> {
    let deleted = changes.iter().filter(|change| change.new.is_none());
    let mut spellings: HashMap<String, Vec<PathBuf>> = HashMap::new();
    for path in deleted.map(|change| staging.target(&change.path)) {
        spellings.entry(key(&path)).or_default().push(path);
    }
    // On a disk that ignores case, a file that is renamed to another spelling seems to be there already.
    let is_deleted = |file: &Path| {
        spellings.get(&key(file)).into_iter().flatten().any(|path| path == file || is_same_entry(path, file))
    };
    let mut found = BTreeSet::new();
    for change in changes {
        let Some(new) = &change.new else { continue };
        if let Some(file) = folders_of(&change.path).find(|path| is_no_folder(&staging.target(path))) {
            found.extend((!is_deleted(&staging.target(file))).then(|| file.to_vec()));
            continue;
        }
        let target = staging.target(&change.path);
        let is_in_the_way = match target.symlink_metadata() {
            Err(_) => false,
            Ok(there) if there.is_dir() => {
                !new.is_submodule()
                    && files_within(&target).map_err(at(&target))?.iter().any(|file| !is_deleted(file))
            }
            Ok(_) => {
                change.old.is_none()
                    && !is_same(&target, &staging.staged("new", &change.path))
                    && !is_deleted(&target)
            }
        };
        found.extend(is_in_the_way.then(|| change.path.clone()));
    }
    Ok(found.into_iter().collect())
}

/// The same for all spellings of a path, and for both kinds of slash.
fn key(path: &Path) -> String {
    path.components().collect::<PathBuf>().to_string_lossy().to_lowercase()
}
