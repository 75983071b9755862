//! Cuts an agent's output into protocol messages, one a line.

use std::collections::HashMap;

use serde::de::IgnoredAny;
use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncReadExt};

use crate::excerpt::short_line;

/// The longest protocol line, in bytes. An edit carries its file twice, and an image is base64.
pub const LINE_LIMIT: usize = 32 << 20;

/// One line of an agent's output.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Line {
    Message(String),
    /// A banner or a log line.
    Noise(String),
    /// It began as a message, so something that the agent said is lost.
    Damaged(String),
    TooLong,
}

/// The next line that is not blank. A message is a JSON object that has `key`.
pub(crate) async fn next_line(output: &mut (impl AsyncBufRead + Unpin), key: &str) -> Option<Line> {
    loop {
        let mut bytes = Vec::new();
        if output.take(LINE_LIMIT as u64 + 1).read_until(b'\n', &mut bytes).await.ok()? == 0 {
            return None;
        }
        if bytes.len() > LINE_LIMIT && !bytes.ends_with(b"\n") {
            return Some(Line::TooLong);
        }
        let text = String::from_utf8_lossy(&bytes);
        let text = text.trim_start_matches('\u{feff}').trim();
        return Some(match serde_json::from_str::<HashMap<String, IgnoredAny>>(text) {
            _ if text.is_empty() => continue,
            Ok(fields) if fields.contains_key(key) => Line::Message(whole_characters(text)),
            Err(_) if text.starts_with(&format!("{{\"{key}\"")) => Line::Damaged(short_line(text)),
            _ => Line::Noise(short_line(text)),
        });
    }
}

/// JavaScript agents cut text in the middle of an emoji, and JSON parsers refuse the half that is left.
fn whole_characters(json: &str) -> String {
    static ESCAPE: std::sync::LazyLock<regex::Regex> = std::sync::LazyLock::new(|| {
        let pattern = r"\\\\|\\u(?i:d[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|(d[89a-f][0-9a-f]{2}))";
        regex::Regex::new(pattern).expect("a fixed pattern")
    });
    let mend = |escape: &regex::Captures| match escape.get(1) {
        Some(_half) => "\u{fffd}".to_owned(),
        None => escape[0].to_owned(),
    };
    ESCAPE.replace_all(json, mend).into_owned()
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};
    use tokio::io::BufReader;

    use super::*;

    async fn lines(bytes: &[u8], read_size: usize) -> Vec<Line> {
        let (mut output, mut lines) = (BufReader::with_capacity(read_size, bytes), Vec::new());
        while let Some(line) = next_line(&mut output, "type").await {
            lines.push(line);
        }
        lines
    }

    #[tokio::test]
    async fn half_an_emoji_costs_only_itself() {
        let [Line::Message(message)] = &lines(br#"{"type":"\ud83d\ude42 \\ud83d \ud83d"}"#, 64).await[..]
        else {
            panic!("not one message");
        };
        assert_eq!(serde_json::from_str::<Value>(message).unwrap()["type"], "🙂 \\ud83d \u{fffd}");
    }

    #[tokio::test]
    async fn the_limit_is_exact() {
        let mut bytes = vec![b' '; LINE_LIMIT];
        bytes.push(b'\n');
        assert_eq!(lines(&bytes, 1 << 20).await, []);
        bytes.insert(0, b' ');
        assert_eq!(lines(&bytes, 1 << 20).await[0], Line::TooLong);
    }

    #[tokio::test]
    async fn messages_survive_any_noise_between_them_and_any_size_of_read() {
        let pieces =
            ["测", "🙂", "\\", "\\ud83d", "\"", "\n", "\r", "{", "[", "\u{feff}", "\u{2028}", " ", "\x1b["];
        for mut rng in umpire_seeded::cases(500) {
            let (mut bytes, mut sent) = (Vec::new(), Vec::new());
            for _ in 0..rng.usize(1..6) {
                bytes.extend(umpire_seeded::text(&mut rng, &pieces, 0..8).bytes());
                bytes.extend((0..rng.usize(..4)).map(|_| rng.u8(..)));
                let message = json!({ "type": umpire_seeded::text(&mut rng, &pieces, 0..8) });
                let (start, end) = if rng.bool() { ("\u{feff}", "\r\n") } else { ("", "\n") };
                bytes.extend(format!("\n{start}{message}{end}").bytes());
                sent.push(message);
            }
            let read = lines(&bytes, rng.usize(1..20)).await.into_iter().filter_map(|line| match line {
                Line::Message(message) => Some(serde_json::from_str::<Value>(&message).unwrap()),
                _ => None,
            });
            assert_eq!(read.collect::<Vec<_>>(), sent);
        }
    }
}
