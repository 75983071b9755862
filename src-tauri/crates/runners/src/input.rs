//! Reads what runners wrote, within limits.

use std::{
    fs::{self, File},
    io::{self, BufRead, BufReader, Read},
    path::{Path, PathBuf},
};

use roxmltree::{Document, ParsingOptions};

/// For a file that is read whole.
pub const FILE_LIMIT: u64 = 64 << 20;
/// For output that is searched for results.
pub const OUTPUT_LIMIT: u64 = 256 << 20;
/// For a line of a file that is streamed. The rest of a longer line is dropped.
pub const LINE_LIMIT: u64 = 1 << 20;
/// For a failure's message. The output file has it whole.
pub const MESSAGE_LIMIT: usize = 4_000;
pub const ROW_LIMIT: usize = 250_000;
pub const XML_DEPTH_LIMIT: usize = 100;
const XML_NODE_LIMIT: u32 = 2_000_000;

#[derive(Debug, thiserror::Error)]
pub enum Unreadable {
    #[error("{0}")]
    Io(#[from] io::Error),
    #[error("it is over the limit of {} MiB", FILE_LIMIT >> 20)]
    TooLarge,
    #[error("it nests deeper than the limit of {XML_DEPTH_LIMIT} elements")]
    TooDeep,
    #[error("it is not well-formed XML: {0}")]
    Xml(#[from] roxmltree::Error),
    #[error("it is not {0}")]
    Format(&'static str),
}

pub fn read_text(file: &Path) -> Result<String, Unreadable> {
    let metadata = fs::metadata(file)?;
    if !metadata.is_file() {
        return Err(Unreadable::Format("a file"));
    }
    if metadata.len() > FILE_LIMIT {
        return Err(Unreadable::TooLarge);
    }
    Ok(encoding_rs::UTF_8.decode(&fs::read(file)?).0.into_owned())
}

pub fn is_too_long(output: &Path) -> bool {
    fs::metadata(output).is_ok_and(|metadata| metadata.len() > OUTPUT_LIMIT)
}

/// The lines of a file of any size. An absent file has none.
pub fn lines(file: &Path) -> impl Iterator<Item = String> + use<> {
    let mut reader = File::open(file).ok().map(BufReader::new);
    std::iter::from_fn(move || {
        let reader = reader.as_mut()?;
        let mut line = Vec::new();
        if reader.take(LINE_LIMIT).read_until(b'\n', &mut line).ok()? == 0 {
            return None;
        }
        if !line.ends_with(b"\n") {
            reader.skip_until(b'\n').ok()?;
        }
        Some(String::from_utf8_lossy(&line).trim_end_matches(['\r', '\n']).to_owned())
    })
}

/// What a folder holds, sorted. An absent folder holds nothing.
pub fn entries(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = fs::read_dir(folder).into_iter().flatten().flatten().map(|e| e.path()).collect();
    paths.sort();
    paths
}

pub fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|found| found == extension)
}

/// Adds a line to a message, unless that is long enough already.
pub fn append_line(message: &mut String, line: &str) {
    if message.len() < MESSAGE_LIMIT {
        message.push_str(&line[..line.floor_char_boundary(MESSAGE_LIMIT)]);
        message.push('\n');
    }
}

pub fn xml(text: &str) -> Result<Document<'_>, Unreadable> {
    let text = text.trim_start();
    // Cobertura and JaCoCo name a DTD, but no report needs entities, which can hide any nesting.
    if markup(text).any(|tag| tag.contains("<!ENTITY") || tag.starts_with("!ENTITY")) {
        return Err(Unreadable::Format("a report: it declares XML entities"));
    }
    // The parser recurses.
    let mut depth = 0_usize;
    for tag in markup(text).filter(|tag| !tag.starts_with(['!', '?']) && !tag.ends_with('/')) {
        depth = if tag.starts_with('/') { depth.saturating_sub(1) } else { depth + 1 };
        if depth > XML_DEPTH_LIMIT {
            return Err(Unreadable::TooDeep);
        }
    }
    let options = ParsingOptions { allow_dtd: true, nodes_limit: XML_NODE_LIMIT, ..Default::default() };
    Ok(Document::parse_with_options(text, options)?)
}

/// What stands between the angle brackets of each tag.
fn markup(text: &str) -> impl Iterator<Item = &str> {
    static MARKUP: Pattern = pattern!(
        r#"(?s)<!--.*?(?:-->|$)|<!\[CDATA\[.*?(?:\]\]>|$)|<\?.*?(?:\?>|$)|<((?:[^>"']|"[^"]*"|'[^']*')*)"#
    );
    MARKUP.captures_iter(text).filter_map(|found| Some(found.get(1)?.as_str()))
}

macro_rules! pattern {
    ($text:expr) => {
        std::sync::LazyLock::new(|| regex::Regex::new($text).expect("the pattern is valid"))
    };
}
pub(crate) use pattern;

pub type Pattern = std::sync::LazyLock<regex::Regex>;
