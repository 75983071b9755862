//! A turn from its start to its end, and the way back to an earlier one.

use std::sync::Arc;

use crate::model::{ApprovalOutcome, Keeping, Progress, RunEvent, RunState, Signals, Stage, Turn};
use crate::policy;

pub(super) fn is_of_open_turn(event: &RunEvent) -> bool {
    matches!(
        event,
        RunEvent::Replied { .. }
            | RunEvent::Rewritten { .. }
            | RunEvent::Called { .. }
            | RunEvent::GitChanged { .. }
            | RunEvent::Uncharged { .. }
            | RunEvent::Used { .. }
            | RunEvent::Settled { .. }
            | RunEvent::MessagesOffered { .. }
    )
}

impl RunState {
    pub(super) fn apply_to_turns(&mut self, event: &RunEvent) {
        match event {
            RunEvent::TurnStarted { assignment, agent, before, head, .. } => {
                let Some(base) = self.base.clone() else { return };
                self.turns.push(Turn {
                    number: self.turn_count() + 1,
                    assignment: assignment.clone(),
                    round: self.round_of(assignment),
                    actions: Vec::new(),
                    may_be_overruled: None,
                    agent: agent.clone(),
                    stage: Stage::Playing,
                    started_at: self.updated_at,
                    ended_at: None,
                    base,
                    head: head.clone(),
                    before: before.clone(),
                    after: None,
                    left: None,
                    files: Vec::new(),
                    git_files: Vec::new(),
                    signals: Signals::default(),
                    usage: None,
                    call: None,
                    facts: None,
                    keeping: None,
                    commit: None,
                    uncharged: None,
                    mishap: None,
                    approval_expired: false,
                    unanswered: Vec::new(),
                    handed_off: false,
                    overruled: false,
                    pardoned: Vec::new(),
                    rewound: false,
                    offered: None,
                    progress_before: Arc::new(policy::progress_before(self, assignment)),
                    progress_after: None,
                });
            }
            RunEvent::UserEdited { tree, base, after, files, head } => {
                if let Some(turn) = self.turns.last_mut().filter(|turn| turn.stage != Stage::Settled) {
                    (turn.base, turn.before) = (base.clone(), tree.clone());
                    turn.head = head.clone().unwrap_or(turn.head.clone());
                    if after.is_some() {
                        (turn.after, turn.call, turn.stage) = (after.clone(), None, Stage::Testing);
                    }
                }
                self.edited_by_user.extend(files.clone());
                (self.tree, self.base) = (Some(tree.clone()), Some(base.clone()));
            }
            RunEvent::Rewound { turn, base, tree } => {
                let progress = self.turn(*turn).map(|turn| turn.progress_before.clone());
                self.go_back(*turn, progress);
                (self.tree, self.base) = (Some(tree.clone()), Some(base.clone()));
            }
            RunEvent::OverrulingBegan { turn, base, tree } => {
                self.go_back(*turn, self.turn(*turn).and_then(|turn| turn.progress_after.clone()));
                (self.tree, self.base) = (Some(tree.clone()), Some(base.clone()));
            }
            RunEvent::Overruled { turn: number, base, commit, pardoned } => {
                // Format 1 recorded an overruling only once it was done.
                if let Some(turn) = self.turn(*number).filter(|turn| !turn.rewound) {
                    self.go_back(*number, turn.progress_after.clone());
                }
                (self.tree, self.base) = (Some(base.tree.clone()), Some(base.clone()));
                if let Some(turn) = self.turns.iter_mut().find(|known| known.number == *number) {
                    (turn.overruled, turn.rewound, turn.commit) = (true, false, commit.clone());
                    (turn.left, turn.pardoned) = (turn.after.clone(), pardoned.clone());
                    turn.keeping = Some(Keeping::Final);
                }
            }
            RunEvent::Shelved { shelf } => {
                (self.shelf, self.undoing) = (Some(shelf.clone()), None);
                // Its commits have left the branch, so the next one has to hold their work.
                for turn in self.turns.iter_mut().filter(|turn| !turn.rewound && turn.keeping.is_some()) {
                    (turn.commit, turn.keeping) = (None, Some(Keeping::Provisional));
                }
            }
            RunEvent::Unshelved => (self.shelf, self.undoing) = (None, None),
            event => self.apply_to_last_turn(event),
        }
    }

    fn apply_to_last_turn(&mut self, event: &RunEvent) {
        let Some(turn) = self.turns.last_mut() else { return };
        match event.clone() {
            RunEvent::Replied { after, files, signals, usage } => {
                (turn.after, turn.files, turn.signals, turn.usage) = (Some(after), files, signals, usage);
                turn.stage = Stage::Testing;
                let player = self.players.iter_mut().find(|player| player.name == turn.assignment.player);
                player.into_iter().for_each(|player| player.briefed = player.has_memory);
            }
            RunEvent::Rewritten { after, files } => {
                (turn.after, turn.files, turn.call, turn.stage) = (Some(after), files, None, Stage::Testing);
            }
            RunEvent::Called { call, facts } => {
                (turn.call, turn.facts, turn.stage) = (Some(*call), facts, Stage::Called)
            }
            RunEvent::Used { usage } => turn.usage = Some(usage),
            RunEvent::GitChanged { files } => turn.git_files = files,
            RunEvent::Uncharged { reason, mishap } => (turn.uncharged, turn.mishap) = (Some(reason), mishap),
            RunEvent::ApprovalSettled { title, outcome, .. } => {
                turn.approval_expired |= outcome == ApprovalOutcome::Expired;
                turn.unanswered.extend((outcome == ApprovalOutcome::DeniedUnattended).then_some(title));
            }
            RunEvent::Settled { tree, base, commit, is_provisional } => {
                (turn.commit, turn.ended_at, turn.stage) = (commit, Some(self.updated_at), Stage::Settled);
                turn.left = Some(tree.clone());
                turn.keeping =
                    base.as_ref().map(|_| if is_provisional { Keeping::Provisional } else { Keeping::Final });
                (self.tree, self.undoing) = (Some(tree), None);
                self.base = base.or(self.base.take());
            }
            _ => {}
        }
    }

    pub(super) fn keep_progress_after(&mut self, event: &RunEvent) {
        if let (RunEvent::Settled { .. }, Some(turn)) = (event, self.turns.last_mut()) {
            turn.progress_after = Some(Arc::new(self.progress.clone()));
        }
    }

    /// Undoes the turns from `first` on. Without `progress`, that turn is the open one.
    fn go_back(&mut self, first: u32, progress: Option<Arc<Progress>>) {
        for turn in self.turns.iter_mut().filter(|turn| turn.number >= first) {
            (turn.rewound, turn.stage) = (true, Stage::Settled);
        }
        if let Some(progress) = progress {
            self.progress = Progress::clone(&progress);
            self.post_later_messages();
        }
        self.undoing = None;
    }
}
