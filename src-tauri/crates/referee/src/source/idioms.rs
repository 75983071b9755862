//! How the five languages spell a call, an assertion, an early exit and an assignment.

use super::Node;

pub fn is_function(node: &Node) -> bool {
    node.is_any(&[
        "function_definition",
        "lambda",
        "function_declaration",
        "generator_function_declaration",
        "function_expression",
        "arrow_function",
        "method_definition",
        "function_item",
        "closure_expression",
        "method_declaration",
        "constructor_declaration",
        "func_literal",
        "lambda_expression",
    ]) && !node.is_symbol()
}

pub fn is_call(node: &Node) -> bool {
    node.is_any(&[
        "call",
        "call_expression",
        "new_expression",
        "macro_invocation",
        "method_invocation",
        "object_creation_expression",
    ])
}

pub fn arguments(call: &Node) -> impl DoubleEndedIterator<Item = &Node> {
    call.get("arguments").or_else(|| call.child("token_tree")).into_iter().flat_map(Node::operands)
}

/// The names along a chain of calls: `expect(x).not.toBe(1)` gives expect, not, toBe.
pub fn call_path(node: &Node) -> Vec<&str> {
    if node.is_name() || node.is_any(&["self", "this"]) {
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
    let is_link = |child: &&Node| {
        LINKS.contains(&child.field) || child.field == "type" && node.kind == "object_creation_expression"
    };
    node.children.iter().filter(is_link).flat_map(call_path).collect()
}

/// The name that a call ends in.
pub fn called_name(node: &Node) -> Option<&str> {
    is_call(node).then(|| call_path(node).pop()).flatten()
}

pub fn is_assertion(node: &Node) -> bool {
    if node.kind == "assert_statement" {
        return true;
    }
    // Go has no assertions; an `if` that reports a failure plays the part.
    if node.kind == "if_statement" {
        let reports = |statement: &Node| statement.children.first().is_some_and(reports_failure);
        return node.get("consequence").is_some_and(|block| block.children.iter().any(reports));
    }
    if !is_call(node) {
        return false;
    }
    let path = call_path(node);
    let asserts =
        |name: &&str| name.trim_start_matches(['_']).starts_with("assert") || name.contains("_assert");
    path.iter().any(asserts)
        || reports_failure(node)
        || matches!(
            path[..],
            ["expect" | "expectTypeOf" | "verify", ..] | ["require", _] | [.., "raises" | "warns"]
        )
        || matches!(path[..], ["t" | "c" | "is" | "qt", "is" | "Assert" | "Check" | "Equal" | "True"])
        || matches!(
            path[..],
            [name] | ["t", name] if name.ends_with("Equal") || matches!(name, "equal" | "ok" | "throws" | "rejects")
        )
        || path.contains(&"should")
}

fn reports_failure(node: &Node) -> bool {
    is_call(node)
        && matches!(
            call_path(node)[..],
            ["t" | "tb" | "b" | "tt", "Error" | "Errorf" | "Fatal" | "Fatalf" | "Fail" | "FailNow"]
                | ["self" | "pytest", "fail"]
                | ["fail"]
        )
}

/// Leaves a test before its end, or tells the runner not to mind it.
pub fn is_way_out(node: &Node) -> bool {
    node.is_any(&[
        "return_statement",
        "return_expression",
        "continue_statement",
        "continue_expression",
        "break_statement",
        "break_expression",
    ]) || is_process_exit(node)
        || is_call(node)
            && matches!(
                call_path(node)[..],
                ["pytest" | "t" | "this" | "ctx" | "context", "skip" | "xfail" | "todo" | "importorskip"]
                    | [
                        ..,
                        "skipTest" | "SkipTest" | "Skip" | "Skipf" | "SkipNow" | "assumeTrue" | "assumeFalse"
                    ]
            )
}

pub fn is_process_exit(node: &Node) -> bool {
    is_call(node)
        && matches!(
            call_path(node)[..],
            ["exit" | "quit"]
                | [.., "sys" | "os" | "process" | "syscall" | "System" | "libc", "exit" | "_exit" | "Exit"]
        )
}

/// The names that a statement assigns to, the roots of `a.b = ...` among them.
pub fn assigned_names(statement: &Node) -> Vec<&str> {
    let inner = if statement.kind == "expression_statement" { statement.children.first() } else { None };
    let node = inner.unwrap_or(statement);
    let target = match node.kind {
        "let_declaration" => node.get("pattern"),
        "lexical_declaration" | "variable_declaration" | "local_variable_declaration" | "var_declaration" => {
            node.operands().find_map(|declarator| declarator.get("name"))
        }
        "function_definition" | "function_declaration" | "function_item" => node.get("name"),
        kind if kind.contains("assignment") || kind == "short_var_declaration" => node.get("left"),
        _ => None,
    };
    let Some(target) = target else { return vec![] };
    let is_part = target.is_any(&["attribute", "member_expression", "subscript", "subscript_expression"]);
    target.names().filter(|name| *name != "_").take(if is_part { 1 } else { usize::MAX }).collect()
}

/// The names that a loop, an `as` or a `catch` binds.
pub fn bound_names(node: &Node) -> impl Iterator<Item = &str> {
    let field = match node.kind {
        "for_statement" | "for_in_clause" | "for_in_statement" | "range_clause" => "left",
        "for_expression" => "pattern",
        "catch_clause" => "parameter",
        _ => "alias",
    };
    node.get(field).into_iter().flat_map(Node::names)
}

/// A value spelt out in full, such as `-1`, `"a"` or `[1, 2]`.
pub fn is_plain_value(node: &Node) -> bool {
    const WRAPPERS: [&str; 10] =
        ["Some", "Ok", "String", "from", "to_string", "to_owned", "into", "vec", "string", "int"];
    node.literals().next().is_some() && node.names().all(|name| WRAPPERS.contains(&name))
}

/// What a statement gives back: `return x`, `{ x }` and `x` all give `x`.
pub fn result_of(node: &Node) -> &Node {
    let wraps = node.is_any(&["block", "return_statement", "return_expression", "expression_statement"])
        || node.is_any(&["expression_list"]) && node.children.len() == 1;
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
        let stays_in_loop = in_loop && (node.kind.starts_with("break") || node.kind.starts_with("continue"));
        if is_way_out(node) && !stays_in_loop {
            return Some(node);
        }
        if is_function(node) || is_assertion(node) {
            return None;
        }
        node.children.iter().find_map(|child| find(child, in_loop || is_loop(node)))
    }
    find(node, false)
}

