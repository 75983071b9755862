//! Tells the hooks which tests to run and which files to watch, through files in the run's folder.

use std::{collections::BTreeSet, fs, io, path::Path};

use crate::{SuiteRequest, TestId};

pub fn write(folder: &Path, request: &SuiteRequest) -> io::Result<()> {
    if request.is_terse {
        be_terse(folder)?;
    }
    if let Some(watched) = &request.watched {
        write_list(folder, "watched", watched.iter().map(String::as_str))?;
    }
    write_ids(folder, &request.only)
}

/// The files whose lines are wanted; `None` for all.
pub fn watched(folder: &Path) -> Option<Vec<String>> {
    let file = folder.join("watched");
    file.exists().then(|| crate::input::lines(&file).collect())
}

pub fn write_ids(folder: &Path, only: &[TestId]) -> io::Result<()> {
    write_list(folder, "only", only.iter().map(|id| id.0.as_str()))
}

pub fn be_terse(folder: &Path) -> io::Result<()> {
    fs::write(folder.join("terse"), "")
}

/// Lets a runner stop at the first failure of a test that is not excused.
pub fn stop_early(folder: &Path, excused: &[TestId]) -> io::Result<()> {
    write_list(folder, "excused", excused.iter().map(|id| id.0.as_str()))
}

pub fn write_list<'a>(folder: &Path, name: &str, items: impl Iterator<Item = &'a str>) -> io::Result<()> {
    let items: BTreeSet<_> = items.collect();
    fs::write(folder.join(name), items.into_iter().flat_map(|item| [item, "\n"]).collect::<String>())
}

/// Whether so many names fit on a command line beside the rest. That of Windows holds 32,767 letters.
pub fn fit_a_line<'a>(names: impl Iterator<Item = &'a str>) -> bool {
    names.map(|name| name.len() + 1).sum::<usize>() < if cfg!(windows) { 16_000 } else { 100_000 }
}

/// Whether a test's name can stand on a command line as it is.
pub fn is_path(name: &str) -> bool {
    name.chars().all(|letter| letter.is_alphanumeric() || "_:#".contains(letter))
}
