use std::path::Path;

/// The most bytes of a command's output that go into a prompt.
pub const EXCERPT_LIMIT: usize = 30_000;

/// The text if it fits in `limit` bytes, or else its start and its end around a note of what is left out.
pub fn excerpt(text: &str, limit: usize) -> String {
    let mut ends = Ends::new(limit);
    ends.push(text);
    ends.excerpt(None)
}

/// Remembers the first and the last `limit` bytes of a text of any length.
pub(crate) struct Ends {
    limit: usize,
    start: String,
    end: String,
    total: u64,
}

impl Ends {
    pub(crate) fn new(limit: usize) -> Self {
        Self { limit, start: String::new(), end: String::new(), total: 0 }
    }

    pub(crate) fn push(&mut self, text: &str) {
        if self.total == self.start.len() as u64 {
            self.start.push_str(first(text, self.limit - self.start.len()));
        }
        self.total += text.len() as u64;
        if text.len() > self.limit {
            self.end.clear();
        }
        self.end.push_str(last(text, self.limit));
        if self.end.len() / 2 > self.limit {
            self.end = last(&self.end, self.limit).to_owned();
        }
    }

    pub(crate) fn excerpt(&self, file: Option<&Path>) -> String {
        if self.total <= self.limit as u64 {
            return self.start.clone();
        }
        let whole =
            file.map(|file| format!("; the full output is in {}", file.display())).unwrap_or_default();
        let note = |left_out: u64| format!("\n[... {left_out} bytes left out{whole} ...]\n");
        let Some(room) = self.limit.checked_sub(note(self.total).len()) else {
            return self.start.clone();
        };
        // Runners print their failures last, so the end gets the larger share.
        let (start, end) = (first(&self.start, room / 3), last(&self.end, room - room / 3));
        let start = start.rfind('\n').filter(|&at| at > start.len() / 2).map_or(start, |at| &start[..at]);
        let end = end.find('\n').filter(|&at| at < end.len() / 2).map_or(end, |at| &end[at + 1..]);
        format!("{start}{}{end}", note(self.total - (start.len() + end.len()) as u64))
    }
}

fn first(text: &str, bytes: usize) -> &str {
    &text[..text.floor_char_boundary(bytes)]
}

fn last(text: &str, bytes: usize) -> &str {
    &text[text.ceil_char_boundary(text.len().saturating_sub(bytes))..]
}
