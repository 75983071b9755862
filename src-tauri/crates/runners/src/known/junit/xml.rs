//! JUnit XML, from any runner.

use std::{collections::HashMap, path::Path};

use roxmltree::Node;

use crate::{
    Runner, TestOutcome, TestReport,
    input::{Pattern, Unreadable, pattern},
    results::{Findings, Row},
};

/// Parts the name of a result into the name of its test and the label of its row.
pub trait Naming {
    fn part(&mut self, class: &str, title: &str, outcome: TestOutcome) -> (String, String);
}

/// For a report that the project names. Gradle gives a row its display name alone there, so the test
/// that it belongs to is taken from what a hook heard.
#[derive(Default)]
pub struct AsWritten(HashMap<(String, String, TestOutcome), Vec<String>>);

impl AsWritten {
    pub fn with_rows_of(heard: &TestReport) -> Self {
        let mut owners = Self::default();
        for test in heard.tests.iter().filter(|test| test.runner == Runner::Junit) {
            for row in test.rows.iter().filter(|row| !row.label.is_empty()) {
                let key = (test.scope.clone(), row.label.clone(), row.outcome);
                owners.0.entry(key).or_default().extend(test.path.last().cloned());
            }
        }
        owners
    }
}

impl Naming for AsWritten {
    fn part(&mut self, class: &str, title: &str, outcome: TestOutcome) -> (String, String) {
        // `adds[1]`, `adds(int)[1]` and `Adds(a: 1)` are rows of one test; `adds (quickly)` is a name.
        static ROW: Pattern = pattern!(r"(?s)^([\w.$]+)(?:[({].*[)}]\[(.*)\]|\[(.*)\]|\((.*)\))$");
        let owner = self.0.get_mut(&(class.to_owned(), title.to_owned(), outcome)).and_then(Vec::pop);
        let [name, label] = match &owner {
            Some(owner) => [owner.as_str(), title],
            None => ROW.captures(title).map_or([title, ""], |found| found.extract().1),
        };
        (name.to_owned(), label.to_owned())
    }
}

/// Whether a failure under this name is that of the class's own set-up or clean-up.
pub fn is_of_the_class(class: &str, title: &str) -> bool {
    ["", "initializationError", "executionError", "classMethod", class].contains(&title)
}

/// `near` is where the report or its module lies.
pub fn read(
    root: Node,
    near: &Path,
    naming: &mut impl Naming,
    findings: &mut Findings,
) -> Result<(), Unreadable> {
    if !matches!(root.tag_name().name(), "testsuites" | "testsuite") {
        return Err(Unreadable::Format("JUnit XML or TRX"));
    }
    findings.started(Runner::Junit);
    for case in root.descendants().filter(|node| node.has_tag_name("testcase")) {
        let suite = case.parent().and_then(|suite| suite.attribute("name"));
        let class = case.attribute("classname").filter(|name| !name.is_empty());
        let scope = findings.workspace.name(class.or(suite).unwrap_or("tests"));
        let title = case.attribute("name").unwrap_or_default();
        let (outcome, message) = outcome_of(case);
        // Other runners than Java's give each test a class of its own name.
        let class_file = findings.workspace.classes.file(&scope, near);
        if outcome == TestOutcome::Failed
            && is_of_the_class(class_file.as_ref().map_or("", |_| &scope), title)
        {
            findings.add_load_error(Some(scope), None, &message.unwrap_or_default());
            continue;
        }
        let (name, label) = naming.part(&scope, title, outcome);
        let named = case.ancestors().find_map(|node| node.attribute("file"));
        findings.add(Row {
            file: named.and_then(|file| findings.workspace.relative(file)).or(class_file),
            line: case.attribute("line").and_then(|line| line.parse().ok()),
            label,
            message,
            ..Row::new(Runner::Junit, scope, vec![name], outcome)
        });
    }
    Ok(())
}

pub fn outcome_of(case: Node) -> (TestOutcome, Option<String>) {
    let child = |names: &[&str]| case.children().find(|child| names.contains(&child.tag_name().name()));
    if let Some(failure) = child(&["failure", "error"]) {
        let (summary, detail) =
            (failure.attribute("message").unwrap_or_default(), failure.text().unwrap_or_default());
        let message =
            if detail.contains(summary) { detail.to_owned() } else { format!("{summary}\n{detail}") };
        return (TestOutcome::Failed, Some(message));
    }
    let skipped =
        child(&["skipped"]).is_some() || matches!(case.attribute("status"), Some("notrun" | "disabled"));
    (if skipped { TestOutcome::Skipped } else { TestOutcome::Passed }, None)
}
