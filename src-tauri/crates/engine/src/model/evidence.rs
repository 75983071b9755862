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

impl Evidence {
    pub(crate) fn proofs(&self) -> impl Iterator<Item = &Proof> {
        self.criteria.iter().flat_map(|criterion| &criterion.proofs).chain(&self.tests)
    }

    /// With that of a later run at the same task, to which an earlier proof is only a test that passed already.
    pub(crate) fn and(mut self, later: &Self) -> Self {
        for criterion in &later.criteria {
            match self.criteria.iter_mut().find(|known| known.text == criterion.text) {
                Some(known) if known.is_shown() && criterion.standing != CriterionStanding::Proved => {}
                Some(known) => *known = criterion.clone(),
                None => self.criteria.push(criterion.clone()),
            }
        }
        for proof in later.proofs() {
            let known =
                self.criteria.iter_mut().flat_map(|criterion| &mut criterion.proofs).chain(&mut self.tests);
            known
                .filter(|known| known.test == proof.test)
                .for_each(|known| known.assertions = proof.assertions.clone());
        }
        let claimed: Vec<_> =
            self.criteria.iter().flat_map(|criterion| &criterion.proofs).map(|proof| &proof.test).collect();
        let mut seen = std::collections::HashSet::new();
        self.tests.extend(later.tests.iter().cloned());
        self.tests.retain(|proof| !claimed.contains(&&proof.test) && seen.insert(proof.test.clone()));
        self.mutants_killed += later.mutants_killed;
        self.mutants_alive.extend(later.mutants_alive.iter().cloned());
        self.dependencies.extend(later.dependencies.iter().cloned());
        Self { challenge: later.challenge.clone().or(self.challenge), ..self }
    }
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
