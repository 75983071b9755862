//! What a turn changed, read from the files on both sides of it. Nothing here does I/O.

pub mod checkers;
pub mod command;
pub mod data;
pub mod excerpt;
pub mod following;
#[cfg(test)]
mod fuzz;
pub mod interference;
pub mod kept;
pub mod manifests;
pub mod new_code;
pub mod production;
pub mod reach;
pub mod removals;
pub mod roles;
mod runner;
pub mod settings;
mod test_code;

use crate::call::Finding;
use crate::syntax::{Source, Unit};
use roles::{Layout, Role};
pub use test_code::{Edit, EditKind, WrittenTest};

/// A file that differs between two trees. `None` where it does not exist.
pub struct FileEdit {
    pub path: String,
    pub old: Option<Vec<u8>>,
    pub new: Option<Vec<u8>>,
}

/// One side of a changed file.
#[derive(Debug)]
pub struct Version {
    /// Without a byte order mark, and with `\n` line ends. A byte that is not UTF-8 reads as its escape.
    pub text: String,
    pub source: Option<Source>,
}

impl Version {
    pub fn read(path: &str, bytes: &[u8]) -> Version {
        let chunks =
            bytes.utf8_chunks().map(|chunk| format!("{}{}", chunk.valid(), chunk.invalid().escape_ascii()));
        let text = chunks.collect::<String>().trim_start_matches('\u{feff}').replace("\r\n", "\n");
        let source = Source::parse(path, &text);
        Version { text, source }
    }
}

#[derive(Debug)]
pub struct ChangedFile {
    pub path: String,
    pub role: Role,
    pub old: Option<Version>,
    pub new: Option<Version>,
}

impl ChangedFile {
    pub fn old_source(&self) -> Option<&Source> {
        self.old.as_ref()?.source.as_ref()
    }

    pub fn new_source(&self) -> Option<&Source> {
        self.new.as_ref()?.source.as_ref()
    }

    pub fn old_text(&self) -> &str {
        self.old.as_ref().map_or("", |version| &version.text)
    }

    pub fn new_text(&self) -> &str {
        self.new.as_ref().map_or("", |version| &version.text)
    }

    /// Whether each side that exists was parsed.
    pub fn is_parsed(&self) -> bool {
        self.old.iter().chain(&self.new).all(|version| version.source.is_some())
    }

    pub fn became_malformed(&self) -> bool {
        self.new_source().is_some_and(|new| new.is_malformed)
            && !self.old_source().is_some_and(|old| old.is_malformed)
    }

    pub fn first_changed_line(&self) -> u32 {
        self.old_text().lines().zip(self.new_text().lines()).take_while(|(old, new)| old == new).count()
            as u32
            + 1
    }
}

#[derive(Debug, Default)]
pub struct Change {
    pub files: Vec<ChangedFile>,
    /// What happened to tests, their helpers and their data.
    pub edits: Vec<Edit>,
    /// What happened to the runner and its configuration.
    pub runner: Vec<Finding>,
    /// The settings of the runner and of linters that it changed.
    pub settings: Vec<settings::Setting>,
    /// It brings the project's first tests.
    pub starts_the_tests: bool,
}

impl Change {
    pub fn read(edits: Vec<FileEdit>, layout: &Layout) -> Change {
        let files: Vec<_> = edits.into_iter().map(|edit| layout.read(edit)).collect();
        let mut edits = test_code::edits(&files);
        edits.extend(files.iter().flat_map(|file| data::edits(file, layout)));
        let runner = runner::changes(&files, layout);
        let settings = files.iter().flat_map(|file| settings::changed(file, &layout.command)).collect();
        Change { files, edits, runner, settings, starts_the_tests: false }
    }

    pub fn file(&self, path: &str) -> Option<&ChangedFile> {
        self.files.iter().find(|file| file.path == path)
    }

    /// The unit that an edit is about, as it was and as it is.
    pub fn units_of(&self, edit: &Edit) -> (Option<&Unit>, Option<&Unit>) {
        let file = self.file(&edit.file);
        let [old, new] = [file.and_then(ChangedFile::old_source), file.and_then(ChangedFile::new_source)];
        let (was, is) = edit.units;
        (was.and_then(|index| old?.units.get(index)), is.and_then(|index| new?.units.get(index)))
    }

    /// For a file that holds production code too.
    pub fn edits_tests_in(&self, file: &ChangedFile) -> bool {
        self.edits.iter().any(|edit| edit.file == file.path && edit.units != (None, None))
    }

    /// Tests that the turn added or extended.
    pub fn new_tests(&self) -> impl Iterator<Item = &WrittenTest> {
        self.edits.iter().filter(|edit| edit.kind.adds()).filter_map(|edit| edit.test.as_ref())
    }

    pub fn files_with_test_changes(&self) -> Vec<String> {
        let edited = self
            .edits
            .iter()
            .filter(|edit| edit.kind != EditKind::ExampleAdded)
            .map(|edit| edit.file.clone());
        let mut files: Vec<_> =
            edited.chain(self.runner.iter().filter_map(|finding| finding.file.clone())).collect();
        files.sort();
        files.dedup();
        files
    }

    pub fn files_without_tests(&self) -> Vec<String> {
        let has_tests = |file: &ChangedFile| {
            matches!(file.role, Role::TestCode | Role::TestData)
                || self.edits.iter().any(|edit| edit.file == file.path)
        };
        self.files.iter().filter(|file| !has_tests(file)).map(|file| file.path.clone()).collect()
    }

    pub fn files_with_production_changes(&self) -> Vec<String> {
        self.files.iter().filter(|file| production::is_changed(file)).map(|file| file.path.clone()).collect()
    }
}

/// The units of two sides that are not the same on both, each with its counterpart if it has one.
pub fn differing<'a>(
    mut old: Vec<&'a Unit>,
    mut new: Vec<&'a Unit>,
) -> Vec<(Option<&'a Unit>, Option<&'a Unit>)> {
    old.retain(|unit| {
        let same = new.iter().position(|other| other.node.hash == unit.node.hash && other.same_place(unit));
        same.map(|index| new.remove(index)).is_none()
    });
    let mut pairs: Vec<_> = old
        .into_iter()
        .map(|unit| {
            (Some(unit), new.iter().position(|other| other.same_place(unit)).map(|index| new.remove(index)))
        })
        .collect();
    pairs.extend(new.into_iter().map(|unit| (None, Some(unit))));
    pairs
}
