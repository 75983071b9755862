//! Builds a run's state from its events. The owner and every follower use this one function.
//!
//! What belongs to one way of working is folded by its policy.

mod messages;
#[cfg(test)]
mod properties;
mod turns;

use std::sync::Arc;

use crate::model::{Entry, Millis, Progress, RunEvent, RunState, RunStatus, Topic, Waiting};
use crate::policy;

impl RunState {
    /// `None` unless the first entry starts a run.
    pub(crate) fn replay(entries: Vec<Entry>) -> Option<Self> {
        let mut entries = entries.into_iter();
        let first = entries.next()?;
        let mut state = Self::begin(&first.run, first.at, first.event)?;
        entries.for_each(|entry| state.apply(entry.at, entry.event));
        Some(state)
    }

    pub(crate) fn begin(id: &str, at: Millis, started: RunEvent) -> Option<Self> {
        let RunEvent::Started { spec, title, players, place } = started.clone() else { return None };
        let mut state = Self {
            id: id.into(),
            title,
            progress: Progress { changes_tests: spec.options.changes_tests.clone(), ..Progress::default() },
            spec: *spec,
            status: RunStatus::Running,
            outcome: None,
            started_at: at,
            updated_at: at,
            worked_ms: 0,
            is_working: true,
            is_idle: false,
            outlook: Default::default(),
            place,
            prepared: false,
            worktree_end: None,
            landed: None,
            players,
            turns: Vec::new(),
            start_tree: None,
            base: None,
            tree: None,
            set_aside: Vec::new(),
            shelf: None,
            undoing: None,
            edited_by_user: Default::default(),
            is_held: false,
            accepted_failures: Vec::new(),
            inbox: Vec::new(),
            waiting: Default::default(),
            results: Default::default(),
            plan: Default::default(),
            race: Default::default(),
        };
        policy::apply(&mut state, &started);
        Some(state)
    }

    pub(crate) fn apply(&mut self, at: Millis, event: RunEvent) {
        self.keep_time(at, &event);
        if !self.waiting.interventions.is_empty() && would_be_rewound(&event) {
            return self.waiting.deferred.push(event);
        }
        self.apply_to_run(&event);
        self.waiting.apply(&event);
        // Where the start of a turn was passed over, the rest of it must not reach the one before.
        if self.open_turn().is_some() || !turns::is_of_open_turn(&event) {
            self.apply_to_turns(&event);
            self.apply_to_messages(&event);
            policy::apply(self, &event);
            self.keep_progress_after(&event);
        }
        if self.waiting.interventions.is_empty() {
            std::mem::take(&mut self.waiting.deferred).into_iter().for_each(|event| self.apply(at, event));
        }
        if moves_results(&event) {
            self.results = policy::results::of(self);
        }
        self.status = match () {
            () if self.outcome.is_some() => RunStatus::Finished,
            () if self.waiting.question.is_some() || !self.waiting.approvals.is_empty() => {
                RunStatus::NeedsYou
            }
            () if self.waiting.paused_because.is_some() => RunStatus::Paused,
            () => RunStatus::Running,
        };
        self.is_working = self.status == RunStatus::Running && !self.is_idle;
    }

    fn keep_time(&mut self, at: Millis, event: &RunEvent) {
        let until = match event {
            RunEvent::WorkStopped { at } => *at,
            // Earlier versions said no more than this of a process that had died.
            RunEvent::Resumed if !self.waiting.pause_requested => self.updated_at,
            _ => at,
        };
        if self.is_working {
            self.worked_ms += (until - self.updated_at).max(0);
        }
        match event {
            RunEvent::WorkStopped { .. } => self.is_idle = true,
            RunEvent::WorkWentOn | RunEvent::Resumed => self.is_idle = false,
            _ => {}
        }
        self.updated_at = at;
    }

