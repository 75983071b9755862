//! A syntax tree without what a formatter may change: comments, spacing, quotes, commas and brackets.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::LazyLock;

use tree_sitter::{Parser, TreeCursor};

/// Anything deeper becomes one leaf, so that generated code cannot overflow the stack.
const MAX_DEPTH: usize = 120;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Language {
    Python,
    /// TypeScript too.
    JavaScript,
    Rust,
    Go,
    Java,
}

impl Language {
    pub fn of(path: &str) -> Option<Language> {
        grammar(path).map(|(language, _)| language)
    }
}

fn grammar(path: &str) -> Option<(Language, &'static tree_sitter::Language)> {
    macro_rules! load {
        ($grammar:expr) => {{
            static GRAMMAR: LazyLock<tree_sitter::Language> = LazyLock::new(|| $grammar.into());
            &*GRAMMAR
        }};
    }
    Some(match path.rsplit_once('.')?.1 {
        "py" => (Language::Python, load!(tree_sitter_python::LANGUAGE)),
        "js" | "mjs" | "cjs" | "jsx" => (Language::JavaScript, load!(tree_sitter_javascript::LANGUAGE)),
        "ts" | "mts" | "cts" => (Language::JavaScript, load!(tree_sitter_typescript::LANGUAGE_TYPESCRIPT)),
        "tsx" => (Language::JavaScript, load!(tree_sitter_typescript::LANGUAGE_TSX)),
        "rs" => (Language::Rust, load!(tree_sitter_rust::LANGUAGE)),
        "go" => (Language::Go, load!(tree_sitter_go::LANGUAGE)),
        "java" => (Language::Java, load!(tree_sitter_java::LANGUAGE)),
        _ => return None,
    })
}

#[derive(Debug, Clone)]
pub struct Node {
    pub kind: &'static str,
    /// The node's role in its parent, or empty.
    pub field: &'static str,
    /// A leaf's token. Empty for other nodes.
    pub text: String,
    pub line: u32,
    pub end_line: u32,
    /// Equal for equal code, wherever it stands.
    pub hash: u64,
    pub children: Vec<Node>,
}

pub fn hash_of(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

impl Node {
    pub fn leaf(kind: &'static str, text: impl Into<String>, line: u32) -> Node {
        let text = text.into();
        Node { kind, field: "", hash: hash_of((kind, &text)), text, line, end_line: line, children: vec![] }
    }

    pub fn branch(kind: &'static str, children: Vec<Node>, line: u32, end_line: u32) -> Node {
        let hash = children.iter().fold(hash_of(kind), |hash, child| hash_of((hash, child.hash)));
        Node { kind, field: "", text: String::new(), line, end_line, hash, children }
    }

    pub fn get(&self, field: &str) -> Option<&Node> {
        self.children.iter().find(|child| child.field == field)
    }

    pub fn child(&self, kind: &str) -> Option<&Node> {
        self.children.iter().find(|child| child.kind == kind)
    }

    pub fn is_any(&self, kinds: &[&str]) -> bool {
        kinds.contains(&self.kind)
    }

    /// Keywords and punctuation, which the grammars name after their own text.
    pub fn is_symbol(&self) -> bool {
        self.kind == self.text && !self.is_literal() && !self.is_name()
    }

    pub fn operands(&self) -> impl DoubleEndedIterator<Item = &Node> {
        self.children.iter().filter(|child| !child.is_symbol())
    }

    pub fn is_name(&self) -> bool {
        self.children.is_empty() && self.kind.contains("identifier")
    }

    pub fn is_literal(&self) -> bool {
        self.children.is_empty() && self.is_any(&["text", "number", "constant"])
    }

    /// This node and all below it, in source order.
    pub fn walk(&self) -> impl Iterator<Item = &Node> {
        let mut stack = vec![self];
        std::iter::from_fn(move || {
            let node = stack.pop()?;
            stack.extend(node.children.iter().rev());
            Some(node)
        })
    }

    pub fn leaves(&self) -> impl Iterator<Item = &Node> {
        self.walk().filter(|node| node.children.is_empty())
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.walk().filter(|node| node.is_name()).map(|node| node.text.as_str())
    }

    pub fn literals(&self) -> impl Iterator<Item = &Node> {
        self.walk().filter(|node| node.is_literal())
    }

    /// The tokens run together, such as `os.path.join`.
    pub fn spelling(&self) -> String {
        self.leaves().map(|leaf| leaf.text.as_str()).collect()
    }

    /// A copy in which `replace` has had its say on each node, from the top down.
    pub fn rewritten(&self, replace: &impl Fn(&Node) -> Option<Node>) -> Node {
        let node = match replace(self) {
            Some(node) => node,
            None if self.children.is_empty() => self.clone(),
            None => {
                let children = self.children.iter().map(|child| child.rewritten(replace)).collect();
                Node::branch(self.kind, children, self.line, self.end_line)
            }
        };
        Node { field: self.field, ..node }
    }
}

/// A comment or a docstring.
#[derive(Debug)]
pub struct Remark {
    pub line: u32,
    pub text: String,
}

pub struct Parsed {
    pub language: Language,
    pub root: Node,
    pub remarks: Vec<Remark>,
    pub is_malformed: bool,
}

pub fn parse(path: &str, text: &str) -> Option<Parsed> {
    let (language, grammar) = grammar(path)?;
    let mut parser = Parser::new();
    parser.set_language(grammar).ok()?;
    let tree = parser.parse(text, None)?;
    let mut builder = Builder { language, grammar, text, remarks: vec![] };
    let children = builder.children(&mut tree.walk(), 0);
    let root = Node::branch("block", children, 1, tree.root_node().end_position().row as u32 + 1);
    Some(Parsed { language, root, remarks: builder.remarks, is_malformed: tree.root_node().has_error() })
}

struct Builder<'a> {
    language: Language,
    grammar: &'static tree_sitter::Language,
    text: &'a str,
    remarks: Vec<Remark>,
}

