//! Runs, turns, approvals and the journal. Front ends use it through [`Umpire`].

mod actions;
mod collaboration_log;
mod commit;
mod context;
mod delegation;
mod diagnostics;
mod doctor;
mod error;
mod fold;
mod foreign_errors;
mod home;
mod journal;
mod landing;
pub mod model;
pub mod narrator;
mod notify;
pub mod plan;
mod policy;
mod practice;
mod programs;
mod prompts;
mod replies;
pub mod review;
mod run;
mod settings;
mod sites;
mod store;
pub mod text;
mod turn;
mod umpire;
mod workspace;

pub use actions::{next_step_for_window, text_for_window};
pub use delegation::serve_if_asked;
pub use diagnostics::start_diagnostic_log;
pub use error::{Error, ErrorCode, Result};
pub use home::Home;
pub use journal::Feed;
pub use run::RunHandle;
pub use umpire::{Changes, Prunable, Umpire, WindowPresence};
pub use {
    umpire_agents as agents, umpire_git as git, umpire_plan as planning, umpire_process as process,
    umpire_referee as referee, umpire_rules as rules,
};
