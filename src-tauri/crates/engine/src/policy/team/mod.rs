//! Teams: repair, in which the Lead's jobs are played one after another before its work is judged.

use std::sync::Arc;

use umpire_referee::{Call, Limit, Verdict};

use super::repair::{Repair, ends_a_round};
use super::{
    Briefing, Files, Judged, Observed, Outline, Policy, ReplyForm, Step, Surroundings, Terms, challenge,
    files_of,
};
use crate::error::{Error, Result};
use crate::model::{
    Control, Delegation, Player, Role, RunEvent, RunSpec, RunState, Stage, Turn, TurnKind, Work,
};

pub(crate) const LEAD: &str = "Lead";
/// A Lead that only ever delegates must still come to a call.
const MOST_JOBS_A_ROUND: usize = 20;
/// After this many fouls at one job, the Lead hears of them and decides.
const TRIES_AT_A_JOB: u32 = 2;

pub(super) struct Team;

impl Policy for Team {
    fn check(&self, spec: &mut RunSpec) -> Result<()> {
        let lead = match &spec.work {
            Work::Repair(work) if work.team.is_some() => &work.agent,
            Work::Plan(work) if work.team.is_some() => &work.agent,
            _ => return Ok(()),
        };
        if Player::new(LEAD, lead).is_ok_and(|lead| !lead.has_memory) {
            let why = "A team's Lead needs an agent that can use tools, which `cmd:` and `me` cannot.";
            return Err(Error::invalid_input(why));
        }
        Ok(())
    }

    fn outline(&self, spec: &RunSpec) -> Option<Outline> {
        let Work::Repair(work) = &spec.work else { return None };
        let team = work.team.as_ref()?;
        let workers = team.members().map(|(role, agent)| (role.player(), agent.clone()));
        let seats = [(LEAD, work.agent.clone())].into_iter().chain(workers).collect();
        Some(Outline { seats, own_challenger: Some(team.qa.clone()), ..Repair.outline(spec)? })
    }

    fn apply(&self, state: &mut RunState, event: &RunEvent) {
        let (jobs, Some(turn)) = (&mut state.progress.team.delegations, state.turns.last_mut()) else {
            return;
        };
        match event {
            RunEvent::Delegated { role, task } => {
                let job =
                    Delegation { role: *role, task: task.clone(), asked_in: turn.number, done_in: None };
                Arc::make_mut(jobs).push(job);
                turn.handed_off = true;
            }
            // The Lead will be asked again, and must not find its half-made plan under way.
            RunEvent::Settled { .. } if turn.handed_off && !turn.has_reply() => {
                turn.handed_off = false;
                Arc::make_mut(jobs).retain(|job| job.asked_in != turn.number);
            }
            RunEvent::Settled { .. } if turn.kind().is_workers() && is_last_at_its_job(turn) => {
                let open = Arc::make_mut(jobs).iter_mut().find(|job| job.done_in.is_none());
                open.into_iter().for_each(|job| job.done_in = Some(turn.number));
            }
            _ => {}
        }
    }

    fn obey(&self, state: &RunState, control: &Control) -> Option<RunEvent> {
        let Control::Delegate { role, task } = control else { return None };
        refusal_of_job(state).is_none().then(|| RunEvent::Delegated { role: *role, task: task.clone() })
    }

    fn next_step(&self, state: &RunState, _: &Surroundings) -> Option<Step> {
        let job = open_job(state)?;
        let finished =
            state.progress.team.delegations.iter().filter_map(|job| job.done_in).max().unwrap_or(0);
        let tries = state.live_turns().rev().take_while(|turn| turn.number > finished.max(job.asked_in));
        let attempt = tries.filter(|turn| turn.uncharged.is_none()).count() as u32 + 1;
        Some(Step::play(job.role.player(), job.role.turn_kind(), attempt))
    }

    fn owns(&self, state: &RunState, turn: &Turn) -> bool {
        turn.kind().is_workers() || turn.kind() == TurnKind::Repair && state.spec.has_team()
    }

