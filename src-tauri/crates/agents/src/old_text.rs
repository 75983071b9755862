//! The text that a write of a whole file replaces. A file outside the workspace stays out of the journal.

use std::path::Path;

const SHOWN_FILE_LIMIT: u64 = 1 << 20;
const NOT_SHOWN: &str = "(The file exists. Its text is not shown.)\n";

/// Before the write. `None` if there is no such file.
pub(crate) fn on_disk(path: &Path, workspace: &Path) -> Option<String> {
    let file = path.metadata().ok().filter(|file| file.is_file())?;
    if !may_show(path, file.len(), workspace) {
        return Some(NOT_SHOWN.to_owned());
    }
    Some(String::from_utf8_lossy(&std::fs::read(path).ok()?).into_owned())
}

/// After the write, from the agent's report, which leaves a large text out.
pub(crate) fn as_reported(text: Option<&str>, path: &Path, workspace: &Path) -> String {
    text.filter(|text| may_show(path, text.len() as u64, workspace)).unwrap_or(NOT_SHOWN).to_owned()
}

fn may_show(path: &Path, size: u64, workspace: &Path) -> bool {
    let (Ok(path), Ok(workspace)) = (path.canonicalize(), workspace.canonicalize()) else { return false };
    size <= SHOWN_FILE_LIMIT && path.starts_with(workspace)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_file_in_the_workspace_is_shown() {
        let (workspace, elsewhere) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        for (folder, shown) in [(&workspace, "old"), (&elsewhere, NOT_SHOWN)] {
            let file = folder.path().join("a");
            assert_eq!(on_disk(&file, workspace.path()), None);
            std::fs::write(&file, "old").unwrap();
            assert_eq!(on_disk(&file, workspace.path()).as_deref(), Some(shown));
            assert_eq!(as_reported(Some("old"), &file, workspace.path()), shown);
            assert_eq!(as_reported(None, &file, workspace.path()), NOT_SHOWN);
        }
    }
}
