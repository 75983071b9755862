//! What shows that a run's work was done.

use serde::{Deserialize, Serialize};
use ts_rs::TS;
use umpire_referee::Finding;

/// What a run's standing turns have shown.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase", default)]
pub struct Evidence {
    /// A task's acceptance criteria, or a match's items.
    pub criteria: Vec<Criterion>,
    /// The mended and new tests that no criterion claims.
    pub tests: Vec<Proof>,
    pub mutants_killed: u32,
    pub mutants_alive: Vec<Finding>,
    /// Such as "challenged by Codex, 1 fault found and mended".
    pub challenge: Option<String>,
    pub dependencies: Vec<NewDependency>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Criterion {
    pub text: String,
    pub standing: CriterionStanding,
    pub proofs: Vec<Proof>,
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
