//! TRX, which VSTest and Microsoft.Testing.Platform write for xUnit, NUnit and MSTest.

use std::{collections::HashMap, path::Path};

use roxmltree::Node;

use crate::{
    Runner, TestOutcome,
    results::{Findings, Row},
};

pub fn read(run: Node, findings: &mut Findings) {
    findings.started(Runner::Junit);
    let methods: HashMap<_, _> = named(run, "UnitTest")
        .filter_map(|test| Some((test.attribute("id")?, named(test, "TestMethod").next()?)))
        .collect();
    let mut has_failure = false;
    // MSTest may put a test's rows inside a result that sums them up.
    let is_row = |result: &Node| named(*result, "UnitTestResult").nth(1).is_none();
    for result in named(run, "UnitTestResult").filter(is_row) {
        let title = result.attribute("testName").unwrap_or_default();
        let method = result.ancestors().find_map(|node| methods.get(node.attribute("testId")?));
        let given = |name| method.and_then(|method| method.attribute(name));
        let (class, name) =
            class_and_method(given("className").unwrap_or("tests"), given("name").unwrap_or(title));
        let outcome = match result.attribute("outcome") {
            Some("Passed" | "PassedButRunAborted" | "Completed" | "Warning") => TestOutcome::Passed,
            Some("NotExecuted" | "Inconclusive" | "Pending") => TestOutcome::Skipped,
            _ => TestOutcome::Failed,
        };
        has_failure |= outcome == TestOutcome::Failed;
        let said = named(result, "ErrorInfo").flat_map(|error| error.children()).filter(Node::is_element);
        let said: Vec<_> = said.filter_map(|part| part.text()).collect();
        let label = title.strip_prefix(&format!("{class}.")).unwrap_or(title);
        // A test's assembly lies under its project.
        let near = Path::new(given("codeBase").unwrap_or_default());
        findings.add(Row {
            file: findings.workspace.classes.file(&class, near),
            label: label.strip_prefix(&name).unwrap_or(label).trim().to_owned(),
            message: Some(said.join("\n").replace('\r', "")).filter(|_| outcome == TestOutcome::Failed),
            ..Row::new(Runner::Junit, class, vec![name], outcome)
        });
    }
    let was_aborted = named(run, "RunInfo")
        .flat_map(|info| named(info, "Text"))
        .any(|text| text.text().is_some_and(|text| text.contains("test run was aborted")));
    findings.complete &= !was_aborted
        && match named(run, "ResultSummary").next().and_then(|summary| summary.attribute("outcome")) {
            Some("Completed" | "Passed" | "Warning") => true,
            Some("Failed") => has_failure,
            _ => false,
        };
}

fn named<'a, 'input>(node: Node<'a, 'input>, name: &'static str) -> impl Iterator<Item = Node<'a, 'input>> {
    node.descendants().filter(move |each| each.has_tag_name(name))
}

/// Without a row's arguments, which NUnit makes a part of the name.
fn class_and_method(class: &str, name: &str) -> (String, String) {
    // VSTest parts the two at the last dot, even if that is in an argument.
    let open = class.rfind(')').map_or(0, |closed| closed + 1);
    let (class, name) = match class[open..].find('(').and_then(|at| class[..open + at].rsplit_once('.')) {
        Some(parts) => parts,
        None => (class, name.strip_prefix(class).and_then(|name| name.strip_prefix('.')).unwrap_or(name)),
    };
    // Old versions name the assembly too.
    let class = if class.contains('(') { class } else { class.split(", ").next().unwrap_or(class) };
    let method = name.split(['(', '<']).next().unwrap_or(name).trim_end();
    let is_method = !method.is_empty() && !method.contains(' ');
    (class.to_owned(), if is_method { method } else { name }.to_owned())
}
