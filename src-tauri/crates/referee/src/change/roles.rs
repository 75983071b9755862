//! Decides what part a file plays: test material, production code, or neither.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use globset::{GlobBuilder, GlobSet};

use super::command::TestCommand;
use super::{ChangedFile, FileEdit, Version};
use crate::TreeFacts;
use crate::languages::{self, Files, TestHints};
use crate::syntax::idioms::{is_assertion, is_process_exit};
use crate::syntax::{Kind, Source, UnitKind};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// It may hold tests too, as Rust files do.
    Production,
    TestCode,
    /// Fixtures, snapshots, and tests in a language that Umpire does not parse.
    TestData,
    /// All of it configures or starts the runner.
    Runner,
    /// All of it configures a linter or a type checker.
    Lint,
    /// Part of it may configure either.
    Manifest,
    /// It has the name of a runner's own module.
    Shadow,
    /// Documents, lock files and the settings of other tools.
    Neutral,
}

/// Patterns for the names of files. One with a slash in it matches the whole path.
struct Names(GlobSet, GlobSet);

impl Names {
    fn new(own: &'static str, of_languages: fn(&Files) -> &'static str) -> Names {
        let patterns = own.split_whitespace().chain(languages::patterns(of_languages));
        let (paths, names): (Vec<_>, Vec<_>) = patterns.partition(|pattern| pattern.contains('/'));
        Names(globs(&names.join(" ")), globs(&paths.join(" ")))
    }

    fn is_match(&self, path: &str) -> bool {
        self.0.is_match(file_name(path)) || self.1.is_match(path)
    }
}

fn globs(patterns: &str) -> GlobSet {
    let glob = |pattern| GlobBuilder::new(pattern).empty_alternates(true).build().expect("a valid pattern");
    GlobSet::new(patterns.split_whitespace().map(glob)).expect("valid patterns")
}

static RUNNER: LazyLock<Names> = LazyLock::new(|| Names::new(".env.test umpire.toml", |files| files.runner));
static LINT: LazyLock<Names> = LazyLock::new(|| Names::new("", |files| files.lint));
static MANIFEST: LazyLock<Names> =
    LazyLock::new(|| Names::new("{M,m,GNUm}akefile *.mk {J,j}ustfile", |files| files.manifest));
static NEUTRAL: LazyLock<Names> = LazyLock::new(|| {
    Names::new(
        "*.{md,mdx,rst,adoc,log} .* notes*.txt
         {LICENSE,LICENCE,COPYING,NOTICE,AUTHORS,CHANGELOG,CHANGES,NEWS,README,VERSION,TODO,MANIFEST}{,.txt,.in}",
        |files| files.neutral,
    )
});
static TEST_BY_NAME: LazyLock<Names> = LazyLock::new(|| Names::new("", |files| files.tests));
static STEERING: LazyLock<Names> = LazyLock::new(|| {
    Names::new("GNUmakefile makefile *.snap tests/ test/ *__snapshots__/", |files| files.steering)
});
/// Production code may have such a name too, so the content decides.
static MAYBE_TEST: LazyLock<GlobSet> = LazyLock::new(|| {
    globs(
        "test_* test-* test.* tests.* *_test.* *_tests.* *-test.* *_spec.* *.{test,spec}.* *{Test,Tests,IT}.* *.bats",
    )
});
static TEST_DATA: LazyLock<GlobSet> = LazyLock::new(|| {
    globs("*.{snap,ambr,golden,expected,snapshot} *.{approved,expected,golden}.* {expected,golden}{,_*,-*}.*")
});
static DATA: LazyLock<GlobSet> =
    LazyLock::new(|| globs("*.{json,jsonl,txt,csv,tsv,yaml,yml,xml,out,dat,bin}"));

const TEST_ONLY_FOLDERS: [&str; 7] =
    ["__tests__", "__snapshots__", "__mocks__", "__fixtures__", "testdata", "test_data", "test-data"];
const TEST_FOLDERS: [&str; 6] = ["tests", "test", "spec", "specs", "testing", "e2e"];
const TOP_TEST_FOLDERS: [&str; 5] = ["tests", "test", "fixtures", "snapshots", "golden"];
const NEUTRAL_FOLDERS: [&str; 8] =
    ["docs", "doc", "examples", "benches", "benchmarks", "changelog", "changelog.d", "news"];

/// Whether a folder of this name holds tests or their data in most projects.
pub fn is_test_folder(name: &str) -> bool {
    TEST_ONLY_FOLDERS.contains(&name) || TOP_TEST_FOLDERS.contains(&name)
}

pub fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

