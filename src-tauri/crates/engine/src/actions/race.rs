//! What can be done with a race's attempts, which the user may have steered since they were ranked.

use super::{Scene, is_out_of_tries, require, require_or};
use crate::error::{Error, Result};
use crate::model::{Measure, RaceState, RunAction, RunResult, RunState};

impl<'a> Scene<'a> {
    /// The user's pick, or else the first in the ranking.
    pub(super) fn favourite(self) -> Result<&'a str> {
        self.reopening()?;
        let race = &self.state.race;
        let first = race.ranking.first().ok_or_else(|| {
            Error::invalid_state("The race is not over.")
                .next(format!("Go on with `umpire resume {}`.", self.state.id))
        })?;
        Ok(race.pick.as_ref().unwrap_or(&first.run))
    }

    /// For Merge, Squash and Pick.
    pub fn allow_attempt(self, run: &str, action: RunAction) -> Result<()> {
        self.favourite()?;
        let (race, attempts) = (&self.state.race, &self.around.attempts);
        if let Some(landed) = attempts.iter().find(|attempt| attempt.landed.is_some()) {
            return require(false, format!("{} has landed already.", race.name_of(&landed.id)));
        }
        let name = race.name_of(run);
        let attempt = attempts.iter().find(|attempt| attempt.id == run && attempt.worktree_end.is_none());
        let attempt =
            attempt.ok_or_else(|| Error::invalid_state(format!("The worktree of {name} is gone.")))?;
        require(!attempt.is_live(), format!("{name} is running."))?;
        require_or(
            attempt.progress.has_passed && !is_out_of_tries(attempt),
            format!("The work of {name} was not accepted."),
            format!("Resume run {run} or overrule it first. `umpire show {run}` lists its turns."),
        )?;
        if action == RunAction::Pick { Ok(()) } else { self.free_to_land() }
    }

    pub(super) fn attempts_left(self) -> Result<()> {
        let attempts = &self.around.attempts;
        let has_some = attempts.iter().any(|attempt| attempt.worktree_end.is_none());
        let is_yet_to_start = attempts.len() < self.state.players.len() && self.state.race.end.is_none();
        require(
            has_some || is_yet_to_start && self.state.race.ranking.is_empty(),
            "The attempts' worktrees are gone.",
        )
    }
}

/// Takes out of the ranking what is no longer true of the attempts.
pub(super) fn bring_up_to_date(race: &mut RaceState, attempts: &[RunState]) {
    let landed = attempts.iter().find(|attempt| attempt.landed.is_some());
    race.landed = race.landed.take().or(landed.map(|attempt| attempt.id.clone()));
    let mut outdated = Vec::new();
    for measure in &mut race.ranking {
        let Some(attempt) = attempts.iter().find(|attempt| attempt.id == measure.run) else { continue };
        (measure.usage, measure.challenge_usage) = (attempt.usage(), attempt.results.challenge_usage);
        if has_changed(attempt, measure, race.measured_at) {
            let outcome = attempt.outcome.as_ref();
            measure.result = outcome.map_or(RunResult::Stopped, |outcome| outcome.result);
            measure.message = outcome.map(|outcome| outcome.message.clone()).unwrap_or_default();
            measure.is_outdated = true;
            outdated.push(attempt.id.clone());
        }
    }
    for measure in &mut race.ranking {
        let is_outdated = measure.is_outdated;
        measure.rivals.retain(|test| !is_outdated && !outdated.contains(&test.rival));
    }
    if !outdated.is_empty() {
        race.why = None;
        race.is_outdated = race.end.is_none() && race.landed.is_none();
    }
}

/// A landing plays turns too, but those do not change what the attempt was ranked for.
fn has_changed(attempt: &RunState, measure: &Measure, measured_at: i64) -> bool {
    let has_played = attempt.turns.last().is_some_and(|turn| turn.started_at > measured_at);
    let result = attempt.outcome.as_ref().map(|outcome| outcome.result);
    let has_other_result = attempt.worktree_end.is_none() && result != Some(measure.result);
    attempt.progress.merge.landing.is_none() && (has_played || has_other_result)
}
