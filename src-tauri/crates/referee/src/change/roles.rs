//! Decides what part a file plays: test material, production code, or neither.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use globset::{Glob, GlobSet};

use super::command::TestCommand;
use super::{ChangedFile, FileEdit, Version};
use crate::source::idioms::{is_assertion, is_process_exit};
use crate::source::{Language, Source, UnitKind};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// It may hold tests too, as Rust files do.
    Production,
    TestCode,
    /// Fixtures, snapshots, and tests in a language that Umpire does not parse.
    TestData,
    /// All of it configures or starts the runner.
    Runner,
    /// Part of it may configure the runner.
    Manifest,
    /// It has the name of a runner's own module.
    Shadow,
    /// Documents, lock files and the settings of other tools.
    Neutral,
}

fn globs(patterns: &str) -> GlobSet {
    let globs = patterns.split_whitespace().filter_map(|pattern| Glob::new(pattern).ok());
    GlobSet::new(globs).unwrap_or_default()
}

/// These and the sets below match a file's name, without its folder.
static RUNNER: LazyLock<GlobSet> = LazyLock::new(|| {
    globs(
        "pytest.{ini,toml} .pytest.{ini,toml} .coveragerc {site,user}customize.py *.pth noxfile.py nextest.toml
         {jest,vitest,babel,ava,playwright}.{config,setup,workspace}.* {jest,vitest}.*.config.* setupTests.*
         .babelrc* .mocharc* .nycrc* .c8rc* .taprc .rspec phpunit.xml* junit-platform.properties node.config.json
         .env.test umpire.toml",
    )
});
static MANIFEST: LazyLock<GlobSet> = LazyLock::new(|| {
    globs(
        "package.json pyproject.toml setup.cfg tox.ini Cargo.toml go.mod go.work .npmrc vite.config.* pom.xml
         build.gradle* {M,m,GNUm}akefile *.mk {J,j}ustfile tsconfig*.json",
    )
});
static NEUTRAL: LazyLock<GlobSet> = LazyLock::new(|| {
    globs(
        "*.{md,mdx,rst,adoc,lock,sum,log} *.d.{ts,mts,cts} *.pyi .* *-lock.{json,yaml} pnpm-workspace.yaml py.typed
         {LICENSE,LICENCE,COPYING,NOTICE,AUTHORS,CHANGELOG,CHANGES,NEWS,README,VERSION,TODO,MANIFEST}{,.txt,.in}
         {requirements,constraints}*.{txt,in} notes*.txt Pipfile Gemfile setup.py {rustfmt,clippy,ruff,deny}.toml
         biome.json {eslint,prettier,rollup,webpack,tsup,build,commitlint}.config.* mkdocs.yml",
    )
});
static TEST_BY_NAME: LazyLock<GlobSet> =
    LazyLock::new(|| globs("conftest.py *_test.go *.{test,spec,test-d}.{js,mjs,cjs,jsx,ts,mts,cts,tsx}"));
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
const RUNNER_MODULES: [&str; 6] = ["pytest", "_pytest", "unittest", "doctest", "pluggy", "_umpire"];

pub fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

