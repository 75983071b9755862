//! On Windows a symbolic link needs Developer Mode or an administrator, and a junction needs neither.

use std::env::consts::OS;
use std::fs::{self, Metadata};
use std::io;
use std::path::Path;

#[derive(Debug, Clone, Copy, PartialEq)]
enum Way {
    Junction,
    Symbolic,
    Copy,
}

/// In the order to try them.
fn ways(os: &str, is_folder: bool, is_absolute: bool) -> &'static [Way] {
    match (os, is_folder, is_absolute) {
        // A junction cannot lead to another machine, and cannot be relative.
        ("windows", true, true) => &[Way::Junction, Way::Symbolic],
        ("windows", true, false) => &[Way::Symbolic, Way::Junction],
        ("windows", false, _) => &[Way::Symbolic, Way::Copy],
        _ => &[Way::Symbolic],
    }
}

/// Makes at `at` a link to `target`, of the same kind as the link `original`.
pub fn link_like(original: &Path, target: &Path, at: &Path) -> io::Result<()> {
    let is_folder = is_link_to_folder(&original.symlink_metadata()?);
    link(ways(OS, is_folder, target.is_absolute()), is_folder, original, target, at)
}

pub fn link_folder(target: &Path, at: &Path) -> io::Result<()> {
    link(ways(OS, true, target.is_absolute()), true, target, target, at)
}

fn link(ways: &[Way], is_folder: bool, original: &Path, target: &Path, at: &Path) -> io::Result<()> {
    if at.symlink_metadata().is_ok() {
        return Err(io::ErrorKind::AlreadyExists.into());
    }
    let make = |way: &Way| match way {
        Way::Junction => system::junction(&at.parent().unwrap_or(at).join(target), at),
        Way::Symbolic => system::symbolic(target, at, is_folder),
        Way::Copy => fs::copy(original, at).map(drop),
    };
    let mut made = Err(io::ErrorKind::Unsupported.into());
    for way in ways {
        made = made.or_else(|_| make(way));
    }
    made
}

/// Git takes a junction for the folder behind it.
pub fn is_junction(path: &Path) -> bool {
    system::is_junction(path)
}

/// Only Windows has links of two kinds.
pub(crate) fn is_link_to_folder(found: &Metadata) -> bool {
    system::is_link_to_folder(found)
}

#[cfg(unix)]
mod system {
    use super::{Metadata, Path, io};

    pub fn junction(_target: &Path, _at: &Path) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub fn symbolic(target: &Path, at: &Path, _is_folder: bool) -> io::Result<()> {
        std::os::unix::fs::symlink(target, at)
    }

    pub fn is_junction(_path: &Path) -> bool {
        false
    }

    pub fn is_link_to_folder(_found: &Metadata) -> bool {
        false
    }
}

#[cfg(windows)]
mod system {
    use std::os::windows::fs::{FileTypeExt, symlink_dir, symlink_file};

    use super::{Metadata, Path, fs, io};

    /// It starts as an empty folder, which a failure leaves behind.
    pub fn junction(target: &Path, at: &Path) -> io::Result<()> {
        junction::create(target, at).inspect_err(|_| drop(fs::remove_dir(at)))
    }

    pub fn symbolic(target: &Path, at: &Path, is_folder: bool) -> io::Result<()> {
        if is_folder { symlink_dir(target, at) } else { symlink_file(target, at) }
    }

    pub fn is_junction(path: &Path) -> bool {
        path.is_symlink() && junction::exists(path).unwrap_or(false)
    }

    pub fn is_link_to_folder(found: &Metadata) -> bool {
        found.file_type().is_symlink_dir()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_link_on_windows_has_a_way_that_needs_no_developer_mode() {
        assert_eq!(ways("windows", true, true), [Way::Junction, Way::Symbolic]);
        assert_eq!(ways("windows", true, false), [Way::Symbolic, Way::Junction]);
        assert_eq!(ways("windows", false, false), [Way::Symbolic, Way::Copy]);
        assert_eq!(ways("macos", true, true), [Way::Symbolic]);
    }

    #[cfg(unix)]
    #[test]
    fn a_way_that_is_refused_gives_way_to_the_next_and_removal_spares_the_target() {
        let top = tempfile::tempdir().unwrap();
        let [folder, linked, copied] = ["folder", "linked", "copied"].map(|name| top.path().join(name));
        fs::create_dir(&folder).unwrap();
        fs::write(folder.join("file"), "text").unwrap();
        link(ways("windows", true, true), true, &folder, &folder, &linked).unwrap();
        link(&[Way::Junction, Way::Copy], false, &linked.join("file"), "file".as_ref(), &copied).unwrap();
        assert_eq!(fs::read_to_string(copied).unwrap(), "text");

        assert!(!crate::remove_if_empty(&linked));
        crate::remove(&linked).unwrap();
        assert!(!linked.exists() && folder.join("file").exists());
    }
}
