//! The assertions of a test, and how to make one expect something else.

use std::collections::HashSet;
use std::ops::Range;

use super::idioms::{arguments, binding, called_name, is_assertion, is_function, way_out};
use super::literals::{self, is_spelt_out};
use super::{Kind, Node, Splice, Unit};
use crate::languages::Equality;

/// One assertion.
pub struct Claim<'a> {
    pub node: &'a Node,
    /// The test can pass without reaching it.
    pub is_conditional: bool,
    /// A handler around it may take its failure.
    pub is_caught: bool,
}

pub fn of(unit: &Unit) -> Vec<Claim<'_>> {
    let mut found = vec![];
    let body = unit.body().filter(|_| unit.kind != super::UnitKind::Statement);
    collect(body.unwrap_or(&unit.node), false, false, &mut found);
    found
}

fn collect<'a>(node: &'a Node, is_conditional: bool, is_caught: bool, found: &mut Vec<Claim<'a>>) {
    let holds_others =
        || arguments(node).any(|argument| is_function(argument) && argument.walk().any(is_assertion));
    if is_assertion(node) && !holds_others() {
        found.push(Claim { node, is_conditional, is_caught });
        return node.get("alternative").into_iter().for_each(|rest| collect(rest, true, is_caught, found));
    }
    // These call what they are given, at once and for each case.
    let runs_callback = matches!(called_name(node), Some("Run" | "forEach" | "test" | "step"));
    let expects_an_error =
        node.kind == Kind::With && node.operands().next().is_some_and(|head| head.walk().any(is_assertion));
    let catches = node.kind == Kind::Try && node.child(Kind::Catch).is_some();
    let mut may_have_left = false;
    for child in &node.children {
        let branches = matches!(child.kind, Kind::Clause | Kind::Case | Kind::Catch | Kind::Function)
            || matches!(node.kind, Kind::If | Kind::Conditional)
            || expects_an_error && child.kind == Kind::Block;
        let is_conditional = is_conditional || may_have_left;
        if runs_callback && child.kind == Kind::Arguments {
            let bodies = child.operands().map(|argument| argument.get("body").unwrap_or(argument));
            bodies.for_each(|body| collect(body, is_conditional, is_caught, found));
        } else {
            collect(
                child,
                is_conditional || branches,
                is_caught || catches && child.kind == Kind::Block,
                found,
            );
        }
        may_have_left |= node.kind == Kind::Block && way_out(child).is_some();
    }
}

pub fn span_of(nodes: &[Node]) -> Option<Range<usize>> {
    Some(nodes.first()?.span.start..nodes.last()?.span.end)
}

impl<'a> Claim<'a> {
    /// A value that is spelt out is the expected one, on whichever side it stands.
    pub fn equality(&self) -> Option<Equality<'a>> {
        let Equality { actual, expected } = self.node.language.equality(self.node)?;
        let is_named_so =
            |side: &[Node]| side.iter().flat_map(Node::names).last().is_some_and(names_expectation);
        let is_reversed = !is_spelt_out(expected)
            && !is_named_so(expected)
            && (is_spelt_out(actual) || is_named_so(actual));
        Some(if is_reversed {
            Equality { actual: expected, expected: actual }
        } else {
            Equality { actual, expected }
        })
    }

    /// Its parts, without the message for a failure.
    pub fn parts(&self) -> Vec<&'a Node> {
        let (node, equality) = (self.node, self.equality());
        match (node.kind, equality) {
            (Kind::If, _) => {
                ["initializer", "condition"].iter().filter_map(|field| node.get(field)).collect()
            }
            (_, Some(Equality { actual, expected })) => actual.iter().chain(expected).collect(),
            (Kind::Assert, _) => node.operands().take(1).collect(),
            _ => match node.child(Kind::Tokens).filter(|_| called_name(node) == Some("assert")) {
                Some(tokens) => tokens.children.iter().take_while(|token| !token.is_word(&[","])).collect(),
                None => vec![node],
            },
        }
    }

    /// What it expects exactly. A variable that serves no other end stands for its value.
    pub fn expected(&self, test: &'a Unit) -> Option<&'a [Node]> {
        let expected = self.equality()?.expected;
        let [name] = expected else { return Some(expected) };
        let is_elsewhere = |node: &&Node| {
            node.is_name() && node.text == name.text && !self.node.span.contains(&node.span.start)
        };
        let value = test
            .node
            .walk()
            .filter_map(binding)
            .find(|(target, _)| name.is_name() && target.text == name.text);
        let is_private = test.node.walk().filter(is_elsewhere).count() <= 1
            && self.equality()?.actual.iter().flat_map(Node::names).all(|used| used != name.text);
        Some(value.filter(|_| is_private).map_or(expected, |(_, value)| std::slice::from_ref(value)))
    }

    /// Makes it expect a value that cannot be equal to the right one. `text` is the file.
    pub fn made_wrong(&self, test: &'a Unit, text: &str) -> Option<Vec<Splice>> {
        let expected = self.expected(test)?;
        let altered = literals::all_altered(expected, text);
        if !altered.is_empty() {
            return Some(altered);
        }
        let span = span_of(self.equality()?.expected)?;
        let wrapped = format!("[{}, {}]", &text[span.clone()], self.node.language.no_value()?);
        Some(vec![Splice::new(span, wrapped)])
    }
}

pub fn names_expectation(name: &str) -> bool {
    let name = name.to_lowercase();
    ["want", "expect", "golden"].iter().any(|word| name.contains(word))
        || matches!(name.as_str(), "exp" | "out" | "output")
}

/// The given nodes, and the values of the test's variables that they use.
pub fn with_variables<'a>(nodes: Vec<&'a Node>, test: &'a Unit) -> Vec<&'a Node> {
    let bindings: Vec<_> = test
        .node
        .walk()
        .filter(|node| matches!(node.kind, Kind::Assign | Kind::Declarator))
        .filter_map(binding)
        .collect();
    let (mut found, mut seen, mut next) = (nodes, HashSet::new(), 0);
    while let Some(node) = found.get(next).copied() {
        next += 1;
        for name in node.names().filter(|name| seen.insert(*name)) {
            // The last value that it was given before its use.
            let sets = |(target, value): &&(&Node, &Node)| {
                value.span.end <= node.span.start && target.names().any(|set| set == name)
            };
            found.extend(bindings.iter().rfind(sets).map(|(_, value)| *value));
        }
    }
    found
}
