//! A change to several files. New contents are staged and an undo list is saved before any file is
//! touched; deleting that list commits. Whoever next takes the lock and finds a list rolls it back.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::{PRIVATE, descends, stays_inside};
use crate::error::{PlanError, Result};
use crate::text;

pub(crate) struct Change<'a> {
    folder: &'a Path,
    steps: Vec<(Step, String)>,
    /// A loop's copy of the tasks, and what to tell it.
    copy: Option<&'a Path>,
    vouched: Vec<(String, Option<String>)>,
}

/// Paths are relative to the plan's folder.
#[derive(Serialize, Deserialize)]
enum Step {
    Write { path: String, existed: bool, written: Option<SystemTime> },
    Append { path: String, length: Option<u64>, added: u64 },
    Move { from: String, to: String },
}

fn stage(folder: &Path) -> PathBuf {
    folder.join(PRIVATE).join("stage")
}

fn undo_list(folder: &Path) -> PathBuf {
    stage(folder).join("undo.json")
}

pub(super) fn was_interrupted(folder: &Path) -> bool {
    undo_list(folder).exists()
}

impl<'a> Change<'a> {
    pub(super) fn new(folder: &'a Path, copy: Option<&'a Path>) -> Self {
        Self { folder, steps: Vec::new(), copy, vouched: Vec::new() }
    }

    /// Notes a task's new text, or its removal.
    pub fn vouch(&mut self, id: &str, text: Option<&str>) {
        self.vouched.push((id.into(), text.map(Into::into)));
    }

    pub fn write(&mut self, path: &str, text: String) {
        self.steps.push((Step::Write { path: path.into(), existed: false, written: None }, text));
    }

    pub fn write_json(&mut self, path: &str, value: &impl Serialize) -> Result<()> {
        let old = super::read(self.folder, path)?.unwrap_or_default();
        self.write(path, text::json_like(&old, value));
        Ok(())
    }

    /// Adds a line at the end. A file that is not there yet begins with `heading`.
    pub fn append_line(&mut self, path: &str, heading: &str, line: &str) -> Result<()> {
        let old = super::read(self.folder, path)?;
        let lead = match &old {
            None => heading,
            Some(old) if old.is_empty() || old.ends_with('\n') => "",
            Some(_) => "\n",
        };
        let ending = text::line_ending(old.as_deref().unwrap_or_default());
        let text = format!("{lead}{}\n", text::normalized(line)).replace('\n', ending);
        let length = old.map(|old| old.len() as u64);
        self.steps.push((Step::Append { path: path.into(), length, added: text.len() as u64 }, text));
        Ok(())
    }

    pub fn rename(&mut self, from: &str, to: &str) {
        self.steps.push((Step::Move { from: from.into(), to: to.into() }, String::new()));
    }

    pub fn delete(&mut self, path: &str) {
        self.rename(path, &format!("{PRIVATE}/stage/{}.old", self.steps.len()));
    }

    pub fn commit(mut self) -> Result<()> {
        let outcome = self.prepare().and_then(|()| self.apply());
        if outcome.is_err() {
            // Should this fail too, the undo list stays and the next command tries again.
            let _ = roll_back(self.folder);
        }
        outcome?;
        let copy = self.copy.filter(|_| !self.vouched.is_empty());
        copy.map_or(Ok(()), |path| crate::frozen::follow(path, self.vouched))
    }

    fn prepare(&mut self) -> Result<()> {
        let stage = stage(self.folder);
        fs::create_dir_all(&stage).map_err(PlanError::io(&stage))?;
        for (number, (step, text)) in self.steps.iter_mut().enumerate() {
            step.check(self.folder)?;
            let Step::Write { path, existed, written } = step else { continue };
            let (target, (new, old)) = (self.folder.join(path), staged(self.folder, number));
            kill_point();
            *written = Some(write_durably(&new, text.as_bytes()).map_err(PlanError::io(&new))?);
            *existed = target.exists();
            if *existed {
                keep_old(&target, &new, &old).map_err(PlanError::io(&target))?;
            }
        }
        let steps: Vec<_> = self.steps.iter().map(|(step, _)| step).collect();
        let draft = stage.join("undo.new");
        let save = || {
            write_durably(&draft, &serde_json::to_vec(&steps)?)?;
            kill_point();
            umpire_disk::rename(&draft, undo_list(self.folder)).map(|()| flush_folder(&stage))
        };
        save().map_err(PlanError::io(&draft))
    }

