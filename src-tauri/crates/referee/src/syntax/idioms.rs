//! What a node does: call, assert, leave early, assign.

use super::{Kind, Node};

pub fn is_function(node: &Node) -> bool {
    node.kind == Kind::Function
}

pub fn is_call(node: &Node) -> bool {
    node.kind == Kind::Call
}

pub fn is_assignment(node: &Node) -> bool {
    matches!(node.kind, Kind::Assign | Kind::Update)
}

pub fn arguments(call: &Node) -> impl DoubleEndedIterator<Item = &Node> {
    call.get("arguments").or_else(|| call.child(Kind::Tokens)).into_iter().flat_map(Node::operands)
}

/// The names along a chain of calls: `expect(x).not.toBe(1)` gives expect, not, toBe.
pub fn call_path(node: &Node) -> Vec<&str> {
    if node.is_name() || node.kind == Kind::Receiver {
        return vec![&node.text];
    }
    const LINKS: [&str; 11] = [
        "function",
        "constructor",
        "macro",
        "object",
        "operand",
        "value",
        "path",
        "attribute",
        "property",
        "field",
        "name",
    ];
    let is_link = |child: &&Node| LINKS.contains(&child.field) || child.field == "type" && is_call(node);
    node.children.iter().filter(is_link).flat_map(call_path).collect()
}

/// The name that a call ends in.
pub fn called_name(node: &Node) -> Option<&str> {
    is_call(node).then(|| call_path(node).pop()).flatten()
}

pub fn is_assertion(node: &Node) -> bool {
    match node.kind {
        Kind::Assert => true,
        // An `if` that reports a failure plays the part of one.
        Kind::If => {
            let reports = |statement: &Node| statement.children.first().is_some_and(reports_failure);
            node.get("consequence").is_some_and(|block| block.children.iter().any(reports))
        }
        Kind::Call => {
            let path = call_path(node);
            let asserts =
                |name: &&str| name.trim_start_matches('_').starts_with("assert") || name.contains("_assert");
            path.iter().any(asserts)
                || matches!(path[..], ["expect" | "verify", ..])
                || matches!(path[..], [name] | ["t", name] if name.ends_with("Equal"))
                || node.language.asserts(&path)
                || node.language.reports_failure(&path)
        }
        _ => false,
    }
}

pub fn reports_failure(node: &Node) -> bool {
    is_call(node) && node.language.reports_failure(&call_path(node))
}

/// Leaves a test before its end, or tells the runner not to mind it.
pub fn is_way_out(node: &Node) -> bool {
    matches!(node.kind, Kind::Return | Kind::Jump)
        || is_process_exit(node)
        || is_call(node) && node.language.skips(&call_path(node))
}

pub fn is_process_exit(node: &Node) -> bool {
    is_call(node) && node.language.exits(&call_path(node))
}

/// The names that a statement assigns to, the roots of `a.b = ...` among them.
pub fn assigned_names(statement: &Node) -> Vec<&str> {
    let inner = if statement.kind == Kind::Wrapper { statement.children.first() } else { None };
    let node = inner.unwrap_or(statement);
    let target = match node.kind {
        Kind::Declaration => node.child(Kind::Declarator).and_then(target_of),
        Kind::Function | Kind::Assign | Kind::Update | Kind::Declarator => target_of(node),
        _ => None,
    };
    let Some(target) = target else { return vec![] };
    let is_part = matches!(target.kind, Kind::Member | Kind::Index);
    target.names().filter(|name| *name != "_").take(if is_part { 1 } else { usize::MAX }).collect()
}

fn target_of(node: &Node) -> Option<&Node> {
    ["left", "pattern", "name"].iter().find_map(|field| node.get(field))
}

/// The names that a loop, an `as` or a `catch` binds.
pub fn bound_names(node: &Node) -> impl Iterator<Item = &str> {
    let target = match node.kind {
        Kind::Loop => target_of(node),
        _ => node.get("alias").or_else(|| node.get("parameter").filter(|_| node.kind == Kind::Catch)),
    };
    target.into_iter().flat_map(Node::names)
}

