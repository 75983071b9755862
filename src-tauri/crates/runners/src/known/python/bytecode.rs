//! What Python compiled from a file that an experiment changes.

use std::{fs, path::Path};

/// Python goes by a source's size and second, which two experiments can share. Umpire's hook keeps bytecode
/// out of the project, but a Python that a test starts with a clean environment has no hook.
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
