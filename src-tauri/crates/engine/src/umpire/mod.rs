//! Everything that a front end can ask for.

mod bringing_back;
mod marks;
mod moving;
mod projects;
mod pruning;
mod reading;
mod recognising;
mod rules;
mod running;
mod steering;

use std::collections::HashMap;
use std::fs::File;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use umpire_process::Meter;

pub(crate) use projects::existing_folder;
pub use pruning::Prunable;
pub(crate) use reading::no_turn;
pub use running::RunHandle;

use crate::journal::Journal;
use crate::{Error, ErrorCode, Home, Result};

#[derive(Clone)]
pub struct Umpire {
    pub(crate) home: Home,
    pub(crate) journal: Journal,
    attended: Arc<AtomicBool>,
    /// The runs that this process owns, and the way to stop them all.
    owned: TaskTracker,
    pub(crate) quitting: CancellationToken,
    meters: Arc<Mutex<HashMap<String, Meter>>>,
}

/// While this lives, runs in any process count on the window to answer them.
pub struct WindowPresence(#[expect(dead_code, reason = "held for its lock")] File);

impl Umpire {
    pub async fn open(home: Home) -> Result<Self> {
        Ok(Self {
            journal: Journal::open(&home.database()).await?,
            home,
            attended: Arc::default(),
            owned: TaskTracker::new(),
            quitting: CancellationToken::new(),
            meters: Arc::default(),
        })
    }

    pub fn home(&self) -> &Home {
        &self.home
    }

    /// The ACP agents that the user added by name.
    pub fn saved_agents(&self) -> umpire_agents::SavedAgents {
        umpire_agents::SavedAgents::in_folder(self.home.path())
    }

    /// Says whether a person can answer in this process's terminal.
    pub fn set_attended(&self, attended: bool) {
        self.attended.store(attended, Ordering::Relaxed);
    }

    pub fn announce_window(&self) -> Result<WindowPresence> {
        self.set_attended(true);
        self.home.window_lock().share().map(WindowPresence)
    }

    pub(crate) fn is_attended(&self) -> bool {
        self.attended.load(Ordering::Relaxed) || self.home.window_lock().is_shared()
    }

    pub fn runs_in_progress(&self) -> usize {
        self.owned.len()
    }

    /// Stops this process's runs, and waits until their processes are gone.
    pub async fn quit(&self) {
        self.quitting.cancel();
        self.owned.close();
        self.owned.wait().await;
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