    fn apply(&self) -> Result<()> {
        for (number, (step, text)) in self.steps.iter().enumerate() {
            kill_point();
            let target = self.folder.join(step.target());
            let apply = || {
                fs::create_dir_all(target.parent().unwrap_or(self.folder))?;
                match step {
                    Step::Write { .. } => umpire_disk::rename(staged(self.folder, number).0, &target),
                    Step::Move { from, .. } => umpire_disk::rename(self.folder.join(from), &target),
                    Step::Append { .. } => {
                        let mut file = File::options().create(true).append(true).open(&target)?;
                        file.write_all(text.as_bytes()).and_then(|()| file.sync_data())
                    }
                }
            };
            apply().map_err(PlanError::io(&target))?;
        }
        // The undo list must not go before the new names are on disk.
        let folders: BTreeSet<_> =
            self.steps.iter().filter_map(|(step, _)| Path::new(step.target()).parent()).collect();
        folders.into_iter().for_each(|folder| flush_folder(&self.folder.join(folder)));
        kill_point();
        finish(self.folder)
    }
}

impl Step {
    fn target(&self) -> &str {
        match self {
            Self::Write { path, .. } | Self::Append { path, .. } | Self::Move { to: path, .. } => path,
        }
    }

    /// Also guards against an undo list that came with a cloned repository.
    fn check(&self, folder: &Path) -> Result<()> {
        let source = if let Self::Move { from, .. } = self { Some(from.as_str()) } else { None };
        for name in source.into_iter().chain([self.target()]) {
            let path = folder.join(name);
            if !descends(name) {
                return Err(PlanError::Outside { path, folder: text::file_name(folder) });
            }
            // A move takes a link itself; the other steps would go through it.
            stays_inside(folder, path.parent().filter(|_| source.is_some()).unwrap_or(&path))?;
        }
        Ok(())
    }

    /// Safe to repeat, and leaves alone a file that somebody has edited since the kill.
    fn undo(&self, folder: &Path, number: usize) -> io::Result<()> {
        let target = folder.join(self.target());
        let Ok(found) = target.symlink_metadata() else { return Ok(()) };
        let (new, old) = staged(folder, number);
        match self {
            Self::Write { written, .. } if new.exists() || found.modified().ok() != *written => Ok(()),
            Self::Write { existed: false, .. } => umpire_disk::remove_file(&target),
            Self::Write { .. } if old.exists() => umpire_disk::rename(old, &target),
            Self::Write { .. } => Ok(()),
            Self::Append { length, added, .. } => match *length {
                _ if found.len() > length.unwrap_or(0).saturating_add(*added) => Ok(()),
                None => umpire_disk::remove_file(&target),
                Some(length) if found.len() > length => {
                    File::options().write(true).open(&target)?.set_len(length)
                }
                Some(_) => Ok(()),
            },
            Self::Move { from, .. } if folder.join(from).exists() => Ok(()),
            Self::Move { from, .. } => umpire_disk::rename(&target, folder.join(from)),
        }
    }
}

/// Undoes the change that a killed or failed writer left, if there is one.
pub(super) fn roll_back(folder: &Path) -> Result<()> {
    stays_inside(folder, &stage(folder))?;
    let steps: Vec<Step> =
        super::read_json(folder, &format!("{PRIVATE}/stage/undo.json"))?.unwrap_or_default();
    for (number, step) in steps.iter().enumerate().rev() {
        kill_point();
        step.check(folder)?;
        let target = folder.join(step.target());
        step.undo(folder, number).map_err(PlanError::io(&target))?;
        if let Some(parent) = target.parent() {
            // Succeeds only for a folder that the step made and that is empty again.
            umpire_disk::remove_if_empty(parent);
        }
    }
    finish(folder)
}

fn finish(folder: &Path) -> Result<()> {
    let list = undo_list(folder);
    match umpire_disk::remove_file(&list) {
        Err(error) if error.kind() != ErrorKind::NotFound => return Err(PlanError::io(&list)(error)),
        Err(_) => {}
        Ok(()) => flush_folder(&stage(folder)),
    }
    kill_point();
    // What is left here is only litter, which the next writer sweeps up.
    let _ = fs::remove_dir_all(stage(folder));
    Ok(())
}

fn staged(folder: &Path, number: usize) -> (PathBuf, PathBuf) {
    (stage(folder).join(format!("{number}.new")), stage(folder).join(format!("{number}.old")))
}

fn keep_old(target: &Path, new: &Path, old: &Path) -> io::Result<()> {
    let permissions = target.metadata()?.permissions();
    if permissions.readonly() {
        return Err(io::Error::new(ErrorKind::PermissionDenied, "the file is read-only"));
    }
    fs::set_permissions(new, permissions)?;
    write_durably(old, &fs::read(target)?)?;
    fs::set_permissions(old, target.metadata()?.permissions())
}

fn write_durably(path: &Path, bytes: &[u8]) -> io::Result<SystemTime> {
    let mut file = File::create_new(path)?;
    file.write_all(bytes)?;
    file.sync_data()?;
    drop(file);
    path.metadata()?.modified()
}

/// Windows and some network file systems cannot, and have no other way.
fn flush_folder(folder: &Path) {
    let _ = File::open(folder).and_then(|folder| folder.sync_all());
}

/// Where the tests cut a change short.
fn kill_point() {
    #[cfg(test)]
    super::tests::maybe_die();
}
