//! The trees that mix the two sides of a turn.

use super::Trial;
use crate::change::roles::Role;
use crate::change::{Change, ChangedFile, Version};

impl Trial {
    /// The turn's code, with the tests and settings from before it.
    pub fn of_earlier_tests(change: &Change) -> Trial {
        let mut trial = Trial { name: "the earlier tests", ..Trial::default() };
        for file in &change.files {
            match (file.role, &file.old, &file.new) {
                (Role::Production, Some(old), Some(new)) if change.edits_tests_in(file) => {
                    trial.written.push((file.path.clone(), with_tests_of(new, old)));
                }
                (Role::Production | Role::Neutral, ..) => {}
                (Role::Manifest, ..) if change.settings.iter().all(|setting| setting.file != file.path) => {}
                _ => trial.earlier.push(file.path.clone()),
            }
        }
        trial
    }

    /// The turn's tests, with the code from before it.
    pub fn on_old_code(change: &Change) -> Trial {
        let mut trial = Trial { name: "the old code", ..Trial::default() };
        for file in change.files.iter().filter(|file| holds_code(change, file)) {
            match (&file.old, &file.new) {
                (Some(old), Some(new)) if change.edits_tests_in(file) => {
                    trial.written.push((file.path.clone(), with_tests_of(old, new)));
                }
                _ => trial.earlier.push(file.path.clone()),
            }
        }
        trial
    }

    /// The same, with another text for the tests of one file.
    pub fn on_old_code_with(change: &Change, path: &str, tests: String) -> Trial {
        let mut trial = Trial::on_old_code(change);
        trial.written.retain(|(other, _)| other != path);
        let old_code =
            change.file(path).filter(|file| file.role == Role::Production).and_then(|file| file.old.as_ref());
        let mixed = old_code.map(|old| with_tests_of(old, &Version::read(path, tests.as_bytes())));
        trial.written.push((path.to_owned(), mixed.unwrap_or(tests)));
        trial
    }
}

/// A manifest stays as it is, since new tests may need what it declares. In a project without code, the
/// tests are about documents.
fn holds_code(change: &Change, file: &ChangedFile) -> bool {
    let has_code = || change.files.iter().any(|file| file.role == Role::Production);
    file.role == Role::Production || file.role == Role::Neutral && !file.path.contains("lock") && !has_code()
}

/// For a file that holds both code and tests.
fn with_tests_of(code: &Version, tests: &Version) -> String {
    fn lines(version: &Version, of_tests: bool) -> impl Iterator<Item = &str> {
        let mut is_test = vec![false; version.text.lines().count() + 2];
        for unit in
            version.source.iter().flat_map(|source| source.test_code()).filter(|unit| unit.scope.is_empty())
        {
            is_test[unit.node.line as usize..=unit.node.end_line as usize].fill(true);
        }
        (1..)
            .zip(version.text.lines())
            .filter(move |(line, _)| is_test[*line] == of_tests)
            .map(|(_, text)| text)
    }
    lines(code, false).chain(lines(tests, true)).flat_map(|line| [line, "\n"]).collect()
}
