//! Finds the frontmatter, and sets one field in it.

use std::ops::Range;
use std::rc::Rc;

use yaml_rust2::scanner::{Marker, TScalarStyle};

use super::render::scalar;
use super::yaml::{self, Node, Value};
use crate::error::{DocumentError, Unparsed};
use crate::text;

pub(super) struct Frontmatter<'a> {
    /// The YAML between the two `---` lines.
    yaml: &'a str,
    offset: usize,
    pub lines_before: usize,
    pub root: Rc<Node>,
    pub body_start: usize,
}

pub(crate) enum Field<'a> {
    /// YAML on one line, quoted where it needs to be.
    Inline(String),
    List(&'a [String]),
    Absent,
}

impl Field<'_> {
    /// Empty text takes the field out.
    pub fn text(text: &str) -> Self {
        if text.is_empty() { Self::Absent } else { Self::Inline(scalar(text)) }
    }

    fn inline(&self) -> String {
        match self {
            Self::Inline(yaml) => yaml.clone(),
            Self::List(items) => {
                format!("[{}]", items.iter().map(|i| scalar(i)).collect::<Vec<_>>().join(", "))
            }
            Self::Absent => String::new(),
        }
    }
}

/// Sets the field that `path` names, keeping comments, order, other keys and line endings.
pub(crate) fn set_field(document: &str, path: &[&str], field: &Field) -> Result<String, DocumentError> {
    let front = Frontmatter::find(document)?;
    if let Some(alias) = front.root.alias_into(path[0]) {
        let message =
            format!("a YAML alias repeats {}, and would change with it. Write its value out", path[0]);
        let line = front.lines_before + alias.start.line();
        return Err(DocumentError::new(Unparsed::InvalidYaml, line, message));
    }
    let mut edited = document.to_owned();
    for (range, text) in front.splices(&front.root, path, field).into_iter().rev() {
        edited.replace_range(front.offset + range.start..front.offset + range.end, &text);
    }
    Ok(edited)
}

type Splice = (Range<usize>, String);

impl<'a> Frontmatter<'a> {
    pub fn find(document: &'a str) -> Result<Self, DocumentError> {
        let missing = |line, message| DocumentError::new(Unparsed::MissingFrontmatter, line, message);
        let mut end = document.len() - text::without_bom(document).len();
        let mut lines =
            text::without_bom(document).split_inclusive('\n').enumerate().map(|(number, line)| {
                end += line.len();
                (number + 1, line.trim_end(), end - line.len()..end)
            });
        let Some((lines_before, "---", opening)) = lines.find(|(_, line, _)| !line.is_empty()) else {
            return Err(missing(
                1,
                "a task begins with frontmatter between two --- lines, which end with LF or CRLF",
            ));
        };
        let Some((_, _, closing)) = lines.find(|(_, line, _)| *line == "---") else {
            return Err(missing(lines_before, "the frontmatter has no closing --- line"));
        };
        let yaml = &document[opening.end..closing.start];
        // YAML counts a lone CR as a line, and editors do not, so no edit could find its place.
        if let Some(at) = yaml.lines().position(|line| line.contains('\r')) {
            let message = "a line ends with a lone CR. Save the file with LF or CRLF line endings";
            return Err(DocumentError::new(Unparsed::InvalidYaml, lines_before + at + 1, message));
        }
        let root = yaml::parse(yaml, lines_before)?;
        Ok(Self { yaml, offset: opening.end, lines_before, root, body_start: closing.end })
    }

    /// The replacements to make, first to last.
    fn splices(&self, map: &Node, path: &[&str], field: &Field) -> Vec<Splice> {
        let nested = path[1..].iter().rev().fold(field.inline(), |inner, key| format!("{{{key}: {inner}}}"));
        let entries = map.entries();
        let flow = self.is_flow(map);
        let Some(at) = map.position(path[0]) else {
            let (Some((first, _)), Some((key, value))) = (entries.first(), entries.last()) else {
                return vec![];
            };
            let end = self.entry_end(key, value);
            return match field {
                Field::Absent | Field::List([]) => vec![],
                _ if flow => vec![(end..end, format!(", {}: {nested}", path[0]))],
                _ => vec![self.line_after(end, &format!("{}{}: {nested}", self.indent(first), path[0]))],
            };
        };
        let (key, value) = &entries[at];
        let (start, end) = (self.at(key.start), self.entry_end(key, value));
        match (field, &value.value) {
            (_, Value::Map(inner)) if path.len() > 1 && !inner.is_empty() => {
                self.splices(value, &path[1..], field)
            }
            (Field::Absent, _) if !flow => vec![(self.lines(start, end), String::new())],
            (Field::Absent, _) => {
                let range = match (at.checked_sub(1), entries.get(at + 1)) {
                    (Some(before), _) => self.entry_end(&entries[before].0, &entries[before].1)..end,
                    (None, next) => start..next.map_or(end, |(key, _)| self.at(key.start)),
                };
                vec![(range, String::new())]
            }
            (Field::List(wanted), Value::List(items)) if !self.is_flow(value) => {
                self.list_splices(items, wanted)
            }
            _ => vec![(self.after_colon(key)..end, format!(" {nested}"))],
        }
    }

