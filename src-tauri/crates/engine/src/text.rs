//! Small things done to text from users and agents.

use std::path::Path;

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use umpire_git::{ChangeKind, FileDiff, LineKind};

use crate::error::{Error, ErrorCode, Result};

const TITLE_LETTERS: usize = 72;
/// The limit for a task, a checklist and a message.
pub const LONGEST_TEXT_BYTES: usize = 1 << 20;

/// Line breaks in a commit subject or a trailer would let the text forge another.
pub(crate) fn one_line(text: &str) -> String {
    let words = text.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join(" ")
}

/// Secrets are masked first, since the cut could leave half of one.
pub(crate) fn title(text: &str) -> String {
    let text = umpire_process::Secrets::from_env().mask(&umpire_process::plain_text(text));
    let line = text.lines().map(|line| one_line(line.trim_start_matches('#'))).find(|line| !line.is_empty());
    let line = line.unwrap_or_default();
    match line.char_indices().nth(TITLE_LETTERS) {
        Some((end, _)) => {
            format!("{}…", line[..end].rsplit_once(' ').map_or(&line[..end], |(start, _)| start))
        }
        None => line,
    }
}

pub(crate) fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

pub fn listed<'a>(names: impl ExactSizeIterator<Item = &'a String>) -> String {
    const SHOWN: usize = 20;
    let hidden = names.len().saturating_sub(SHOWN);
    let shown = names.take(SHOWN).map(String::as_str).collect::<Vec<_>>().join(", ");
    if hidden > 0 { format!("{shown} and {hidden} more") } else { shown }
}

/// The text mentions nobody and closes no issue, wherever it is posted.
pub(crate) fn without_mentions(text: &str) -> String {
    text.replace('@', "@\u{200b}").replace('#', "#\u{200b}")
}

/// As one line of Markdown in which it makes no markup, link or mention.
pub fn markdown_text(text: &str) -> String {
    let escape = |c: char| match c {
        _ if c.is_control() => " ".to_owned(),
        _ if "\\`*_[]<>|&~#!$:".contains(c) => format!("\\{c}"),
        _ => c.to_string(),
    };
    without_mentions(text).chars().map(escape).collect()
}

pub(crate) fn ensure_text(what: &str, text: &str) -> Result<()> {
    if text.trim().is_empty() {
        return Err(Error::invalid_input(format!("The {what} is empty.")).next(format!("Type the {what}.")));
    }
    if text.len() > LONGEST_TEXT_BYTES {
        return Err(Error::invalid_input(format!("The {what} is longer than the limit of 1 MiB.")));
    }
    Ok(())
}

pub fn local_time(millis: i64) -> String {
    let time = jiff::Timestamp::from_millisecond(millis).unwrap_or_default();
    time.to_zoned_datetime(jiff::tz::TimeZone::system()).strftime("%Y-%m-%d %H:%M").to_string()
}

/// A text file that a person wrote, with its byte order mark and Windows line endings taken out.
pub fn read_text(path: &Path) -> Result<String> {
    use std::io::Read;
    let mut bytes = Vec::new();
    std::fs::File::open(path)
        .and_then(|file| file.take(LONGEST_TEXT_BYTES as u64 + 1).read_to_end(&mut bytes))
        .map_err(|error| {
            let missing = error.kind() == std::io::ErrorKind::NotFound;
            let code = if missing { ErrorCode::NotFound } else { ErrorCode::FileSystem };
            Error::new(code, format!("Cannot read {}: {error}.", path.display()))
        })?;
    if bytes.len() > LONGEST_TEXT_BYTES {
        return Err(Error::invalid_input(format!("{} is larger than the limit of 1 MiB.", path.display())));
    }
    let (text, _, malformed) = encoding_rs::UTF_8.decode(&bytes);
    if malformed || text.contains('\0') {
        return Err(
            Error::invalid_input(format!("{} is not UTF-8 text.", path.display())).next("Save it as UTF-8.")
        );
    }
    Ok(text.replace("\r\n", "\n").replace('\r', "\n"))
}

