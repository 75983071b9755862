//! The data folder as one process uses it: its journal, its projects and its runs.

mod marks;
mod moving;
mod projects;
mod recognising;
mod runs;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

pub(crate) use projects::CHECKPOINTS_REF;

use crate::error::{Error, ErrorCode, Result};
use crate::home::Home;
use crate::journal::Journal;
use crate::notify::Notifier;

/// What all of a process's runs and front ends share.
#[derive(Clone)]
pub(crate) struct Store {
    pub home: Home,
    pub journal: Journal,
    /// A person can answer in this process's terminal.
    pub attended: Arc<AtomicBool>,
    /// The runs that this process owns, and the way to stop them all.
    pub owned: TaskTracker,
    pub quitting: CancellationToken,
    pub notifier: Notifier,
}

impl Store {
    pub async fn open(home: Home) -> Result<Self> {
        Ok(Self {
            journal: Journal::open(&home.database()).await?,
            home,
            attended: Arc::default(),
            owned: TaskTracker::new(),
            quitting: CancellationToken::new(),
            notifier: Notifier::default(),
        })
    }

    /// The ACP agents that the user added by name.
    pub fn saved_agents(&self) -> umpire_agents::SavedAgents {
        umpire_agents::SavedAgents::in_folder(self.home.path())
    }

    pub(crate) fn is_attended(&self) -> bool {
        self.attended.load(Ordering::Relaxed) || self.home.window_lock().is_shared()
    }

    /// Refuses a player, and anything that a player started.
    pub async fn ensure_not_a_player(&self, deed: &str) -> Result<()> {
        let Some(marker) = umpire_process::enclosing_run() else { return Ok(()) };
        // A run of another data folder has no stake here: that is Umpire under test.
        if self.journal.runs_starting_with(&marker).await?.is_empty() {
            return Ok(());
        }
        Err(Error::new(ErrorCode::PermissionDenied, format!("A process of run {marker} may not {deed}."))
            .next("Ask the user to do it."))
    }
}
