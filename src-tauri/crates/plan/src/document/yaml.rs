//! YAML as a tree that remembers where each value stood and exactly how it was spelled, so that
//! `id: 1.10` stays text and one value can be replaced in place.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;
use std::str::Chars;

use yaml_rust2::parser::{Event, Parser};
use yaml_rust2::scanner::{Marker, TScalarStyle};

use crate::error::{DocumentError, Unparsed};

const MAX_DEPTH: usize = 32;

pub(super) struct Node {
    pub value: Value,
    pub start: Marker,
    /// The closing bracket of a `[...]` or `{...}`.
    pub close: Marker,
}

pub(super) enum Value {
    Scalar(String, TScalarStyle),
    List(Vec<Rc<Node>>),
    Map(Vec<(Rc<Node>, Rc<Node>)>),
    Alias(Rc<Node>),
}

impl Node {
    pub fn resolved(&self) -> &Value {
        if let Value::Alias(node) = &self.value { &node.value } else { &self.value }
    }

    pub fn text(&self) -> Option<&str> {
        if let Value::Scalar(text, _) = self.resolved() { Some(text) } else { None }
    }

    pub fn is_null(&self) -> bool {
        let Value::Scalar(text, TScalarStyle::Plain) = self.resolved() else { return false };
        matches!(text.as_str(), "" | "~") || text.eq_ignore_ascii_case("null")
    }

    pub fn entries(&self) -> &[(Rc<Node>, Rc<Node>)] {
        if let Value::Map(entries) = self.resolved() { entries } else { &[] }
    }

    pub fn position(&self, name: &str) -> Option<usize> {
        self.entries()
            .iter()
            .position(|(key, _)| key.text().is_some_and(|key| key.eq_ignore_ascii_case(name)))
    }

    /// The key's value, unless it is absent or null.
    pub fn get(&self, name: &str) -> Option<&Node> {
        self.position(name).map(|at| &*self.entries()[at].1).filter(|value| !value.is_null())
    }

    /// This node and all that is written inside it. Aliases are not followed.
    fn descendants(&self) -> Vec<&Node> {
        let children: Vec<&Rc<Node>> = match &self.value {
            Value::List(items) => items.iter().collect(),
            Value::Map(entries) => entries.iter().flat_map(|(key, value)| [key, value]).collect(),
            Value::Scalar(..) | Value::Alias(_) => Vec::new(),
        };
        std::iter::once(self).chain(children.into_iter().flat_map(|child| child.descendants())).collect()
    }

    /// The first alias that repeats any part of the key's entry.
    pub fn alias_into(&self, name: &str) -> Option<&Node> {
        let (key, value) = &self.entries()[self.position(name)?];
        let parts: HashSet<_> =
            [key, value].into_iter().flat_map(|node| node.descendants()).map(std::ptr::from_ref).collect();
        self.descendants()
            .into_iter()
            .find(|node| matches!(&node.value, Value::Alias(named) if parts.contains(&Rc::as_ptr(named))))
    }
}

/// `lines_before` turns a line of the YAML into a line of its file.
pub(super) fn parse(yaml: &str, lines_before: usize) -> Result<Rc<Node>, DocumentError> {
    let mut reader = Reader { parser: Parser::new_from_str(yaml), anchors: HashMap::new(), lines_before };
    loop {
        let (event, at) = reader.next()?;
        if !matches!(event, Event::StreamStart | Event::DocumentStart) {
            let root = reader.node(event, at, 0)?;
            // Reading on finds stray text after the last value.
            while reader.next()?.0 != Event::StreamEnd {}
            return Ok(root);
        }
    }
}

struct Reader<'a> {
    parser: Parser<Chars<'a>>,
    anchors: HashMap<usize, Rc<Node>>,
    lines_before: usize,
}

impl Reader<'_> {
    fn error(&self, at: Marker, message: &str) -> DocumentError {
        let message = format!("the frontmatter is not valid YAML: {message}");
        DocumentError::new(Unparsed::InvalidYaml, self.lines_before + at.line(), message)
    }

    fn next(&mut self) -> Result<(Event, Marker), DocumentError> {
        self.parser.next_token().map_err(|error| self.error(*error.marker(), error.info()))
    }

    fn node(&mut self, event: Event, start: Marker, depth: usize) -> Result<Rc<Node>, DocumentError> {
        if depth > MAX_DEPTH {
            return Err(self.error(start, &format!("it is nested more than {MAX_DEPTH} deep")));
        }
        let (value, anchor, close) = match event {
            Event::Scalar(text, style, anchor, _) => (Value::Scalar(text, style), anchor, start),
            Event::Alias(anchor) => {
                let node =
                    self.anchors.get(&anchor).ok_or_else(|| self.error(start, "an alias names itself"))?;
                (Value::Alias(node.clone()), 0, start)
            }
            Event::SequenceStart(anchor, _) => {
                let (items, close) = self.children(depth)?;
                (Value::List(items), anchor, close)
            }
            Event::MappingStart(anchor, _) => {
                let (items, close) = self.children(depth)?;
                let entries: Vec<_> =
                    items.chunks_exact(2).map(|pair| (pair[0].clone(), pair[1].clone())).collect();
                self.refuse_repeats(&entries)?;
                (Value::Map(entries), anchor, close)
            }
            _ => return Err(self.error(start, "it is empty")),
        };
        let node = Rc::new(Node { value, start, close });
        if anchor != 0 {
            self.anchors.insert(anchor, node.clone());
        }
        Ok(node)
    }

    fn children(&mut self, depth: usize) -> Result<(Vec<Rc<Node>>, Marker), DocumentError> {
        let mut items = Vec::new();
        loop {
            match self.next()? {
                (Event::SequenceEnd | Event::MappingEnd, close) => return Ok((items, close)),
                (event, at) => items.push(self.node(event, at, depth + 1)?),
            }
        }
    }

    /// Two `status` lines, as a merge can leave them, have no right reading.
    fn refuse_repeats(&self, entries: &[(Rc<Node>, Rc<Node>)]) -> Result<(), DocumentError> {
        let mut keys: Vec<_> = entries.iter().filter_map(|(key, _)| Some((key.text()?, key.start))).collect();
        keys.sort_by_key(|(key, _)| *key);
        match keys.windows(2).find(|pair| pair[0].0 == pair[1].0) {
            Some(pair) => Err(self.error(pair[1].1, &format!("\"{}\" is given twice", pair[1].0))),
            None => Ok(()),
        }
    }
}