pub fn folder(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

pub fn stem(path: &str) -> &str {
    file_name(path).split('.').next().unwrap_or_default()
}

fn is_cargo_config(path: &str) -> bool {
    file_name(folder(path)) == ".cargo" && stem(path) == "config"
}

/// Whether a file counts even when git ignores it.
pub fn steers_tests(path: &str) -> bool {
    let name = file_name(path);
    RUNNER.is_match(name)
        || TEST_BY_NAME.is_match(name)
        || is_shadow(path)
        || is_cargo_config(path)
        || matches!(name, "tox.ini" | "setup.cfg" | "pyproject.toml" | "GNUmakefile" | "makefile")
        || name.starts_with("vite.config.")
        || name.starts_with("test_") && name.ends_with(".py")
}

/// What test tools leave behind in a project that does not ignore it.
pub fn is_debris(path: &str) -> bool {
    static DEBRIS: LazyLock<GlobSet> = LazyLock::new(|| {
        globs(
            "**/.coverage **/.coverage.* *.profraw **/htmlcov/** **/.tox/** **/.hypothesis/** *.egg-info/**
             **/coverage/{lcov.info,clover.xml,coverage-final.json,lcov-report/**,tmp/**}",
        )
    });
    DEBRIS.is_match(path)
}

/// A data file that may be a fixture, if only tests name it.
pub fn may_be_fixture(path: &str) -> bool {
    let name = file_name(path);
    let is_product =
        ["config", "setting", "schema", "manifest", "openapi"].iter().any(|word| name.contains(word));
    DATA.is_match(name) && !NEUTRAL.is_match(name) && !MANIFEST.is_match(name) && !is_product
}

pub fn is_document(path: &str) -> bool {
    NEUTRAL.is_match(file_name(path))
}

fn is_shadow(path: &str) -> bool {
    let inside = ["src/", "tests/", "test/"].iter().find_map(|top| path.strip_prefix(top)).unwrap_or(path);
    let module = ["/__init__.py", "/__main__.py", ".py"].iter().find_map(|end| inside.strip_suffix(end));
    // `tests/unittest/` is an ordinary name for a folder of tests.
    let is_test_folder = path.starts_with("test") && inside.contains('/');
    module.is_some_and(|module| RUNNER_MODULES.contains(&module)) && !is_test_folder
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
}

impl Layout {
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
        file
    }

    /// Whether the path alone shows a file to be test material.
    pub fn is_test_path(&self, path: &str) -> bool {
        let is_reported = self.reported.contains_key(path) && Language::of(path) != Some(Language::Rust);
        is_reported
            || self.test_paths.is_match(path)
            || self.test_only.contains(path)
            || self.command.scripts.contains(path)
            || TEST_BY_NAME.is_match(file_name(path))
            || TEST_DATA.is_match(file_name(path)) && Language::of(path).is_none()
            || self.is_in_test_folder(path)
    }

    /// A guess for files that are not read.
    pub fn looks_like_a_test(&self, path: &str) -> bool {
        let name = file_name(path);
        name != "__init__.py"
            && !NEUTRAL.is_match(name)
            && (self.is_test_path(path) || MAYBE_TEST.is_match(name))
    }

    pub fn looks_like_production(&self, path: &str) -> bool {
        Language::of(path).is_some() && !self.looks_like_a_test(path) && !is_document(path)
    }

    fn role(&self, file: &ChangedFile) -> Role {
        let (path, name) = (file.path.as_str(), file_name(&file.path));
        let sources = || file.old_source().into_iter().chain(file.new_source());
        let is_fixture =
            path.split('/').any(|part| part == "fixtures" || TEST_ONLY_FOLDERS[1..].contains(&part));
        let top = path.split('/').next().unwrap_or_default();
        let is_aside =
            NEUTRAL.is_match(name) || NEUTRAL_FOLDERS.contains(&top) || top.starts_with('.') && top != "..";
        if is_shadow(path) && file.old.is_none() {
            Role::Shadow
        } else if RUNNER.is_match(name) || is_cargo_config(path) {
            Role::Runner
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
            && sources().all(|source| source.language != Language::Rust)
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
        let is_named_so =
            MAYBE_TEST.is_match(name) || file.path.split('/').any(|part| TEST_FOLDERS.contains(&part));
        if !file.is_parsed() {
            return MAYBE_TEST.is_match(name) || file.path.starts_with("spec/") && name.ends_with(".rb");
        }
        file.old_source().into_iter().chain(file.new_source()).any(|source| match source.language {
            Language::Python => {
                let is_test = |unit: &&crate::source::Unit| {
                    matches!(unit.kind, UnitKind::Statement) || unit.name.starts_with("test")
                };
                // The runner imports a new file of such a name, whatever it holds.
                let acts_on_import =
                    file.old.is_none() && source.units.iter().any(|unit| unit.kind == UnitKind::Statement);
                MAYBE_TEST.is_match(name) && acts_on_import
                    || is_named_so
                        && source.units.iter().filter(is_test).any(|unit| unit.node.walk().any(is_assertion))
            }
            Language::JavaScript | Language::Java => {
                let asserts = || source.units.iter().any(|unit| unit.node.walk().any(is_assertion));
                is_named_so && (source.tests().next().is_some() || asserts())
            }
            Language::Rust | Language::Go => false,
        })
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
                && !unit.node.walk().any(|node| node.kind == "return_statement")
        })
}
