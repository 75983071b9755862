//! Runs a test command and reads each test's result and the line coverage.

mod assignments;
mod classes;
mod configured;
mod coverage;
mod failure;
mod freshness;
#[cfg(test)]
mod fuzz;
mod harvest;
mod hooks;
mod input;
mod kept;
mod known;
mod project;
mod report;
mod results;
mod selection;
mod stand_ins;
mod suite;
mod variants;
mod workspace;

pub use configured::ReportPaths;
pub use coverage::{Coverage, CoveredLanguage, NoCoverage};
pub use kept::KeptRunner;
pub use known::{
    node::Package,
    python::{Launcher, forget_compiled},
    test_command,
};
pub use project::Project;
pub use report::{
    LoadError, LoadErrorKind, NoReport, Runner, TestCase, TestId, TestOutcome, TestReport, TestRow,
};
pub use stand_ins::program::stand_in_if_asked;
pub use suite::{SuiteError, SuiteRequest, SuiteRun, run};
pub use umpire_process::{Ending, OnText};
pub use variants::{Variant, VariantResult, try_variants};
