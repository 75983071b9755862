//! Cuts a file into units, and marks those that are tests by their own content.

use super::idioms::{arguments, call_path, is_call, is_function};
use super::{Language, Node, Unit, UnitKind, imports};

pub fn units(language: Language, root: Node) -> Vec<Unit> {
    let mut outline = Outline { language, units: vec![], scope: vec![] };
    outline.members(&root, false);
    outline.units
}

pub fn is_go_test(name: &str) -> bool {
    name != "TestMain"
        && ["Test", "Example", "Fuzz"].iter().any(|prefix| {
            name.strip_prefix(prefix).is_some_and(|rest| !rest.starts_with(|c: char| c.is_lowercase()))
        })
}

struct Outline {
    language: Language,
    units: Vec<Unit>,
    scope: Vec<String>,
}

impl Outline {
    fn members(&mut self, block: &Node, mut in_tests: bool) {
        let mut marks: Vec<Node> = vec![];
        for member in block.operands() {
            in_tests |= member.kind == "inner_attribute_item" && is_test_only(member);
            if member.kind == "attribute_item" {
                marks.push(member.clone());
            } else if marks.is_empty() {
                self.member(member, member, in_tests);
            } else {
                let in_tests = in_tests || marks.iter().any(is_test_only);
                let line = marks[0].line;
                marks.push(member.clone());
                let marked = Node::branch("marked", std::mem::take(&mut marks), line, member.end_line);
                self.member(&marked, member, in_tests);
            }
        }
    }

    /// `whole` is `definition` with its marks and its `export`.
    fn member(&mut self, whole: &Node, definition: &Node, in_tests: bool) {
        if let Some(inner) = definition.get("definition").or_else(|| definition.get("declaration")) {
            return self.member(whole, inner, in_tests);
        }
        if let Some(imported) = imports::imported(definition) {
            for (name, node) in imported {
                self.add(UnitKind::Import, name, node, in_tests);
            }
            return;
        }
        let name = definition.get("name").map(Node::spelling).unwrap_or_default();
        match (definition.kind, definition.get("body")) {
            ("class_definition" | "class_declaration" | "abstract_class_declaration", Some(body))
            | ("mod_item" | "trait_item", Some(body)) => self.container(name, whole, body, in_tests),
            ("impl_item", Some(body)) => {
                let part = |field| definition.get(field).map(Node::spelling);
                let name =
                    [part("trait"), part("type")].into_iter().flatten().collect::<Vec<_>>().join(" for ");
                self.container(name, whole, body, in_tests);
            }
            _ if is_function(definition) => {
                let is_test = self.is_marked_test(whole, definition);
                let kind = if is_test { UnitKind::Test } else { UnitKind::Function };
                let receiver = definition.get("receiver").and_then(|receiver| receiver.names().last());
                self.scope.extend(receiver.map(str::to_owned));
                self.add(kind, name, whole.clone(), in_tests || is_test);
                self.scope.truncate(self.scope.len() - usize::from(receiver.is_some()));
            }
            _ if self.language == Language::JavaScript && self.javascript_test(whole, in_tests) => {}
            _ if self.language == Language::Rust && generates_tests(definition) => {
                let name = definition.names().take(2).collect::<Vec<_>>().join(" ");
                self.add(UnitKind::Test, name, whole.clone(), true);
            }
            _ => {
                let (kind, name) = other_member(definition, name);
                self.add(kind, name, whole.clone(), in_tests);
            }
        }
    }

    fn add(&mut self, kind: UnitKind, name: String, node: Node, is_test_code: bool) {
        self.units.push(Unit { kind, scope: self.scope.clone(), name, node, is_test_code });
    }

    fn container(&mut self, name: String, whole: &Node, body: &Node, in_tests: bool) {
        let head = whole.rewritten(&|node| {
            (node.hash == body.hash && node.line == body.line).then(|| Node::leaf("{", "{", node.line))
        });
        self.add(UnitKind::Container, name.clone(), head, in_tests);
        self.scope.push(name);
        self.members(body, in_tests);
        self.scope.pop();
    }

    fn is_marked_test(&self, whole: &Node, definition: &Node) -> bool {
        match self.language {
            Language::Rust => {
                whole.children.iter().filter_map(|mark| mark.child("attribute")).any(|attribute| {
                    let name = attribute.children.first().and_then(|path| path.names().last());
                    name.is_some_and(|name| {
                        name.ends_with("test") || matches!(name, "test_case" | "quickcheck")
                    })
                })
            }
            Language::Java => definition.child("modifiers").is_some_and(|modifiers| {
                let mut annotations =
                    modifiers.children.iter().filter_map(|annotation| annotation.get("name"));
                annotations.any(|name| name.spelling().ends_with("Test") || name.text == "TestFactory")
            }),
            _ => false,
        }
    }

