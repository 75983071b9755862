//! The names that a system takes for the same, or does not take at all.

use std::env::consts::OS;
use std::io;
use std::path::{Path, PathBuf};

/// As the system's disks usually are.
pub fn ignores_case(os: &str) -> bool {
    matches!(os, "windows" | "macos")
}

/// Whether some part of `path` is a device's name, or would lose its last character. Only tools that go
/// around the system's rules make such a file, as Git Bash does for `> nul`.
pub fn is_reserved(os: &str, path: &str) -> bool {
    let is_device = |name: &str| {
        let stem = name.split('.').next().unwrap_or(name).trim_end().to_ascii_uppercase();
        matches!(
            stem.as_bytes(),
            b"CON"
                | b"PRN"
                | b"AUX"
                | b"NUL"
                | [b'C', b'O', b'M', b'1'..=b'9']
                | [b'L', b'P', b'T', b'1'..=b'9']
        )
    };
    let mut names = path.split(['/', '\\']).filter(|name| !matches!(*name, "." | ".."));
    os == "windows" && names.any(|name| is_device(name) || name.ends_with(['.', ' ']))
}

/// The path without links. Unlike `dunce::canonicalize`, it spells a long path as it does that path's
/// folders, so the one still starts with the other.
pub fn real_path(path: impl AsRef<Path>) -> io::Result<PathBuf> {
    let real = path.as_ref().canonicalize()?;
    Ok(real.to_str().and_then(|real| without_prefix(OS, real)).map(PathBuf::from).unwrap_or(real))
}

fn without_prefix<'a>(os: &str, real: &'a str) -> Option<&'a str> {
    let is_on_a_drive = |path: &&str| path.get(1..3) == Some(r":\");
    real.strip_prefix(r"\\?\").filter(is_on_a_drive).filter(|path| os == "windows" && !is_reserved(os, path))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_windows_reserves_names() {
        for path in ["nul", "src/NUL", "Aux.test.js", "com1/a", "con .txt", "notes.", r"a \b"] {
            assert!(is_reserved("windows", path) && !is_reserved("linux", path), "{path}");
        }
        for path in ["null", "com10", "a.con", "console/log.js", "../a/./b", "folder/", ".env"] {
            assert!(!is_reserved("windows", path), "{path}");
        }
    }

    #[test]
    fn a_long_path_is_spelt_like_a_short_one() {
        let long = format!(r"C:\shop{}", r"\node_modules".repeat(30));
        assert_eq!(without_prefix("windows", &format!(r"\\?\{long}")), Some(&*long));
        for kept in [r"\\?\UNC\server\share", r"\\?\C:\shop\nul"] {
            assert_eq!(without_prefix("windows", kept), None);
        }
    }
}
