//! Lays an experiment's files over the scratch checkout, and takes them off again.

use std::fs::{self, Permissions};
use std::io;
use std::path::{Path, PathBuf};

use umpire_runners::SuiteRun;

use crate::error::{Result, at};
use crate::gather::suite::{SharedIo, Wanted};
use crate::{Referee, RefereeError};

/// One that is never lifted does no harm: the next checkout of a tree undoes it.
pub struct Overlay {
    /// Each file with what was there before.
    covered: Vec<(PathBuf, Option<Content>)>,
}

type Content = (Vec<u8>, Permissions);

/// Each with its content. One without is removed.
pub type Files<'a> = Vec<(&'a String, Option<Vec<u8>>)>;

impl Overlay {
    /// Runs the command with `files` laid over the checkout.
    pub async fn run_suite(
        scratch: &Referee,
        files: Files<'_>,
        wanted: Wanted,
        io: &SharedIo,
    ) -> Result<SuiteRun> {
        let overlay = Self::lay(scratch, files)?;
        let run = scratch.run_suite(wanted, io).await;
        overlay.lift()?;
        run
    }

    pub fn lay(scratch: &Referee, files: Files) -> Result<Overlay> {
        let root = umpire_disk::real_path(scratch.repo.root()).map_err(at(scratch.repo.root()))?;
        let files: Vec<_> = files
            .into_iter()
            .map(|(path, content)| (path, scratch.repo.root().join(scratch.rooted(path)), content))
            .collect();
        for (path, file, _) in &files {
            let folder = file.ancestors().skip(1).find_map(|folder| umpire_disk::real_path(folder).ok());
            if file.is_symlink() || file.is_dir() || !folder.is_some_and(|folder| folder.starts_with(&root)) {
                return Err(RefereeError::Scratch(format!(
                    "{path} is a link or a folder, or lies behind a link."
                )));
            }
        }
        let mut overlay = Overlay { covered: vec![] };
        for (_, file, content) in files {
            let was = fs::read(&file).ok().zip(fs::metadata(&file).ok().map(|found| found.permissions()));
            let permissions = was.as_ref().map(|(_, permissions)| permissions.clone());
            put(&file, content.as_deref(), permissions).map_err(at(&file))?;
            overlay.covered.push((file, was));
        }
        Ok(overlay)
    }

    pub fn lift(self) -> Result<()> {
        for (file, was) in self.covered.into_iter().rev() {
            let (content, permissions) = was.unzip();
            put(&file, content.as_deref(), permissions).map_err(at(&file))?;
        }
        Ok(())
    }
}

fn put(file: &Path, content: Option<&[u8]>, permissions: Option<Permissions>) -> io::Result<()> {
    umpire_runners::forget_compiled(file);
    match umpire_disk::remove_file(file) {
        Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
        _ => {}
    }
    let Some(content) = content else {
        // An empty folder can still be imported. One that holds anything stays.
        file.ancestors().skip(1).take_while(|folder| umpire_disk::remove_if_empty(folder)).for_each(drop);
        return Ok(());
    };
    file.parent().map_or(Ok(()), fs::create_dir_all)?;
    fs::write(file, content)?;
    permissions.map_or(Ok(()), |permissions| fs::set_permissions(file, permissions))
}
