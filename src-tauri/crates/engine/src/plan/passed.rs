//! The tests that a plan has seen pass, in any of its loops. None of them can be a known failure later.

use std::collections::BTreeSet;

use umpire_referee::{SuiteState, TreeFacts};

use super::Planner;
use crate::error::Result;

const KIND: &str = "passed";

impl Planner {
    /// Their ids, and the commands that ran them.
    pub(crate) async fn seen_passing(&self) -> Result<BTreeSet<String>> {
        let json = self.ledger.get(KIND, &self.began().await?.to_string());
        Ok(json.and_then(|json| serde_json::from_str(&json).ok()).unwrap_or_default())
    }

    /// Where the results are of work that has landed, the user has let through what fails in them.
    pub(crate) async fn note_results(
        &self,
        command: &str,
        facts: &TreeFacts,
        has_landed: bool,
    ) -> Result<()> {
        let (mut passed, passing) = (self.seen_passing().await?, facts.passing());
        for test in facts.failing().into_iter().filter(|_| has_landed) {
            let within = format!("{test}::");
            passed.retain(|known| *known != test && !known.starts_with(&within));
        }
        if !passing.is_empty() || facts.state() == (SuiteState::NoReport { passed: true }) {
            passed.insert(command.into());
        }
        passed.extend(passing);
        self.ledger.put(KIND, &self.began().await?.to_string(), &serde_json::to_string(&passed)?)
    }
}
