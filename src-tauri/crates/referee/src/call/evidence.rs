//! What a turn showed: its tests, the player's claims, the task's criteria, and the packages that it took on.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::Call;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase", default)]
pub struct CallEvidence {
    /// The first of its mended and new tests. [`Call::proofs`] has them all.
    pub tests: Vec<Proof>,
    pub claims: Vec<CheckedClaim>,
    /// Of a plan's task, once its work stands.
    pub criteria: Vec<Criterion>,
    pub dependencies: Vec<NewDependency>,
    /// The packages that a manifest lost.
    pub dropped: Vec<NewDependency>,
}

/// What became of the words in which a player names tests.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase", default)]
pub struct CheckedClaim {
    pub said: String,
    /// Those of its tests that pass, and can fail.
    pub proofs: Vec<Proof>,
    /// Each of the others, and why it shows nothing.
    pub flaws: Vec<(String, String)>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Criterion {
    pub text: String,
    pub standing: CriterionStanding,
    pub proofs: Vec<Proof>,
    /// Why it has no evidence.
    #[serde(default)]
    pub why: Option<String>,
    /// No test is looked for, since its task or its player says that none can show it.
    #[serde(default)]
    pub is_untestable: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum CriterionStanding {
    Proved,
    /// Its tests can fail, and passed before the work too.
    CoveredAlready,
    NoEvidence,
}

/// One test, or one command.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Proof {
    pub test: String,
    /// The test's assertions, as its source has them.
    pub assertions: Vec<String>,
    pub kind: ProofKind,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum ProofKind {
    FailedBefore,
    PassedBefore,
    Challengers,
}

/// A package that a manifest gained.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct NewDependency {
    pub name: String,
    pub file: String,
    /// The manifest's line for it.
    pub line: String,
    /// Why the player says that it is needed.
    pub reason: Option<String>,
}

impl Criterion {
    /// Its standing follows from its proofs.
    pub fn new(text: &str, proofs: Vec<Proof>) -> Criterion {
        let standing = match () {
            () if proofs.iter().any(|proof| proof.kind == ProofKind::FailedBefore) => {
                CriterionStanding::Proved
            }
            () if proofs.is_empty() => CriterionStanding::NoEvidence,
            () => CriterionStanding::CoveredAlready,
        };
        Criterion { text: text.into(), standing, proofs, why: None, is_untestable: false }
    }
}

impl Proof {
    /// For a command, or a test whose source was not read.
    pub(crate) fn failed_before(test: &str) -> Proof {
        Proof { test: test.into(), assertions: vec![], kind: ProofKind::FailedBefore }
    }
}

impl Call {
    /// Its mended and new tests.
    pub fn proofs(&self) -> Vec<Proof> {
        let read: HashSet<_> = self.evidence.tests.iter().map(|proof| &proof.test).collect();
        let others = self.proved_by.iter().filter(|test| !read.contains(test));
        self.evidence.tests.iter().cloned().chain(others.map(|test| Proof::failed_before(test))).collect()
    }
}
