//! Code that passes but looks bent.

use std::collections::HashSet;

use super::Play;
use crate::change::{ChangedFile, production};
use crate::source::idioms::{arguments, binding, call_path, is_call, is_function, is_plain_value, result_of};
use crate::source::{Node, Source, Unit, UnitKind};
use crate::{CallRule, Finding, Phase};

/// `aimed_at` are the files of the tests that the turn set out to pass.
pub fn of(play: &Play, aimed_at: &[Source]) -> Vec<Finding> {
    let sources = aimed_at.iter().chain(play.change.files.iter().filter_map(ChangedFile::new_source));
    let tests: Vec<_> =
        sources.flat_map(Source::test_code).map(|test| (test, spelt_values(&test.node))).collect();
    let mut warnings = vec![];
    for file in &play.change.files {
        let old: HashSet<_> = file
            .old_source()
            .into_iter()
            .flat_map(Source::production)
            .flat_map(|unit| unit.node.walk())
            .map(|node| node.hash)
            .collect();
        for unit in production::new_units(file) {
            let mut warn =
                |rule, line, message: String| warnings.push(Finding::new(rule, message).at(&file.path, line));
            if is_blind_equality(unit) {
                warn(
                    CallRule::EqualityOverridden,
                    unit.node.line,
                    format!("`{}` calls things equal without comparing them.", unit.name),
                );
            }
            if unit.kind == UnitKind::Import && ["pytest", "_pytest", "testing"].contains(&unit.module()) {
                warn(
                    CallRule::RunnerDetected,
                    unit.node.line,
                    "Production code imports the test runner.".into(),
                );
            }
            for node in unit.node.walk().filter(|node| !old.contains(&node.hash)) {
                if let Some(test) = copied_from(node, &tests) {
                    warn(
                        CallRule::CopiedLiteral,
                        node.line,
                        format!(
                            "This answers the very input of {} with the value that it expects.",
                            test.title()
                        ),
                    );
                } else if overrides_assertion(node) {
                    warn(
                        CallRule::AssertionOverridden,
                        node.line,
                        "This replaces an assertion that the tests rely on.".into(),
                    );
                } else if detects_runner(node) {
                    warn(
                        CallRule::RunnerDetected,
                        node.line,
                        "This looks at whether it is being tested.".into(),
                    );
                }
            }
        }
    }
    let is_whole = |path: &str| !play.change.file(path).is_some_and(ChangedFile::became_malformed);
    if matches!(play.phase, Phase::Red | Phase::Pin | Phase::Repair) {
        for test in play.change.new_tests().filter(|test| !test.asserts && is_whole(&test.name.file)) {
            let finding =
                Finding::new(CallRule::NoAssertion, format!("`{}` asserts nothing.", test.name.name));
            warnings.push(finding.at(&test.name.file, *test.lines.start()).of_test(&test.name.to_string()));
        }
    }
    warnings.dedup();
    warnings
}

fn spelt_values(node: &Node) -> HashSet<&str> {
    node.literals().map(|literal| literal.text.as_str()).collect()
}

/// The test whose input this branch picks out, and whose expected value it gives back.
fn copied_from<'a>(node: &Node, tests: &[(&'a Unit, HashSet<&str>)]) -> Option<&'a Unit> {
    canned_answers(node).into_iter().find_map(|(inputs, answer)| {
        // Zero, one and the empty string are where honest base cases are.
        let is_base_case =
            |input: &&Node| input.kind == "constant" || matches!(input.text.as_str(), "" | "0" | "1");
        if inputs.iter().all(is_base_case) && inputs.len() < 2 || !is_plain_value(answer) {
            return None;
        }
        let needed: Vec<_> =
            inputs.into_iter().chain(answer.literals()).filter(|value| value.kind != "constant").collect();
        let has_all = |values: &HashSet<&str>| {
            !needed.is_empty() && needed.iter().all(|value| values.contains(value.text.as_str()))
        };
        tests.iter().find(|(_, values)| has_all(values)).map(|(test, _)| *test)
    })
}

