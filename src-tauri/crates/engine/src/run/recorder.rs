//! The owner's way to add an event: to the journal, to its own copy of the state, and to the log.

use std::sync::{Arc, Mutex, PoisonError};

use tokio::sync::watch;
use umpire_process::Secrets;
use umpire_rules::Action;

use super::collaboration_log::CollaborationLog;
use crate::Result;
use crate::journal::{Journal, Record};
use crate::model::{Approval, RunEvent, RunState, now};

pub(crate) struct Recorder {
    pub id: String,
    pub project: i64,
    pub parent: Option<String>,
    journal: Journal,
    state: watch::Sender<Arc<RunState>>,
    log: Mutex<CollaborationLog>,
    pub secrets: Secrets,
    /// Makes the journal's order the order in which events were applied.
    in_order: tokio::sync::Mutex<()>,
}

impl Recorder {
    pub fn new(journal: Journal, project: i64, parent: Option<String>, state: RunState) -> Result<Self> {
        let secrets = Secrets::from_env();
        let log = CollaborationLog::open(&state.spec.workspace, &state.id, &secrets.mask(&state.title))?;
        Ok(Self {
            id: state.id.clone(),
            project,
            parent,
            journal,
            state: watch::Sender::new(Arc::new(state)),
            log: Mutex::new(log),
            secrets,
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
        if let RunEvent::ApprovalAsked { approval } = &mut event {
            // A rule that held the secret would store it for good.
            if approval.suggested.iter().any(|rule| self.secrets.mask(&rule.pattern) != rule.pattern) {
                approval.suggested.clear();
            }
        }
        event.free_text().into_iter().for_each(|text| *text = self.secrets.mask(text));
        let _in_order = self.in_order.lock().await;
        let at = now();
        if event.shapes_state() {
            self.state.send_modify(|state| Arc::make_mut(state).apply(at, event.clone()));
        }
        let state = self.state();
        let turn = state.turn_count();
        let summary = event.shapes_state().then(|| state.summary(self.project, self.parent.clone()));
        drop(state);
        self.log.lock().unwrap_or_else(PoisonError::into_inner).write(turn, &event);
        self.journal.append(Record { run: self.id.clone(), turn, at, event, summary }).await
    }

    pub async fn notice(&self, text: impl Into<String>) -> Result<()> {
        self.record(RunEvent::Notice { text: text.into() }).await
    }
}

impl RunEvent {
    /// Text that is only ever shown, and in which a secret may therefore be masked.
    fn free_text(&mut self) -> Vec<&mut String> {
        match self {
            Self::Prompt { text }
            | Self::Text { text }
            | Self::Thought { text }
            | Self::TestOutput { text }
            | Self::Notice { text }
            | Self::TestsStarted { command: text }
            | Self::Uncharged { reason: text } => vec![text],
            Self::Replied { signals, .. } => signals.summary.iter_mut().chain(&mut signals.dispute).collect(),
            Self::ApprovalAsked { approval } => {
                let Approval { title, action, diffs, judgement, .. } = &mut **approval;
                let lines =
                    diffs.iter_mut().flat_map(|diff| &mut diff.hunks).flat_map(|hunk| &mut hunk.lines);
                let parts = judgement.parts.iter_mut().map(|part| &mut part.text);
                let command = if let Action::Command { command, .. } = action { Some(command) } else { None };
                lines
                    .map(|line| &mut line.text)
                    .chain(parts)
                    .chain(command)
                    .chain([title, &mut judgement.reason])
                    .collect()
            }
            Self::ApprovalSettled { title, reason, .. } => vec![title, reason],
            Self::Finished { outcome } => {
                [&mut outcome.message].into_iter().chain(&mut outcome.next_step).collect()
            }
            Self::Tool { update } => {
                let edits =
                    update.edits.iter_mut().flat_map(|edit| edit.old.iter_mut().chain([&mut edit.new]));
                edits
                    .chain([&mut update.title])
                    .chain(&mut update.command)
                    .chain(&mut update.output)
                    .collect()
            }
            Self::Called { call, .. } => {
                let findings = call.fouls.iter_mut().chain(&mut call.shortfalls).chain(&mut call.warnings);
                let details = call.checks.iter_mut().map(|check| &mut check.detail);
                findings
                    .map(|finding| &mut finding.message)
                    .chain(details)
                    .chain([&mut call.summary])
                    .collect()
            }
            _ => Vec::new(),
        }
    }
}
