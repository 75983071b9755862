//! Renames and deletions that outlast a held file, and that a read-only one does not stop.

use std::fs::{self, File, Metadata};
use std::io;
use std::path::Path;

use tempfile::{NamedTempFile, TempPath};

use crate::held::patiently;

/// Replaces a file at `to`.
pub fn rename(from: impl AsRef<Path>, to: impl AsRef<Path>) -> io::Result<()> {
    patiently(|| fs::rename(&from, &to), || make_writable(to.as_ref()))
}

/// A new file that only its owner can read, for [`persist`].
pub fn temporary_file(folder: &Path) -> io::Result<NamedTempFile> {
    // tempfile's own files carry a mark on Windows that only its own `persist` takes off.
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.write(true).create_new(true);
    tempfile::Builder::new().prefix(".umpire-").make_in(folder, |path| options.open(path))
}

/// On Windows tempfile's own `persist` fails on a long path, and makes a read-only file writable.
pub fn persist(mut draft: TempPath, to: &Path) -> io::Result<()> {
    rename(&draft, to)?;
    draft.disable_cleanup(true);
    Ok(())
}

/// Fails on a folder, and on a file that is not there.
pub fn remove_file(path: impl AsRef<Path>) -> io::Result<()> {
    patiently(|| fs::remove_file(&path), || make_writable(path.as_ref()))
}

/// A file, a link or a folder, if it is there. It never follows a link. Of a folder that stays held, all else goes.
pub fn remove(path: impl AsRef<Path>) -> io::Result<()> {
    patiently(|| remove_once(path.as_ref()), || remove_what_is_free(path.as_ref()))
}

/// Gives whether it did. Windows would take a link to a folder for an empty folder.
pub fn remove_if_empty(folder: &Path) -> bool {
    !folder.is_symlink() && fs::remove_dir(folder).is_ok()
}

fn remove_once(path: &Path) -> io::Result<()> {
    match path.symlink_metadata() {
        Ok(found) if found.is_dir() => fs::remove_dir_all(path),
        Ok(found) if crate::links::is_link_to_folder(&found) => fs::remove_dir(path),
        Ok(_) => fs::remove_file(path),
        Err(_) => Ok(()),
    }
}

fn remove_what_is_free(path: &Path) {
    if path.symlink_metadata().is_ok_and(|found| found.is_dir()) {
        fs::read_dir(path)
            .into_iter()
            .flatten()
            .flatten()
            .for_each(|entry| remove_what_is_free(&entry.path()));
    }
    make_writable(path);
    let _ = remove_once(path);
}

/// Windows replaces no read-only file, and on some disks deletes none.
fn make_writable(path: &Path) {
    let found = path.symlink_metadata().ok().filter(Metadata::is_file);
    if let Some(mut permissions) = found.map(|found| found.permissions()).filter(fs::Permissions::readonly) {
        #[expect(clippy::permissions_set_readonly_false, reason = "only Windows gets here")]
        permissions.set_readonly(false);
        let _ = fs::set_permissions(path, permissions);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn write_read_only(file: &Path) {
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, "old").unwrap();
        let mut permissions = file.metadata().unwrap().permissions();
        permissions.set_readonly(true);
        fs::set_permissions(file, permissions).unwrap();
    }

    #[test]
    fn a_read_only_file_at_a_long_path_is_replaced_and_removed() {
        let top = tempfile::tempdir().unwrap();
        let folder = top.path().join("a".repeat(150)).join("b".repeat(150));
        let file = folder.join("locked");
        write_read_only(&file);
        let mut draft = temporary_file(&folder).unwrap();
        io::Write::write_all(&mut draft, b"new").unwrap();
        persist(draft.into_temp_path(), &file).unwrap();
        assert_eq!(fs::read_to_string(&file).unwrap(), "new");

        write_read_only(&folder.join("other"));
        remove(&folder).unwrap();
        assert!(!folder.exists());
    }

    #[cfg(windows)]
    #[test]
    fn a_held_file_stays_alone_until_it_is_let_go() {
        use std::os::windows::fs::OpenOptionsExt;
        let top = tempfile::tempdir().unwrap();
        let folder = top.path().join("tree");
        ["a", "held", "z"].into_iter().for_each(|name| write_read_only(&folder.join(name)));
        let held = File::options().read(true).share_mode(0).open(folder.join("held")).unwrap();
        assert!(crate::is_held(&remove(&folder).unwrap_err()));
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);

        std::thread::spawn(move || {
            std::thread::sleep(std::time::Duration::from_millis(50));
            drop(held);
        });
        remove(&folder).unwrap();
        assert!(!folder.exists());
    }
}
