//! The results that init.gradle writes, as a line of JSON each.

use std::path::Path;

use serde::Deserialize;

use crate::{
    Runner, TestOutcome,
    known::{
        junit::xml::{Naming, is_of_the_class},
        jvm::ByMethod,
    },
    results::{Findings, Row},
};

#[derive(Deserialize)]
struct Heard {
    class: String,
    name: String,
    /// The method or feature that this is a row of, where Gradle has one as a suite.
    group: Option<String>,
    /// The display name.
    shown: String,
    outcome: TestOutcome,
    message: String,
}

pub fn read(lines: impl Iterator<Item = String>, module: &Path, findings: &mut Findings) {
    for line in lines {
        let Ok(Heard { class, name, group, shown, outcome, message }) = serde_json::from_str(&line) else {
            findings.complete = false;
            continue;
        };
        if outcome == TestOutcome::Failed && group.is_none() && is_of_the_class(&class, &name) {
            findings.add_load_error(Some(class), None, &message);
            continue;
        }
        let (method, row) = ByMethod.part(&class, group.as_ref().unwrap_or(&name), outcome);
        findings.add(Row {
            file: findings.workspace.classes.file(&class, module),
            label: if group.is_some() || !row.is_empty() { shown } else { row },
            message: Some(message).filter(|_| outcome == TestOutcome::Failed),
            ..Row::new(Runner::Junit, class, vec![method], outcome)
        });
    }
}
