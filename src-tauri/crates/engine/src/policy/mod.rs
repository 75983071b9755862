//! The ways of working. Each is a [`Policy`]: it says what comes next and on what terms, and does no I/O.

mod attention;
mod challenge;
mod evidence;
mod interview;
mod merge;
mod pair;
pub(crate) mod plan;
#[cfg(test)]
pub(crate) mod played;
mod race;
mod repair;
pub(crate) mod results;
mod step;
mod team;
mod terms;

use umpire_referee::Call;

pub(crate) use attention::open_dispute;
pub(crate) use challenge::usual_challenger;
pub(crate) use pair::PLAYER_ONE;
pub(crate) use step::*;
pub(crate) use team::{LEAD, refusal_of_job};
pub(crate) use terms::*;

use crate::error::{Error, Result};
use crate::model::{AgentChoice, Assignment, Control, Progress, RunEvent, RunSpec, RunState, Turn};

/// The name under which Umpire plays a turn itself.
pub(crate) const UMPIRE: &str = "Umpire";

/// They are asked in this order, and the first that has an answer gives it. So one can cut into another's play.
const ALL: &[&dyn Policy] = &[
    &attention::Attention,
    &merge::Merge,
    &challenge::Challenge,
    &team::Team,
    &repair::Repair,
    &pair::Pair,
    &race::Race,
    &plan::Loop,
    &interview::Interview,
];

/// One way of working. It passes over the runs and the turns that are not its own.
trait Policy: Sync {
    /// Refuses bad input before anything is recorded.
    fn check(&self, _: &mut RunSpec) -> Result<()> {
        Ok(())
    }

    fn outline(&self, _: &RunSpec) -> Option<Outline> {
        None
    }

    /// Folds an event into this policy's part of the state, after the run has folded it into the rest.
    fn apply(&self, _: &mut RunState, _: &RunEvent) {}

    /// What to record for a control that only this policy knows.
    fn obey(&self, _: &RunState, _: &Control) -> Option<RunEvent> {
        None
    }

    /// The child runs that `next_step` needs to see.
    fn children(&self, _: &RunState) -> Vec<String> {
        Vec::new()
    }

    fn next_step(&self, state: &RunState, around: &Surroundings) -> Option<Step>;

    /// Whether the three below are this policy's to answer.
    fn owns(&self, _: &RunState, _: &Turn) -> bool {
        false
    }

    /// Asked anew at each stage of the turn.
    fn terms(&self, state: &RunState, turn: &Turn) -> Terms {
        Terms::usual(state, turn)
    }

    fn briefing(&self, _: &RunState, turn: &Turn) -> Briefing {
        Briefing::of(turn.kind().name())
    }

    /// Hands what only the run knows, such as the player's words, to the referee's checks.
    fn weigh(&self, _: &RunState, _: &Turn, call: Call, _: &Observed) -> Call {
        call
    }
}

/// What a run is, as far as its spec says.
#[derive(Debug, Clone, Default)]
pub(crate) struct Outline {
    pub title: String,
    pub seats: Vec<(&'static str, AgentChoice)>,
    /// Who would challenge its work if no other vendor's agent were there.
    pub own_challenger: Option<AgentChoice>,
    /// Where a test command comes from, if none is given.
    pub takes_configured_command: bool,
    pub takes_detected_command: bool,
    /// Why it cannot do without one.
    pub needs_test_command: Option<&'static str>,
    /// It begins with a test that fails, so the suite must be green, or be set up first.
    pub is_test_first: bool,
    /// Where the test command is no suite, the project's own must get no worse.
    pub runs_own_suite: bool,
    /// It works through child runs. It plays turns itself only to land its worktree.
    pub is_parent: bool,
    /// The cap on time is each child's, so that one which hangs does not take the others' work with it.
    pub children_keep_the_time: bool,
    /// Nothing happens in the user's folder until something lands.
    pub leaves_folder_alone: bool,
    /// It runs the tests itself, and so takes one of the project's job numbers.
    pub is_job: bool,
}

pub(crate) fn check(spec: &mut RunSpec) -> Result<()> {
    ALL.iter().try_for_each(|policy| policy.check(spec))
}

pub(crate) fn outline(spec: &RunSpec) -> Outline {
    ALL.iter().find_map(|policy| policy.outline(spec)).unwrap_or_default()
}

pub(crate) fn apply(state: &mut RunState, event: &RunEvent) {
    ALL.iter().for_each(|policy| policy.apply(state, event));
}

pub(crate) fn obey(state: &RunState, control: &Control) -> Option<RunEvent> {
    ALL.iter().find_map(|policy| policy.obey(state, control))
}

pub(crate) fn children(state: &RunState) -> Vec<String> {
    ALL.iter().flat_map(|policy| policy.children(state)).collect()
}

pub(crate) fn next_step(state: &RunState, around: &Surroundings) -> Step {
    let step = ALL.iter().find_map(|policy| policy.next_step(state, around));
    step.unwrap_or_else(|| Step::BreakOff(Error::invalid_state("The run has no next step.")))
}

pub(crate) fn terms(state: &RunState, turn: &Turn) -> Terms {
    owner(state, turn).terms(state, turn)
}

pub(crate) fn briefing(state: &RunState, turn: &Turn) -> Briefing {
    owner(state, turn).briefing(state, turn)
}

pub(crate) fn weigh(state: &RunState, turn: &Turn, call: Call, observed: &Observed) -> Call {
    owner(state, turn).weigh(state, turn, call, observed)
}

fn owner(state: &RunState, turn: &Turn) -> &'static dyn Policy {
    ALL.iter().copied().find(|policy| policy.owns(state, turn)).unwrap_or(&repair::Repair)
}

/// What a rewind to a turn that starts now goes back to.
pub(crate) fn progress_before(state: &RunState, assignment: &Assignment) -> Progress {
    let mut progress = state.progress.clone();
    if merge::begins_with(assignment) {
        progress.merge = Default::default();
    }
    progress
}

/// The turns that count against the tries that the user last granted, newest first.
fn charged_tries(state: &RunState) -> impl Iterator<Item = &Turn> {
    let granted = state.live_turns().rev().take_while(|turn| turn.number > state.progress.tries_granted_at);
    granted.filter(|turn| turn.uncharged.is_none())
}

/// The follow-ups that came after the last reply to a turn that `tells` them.
fn new_follow_ups(state: &RunState, tells: impl Fn(&Turn) -> bool) -> Vec<String> {
    let answered = state.live_turns().rfind(|turn| tells(turn) && turn.has_reply());
    let told = answered.map_or(0, |turn| turn.progress_before.follow_ups.len());
    state.progress.follow_ups.iter().skip(told).cloned().collect()
}
