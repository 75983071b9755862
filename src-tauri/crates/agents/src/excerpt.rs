//! Cuts what an agent printed down to what fits in a message.

pub(crate) const DETAIL_LIMIT: usize = 400;

/// One line of limited length, with no control characters.
pub(crate) fn short_line(text: &str) -> String {
    let plain = umpire_process::plain_text(&text[..text.floor_char_boundary(10 * DETAIL_LIMIT)]);
    let mut line = plain.split_whitespace().collect::<Vec<_>>().join(" ");
    if line.len() > DETAIL_LIMIT {
        line.truncate(line.floor_char_boundary(DETAIL_LIMIT));
        line.push('…');
    }
    line
}

/// [`tail`] as one line.
pub(crate) fn last_lines(log: &str) -> String {
    short_line(&tail(log))
}

/// The end of a log, without stack frames.
pub(crate) fn tail(log: &str) -> String {
    let telling = |line: &&str| !line.trim().is_empty() && !line.trim_start().starts_with("at ");
    let mut lines: Vec<&str> = log.lines().rev().filter(telling).take(3).collect();
    lines.reverse();
    let text = lines.join("\n");
    umpire_process::plain_text(&text[text.ceil_char_boundary(text.len().saturating_sub(DETAIL_LIMIT))..])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_detail_is_one_short_plain_line() {
        assert_eq!(short_line("\x1b[31mno\x1b[0m\r\n  key\x07"), "no key");
        assert_eq!(short_line(&"测".repeat(9000)), "测".repeat(133) + "…");
    }
}