/// Items as typed into a form: a Markdown list, or else one a line.
pub fn typed_items(text: &str) -> Vec<String> {
    if Parser::new(&dedent(text)).any(|event| matches!(event, Event::Start(Tag::Item))) {
        return checklist(text);
    }
    text.lines().map(one_line).filter(|line| !line.is_empty()).collect()
}

/// The open items of a Markdown list. Where some have a box, only those count.
pub fn checklist(markdown: &str) -> Vec<String> {
    struct Entry {
        ticked: Option<bool>,
        text: String,
    }
    let mut entries: Vec<Entry> = Vec::new();
    let mut open = Vec::new();
    let markdown = dedent(markdown);
    for event in
        Parser::new_ext(&markdown, Options::ENABLE_TASKLISTS | Options::ENABLE_YAML_STYLE_METADATA_BLOCKS)
    {
        let entry = open.last().and_then(|index| entries.get_mut::<usize>(*index));
        match (event, entry) {
            (Event::Start(Tag::Item), _) => {
                open.push(entries.len());
                entries.push(Entry { ticked: None, text: String::new() });
            }
            (Event::End(TagEnd::Item), _) => drop(open.pop()),
            (Event::TaskListMarker(ticked), Some(entry)) => entry.ticked = Some(ticked),
            (Event::Text(text) | Event::InlineHtml(text), Some(entry)) => entry.text.push_str(&text),
            (Event::Code(code), Some(entry)) => entry.text.push_str(&format!("`{code}`")),
            (Event::SoftBreak | Event::HardBreak | Event::End(TagEnd::Paragraph), Some(entry)) => {
                entry.text.push(' ')
            }
            _ => {}
        }
    }
    // People leave out a box's space, and have marks of their own, such as `[~]` for begun. Only a tick closes.
    for entry in entries.iter_mut().filter(|entry| entry.ticked.is_none()) {
        let Some((mark, text)) = entry.text.strip_prefix('[').and_then(|rest| rest.split_once("] ")) else {
            continue;
        };
        let mark = mark.trim_matches([' ', '\u{fe0f}']);
        if mark.chars().count() <= 1 && !mark.starts_with(|c: char| c.is_ascii_digit()) {
            let is_ticked = mark.starts_with(['x', 'X', '✓', '✔', '✅', '☑']);
            (entry.text, entry.ticked) = (text.into(), Some(is_ticked));
        }
    }
    let wanted = entries.iter().any(|entry| entry.ticked.is_some()).then_some(false);
    let items = entries.iter().filter(|entry| entry.ticked == wanted).map(|entry| one_line(&entry.text));
    items.filter(|item| !item.is_empty()).collect()
}

/// What a checklist says beside its items: its headings and paragraphs, one a line.
pub fn heading(markdown: &str) -> Option<String> {
    const MOST_BYTES: usize = 2000;
    let (markdown, mut text, mut skipped) = (dedent(markdown), String::new(), 0);
    for event in Parser::new_ext(&markdown, Options::ENABLE_YAML_STYLE_METADATA_BLOCKS) {
        match event {
            Event::Start(Tag::Item | Tag::CodeBlock(_) | Tag::MetadataBlock(_)) => skipped += 1,
            Event::End(TagEnd::Item | TagEnd::CodeBlock | TagEnd::MetadataBlock(_)) => skipped -= 1,
            _ if skipped > 0 => {}
            Event::Text(words) | Event::InlineHtml(words) => text.push_str(&words),
            Event::Code(code) => text.push_str(&format!("`{code}`")),
            Event::SoftBreak | Event::HardBreak | Event::End(TagEnd::Heading(_) | TagEnd::Paragraph) => {
                text.push('\n')
            }
            _ => {}
        }
    }
    let lines: Vec<_> = text.lines().map(one_line).filter(|line| !line.is_empty()).collect();
    let has_list = Parser::new(&markdown).any(|event| matches!(event, Event::Start(Tag::Item)));
    (has_list && !lines.is_empty()).then(|| umpire_process::excerpt(&lines.join("\n"), MOST_BYTES))
}

