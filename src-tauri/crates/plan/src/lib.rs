//! The .hermes-coding files and the task graph.

mod detect;
mod error;
mod text;

pub use detect::{LanguageConfig, ProjectCheck, ProjectCheckKind, detect, project_checks, test_command};
pub use error::{PlanError, Result, Violation};
