//! The .hermes-coding files and the task graph.
//!
//! The files are the truth, and people edit them by hand. Start at [`Plan::open`].

mod archive;
mod create;
mod detect;
mod document;
mod drafts;
mod edit;
mod error;
mod frozen;
mod graph;
mod index;
mod lifecycle;
mod merge;
mod notes;
mod plan;
mod problem;
mod redrafting;
mod removal;
mod rules;
mod saving;
mod state;
mod store;
mod taken_back;
mod task;
pub mod text;
mod words;

pub use archive::{Archived, PlanArchive};
pub use create::UnknownDependencies;
pub use detect::{LanguageConfig, ProjectCheck, ProjectCheckKind, detect, project_checks};
pub use document::MAX_BYTES as MAX_TASK_BYTES;
pub use drafts::TaskDraft;
pub use error::{DocumentError, PlanError, Result, Unparsed, Violation};
pub use graph::{ModuleCounts, NextTask, TaskCounts, TaskGraph};
pub use lifecycle::Move;
pub use notes::quoted;
pub use plan::{FOLDER, LoopLock, Plan};
pub use problem::{PlanProblem, PlanProblemKind};
pub use saving::{Revision, Saved};
pub use state::{PlanState, StateUpdate};
pub use store::stays_inside;
pub use taken_back::TakenBack;
pub use task::{NewTask, Task, TaskEdit, TestRequirement};
pub use words::{PlanPhase, TaskKind, TaskStatus};
