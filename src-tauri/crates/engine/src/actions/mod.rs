//! Decides what can be done with a run and its turns. It does no I/O.
//!
//! An action is offered exactly when [`Scene::allow`] has no objection, and the commands ask the same.

mod offers;
mod race;
#[cfg(test)]
mod tests;
mod wording;

pub(crate) use offers::describe;
pub use wording::{next_step_for_window, text_for_window};

use crate::error::{Error, ErrorCode, Result};
use crate::model::{Outcome, RunAction, RunResult, RunState, RunStatus, Turn, TurnAction, Work, WorktreeEnd};
use crate::policy;

/// What bears on a run that is not running, and is not in its own journal.
#[derive(Debug, Default)]
pub(crate) struct Circumstances {
    pub parent: Option<String>,
    /// Why its workspace cannot be used.
    pub missing_workspace: Option<Error>,
    /// Another run holds its workspace.
    pub is_workspace_busy: bool,
    /// Its worktree's folder is on disk.
    pub has_worktree: bool,
    /// For the run of a task that today's plan has.
    pub task: Option<TaskFacts>,
    /// For a loop.
    pub is_of_earlier_plan: bool,
    /// For a loop: tasks are left, and none is ready or in progress.
    pub has_no_task_to_play: bool,
    /// For a race: those that have a run.
    pub attempts: Vec<RunState>,
}

#[derive(Debug, Default)]
pub(crate) struct TaskFacts {
    pub is_loop_running: bool,
    pub is_completed: bool,
}

/// A run with all that decides its actions.
#[derive(Clone, Copy)]
pub(crate) struct Scene<'a> {
    pub state: &'a RunState,
    pub around: &'a Circumstances,
}

fn require(holds: bool, otherwise: impl Into<String>) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::invalid_state(otherwise)) }
}

fn require_or(holds: bool, otherwise: impl Into<String>, next: impl Into<String>) -> Result<()> {
    require(holds, otherwise).map_err(|error| error.next(next))
}

