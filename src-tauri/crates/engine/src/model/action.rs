//! Where a run stands, and what can be done with it. `actions` decides, and front ends only show it.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::{Intervention, Outcome, RunResult, RunState, RunStatus, TurnKind, WorktreeEnd};

/// A run's state, as people are told it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum Situation {
    #[default]
    Running,
    Paused,
    NeedsYou,
    Rewinding,
    Overruling,
    Interrupted,
    Passed,
    /// Its work stands on the user's word, and not on the referee's.
    Overruled,
    Review,
    NotVerified,
    NotAccepted,
    NeedsPerson,
    Stopped,
    Failed,
}

impl Situation {
    pub fn of(state: &RunState) -> Self {
        let mut work = state
            .live_turns()
            .filter(|turn| turn.is_accepted() && !turn.kind().is_extra() && turn.kind() != TurnKind::Merge);
        match (Self::plain(state.status, state.outcome.as_ref()), state.waiting.interventions.first()) {
            (Self::Passed, _) if work.next_back().is_some_and(|turn| turn.overruled) => Self::Overruled,
            (Self::Running | Self::Paused, Some(Intervention::Rewind { .. })) => Self::Rewinding,
            (Self::Running | Self::Paused, Some(Intervention::Overrule { .. })) => Self::Overruling,
            (plain, _) => plain,
        }
    }

    /// As far as these two tell.
    pub(crate) fn plain(status: RunStatus, outcome: Option<&Outcome>) -> Self {
        match (outcome.map(|outcome| outcome.result), status) {
            (Some(RunResult::Passed), _) => Self::Passed,
            (Some(RunResult::Review), _) => Self::Review,
            (Some(RunResult::NotVerified), _) => Self::NotVerified,
            (Some(RunResult::NotAccepted), _) => Self::NotAccepted,
            (Some(RunResult::NeedsPerson), _) => Self::NeedsPerson,
            (Some(RunResult::Failed), _) => Self::Failed,
            (Some(RunResult::Stopped), _) | (None, RunStatus::Finished) => Self::Stopped,
            (None, RunStatus::Running) => Self::Running,
            (None, RunStatus::Paused) => Self::Paused,
            (None, RunStatus::NeedsYou) => Self::NeedsYou,
            (None, RunStatus::Interrupted) => Self::Interrupted,
        }
    }

    pub fn words(self) -> &'static str {
        match self {
            Self::Running => "running",
            Self::Paused => "paused",
            Self::NeedsYou | Self::NeedsPerson => "needs you",
            Self::Rewinding => "rewinding",
            Self::Overruling => "overruling",
            Self::Interrupted => "interrupted",
            Self::Passed => "passed",
            Self::Overruled => "overruled",
            Self::Review => "for review",
            Self::NotVerified => "not verified",
            Self::NotAccepted => "not accepted",
            Self::Stopped => "stopped",
            Self::Failed => "failed",
        }
    }
}

/// What the user may ask of a run.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum RunAction {
    Answer,
    Message,
    Pause,
    Unpause,
    Stop,
    Refactor,
    WaiveDebts,
    Resume,
    /// Closes a run whose process died.
    GiveUp,
    FollowUp,
    Merge,
    Squash,
    Keep,
    Discard,
    /// Of a race's attempt.
    Pick,
    BringBack,
    /// Opens a file of its diff.
    OpenFile,
    /// Leads to the race or the loop that it belongs to.
    ShowParent,
    /// Leads to the plan, whose tasks have their own actions.
    ShowPlan,
    NewRun,
}

impl From<WorktreeEnd> for RunAction {
    fn from(end: WorktreeEnd) -> Self {
        match end {
            WorktreeEnd::Merge => Self::Merge,
            WorktreeEnd::Squash => Self::Squash,
            WorktreeEnd::Keep => Self::Keep,
            WorktreeEnd::Discard => Self::Discard,
        }
    }
}

/// What the user may ask of a turn.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum TurnAction {
    Overrule,
    Rewind,
}

/// An action that can be taken now.
#[derive(Debug, Clone, PartialEq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct RunOffer {
    pub action: RunAction,
    /// For its button.
    pub label: String,
    /// For the terminal. Words in capitals are the user's to fill in.
    pub command: Option<String>,
    /// The other run that it is about: an attempt, or the parent.
    pub run: Option<String>,
}

/// A run's state in words, with all that can be done. Only `Umpire::state` fills it in.
#[derive(Debug, Clone, Default, PartialEq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Outlook {
    pub situation: Situation,
    pub situation_words: String,
    /// The way on, in words that name the window's controls. `Outcome::next_step` names commands.
    pub advice: Option<String>,
    pub actions: Vec<RunOffer>,
    /// In a race: what can be done with each attempt.
    pub attempt_actions: Vec<RunOffer>,
}

impl Outlook {
    pub fn offers(&self, action: RunAction) -> bool {
        self.actions.iter().any(|offer| offer.action == action)
    }
}
