//! The owner's way to add an event: to the journal, to its own copy of the state, and to the log.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use tokio::sync::watch;
use umpire_agents::{ToolStatus, ToolUpdate};
use umpire_process::{Masker, PlainText, Secrets};

use crate::collaboration_log::CollaborationLog;
use crate::error::Result;
use crate::journal::{Journal, Record};
use crate::model::{RunEvent, RunState, now};

/// Writes one run's events, and keeps the state that they add up to.
pub(crate) struct Recorder {
    pub id: String,
    pub project: i64,
    pub parent: Option<String>,
    journal: Journal,
    state: watch::Sender<Arc<RunState>>,
    log: Mutex<CollaborationLog>,
    pub secrets: Secrets,
    /// For the output of each tool call in progress, which comes in pieces.
    tool_maskers: Mutex<HashMap<String, (PlainText, Masker)>>,
    /// Makes the journal's order the order in which events were applied.
    in_order: tokio::sync::Mutex<()>,
}

impl Recorder {
    pub fn new(journal: Journal, project: i64, parent: Option<String>, state: RunState) -> Result<Self> {
        let plans_folder = state.spec.options.task.as_ref().map(|task| &task.plan_workspace);
        let folders = [&state.spec.workspace, &state.place.folder].into_iter().chain(plans_folder);
        let secrets = folders.fold(Secrets::from_env(), |secrets, folder| secrets.watching(folder));
        let log = CollaborationLog::open(&state.spec.workspace, &state.id, &secrets.mask(&state.title))?;
        Ok(Self {
            id: state.id.clone(),
            project,
            parent,
            journal,
            state: watch::Sender::new(Arc::new(state)),
            log: Mutex::new(log),
            secrets,
            tool_maskers: Mutex::default(),
            in_order: tokio::sync::Mutex::new(()),
        })
    }

    /// The state as it is now. It does not follow later events.
    pub fn state(&self) -> Arc<RunState> {
        self.state.borrow().clone()
    }

    pub async fn until(&self, holds: impl Fn(&RunState) -> bool) {
        let _ = self.state.subscribe().wait_for(|state| holds(state)).await;
    }

    pub async fn record(&self, mut event: RunEvent) -> Result<()> {
        if let RunEvent::Tool { update } = &mut event {
            update.edits.iter().for_each(|edit| self.secrets.expect(edit.path.as_ref(), &edit.new));
            self.clean_tool_output(update);
        }
        let as_typed = event.is_users_words().then(|| event.clone());
        let event = event.masked(&self.secrets.clone().renewed())?;
        let _in_order = self.in_order.lock().await;
        let at = now();
        if event.shapes_state() {
            self.state.send_modify(|state| {
                Arc::make_mut(state).apply(at, as_typed.unwrap_or_else(|| event.clone()))
            });
        }
        let state = self.state();
        let turn = state.turn_count();
        let summary = event.shapes_state().then(|| state.summary(self.project, self.parent.clone()));
        drop(state);
        self.log.lock().unwrap_or_else(PoisonError::into_inner).write(turn, &event);
        self.journal.append(Record { run: self.id.clone(), turn, at, event, summary }).await
    }

    /// Colours go first, since they could otherwise split a secret.
    fn clean_tool_output(&self, update: &mut ToolUpdate) {
        let mut maskers = self.tool_maskers.lock().unwrap_or_else(PoisonError::into_inner);
        let (mut plain, mut masker) = maskers
            .remove(&update.id)
            .unwrap_or_else(|| (PlainText::new(), Masker::new(self.secrets.clone())));
        let is_running = update.status == ToolStatus::Running;
        let text = plain.push(update.output.as_deref().unwrap_or_default().as_bytes());
        let mut output = masker.push(&(text + &if is_running { plain.settle() } else { plain.finish() }));
        match is_running {
            true => drop(maskers.insert(update.id.clone(), (plain, masker))),
            false => output.push_str(&masker.finish()),
        }
        update.output = Some(output).filter(|output| !output.is_empty());
    }
}
