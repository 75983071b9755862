//! The terminal's own notification.

use std::io::{IsTerminal, Write};

use umpire_engine::model::News;

const MOST_TITLE_CHARACTERS: usize = 100;

/// Writes nothing to a pipe or a file.
pub fn ring(news: &News) {
    if !news.is_worth_a_bell() || std::env::var_os("TERM").is_some_and(|name| name == "dumb") {
        return;
    }
    let sequence = sequence(&news.headline, &news.title);
    let write = |stream: &mut dyn Write| stream.write_all(sequence.as_bytes()).and_then(|()| stream.flush());
    let _ = match (std::io::stderr(), std::io::stdout()) {
        (mut stream, _) if stream.is_terminal() => write(&mut stream),
        (_, mut stream) if stream.is_terminal() => write(&mut stream),
        _ => Ok(()),
    };
}

/// OSC 9, and then a bell for terminals that do not know it. A control character would end the sequence early.
fn sequence(headline: &str, title: &str) -> String {
    let plain = title.chars().map(|letter| if letter.is_control() { ' ' } else { letter });
    format!("\x1b]9;Umpire: {headline} {}\x07\x07", plain.take(MOST_TITLE_CHARACTERS).collect::<String>())
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_title_cannot_end_the_sequence_or_begin_another() {
        assert_eq!(
            super::sequence("Done.", "a\x07b\x1b]0;c\u{9c}d\ne"),
            "\x1b]9;Umpire: Done. a b ]0;c d e\x07\x07"
        );
    }
}
