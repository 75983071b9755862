//! Reading and rewriting the files that people edit by hand.

use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::error::{PlanError, Result};

const BOM: char = '\u{feff}';

pub(crate) fn now() -> String {
    format!("{:.3}", jiff::Timestamp::now())
}

/// The time, in a form that every file system takes as a name.
pub fn now_as_name() -> String {
    jiff::Timestamp::now().strftime("%Y-%m-%dT%H-%M-%S").to_string()
}

pub(crate) fn without_bom(text: &str) -> &str {
    text.strip_prefix(BOM).unwrap_or(text)
}

/// How the text's first line ends.
pub fn line_ending(text: &str) -> &'static str {
    if text.split_once('\n').is_some_and(|(line, _)| line.ends_with('\r')) { "\r\n" } else { "\n" }
}

/// The text without its BOM and with LF line endings.
pub fn normalized(text: &str) -> String {
    without_bom(text).replace("\r\n", "\n")
}

/// What a folder holds, sorted. A missing folder holds nothing.
pub(crate) fn entries(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> =
        std::fs::read_dir(folder).into_iter().flatten().flatten().map(|e| e.path()).collect();
    paths.sort();
    paths
}

pub(crate) fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

pub(crate) fn is_markdown(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("md")) && path.is_file()
}

/// `path` is what an error calls the text.
pub fn parse_json<T: DeserializeOwned>(path: &Path, text: &str) -> Result<T> {
    serde_json::from_str(without_bom(text))
        .map_err(|source| PlanError::Json { path: path.to_owned(), source })
}

/// `value` as JSON, with the BOM, line endings and final newline of the text that it will replace.
pub fn json_like(old: &str, value: &impl Serialize) -> String {
    let mut text = serde_json::to_string_pretty(value).expect("the plan's JSON has only text keys");
    if old.ends_with('\n') {
        text.push('\n');
    }
    like(old, &text)
}

/// `text` with the BOM and line endings of the text that it will replace.
pub(crate) fn like(old: &str, text: &str) -> String {
    let bom = &old[..old.len() - without_bom(old).len()];
    format!("{bom}{}", normalized(text).replace('\n', line_ending(old)))
}
