//! The JUnit file that nextest is asked to write.

use std::{
    fs,
    path::{Path, PathBuf},
};

use super::results::{self as cargo, Artifact};
use crate::{
    Runner, TestOutcome,
    input::{self, Unreadable, has_extension},
    known::junit::xml as junit,
    results::{Findings, Row},
};

pub fn read(folder: &Path, cwd: &Path, artifacts: &[Artifact], findings: &mut Findings) {
    let Some(file) = report_file(folder, cwd) else {
        // A build that fails gives no file, and hides the tests by its load errors.
        findings.complete &= findings.has_load_errors();
        return;
    };
    if input::read_text(&file).and_then(|text| read_xml(&text, artifacts, findings)).is_err() {
        findings.complete = false;
    }
}

/// A path in the project's own configuration wins over the one that Umpire gives.
fn report_file(folder: &Path, cwd: &Path) -> Option<PathBuf> {
    let written = |file: &Path| fs::metadata(file).and_then(|metadata| metadata.modified()).ok();
    let began = written(&folder.join("cwd"))?;
    let profiles = cwd.ancestors().flat_map(|base| input::entries(&base.join("target/nextest")));
    let mut files =
        std::iter::once(folder.to_owned()).chain(profiles).flat_map(|folder| input::entries(&folder));
    files.find(|file| has_extension(file, "xml") && written(file) >= Some(began))
}

pub fn read_xml(text: &str, artifacts: &[Artifact], findings: &mut Findings) -> Result<(), Unreadable> {
    let document = input::xml(text)?;
    let scopes: Vec<_> = artifacts
        .iter()
        .map(|built| (binary_id(built), findings.workspace.name(&built.target.src_path)))
        .collect();
    for case in document.descendants().filter(|node| node.has_tag_name("testcase")) {
        let binary = case.attribute("classname").unwrap_or_default();
        let scope = scopes.iter().find(|(id, _)| id == binary).map_or(binary, |(_, scope)| scope);
        let (outcome, message) = junit::outcome_of(case);
        // Nextest goes by the exit code, so a test that exits with 0 half-way passes.
        let printed =
            case.children().find(|child| child.has_tag_name("system-out")).and_then(|node| node.text());
        let left_early =
            printed.is_some_and(|text| text.contains("running 1 test") && !text.contains("test result: "));
        if outcome == TestOutcome::Passed && left_early {
            findings.complete = false;
            continue;
        }
        let name = case.attribute("name").unwrap_or_default();
        let row = cargo::row(Runner::Nextest, scope.to_owned(), name, outcome, findings.workspace);
        findings.add(Row { message, ..row });
    }
    Ok(())
}

fn binary_id(Artifact { package_id, target, .. }: &Artifact) -> String {
    // `path+file:///folder#name@1.0.0`, or `path+file:///name#1.0.0`.
    let (url, fragment) = package_id.rsplit_once('#').unwrap_or_default();
    let package =
        fragment.split_once('@').map_or(url.rsplit('/').next().unwrap_or_default(), |(name, _)| name);
    match target.kind.first().map(String::as_str) {
        Some("test") => format!("{package}::{}", target.name),
        Some(kind) if !target.is_library() => format!("{package}::{kind}/{}", target.name),
        _ => package.to_owned(),
    }
}
