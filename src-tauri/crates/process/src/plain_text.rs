//! Turns what a program wrote for a terminal into the text that a reader would have been left with.

use std::{collections::VecDeque, mem};

/// How many lines a redraw can reach back.
const ROWS: usize = 100;
/// A longer line is passed on in pieces and can no longer be redrawn.
const LINE_LIMIT: usize = 64 * 1024;
/// An escape sequence that runs longer than this, or past a line's end, was stray bytes.
const SEQUENCE_LIMIT: usize = 4096;
const MOVE_LIMIT: usize = 500;

pub fn plain_text(text: &str) -> String {
    let mut cleaner = PlainText::new();
    cleaner.push(text.as_bytes()) + &cleaner.finish()
}

/// Decodes UTF-8 that arrives in arbitrary pieces. Only bad bytes are replaced.
pub struct Utf8Decoder(encoding_rs::Decoder);

impl Default for Utf8Decoder {
    fn default() -> Self {
        Self(encoding_rs::UTF_8.new_decoder_with_bom_removal())
    }
}

impl Utf8Decoder {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn push(&mut self, bytes: &[u8]) -> String {
        self.decode(bytes, false)
    }

    /// Ends the stream; a character that was cut off becomes a replacement mark.
    pub fn finish(&mut self) -> String {
        mem::take(self).decode(&[], true)
    }

    fn decode(&mut self, bytes: &[u8], last: bool) -> String {
        let mut text = String::with_capacity(self.0.max_utf8_buffer_length(bytes.len()).unwrap_or_default());
        let _ = self.0.decode_to_string(bytes, &mut text, last);
        text
    }
}

/// Removes colours, redraws and full-screen frames from a stream, in bounded memory.
#[derive(Default)]
pub struct PlainText {
    decoder: Utf8Decoder,
    parser: vte::Parser,
    screen: Screen,
}

impl PlainText {
    pub fn new() -> Self {
        Self::default()
    }

    /// Returns the text that no redraw can reach any more. The latest lines are held back.
    pub fn push(&mut self, bytes: &[u8]) -> String {
        let text = self.decoder.push(bytes);
        self.feed(&text);
        mem::take(&mut self.screen.done)
    }

    /// For live display: returns the complete lines held back, unless the program is known to redraw.
    pub fn settle(&mut self) -> String {
        while !self.screen.redraws && self.screen.row > 0 {
            self.screen.release_top();
        }
        mem::take(&mut self.screen.done)
    }

    /// Ends the stream and returns all that is left.
    pub fn finish(&mut self) -> String {
        let text = self.decoder.finish();
        self.feed(&text);
        let Screen { mut lines, row, done, .. } = mem::take(self).screen;
        while lines.len() > row + 1 && lines.back().is_some_and(String::is_empty) {
            lines.pop_back();
        }
        done + &Vec::from(lines).join("\n")
    }

    fn feed(&mut self, mut text: &str) {
        while let Some(c) = text.chars().next() {
            if self.screen.sequence.is_none() && !c.is_control() {
                let end = text.find(char::is_control).unwrap_or(text.len());
                let (run, rest) = text.split_at(end);
                self.screen.write(run);
                text = rest;
                continue;
            }
            if self.screen.sequence.is_some_and(|length| c == '\n' || length > SEQUENCE_LIMIT) {
                self.parser = vte::Parser::new();
                self.screen.sequence = None;
            }
            self.screen.sequence = if c == '\x1b' { Some(0) } else { self.screen.sequence.map(|n| n + 1) };
            let (next, rest) = text.split_at(c.len_utf8());
            self.parser.advance(&mut self.screen, next.as_bytes());
            text = rest;
        }
    }
}

struct Screen {
    /// Never empty, and always long enough to hold `row`.
    lines: VecDeque<String>,
    row: usize,
    /// Where the cursor is, if it is not at the end of its line.
    column: Option<usize>,
    /// The row that "home" means. Text from before the first clearing of the screen is kept.
    home: Option<usize>,
    saved_row: Option<usize>,
    alternate: bool,
    redraws: bool,
    /// The length so far of the escape sequence that is being read.
    sequence: Option<usize>,
    done: String,
}

impl Default for Screen {
    fn default() -> Self {
        Self {
            lines: VecDeque::from([String::new()]),
            row: 0,
            column: None,
            home: None,
            saved_row: None,
            alternate: false,
            redraws: false,
            sequence: None,
            done: String::new(),
        }
    }
}