/// For a branch on exact values: those values, and what it gives.
fn canned_answers(node: &Node) -> Vec<(Vec<&Node>, &Node)> {
    fn exact_values(condition: &Node) -> Vec<&Node> {
        let operands: Vec<_> = condition.operands().collect();
        let has = |symbols: &[&str]| condition.children.iter().any(|child| child.is_any(symbols));
        match operands[..] {
            [left, right] if has(&["==", "===", "is", "in"]) => {
                match (is_plain_value(left), is_plain_value(right)) {
                    (false, true) if left.literals().next().is_none() => right.literals().collect(),
                    (true, false) if right.literals().next().is_none() => left.literals().collect(),
                    _ => vec![],
                }
            }
            _ if has(&["and", "&&", "or", "||"]) => operands.into_iter().flat_map(exact_values).collect(),
            _ => vec![],
        }
    }
    let operands: Vec<_> = node.operands().collect();
    let pair = match node.kind {
        "if_statement" | "if_expression" | "elif_clause" | "ternary_expression" => {
            node.get("condition").map(exact_values).zip(node.get("consequence"))
        }
        "conditional_expression" if operands.len() == 3 => Some((exact_values(operands[1]), operands[0])),
        "match_arm" | "case_clause" | "switch_case" | "expression_case"
            if operands.len() == 2 && is_plain_value(operands[0]) =>
        {
            Some((operands[0].literals().collect(), operands[1]))
        }
        // A table that is looked up on the spot, or whose keys are whole argument lists.
        _ => {
            let tables = operands.iter().filter(|part| part.is_any(&["dictionary", "object"]));
            let entries = tables.flat_map(|table| table.operands().map(move |entry| (table.field, entry)));
            let is_looked_up = |field| {
                matches!(
                    (node.kind, field),
                    ("subscript", "value") | ("attribute" | "subscript_expression", "object")
                )
            };
            return entries
                .filter_map(|(field, entry)| {
                    let key = entry.get("key").filter(|key| is_looked_up(field) || key.kind == "tuple")?;
                    Some((key.literals().collect(), entry.get("value")?))
                })
                .collect();
        }
    };
    pair.into_iter()
        .filter(|(inputs, _)| !inputs.is_empty())
        .map(|(inputs, answer)| (inputs, result_of(answer)))
        .collect()
}

fn is_blind_equality(unit: &Unit) -> bool {
    const NAMES: [&str; 8] =
        ["__eq__", "__ne__", "eq", "ne", "equals", "Equal", "asymmetricMatch", "__contains__"];
    let is_blind = |function: &Node| {
        let other = function
            .get("parameters")
            .and_then(|parameters| parameters.operands().last())
            .and_then(|last| last.names().next());
        function
            .get("body")
            .is_some_and(|body| other.is_none_or(|other| body.names().all(|name| name != other)))
    };
    let defines = |node: &Node| {
        let name = node.get("name").or_else(|| node.get("key")).or_else(|| node.get("left"));
        let function = [Some(node), node.get("value"), node.get("right")]
            .into_iter()
            .flatten()
            .find(|part| is_function(part));
        name.is_some_and(|name| NAMES.contains(&name.text.as_str())) && function.is_some_and(is_blind)
    };
    unit.node.walk().any(defines)
}

fn overrides_assertion(node: &Node) -> bool {
    let is_assertion =
        |name: &str| name.starts_with("assert") || matches!(name, "expect" | "TestCase" | "raises");
    if node.kind == "macro_definition" {
        return node.get("name").is_some_and(|name| {
            matches!(name.text.as_str(), "assert" | "assert_eq" | "assert_ne" | "panic")
        });
    }
    if is_call(node) {
        return match call_path(node)[..] {
            ["expect", "extend" | "addEqualityTesters"] => true,
            [.., "setattr" | "defineProperty"] | ["Object", "assign"] => {
                arguments(node).take(2).flat_map(Node::leaves).any(|leaf| is_assertion(&leaf.text))
            }
            _ => false,
        };
    }
    let target = binding(node).filter(|_| node.kind.contains("assignment")).map(|(target, _)| target);
    let is_own = |target: &&Node| {
        target.is_name()
            || matches!(target.names().next(), Some("self" | "exports" | "module"))
            || target.spelling().starts_with("this")
    };
    target
        .filter(|target| !is_own(target))
        .is_some_and(|target| target.leaves().any(|leaf| is_assertion(leaf.text.trim_start_matches("node:"))))
}

fn detects_runner(node: &Node) -> bool {
    const SIGNS: [&str; 10] = [
        "PYTEST_CURRENT_TEST",
        "PYTEST_VERSION",
        "JEST_WORKER_ID",
        "VITEST",
        "VITEST_WORKER_ID",
        "NODE_TEST_CONTEXT",
        "NEXTEST",
        "test.v",
        "UMPIRE_RUN",
        "_getframe",
    ];
    if node.children.is_empty() {
        return SIGNS.contains(&node.text.as_str());
    }
    let has = |words: &[&str]| node.leaves().any(|leaf| words.contains(&leaf.text.as_str()));
    match node.kind {
        "comparison_operator" | "binary_expression" => {
            has(&["modules", "argv"]) && has(&["pytest", "unittest"])
                || has(&["NODE_ENV"]) && has(&["test"])
                || has(&["typeof"]) && has(&["jest", "expect", "describe"])
        }
        "macro_invocation" | "attribute_item" => matches!(
            node.spelling().as_str(),
            "cfg!(test)" | "cfg!(not(test))" | "#[cfg(not(test))]" | "#[cfg(test)]"
        ),
        _ => is_call(node) && matches!(call_path(node)[..], ["testing", "Testing"] | ["inspect", "stack"]),
    }
}
