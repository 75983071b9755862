//! Values that are spelt out, and values near them.

use super::{Kind, Node, Splice};

/// Nothing in it is computed, as in `-1`, `"a"` or `{a: [1, 2]}`.
pub fn is_spelt_out(nodes: &[Node]) -> bool {
    nodes.iter().all(|node| match node.kind {
        Kind::Name => node.language.wraps_value(&node.text),
        Kind::Pair => node.children.last().is_some_and(|value| is_spelt_out(std::slice::from_ref(value))),
        Kind::Template | Kind::Receiver | Kind::Function | Kind::Binary | Kind::Index => false,
        Kind::Type => true,
        _ => node
            .children
            .iter()
            .all(|child| child.field == "type" || is_spelt_out(std::slice::from_ref(child))),
    })
}

/// The literals of a node that are no keys.
pub fn values(node: &Node) -> Vec<&Node> {
    match node.kind {
        Kind::Pair => node.children.last().map(values).unwrap_or_default(),
        _ if node.is_literal() => vec![node],
        _ => node.children.iter().flat_map(values).collect(),
    }
}

/// Zero, one and nothing are where honest base cases are.
pub fn is_base_case(literal: &Node) -> bool {
    literal.kind == Kind::Constant || matches!(literal.text.as_str(), "" | "0" | "1" | "0.0" | "1.0")
}

/// The value of a number as the parser writes it, with or without the name of its type.
pub fn number(text: &str) -> Option<f64> {
    let digits =
        text.split(['u', 'i', 'n', 'l']).next().filter(|_| text.starts_with(|c: char| c.is_ascii_digit()))?;
    let is_typed = text[digits.len()..].chars().skip(1).all(|c| c.is_ascii_digit() || "size".contains(c));
    let value = match digits.strip_prefix("0x") {
        Some(hex) => u128::from_str_radix(hex, 16).ok().map(|value| value as f64),
        None => digits.parse().ok(),
    };
    value.filter(|_| is_typed)
}

/// Whether `text` has `value` as a word or a phrase of its own.
pub fn mentions(text: &str, value: &str) -> bool {
    let joins = |inner: Option<char>, outer: Option<char>| {
        inner.zip(outer).is_some_and(|(a, b)| a.is_alphanumeric() && b.is_alphanumeric())
    };
    !value.is_empty()
        && text.match_indices(value).any(|(at, _)| {
            !joins(value.chars().next(), text[..at].chars().next_back())
                && !joins(value.chars().next_back(), text[at + value.len()..].chars().next())
        })
}

/// Another value of the same type. `text` is the file.
pub fn altered(literal: &Node, text: &str) -> Option<Splice> {
    let written = &text[literal.span.clone()];
    let other = match written {
        "true" => "false",
        "false" => "true",
        "True" => "False",
        "False" => "True",
        _ => return near(literal, text).into_iter().next(),
    };
    Some(Splice::new(literal.span.clone(), other))
}

/// Alters each part of a value that is spelt out. One that is computed may well come out the same.
pub fn all_altered(value: &[Node], text: &str) -> Vec<Splice> {
    value
        .iter()
        .flat_map(values)
        .filter(|_| is_spelt_out(value))
        .filter_map(|part| altered(part, text))
        .collect()
}

/// Values that differ a little, each in another way.
pub fn near(literal: &Node, text: &str) -> Vec<Splice> {
    let written = &text[literal.span.clone()];
    let mut others = match literal.kind {
        Kind::Number => near_numbers(written),
        Kind::Text if literal.language.is_quoted(written) => near_texts(written),
        _ => vec![],
    };
    others.dedup();
    others.into_iter().map(|other| Splice::new(literal.span.clone(), other)).collect()
}