    fn terms(&self, state: &RunState, turn: &Turn) -> Terms {
        if turn.kind() == TurnKind::Repair {
            return leads_terms(state, turn);
        }
        let mut terms = Terms::usual(state, turn);
        terms.judging.by = Judged::ByLimits;
        match turn.kind() {
            TurnKind::Research => terms.judging.limits = vec![(Limit::Research, Files::Any)],
            TurnKind::Code => terms.judging.limits = vec![(Limit::Coder, Files::Tests)],
            _ => {
                terms = challenge::testers_terms(state, turn).with_approved_changes(state);
                if terms.judging.by == Judged::WithoutTests || turn.after.as_ref() == Some(&turn.before) {
                    terms.judging.by = Judged::ByLimits;
                }
            }
        }
        (terms.playing.takes_messages, terms.playing.reply) = (false, ReplyForm::Summary);
        (terms.settling.keeping, terms.settling.may_be_overruled) = (None, false);
        terms
    }

    fn briefing(&self, state: &RunState, turn: &Turn) -> Briefing {
        if turn.kind() == TurnKind::Repair {
            return Briefing { template: "lead", ..Repair.briefing(state, turn) }
                .with("reports", reports(state));
        }
        let last = state.turns_at_task().rfind(|last| last.has_reply());
        Briefing::of(turn.kind().name())
            .with("job", open_job(state).map(|job| job.task.clone()))
            .after(last.filter(|last| turn.assignment.attempt > 1 && last.kind() == turn.kind()))
    }

    fn weigh(&self, state: &RunState, turn: &Turn, call: Call, observed: &Observed) -> Call {
        Repair.weigh(state, turn, call, observed)
    }
}

fn leads_terms(state: &RunState, turn: &Turn) -> Terms {
    let mut terms = Repair.terms(state, turn);
    let from_qa = files_of(state.live_turns().filter(|turn| turn.kind() == TurnKind::Qa));
    terms.judging.limits = vec![(Limit::Lead, Files::TestsAmong(from_qa))];
    if turn.handed_off {
        (terms.judging.by, terms.settling.keeping, terms.settling.may_be_overruled) =
            (Judged::Later, None, false);
    }
    terms
}

fn open_job(state: &RunState) -> Option<&Delegation> {
    state.progress.team.delegations.iter().find(|job| job.done_in.is_none())
}

fn is_last_at_its_job(turn: &Turn) -> bool {
    let is_foul = turn.verdict() == Some(Verdict::Foul);
    turn.has_reply() && turn.uncharged.is_none() && (!is_foul || turn.assignment.attempt >= TRIES_AT_A_JOB)
}

/// Whether QA left a test failing. With a Coder's job behind it, that is only work done test first.
pub(super) fn goes_back_to_the_lead(state: &RunState, turn: &Turn) -> bool {
    let coder_follows = || {
        state.progress.team.delegations.iter().any(|job| {
            job.role == Role::Coder
                && job.asked_in < turn.number
                && job.done_in.is_none_or(|done| done > turn.number)
        })
    };
    turn.kind() == TurnKind::Qa && turn.verdict() == Some(Verdict::NotYet) && !coder_follows()
}

/// Why the run takes no job now.
pub(crate) fn refusal_of_job(state: &RunState) -> Option<&'static str> {
    let is_leads_turn =
        state.open_turn().is_some_and(|turn| turn.kind() == TurnKind::Repair && turn.stage == Stage::Playing);
    if !state.spec.has_team() || !is_leads_turn {
        return Some("Only the Lead can delegate, and only during its round.");
    }
    let last_round = state.live_turns().rfind(|turn| ends_a_round(state, turn)).map_or(0, |turn| turn.number);
    let jobs = state.progress.team.delegations.iter().filter(|job| job.asked_in > last_round).count();
    (jobs >= MOST_JOBS_A_ROUND)
        .then_some("This round has had all its jobs. End your turn to have the work judged.")
}

/// What the workers said since the Lead last spoke.
fn reports(state: &RunState) -> Vec<String> {
    let spoke = state.live_turns().rfind(|turn| turn.kind() == TurnKind::Repair && turn.has_reply());
    let jobs = state
        .progress
        .team
        .delegations
        .iter()
        .filter(|job| spoke.is_some_and(|turn| job.asked_in == turn.number));
    let report = |turn: &Turn| {
        let player = &turn.assignment.player;
        match &turn.call {
            Some(call) if call.verdict() == Verdict::Foul => format!(
                "What {player} did against the rules was set aside, and the rest stays. {}",
                call.feedback().trim_end()
            ),
            _ => format!("{player} reports: {}", turn.signals.summary.as_deref().unwrap_or_default()),
        }
    };
    jobs.filter_map(|job| state.turn(job.done_in?)).map(report).collect()
}

#[cfg(test)]
mod tests;