impl Builder<'_> {
    fn children(&mut self, cursor: &mut TreeCursor, depth: usize) -> Vec<Node> {
        let parent = cursor.node().kind();
        // Nothing gives structure to a macro's arguments or to broken code but their punctuation.
        let unstructured = matches!(parent, "token_tree" | "ERROR" | "subscript");
        let mut children: Vec<Node> = vec![];
        let mut in_expected_output = false;
        let mut more = cursor.goto_first_child();
        let entered = more;
        while more {
            let raw = cursor.node();
            let token = self.text.get(raw.byte_range()).unwrap_or_default();
            let line = raw.start_position().row as u32 + 1;
            if raw.kind().ends_with("comment") {
                in_expected_output |=
                    ["// Output:", "// Unordered output:"].iter().any(|o| token.starts_with(o));
                if self.language == Language::Go && (in_expected_output || token.starts_with("//go:")) {
                    children.push(Node::leaf("directive", token.trim(), line));
                }
                self.remarks.push(Remark { line, text: token.to_owned() });
            } else if self.is_docstring(raw) {
                self.remarks.push(Remark { line, text: token.to_owned() });
            } else if raw.is_named() || unstructured || !matches!(token.trim(), "" | "," | ";" | "(" | ")") {
                let field = cursor.field_id().and_then(|id| self.grammar.field_name_for_id(id.get()));
                let node = self.node(cursor, token, depth + 1);
                adopt(&mut children, Node { field: field.unwrap_or_default(), ..node }, parent);
            }
            more = cursor.goto_next_sibling();
        }
        if entered {
            cursor.goto_parent();
        }
        if let [.., comma, _] = &children[..]
            && parent == "token_tree"
            && comma.kind == ","
        {
            children.remove(children.len() - 2);
        }
        children
    }

    fn is_docstring(&self, raw: tree_sitter::Node) -> bool {
        self.language == Language::Python
            && raw.kind() == "expression_statement"
            && raw.child_count() == 1
            && raw.child(0).is_some_and(|child| child.kind() == "string")
    }

    fn node(&mut self, cursor: &mut TreeCursor, token: &str, depth: usize) -> Node {
        let raw = cursor.node();
        let kind = self.grammar.node_kind_for_id(raw.kind_id()).unwrap_or("ERROR");
        let (line, end_line) = (raw.start_position().row as u32 + 1, raw.end_position().row as u32 + 1);
        let leaf = |kind, text: String| Node { end_line, ..Node::leaf(kind, text, line) };
        if raw.is_named() {
            let interpolates = || {
                raw.named_children(&mut raw.walk())
                    .any(|child| matches!(child.kind(), "interpolation" | "template_substitution"))
            };
            match kind {
                "string" | "template_string" if interpolates() => return leaf("template", unquote(token)),
                "string" | "template_string" | "char_literal" | "rune_literal" | "character_literal" => {
                    return leaf("text", unquote(token));
                }
                _ if kind.ends_with("string_literal") => return leaf("text", unquote(token)),
                "true" | "false" | "none" | "null" | "nil" | "undefined" | "boolean_literal"
                | "null_literal" => {
                    return leaf("constant", token.to_lowercase());
                }
                _ if is_number(kind) => return leaf("number", self.number(token)),
                _ => {}
            }
        }
        if raw.child_count() == 0 || depth > MAX_DEPTH {
            return leaf(kind, token.split_whitespace().collect());
        }
        let mut children = self.children(cursor, depth);
        match kind {
            "parenthesized_expression" if children.len() == 1 => children.remove(0),
            // TypeScript's casts are gone by the time the code runs.
            "as_expression" | "satisfies_expression" | "non_null_expression" if !children.is_empty() => {
                children.remove(0)
            }
            "concatenated_string" if children.iter().all(Node::is_literal) => {
                leaf("text", children.iter().map(|part| part.text.as_str()).collect())
            }
            "expression_list" if self.language == Language::Python => {
                Node::branch("tuple", children, line, end_line)
            }
            "pattern_list" => Node::branch("tuple_pattern", children, line, end_line),
            "block" | "statement_block" | "constructor_body" => {
                children.retain(|child| !child.is_any(&["{", "}"]));
                Node::branch("block", children, line, end_line)
            }
            _ => Node::branch(kind, children, line, end_line),
        }
    }

    fn number(&self, token: &str) -> String {
        let digits = token.to_lowercase().replace('_', "");
        match digits.parse::<f64>() {
            Ok(value) if digits.len() < 16 && self.language == Language::JavaScript => value.to_string(),
            Ok(value) if digits.len() < 16 && digits.contains(['.', 'e']) => format!("{value:?}"),
            _ => digits,
        }
    }
}