/// The name and the value of `name = value`, however the language declares it.
pub fn binding(statement: &Node) -> Option<(&Node, &Node)> {
    let node = match statement.kind {
        Kind::Wrapper => statement.children.first()?,
        Kind::Declaration => statement.child(Kind::Declarator)?,
        _ => statement,
    };
    let target = target_of(node).filter(|_| matches!(node.kind, Kind::Assign | Kind::Declarator))?;
    Some((result_of(target), result_of(node.get("right").or_else(|| node.get("value"))?)))
}

/// What a statement gives back: `return x`, `{ x }` and `x` all give `x`.
pub fn result_of(node: &Node) -> &Node {
    let wraps = matches!(node.kind, Kind::Block | Kind::Return | Kind::Wrapper | Kind::Values);
    let mut operands = node.operands();
    match (operands.next(), operands.next()) {
        (Some(only), None) if wraps => result_of(only),
        _ => node,
    }
}

/// The first place where the code may leave the test that it stands in. A `return` in a callback, a
/// `break` in a loop of its own, and either after a reported failure, leave nothing undone.
pub fn way_out(node: &Node) -> Option<&Node> {
    fn find(node: &Node, in_loop: bool) -> Option<&Node> {
        if is_way_out(node) && !(in_loop && node.kind == Kind::Jump) {
            return Some(node);
        }
        if is_function(node) || is_assertion(node) {
            return None;
        }
        node.children.iter().find_map(|child| find(child, in_loop || node.kind == Kind::Loop))
    }
    find(node, false)
}

/// Whether the node puts a stand-in in the place of real code.
pub fn is_mocking(node: &Node) -> bool {
    is_call(node) && node.language.mocks(&call_path(node))
}

/// Whether the node assigns to an assertion of another module, or to one of its `others`. A call may do
/// so if it `sets_members`.
pub fn replaces_member(node: &Node, sets_members: bool, others: &[&str]) -> bool {
    let is_named = |leaf: &Node| {
        let name = leaf.text.trim_start_matches("node:");
        name.starts_with("assert") || others.contains(&name)
    };
    let is_own = |target: &Node| {
        let first = target.leaves().next().map(|leaf| leaf.text.as_str());
        target.is_name() || matches!(first, Some("self" | "this" | "exports" | "module"))
    };
    match node.kind {
        Kind::Call => sets_members && arguments(node).take(2).flat_map(Node::leaves).any(is_named),
        Kind::Assign => {
            binding(node).is_some_and(|(target, _)| !is_own(target) && target.leaves().any(is_named))
        }
        _ => false,
    }
}

/// Whether a call only logs or traces.
pub fn only_logs(node: &Node) -> bool {
    const WORDS: [&str; 12] = [
        "log", "logger", "logging", "slog", "console", "tracing", "trace", "debug", "warn", "warnings",
        "eprintln", "metrics",
    ];
    let logs = |name: &&str| WORDS.contains(&name.trim_start_matches('_').to_lowercase().as_str());
    is_call(node)
        && (call_path(node).iter().any(logs) || matches!(call_path(node)[..], ["info" | "error" | "dbg"]))
}

pub fn makes_error(node: &Node) -> bool {
    let is_error = |name: &str| is_error_name(name) && !name.starts_with("is") && !name.starts_with("has");
    node.language.makes_error(node)
        || is_call(node) && matches!(call_path(node)[..], [name] if is_error(name))
}

/// An error that is made here, or passed on by its name.
pub fn is_passed_error(value: &Node) -> bool {
    value.is_name() && is_error_name(&value.text) || makes_error(value)
}

pub fn is_error_name(name: &str) -> bool {
    matches!(name, "err" | "error" | "exc")
        || ["Error", "Err", "Exception"].iter().any(|end| name.ends_with(end))
        || ["Err", "err"]
            .iter()
            .any(|start| name.strip_prefix(start).is_some_and(|rest| rest.starts_with(char::is_uppercase)))
}
