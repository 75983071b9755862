//! Makes the call on a turn from test reports, the diff and coverage.
//!
//! `source` parses code, `change` says what a turn did to it, and `judge` makes the call. None of
//! them does I/O: [`Referee`] gathers the evidence for them.

mod audit;
mod call;
mod change;
mod checks;
mod compare;
mod config;
mod error;
mod gather;

mod names;
mod queue;
mod referee;
mod source;
mod standing;
mod turn;

pub use audit::{AuditedCommit, Auditor};
pub use call::{
    BeforeAfter, Call, CallCounts, CallRule, Check, CheckId, CheckResult, Finding, Mutants, Phase,
    UntestedLines, Verdict,
};
pub use checks::asking::AskOnce;
pub use checks::done::{Admissions, Inherited, Unchanged};
pub use checks::hook::HookRefusal;
pub use checks::lint::{Lint, LintRun};
pub use checks::named::{cases_named, task_names};
pub use checks::proof::Proof;
pub use checks::roles::{Conduct, Limit, OwnTests, PlainMerge};
pub use checks::suite::ProjectSuite;
pub use checks::terms::{HopelessSuite, Verify};
pub use compare::Difference;
pub use config::{CONFIG_FILE, CommitConfig, ConfigError, ProjectConfig, WorktreeConfig};
pub use error::RefereeError;
pub use queue::SuiteQueue;
pub use referee::Referee;
pub use standing::{Standing, SuiteState};
pub use turn::{Allowances, Baseline, Io, Ruling, Settings, Turn, WhatChanged};