impl Scene<'_> {
    pub fn allow(self, action: RunAction) -> Result<()> {
        let Self { state, around } = self;
        let (id, is_match) = (&state.id, matches!(state.spec.work, Work::Pair(_)));
        let running = || require(state.is_live(), format!("Run {id} is not running."));
        match action {
            RunAction::Answer => require(
                state.waiting.question.is_some() || !state.waiting.approvals.is_empty(),
                "That request is no longer waiting for an answer.",
            ),
            RunAction::Message => {
                running()?;
                require(state.race.ranking.is_empty(), "The attempts have ended, so none would read it.")
            }
            RunAction::Pause => {
                running()?;
                require(!state.waiting.pause_requested, "It has been asked to pause already.")
            }
            RunAction::Unpause => running().and(require(state.is_pausing(), "It is not paused.")),
            RunAction::Stop => running(),
            RunAction::Refactor => {
                running()?;
                require(is_match, "Only ping-pong has refactors.")?;
                require(!state.progress.pair.refactor_requested, "A refactor has been asked for already.")
            }
            RunAction::WaiveDebts => {
                let last = state.live_turns().rfind(|turn| turn.is_accepted() && turn.call.is_some());
                let last = last.filter(|turn| is_match && turn.number > state.progress.pair.debts_waived_at);
                let owes =
                    last.and_then(|turn| turn.call.as_ref()).is_some_and(|call| !call.debts.is_empty());
                running().and(require(owes, "No error path waits for a test."))
            }
            RunAction::Resume => self.resuming(),
            RunAction::GiveUp => {
                require(state.status == RunStatus::Interrupted, format!("Run {id} is not running."))?;
                self.reopening().and(self.own_folder())
            }
            RunAction::FollowUp => {
                let next = "Follow up the run of one attempt.";
                require_or(!self.is_race(), "A race has no conversation of its own.", next)?;
                self.going_on()?;
                let is_spent = matches!(state.spec.work, Work::Plan(_)) && self.has_succeeded();
                require(!is_spent, "The loop has completed its tasks.")
            }
            RunAction::Merge | RunAction::Squash | RunAction::Pick if self.is_race() => {
                self.allow_attempt(self.favourite()?, action)
            }
            RunAction::Pick => require(false, format!("Run {id} is no race.")),
            RunAction::Merge | RunAction::Squash => self.landing(),
            RunAction::Keep | RunAction::Discard => {
                require(self.is_race() || state.spec.options.worktree, format!("Run {id} has no worktree."))?;
                self.reopening()?;
                if self.is_race() {
                    return self.attempts_left();
                }
                if around.has_worktree { Ok(()) } else { self.worktree_left() }
            }
            RunAction::BringBack => {
                if state.set_aside.is_empty() {
                    return Err(Error::not_found("That run set nothing aside."));
                }
                let is_free = match state.is_live() {
                    true => state.status == RunStatus::Paused && state.open_turn().is_none(),
                    false => !around.is_workspace_busy || self.is_in_worktree(),
                };
                require_or(is_free, "A run is working in that folder.", "Pause or stop it first.")?;
                around.missing_workspace.clone().map_or(Ok(()), Err)
            }
            RunAction::OpenFile => {
                let is_there = match state.worktree_end {
                    Some(end) => end.landing().is_some(),
                    None => state.is_live() || around.has_worktree || !state.spec.options.worktree,
                };
                require(is_there && state.shelf.is_none(), "The run's files are in no folder now.")?;
                require(!self.is_race() || state.race.landed.is_some(), "Its attempts have the files.")?;
                around.missing_workspace.clone().map_or(Ok(()), Err)
            }
            RunAction::ShowParent => require(around.parent.is_some(), "No other run started it."),
            RunAction::ShowPlan => require(self.is_of_plan(), "It belongs to no plan."),
            RunAction::NewRun => require(
                !state.is_live()
                    && !self.is_of_plan()
                    && self.resuming().is_err()
                    && self.going_on().is_err(),
                "This run can go on.",
            ),
        }
    }

    /// What only git knows, such as commits of the user's that are in the way, is checked when it is done.
    pub fn allow_turn(self, turn: &Turn, action: TurnAction) -> Result<()> {
        self.going_back().and(self.turns_part(turn, action))
    }

    fn going_back(self) -> Result<()> {
        if self.state.is_live() { self.worktree_left() } else { self.going_on() }
    }

    fn turns_part(self, turn: &Turn, action: TurnAction) -> Result<()> {
        let (state, number) = (self.state, turn.number);
        if action == TurnAction::Overrule {
            let why = format!("Turn {number} was not refused, so there is nothing to overrule.");
            require(turn.call.is_some() && !turn.is_accepted(), why)?;
        }
        require_or(
            !turn.rewound,
            format!("Turn {number} was rewound already."),
            "Bring its work back instead.",
        )?;
        let is_asked = state.waiting.interventions.iter().any(|asked| asked.turn() <= number);
        require(!(is_asked && state.is_live()), "The run is going back already.")?;
        require_or(
            action == TurnAction::Rewind || turn.may_be_overruled.unwrap_or_else(|| is_whole(state, turn)),
            "Only the call on a whole round or on a turn of ping-pong can be overruled.",
            "To keep that work, bring it back from what was set aside.",
        )
    }

    fn is_race(self) -> bool {
        matches!(self.state.spec.work, Work::Race(_))
    }

    fn is_of_plan(self) -> bool {
        let spec = &self.state.spec;
        spec.options.task.is_some() || matches!(spec.work, Work::Plan(_) | Work::Planning(_))
    }

    fn is_in_worktree(self) -> bool {
        self.state.spec.options.worktree && self.state.worktree_end.is_none()
    }

    fn has_succeeded(self) -> bool {
        self.state.outcome.as_ref().is_some_and(Outcome::is_success)
    }

    fn reopening(self) -> Result<()> {
        let id = &self.state.id;
        require_or(
            !self.state.is_live(),
            format!("Run {id} is running."),
            format!("`umpire stop {id}` stops it."),
        )?;
        self.around.missing_workspace.clone().map_or(Ok(()), Err)
    }

    fn own_folder(self) -> Result<()> {
        let needs_it = !self.state.spec.options.worktree && !self.is_race();
        let why = format!("Another run is working in {}.", self.state.spec.workspace.display());
        require_or(!(needs_it && self.around.is_workspace_busy), why, "Wait for it, or stop it.")
    }

    fn worktree_left(self) -> Result<()> {
        let id = &self.state.id;
        match self.state.worktree_end.map(WorktreeEnd::landing) {
            None => Ok(()),
            Some(Some(_)) => require(false, format!("Run {id} has landed, and its worktree is gone.")),
            Some(None) => require(false, format!("The worktree of run {id} is gone.")),
        }
    }

    /// Whether the user may play it, in place of its loop if it has one.
    fn taking_up(self) -> Result<()> {
        self.reopening()?;
        require(!self.around.is_of_earlier_plan, "This loop belongs to an earlier plan.")?;
        if let Some((facts, terms)) = self.around.task.as_ref().zip(self.state.spec.options.task.as_ref()) {
            require_or(
                !facts.is_loop_running,
                "The plan's loop is running, and it controls the runs of its tasks.",
                format!(
                    "Wait for it or stop it. `umpire tasks retry {}` has it try the task again.",
                    terms.id
                ),
            )?;
            let why = format!("The task {} has been completed since, and not by this run.", terms.id);
            require(!facts.is_completed || self.state.progress.has_passed, why)?;
        }
        self.own_folder()
    }

    /// Whether it can play further turns.
    fn going_on(self) -> Result<()> {
        self.taking_up()?;
        let Self { state, around } = self;
        require_or(
            !around.has_no_task_to_play || state.open_tasks().next().is_some(),
            "No task is ready.",
            "`umpire tasks retry ID` makes one that has failed ready again.",
        )?;
        let gets_its_worktree_back = around.task.is_some()
            && state.worktree_end == Some(WorktreeEnd::Discard)
            && !state.progress.has_passed;
        match () {
            () if self.is_race() => self.attempts_left(),
            () if gets_its_worktree_back => Ok(()),
            () => self.worktree_left(),
        }
    }

    fn resuming(self) -> Result<()> {
        let state = self.state;
        if self.has_succeeded() && state.waiting.interventions.is_empty() && !state.race.is_outdated {
            let next = match () {
                () if self.is_race() => {
                    self.allow(RunAction::Merge).map(|()| "`umpire pick` lands an attempt.")
                }
                () => self.allow(RunAction::FollowUp).map(|()| "`umpire follow-up` gives it more to do."),
            };
            return require_or(false, "That run has finished.", next.unwrap_or("Start a new run."));
        }
        // A landing or a removal that was cut short is finished by going on.
        let has_landed = state.landed.is_some() || state.race.landed.is_some();
        let is_half_removed = state.worktree_end.is_some() && self.around.has_worktree;
        if state.status == RunStatus::Interrupted || has_landed || is_half_removed {
            return self.taking_up();
        }
        self.going_on()
    }

    fn landing(self) -> Result<()> {
        let state = self.state;
        require(state.spec.options.worktree, format!("Run {} has no worktree.", state.id))?;
        self.taking_up()?;
        if !self.around.has_worktree || state.landed.is_none() {
            self.worktree_left()?;
        }
        let is_loop = !state.plan.tasks.is_empty();
        require_or(
            is_loop || state.live_turns().any(|turn| turn.commit.is_some()),
            "That run has committed nothing, so there is nothing to merge.",
            "Resume it, or discard its worktree.",
        )?;
        let next = "Give it more tries, or keep its branch.";
        require_or(is_loop || !is_out_of_tries(state), "Its last work was not accepted.", next)?;
        self.free_to_land()
    }

    fn free_to_land(self) -> Result<()> {
        if !self.around.is_workspace_busy {
            return Ok(());
        }
        let why = "Another run is working in your folder, so nothing can be merged into it now.";
        Err(Error::new(ErrorCode::NeedsPerson, why).next("Wait for it, or stop it."))
    }
}

fn is_out_of_tries(state: &RunState) -> bool {
    state.outcome.as_ref().is_some_and(|outcome| outcome.result == RunResult::NotAccepted)
}

/// Whether the turn is a piece of work that could be committed by itself.
fn is_whole(state: &RunState, turn: &Turn) -> bool {
    policy::terms(state, turn).settling.may_be_overruled
}
