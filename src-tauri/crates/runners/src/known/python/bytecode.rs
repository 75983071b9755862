//! Keeps old bytecode from a Python that has no hook. Python goes by a source's size and second, which two
//! edits can share. `_umpire/bytecode.py` has the part for one with the hook.

use std::{
    fs, io,
    path::{Component, Path, PathBuf},
};

use crate::hooks::Setup;

/// For PYTHONPYCACHEPREFIX. What is outside the workspace stays compiled from run to run.
pub fn folder_without_the_projects(setup: &Setup) -> PathBuf {
    let folder = setup.scripts.join("python-bytecode").join("by-time");
    let root = setup.workspace.root().components().filter(|part| matches!(part, Component::Normal(_)));
    match fs::remove_dir_all(folder.join(root.collect::<PathBuf>())) {
        // Another process is writing there.
        Err(error) if error.kind() != io::ErrorKind::NotFound => setup.folder.join("bytecode"),
        _ => folder,
    }
}

/// For a file that an experiment changes. A Python that a test starts with a clean environment keeps its
/// bytecode in the project.
pub fn forget_compiled(file: &Path) {
    let Some(name) = file.file_name().and_then(|name| name.to_str()?.strip_suffix(".py")) else { return };
    let start = format!("{name}.");
    for entry in fs::read_dir(file.with_file_name("__pycache__")).into_iter().flatten().flatten() {
        if entry.file_name().to_string_lossy().starts_with(&start) {
            // One that cannot be removed was not written by these tests.
            let _ = fs::remove_file(entry.path());
        }
    }
}
