//! Which source files the compiler read, and what it means when a file has no counted line.

use std::{
    collections::{BTreeSet, HashSet},
    path::{Path, PathBuf},
};

use super::results::Artifact;
use crate::{
    input::{self, Pattern, has_extension, pattern},
    workspace::Workspace,
};

const LEFT_OUT: &str = "It is not compiled for these tests.";
const SHARED: &str = "Another package compiles it too, and counts no lines.";
const BUILDS: &str = "It runs while the project is built, where no lines are counted.";

/// Paths are relative to the workspace.
#[derive(Default)]
pub struct Sources {
    pub compiled: BTreeSet<String>,
    /// Of build scripts and procedural macros.
    building: BTreeSet<String>,
    /// Of packages that were built without counters.
    uncounted: BTreeSet<String>,
}

impl Sources {
    pub fn add(&mut self, artifacts: &[Artifact], uncounted: &[PathBuf], workspace: &Workspace) {
        for artifact in artifacts {
            let files = read_by_compiler(artifact).into_iter().filter(|file| has_extension(file, "rs"));
            let files: Vec<_> = files.filter_map(|file| workspace.relative(file)).collect();
            if uncounted.iter().any(|folder| artifact.manifest_path.parent() == Some(folder)) {
                self.uncounted.extend(files.clone());
            }
            match artifact.target.kind.first().map(String::as_str) {
                Some("custom-build" | "proc-macro") => self.building.extend(files),
                _ => self.compiled.extend(files),
            }
        }
    }

    /// Why it would be wrong to call the file's unrun or unlisted lines untested.
    pub fn doubt(&self, file: &str, has_lines: bool, workspace: &Workspace) -> Option<&'static str> {
        static CONDITION: Pattern = pattern!(r"\bcfg(?:_if!|_select!|\((?:test\))?)");
        if self.building.contains(file) {
            return Some(BUILDS);
        }
        if self.uncounted.contains(file) {
            return Some(SHARED);
        }
        let is_left_out = match (has_lines, self.compiled.contains(file)) {
            (true, _) => false,
            (_, true) => {
                let source = workspace.source(file).unwrap_or_default();
                CONDITION.find_iter(&source).any(|found| found.as_str() != "cfg(test)")
            }
            _ => self.is_wanted(file, workspace, &mut HashSet::new()),
        };
        is_left_out.then_some(LEFT_OUT)
    }

    /// Whether other features or another system would compile the file. No build takes one that nothing names.
    fn is_wanted(&self, file: &str, workspace: &Workspace, seen: &mut HashSet<String>) -> bool {
        if self.compiled.contains(file) || needs_features(file, workspace) {
            return true;
        }
        if !seen.insert(file.to_owned()) {
            return false;
        }
        let path = Path::new(file);
        let module = if path.ends_with("mod.rs") { path.parent().unwrap_or(path) } else { path };
        let [name, file_name] =
            [module.file_stem(), path.file_name()].map(|name| name.unwrap_or_default().to_string_lossy());
        let names_it = |source: String| {
            static MODULE: Pattern = pattern!(r#"\bmod\s+(?:r#)?(\w+)\s*;|["/]([\w.-]+\.rs)""#);
            let mut named = MODULE.captures_iter(&source).map(|found| found.extract::<1>().1[0]);
            named.any(|named| named == name || named == file_name)
        };
        let near =
            module.ancestors().skip(1).take(2).flat_map(|up| input::entries(&workspace.root().join(up)));
        near.filter(|other| has_extension(other, "rs")).filter_map(|other| workspace.relative(other)).any(
            |other| workspace.source(&other).is_some_and(names_it) && self.is_wanted(&other, workspace, seen),
        )
    }
}

/// The root of a program in a package that builds some only with certain features.
fn needs_features(file: &str, workspace: &Workspace) -> bool {
    static PROGRAM: Pattern = pattern!(r"^(.*/)??(?:src/main|(?:src/bin|examples)/[^/]+(?:/main)?)\.rs$");
    PROGRAM.captures(file).is_some_and(|found| {
        let manifest = format!("{}Cargo.toml", found.get(1).map_or("", |package| package.as_str()));
        workspace.source(manifest).is_some_and(|text| text.contains("required-features"))
    })
}

/// From the makefile that rustc writes beside what it builds. That has a rule `FILE:` for each, the root first.
fn read_by_compiler(artifact: &Artifact) -> Vec<PathBuf> {
    let root = &artifact.target.src_path;
    let named: Vec<_> = makefile(artifact)
        .iter()
        .flat_map(|file| input::lines(file))
        .filter(|line| !line.starts_with('#'))
        .filter_map(|line| Some(PathBuf::from(line.strip_suffix(':')?.replace("\\ ", " "))))
        .collect();
    let base = named.first().and_then(|first| root.ancestors().find(|base| base.join(first) == *root));
    let others = base.into_iter().flat_map(|base| named.iter().map(|file| base.join(file)));
    others.chain([root.clone()]).collect()
}

fn makefile(artifact: &Artifact) -> Option<PathBuf> {
    artifact.filenames.iter().find_map(|built| {
        let (folder, stem) = (built.parent()?, built.file_stem()?.to_str()?);
        if artifact.target.kind == ["custom-build"] {
            return input::entries(folder).into_iter().find(|file| has_extension(file, "d"));
        }
        let stems = [Some(stem), stem.strip_prefix("lib")].into_iter().flatten();
        stems.map(|stem| folder.join(format!("{stem}.d"))).find(|file| file.is_file())
    })
}
