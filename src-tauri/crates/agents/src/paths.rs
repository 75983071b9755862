//! Paths as agents write them.

use std::path::{Path, PathBuf};

/// Agents expand `~` themselves, so such a path must not pass for one inside the workspace.
pub(crate) fn absolute(path: impl AsRef<Path>, workspace: &Path) -> PathBuf {
    let path = path.as_ref();
    let Some(tail) = path.to_str().and_then(|text| text.strip_prefix('~')) else {
        return workspace.join(path);
    };
    match path.strip_prefix("~") {
        Ok(inside) => home().join(inside),
        Err(_) => home().with_file_name(tail),
    }
}

pub(crate) fn home() -> PathBuf {
    std::env::home_dir().unwrap_or_else(|| "/".into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_in_a_home_folder_is_not_in_the_workspace() {
        let workspace = std::env::temp_dir().join("project");
        assert_eq!(absolute("src/a.py", &workspace), workspace.join("src/a.py"));
        assert_eq!(absolute("~/.bashrc", &workspace), home().join(".bashrc"));
        assert!(!absolute("~other/.bashrc", &workspace).starts_with(&workspace));
    }
}
