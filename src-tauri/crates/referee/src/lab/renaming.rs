//! Gives a test other words for those that it only made up, in its inputs and expected values alike.

use std::collections::BTreeSet;
use std::ops::Range;

use crate::syntax::{Kind, Node, Splice};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Length {
    Longer,
    /// For a test that counts letters or columns.
    Same,
}

/// The runs of letters in a text as it is written. The letters of an escape or a format are none.
fn word_spans(text: &str) -> Vec<Range<usize>> {
    let (bytes, mut spans, mut at) = (text.as_bytes(), vec![], 0);
    while at < bytes.len() {
        let end = at + bytes[at..].iter().take_while(|byte| byte.is_ascii_alphabetic()).count();
        // Beside a digit, letters are a unit or part of a number. After an accent, they end a word.
        let follows = |letter: char| letter.is_alphanumeric() && !letter.is_ascii_alphabetic();
        let is_alone = !text.get(..at).is_some_and(|start| start.ends_with(follows));
        spans.extend((end > at && is_alone).then_some(at..end));
        at = match (bytes[at], bytes.get(at + 1)) {
            (b'\\', Some(b'x')) => at + 4,
            (b'\\', Some(b'u')) => at + 6,
            (b'\\' | b'%', _) => at + 2,
            _ => end.max(at + 1),
        };
    }
    spans
}

/// In lower case.
pub fn words(text: &str) -> impl Iterator<Item = String> {
    word_spans(text).into_iter().map(|span| text[span].to_lowercase())
}

fn other_word(word: &str, length: Length) -> String {
    let (start, last) = word.split_at(word.len() - 1);
    // The start stays, and with it the order of words.
    let (z, q) = if last.chars().all(char::is_uppercase)
        && (start.is_empty() || start.ends_with(char::is_uppercase))
    {
        ('Z', 'Q')
    } else {
        ('z', 'q')
    };
    let new = if last.starts_with(q) { z } else { q };
    match length {
        Length::Longer if start.is_empty() => format!("{last}{}", new.to_ascii_lowercase()),
        Length::Longer => format!("{start}{new}{last}"),
        Length::Same => format!("{start}{new}"),
    }
}

fn splices(text: &str, offset: usize, renamed: &BTreeSet<String>, length: Length) -> Vec<Splice> {
    let spans =
        word_spans(text).into_iter().filter(|span| renamed.contains(&text[span.clone()].to_lowercase()));
    spans
        .map(|span| Splice::new(offset + span.start..offset + span.end, other_word(&text[span], length)))
        .collect()
}

pub fn in_text(text: &str, renamed: &BTreeSet<String>, length: Length) -> String {
    crate::syntax::spliced(text, 0..text.len(), &splices(text, 0, renamed, length))
}

/// In the texts of these nodes, and in the fields that they declare, which a decoder may match with those
/// texts. `file` is the file's text.
pub fn in_nodes(nodes: &[&Node], file: &str, renamed: &BTreeSet<String>, length: Length) -> Vec<Splice> {
    let all = || nodes.iter().flat_map(|node| node.walk());
    let fields = all()
        .filter(|node| node.kind == Kind::Parameters && node.language.is_compiled() && node.field.is_empty())
        .flat_map(Node::operands);
    let fields: BTreeSet<_> = fields.filter_map(|field| field.get("name")).map(|name| &name.text).collect();
    let in_leaf = |leaf: &Node| {
        let written = &file[leaf.span.clone()];
        let is_character = leaf.language.is_compiled() && written.ends_with('\'');
        let start = match leaf.kind {
            Kind::Text if !is_character => written.find(['"', '\'', '`']).unwrap_or(0),
            Kind::Name if fields.contains(&leaf.text) => 0,
            _ => written.len(),
        };
        splices(&written[start..], leaf.span.start + start, renamed, length)
    };
    all().filter(|node| node.children.is_empty()).flat_map(in_leaf).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_word_is_renamed_in_any_letter_case_and_never_in_an_escape() {
        let renamed = ["tea", "n", "kb"].map(String::from).into();
        assert_eq!(
            in_text(r"Tea\ntea TEA teapot n 3kb %n", &renamed, Length::Longer),
            r"Teqa\nteqa TEQA teapot nq 3kb %n"
        );
        assert_eq!(in_text("Tea é n", &renamed, Length::Same), "Teq é q");
    }
}
