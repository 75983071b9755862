//! The Markdown under the frontmatter: a title, acceptance criteria and notes.

use std::ops::Range;

use pulldown_cmark::{Event, HeadingLevel, Parser, Tag};

use super::frontmatter::Frontmatter;
use crate::error::DocumentError;
use crate::text;

const CRITERIA: &str = "Acceptance Criteria";

pub(super) struct Body<'a> {
    text: &'a str,
    headings: Vec<Heading<'a>>,
    /// Code and HTML comments, in which nothing is a criterion.
    literal: Vec<Range<usize>>,
}

struct Heading<'a> {
    level: HeadingLevel,
    words: &'a str,
    line: Range<usize>,
}

impl<'a> Body<'a> {
    pub fn new(text: &'a str) -> Self {
        let (mut headings, mut literal, mut depth) = (Vec::new(), Vec::new(), 0);
        // A Mac types a no-break space while Option is still held from `#`. Two spaces keep the offsets.
        let spaced = text.replace("#\u{a0}", "#  ");
        for (event, range) in Parser::new(&spaced).into_offset_iter() {
            let source = &text[range.clone()];
            match &event {
                // Underlined headings do not count: a rule under a paragraph would make one.
                Event::Start(Tag::Heading { level, .. }) if depth == 0 && source.starts_with('#') => {
                    let words = source.trim_start_matches('#').trim();
                    headings.push(Heading { level: *level, words, line: range });
                }
                Event::Start(Tag::CodeBlock(kind)) if kind.is_fenced() => literal.push(range),
                Event::Start(Tag::HtmlBlock) if source.starts_with("<!--") => literal.push(range),
                _ => {}
            }
            depth += i32::from(matches!(event, Event::Start(_))) - i32::from(matches!(event, Event::End(_)));
        }
        Self { text, headings, literal }
    }

    fn title_heading(&self) -> Option<&Heading<'a>> {
        self.headings.iter().find(|heading| heading.level == HeadingLevel::H1)
    }

    pub fn title(&self) -> Option<&'a str> {
        self.title_heading().map(|heading| heading.words)
    }

    fn section(&self, name: &str) -> Option<Range<usize>> {
        let mut sections = self.headings.iter().filter(|heading| heading.level == HeadingLevel::H2);
        let heading = sections.find(|heading| {
            heading.words.replace('\u{a0}', " ").trim_end_matches([':', '#', ' ']).eq_ignore_ascii_case(name)
        })?;
        Some(heading.line.end..sections.next().map_or(self.text.len(), |next| next.line.start))
    }

    pub fn notes(&self) -> Option<String> {
        self.section("Notes")
            .map(|range| text::normalized(self.text[range].trim()))
            .filter(|notes| !notes.is_empty())
    }

    /// Each criterion, with the lines that it takes up.
    pub fn criteria(&self) -> Vec<(String, Range<usize>)> {
        let Some(section) = self.section(CRITERIA) else { return Vec::new() };
        let mut criteria: Vec<(String, Range<usize>)> = Vec::new();
        let mut end = section.start;
        for line in self.text[section].split_inclusive('\n') {
            let start = end;
            end += line.len();
            let literal = self.literal.iter().any(|range| range.contains(&start));
            match (list_item(line.trim()).filter(|_| !literal), criteria.last_mut()) {
                (Some(item), _) => criteria.push((item.to_owned(), start..end)),
                (None, Some((text, range))) if line.starts_with([' ', '\t']) && !line.trim().is_empty() => {
                    text.extend(["\n", line.trim()]);
                    range.end = end;
                }
                _ => {}
            }
        }
        criteria
    }
}

fn list_item(line: &str) -> Option<&str> {
    let after_digits = line.trim_start_matches(|c: char| c.is_ascii_digit());
    let marks: &[char] = if after_digits.len() < line.len() { &['.', ')'] } else { &['-', '*', '+'] };
    Some(after_digits.strip_prefix(marks)?.strip_prefix(char::is_whitespace)?.trim_start())
}

pub(super) fn numbered(criteria: &[String]) -> String {
    let item = |(at, text): (usize, &String)| {
        let mark = format!("{}. ", at + 1);
        let lines: Vec<_> = text.trim().lines().collect();
        format!("{mark}{}\n", lines.join(&format!("\n{}", " ".repeat(mark.len()))))
    };
    criteria.iter().enumerate().map(item).collect()
}

/// The first `# ` heading of any Markdown text.
pub(crate) fn first_title(markdown: &str) -> Option<&str> {
    Body::new(text::without_bom(markdown)).title()
}

pub(crate) fn with_title(document: &str, title: &str) -> Result<String, DocumentError> {
    let (front, text) = document.split_at(Frontmatter::find(document)?.body_start);
    let ending = text::line_ending(document);
    let line = Body::new(text).title_heading().map_or(0..0, |heading| heading.line.clone());
    let gap = if front.ends_with('\n') { "" } else { ending };
    Ok(format!("{front}{gap}{}# {title}{ending}{}", &text[..line.start], &text[line.end..]))
}

/// Replaces the list, and keeps whatever else its section holds.
pub(crate) fn with_criteria(document: &str, criteria: &[String]) -> Result<String, DocumentError> {
    let ending = text::line_ending(document);
    let mut document = document.to_owned();
    if !document.ends_with('\n') {
        document.push_str(ending);
    }
    let start = Frontmatter::find(&document)?.body_start;
    let body = Body::new(&document[start..]);
    let list = numbered(criteria).replace('\n', ending);
    let Some(section) = body.section(CRITERIA) else {
        return Ok(format!("{document}{ending}## {CRITERIA}{ending}{list}"));
    };
    let old = body.criteria();
    for (_, lines) in old.iter().rev() {
        document.replace_range(start + lines.start..start + lines.end, "");
    }
    document.insert_str(start + old.first().map_or(section.start, |(_, lines)| lines.start), &list);
    Ok(document)
}
