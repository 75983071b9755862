//! Keeps cargo and Gradle from running a stale build. They go by file times, which an edit can set back.

use std::{
    collections::BTreeMap,
    fs::{self, File},
    hash::{DefaultHasher, Hash, Hasher},
    path::Path,
    time::SystemTime,
};

use crate::{Project, hooks::Setup};

/// Gives each changed file under one of these manifests the present time, once for each content.
pub fn touch(setup: &Setup, manifests: &[&str]) {
    let (workspace, changed, scratch) = (setup.workspace, &setup.request.changed, setup.scratch);
    let record = scratch.join("touched.json");
    let mut touched: BTreeMap<String, u64> =
        fs::read(&record).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default();
    let mut any = false;
    for name in changed.iter().filter_map(|name| workspace.relative(name)) {
        let file = workspace.root().join(&name);
        let is_built = file.ancestors().skip(1).any(|folder| Project(folder).has_any(manifests));
        if !is_built || !file.is_file() || touched.get(&name).copied() == fingerprint(&file) {
            continue;
        }
        // Unix sets the time through any handle, Windows only through one that may write.
        let opened = File::options().read(true).write(cfg!(windows)).open(&file);
        if opened.and_then(|file| file.set_modified(SystemTime::now())).is_ok() {
            touched.extend(fingerprint(&file).map(|print| (name, print)));
            any = true;
        }
    }
    if any && let Ok(bytes) = serde_json::to_vec(&touched) {
        // A lost record only costs a rebuild.
        let _ = fs::write(record, bytes);
    }
}

fn fingerprint(file: &Path) -> Option<u64> {
    let mut hasher = DefaultHasher::new();
    (file, fs::metadata(file).ok()?.modified().ok()?, crate::input::read_text(file).ok()).hash(&mut hasher);
    Some(hasher.finish())
}
