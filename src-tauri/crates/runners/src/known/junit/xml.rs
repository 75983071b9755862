//! JUnit XML, from any runner.

use roxmltree::Node;

use crate::results::{Findings, Row};
use crate::{
    Runner, TestOutcome,
    input::{self, Pattern, Unreadable, pattern},
};

pub fn read(text: &str, findings: &mut Findings) -> Result<(), Unreadable> {
    // `adds[1]`, `adds(int)[1]` and `Adds(a: 1)` are rows of one test; `adds (quickly)` is a name.
    static ROW: Pattern = pattern!(r"(?s)^([\w.$]+)(?:\(.*\)\[(.*)\]|\[(.*)\]|\((.*)\))$");
    let document = input::xml(text)?;
    if !matches!(document.root_element().tag_name().name(), "testsuites" | "testsuite") {
        return Err(Unreadable::Format("JUnit XML"));
    }
    findings.started(Runner::Junit);
    for case in document.descendants().filter(|node| node.has_tag_name("testcase")) {
        let suite = case.parent().and_then(|suite| suite.attribute("name"));
        let class = case.attribute("classname").filter(|name| !name.is_empty());
        let scope = findings.workspace.name(class.or(suite).unwrap_or("tests"));
        let title = case.attribute("name").unwrap_or_default();
        let (outcome, message) = outcome_of(case);
        if outcome == TestOutcome::Failed && ["", "initializationError"].contains(&title) {
            findings.add_load_error(Some(scope), None, &message.unwrap_or_default());
            continue;
        }
        let [name, label] = ROW.captures(title).map_or([title, ""], |found| found.extract().1);
        let named = case.ancestors().find_map(|node| node.attribute("file"));
        findings.add(Row {
            file: named
                .and_then(|file| findings.workspace.relative(file))
                .or_else(|| class_file(&scope, findings)),
            line: case.attribute("line").and_then(|line| line.parse().ok()),
            label: label.to_owned(),
            message,
            ..Row::new(Runner::Junit, scope, vec![name.to_owned()], outcome)
        });
    }
    Ok(())
}

/// Where Maven and Gradle keep a test class.
fn class_file(class: &str, findings: &Findings) -> Option<String> {
    let path = class.split('$').next()?.replace('.', "/");
    let places = [format!("src/test/java/{path}.java"), format!("src/test/kotlin/{path}.kt")];
    places.into_iter().find_map(|file| findings.workspace.relative(file))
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
