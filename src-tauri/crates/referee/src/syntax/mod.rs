//! Reads source files: which parts are tests, what they assert, and which lines can execute.

pub mod claims;
pub mod examples;
pub mod growth;
pub mod idioms;
mod kind;
pub mod literals;
pub mod meaning;
mod node;
pub mod outline;
mod parse;
pub mod quoting;
pub mod statements;
pub mod stubs;

pub use kind::Kind;
pub use node::{Node, Splice, hash_of, spliced};
pub use parse::Remark;

use crate::languages::Language;

/// Larger files are generated, and are compared as plain text.
const MAX_PARSED_BYTES: usize = 1 << 20;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum UnitKind {
    Test,
    Function,
    /// The head of a class, module, `impl` or `describe` block. Its members are units of their own.
    Container,
    /// One imported name.
    Import,
    /// A variable or constant.
    Binding,
    Type,
    Statement,
}

/// A definition or statement that is compared as a whole.
#[derive(Debug, Clone)]
pub struct Unit {
    pub kind: UnitKind,
    /// The containers around it.
    pub scope: Vec<String>,
    pub name: String,
    pub node: Node,
    /// Test code by its own marks, even in a production file.
    pub is_test_code: bool,
}

impl Unit {
    pub fn same_place(&self, other: &Unit) -> bool {
        self.kind == other.kind && self.name == other.name && self.scope == other.scope
    }

    /// Whether it names `other`, and stands where that can be seen.
    pub fn uses(&self, other: &Unit) -> bool {
        self.scope.starts_with(&other.scope) && self.node.names().any(|name| name == other.name)
    }

    /// Decorators and attributes.
    pub fn marks(&self) -> impl Iterator<Item = &Node> {
        self.node.children.iter().filter(|child| child.kind == Kind::Mark)
    }

    /// The definition without its marks.
    pub fn definition(&self) -> &Node {
        match self.node.kind {
            Kind::Marked => self.node.children.last().unwrap_or(&self.node),
            _ => &self.node,
        }
    }

    /// The module that an import names.
    pub fn module(&self) -> &str {
        self.node.children.first().map_or("", |module| &module.text)
    }

    /// The statements of a function, or of the callback in a `test(...)` or `beforeEach(...)`.
    pub fn body(&self) -> Option<&Node> {
        self.definition()
            .walk()
            .filter(|node| idioms::is_function(node))
            .find_map(|function| function.get("body"))
    }

    /// Whether the runner runs it around tests that never name it.
    pub fn is_hook(&self) -> bool {
        const NAMES: [&str; 7] =
            ["setup", "teardown", "asyncsetup", "asyncteardown", "before", "after", "testmain"];
        let name = self.name.rsplit('.').next().unwrap_or_default().to_lowercase();
        let is_named_so = NAMES.iter().any(|hook| {
            name.strip_prefix(hook).is_some_and(|rest| {
                ["", "each", "all", "class", "module", "method", "function"]
                    .contains(&rest.trim_start_matches('_'))
            })
        });
        self.kind != UnitKind::Test
            && (is_named_so
                || name == "init"
                || self.marks().any(|mark| mark.names().any(|name| name == "autouse")))
    }

    pub fn title(&self) -> String {
        match self.kind {
            UnitKind::Test => format!("the test `{}`", self.name),
            UnitKind::Import => format!("the import of `{}`", self.name),
            _ if self.name.is_empty() => "a statement".to_owned(),
            _ => format!("`{}`", self.name),
        }
    }
}

#[derive(Debug)]
pub struct Source {
    pub language: &'static dyn Language,
    pub units: Vec<Unit>,
    pub remarks: Vec<Remark>,
    /// The grammar could not read all of it. It may only be newer than the grammar.
    pub is_malformed: bool,
}

impl Source {
    pub fn parse(path: &str, text: &str) -> Option<Source> {
        if text.len() > MAX_PARSED_BYTES {
            return None;
        }
        let parse::Parsed { root, remarks, is_malformed } = parse::parse(path, text)?;
        Some(Source { language: root.language, units: outline::units(&root), remarks, is_malformed })
    }

    pub fn remark_lines(&self) -> impl Iterator<Item = (u32, &str)> {
        self.remarks.iter().flat_map(|remark| (remark.line..).zip(remark.text.lines()))
    }

    pub fn tests(&self) -> impl Iterator<Item = &Unit> {
        self.units.iter().filter(|unit| unit.kind == UnitKind::Test)
    }

    pub fn test_code(&self) -> impl Iterator<Item = &Unit> {
        self.units.iter().filter(|unit| unit.is_test_code)
    }

    pub fn production(&self) -> impl Iterator<Item = &Unit> {
        self.units.iter().filter(|unit| !unit.is_test_code)
    }

    /// Makes all of the file test code. `reported` are the functions that the runner called tests.
    pub fn mark_as_test_file(&mut self, reported: &[&str]) {
        for unit in &mut self.units {
            unit.is_test_code = true;
            let by_convention = self.language.is_named_as_test(unit);
            if unit.kind == UnitKind::Function && (by_convention || reported.contains(&unit.name.as_str())) {
                unit.kind = UnitKind::Test;
            }
        }
    }
}

pub fn is_fixture(unit: &Unit) -> bool {
    unit.marks().any(|mark| mark.names().any(|name| name == "fixture"))
}
