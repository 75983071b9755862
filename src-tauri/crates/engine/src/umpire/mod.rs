//! Everything that a front end can ask for.

mod bringing_back;
mod circumstances;
mod doctor;
mod plans;
mod projects;
mod pruning;
mod reading;
mod reviewing;
mod rules;
mod running;
mod searching;
mod steering;
mod watching;

use std::collections::HashMap;
use std::fs::File;
use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex};

use umpire_process::Meter;

pub use pruning::Prunable;
pub use watching::Changes;

use crate::error::Result;
use crate::home::Home;
use crate::store::Store;

/// The engine, as the window and the command line use it.
#[derive(Clone)]
pub struct Umpire {
    store: Store,
    meters: Arc<Mutex<HashMap<String, Meter>>>,
    /// The latest to be asked for comes last.
    watched: Arc<tokio::sync::Mutex<Vec<watching::Watched>>>,
}

/// While this lives, runs in any process count on the window to answer them.
pub struct WindowPresence(#[expect(dead_code, reason = "held for its lock")] File);

impl Umpire {
    pub async fn open(home: Home) -> Result<Self> {
        Ok(Self { store: Store::open(home).await?, meters: Arc::default(), watched: Arc::default() })
    }

    pub fn home(&self) -> &Home {
        &self.store.home
    }

    /// The ACP agents that the user added by name.
    pub fn saved_agents(&self) -> umpire_agents::SavedAgents {
        self.store.saved_agents()
    }

    /// Says whether a person can answer in this process's terminal.
    pub fn set_attended(&self, attended: bool) {
        self.store.attended.store(attended, Ordering::Relaxed);
    }

    pub fn announce_window(&self) -> Result<WindowPresence> {
        self.set_attended(true);
        self.store.home.window_lock().share().map(WindowPresence)
    }

    pub fn runs_in_progress(&self) -> usize {
        self.store.owned.len()
    }

    /// Stops this process's runs, and waits until their processes are gone.
    pub async fn quit(&self) {
        self.store.quitting.cancel();
        self.store.owned.close();
        self.store.owned.wait().await;
        self.finish_notifying().await;
    }

    /// Before the process exits, so that the user's `notify` command gets the last news too.
    pub async fn finish_notifying(&self) {
        self.store.notifier.finish().await;
    }

    /// Refuses a player, and anything that a player started.
    pub async fn ensure_not_a_player(&self, deed: &str) -> Result<()> {
        self.store.ensure_not_a_player(deed).await
    }
}