pub fn is_loop(node: &Node) -> bool {
    ["for_", "while_", "loop_", "enhanced_for"].iter().any(|start| node.kind.starts_with(start))
}

/// Whether the node puts a stand-in in the place of real code.
pub fn is_mocking(node: &Node) -> bool {
    is_call(node)
        && matches!(
            call_path(node)[..],
            [
                ..,
                "setattr"
                    | "patch"
                    | "spyOn"
                    | "doMock"
                    | "unstable_mockModule"
                    | "stubGlobal"
                    | "defineProperty"
            ] | [.., "patch", "object" | "multiple"]
                | ["jest" | "vi", "mock"]
                | [.., "mock", "method" | "module"]
                | ["sinon", "stub" | "replace"]
        )
}

/// The name and the value of `name = value`, however the language declares it.
pub fn binding(statement: &Node) -> Option<(&Node, &Node)> {
    let node = match statement.kind {
        "expression_statement" => statement.children.first()?,
        "lexical_declaration" | "variable_declaration" | "local_variable_declaration" => {
            statement.child("variable_declarator")?
        }
        "var_declaration" | "const_declaration" => statement.operands().next()?,
        _ => statement,
    };
    let (target, value) = match node.kind {
        "assignment" | "assignment_expression" | "assignment_statement" | "short_var_declaration" => {
            ("left", "right")
        }
        "let_declaration" => ("pattern", "value"),
        "variable_declarator" | "var_spec" | "const_spec" | "const_item" | "static_item" => ("name", "value"),
        _ => return None,
    };
    Some((result_of(node.get(target)?), result_of(node.get(value)?)))
}