impl Screen {
    /// Text replaces the rest of its line, so that no tail of a longer progress message is left.
    fn write(&mut self, text: &str) {
        if self.alternate {
            return;
        }
        if let Some(column) = self.column {
            self.erase_rest_of_line();
            let line = &mut self.lines[self.row];
            line.extend(std::iter::repeat_n(
                ' ',
                column.saturating_sub(line.chars().count()).min(MOVE_LIMIT),
            ));
            self.column = None;
        }
        self.lines[self.row].push_str(text);
        if self.lines[self.row].len() > LINE_LIMIT {
            while self.row > 0 {
                self.release_top();
            }
            self.done.push_str(&mem::take(&mut self.lines[0]));
        }
    }

    fn column(&self) -> usize {
        self.column.unwrap_or_else(|| self.lines[self.row].chars().count())
    }

    fn erase_rest_of_line(&mut self) {
        let line = &mut self.lines[self.row];
        if let Some((at, _)) = self.column.and_then(|column| line.char_indices().nth(column)) {
            line.truncate(at);
        }
    }

    fn go_to(&mut self, row: usize, column: usize) {
        self.row = row;
        self.column = Some(column);
        if self.lines.len() <= row {
            self.lines.resize(row + 1, String::new());
        }
        while self.lines.len() > ROWS && self.row > 0 {
            self.release_top();
        }
    }

    fn release_top(&mut self) {
        self.done.extend(self.lines.pop_front());
        self.done.push('\n');
        self.row -= 1;
        self.home = self.home.map(|row| row.saturating_sub(1));
        self.saved_row = self.saved_row.map(|row| row.saturating_sub(1));
    }

    fn home(&mut self) -> usize {
        self.redraws = true;
        let first_free = self.row + usize::from(!self.lines[self.row].is_empty());
        *self.home.get_or_insert(first_free)
    }

    fn clear(&mut self) {
        let home = self.home();
        self.lines.truncate(home);
        self.go_to(home, 0);
    }

    fn save_cursor(&mut self) {
        self.redraws = true;
        self.saved_row = Some(self.row);
    }

    fn restore_cursor(&mut self) {
        self.go_to(self.saved_row.unwrap_or(self.row), 0);
    }
}

impl vte::Perform for Screen {
    fn print(&mut self, c: char) {
        self.sequence = None;
        if !c.is_control() {
            self.write(c.encode_utf8(&mut [0; 4]));
        }
    }

    fn execute(&mut self, byte: u8) {
        match byte {
            _ if self.alternate => {}
            b'\n' => self.go_to(self.row + 1, 0),
            b'\r' => self.column = Some(0),
            b'\t' => self.write("\t"),
            0x08 => self.column = Some(self.column().saturating_sub(1)),
            _ => {}
        }
    }

    fn esc_dispatch(&mut self, intermediates: &[u8], _ignore: bool, byte: u8) {
        self.sequence = None;
        match (intermediates, byte) {
            _ if self.alternate => {}
            ([], b'7') => self.save_cursor(),
            ([], b'8') => self.restore_cursor(),
            ([], b'M') => self.go_to(self.row.saturating_sub(1), self.column()),
            ([], b'c') => self.clear(),
            _ => {}
        }
    }

    fn csi_dispatch(&mut self, params: &vte::Params, intermediates: &[u8], _ignore: bool, action: char) {
        self.sequence = None;
        let param = |n| params.iter().nth(n).and_then(<[u16]>::first).map_or(0, |&value| usize::from(value));
        let count = param(0).clamp(1, MOVE_LIMIT);
        if intermediates == b"?" {
            if matches!(action, 'h' | 'l') && params.iter().any(|mode| matches!(mode, [47 | 1047 | 1049])) {
                self.alternate = action == 'h';
            }
            // Programs hide the cursor while they redraw.
            if param(0) == 25 {
                self.redraws = action == 'l';
            }
            return;
        }
        if self.alternate || !intermediates.is_empty() {
            return;
        }
        self.redraws |= matches!(action, 'A' | 'F');
        let below = (self.row + count).min(self.lines.len() - 1);
        match action {
            'A' => self.go_to(self.row.saturating_sub(count), self.column()),
            'F' => self.go_to(self.row.saturating_sub(count), 0),
            'B' => self.go_to(below, self.column()),
            'E' => self.go_to(below, 0),
            'C' => self.column = Some(self.column() + count),
            'D' => self.column = Some(self.column().saturating_sub(count)),
            'G' => self.column = Some(count - 1),
            'H' | 'f' => {
                let home = self.home();
                self.go_to(home + count.min(ROWS) - 1, param(1).clamp(1, MOVE_LIMIT) - 1);
            }
            'K' if param(0) == 0 => self.erase_rest_of_line(),
            'K' => self.lines[self.row].clear(),
            'J' if param(0) == 0 => {
                self.erase_rest_of_line();
                self.lines.truncate(self.row + 1);
            }
            'J' if param(0) == 2 => self.clear(),
            's' => self.save_cursor(),
            'u' => self.restore_cursor(),
            _ => {}
        }
    }
}
