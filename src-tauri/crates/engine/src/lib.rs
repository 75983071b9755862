//! Runs, turns, approvals and the journal. Front ends use it through [`Umpire`].

mod admissions;
mod delegation;
mod diagnostics;
mod doctor;
mod error;
mod fold;
mod foreign_errors;
mod home;
mod journal;
pub mod model;
pub mod narrator;
pub mod plan;
mod policy;
mod practice;
mod programs;
mod prompts;
mod run;
mod signals;
mod sites;
pub mod text;
mod umpire;

pub use delegation::serve_delegation_if_asked;
pub use diagnostics::start_diagnostic_log;
pub use error::{Error, ErrorCode, Result};
pub use home::Home;
pub use journal::Feed;
pub use umpire::{Prunable, RunHandle, Umpire, WindowPresence};
pub use {
    umpire_agents as agents, umpire_git as git, umpire_plan as planning, umpire_process as process,
    umpire_referee as referee, umpire_rules as rules,
};
