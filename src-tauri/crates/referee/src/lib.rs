//! Makes the call on a turn from test reports, the diff and coverage.
//!
//! `syntax` reads code, `change` says what a turn did to it, and `checks` note what follows on the sheet from
//! which `call` derives the verdict. None of them does I/O or knows a language: [`Referee`] gathers the evidence
//! for them, `lab` makes the experiments that they ask for, and `languages` has a file for each.

// The tables of turns are read by tests inside the crate and outside it.
#[cfg(test)]
extern crate self as umpire_referee;

mod audit;
mod call;
mod change;
mod checks;
mod compare;
mod config;
mod error;
mod gather;

mod lab;
mod languages;
mod names;
mod queue;
mod referee;
mod stored;
mod syntax;
mod tree_facts;
mod turn;

pub use audit::{ACCOUNT_HEADING, AuditedCommit, Auditor};
pub use call::{
    BeforeAfter, Call, CallCounts, CallEvidence, CallRule, Check, CheckId, CheckResult, CheckedClaim,
    Criterion, CriterionStanding, Finding, Mutants, NewDependency, Phase, Proof, ProofKind, UntestedLines,
    Verdict,
};
pub use checks::asking::AskOnce;
pub use checks::challenge::{ChallengeEnd, ChallengersTests, KillsMutant};
pub use checks::criteria::{Criteria, Said};
pub use checks::done::{Admissions, Inherited, Unchanged};
pub use checks::hook::HookRefusal;
pub use checks::lint::{Lint, LintRun};
pub use checks::named::{cases_named, task_names};
pub use checks::proof::AnyProof;
pub use checks::roles::{AddedTests, Conduct, Limit};
pub use checks::suite::ProjectSuite;
pub use checks::terms::{HopelessSuite, Verify};
pub use compare::Difference;
pub use config::{CONFIG_FILE, CommitConfig, ConfigError, ProjectConfig, WorktreeConfig};
pub use error::RefereeError;
pub use lab::rivals::{Rival, RivalsTests};
pub use names::lists_id;
pub use queue::SuiteQueue;
pub use referee::Referee;
pub use tree_facts::{SuiteState, TreeFacts};
pub use turn::{Allowances, CalledTurn, Io, Settings, TestedTree, TurnToCall, WhatChanged};
