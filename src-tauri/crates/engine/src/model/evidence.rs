//! What shows that a run's work was done.

use serde::{Deserialize, Serialize};
use ts_rs::TS;
use umpire_referee::Finding;
pub use umpire_referee::{Criterion, CriterionStanding, NewDependency, Proof, ProofKind};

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

/// What one reply says of one of its task's criteria.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Claim {
    /// Counted from 1.
    pub criterion: u32,
    /// The tests that show it, or why none can.
    pub words: String,
    pub is_untestable: bool,
}