    fn apply_to_run(&mut self, event: &RunEvent) {
        let played = self.turn_count();
        match event {
            RunEvent::BaselineTaken { base, baseline } => {
                self.start_tree.get_or_insert_with(|| base.tree.clone());
                (self.tree, self.base) = (Some(base.tree.clone()), Some(base.clone()));
                self.progress.baseline = Some(Arc::new(baseline.clone()));
            }
            RunEvent::ApprovalModeSet { mode, accept_unasked } => {
                self.spec.options.approvals = *mode;
                self.spec.options.accept_unasked |= accept_unasked;
            }
            RunEvent::Prepared => self.prepared = true,
            RunEvent::WorktreeEnded { end, commit } => {
                (self.worktree_end, self.landed) = (Some(*end), commit.clone())
            }
            RunEvent::WorktreeRestored => self.worktree_end = None,
            RunEvent::TestCommandSet { command } => {
                (self.spec.test_command, self.progress.baseline) = (Some(command.clone()), None);
            }
            RunEvent::KnownFailuresAccepted { tests } => self.accepted_failures = tests.clone(),
            RunEvent::TestChangesApproved { tests } => self.progress.changes_tests.extend(tests.clone()),
            RunEvent::TriesGranted => self.progress.tries_granted_at = played,
            RunEvent::ConversationOpened { player, id } => {
                if let Some(player) = self.players.iter_mut().find(|known| known.name == *player) {
                    (player.conversation, player.briefed) = (id.clone(), false);
                }
            }
            RunEvent::PlayerReplaced { player } => {
                match self.players.iter_mut().find(|known| known.name == player.name) {
                    Some(known) => *known = player.clone(),
                    None => self.players.push(player.clone()),
                }
            }
            RunEvent::WorkSetAside { aside } => self.set_aside.push(aside.clone()),
            RunEvent::UndoBegan { undoing } => self.undoing = Some(undoing.clone()),
            RunEvent::LeftOut { files } => Arc::make_mut(&mut self.progress.left_out).extend(files.clone()),
            RunEvent::Held => self.is_held = true,
            RunEvent::QuestionAnswered { answer: Some(_), .. } => {
                let topic = self.waiting.question.as_ref().map(|question| question.topic);
                if matches!(topic, Some(Topic::Dispute | Topic::ExpiredApproval)) {
                    self.progress.answered_at = played;
                }
            }
            RunEvent::Resumed => (self.outcome, self.undoing, self.is_held) = (None, None, false),
            RunEvent::Finished { outcome } => {
                self.progress.has_passed |= outcome.is_success();
                self.outcome = Some(outcome.clone());
            }
            _ => {}
        }
    }
}

impl Waiting {
    fn apply(&mut self, event: &RunEvent) {
        match event {
            RunEvent::ApprovalAsked { approval } => {
                self.last_request = self.last_request.max(approval.id);
                self.approvals.push((**approval).clone());
            }
            RunEvent::ApprovalSettled { id, .. } => {
                self.last_request = self.last_request.max(*id);
                self.approvals.retain(|approval| approval.id != *id);
            }
            RunEvent::QuestionAsked { question } => {
                self.last_request = self.last_request.max(question.id);
                self.question = Some(question.clone());
            }
            RunEvent::QuestionAnswered { .. } => self.question = None,
            RunEvent::InterventionAsked { intervention } => self.interventions.push(*intervention),
            RunEvent::OverrulingBegan { .. } => self.has_gone_back = !self.interventions.is_empty(),
            RunEvent::InterventionDropped | RunEvent::Rewound { .. } | RunEvent::Overruled { .. } => {
                self.interventions.drain(..self.interventions.len().min(1));
                self.has_gone_back = false;
            }
            RunEvent::PauseRequested => self.pause_requested = true,
            RunEvent::Paused { reason, until } => {
                (self.paused_because, self.paused_until) = (Some(reason.clone()), *until)
            }
            RunEvent::Stalled { stalled } => self.stalled = *stalled,
            RunEvent::Replied { .. } | RunEvent::Settled { .. } => self.stalled = false,
            RunEvent::Resumed | RunEvent::Finished { .. } => {
                // A new owner must not wait for the answers that the last one asked for.
                let goes_on = self.pause_requested || self.paused_because.is_some();
                if !goes_on || matches!(event, RunEvent::Finished { .. }) {
                    self.drop_requests();
                }
                (self.pause_requested, self.stalled) = (false, false);
                (self.paused_because, self.paused_until) = (None, None);
            }
            _ => {}
        }
    }

    /// Requests end with the process that could have acted on their answers.
    pub(crate) fn drop_requests(&mut self) {
        self.approvals.clear();
        self.question = None;
    }
}

/// A wish of the user's that an earlier one, to go back, would otherwise undo.
fn would_be_rewound(event: &RunEvent) -> bool {
    matches!(
        event,
        RunEvent::FollowUp { .. }
            | RunEvent::UserMessage { is_note: true, .. }
            | RunEvent::LandingRequested { .. }
            | RunEvent::TestChangesApproved { .. }
            | RunEvent::ItemClosed { .. }
            | RunEvent::TriesGranted
            | RunEvent::DebtsWaived
            | RunEvent::RefactorRequested
    )
}

fn moves_results(event: &RunEvent) -> bool {
    matches!(
        event,
        RunEvent::KnownFailuresAccepted { .. }
            | RunEvent::BaselineTaken { .. }
            | RunEvent::ChecklistSet { .. }
            | RunEvent::Settled { .. }
            | RunEvent::ItemClosed { .. }
            | RunEvent::OverrulingBegan { .. }
            | RunEvent::Overruled { .. }
            | RunEvent::Rewound { .. }
            | RunEvent::FollowUp { .. }
            | RunEvent::TaskEnded { .. }
            | RunEvent::AttemptsMeasured { .. }
    )
}
