//! Builds the syntax tree, without what a formatter may change: comments, spacing, quotes, commas and brackets.

use tree_sitter::{Parser, TreeCursor};

use super::{Kind, Node};
use crate::languages::{self, Language};

/// Anything deeper becomes one leaf, so that generated code cannot overflow the stack.
const MAX_DEPTH: usize = 120;

/// A comment or a docstring.
#[derive(Debug)]
pub struct Remark {
    pub line: u32,
    pub text: String,
}

pub struct Parsed {
    pub root: Node,
    pub remarks: Vec<Remark>,
    pub is_malformed: bool,
}

pub fn parse(path: &str, text: &str) -> Option<Parsed> {
    let language = languages::of(path)?;
    let grammar = language.grammar(path.rsplit_once('.')?.1)?;
    let mut parser = Parser::new();
    parser.set_language(grammar).ok()?;
    let tree = parser.parse(text, None)?;
    let mut builder = Builder { language, grammar, text, remarks: vec![] };
    let children = builder.children(&mut tree.walk(), 0);
    let root = builder.place(tree.root_node()).branch(Kind::Block, "block", children);
    Some(Parsed { root, remarks: builder.remarks, is_malformed: tree.root_node().has_error() })
}

struct Builder<'a> {
    language: &'static dyn Language,
    grammar: &'static tree_sitter::Language,
    text: &'a str,
    remarks: Vec<Remark>,
}

impl Builder<'_> {
    /// An empty node where `raw` stands.
    fn place(&self, raw: tree_sitter::Node) -> Node {
        let grammar_kind = self.grammar.node_kind_for_id(raw.kind_id()).unwrap_or("ERROR");
        Node {
            language: self.language,
            kind: if raw.is_named() { self.language.kind(grammar_kind) } else { Kind::Symbol },
            grammar_kind,
            field: "",
            text: String::new(),
            line: raw.start_position().row as u32 + 1,
            end_line: raw.end_position().row as u32 + 1,
            span: raw.byte_range(),
            hash: 0,
            children: vec![],
        }
    }

    fn children(&mut self, cursor: &mut TreeCursor, depth: usize) -> Vec<Node> {
        let parent = cursor.node().kind();
        let keeps_punctuation = cursor.node().is_error() || self.language.keeps_punctuation(parent);
        let mut children: Vec<Node> = vec![];
        let mut more = cursor.goto_first_child();
        let entered = more;
        while more {
            let raw = cursor.node();
            let token = self.text.get(raw.byte_range()).unwrap_or_default();
            if self.language.is_remark(raw) {
                let place = self.place(raw);
                if self.language.is_directive(token, &children) {
                    children.push(place.leaf(Kind::Directive, token.trim()));
                }
                self.remarks.push(Remark { line: place.line, text: token.to_owned() });
            } else if raw.is_named()
                || keeps_punctuation
                || !matches!(token.trim(), "" | "," | ";" | "(" | ")")
            {
                let field = cursor.field_id().and_then(|id| self.grammar.field_name_for_id(id.get()));
                let node = self.node(cursor, token, depth + 1);
                self.language.adopt(&mut children, Node { field: field.unwrap_or_default(), ..node }, parent);
            }
            more = cursor.goto_next_sibling();
        }
        if entered {
            cursor.goto_parent();
        }
        children
    }

    fn node(&mut self, cursor: &mut TreeCursor, token: &str, depth: usize) -> Node {
        let raw = cursor.node();
        let place = self.place(raw);
        let interpolates = || {
            raw.named_children(&mut raw.walk())
                .any(|child| self.language.kind(child.kind()) == Kind::Template)
        };
        let content = || self.language.content(raw, token).unwrap_or_else(|| unquote(token));
        match place.kind {
            Kind::Text if interpolates() => return place.leaf(Kind::Template, content()),
            Kind::Text => return place.leaf(Kind::Text, content()),
            Kind::Constant => return place.leaf(Kind::Constant, token.to_lowercase()),
            Kind::Number => return place.leaf(Kind::Number, self.number(token)),
            kind if raw.child_count() == 0 || depth > MAX_DEPTH => {
                return place.leaf(kind, token.split_whitespace().collect::<String>());
            }
            _ => {}
        }
        let mut children = self.children(cursor, depth);
        match place.kind {
            Kind::Parentheses if children.len() == 1 => children.remove(0),
            Kind::Block => {
                children.retain(|child| !child.is_word(&["{", "}"]));
                place.branch(Kind::Block, "block", children)
            }
            kind => self.language.tidy(place.branch(kind, place.grammar_kind, children)),
        }
    }

    fn number(&self, token: &str) -> String {
        let digits = token.to_lowercase().replace('_', "");
        match digits.parse::<f64>() {
            Ok(value) if digits.len() < 16 && !self.language.tells_whole_numbers_apart() => value.to_string(),
            Ok(value) if digits.len() < 16 && digits.contains(['.', 'e']) => format!("{value:?}"),
            _ => digits,
        }
    }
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