/// A diff as `git diff` writes it.
pub fn unified(files: &[FileDiff]) -> String {
    let mut text = String::new();
    for FileDiff { file, too_large, hunks } in files {
        let old = if file.kind == ChangeKind::Added {
            "/dev/null".into()
        } else {
            format!("a/{}", file.old_path.as_ref().unwrap_or(&file.path))
        };
        let new =
            if file.kind == ChangeKind::Deleted { "/dev/null".into() } else { format!("b/{}", file.path) };
        text.push_str(&format!("--- {old}\n+++ {new}\n"));
        if file.binary || *too_large {
            text.push_str(if file.binary { "A binary file.\n" } else { "Too large to show.\n" });
        }
        for hunk in hunks {
            text.push_str(&format!("{}\n", hunk.header));
            for line in &hunk.lines {
                let sign = match line.kind {
                    LineKind::Context => ' ',
                    LineKind::Added => '+',
                    LineKind::Removed => '-',
                };
                text.push_str(&format!("{sign}{}\n", line.text));
            }
        }
    }
    text
}

/// A list that was pasted with its indentation would read as a code block.
fn dedent(markdown: &str) -> String {
    let indent = |line: &str| line.len() - line.trim_start_matches([' ', '\t']).len();
    let text = markdown.trim_start_matches('\u{feff}').replace('\u{a0}', " ");
    let common = text.lines().filter(|line| !line.trim().is_empty()).map(indent).min().unwrap_or(0);
    text.lines().map(|line| line.get(common..).unwrap_or("")).collect::<Vec<_>>().join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn typed_items_are_a_list_or_one_a_line() {
        assert_eq!(typed_items("One\r\n\r\n  Two \n"), ["One", "Two"]);
        assert_eq!(typed_items("# Title\n- [x] One\n- [ ] Two\n"), ["Two"]);
        assert!(typed_items("- [x] One\n").is_empty());
    }

    #[test]
    fn a_checklist_gives_its_open_items_however_it_was_saved() {
        let clean =
            "# Durations\n\nIntro.\n\n- [ ] Plain seconds\n- [X] Done before\n  - a note\n* [] Use `h` too\n";
        let indented = clean.lines().map(|line| format!("    {line}\n")).collect::<String>();
        for text in [
            clean.into(),
            format!("\u{feff}{}", clean.replace('\n', "\r\n")),
            clean.replace('\n', "\n\n"),
            indented,
        ] {
            assert_eq!(checklist(&text), ["Plain seconds", "Use `h` too"], "{text:?}");
            assert_eq!(heading(&text).as_deref(), Some("Durations\nIntro."), "{text:?}");
        }
    }

    #[test]
    fn a_list_without_boxes_counts_whole_and_code_blocks_do_not() {
        assert_eq!(
            checklist("1. One\n   wrapped\n2) Vec<T> two\n\n```\n- no\n```\n"),
            ["One wrapped", "Vec<T> two"]
        );
        assert!(checklist("- [x] Done\n").is_empty());
    }

    #[test]
    fn only_a_tick_closes_an_item() {
        let list = "- [~] Begun\n- [/] Half\n- [-] Dash\n- [?] Unsure\n- [  ] Wide\n- [ x] Done\n- [✓] Done\n- [ ] [a] Open\n";
        assert_eq!(checklist(list), ["Begun", "Half", "Dash", "Unsure", "Wide", "[a] Open"]);
        assert_eq!(checklist("- [1] Cited\n- [api] Tagged\n"), ["[1] Cited", "[api] Tagged"]);
    }

    #[test]
    fn a_title_is_the_first_line_cut_at_a_word() {
        assert_eq!(title("\n# \x1b[32mFix\tthe sum\nmore"), "Fix the sum");
        assert_eq!(title(&"é ".repeat(100)), format!("{}…", "é ".repeat(36).trim_end()));
    }
}
