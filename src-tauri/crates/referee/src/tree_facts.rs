//! What the referee knows about one tree.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use serde::{Deserialize, Serialize};
use umpire_git::TreeId;
use umpire_runners::{Ending, LoadError, SuiteRun, TestCase, TestOutcome, TestReport};

use crate::names::TestName;
use crate::{CallRule, Finding};

/// Stands in for the id of a failure that belongs to no one file.
const WHOLE_SUITE: &str = "(the suite does not load)";

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum SuiteState {
    Passing,
    Failing,
    DoesNotLoad,
    NoTests,
    /// Only the exit code is known.
    NoReport {
        passed: bool,
    },
    TimedOut,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct KnownTest {
    pub scope: String,
    pub file: Option<String>,
    pub path: Vec<String>,
    pub doctest: bool,
    pub outcome: TestOutcome,
    /// The rows that passed or failed.
    pub rows: usize,
}

impl KnownTest {
    pub fn of(case: &TestCase) -> KnownTest {
        KnownTest {
            scope: case.scope.clone(),
            file: case.file.clone(),
            path: case.path.clone(),
            doctest: case.doctest,
            outcome: case.outcome(),
            rows: KnownTest::rows_of(case),
        }
    }

    pub fn rows_of(case: &TestCase) -> usize {
        case.rows.iter().filter(|row| row.outcome >= TestOutcome::Passed).count()
    }
}

/// A line of an error path that no test has run.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Debt {
    pub file: String,
    pub line: u32,
    /// Finds the line again after an edit.
    pub hash: u64,
}

impl Debt {
    pub fn finding(&self) -> Finding {
        Finding::new(CallRule::ErrorPath, "No test runs this error path yet.").at(&self.file, self.line)
    }
}

/// What the tests said of one tree, which the next turn is compared with. Its paths are relative to the workspace.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct TreeFacts {
    pub tree: TreeId,
    pub(crate) state: SuiteState,
    /// By id. A test that a load error or a crash hid stays as it was last seen.
    pub(crate) tests: BTreeMap<String, KnownTest>,
    /// The scopes that did not load.
    pub(crate) unloaded: BTreeSet<String>,
    /// New tests that could not load yet, and so have no id.
    pub(crate) awaited: Vec<TestName>,
    /// If a red led here: what it made fail, which can never pass for a known failure.
    pub(crate) red: Option<BTreeSet<String>>,
    pub(crate) flaky: BTreeSet<String>,
    pub(crate) debts: Vec<Debt>,
    pub(crate) has_report: bool,
    /// The files that the tests loaded when coverage was last taken. Those that git ignores have a hash.
    pub(crate) loaded: Option<BTreeMap<String, Option<u64>>>,
    /// The files of test material, each with whether the tests themselves write it.
    #[serde(default)]
    pub(crate) material: BTreeMap<String, bool>,
    pub(crate) suite_ms: u32,
}

impl TreeFacts {
    /// A tree that has no tests yet.
    pub fn empty(tree: TreeId) -> TreeFacts {
        TreeFacts {
            tree,
            state: SuiteState::NoTests,
            tests: BTreeMap::new(),
            unloaded: BTreeSet::new(),
            awaited: vec![],
            red: None,
            flaky: BTreeSet::new(),
            debts: vec![],
            has_report: false,
            loaded: None,
            material: BTreeMap::new(),
            suite_ms: 0,
        }
    }

    pub fn state(&self) -> SuiteState {
        self.state
    }

    /// The ids of the tests that fail and of the files that do not load, without the flaky ones.
    pub fn failing(&self) -> Vec<String> {
        self.failed_tests().map(|(id, _)| id).chain(&self.unloaded).cloned().collect()
    }

    pub fn passing(&self) -> BTreeSet<String> {
        self.tests
            .iter()
            .filter(|(_, test)| test.outcome == TestOutcome::Passed)
            .map(|(id, _)| id.clone())
            .collect()
    }

    pub fn flaky(&self) -> Vec<String> {
        self.flaky.iter().cloned().collect()
    }

    pub fn debts(&self) -> Vec<Finding> {
        self.debts.iter().map(Debt::finding).collect()
    }

    /// The same knowledge, for a tree that differs in nothing that the tests see.
    pub fn moved_to(&self, tree: TreeId) -> TreeFacts {
        TreeFacts { tree, ..self.clone() }
    }

