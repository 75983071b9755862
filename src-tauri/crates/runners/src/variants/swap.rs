//! A variant in its file's place.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use super::Variant;
use crate::{forget_compiled, workspace::Workspace};

/// Puts the file back when dropped. It gets a new time then, so no build takes it for the variant.
pub struct Swap {
    file: PathBuf,
    original: Option<Vec<u8>>,
}

impl Swap {
    pub fn write(workspace: &Path, variant: &Variant) -> io::Result<Self> {
        let workspace = Workspace::open(workspace)?;
        let outside = || io::Error::other("it is no file of the project");
        let file = workspace.root().join(workspace.relative(&variant.file).ok_or_else(outside)?);
        let swap = Self { original: Some(fs::read(&file)?), file };
        swap.put(variant.text.as_bytes())?;
        Ok(swap)
    }

    pub fn file(&self) -> &Path {
        &self.file
    }

    pub fn original(&self) -> &[u8] {
        self.original.as_deref().unwrap_or_default()
    }

    pub fn put_back(mut self) -> io::Result<()> {
        self.restore()
    }

    fn restore(&mut self) -> io::Result<()> {
        self.original.take().map_or(Ok(()), |original| self.put(&original))
    }

    fn put(&self, bytes: &[u8]) -> io::Result<()> {
        forget_compiled(&self.file);
        fs::write(&self.file, bytes)
    }
}

impl Drop for Swap {
    fn drop(&mut self) {
        // Only an error or a dropped future comes here, and neither has anyone to tell.
        let _ = self.restore();
    }
}
