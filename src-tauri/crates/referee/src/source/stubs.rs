//! What a red turn may add to production code so that its test compiles.

use super::idioms::{arguments, binding, called_name, is_call, is_function, result_of};
use super::{Node, Unit, UnitKind};

/// Whether a new unit declares something and computes nothing.
pub fn is_stub(unit: &Unit) -> bool {
    let node = unit.definition();
    match unit.kind {
        UnitKind::Import | UnitKind::Container => true,
        UnitKind::Type | UnitKind::Function => all_bodies_empty(node) && node.kind != "macro_definition",
        UnitKind::Binding => {
            // A member of an enum needs a value. A table of answers is an implementation.
            let is_bare =
                |value: &Node| value.literals().all(is_empty_value) || called_name(value) == Some("New");
            let is_name_only =
                !unit.scope.is_empty() && node.literals().count() < 2 || unit.name == "__all__";
            declares_only(node)
                && (is_name_only
                    || binding(node)
                        .is_none_or(|(_, value)| is_bare(value) || value.spelling().contains("iota")))
        }
        UnitKind::Statement => {
            let is_export =
                node.kind == "export_statement" || unit.name.split('.').any(|part| part == "exports");
            is_export && declares_only(node)
                || is_empty_statement(node)
                || node.is_any(&["directive", "inner_attribute_item"])
                || node.spelling() == "use strict"
        }
        UnitKind::Test => false,
    }
}

/// Whether a changed unit only grew in what it declares: a parameter, a field, a variant, an export.
pub fn only_declares_more(old: &Unit, new: &Unit) -> bool {
    if old.kind == UnitKind::Function {
        let body =
            |unit: &Unit| unit.node.walk().find(|node| is_function(node))?.get("body").map(|body| body.hash);
        if old.marks().filter(|mark| mark.kind == "decorator").count()
            != new.marks().filter(|mark| mark.kind == "decorator").count()
        {
            return false;
        }
        return is_stub(old) && is_stub(new) || body(old) == body(new) && keeps_tokens(&old.node, &new.node);
    }
    let exports = new.kind == UnitKind::Statement || new.name == "__all__";
    (exports || matches!(new.kind, UnitKind::Type | UnitKind::Container))
        && (is_stub(new) || exports && adds_stubs_only(&old.node, &new.node))
        && keeps_tokens(&old.node, &new.node)
}

/// `module.exports = { add(a, b) { ... } }` gaining an empty method.
fn adds_stubs_only(old: &Node, new: &Node) -> bool {
    let known: Vec<u64> = old.walk().map(|node| node.hash).collect();
    let without_old =
        new.rewritten(&|node| known.contains(&node.hash).then(|| Node::leaf("old", "old", node.line)));
    old.spelling().contains("exports")
        && declares_only(&without_old)
        && !without_old.walk().any(|node| {
            node.kind.ends_with("_statement") && node.line != new.line && !is_empty_statement(node)
        })
}

fn keeps_tokens(old: &Node, new: &Node) -> bool {
    let mut remaining: Vec<u64> = new.leaves().map(|leaf| leaf.hash).collect();
    old.leaves().all(|leaf| {
        let found = remaining.iter().position(|hash| *hash == leaf.hash);
        found.map(|index| remaining.swap_remove(index)).is_some()
    })
}

fn all_bodies_empty(node: &Node) -> bool {
    node.walk().filter(|node| is_function(node)).filter_map(|function| function.get("body")).all(|body| {
        if body.kind == "block" {
            body.children.iter().all(is_empty_statement)
        } else {
            is_empty_statement(body)
        }
    })
}

/// Names, constants, empty functions and error values, but no other call.
fn declares_only(node: &Node) -> bool {
    if is_function(node) {
        return all_bodies_empty(node);
    }
    let computes =
        is_call(node) && !matches!(called_name(node), Some("require" | "New" | "auto" | "field" | "Symbol"));
    !computes && node.children.iter().all(declares_only)
}

fn is_empty_statement(statement: &Node) -> bool {
    if statement.is_any(&["pass_statement", "raise_statement", "throw_statement"]) {
        return true;
    }
    // Keeps the compiler quiet about an unused parameter, or keeps a constructor's argument.
    let spelling = statement.spelling();
    let is_inert = ["_=", "let_=", "void", "self.", "this."].iter().any(|start| spelling.starts_with(start))
        && !statement.walk().any(|node| {
            is_call(node) || node.kind.starts_with("binary") || node.kind.starts_with("augmented")
        })
        && (spelling.contains('=') || spelling.starts_with("void"));
    is_inert || calls_parent_constructor(result_of(statement)) || is_empty_value(result_of(statement))
}

/// With arguments that compute nothing. JavaScript allows a subclass no constructor without this.
fn calls_parent_constructor(call: &Node) -> bool {
    let is_parent = |callee: &Node| callee.kind == "super" || callee.spelling() == "super.__init__";
    call.get("function").or_else(|| call.get("constructor")).is_some_and(is_parent)
        && !arguments(call).flat_map(Node::walk).any(is_call)
}

fn is_empty_value(node: &Node) -> bool {
    match node.kind {
        "number" => matches!(node.text.as_str(), "0" | "0.0"),
        "text" => node.text.is_empty(),
        "constant" => node.text != "true",
        "ellipsis" | "unit_expression" => true,
        "identifier" => matches!(node.text.as_str(), "None" | "NotImplemented" | "NaN"),
        "unary_operator" | "unary_expression" => {
            node.spelling() == "-1" || node.child("&").is_some() && node.operands().all(is_empty_value)
        }
        "list" | "dictionary" | "tuple" | "array" | "object" | "array_expression" | "tuple_expression"
        | "expression_list" | "return_statement" | "literal_value" => node.operands().all(is_empty_value),
        "composite_literal" => node.get("body").is_some_and(is_empty_value),
        "struct_expression" => node.get("body").is_some_and(|fields| {
            fields.operands().all(|field| field.get("value").is_none_or(is_empty_value))
        }),
        _ => match called_name(node) {
            Some("todo" | "unimplemented" | "panic" | "New" | "Err") => true,
            Some("new" | "default" | "vec" | "Ok" | "set" | "list" | "dict" | "Map" | "Set" | "of") => {
                arguments(node).all(is_empty_value)
            }
            Some("to_string" | "into" | "to_owned") => node.literals().next().is_some_and(is_empty_value),
            _ => false,
        },
    }
}

/// The `pass` that held a class's place until it had a member.
pub fn is_placeholder(unit: &Unit) -> bool {
    unit.node.kind == "pass_statement" || unit.node.spelling() == "..."
}