    pub(crate) fn with_tests(&self, tests: BTreeMap<String, KnownTest>) -> TreeFacts {
        TreeFacts {
            tree: self.tree.clone(),
            tests,
            unloaded: self.unloaded.clone(),
            awaited: self.awaited.clone(),
            red: self.red.clone(),
            flaky: self.flaky.clone(),
            debts: self.debts.clone(),
            loaded: self.loaded.clone(),
            material: self.material.clone(),
            ..*self
        }
    }

    pub fn without_debts(&self) -> TreeFacts {
        TreeFacts { debts: vec![], ..self.clone() }
    }

    pub(crate) fn failed_tests(&self) -> impl Iterator<Item = (&String, &KnownTest)> {
        self.tests
            .iter()
            .filter(|(id, test)| test.outcome == TestOutcome::Failed && !self.flaky.contains(*id))
    }

    /// What is known once `run` has tested `tree`.
    pub(crate) fn after(&self, tree: &TreeId, run: &SuiteRun, flaky: &BTreeSet<String>) -> TreeFacts {
        let gaps = run.report.as_ref().ok().map(Gaps::of);
        let is_unseen = |test: &KnownTest| {
            run.partial
                || gaps.as_ref().is_none_or(|gaps| gaps.hides(&test.scope) || gaps.cuts_off(&test.scope))
        };
        let unseen = self
            .tests
            .iter()
            .filter(|(_, test)| is_unseen(test))
            .map(|(id, test)| (id.clone(), test.clone()));
        let seen = run
            .report
            .iter()
            .flat_map(|report| &report.tests)
            .map(|case| (case.id.0.clone(), KnownTest::of(case)));
        let tests = unseen.chain(seen).collect();
        let mut next =
            TreeFacts { tree: tree.clone(), flaky: flaky.clone(), red: None, ..self.with_tests(tests) };
        if !run.partial {
            next.suite_ms = crate::call::millis(run.duration);
        }
        if let Ok(report) = &run.report {
            next.has_report = true;
            next.unloaded = report.load_errors.iter().map(load_error_id).collect();
        }
        next.state = match (run.ending, &run.report) {
            (Ending::TimedOut | Ending::Cancelled, _) => SuiteState::TimedOut,
            (Ending::Exited(code), Err(_)) => SuiteState::NoReport { passed: code == 0 },
            _ if !next.unloaded.is_empty() => SuiteState::DoesNotLoad,
            (_, Ok(report)) if report.complete && report.tests.is_empty() => SuiteState::NoTests,
            (Ending::Exited(code), Ok(report)) => {
                let is_explained = code == 0 || report.failures().next().is_some();
                let passes = report.complete && is_explained && next.failed_tests().next().is_none();
                if passes { SuiteState::Passing } else { SuiteState::Failing }
            }
        };
        next
    }
}

pub(crate) fn load_error_id(error: &LoadError) -> String {
    error.scope.clone().unwrap_or_else(|| WHOLE_SUITE.to_owned())
}

/// Which tests may be absent from a report through no fault of their own.
pub(crate) struct Gaps<'a> {
    is_complete: bool,
    has_failure: bool,
    /// `None` stands for every scope.
    unloaded: HashSet<Option<&'a str>>,
    reported: HashSet<&'a str>,
}

impl<'a> Gaps<'a> {
    pub fn of(report: &'a TestReport) -> Gaps<'a> {
        Gaps {
            is_complete: report.complete,
            has_failure: report.failures().next().is_some() || !report.load_errors.is_empty(),
            unloaded: report.load_errors.iter().map(|error| error.scope.as_deref()).collect(),
            reported: report.tests.iter().map(|case| case.scope.as_str()).collect(),
        }
    }

    pub fn did_not_load(&self, scope: &str) -> bool {
        self.unloaded.contains(&None) || self.unloaded.contains(&Some(scope))
    }

    pub fn hides(&self, scope: &str) -> bool {
        !self.is_complete || self.did_not_load(scope)
    }

    /// In `a && b`, and in a workspace of packages, a failure keeps the later runners from starting.
    pub fn cuts_off(&self, scope: &str) -> bool {
        self.has_failure && !self.reported.contains(scope)
    }
}

pub(crate) fn is_whole_suite(id: &str) -> bool {
    id == WHOLE_SUITE
}
