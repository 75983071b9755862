//! Keeps reads and writes inside a folder, whatever paths and links a cloned repository brings.

use std::collections::HashSet;
use std::fs::File;
use std::io::{ErrorKind, Read};
use std::path::{Component, Path};

use serde::de::DeserializeOwned;

use crate::error::{PlanError, Result};
use crate::text;

/// The limit for the index, the requirements and notes.
const MAX_FILE_BYTES: u64 = 64 << 20;

/// Whether the path only goes down from where it starts.
pub(crate) fn descends(path: &str) -> bool {
    !path.is_empty()
        && Path::new(path).components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir))
}

/// Refuses a path that symbolic links lead out of the folder.
pub fn stays_inside(folder: &Path, path: &Path) -> Result<()> {
    let top = folder.canonicalize().map_err(PlanError::io(folder))?;
    let nearest = path.ancestors().find(|path| path.symlink_metadata().is_ok());
    match nearest.and_then(|path| path.canonicalize().ok()) {
        Some(real) if real.starts_with(top) => Ok(()),
        _ => Err(PlanError::Outside { path: path.to_owned(), folder: text::file_name(folder) }),
    }
}

/// The plan's folder may itself be a link, but not one that leaves the workspace.
pub(super) fn check_folder(folder: &Path) -> Result<()> {
    match folder.parent() {
        Some(workspace) if folder.is_symlink() => stays_inside(workspace, folder),
        _ => Ok(()),
    }
}

/// Reads many files of one folder, and resolves each subfolder only once.
pub(crate) struct Bounds<'a> {
    folder: &'a Path,
    cleared: HashSet<String>,
}

impl<'a> Bounds<'a> {
    pub fn new(folder: &'a Path) -> Self {
        Self { folder, cleared: HashSet::new() }
    }

    /// The file's text with its BOM, if it has one, or `None` when there is no such file.
    pub fn read(&mut self, name: &str, limit: u64) -> Result<Option<String>> {
        let path = self.folder.join(name);
        let mut found = match path.symlink_metadata() {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            found => found.map_err(PlanError::io(&path))?,
        };
        let parent = name.rsplit_once('/').map_or("", |(parent, _)| parent);
        if found.is_symlink() {
            stays_inside(self.folder, &path)?;
            found = path.metadata().map_err(PlanError::io(&path))?;
        } else if !self.cleared.contains(parent) {
            stays_inside(self.folder, &self.folder.join(parent))?;
            self.cleared.insert(parent.into());
        }
        if found.len() > limit {
            return Err(PlanError::TooLarge { path, mebibytes: limit >> 20 });
        }
        let mut text = String::with_capacity(found.len() as usize + 1);
        match File::open(&path).and_then(|file| file.take(limit).read_to_string(&mut text)) {
            Err(error) if error.kind() == ErrorKind::InvalidData => Err(PlanError::NotText(path)),
            Err(error) => Err(PlanError::io(&path)(error)),
            Ok(_) => Ok(Some(text)),
        }
    }
}

pub(crate) fn read(folder: &Path, name: &str) -> Result<Option<String>> {
    Bounds::new(folder).read(name, MAX_FILE_BYTES)
}

pub(crate) fn read_json<T: DeserializeOwned>(folder: &Path, name: &str) -> Result<Option<T>> {
    read(folder, name)?.map(|text| text::parse_json(&folder.join(name), &text)).transpose()
}
