//! Cuts an agent's output into protocol messages, one a line.

use std::collections::HashMap;

use serde::de::IgnoredAny;
use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncReadExt};

use crate::trouble::brief;

/// The longest protocol line, in bytes. An edit carries its file twice, and an image is base64.
pub const LINE_LIMIT: usize = 32 << 20;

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
            Err(_) if text.starts_with(&format!("{{\"{key}\"")) => Line::Damaged(brief(text)),
            _ => Line::Noise(brief(text)),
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