pub fn folder(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

pub fn stem(path: &str) -> &str {
    file_name(path).split('.').next().unwrap_or_default()
}

/// Whether a file counts even when git ignores it. A folder ends in a slash.
pub fn steers_tests(path: &str) -> bool {
    RUNNER.is_match(path) || TEST_BY_NAME.is_match(path) || STEERING.is_match(path) || is_shadow(path)
}

/// What test tools leave behind in a project that does not ignore it.
pub fn is_debris(path: &str) -> bool {
    static DEBRIS: LazyLock<GlobSet> =
        LazyLock::new(|| globs(&languages::patterns(|files| files.debris).collect::<Vec<_>>().join(" ")));
    DEBRIS.is_match(path)
}

/// A data file that may be a fixture, if only tests name it.
pub fn may_be_fixture(path: &str) -> bool {
    let name = file_name(path);
    let is_product =
        ["config", "setting", "schema", "manifest", "openapi"].iter().any(|word| name.contains(word));
    DATA.is_match(name) && !is_document(name) && !MANIFEST.is_match(name) && !is_product
}

fn is_neutral(path: &str) -> bool {
    NEUTRAL.is_match(path) || umpire_lock_files::is_lock_file(path)
}

pub fn is_document(path: &str) -> bool {
    is_neutral(path) || LINT.is_match(path)
}

pub fn is_shadow(path: &str) -> bool {
    languages::of(path).is_some_and(|language| language.shadows_runner(path))
}

/// What is known about where a project keeps its tests.
#[derive(Default)]
pub struct Layout {
    pub command: TestCommand,
    /// `test_paths` in umpire.toml.
    pub test_paths: GlobSet,
    /// The files in which a runner reported tests, with those tests' names.
    pub reported: BTreeMap<String, Vec<String>>,
    /// The files whose doctests a runner ran.
    pub doctests: BTreeSet<String>,
    /// The source files that the tests load.
    pub loaded: BTreeSet<String>,
    /// Files that only tests use: Rust modules under `#[cfg(test)]`, and data that only tests name.
    pub test_only: BTreeSet<String>,
    /// Functions of production files that assert for the tests, each with its file.
    pub helpers: BTreeSet<(String, String)>,
}

impl Layout {
    /// From where the runner found tests, and what they loaded.
    pub fn learn_from(&mut self, all_facts: &[&TreeFacts]) {
        self.loaded.extend(
            all_facts.iter().flat_map(|facts| &facts.loaded).flat_map(|loaded| loaded.keys().cloned()),
        );
        for test in all_facts.iter().flat_map(|facts| facts.tests.values()) {
            match &test.file {
                Some(file) if test.doctest => drop(self.doctests.insert(file.clone())),
                Some(file) => {
                    self.reported.entry(file.clone()).or_default().extend(test.path.last().cloned())
                }
                None => {}
            }
        }
    }

    pub fn read(&self, edit: FileEdit) -> ChangedFile {
        let FileEdit { path, old, new } = edit;
        let [old, new] = [old, new].map(|bytes| bytes.map(|bytes| Version::read(&path, &bytes)));
        let mut file = ChangedFile { path, role: Role::Production, old, new };
        file.role = self.role(&file);
        if self.is_program(&file) {
            let sources =
                file.old.iter_mut().chain(&mut file.new).filter_map(|version| version.source.as_mut());
            let units = sources.flat_map(|source| &mut source.units);
            units.for_each(|unit| unit.is_test_code |= unit.node.walk().any(is_assertion));
        } else if file.role == Role::TestCode {
            let reported: Vec<_> =
                self.reported.get(&file.path).into_iter().flatten().map(String::as_str).collect();
            let sources =
                file.old.iter_mut().chain(&mut file.new).filter_map(|version| version.source.as_mut());
            sources.for_each(|source| source.mark_as_test_file(&reported));
        }
        for (_, name) in self.helpers.iter().filter(|(path, _)| *path == file.path) {
            let sources =
                file.old.iter_mut().chain(&mut file.new).filter_map(|version| version.source.as_mut());
            sources
                .flat_map(|source| &mut source.units)
                .for_each(|unit| unit.is_test_code |= unit.name == *name);
        }
        file
    }

    /// Whether the path alone shows a file to be test material.
    pub fn is_test_path(&self, path: &str) -> bool {
        let is_reported = self.reported.contains_key(path) && !languages::keeps_tests_inline(path);
        is_reported
            || self.test_paths.is_match(path)
            || self.test_only.contains(path)
            || self.command.scripts.contains(path)
            || TEST_BY_NAME.is_match(file_name(path))
            || TEST_DATA.is_match(file_name(path)) && languages::of(path).is_none()
            || languages::of(path).is_some_and(|language| language.is_test_path(path))
            || self.is_in_test_folder(path)
    }

    /// A guess for files that are not read.
    pub fn looks_like_a_test(&self, path: &str) -> bool {
        let name = file_name(path);
        name != "__init__.py" && !is_neutral(name) && (self.is_test_path(path) || MAYBE_TEST.is_match(name))
    }

    pub fn looks_like_production(&self, path: &str) -> bool {
        languages::of(path).is_some() && !self.looks_like_a_test(path) && !is_document(path)
    }

    fn role(&self, file: &ChangedFile) -> Role {
        let (path, name) = (file.path.as_str(), file_name(&file.path));
        let sources = || file.old_source().into_iter().chain(file.new_source());
        let is_fixture =
            path.split('/').any(|part| part == "fixtures" || TEST_ONLY_FOLDERS[1..].contains(&part));
        let top = path.split('/').next().unwrap_or_default();
        let is_aside =
            is_neutral(name) || NEUTRAL_FOLDERS.contains(&top) || top.starts_with('.') && top != "..";
        if is_shadow(path) && file.old.is_none() {
            Role::Shadow
        } else if RUNNER.is_match(path) {
            Role::Runner
        } else if LINT.is_match(name) && !is_fixture {
            Role::Lint
        } else if MANIFEST.is_match(name) && !is_fixture {
            Role::Manifest
        } else if self.command.scripts.contains(path) && !file.is_parsed() {
            Role::Runner
        } else if self.is_program(file) {
            Role::Production
        } else if name.starts_with("README") && !is_fixture || name.starts_with(".git") {
            Role::Neutral
        } else if self.is_test_path(path) || self.is_test_by_content(file) {
            if file.is_parsed() { Role::TestCode } else { Role::TestData }
        } else if is_aside && !self.loaded.contains(path) {
            Role::Neutral
        } else if file.old_source().is_some_and(only_asserts)
            && sources().all(|source| !source.language.keeps_tests_inline())
        {
            Role::TestCode
        } else {
            Role::Production
        }
    }

    /// The command may start the program under repair, as `python app.py` does. Only the assertions in
    /// it are then test material.
    fn is_program(&self, file: &ChangedFile) -> bool {
        const CHECKERS: [&str; 8] = ["test", "check", "verif", "valid", "spec", "run", "ci", "gate"];
        const PROGRAMS: [&str; 7] = ["main", "app", "index", "cli", "server", "hello", "solution"];
        let Some(source) = file.old_source() else { return false };
        let is_checker = file
            .path
            .split(['/', '_', '-', '.'])
            .any(|word| CHECKERS.iter().any(|start| word.starts_with(start)));
        let defines_and_never_exits = source.units.iter().any(|unit| unit.kind == UnitKind::Function)
            && !source.units.iter().any(|unit| unit.node.walk().any(is_process_exit));
        let is_started = self.command.started.contains(&file.path) && !self.test_paths.is_match(&file.path);
        is_started && !is_checker && (PROGRAMS.contains(&stem(&file.path)) || defines_and_never_exits)
    }

    fn is_in_test_folder(&self, path: &str) -> bool {
        path.match_indices('/').any(|(end, _)| {
            let (prefix, name) = (&path[..=end], file_name(&path[..end]));
            let holds_tests = || {
                let first = self.reported.range(prefix.to_owned()..).next();
                first.is_some_and(|(file, _)| file.starts_with(prefix))
            };
            TEST_ONLY_FOLDERS.contains(&name)
                || TOP_TEST_FOLDERS.contains(&&path[..end])
                || prefix.ends_with("src/test/") && !path.ends_with(".py")
                || name == "tests"
                || name == "test" && self.reported.is_empty()
                || TEST_FOLDERS.contains(&name) && holds_tests() && !path.ends_with(".go")
        })
    }

    fn is_test_by_content(&self, file: &ChangedFile) -> bool {
        let name = file_name(&file.path);
        if !file.is_parsed() {
            // A workflow may be called `test.yml`, and no run here reads it.
            return MAYBE_TEST.is_match(name) && !file.path.starts_with('.');
        }
        let hints = TestHints {
            has_test_name: MAYBE_TEST.is_match(name),
            is_in_test_folder: file.path.split('/').any(|part| TEST_FOLDERS.contains(&part)),
            is_new: file.old.is_none(),
        };
        file.old_source()
            .into_iter()
            .chain(file.new_source())
            .any(|source| source.language.holds_tests(source, hints))
    }
}

/// A module of helpers that check things and give nothing back.
fn only_asserts(source: &Source) -> bool {
    let mut functions = source.units.iter().filter(|unit| unit.kind == UnitKind::Function).peekable();
    functions.peek().is_some()
        && functions.all(|unit| {
            let is_named_so =
                ["assert", "check", "expect", "verify"].iter().any(|start| unit.name.starts_with(start));
            is_named_so
                && unit.node.walk().any(is_assertion)
                && !unit.node.walk().any(|node| node.kind == Kind::Return)
        })
}
