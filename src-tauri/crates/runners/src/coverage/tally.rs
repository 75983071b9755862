//! Merges coverage from every process and report. A line ran if any of them says so.

use std::{
    collections::{HashMap, HashSet},
    path::{Path, PathBuf},
    rc::Rc,
};

use super::{Coverage, CoveredLanguage};
use crate::workspace::Workspace;

pub struct Tally<'a> {
    pub workspace: &'a Workspace,
    /// `None` for all files.
    watched: Option<HashSet<&'a str>>,
    coverage: Coverage,
    code_lines: HashMap<PathBuf, Rc<[bool]>>,
    /// The languages of which a part could not be read, so that their unrun lines prove nothing.
    spoiled: Vec<(CoveredLanguage, String)>,
}

impl<'a> Tally<'a> {
    pub fn new(workspace: &'a Workspace, watched: Option<&'a [String]>) -> Self {
        let watched = watched.map(|files| files.iter().map(String::as_str).collect());
        Self {
            workspace,
            watched,
            coverage: Coverage::default(),
            code_lines: HashMap::new(),
            spoiled: Vec::new(),
        }
    }

    pub fn measured(&mut self, language: CoveredLanguage) {
        self.coverage.languages.insert(language);
    }

    pub fn spoil(&mut self, language: CoveredLanguage, reason: String) {
        self.spoiled.push((language, reason));
    }

    /// The file's lines would be wrong, so nothing is said of them. `reason` is a sentence for the user.
    pub fn distrust(&mut self, file: impl AsRef<Path>, reason: String) {
        if let Some(file) = self.workspace.relative(file).filter(|file| self.is_watched(file)) {
            self.coverage.unsure.entry(file).or_insert(reason);
        }
    }

    /// `file` is relative to the workspace.
    pub fn is_watched(&self, file: &str) -> bool {
        self.watched.as_ref().is_none_or(|watched| watched.contains(file))
    }

    /// Files outside the workspace are left out.
    pub fn add(&mut self, file: impl AsRef<Path>, lines: impl IntoIterator<Item = (u32, bool)>) {
        let Some(file) = self.workspace.relative(file) else { return };
        let is_watched = self.is_watched(&file);
        let known = self.coverage.files.entry(file).or_default();
        for (line, ran) in lines.into_iter().take_while(|_| is_watched).filter(|(line, _)| *line > 0) {
            *known.entry(line).or_default() |= ran;
        }
    }

    /// For Go, Rust and V8, which count stretches of source: first line, last line and whether it ran.
    pub fn add_spans(&mut self, file: &Path, spans: impl IntoIterator<Item = (usize, usize, bool)>) {
        if !self.workspace.relative(file).is_some_and(|file| self.is_watched(&file)) {
            return self.add(file, []);
        }
        let read = |file: &PathBuf| code_lines(&self.workspace.source(file).unwrap_or_default()).into();
        let does_something = Rc::clone(self.code_lines.entry(file.to_owned()).or_insert_with_key(read));
        let lines = spans.into_iter().flat_map(|(first, last, ran)| {
            (first.max(1)..=last.min(does_something.len())).map(move |line| (line, ran))
        });
        self.add(
            file,
            lines.filter(|(line, _)| does_something[line - 1]).map(|(line, ran)| (line as u32, ran)),
        );
    }

    /// The coverage, or why there is none.
    pub fn finish(mut self) -> Result<Coverage, String> {
        for (language, _) in &self.spoiled {
            self.coverage.languages.remove(language);
            self.coverage.files.retain(|file, _| language_of(file) != Some(*language));
        }
        for file in self.coverage.unsure.keys() {
            self.coverage.files.entry(file.clone()).and_modify(|lines| lines.clear());
        }
        if self.coverage.languages.is_empty() && self.coverage.files.is_empty() {
            let reason = self.spoiled.pop().map(|(_, reason)| reason);
            return Err(
                reason.unwrap_or_else(|| "The test command ran no code that Umpire can measure.".to_owned())
            );
        }
        Ok(self.coverage)
    }
}

fn language_of(file: &str) -> Option<CoveredLanguage> {
    match file.rsplit_once('.')?.1 {
        "py" => Some(CoveredLanguage::Python),
        "js" | "cjs" | "mjs" | "jsx" | "ts" | "cts" | "mts" | "tsx" => Some(CoveredLanguage::JavaScript),
        "rs" => Some(CoveredLanguage::Rust),
        "go" => Some(CoveredLanguage::Go),
        "java" => Some(CoveredLanguage::Java),
        _ => None,
    }
}

/// For each line, whether it is more than brackets, an `else`, an attribute or a comment.
fn code_lines(source: &str) -> Vec<bool> {
    let mut in_comment = false;
    let is_code = |line: &str| {
        let mut code = line.trim();
        in_comment |= code.starts_with("/*");
        if in_comment {
            let Some((_, rest)) = code.split_once("*/") else { return false };
            (code, in_comment) = (rest, false);
        }
        let code = code.split("//").next().unwrap_or_default();
        let code = code.trim_matches(|letter: char| letter.is_whitespace() || "{}()[];,?".contains(letter));
        !(code.is_empty() || code == "else" || (code.starts_with("#[") && !code.contains(']')))
    };
    source.lines().map(is_code).collect()
}
