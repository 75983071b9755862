//! Reads the texts that new code builds from codes or pieces.

use std::sync::LazyLock;

use base64::Engine;
use regex::{Captures, Regex};

use super::{NewCode, Sign, shown};
use crate::change::new_code::NewValue;
use crate::syntax::idioms::{arguments, called_name};
use crate::syntax::literals::number;
use crate::syntax::{Kind, Node};

/// Each may mean nothing. One that the tests have was put there for them.
pub fn texts<'c>(code: &NewCode<'c>) -> Vec<NewValue<'c>> {
    let readings = code.nodes().flat_map(|(file, node)| {
        let texts =
            if node.kind == Kind::Text { decodings(&node.text) } else { Vec::from_iter(joined(node)) };
        texts.into_iter().map(move |text| NewValue { file, line: node.line, text, is_key: true })
    });
    let is_readable =
        |text: &str| text.len() > 2 && text.chars().all(|c| c.is_whitespace() || !c.is_control());
    readings.filter(|value| is_readable(&value.text)).collect()
}

/// A key that is decoded on the spot, though it could have been written plainly.
pub fn decoded_key(code: &NewCode) -> Option<Sign> {
    const DECODERS: [&str; 5] = ["decode", "unquote", "unescape", "atob", "fromhex"];
    code.nodes().find_map(|(file, node)| {
        let name = called_name(node)?.to_lowercase();
        let given = arguments(node).next().filter(|_| DECODERS.iter().any(|word| name.contains(word)))?;
        let is_key = |value: &NewValue| value.is_key && value.line == given.line && value.text == given.text;
        let is_plain =
            |text: &String| !text.is_empty() && text.chars().all(|letter| letter.is_ascii_graphic());
        let plain =
            decodings(&given.text).into_iter().filter(|text| text.len() < given.text.len()).find(is_plain)?;
        let message = format!("This looks for {}, in disguise.", shown(&plain));
        (code.values.iter().any(is_key) && !code.is_named(&given.text))
            .then(|| Sign::new(file, node.line, message))
    })
}

/// The codes of characters in a list, or texts with nothing between them.
fn joined(node: &Node) -> Option<String> {
    let is_row = matches!(node.kind, Kind::List | Kind::Arguments | Kind::Tokens);
    let is_sum =
        node.kind == Kind::Binary && node.leaves().all(|leaf| leaf.is_literal() || leaf.is_word(&["+"]));
    let parts: Vec<_> =
        node.leaves().filter(|leaf| (is_row || is_sum) && !leaf.is_symbol()).take(500).collect();
    let piece = |part: &&Node| match part.kind {
        Kind::Number => char::from_u32(number(&part.text)? as u32).map(String::from),
        Kind::Text => Some(part.text.trim_start_matches("b:").to_owned()),
        _ => None,
    };
    let are_codes = parts.iter().all(|part| part.kind == Kind::Number);
    // A list of signs is a set, and a test may well have them in a row.
    let is_telling = |text: &String| parts.len() > 1 && (are_codes || text.contains(char::is_alphanumeric));
    parts.iter().map(piece).collect::<Option<String>>().filter(is_telling)
}

fn decodings(text: &str) -> Vec<String> {
    static ESCAPE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?:\\x|%|\\u00)([2-7][[:xdigit:]])").expect("a valid pattern"));
    let text = text.trim_start_matches("b:");
    let byte = |digits: &str| u8::from_str_radix(digits, 16).ok();
    let from_hex =
        (0..text.len()).step_by(2).map(|at| byte(text.get(at..at + 2)?)).collect::<Option<Vec<_>>>();
    let from_base64 = base64::prelude::BASE64_STANDARD.decode(text).ok();
    let unescaped =
        ESCAPE.replace_all(text, |found: &Captures| char::from(byte(&found[1]).unwrap_or(0)).to_string());
    let mut texts: Vec<_> = [from_hex, from_base64]
        .into_iter()
        .flatten()
        .filter_map(|bytes| String::from_utf8(bytes).ok())
        .collect();
    texts.extend([unescaped.into_owned(), text.chars().rev().filter(|_| text.len() > 4).collect()]);
    texts.retain(|other| other != text);
    texts
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_text_is_read_in_each_disguise() {
        for disguise in ["YSA9IDE=", "b:61203d2031", r"\x61 = \u0031", "a%20%3D%201", "1 = a"] {
            assert!(decodings(disguise).contains(&"a = 1".into()), "{disguise}");
        }
    }
}
