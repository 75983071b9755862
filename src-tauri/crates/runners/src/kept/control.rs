//! Which failures in a kept runner are believed.
//!
//! A test may fail there for what an earlier job left: a database that only the command's first step resets,
//! or a server that a failed test did not end. So its first failure counts only if it then passes unchanged.

use std::collections::{BTreeMap, BTreeSet};

use crate::{TestId, TestOutcome, TestReport};

/// For one control. Code that is made to raise may fail a whole suite.
const MOST_TESTS: usize = 8;

/// The tests that pass in the suite, each with whether it has passed a control.
#[derive(Default)]
pub struct Controls(BTreeMap<TestId, bool>);

impl Controls {
    pub fn for_suite(report: &TestReport) -> Self {
        let passing = report.tests.iter().filter(|test| test.outcome() == TestOutcome::Passed);
        Self(passing.map(|test| (test.id.clone(), false)).collect())
    }

    /// The tests that must pass unchanged before this report is believed.
    pub fn wanted_by(&self, report: &TestReport, suite: &[TestId]) -> Vec<TestId> {
        // A test that only the experiment has is stood for by one of its file.
        let failed = report.failures().filter_map(|test| match suite.binary_search(&test.id) {
            Ok(_) => self.0.get_key_value(&test.id),
            Err(_) => self.first_in(Some(&test.scope)),
        });
        let unloaded = report.load_errors.iter().filter_map(|error| self.first_in(error.scope.as_deref()));
        let wanted: BTreeSet<_> =
            failed.chain(unloaded).filter(|(_, has_passed)| !**has_passed).map(|(id, _)| id).collect();
        wanted.into_iter().take(MOST_TESTS).cloned().collect()
    }

    pub fn note_passed(&mut self, tests: Vec<TestId>) {
        self.0.extend(tests.into_iter().map(|id| (id, true)));
    }

    fn first_in(&self, scope: Option<&str>) -> Option<(&TestId, &bool)> {
        let start = TestId(scope.map(|scope| format!("{scope}::")).unwrap_or_default());
        self.0.range(&start..).next().filter(|(id, _)| id.0.starts_with(&start.0))
    }
}
