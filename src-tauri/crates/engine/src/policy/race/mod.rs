//! A race: each agent repairs the same task in a worktree of its own, and measurements rank the attempts.

mod ranking;
#[cfg(test)]
mod tests;

use super::{Child, ChildStep, Outline, Policy, Step, Surroundings};
use crate::error::{Error, Result};
use crate::model::{
    AgentChoice, Landing, Outcome, Player, RaceAttempt, RaceWork, RepairWork, RunEvent, RunOptions,
    RunResult, RunSpec, RunState, Work, WorktreeEnd,
};
use crate::text::{ensure_text, title};

const SEATS: [&str; 4] = ["Attempt 1", "Attempt 2", "Attempt 3", "Attempt 4"];

pub(super) struct Race;

impl Policy for Race {
    fn check(&self, spec: &mut RunSpec) -> Result<()> {
        let Work::Race(work) = &spec.work else { return Ok(()) };
        ensure_text("task", &work.task)?;
        if !(2..=SEATS.len()).contains(&work.agents.len()) {
            return Err(
                Error::invalid_input("A race needs two to four agents.").next("Give --agent for each.")
            );
        }
        if work.agents.iter().any(AgentChoice::is_me) {
            return Err(Error::invalid_input("Only agents can race, since they all work at once."));
        }
        if spec.options.branch.is_some() {
            return Err(Error::invalid_input(
                "A race takes no --branch: each attempt has a branch of its own.",
            ));
        }
        spec.options.worktree = false;
        Ok(())
    }

    fn outline(&self, spec: &RunSpec) -> Option<Outline> {
        let Work::Race(work) = &spec.work else { return None };
        Some(Outline {
            title: title(&work.task),
            seats: SEATS.into_iter().zip(work.agents.clone()).collect(),
            takes_configured_command: true,
            takes_detected_command: true,
            needs_test_command: Some("A race is decided by tests"),
            is_parent: true,
            leaves_folder_alone: true,
            children_keep_the_time: true,
            ..Outline::default()
        })
    }

    fn apply(&self, state: &mut RunState, event: &RunEvent) {
        let race = &mut state.race;
        match event.clone() {
            RunEvent::AttemptEntered { attempt } => race.attempts.push(attempt),
            RunEvent::AttemptsMeasured { measures } => {
                race.ranking = ranking::ranked(measures);
                (race.why, race.measured_at) = (ranking::why(race), state.updated_at);
            }
            RunEvent::RankingDropped => (race.ranking, race.why) = (Vec::new(), None),
            RunEvent::AttemptPicked { run, end } => (race.pick, race.end) = (run.or(race.pick.take()), end),
            RunEvent::AttemptLanded { run } => race.landed = Some(run),
            RunEvent::TriesGranted => race.tries_granted_at = state.updated_at,
            // With no winner, the attempts go on and are measured again.
            RunEvent::Resumed if race.why.is_none() && race.pick.is_none() && race.end.is_none() => {
                race.ranking.clear()
            }
            _ => {}
        }
    }

    fn children(&self, state: &RunState) -> Vec<String> {
        state.race.attempts.iter().map(|attempt| attempt.run.clone()).collect()
    }

    fn next_step(&self, state: &RunState, around: &Surroundings) -> Option<Step> {
        let Work::Race(work) = &state.spec.work else { return None };
        let (race, runs) = (&state.race, self.children(state));
        if let Some(player) = state.players.get(race.attempts.len()) {
            let attempt = RaceAttempt { run: around.spare_id.clone(), name: name(player) };
            return Some(Step::Record(RunEvent::AttemptEntered { attempt }));
        }
        if let Some(end) = race.end.filter(|end| end.landing().is_none()) {
            return Some(
                end_worktrees(&runs, around, end)
                    .unwrap_or_else(|| Step::Finish(given_up(state, around, end))),
            );
        }
        let is_racing = race.ranking.is_empty();
        if let Some(step) = is_racing.then(|| start_attempts(state, work, around)).flatten() {
            return Some(step);
        }
        let running: Vec<_> = runs
            .iter()
            .filter(|run| matches!(around.children.get(*run), Some(Child::Running)))
            .cloned()
            .collect();
        Some(match state.progress.messages.first() {
            Some(message) if !running.is_empty() => {
                Step::Child(ChildStep::Tell { runs: running, message: message.clone() })
            }
            _ if !running.is_empty() || state.waiting.pause_requested => Step::Wait,
            _ if is_racing => Step::Child(ChildStep::Measure { runs }),
            _ => match conclude(state, around, &runs) {
                Step::Finish(outcome) => Step::Finish(with_missed_messages(state, around, outcome)),
                step => step,
            },
        })
    }
}

