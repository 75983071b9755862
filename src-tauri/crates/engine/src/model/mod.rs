//! The types that the journal stores and that the window and the command line show.

mod action;
mod approval;
mod bringing_back;
mod doctor;
mod event;
mod evidence;
mod news;
mod pair;
mod plan;
mod progress;
mod project;
mod question;
mod race;
mod review;
mod spec;
mod standing;
mod state;
mod team;
mod turn;
mod worktree;

pub use action::*;
pub use approval::*;
pub use bringing_back::*;
pub use doctor::*;
pub use event::*;
pub use evidence::*;
pub use news::*;
pub use pair::*;
pub use plan::*;
pub use progress::*;
pub use project::*;
pub use question::*;
pub use race::*;
pub use review::*;
pub use spec::*;
pub use standing::*;
pub use state::*;
pub use team::*;
pub use turn::*;
pub use worktree::*;

/// Milliseconds since 1970.
pub type Millis = i64;

pub fn now() -> Millis {
    jiff::Timestamp::now().as_millisecond()
}