    /// Adds a `test(...)`, a `describe(...)`, a loop that declares tests, or Vitest's in-source block.
    fn javascript_test(&mut self, statement: &Node, in_tests: bool) -> bool {
        if statement.kind == "if_statement"
            && statement
                .get("condition")
                .is_some_and(|condition| condition.spelling() == "import.meta.vitest")
            && let Some(body) = statement.get("consequence")
        {
            self.container(String::new(), statement, body, true);
            return true;
        }
        if !statement.is_any(&["expression_statement", "for_in_statement", "for_statement", "if_statement"]) {
            return false;
        }
        let Some((call, is_group)) = statement.walk().find_map(|node| Some((node, declares(node)?))) else {
            return false;
        };
        let name = arguments(call).next().map(Node::spelling).unwrap_or_default();
        match arguments(call).find(|argument| is_function(argument)).and_then(|callback| callback.get("body"))
        {
            Some(body) if is_group && body.kind == "block" => self.container(name, statement, body, in_tests),
            _ => self.add(UnitKind::Test, name, statement.clone(), in_tests),
        }
        true
    }
}

/// Whether a call declares a group of tests (true) or one test (false).
fn declares(node: &Node) -> Option<bool> {
    if !is_call(node) {
        return None;
    }
    let path = call_path(node);
    let is_group =
        |name: &&str| matches!(*name, "describe" | "xdescribe" | "fdescribe" | "suite" | "context");
    let is_test = matches!(*path.first()?, "test" | "it" | "xit" | "xtest" | "fit");
    let is_hook = path.iter().any(|name| name.starts_with("before") || name.starts_with("after"));
    let has_body = arguments(node).any(is_function) || path.contains(&"todo");
    let is_titled = arguments(node).next().is_some_and(|title| title.is_any(&["text", "template"]))
        && arguments(node).count() > 1;
    if is_group(&path[0]) && (path[0] != "context" || path.len() == 1) && has_body {
        Some(true)
    } else {
        (is_test && !is_hook && (has_body || is_titled)).then(|| path.iter().any(is_group))
    }
}

/// `#[cfg(test)]`, alone or among conditions that must all hold.
fn is_test_only(mark: &Node) -> bool {
    let spelling = mark.spelling();
    spelling.contains("cfg(test)")
        || spelling.contains("cfg(all(")
            && mark.names().any(|name| name == "test")
            && !spelling.contains("not(test")
}

/// A macro call such as `proptest! { #[test] ... }`.
fn generates_tests(node: &Node) -> bool {
    node.walk().take(2).any(|node| node.kind == "macro_invocation") && node.spelling().contains("#[test]")
}

fn other_member(node: &Node, name: String) -> (UnitKind, String) {
    let first_name = || node.names().next().unwrap_or_default().to_owned();
    let inner =
        if node.kind == "expression_statement" { node.children.first().unwrap_or(node) } else { node };
    match inner.kind {
        "assignment" if inner.get("left").is_some_and(Node::is_name) => (UnitKind::Binding, first_name()),
        "assignment" | "assignment_expression" => {
            (UnitKind::Statement, inner.get("left").map(Node::spelling).unwrap_or_default())
        }
        "lexical_declaration" | "variable_declaration" | "field_declaration" => {
            let declarator = inner.child("variable_declarator").unwrap_or(inner);
            let is_function = declarator.get("value").is_some_and(is_function);
            let name = declarator.names().next().unwrap_or_default().to_owned();
            (if is_function { UnitKind::Function } else { UnitKind::Binding }, name)
        }
        "var_declaration"
        | "const_declaration"
        | "const_item"
        | "static_item"
        | "field_definition"
        | "public_field_definition" => (UnitKind::Binding, first_name()),
        "macro_definition" => (UnitKind::Function, name),
        "struct_item"
        | "enum_item"
        | "union_item"
        | "type_item"
        | "associated_type"
        | "mod_item"
        | "function_signature_item"
        | "type_declaration"
        | "interface_declaration"
        | "enum_declaration"
        | "type_alias_declaration"
        | "type_alias_statement"
        | "function_signature"
        | "ambient_declaration"
        | "record_declaration"
        | "package_clause"
        | "package_declaration"
        | "method_signature"
        | "abstract_method_signature" => (UnitKind::Type, if name.is_empty() { first_name() } else { name }),
        _ if is_call(inner) => (UnitKind::Statement, call_path(inner).join(".")),
        _ => (UnitKind::Statement, String::new()),
    }
}