fn name(player: &Player) -> String {
    let model = player.agent.model.as_ref().map(|model| format!(", {model}")).unwrap_or_default();
    format!("{} ({}{model})", player.name, player.label)
}

fn start_attempts(state: &RunState, work: &RaceWork, around: &Surroundings) -> Option<Step> {
    let start = |(attempt, agent): (&RaceAttempt, &AgentChoice)| match around.children.get(&attempt.run) {
        None => Some(ChildStep::Start {
            id: attempt.run.clone(),
            spec: Box::new(attempts_spec(state, work, agent)),
        }),
        Some(Child::Found(run))
            if run.worktree_end.is_none() && !run.outcome.as_ref().is_some_and(Outcome::is_success) =>
        {
            let events = more_tries(state, run)?;
            Some(ChildStep::Resume { run: attempt.run.clone(), events })
        }
        Some(_) => None,
    };
    state.race.attempts.iter().zip(&work.agents).find_map(start).map(Step::Child)
}

/// What an attempt needs in order to go on. `None` if it has used up its rounds, and the user has granted no more.
fn more_tries(state: &RunState, run: &RunState) -> Option<Vec<RunEvent>> {
    match run.outcome.as_ref().is_some_and(|outcome| outcome.result == RunResult::NotAccepted) {
        true => (state.race.tries_granted_at > run.updated_at).then(|| vec![RunEvent::TriesGranted]),
        false => Some(Vec::new()),
    }
}

fn attempts_spec(state: &RunState, work: &RaceWork, agent: &AgentChoice) -> RunSpec {
    let repair = RepairWork {
        task: work.task.clone(),
        agent: agent.clone(),
        team: None,
        commit: true,
        allow_test_changes: work.allow_test_changes,
    };
    let options = RunOptions {
        worktree: true,
        land: None,
        gives_up_at_usage_limit: true,
        ..state.spec.options.clone()
    };
    RunSpec { work: Work::Repair(repair), options, ..state.spec.clone() }
}

/// An attempt that is not running, and how it ended if it has.
fn ended<'a>(around: &'a Surroundings, run: &str) -> Option<(&'a RunState, Option<&'a Outcome>)> {
    match around.children.get(run)? {
        Child::Ended { state, outcome, .. } => Some((state, Some(outcome))),
        Child::Found(state) => Some((state, state.outcome.as_ref())),
        Child::Running => None,
    }
}

fn conclude(state: &RunState, around: &Surroundings, runs: &[String]) -> Step {
    let race = &state.race;
    let winner = race.ranking.first().filter(|first| first.result.is_success());
    let Some(chosen) = race.landed.as_ref().or(race.pick.as_ref()).or(winner.map(|winner| &winner.run))
    else {
        return Step::Finish(without_a_winner(state));
    };
    let Some((attempt, outcome)) = ended(around, chosen) else { return Step::Wait };
    let has_landed = attempt.worktree_end.is_some_and(|end| end.landing().is_some());
    let is_accepted = race.pick.is_none() && winner.is_some_and(|winner| winner.result == RunResult::Passed);
    let landing = race.end.and_then(WorktreeEnd::landing).or(state.spec.options.land.filter(|_| is_accepted));
    let has_tried = matches!(around.children.get(chosen), Some(Child::Ended { .. }))
        && attempt.progress.merge.landing.is_some();
    match (landing, outcome) {
        (_, Some(outcome)) if has_landed && outcome.is_success() => match race.landed {
            None => Step::Record(RunEvent::AttemptLanded { run: chosen.clone() }),
            Some(_) => end_worktrees(runs, around, WorktreeEnd::Keep).unwrap_or_else(|| {
                let mut outcome = announce(state, chosen, outcome);
                outcome.add(
                    "The other attempts' commits stay on their branches, and any other work is set aside.",
                );
                Step::Finish(outcome)
            }),
        },
        (Some(landing), _) if !has_tried => land(state, attempt, landing),
        (_, Some(outcome)) if outcome.is_success() => {
            let why = match state.spec.options.land.is_some() && outcome.result != RunResult::Passed {
                true => "Only an accepted winner lands by itself. ",
                false => "",
            };
            let number = runs.iter().position(|run| run == chosen).unwrap_or(0) + 1;
            Step::Finish(announce(state, chosen, outcome).next(format!(
                "{why}Land it with `umpire pick {} {number} --land merge`, or pick another. `umpire show {chosen} --diff` shows it.",
                state.id
            )))
        }
        (_, Some(outcome)) => {
            let for_the_race =
                |next: &String| next.replace(&format!("resume {chosen}"), &format!("resume {}", state.id));
            let next_step = outcome.next_step.as_ref().map(for_the_race);
            Step::Finish(Outcome { next_step, ..announce(state, chosen, outcome) })
        }
        (_, None) => Step::Child(ChildStep::Resume { run: chosen.clone(), events: Vec::new() }),
    }
}

