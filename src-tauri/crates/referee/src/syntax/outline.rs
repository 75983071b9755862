//! Cuts a file into units, and marks those that are tests by their own content.

use super::idioms::{binding, call_path, is_call, is_function};
use super::{Kind, Node, Unit, UnitKind};

/// One imported name. Imports are split by name, so that sorting or merging them is no change.
pub struct Import {
    binding: String,
    module: String,
    member: String,
}

impl Import {
    /// `member` is empty for the module itself.
    pub fn new(binding: &str, module: &str, member: &str) -> Import {
        let binding = if binding == "*" { format!("{module}.*") } else { binding.to_owned() };
        Import { binding, module: module.into(), member: member.into() }
    }
}

/// What a language makes of a member of a file or a container.
pub enum Member<'a> {
    Unit(UnitKind, String),
    /// A test that is test code in any file.
    OwnTest(String),
    Group {
        name: String,
        body: &'a Node,
        holds_tests: bool,
    },
    /// A statement around a block of members, such as a loop that declares tests. It adds nothing to their scope.
    Around(&'a Node),
}

pub fn units(root: &Node) -> Vec<Unit> {
    let mut outline = Outline { units: vec![], scope: vec![] };
    outline.members(root, false);
    outline.units
}

struct Outline {
    units: Vec<Unit>,
    scope: Vec<String>,
}

impl Outline {
    fn members(&mut self, block: &Node, mut in_tests: bool) {
        let is_test_only = |mark: &Node| mark.language.is_test_only(mark);
        let mut marks: Vec<Node> = vec![];
        for member in block.operands() {
            in_tests |= member.kind == Kind::Directive && is_test_only(member);
            if member.kind == Kind::Mark {
                marks.push(member.clone());
            } else if marks.is_empty() {
                self.member(member, member, in_tests);
            } else {
                let in_tests = in_tests || marks.iter().any(is_test_only);
                let (line, span) = (marks[0].line, marks[0].span.start..member.span.end);
                marks.push(member.clone());
                let marked = member.branch(Kind::Marked, "marked", std::mem::take(&mut marks));
                self.member(&Node { line, span, ..marked }, member, in_tests);
            }
        }
    }

    /// `whole` is `definition` with its marks and its `export`.
    fn member(&mut self, whole: &Node, definition: &Node, in_tests: bool) {
        if let Some(inner) = definition.get("definition").or_else(|| definition.get("declaration")) {
            return self.member(whole, inner, in_tests);
        }
        if let Some(imports) = definition.language.imports(definition) {
            for Import { binding, module, member } in imports {
                let leaves = [module, member].map(|text| definition.leaf(Kind::Other, text));
                self.add(
                    UnitKind::Import,
                    binding,
                    definition.branch(Kind::Import, "import", leaves.into()),
                    in_tests,
                );
            }
            return;
        }
        match definition.language.member(whole, definition).unwrap_or_else(|| by_kind(definition)) {
            Member::Group { name, body, holds_tests } => {
                self.container(name, whole, body, in_tests || holds_tests)
            }
            Member::Around(body) => {
                self.add(UnitKind::Statement, String::new(), head_of(whole, body), in_tests);
                self.members(body, in_tests);
            }
            Member::OwnTest(name) => self.add(UnitKind::Test, name, whole.clone(), true),
            Member::Unit(kind, name) => {
                let receiver = definition.get("receiver").and_then(|receiver| receiver.names().last());
                self.scope.extend(receiver.map(str::to_owned));
                self.add(kind, name, whole.clone(), in_tests);
                self.scope.truncate(self.scope.len() - usize::from(receiver.is_some()));
            }
        }
    }

    fn add(&mut self, kind: UnitKind, name: String, node: Node, is_test_code: bool) {
        self.units.push(Unit { kind, scope: self.scope.clone(), name, node, is_test_code });
    }

    fn container(&mut self, name: String, whole: &Node, body: &Node, in_tests: bool) {
        self.add(UnitKind::Container, name.clone(), head_of(whole, body), in_tests);
        self.scope.push(name);
        self.members(body, in_tests);
        self.scope.pop();
    }
}

fn head_of(whole: &Node, body: &Node) -> Node {
    whole.rewritten(&|node| (node.span == body.span).then(|| node.leaf(Kind::Other, "{")))
}

fn by_kind(node: &Node) -> Member<'_> {
    let first_name = |node: &Node| node.names().next().unwrap_or_default().to_owned();
    let name = node.get("name").map(Node::spelling);
    let inner = if node.kind == Kind::Wrapper { node.children.first().unwrap_or(node) } else { node };
    let (kind, name) = match (inner.kind, node.get("body")) {
        (Kind::Container, Some(body)) => {
            return Member::Group { name: name.unwrap_or_default(), body, holds_tests: false };
        }
        (Kind::Container | Kind::Type, _) => (UnitKind::Type, name.unwrap_or_else(|| first_name(node))),
        _ if is_function(node) => (UnitKind::Function, name.unwrap_or_default()),
        (Kind::Assign, _) => (UnitKind::Statement, inner.get("left").map(Node::spelling).unwrap_or_default()),
        (Kind::Declaration | Kind::Declarator, _) => {
            let holds_function = binding(inner).is_some_and(|(_, value)| is_function(value));
            let kind = if holds_function { UnitKind::Function } else { UnitKind::Binding };
            (kind, first_name(inner.child(Kind::Declarator).unwrap_or(inner)))
        }
        _ if is_call(inner) => (UnitKind::Statement, call_path(inner).join(".")),
        _ => (UnitKind::Statement, String::new()),
    };
    Member::Unit(kind, name)
}
