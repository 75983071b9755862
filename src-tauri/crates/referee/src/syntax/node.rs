//! A syntax tree that reads the same in every language.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;

use super::Kind;
use crate::languages::Language;

#[derive(Debug, Clone)]
pub struct Node {
    pub language: &'static dyn Language,
    pub kind: Kind,
    /// Only its own language reads this.
    pub grammar_kind: &'static str,
    /// The node's role in its parent, or empty.
    pub field: &'static str,
    /// A leaf's token. Empty for other nodes.
    pub text: String,
    pub line: u32,
    pub end_line: u32,
    /// Its bytes in the file.
    pub span: Range<usize>,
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
    /// A leaf in this node's place.
    pub fn leaf(&self, kind: Kind, text: impl Into<String>) -> Node {
        let grammar_kind = match kind {
            Kind::Text => "text",
            Kind::Template => "template",
            Kind::Number => "number",
            Kind::Constant => "constant",
            Kind::Other if self.kind != kind => "",
            _ => self.grammar_kind,
        };
        let (text, span) = (text.into(), self.span.clone());
        Node {
            kind,
            grammar_kind,
            hash: hash_of((grammar_kind, &text)),
            text,
            span,
            children: vec![],
            ..*self
        }
    }

    /// A branch in this node's place.
    pub fn branch(&self, kind: Kind, grammar_kind: &'static str, children: Vec<Node>) -> Node {
        let hash = children.iter().fold(hash_of(grammar_kind), |hash, child| hash_of((hash, child.hash)));
        Node { kind, grammar_kind, text: String::new(), span: self.span.clone(), hash, children, ..*self }
    }

    pub fn renamed(mut self, kind: Kind, grammar_kind: &'static str) -> Node {
        let children = std::mem::take(&mut self.children);
        self.branch(kind, grammar_kind, children)
    }

    /// Equal for two nodes of one construct, whatever they hold.
    pub fn form(&self) -> impl Hash + Eq + use<> {
        self.grammar_kind
    }

    pub fn get(&self, field: &str) -> Option<&Node> {
        self.children.iter().find(|child| child.field == field)
    }

    pub fn child(&self, kind: Kind) -> Option<&Node> {
        self.children.iter().find(|child| child.kind == kind)
    }

    pub fn child_word(&self, word: &str) -> Option<&Node> {
        self.children.iter().find(|child| child.is_word(&[word]))
    }

    /// Whether it is one of these keywords, operators or marks of punctuation.
    pub fn is_word(&self, words: &[&str]) -> bool {
        self.is_symbol() && words.contains(&self.text.as_str())
    }

    /// Whether it has one of these anywhere.
    pub fn has_word(&self, words: &[&str]) -> bool {
        self.leaves().any(|leaf| leaf.is_word(words))
    }

    /// Keywords and punctuation, which the grammars name after their own text.
    pub fn is_symbol(&self) -> bool {
        self.grammar_kind == self.text && !self.is_literal() && !self.is_name()
    }

    pub fn operands(&self) -> impl DoubleEndedIterator<Item = &Node> {
        self.children.iter().filter(|child| !child.is_symbol())
    }

    /// Its children, without these keywords and operators.
    pub fn parts_but<'a>(&'a self, words: &'a [&str]) -> impl Iterator<Item = &'a Node> {
        self.children.iter().filter(|child| !child.is_word(words))
    }

    pub fn is_name(&self) -> bool {
        self.children.is_empty() && self.kind == Kind::Name
    }

    pub fn is_literal(&self) -> bool {
        self.children.is_empty() && matches!(self.kind, Kind::Text | Kind::Number | Kind::Constant)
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
                self.branch(self.kind, self.grammar_kind, children)
            }
        };
        Node { field: self.field, ..node }
    }
}

/// A piece of a file's text, and what takes its place.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Splice {
    pub span: Range<usize>,
    pub text: String,
}

impl Splice {
    pub fn new(span: Range<usize>, text: impl Into<String>) -> Splice {
        Splice { span, text: text.into() }
    }
}

/// The part `span` of `text`, with the splices that lie in it. Of two that overlap, the outer one counts.
pub fn spliced(text: &str, span: Range<usize>, splices: &[Splice]) -> String {
    let mut sorted: Vec<_> = splices.iter().filter(|splice| splice.span.end <= span.end).collect();
    sorted.sort_by_key(|splice| (splice.span.start, usize::MAX - splice.span.end));
    let (mut result, mut done) = (String::new(), span.start);
    for splice in sorted {
        if splice.span.start >= done {
            result.extend([&text[done..splice.span.start], &splice.text]);
            done = splice.span.end;
        }
    }
    result + &text[done..span.end]
}
