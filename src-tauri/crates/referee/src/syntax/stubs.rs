//! What a red turn may add to production code so that its test compiles.

use super::idioms::{arguments, binding, called_name, is_call, is_function, result_of};
use super::{Kind, Node, Unit, UnitKind};

/// Whether a new unit declares something and computes nothing.
pub fn is_stub(unit: &Unit) -> bool {
    let node = unit.definition();
    match unit.kind {
        UnitKind::Import | UnitKind::Container => true,
        UnitKind::Type | UnitKind::Function => {
            all_bodies_empty(node) && (unit.kind == UnitKind::Type || node.walk().any(is_function))
        }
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
            let is_export = node.kind == Kind::Export || unit.name.split('.').any(|part| part == "exports");
            is_export && declares_only(node) || is_empty_statement(node) || node.kind == Kind::Directive
        }
        UnitKind::Test => false,
    }
}

/// Whether a changed unit only grew in what it declares: a parameter, a field, a variant, an export.
pub fn only_declares_more(old: &Unit, new: &Unit) -> bool {
    if old.kind == UnitKind::Function {
        let body =
            |unit: &Unit| unit.node.walk().find(|node| is_function(node))?.get("body").map(|body| body.hash);
        // A decorator runs. An attribute only speaks to the compiler.
        let decorators = |unit: &Unit| unit.marks().filter(|mark| mark.child_word("@").is_some()).count();
        if decorators(old) != decorators(new) {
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
        new.rewritten(&|node| known.contains(&node.hash).then(|| node.leaf(Kind::Other, "old")));
    old.spelling().contains("exports")
        && declares_only(&without_old)
        && !without_old.walk().any(|node| {
            node.language.is_statement(node) && node.line != new.line && !is_empty_statement(node)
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
        if body.kind == Kind::Block {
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
    if statement.kind == Kind::Raise || statement.language.is_inert(statement) {
        return true;
    }
    // Keeps the compiler quiet about an unused parameter, or keeps a constructor's argument.
    let spelling = statement.spelling();
    let is_inert = ["_=", "let_=", "void", "self.", "this."].iter().any(|start| spelling.starts_with(start))
        && !statement.walk().any(|node| matches!(node.kind, Kind::Call | Kind::Binary | Kind::Update))
        && (spelling.contains('=') || spelling.starts_with("void"));
    is_inert || calls_parent_constructor(result_of(statement)) || is_empty_value(result_of(statement))
}

/// With arguments that compute nothing. JavaScript allows a subclass no constructor without this.
fn calls_parent_constructor(call: &Node) -> bool {
    let is_parent = |callee: &Node| matches!(callee.spelling().as_str(), "super" | "super.__init__");
    call.get("function").or_else(|| call.get("constructor")).is_some_and(is_parent)
        && !arguments(call).flat_map(Node::walk).any(is_call)
}

pub fn is_empty_value(node: &Node) -> bool {
    match node.kind {
        Kind::Number => matches!(node.text.as_str(), "0" | "0.0"),
        Kind::Text => node.text.is_empty(),
        Kind::Constant => node.text != "true",
        Kind::Unary => {
            node.spelling() == "-1" || node.child_word("&").is_some() && node.operands().all(is_empty_value)
        }
        Kind::List | Kind::Map | Kind::Values | Kind::Return => node.operands().all(is_empty_value),
        _ => node.language.is_empty_value(node),
    }
}

/// The `pass` that held a class's place until it had a member.
pub fn is_placeholder(unit: &Unit) -> bool {
    unit.node.language.is_inert(&unit.node)
}
