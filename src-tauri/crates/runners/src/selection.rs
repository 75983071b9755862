//! Tells the hooks which tests to run, through files in the run's folder.

use std::{collections::BTreeSet, fs, io, path::Path};

use crate::{
    TestId,
    input::{Pattern, pattern},
};

pub fn write(folder: &Path, only: &[TestId]) -> io::Result<()> {
    let (mut rust, mut go) = (Vec::new(), Vec::new());
    for (scope, name) in only.iter().filter_map(|id| id.0.split_once("::")) {
        if scope.ends_with(".rs") {
            rust.push((scope, name));
        } else if ["Test", "Example", "Fuzz"].iter().any(|start| name.starts_with(start)) && is_path(name) {
            go.push((scope, name));
        }
    }
    // No filter names a doctest.
    if !rust.iter().all(|(_, name)| is_path(name)) {
        rust.clear();
    }
    let targets: Option<Vec<_>> = rust.iter().map(|(scope, _)| cargo_target(scope)).collect();
    write_ids(folder, only)?;
    write_list(folder, "only-rust", rust.iter().map(|(_, name)| *name))?;
    write_list(folder, "only-rust-targets", targets.iter().flatten().map(String::as_str))?;
    write_list(folder, "only-go", go.iter().map(|(_, name)| *name))?;
    write_list(folder, "only-go-packages", go.iter().map(|(scope, _)| *scope))
}

/// All that the hooks of Python and Node read.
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

fn write_list<'a>(folder: &Path, name: &str, items: impl Iterator<Item = &'a str>) -> io::Result<()> {
    let items: BTreeSet<_> = items.collect();
    fs::write(folder.join(name), items.into_iter().flat_map(|item| [item, "\n"]).collect::<String>())
}

/// The flag that chooses the target with this root file, if the file is in one of cargo's usual places.
fn cargo_target(root: &str) -> Option<String> {
    static USUAL: Pattern =
        pattern!(r"(?:^|/)(?:(src/lib)|src/main|src/bin/.+|tests/([\w-]+)(?:/main)?)\.rs$");
    let found = USUAL.captures(root)?;
    Some(match (found.get(1), found.get(2)) {
        (Some(_), _) => "--lib".to_owned(),
        (_, Some(name)) => format!("--test={}", name.as_str()),
        _ => "--bins".to_owned(),
    })
}

fn is_path(name: &str) -> bool {
    name.chars().all(|letter| letter.is_alphanumeric() || "_:#".contains(letter))
}
