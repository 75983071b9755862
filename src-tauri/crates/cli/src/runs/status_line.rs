//! On a terminal, one line that is redrawn while a run says nothing, so that it never looks hung.

use std::io::{IsTerminal, Write};
use std::time::Instant;

use umpire_engine::model::RunEvent;

pub struct StatusLine {
    on_terminal: bool,
    doing: &'static str,
    since: Instant,
    /// An agent's sentence may be half-way through its line.
    is_mid_line: bool,
    width: usize,
}

impl StatusLine {
    pub fn new(json: bool) -> Self {
        let on_terminal = !json && std::io::stdout().is_terminal();
        Self { on_terminal, doing: "Starting", since: Instant::now(), is_mid_line: false, width: 0 }
    }

    /// `text` is what was printed for the event.
    pub fn notice(&mut self, event: &RunEvent, text: &str) {
        if !text.is_empty() {
            self.is_mid_line = !text.ends_with('\n');
        }
        self.doing = match event {
            RunEvent::TurnStarted { .. } => "The agent is working",
            RunEvent::TestsStarted { .. } => "Running the tests",
            RunEvent::Paused { .. } => "Paused",
            RunEvent::TestOutput { .. } | RunEvent::Replied { .. } | RunEvent::Resumed => "Working",
            _ => return,
        };
        self.since = Instant::now();
    }

    pub fn draw(&mut self) {
        if self.on_terminal && !self.is_mid_line {
            let seconds = self.since.elapsed().as_secs();
            self.replace(&format!("{} ... {}:{:02}", self.doing, seconds / 60, seconds % 60));
        }
    }

    pub fn clear(&mut self) {
        if self.width > 0 {
            self.replace("");
        }
    }

    /// With spaces, since `NO_COLOR` and plain terminals take no escape code.
    fn replace(&mut self, text: &str) {
        let blank = " ".repeat(std::mem::replace(&mut self.width, text.len()));
        let mut terminal = std::io::stdout();
        let _ = write!(terminal, "\r{blank}\r{text}").and_then(|()| terminal.flush());
    }
}