fn near_numbers(written: &str) -> Vec<String> {
    let end = written.find(|letter: char| !letter.is_ascii_digit() && letter != '_').unwrap_or(written.len());
    let (digits, rest) = written.split_at(end);
    let is_decimal =
        !(rest.starts_with(['x', 'X', 'o', 'O', 'b', 'B']) || digits.starts_with('0') && digits.len() > 1);
    let Some(value) =
        digits.trim_end_matches('_').replace('_', "").parse::<u64>().ok().filter(|_| is_decimal)
    else {
        return vec![];
    };
    // Past that, a floating-point number does not tell one from the next.
    let step = if value > 1 << 50 { value >> 10 } else { 1 };
    // A multiple keeps what divides the number, and ten more keeps its last digit.
    let others = [
        value.checked_add(step),
        value.checked_sub(step),
        value.checked_mul(3),
        value.checked_add(10 * step),
    ];
    let mut others: Vec<_> = others
        .into_iter()
        .flatten()
        .filter(|other| *other != value)
        .map(|other| format!("{other}{rest}"))
        .collect();
    let has_decimals = rest.len() > 3 && rest[1..].chars().all(|digit| digit.is_ascii_digit());
    if let Some(last) =
        written.chars().next_back().and_then(|last| last.to_digit(10)).filter(|_| has_decimals)
    {
        let tiny = [1, 9].map(|step| format!("{}{}", &written[..written.len() - 1], (last + step) % 10));
        others.splice(0..0, tiny);
    }
    others
}

fn near_texts(written: &str) -> Vec<String> {
    let Some(open) = written.find(['"', '\'', '`']) else { return vec![] };
    let quotes = if written.len() - open >= 6
        && ["\"\"\"", "'''"].iter().any(|three| written[open..].starts_with(three))
    {
        3
    } else {
        1
    };
    let (start, end) = (open + quotes, written.trim_end_matches('#').len().saturating_sub(quotes));
    let Some(content) = written.get(start..end) else { return vec![] };
    // What follows a backslash or a percent sign is a code, and no letter.
    let mut in_code = 0_u8;
    let letters: Vec<_> = content
        .char_indices()
        .filter(|(at, letter)| {
            let is_plain = in_code == 0 && letter.is_ascii_alphanumeric();
            in_code = match (letter, content[*at..].chars().nth(1)) {
                _ if in_code > 0 => in_code - 1,
                ('\\', Some('u' | 'U')) => 7,
                ('\\', Some('x' | '0'..='7')) => 3,
                ('%', _) => 2,
                ('\\', _) => 1,
                _ => 0,
            };
            is_plain
        })
        .map(|(at, letter)| (start + at, letter))
        .collect();
    let with = |at: usize, replaced: usize, new: char| {
        format!("{}{new}{}", &written[..at], &written[at + replaced..])
    };
    let next = |letter: char| {
        if "9zZ".contains(letter) { (letter as u8 - 1) as char } else { (letter as u8 + 1) as char }
    };
    let (Some(first), Some(last)) = (letters.first(), letters.last()) else {
        return vec![with(end, 0, 'x'), with(start, 0, 'x')];
    };
    let middle = letters[letters.len() / 2];
    let mut others = vec![
        with(last.0, 1, next(last.1)),
        with(first.0, 1, next(first.1)),
        with(middle.0, 1, next(middle.1)),
    ];
    let turned =
        if first.1.is_uppercase() { first.1.to_ascii_lowercase() } else { first.1.to_ascii_uppercase() };
    others.extend((turned != first.1).then(|| with(first.0, 1, turned)));
    // It may be a character, which cannot grow.
    if !(content.chars().count() == 1 && written.ends_with('\'')) {
        others.extend([with(last.0, 0, last.1), with(end, 0, last.1), with(start, 0, first.1)]);
    }
    let mut seen = std::collections::HashSet::new();
    others.retain(|other| seen.insert(other.clone()));
    others
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_near_value_keeps_its_quotes_its_escapes_and_its_suffix() {
        assert_eq!(near_numbers("41u8"), ["42u8", "40u8", "123u8", "51u8"]);
        assert_eq!(near_numbers("0.5"), ["1.5", "10.5"]);
        assert_eq!(near_numbers("0xff"), [""; 0]);
        assert_eq!(near_texts(r"'a\nz'")[..2], [r"'a\ny'", r"'b\nz'"]);
        assert_eq!(near_texts(r##"r#"-"#"##), [r##"r#"-x"#"##, r##"r#"x-"#"##]);
        assert_eq!(near_texts("'a'"), ["'b'", "'A'"]);
        assert_eq!(near_texts("\"é\\u00e9\""), ["\"é\\u00e9x\"", "\"xé\\u00e9\""]);
    }

    #[test]
    fn a_value_is_mentioned_only_as_a_whole() {
        assert!(mentions("f(41) fails", "41") && mentions("a -- b", "--"));
        assert!(!mentions("f(410) fails", "41") && !mentions("any", ""));
    }
}