    /// Items that stay keep their lines, and so their comments.
    fn list_splices(&self, items: &[Rc<Node>], wanted: &[String]) -> Vec<Splice> {
        let lines = |item: &Node| self.lines(self.at(item.start), self.end(item));
        let dropped = items.iter().filter(|item| !wanted.iter().any(|text| item.text() == Some(text)));
        let mut splices: Vec<_> = dropped.map(|item| (lines(item), String::new())).collect();
        let Some(last) = items.last() else { return splices };
        let indent = self.indent(last);
        let added = wanted.iter().filter(|text| !items.iter().any(|item| item.text() == Some(text)));
        splices.extend(
            added.map(|text| self.line_after(self.end(last), &format!("{indent}- {}", scalar(text)))),
        );
        splices
    }

    /// That of the node's line, since an anchor, a tag or a dash may stand before the node itself.
    fn indent(&self, node: &Node) -> &str {
        let start = self.at(node.start);
        let line = &self.yaml[self.lines(start, start)];
        &line[..line.len() - line.trim_start().len()]
    }

    fn line_after(&self, offset: usize, line: &str) -> Splice {
        let lines = self.lines(offset, offset);
        (lines.end..lines.end, format!("{line}{}", text::line_ending(&self.yaml[lines])))
    }

    /// The whole lines that hold these two offsets.
    fn lines(&self, start: usize, end: usize) -> Range<usize> {
        let first = self.yaml[..start].rfind('\n').map_or(0, |at| at + 1);
        first..self.yaml[end..].find('\n').map_or(self.yaml.len(), |at| end + at + 1)
    }

    fn at(&self, marker: Marker) -> usize {
        let line: usize = self.yaml.split_inclusive('\n').take(marker.line() - 1).map(str::len).sum();
        line + self.yaml[line..].chars().take(marker.col()).map(char::len_utf8).sum::<usize>()
    }

    /// A block collection ends where the next token begins, and that is never a closing bracket.
    fn is_flow(&self, node: &Node) -> bool {
        self.yaml[self.at(node.start)..].starts_with(['{', '['])
            && self.yaml[self.at(node.close)..].starts_with(['}', ']'])
    }

    fn after_colon(&self, key: &Node) -> usize {
        let end = self.end(key);
        self.yaml[end..].find(':').map_or(end, |at| end + at + 1)
    }

    fn entry_end(&self, key: &Node, value: &Node) -> usize {
        match &value.value {
            Value::Scalar(text, TScalarStyle::Plain) if text.is_empty() => self.after_colon(key),
            Value::Scalar(text, TScalarStyle::Literal | TScalarStyle::Folded) => {
                // The parser points at the block's content, or past the block when that is blank.
                let header = self.lines(self.end(key), self.end(key));
                let header_end = header.start + self.yaml[header].trim_end().len();
                if text.trim().is_empty() { header_end } else { self.words_end(header_end, text) }
            }
            _ => self.end(value),
        }
    }

    fn end(&self, node: &Node) -> usize {
        let start = self.at(node.start);
        let rest = &self.yaml[start..];
        match &node.value {
            Value::Scalar(_, TScalarStyle::SingleQuoted | TScalarStyle::DoubleQuoted) => {
                start + quoted_length(rest)
            }
            Value::Scalar(text, _) => self.words_end(start, text),
            Value::Alias(_) => {
                start + rest.find([' ', '\t', '\r', '\n', ',', ']', '}']).unwrap_or(rest.len())
            }
            _ if self.is_flow(node) => self.at(node.close) + 1,
            Value::List(items) => items.last().map_or(start, |item| self.end(item)),
            Value::Map(entries) => entries.last().map_or(start, |(key, value)| self.entry_end(key, value)),
        }
    }

    /// Unquoted text differs from its source only in white space.
    fn words_end(&self, start: usize, text: &str) -> usize {
        text.split_whitespace()
            .fold(start, |at, word| self.yaml[at..].find(word).map_or(at, |i| at + i + word.len()))
    }
}

fn quoted_length(text: &str) -> usize {
    let mut characters = text.char_indices().peekable();
    let quote = characters.next().map(|(_, quote)| quote);
    while let Some((at, character)) = characters.next() {
        let escapes = match quote {
            Some('"') => character == '\\',
            _ => character == '\'' && characters.peek().is_some_and(|(_, next)| *next == '\''),
        };
        if escapes {
            characters.next();
        } else if Some(character) == quote {
            return at + 1;
        }
    }
    text.len()
}
