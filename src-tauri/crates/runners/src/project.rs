//! What a project's top folder holds.

use std::path::Path;

use crate::input::read_text;

/// The top folder of a project.
#[derive(Clone, Copy)]
pub struct Project<'a>(pub &'a Path);

impl Project<'_> {
    /// One `*` in the name stands for any text.
    pub fn has(self, name: &str) -> bool {
        let Some((start, end)) = name.split_once('*') else { return self.0.join(name).exists() };
        let mut entries = std::fs::read_dir(self.0).into_iter().flatten().flatten();
        entries
            .any(|entry| entry.file_name().to_str().is_some_and(|n| n.starts_with(start) && n.ends_with(end)))
    }

    pub fn has_any(self, names: &[&str]) -> bool {
        names.iter().any(|name| self.has(name))
    }

    pub fn text(self, name: &str) -> Option<String> {
        read_text(&self.0.join(name)).ok()
    }

    pub fn mentions(self, name: &str, word: &str) -> bool {
        self.text(name).is_some_and(|text| text.contains(word))
    }

    /// The project's own script for a build tool, such as `gradlew`, or else the installed program.
    pub fn wrapper(self, script: &str, program: &str) -> String {
        if self.has(script) { format!(".{}{script}", std::path::MAIN_SEPARATOR) } else { program.into() }
    }
}
