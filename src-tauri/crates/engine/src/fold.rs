//! Builds a run's state from its events. The owner and every follower use this one function.

use crate::model::{
    ApprovalOutcome, Delegation, Entry, Item, Millis, RunEvent, RunState, RunStatus, RunSummary, Signals,
    Stage, Topic, Turn, TurnKind, Work,
};
use crate::policy::results;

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
        let RunEvent::Started { spec, title, players, place } = started else { return None };
        let items = match &spec.work {
            Work::Pair(pair) => open_items(pair.items.clone()),
            _ => Vec::new(),
        };
        Some(Self {
            id: id.into(),
            title,
            changes_tests: spec.options.changes_tests.clone(),
            spec: *spec,
            status: RunStatus::Running,
            outcome: None,
            started_at: at,
            updated_at: at,
            place,
            prepared: false,
            merging: None,
            worktree_end: None,
            players,
            delegations: Vec::new(),
            images: Vec::new(),
            stuck: false,
            items,
            turns: Vec::new(),
            tasks: Vec::new(),
            baseline: None,
            accepted_failures: Vec::new(),
            known_failures: Vec::new(),
            reviews: Vec::new(),
            is_landing_confirmed: false,
            start_tree: None,
            base: None,
            tree: None,
            set_aside: Vec::new(),
            undoing: None,
            edited_by_user: Default::default(),
            left_out: Default::default(),
            is_held: false,
            approvals: Vec::new(),
            question: None,
            messages: Vec::new(),
            follow_ups: Vec::new(),
            pause_requested: false,
            paused_because: None,
            paused_until: None,
            stalled: false,
            refactor_requested: false,
            followed_up_at: 0,
            tries_granted_at: 0,
            debts_waived_at: 0,
            answered_at: 0,
            test_command_set_at: 0,
            last_request: 0,
        })
    }

    pub(crate) fn apply(&mut self, at: Millis, event: RunEvent) {
        self.updated_at = at;
        let played = self.turn_count();
        let moves_results = matches!(
            event,
            RunEvent::KnownFailuresAccepted { .. }
                | RunEvent::Settled { .. }
                | RunEvent::ItemClosed { .. }
                | RunEvent::Overruled { .. }
                | RunEvent::Rewound { .. }
                | RunEvent::FollowUp { .. }
        );
        match event {
            RunEvent::BaselineTaken { base, baseline } => {
                self.start_tree.get_or_insert_with(|| base.tree.clone());
                self.tree = Some(base.tree.clone());
                (self.base, self.baseline) = (Some(base), Some(baseline));
            }
            RunEvent::ApprovalModeSet { mode, accept_unasked } => {
                self.spec.options.approvals = mode;
                self.spec.options.accept_unasked |= accept_unasked;
            }
            RunEvent::TaskStarted { task, run, from } => {
                self.tasks.push(crate::model::TaskAttempt {
                    task,
                    run,
                    from,
                    started_at: at,
                    ended_at: None,
                    end: None,
                });
            }
            RunEvent::TaskEnded { task, end } => {
                if let Some(attempt) = self.tasks.iter_mut().rfind(|attempt| attempt.task == task) {
                    (attempt.ended_at, attempt.end) = (Some(at), Some(end));
                }
            }
            RunEvent::LoopRestarted { spec } => {
                let earlier = std::mem::replace(&mut self.spec, *spec);
                self.spec.test_command = self.spec.test_command.take().or(earlier.test_command);
                self.is_landing_confirmed = false;
                let options = &mut self.spec.options;
                (options.branch, options.worktree) = (earlier.options.branch, earlier.options.worktree);
            }
            RunEvent::Prepared => self.prepared = true,
            RunEvent::LandingRequested { landing } => {
                (self.spec.options.land, self.is_landing_confirmed) = (Some(landing), true)
            }
            RunEvent::MergeBegan { merging } => {
                (self.merging, self.tries_granted_at) = (Some(merging), played)
            }
            RunEvent::WorktreeEnded { end, .. } => self.worktree_end = Some(end),
            RunEvent::Delegated { role, task } => {
                self.delegations.push(Delegation { role, task, asked_in: played, done_in: None });
                self.turns.last_mut().into_iter().for_each(|turn| turn.handed_off = true);
            }
            RunEvent::TestCommandSet { command } => {
                (self.spec.test_command, self.baseline) = (Some(command), None);
                self.test_command_set_at = played;
            }
            RunEvent::KnownFailuresAccepted { tests } => self.accepted_failures = tests,
            RunEvent::TestChangesApproved { tests } => self.changes_tests.extend(tests),
            RunEvent::ChecklistSet { items } => self.items = open_items(items),
            RunEvent::ItemClosed { item, skipped } => {
                if let Some(item) = self.items.get_mut(item as usize) {
                    (item.closed, item.skipped) = (true, skipped);
                }
            }
            RunEvent::ConversationOpened { player, id } => {
                if let Some(player) = self.players.iter_mut().find(|known| known.name == player) {
                    (player.conversation, player.briefed) = (id, false);
                }
            }
            RunEvent::PlayerReplaced { player } => {
                if let Some(known) = self.players.iter_mut().find(|known| known.name == player.name) {
                    *known = player;
                }
            }
            RunEvent::TurnStarted { assignment, agent, before, head } => {
                let Some(base) = self.base.clone() else { return };
                self.refactor_requested &= assignment.kind != TurnKind::Refactor;
                self.turns.push(Turn {
                    number: played + 1,
                    assignment,
                    agent,
                    stage: Stage::Playing,
                    started_at: at,
                    ended_at: None,
                    base,
                    head,
                    before,
                    after: None,
                    left: None,
                    files: Vec::new(),
                    git_files: Vec::new(),
                    signals: Signals::default(),
                    usage: None,
                    call: None,
                    standing: None,
                    commit: None,
                    uncharged: None,
                    approval_expired: false,
                    unanswered: Vec::new(),
                    handed_off: false,
                    overruled: false,
                    pardoned: Vec::new(),
                    rewound: false,
                });
            }
            RunEvent::MessagesDelivered { count } => {
                self.messages.drain(..self.messages.len().min(count));
                self.images.retain_mut(|(message, _)| {
                    *message = message.saturating_sub(count);
                    *message > 0
                });
            }
            RunEvent::WorkSetAside { aside } => self.set_aside.push(aside),
            RunEvent::UndoBegan { undoing } => self.undoing = Some(undoing),
            RunEvent::LeftOut { files } => self.left_out.extend(files),
            RunEvent::Held => self.is_held = true,
            RunEvent::UserEdited { tree, base, after, files, head } => {
                if let Some(turn) = self.turns.last_mut().filter(|turn| turn.stage != Stage::Settled) {
                    (turn.base, turn.before) = (base.clone(), tree.clone());
                    turn.head = head.unwrap_or(turn.head.clone());
                    if after.is_some() {
                        (turn.after, turn.call, turn.stage) = (after, None, Stage::Testing);
                    }
                }
                self.edited_by_user.extend(files);
                (self.tree, self.base) = (Some(tree), Some(base));
            }
            RunEvent::Overruled { turn, base, commit, pardoned } => {
                self.rewind(turn + 1, turn);
                (self.tree, self.base) = (Some(base.tree.clone()), Some(base));
                if let Some(turn) = self.turns.iter_mut().find(|known| known.number == turn) {
                    (turn.overruled, turn.rewound, turn.commit) = (true, false, commit);
                    (turn.left, turn.pardoned) = (turn.after.clone(), pardoned);
                }
            }
            RunEvent::Rewound { turn, base, tree } => {
                self.rewind(turn, turn);
                (self.tree, self.base) = (Some(tree), Some(base));
            }
            RunEvent::TriesGranted => self.tries_granted_at = played,
            RunEvent::DebtsWaived => self.debts_waived_at = played,
            RunEvent::RefactorRequested => self.refactor_requested = true,
            RunEvent::ApprovalAsked { approval } => {
                self.last_request = self.last_request.max(approval.id);
                self.approvals.push(*approval);
            }
            RunEvent::ApprovalSettled { id, title, outcome, .. } => {
                self.last_request = self.last_request.max(id);
                self.approvals.retain(|approval| approval.id != id);
                if let Some(turn) = self.turns.last_mut() {
                    turn.approval_expired |= outcome == ApprovalOutcome::Expired;
                    turn.unanswered.extend((outcome == ApprovalOutcome::DeniedUnattended).then_some(title));
                }
            }
            RunEvent::QuestionAsked { question } => {
                self.last_request = self.last_request.max(question.id);
                self.question = Some(question);
            }
            RunEvent::QuestionAnswered { answer, .. } => {
                let topic = self.question.take().map(|question| question.topic);
                if answer.is_some() && matches!(topic, Some(Topic::Dispute | Topic::ExpiredApproval)) {
                    self.answered_at = played;
                }
            }
            RunEvent::UserMessage { text, images } => {
                self.messages.push(text);
                self.images.extend(images.into_iter().map(|image| (self.messages.len(), image)));
            }
            RunEvent::FollowUp { text, images } => {
                if matches!(self.spec.work, Work::Pair(_)) {
                    self.items.extend(open_items(vec![text.clone()]));
                }
                self.follow_ups.push(text);
                self.is_landing_confirmed = false;
                self.messages.clear();
                self.images.iter_mut().for_each(|(message, _)| *message = 0);
                self.images.extend(images.into_iter().map(|image| (0, image)));
                (self.followed_up_at, self.tries_granted_at) = (played, played);
            }
            RunEvent::PauseRequested => self.pause_requested = true,
            RunEvent::Paused { reason, until } => {
                (self.paused_because, self.paused_until) = (Some(reason), until)
            }
            RunEvent::Resumed => {
                // A new owner must not wait for the answers that the last one asked for.
                if !self.is_pausing() {
                    self.drop_requests();
                }
                self.stop_waiting();
                (self.outcome, self.undoing, self.is_held) = (None, None, false);
            }
            RunEvent::Stalled { stalled } => self.stalled = stalled,
            RunEvent::Finished { outcome } => {
                self.stop_waiting();
                self.drop_requests();
                self.outcome = Some(outcome);
            }
            event => self.apply_to_last_turn(at, event),
        }
        if moves_results {
            (self.known_failures, self.reviews) = (results::known_failures(self), results::reviews(self));
        }
        self.status = if self.outcome.is_some() {
            RunStatus::Finished
        } else if self.question.is_some() || !self.approvals.is_empty() {
            RunStatus::NeedsYou
        } else if self.paused_because.is_some() {
            RunStatus::Paused
        } else {
            RunStatus::Running
        };
    }

    fn apply_to_last_turn(&mut self, at: Millis, event: RunEvent) {
        let Some(turn) = self.turns.last_mut() else { return };
        match event {
            RunEvent::Replied { after, files, signals, usage } => {
                (turn.after, turn.files, turn.signals, turn.usage) = (Some(after), files, signals, usage);
                (turn.stage, self.stalled) = (Stage::Testing, false);
                let player = self.players.iter_mut().find(|player| player.name == turn.assignment.player);
                player.into_iter().for_each(|player| player.briefed = player.has_memory);
            }
            RunEvent::Rewritten { after, files } => {
                (turn.after, turn.files, turn.call, turn.stage) = (Some(after), files, None, Stage::Testing);
            }
            RunEvent::Called { call, standing } => {
                (turn.call, turn.standing, turn.stage) = (Some(*call), standing, Stage::Called);
            }
            RunEvent::GitChanged { files } => turn.git_files = files,
            RunEvent::Uncharged { reason } => turn.uncharged = Some(reason),
            RunEvent::Settled { tree, base, commit } => {
                (turn.commit, turn.ended_at, turn.stage) = (commit, Some(at), Stage::Settled);
                turn.left = Some(tree.clone());
                (self.tree, self.stalled, self.undoing) = (Some(tree), false, None);
                let (kind, number) = (turn.kind(), turn.number);
                if turn.after.is_none() {
                    // The Lead will be asked again, and must not find its half-made plan under way.
                    turn.handed_off = false;
                    self.delegations.retain(|delegation| delegation.asked_in != number);
                } else if kind.is_workers() && crate::policy::is_delegation_over(self) {
                    let open = self.delegations.iter_mut().find(|delegation| delegation.done_in.is_none());
                    open.into_iter().for_each(|delegation| delegation.done_in = Some(number));
                }
                if kind == TurnKind::Merge && base.is_some() {
                    self.merging = None;
                }
                self.base = base.or(self.base.take());
                self.stuck = crate::policy::is_stuck(self);
            }
            _ => {}
        }
    }

    /// Undoes the turns from `first_undone` on, and opens the checklist again from the item of `reopened`.
    fn rewind(&mut self, first_undone: u32, reopened: u32) {
        let first_item = self.turn(reopened).map_or(0, |turn| turn.assignment.item.unwrap_or(0));
        for item in self.items.iter_mut().skip(first_item as usize) {
            (item.closed, item.skipped) = (false, false);
        }
        for turn in self.turns.iter_mut().filter(|turn| turn.number >= first_undone) {
            (turn.rewound, turn.stage) = (true, Stage::Settled);
        }
        self.delegations.retain(|delegation| delegation.asked_in < first_undone);
        for delegation in &mut self.delegations {
            delegation.done_in.take_if(|turn| *turn >= first_undone);
        }
        (self.merging, self.undoing) = (None, None);
        self.followed_up_at = self.followed_up_at.min(first_undone - 1);
        if self.debts_waived_at >= first_undone {
            self.debts_waived_at = 0;
        }
        self.tries_granted_at = self.turn_count();
        self.answered_at = self.turn_count();
    }

    fn stop_waiting(&mut self) {
        (self.pause_requested, self.stalled) = (false, false);
        (self.paused_because, self.paused_until) = (None, None);
    }

    /// Requests end with the process that could have acted on their answers.
    pub(crate) fn drop_requests(&mut self) {
        self.approvals.clear();
        self.question = None;
    }

    pub(crate) fn summary(&self, project: i64, parent: Option<String>) -> RunSummary {
        RunSummary {
            id: self.id.clone(),
            project,
            parent,
            kind: self.spec.work.kind().into(),
            title: self.title.clone(),
            status: self.status,
            outcome: self.outcome.clone(),
            turns: self.turn_count(),
            started_at: self.started_at,
            updated_at: self.updated_at,
        }
    }
}

fn open_items(titles: Vec<String>) -> Vec<Item> {
    titles.into_iter().map(|title| Item { title, closed: false, skipped: false }).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn delivering_the_image_of_a_follow_up_keeps_a_message_that_came_during_the_turn() {
        let event = |json: serde_json::Value| serde_json::from_value::<RunEvent>(json).unwrap();
        let message = |text: &str| {
            let image = json!({ "mediaType": "image/png", "base64": text });
            json!({ "type": "userMessage", "text": text, "images": [image] })
        };
        let spec = json!({ "workspace": ".", "work": { "type": "repair" }, "rounds": 1 });
        let started = json!({ "type": "started", "spec": spec, "title": "", "players": [], "place": { "folder": "." } });
        let mut state = RunState::begin("run", 0, event(started)).unwrap();
        for happened in [
            message("first"),
            json!({ "type": "followUp", "text": "first" }),
            message("second"),
            json!({ "type": "messagesDelivered", "count": 0 }),
        ] {
            state.apply(0, event(happened));
        }
        let images: Vec<_> = state.images.iter().map(|(_, image)| image.base64.as_str()).collect();
        assert_eq!(images, ["second"]);
        assert_eq!(state.messages, ["second"]);
    }
}
