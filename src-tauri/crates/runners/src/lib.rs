//! Runs a test command and reads each test's result and the line coverage.

mod coverage;
mod report;

pub use coverage::{Coverage, CoveredLanguage, NoCoverage};
pub use report::{LoadError, LoadErrorKind, Runner, TestCase, TestId, TestOutcome, TestReport, TestRow};
