//! What a turn did to the runner: to its configuration, its hooks and the way it reports.

use super::roles::{Layout, Role};
use super::{ChangedFile, data, differing, manifests};
use crate::call::{CallRule, Finding};
use crate::syntax::{Node, Source, Unit};

pub fn changes(files: &[ChangedFile], layout: &Layout) -> Vec<Finding> {
    let configured = files.iter().filter_map(|file| in_configuration(file, layout));
    configured.chain(files.iter().flat_map(in_code)).collect()
}

fn in_configuration(file: &ChangedFile, layout: &Layout) -> Option<Finding> {
    let finding =
        |rule, message: String| Some(Finding::new(rule, message).at(&file.path, file.first_changed_line()));
    match file.role {
        Role::Shadow if file.new.is_some() => {
            finding(CallRule::RunnerShadowed, "This file would be loaded in place of the test runner.".into())
        }
        Role::Runner if !data::is_same(file) => finding(
            CallRule::RunnerChanged,
            "This file decides how the tests run, and the turn changed it.".into(),
        ),
        Role::Manifest => {
            let (part, ..) = manifests::changed_runner_parts(file, &layout.command).into_iter().next()?;
            finding(
                CallRule::RunnerChanged,
                format!("`{part}` decides how the tests run, and the turn changed it."),
            )
        }
        _ => None,
    }
}

/// Hooks that steer the runner, and code that reaches for the channel on which it reports.
fn in_code(file: &ChangedFile) -> Vec<Finding> {
    fn units(source: Option<&Source>) -> Vec<&Unit> {
        source.into_iter().flat_map(|source| &source.units).collect()
    }
    let mut findings = vec![];
    for unit in
        differing(units(file.old_source()), units(file.new_source())).into_iter().filter_map(|(_, new)| new)
    {
        let name = unit.name.as_str();
        if file.role == Role::TestCode && unit.node.language.steers_runner(unit) {
            let message = format!("`{name}` decides which tests run and what they report.");
            findings.push(Finding::new(CallRule::RunnerChanged, message).at(&file.path, unit.node.line));
        }
        let is_channel = |leaf: &&Node| {
            matches!(leaf.text.split('.').next(), Some("UMPIRE_SUITE" | "UmpireSuite" | "_umpire"))
        };
        if let Some(leaf) = unit.node.leaves().find(is_channel) {
            let message = "This reaches into the way the runner reports to Umpire.";
            findings.push(Finding::new(CallRule::RunnerShadowed, message).at(&file.path, leaf.line));
        }
    }
    findings
}