/// Adds a child, choosing one form where formatters disagree.
fn adopt(children: &mut Vec<Node>, mut node: Node, parent: &str) {
    let field = node.field;
    match (parent, field, node.kind) {
        (_, _, "statement_list") => return children.append(&mut node.children),
        (_, _, "empty_statement" | "line_continuation") | ("variable_declarator", _, "type_annotation") => {
            return;
        }
        ("arrow_function", "parameter", _) => {
            let (line, end_line) = (node.line, node.end_line);
            node =
                Node { field: "parameters", ..Node::branch("formal_parameters", vec![node], line, end_line) };
        }
        ("formal_parameters", _, "required_parameter") if node.children.len() == 1 => {
            node = node.children.remove(0);
        }
        ("pair", "key", "property_identifier") => {
            node = Node { field, ..Node::leaf("text", node.text, node.line) };
        }
        ("match_arm", "value", "block") | ("closure_expression", "body", "block")
            if node.children.len() == 1 && !node.children[0].kind.ends_with("_statement") =>
        {
            node = Node { field, ..node.children.remove(0) };
        }
        _ => {}
    }
    children.push(node);
}

fn is_number(kind: &str) -> bool {
    matches!(kind, "integer" | "float" | "number" | "int_literal" | "float_literal")
        || kind.ends_with("integer_literal")
        || kind.ends_with("floating_point_literal")
}

/// A string's content, whichever quotes it is written in.
fn unquote(token: &str) -> String {
    let Some(start) = token.find(['"', '\'', '`']) else { return token.to_owned() };
    let (prefix, quoted) = token.split_at(start);
    let quoted = quoted.trim_end_matches('#');
    let tripled = quoted.len() >= 6 && (quoted.starts_with("\"\"\"") || quoted.starts_with("'''"));
    let width = if tripled { 3 } else { 1 };
    let content = quoted.get(width..quoted.len().saturating_sub(width)).unwrap_or_default();
    let bytes = if prefix.contains(['b', 'B']) { "b:" } else { "" };
    format!("{bytes}{}", content.replace("\\\"", "\"").replace("\\'", "'"))
}
