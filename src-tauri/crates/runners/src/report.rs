//! What the runners said about each test.

use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Runner {
    Pytest,
    Unittest,
    Cargo,
    Nextest,
    Jest,
    Vitest,
    NodeTest,
    Mocha,
    Go,
    Rspec,
    Minitest,
    /// One that names a test by its class: Maven, Gradle, dotnet, or any whose report the project points at.
    Junit,
}

/// Names a test function: its scope and name path, joined by `::`. It holds no line number and no
/// absolute path, so it is the same after an edit and in another checkout.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct TestId(pub String);

impl TestId {
    pub fn new(scope: &str, path: &[String]) -> Self {
        Self(format!("{scope}::{}", path.join("::")))
    }
}

impl fmt::Display for TestId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

/// Ordered so that the greatest outcome among a test's rows is the test's own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum TestOutcome {
    Skipped,
    ExpectedFailure,
    Passed,
    Failed,
}

/// One parameter row or subtest. A plain test has a single row with an empty label.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct TestRow {
    /// Some runners number rows by position, so compare counts before labels.
    pub label: String,
    pub outcome: TestOutcome,
    pub message: Option<String>,
}

/// A test function with all its rows.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct TestCase {
    pub id: TestId,
    pub runner: Runner,
    /// What loads or compiles as a whole, relative to the workspace: the test file, a Rust target's
    /// root file, a Go package's folder (`.` for the top), or a JUnit class.
    pub scope: String,
    /// The file that holds the test, relative to the workspace with forward slashes.
    pub file: Option<String>,
    /// A line of the test's declaration, from 1, where the runner gives one.
    pub line: Option<u32>,
    /// Classes, modules or `describe` blocks, and then the test's own name.
    pub path: Vec<String>,
    /// The test is an example in a comment or a document.
    pub doctest: bool,
    pub rows: Vec<TestRow>,
}

impl TestCase {
    pub fn outcome(&self) -> TestOutcome {
        self.rows.iter().map(|row| row.outcome).max().unwrap_or(TestOutcome::Skipped)
    }

    pub fn failed(&self) -> bool {
        self.outcome() == TestOutcome::Failed
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum LoadErrorKind {
    /// A module, name, field, method or parameter that the code asks for does not exist.
    Missing,
    Syntax,
    Other,
}

/// Something failed outside any test: a file did not load, a package did not compile.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct LoadError {
    /// The [`TestCase::scope`] whose tests this hides. `None` if it can hide any test.
    pub scope: Option<String>,
    /// Where the error is, relative to the workspace.
    pub file: Option<String>,
    pub line: Option<u32>,
    pub kind: LoadErrorKind,
    pub message: String,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct TestReport {
    pub runners: Vec<Runner>,
    /// Every runner that started came to its own end. An exit, crash or panic in mid-run makes this
    /// false; the tests that did not get their turn are then absent. A load error alone does not.
    pub complete: bool,
    /// Sorted by id.
    pub tests: Vec<TestCase>,
    pub load_errors: Vec<LoadError>,
}

impl TestReport {
    pub fn test(&self, id: &TestId) -> Option<&TestCase> {
        self.tests.binary_search_by(|test| test.id.cmp(id)).ok().map(|index| &self.tests[index])
    }

    pub fn failures(&self) -> impl Iterator<Item = &TestCase> {
        self.tests.iter().filter(|test| test.failed())
    }
}

/// Why a run has no report.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct NoReport {
    pub reason: String,
    /// What the user can do about it, if anything.
    pub how_to_enable: Option<String>,
}

pub(crate) const NAME_A_REPORT: &str =
    "Have the test command write JUnit XML, and give its path as `junit` under [reports] in umpire.toml.";

impl NoReport {
    /// For a runner that ran, and did not get the variable that loads its hook.
    pub(crate) fn without_hook(variable: &str) -> Self {
        Self {
            reason: format!(
                "The tests ran without Umpire's hook: the command replaced or ignored {variable}."
            ),
            how_to_enable: Some(format!(
                "Add to {variable} in place of setting it, and pass on the UMPIRE_SUITE variables. Or: {NAME_A_REPORT}"
            )),
        }
    }
}