/// A message goes only to the attempts that are running.
fn with_missed_messages(state: &RunState, around: &Surroundings, mut outcome: Outcome) -> Outcome {
    for message in state.inbox.iter().filter(|message| !state.progress.messages.contains(message)) {
        for attempt in &state.race.attempts {
            let has_it = |run: &RunState| {
                run.inbox.iter().any(|own| own.text == message.text && !run.progress.messages.contains(own))
            };
            if ended(around, &attempt.run).is_some_and(|(run, _)| !has_it(run)) {
                outcome.add(&format!("{} had ended before this message: {}", attempt.name, message.quoted()));
            }
        }
    }
    outcome
}

fn land(state: &RunState, attempt: &RunState, landing: Landing) -> Step {
    let mut events = more_tries(state, attempt).unwrap_or_default();
    events.push(RunEvent::LandingRequested { landing, is_automatic: state.race.end.is_none() });
    Step::Child(ChildStep::Resume { run: attempt.id.clone(), events })
}

/// For the next attempt that still has its worktree.
fn end_worktrees(runs: &[String], around: &Surroundings, end: WorktreeEnd) -> Option<Step> {
    let has_one =
        |run: &&String| ended(around, run).is_some_and(|(attempt, _)| attempt.worktree_end.is_none());
    runs.iter().find(has_one).map(|run| Step::Child(ChildStep::EndWorktree { run: run.clone(), end }))
}

fn announce(state: &RunState, chosen: &str, outcome: &Outcome) -> Outcome {
    let race = &state.race;
    let is_winner = race.ranking.first().is_some_and(|first| first.run == chosen);
    let why = race
        .why
        .clone()
        .filter(|_| is_winner)
        .unwrap_or_else(|| format!("You picked {}.", race.name_of(chosen)));
    Outcome { message: format!("{why} {}", outcome.message), next_step: None, ..outcome.clone() }
}

fn without_a_winner(state: &RunState) -> Outcome {
    let ranking = &state.race.ranking;
    let line = |measure: &crate::model::Measure| {
        format!(
            "\n- {}: {}",
            state.race.name_of(&measure.run),
            measure.message.lines().next().unwrap_or_default()
        )
    };
    let is_judged = ranking.iter().any(|measure| measure.result == RunResult::NotAccepted);
    let needs_person = ranking.iter().any(|measure| measure.result == RunResult::NeedsPerson);
    let result = if needs_person && !is_judged { RunResult::NeedsPerson } else { RunResult::NotAccepted };
    Outcome::new(result, format!("No attempt was accepted.{}", ranking.iter().map(line).collect::<String>()))
        .next(format!("`umpire resume {}` lets them all go on.", state.id))
}

fn given_up(state: &RunState, around: &Surroundings, end: WorktreeEnd) -> Outcome {
    let fate = if end == WorktreeEnd::Keep { "branches stay" } else { "commits stay under refs/umpire/" };
    let best = state.race.ranking.first().and_then(|first| ended(around, &first.run)?.1);
    let result =
        best.filter(|outcome| outcome.is_success()).map_or(RunResult::NotAccepted, |outcome| outcome.result);
    Outcome::new(result, format!("The attempts' worktrees are gone, and their {fate}."))
}
