//! Files that `init` reads and replaces, never through a link that leaves the project.

use std::io::{ErrorKind, Write};
use std::path::Path;

use umpire_plan::{PlanError, Result, stays_inside};

#[derive(Clone, Copy)]
pub struct Project<'a>(pub &'a Path);

impl Project<'_> {
    pub fn read(self, name: &str) -> Result<Option<String>> {
        let path = self.0.join(name);
        stays_inside(self.0, &path)?;
        match std::fs::read_to_string(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            text => text.map(Some).map_err(PlanError::io(&path)),
        }
    }

    pub fn write(self, name: &str, text: &str) -> Result<()> {
        let path = self.0.join(name);
        stays_inside(self.0, &path)?;
        replace(&path.canonicalize().unwrap_or(path), text, name.ends_with(".sh"))
    }
}

/// Writes the file whole or not at all. One that exists keeps its permissions.
pub fn replace(path: &Path, text: &str, executable: bool) -> Result<()> {
    let write = || {
        let folder = path.parent().unwrap_or(path);
        std::fs::create_dir_all(folder)?;
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        file.write_all(text.as_bytes())?;
        match path.metadata() {
            Ok(old) => file.as_file().set_permissions(old.permissions())?,
            Err(_) => set_mode(file.path(), if executable { 0o755 } else { 0o644 })?,
        }
        file.as_file().sync_all()?;
        file.persist(path).map(drop).map_err(|error| error.error)
    };
    write().map_err(PlanError::io(path))
}

#[cfg(unix)]
fn set_mode(path: &Path, mode: u32) -> std::io::Result<()> {
    std::fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(mode))
}

#[cfg(not(unix))]
fn set_mode(_: &Path, _: u32) -> std::io::Result<()> {
    Ok(())
}
