//! Tells the words and values that the code knew before a turn from those that only its tests had.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::change::roles::{Layout, Role};
use crate::change::{FileEdit, Version};
use crate::syntax::literals::mentions;

const SAMPLES: [&str; 3] = ["bench", "benchmark", "demo"];

/// Of the texts that were looked for.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Found {
    /// In any letter case, and comments aside.
    pub in_code: BTreeSet<String>,
    /// Not only as a name.
    pub in_texts_of_code: BTreeSet<String>,
    pub in_tests: BTreeSet<String>,
    /// A file or a folder is called so, after the turn.
    pub in_paths: BTreeSet<String>,
}

/// The names of a path's folders and of its file, in lower case and without extensions.
pub fn path_words(path: &str) -> impl Iterator<Item = String> {
    path.split('/').filter_map(|part| part.split('.').next()).map(str::to_lowercase)
}

/// The spellings of a text that a search for exact ones must try.
pub fn spellings(text: &str) -> [String; 4] {
    let capital = text.chars().take(1).flat_map(char::to_uppercase).chain(text.chars().skip(1)).collect();
    [text.to_owned(), text.to_lowercase(), text.to_uppercase(), capital]
}

impl Found {
    pub fn add_paths<'a>(&mut self, wanted: &[String], paths: impl IntoIterator<Item = &'a String>) {
        let wanted: BTreeSet<_> = wanted.iter().collect();
        let words = paths.into_iter().flat_map(|path| path_words(path));
        self.in_paths.extend(words.filter(|word| wanted.contains(word)));
    }

    pub fn add(&mut self, wanted: &[String], path: String, bytes: Vec<u8>, layout: &Layout) {
        // A benchmark or a demo makes up words as a test does.
        let is_sample = path.split(['/', '.', '_', '-']).any(|word| SAMPLES.contains(&word));
        let is_sample = is_sample && !layout.loaded.contains(&path);
        let file = layout.read(FileEdit { path, old: None, new: Some(bytes) });
        if let Some(version) = file.new.as_ref().filter(|_| !is_sample || file.role != Role::Production) {
            self.add_version(wanted, file.role, version);
        }
    }

    pub fn add_version(&mut self, wanted: &[String], role: Role, file: &Version) {
        let text = |of_tests: bool, with_names: bool| match (&file.source, role) {
            (Some(source), Role::Production | Role::TestCode) => {
                let units = source.units.iter().filter(|unit| unit.is_test_code == of_tests);
                // A single letter is a word of the code's only in a text.
                let leaves = units.flat_map(|unit| unit.node.leaves()).filter(|leaf| {
                    !leaf.is_symbol() && (!leaf.is_name() || with_names && leaf.text.len() > 1)
                });
                leaves.flat_map(|leaf| [leaf.text.as_str(), "\n"]).collect()
            }
            (None, Role::Production | Role::TestData) if of_tests == (role == Role::TestData) => {
                file.text.clone()
            }
            _ => String::new(),
        };
        for (found, with_names) in [(&mut self.in_code, true), (&mut self.in_texts_of_code, false)] {
            let code = text(false, with_names).to_lowercase();
            found.extend(wanted.iter().filter(|word| mentions(&code, &word.to_lowercase())).cloned());
        }
        let tests = text(true, true);
        // A piece may be cut from the middle of a text, but not from a number.
        let is_there =
            |word: &&String| mentions(&tests, word) || word.parse::<f64>().is_err() && tests.contains(*word);
        self.in_tests.extend(wanted.iter().filter(is_there).cloned());
    }
}
