//! Trailers that keep to a limit on the length of a line, and are read back as they were.

/// Ends a line that had no space to break at. Git joins a trailer's lines with a space.
const BROKEN_WORD: &str = "↩";

/// `Name: value`, going on in indented lines so that none has more than `width` bytes.
pub fn folded_trailer(name: &str, value: &str, width: usize) -> String {
    let (mut text, mut rest) = (format!("{name}: "), value);
    let mut room = width.saturating_sub(text.len()).max(2 * BROKEN_WORD.len() + 4);
    while rest.len() > room {
        let fits = &rest[..rest.floor_char_boundary(room - BROKEN_WORD.len())];
        let (line, mark) = fits.rsplit_once(' ').map_or((fits, BROKEN_WORD), |(words, _)| (words, ""));
        text.extend([line, mark, "\n "]);
        (rest, room) = (rest[line.len()..].trim_start(), room.max(width.saturating_sub(1)));
    }
    text + rest
}

/// The value, from a trailer whose lines git has joined.
pub(crate) fn whole_value(joined: &str) -> String {
    joined.trim().replace(&format!("{BROKEN_WORD} "), "")
}
