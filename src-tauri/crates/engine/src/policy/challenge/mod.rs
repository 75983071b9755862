//! A challenge: before accepted work is committed, another agent tries to write a test that it fails.
//!
//! The work, that test and the coder's answer are provisional. A last turn of Umpire's calls them as one change.

use std::collections::HashSet;
use std::time::Duration;

use umpire_agents::{AgentSpec, KnownAgent};
use umpire_referee::{Allowances, Call, ChallengeEnd, ChallengersTests, KillsMutant, Limit, Phase};

use super::repair::{admissions, ask_once, hold_to_task, living_mutants, not_accepted, terms_of_the_work};
use super::{
    Against, Briefing, Files, Judged, Move, Observed, Policy, ReplyForm, Requests, Step, Surroundings, Terms,
    UMPIRE, charged_tries, pair,
};
use crate::error::{Error, Result};
use crate::model::{
    AgentChoice, Criterion, DEFAULT_CHALLENGE_TIMEOUT_SECONDS, Keeping, Mishap, Player, RunEvent, RunSpec,
    RunState, Turn, TurnKind, Work,
};
use crate::text::{count, one_line};

const CHALLENGER: &str = "Challenger";
const MOST_CHALLENGES: usize = 2;

pub(super) struct Challenge;

/// Who challenges where the user has named nobody. `own` is the coder's agent, or a team's QA.
///
/// A script does not expect a challenger's prompt. An agent that the user started by a command may keep their
/// code on this machine, so no vendor's takes its place.
pub(crate) fn usual_challenger(
    spec: &RunSpec,
    own: &AgentChoice,
    is_installed: impl Fn(&AgentChoice) -> bool,
) -> Option<AgentChoice> {
    match own.name.parse().ok()? {
        AgentSpec::Cmd(_) => None,
        AgentSpec::Known(coder) if !spec.has_team() => {
            let others = KnownAgent::ALL
                .into_iter()
                .filter(|other| *other != coder && AgentSpec::Known(*other).can_ask());
            others.map(|other| AgentChoice::named(other.name())).find(is_installed).or(Some(own.clone()))
        }
        _ => Some(own.clone()),
    }
}

impl Policy for Challenge {
    fn check(&self, spec: &mut RunSpec) -> Result<()> {
        let options = &spec.options.challenge;
        match () {
            () if options.off && options.agent.is_some() => {
                Err(Error::invalid_input("--challenger and --no-challenge cannot both be given."))
            }
            () if options.timeout_seconds == Some(0) => {
                Err(Error::invalid_input("--challenge-timeout must be at least 1 second."))
            }
            () => Ok(()),
        }
    }

    fn next_step(&self, state: &RunState, _: &Surroundings) -> Option<Step> {
        let last = state.turns_at_task().rfind(|turn| turn.has_reply() || has_ended_a_challenge(turn));
        let is_provisional = !state.provisional_turns().is_empty();
        let conclude = || is_provisional.then(|| Step::play(UMPIRE, TurnKind::Conclusion, 1));
        let challenge = || {
            challenger(state).filter(|_| challenges(state) < MOST_CHALLENGES).map(|agent| play(state, agent))
        };
        let last = last?;
        match last.kind() {
            TurnKind::Challenge if exposes(last) => Some(mend(state, last)),
            TurnKind::Challenge => stand_in(state, last).map(|agent| play(state, agent)).or_else(conclude),
            TurnKind::Mend if last.overruled => conclude(),
            TurnKind::Mend if last.is_accepted() => challenge().or_else(conclude),
            TurnKind::Mend if disputed(state).is_some() => Some(Step::play(UMPIRE, TurnKind::Withdrawal, 1)),
            TurnKind::Mend | TurnKind::Conclusion if last.keeping.is_none() => Some(mend(state, last)),
            TurnKind::Withdrawal | TurnKind::Conclusion => conclude(),
            _ if matches!(state.spec.work, Work::Pair(_)) => {
                let is_due = state.spec.options.task.is_some() && challenges(state) == 0;
                pair::is_played_out(state).then(|| challenge().filter(|_| is_due).or_else(conclude))?
            }
            TurnKind::Repair if last.keeping == Some(Keeping::Provisional) => {
                challenge().filter(|_| is_due(state, last)).or_else(conclude)
            }
            kind if kind.is_extra() => conclude(),
            _ => None,
        }
    }

    fn owns(&self, _: &RunState, turn: &Turn) -> bool {
        matches!(
            turn.kind(),
            TurnKind::Challenge | TurnKind::Mend | TurnKind::Withdrawal | TurnKind::Conclusion
        )
    }

    fn terms(&self, state: &RunState, turn: &Turn) -> Terms {
        let mut terms = match turn.kind() {
            TurnKind::Challenge => challengers_terms(state, turn),
            TurnKind::Mend => {
                let mut terms = terms_of_the_work(state, turn);
                let judging = &mut terms.judging;
                (judging.runs_own_suite, judging.runs_task_checks) = (false, false);
                judging.allowances.requires_new_test = false;
                judging.allowances.claims.clear();
                keep_its_tests(state, &mut judging.allowances);
                terms
            }
            TurnKind::Withdrawal => {
                let reason = "The agent disputes the challenger's test.";
                let withdrawn =
                    last_challenge(state).map(|turn| Move::Withdraw { turn: turn.number, reason });
                let mut terms =
                    Terms::usual(state, turn).played_by_umpire(withdrawn.unwrap_or(Move::Nothing));
                terms.judging.by = Judged::Later;
                terms
            }
            _ => return conclusions_terms(state, turn),
        };
        terms.settling.keeping = Some(Keeping::Provisional);
        terms
    }

    fn briefing(&self, state: &RunState, turn: &Turn) -> Briefing {
        let briefing = Briefing::of(turn.kind().name()).with("asks", state.task_text().trim_end());
        if turn.kind() == TurnKind::Challenge {
            let work =
                state.turns_at_task().filter(|turn| turn.keeping.is_some()).chain(state.provisional_turns());
            let mut work_of: Vec<_> = work.map(|turn| turn.number).collect();
            work_of.sort_unstable();
            work_of.dedup();
            let call = coders_call(state);
            let doubts: Vec<_> =
                call.iter().flat_map(|call| call.open_doubts()).map(|doubt| doubt.to_string()).collect();
            return Briefing { work_of, ..briefing }
                .with("criteria", claimed_tests(state))
                .with("doubts", doubts)
                .with("mutants", call.map(living_mutants).unwrap_or_default());
        }
        let open = open_challenge(state);
        let last = state.turns_at_task().rfind(|turn| turn.has_reply());
        Briefing {
            work_of: Vec::from_iter(open.map(|turn| turn.number)),
            failure_of: open.map(|turn| turn.number),
            ..briefing.after(last)
        }
        .with("is_challenged", open.is_some())
        .with("failing", open.map(exposing_tests).unwrap_or_default())
    }

    fn weigh(&self, state: &RunState, turn: &Turn, call: Call, observed: &Observed) -> Call {
        match turn.kind() {
            TurnKind::Challenge if call.phase == Phase::Repair => KillsMutant {
                before: &coders_call(state).map(|call| call.mutants.clone()).unwrap_or_default(),
            }
            .judge(&call),
            TurnKind::Mend => ask_once(state, TurnKind::Mend, admissions(state, turn).judge(call), observed),
            TurnKind::Conclusion => {
                let mut call = call;
                if unchanged_since(state, turn).is_none() && matches!(state.spec.work, Work::Repair(_)) {
                    call = hold_to_task(state, turn, call, observed);
                    // This only adds the player's reasons: it has had its questions.
                    let with_reasons = ask_once(state, TurnKind::Repair, call.clone(), observed);
                    call = if with_reasons.is_question() { call } else { with_reasons };
                }
                let steps = state
                    .provisional_turns()
                    .into_iter()
                    .filter_map(|turn| Some((turn.kind() == TurnKind::Challenge, turn.call.as_ref()?)));
                call = ChallengersTests(steps.collect()).judge(call);
                end_of_challenge(state).iter().fold(call, |call, end| end.judge(call))
            }
            _ => call,
        }
    }
}

/// Whether accepted work has to wait for a challenge, or for the conclusion of one.
pub(super) fn follows(state: &RunState, turn: &Turn) -> bool {
    let may_play = challenger(state).is_some() && challenges(state) < MOST_CHALLENGES;
    may_play && is_due(state, turn) || !state.provisional_turns().is_empty()
}

/// No leave to change tests was given with the challenger's in mind.
pub(super) fn keep_its_tests(state: &RunState, allowances: &mut Allowances) {
    let own = state.provisional_turns().into_iter().filter(|turn| turn.kind() == TurnKind::Challenge);
    let files = super::terms::files_of(own);
    if !files.is_empty() {
        allowances.allow_test_changes = false;
        allowances.changed_tests.retain(|entry| entry != "*" && !files.contains(entry));
    }
}

/// Each criterion with the tests that Umpire found for it, and none of the coder's words.
fn claimed_tests(state: &RunState) -> Vec<Vec<String>> {
    let criteria = state.results.evidence.criteria.iter();
    let tests = |criterion: &Criterion| {
        let tests = criterion.proofs.iter().map(|proof| proof.test.clone());
        [one_line(&criterion.text)].into_iter().chain(tests).collect()
    };
    criteria.map(tests).collect()
}

/// The tests that first appeared in a challenger's turn.
pub(super) fn its_tests(state: &RunState) -> HashSet<&String> {
    let (mut seen, mut own) = (HashSet::new(), HashSet::new());
    for (turn, call) in state.live_turns().filter_map(|turn| Some((turn, turn.call.as_ref()?))) {
        let tests = call.new_tests.iter().chain(call.evidence.tests.iter().map(|proof| &proof.test));
        match turn.kind() {
            _ if !turn.is_accepted() => {}
            TurnKind::Challenge => own.extend(tests.filter(|test| !seen.contains(test))),
            _ => seen.extend(tests),
        }
    }
    own
}

/// What came of the run's challenges, if it had any.
pub(super) fn in_words(state: &RunState) -> Option<String> {
    let all: Vec<_> = state.live_turns().filter(|turn| has_ended_a_challenge(turn)).collect();
    let last = all.last()?;
    let answer = |challenge: &Turn| {
        let mut later = state.live_turns().skip_while(|turn| turn.number <= challenge.number);
        later.find(|turn| turn.keeping.is_some()).map(Turn::kind)
    };
    let answers: Vec<_> = all.iter().filter(|turn| exposes(turn)).map(|turn| answer(turn)).collect();
    let times = |kind| answers.iter().filter(|answer| **answer == kind).count();
    let parts = [
        (times(Some(TurnKind::Mend)), "fault", "found and fixed"),
        (times(Some(TurnKind::Withdrawal)), "test", "disputed"),
        (times(None), "fault", "found and not fixed"),
    ];
    let parts = parts.into_iter().filter(|(times, ..)| *times > 0);
    let parts: Vec<_> = parts.map(|(times, noun, end)| format!("{} {end}", count(times, noun))).collect();
    let end = match last.mishap {
        _ if !parts.is_empty() => parts.join(", "),
        Some(Mishap::CapReached) => return Some("not challenged, since the cap on cost was reached".into()),
        Some(Mishap::AgentFailed) => "whose agent failed".into(),
        Some(Mishap::OutOfTime) => "who ran out of time".into(),
        None if last.signals.concedes && last.verdict() != Some(umpire_referee::Verdict::Foul) => {
            "who conceded".into()
        }
        None => "who neither found a fault nor conceded".into(),
    };
    Some(format!("challenged by {}, {end}", last.agent))
}

fn is_due(state: &RunState, work: &Turn) -> bool {
    let options = &state.spec.options;
    work.call.as_ref().filter(|_| !work.changed_nothing()).is_some_and(|call| {
        // In a suite that fails anyway and names no test, one more failure would not show.
        let shows_a_failure = call.exit_code == Some(0) || !call.failing.is_empty() || !call.flaky.is_empty();
        shows_a_failure
            && (options.task.is_some() || options.challenge.agent.is_some() || !call.open_doubts().is_empty())
    })
}

fn challenger(state: &RunState) -> Option<&AgentChoice> {
    let options = &state.spec.options.challenge;
    let chosen = options.agent.as_ref().or(options.usual.as_ref());
    let seated = state.player(CHALLENGER).map(|player| &player.agent);
    chosen
        .filter(|_| !options.off && state.spec.test_command.is_some())
        .map(|chosen| seated.unwrap_or(chosen))
}

/// Umpire's own choice may not be logged in, and then the coder's agent plays.
fn stand_in<'a>(state: &'a RunState, failed: &Turn) -> Option<&'a AgentChoice> {
    let coder = &state.players[0];
    let is_umpires_choice = state.spec.options.challenge.agent.is_none() && !state.spec.has_team();
    (failed.mishap == Some(Mishap::AgentFailed)
        && is_umpires_choice
        && coder.has_memory
        && failed.agent != coder.label)
        .then_some(&coder.agent)
}

fn play(state: &RunState, agent: &AgentChoice) -> Step {
    if state.player(CHALLENGER).is_some_and(|seated| seated.agent == *agent) {
        return Step::play(CHALLENGER, TurnKind::Challenge, 1);
    }
    Player::new(CHALLENGER, agent)
        .map_or_else(Step::BreakOff, |player| Step::Record(RunEvent::PlayerReplaced { player }))
}

fn mend(state: &RunState, last: &Turn) -> Step {
    let tries = charged_tries(state).take_while(|turn| !exposes(turn));
    let used = tries.filter(|turn| turn.kind() == TurnKind::Mend).count();
    if used < state.spec.rounds as usize {
        return Step::play(&state.players[0].name, TurnKind::Mend, used as u32 + 1);
    }
    let why = last.call.as_ref().map_or("", |call| &call.summary);
    Step::Finish(not_accepted(
        state,
        &format!("Challenged, and not accepted after {}. {why}", count(used, "more round")),
    ))
}

/// A challenge that was only stopped is played again.
fn has_ended_a_challenge(turn: &Turn) -> bool {
    turn.kind() == TurnKind::Challenge && (turn.has_reply() || turn.mishap.is_some())
}

/// At this task. One whose agent failed was none.
fn challenges(state: &RunState) -> usize {
    let counts = |turn: &&Turn| has_ended_a_challenge(turn) && turn.mishap != Some(Mishap::AgentFailed);
    let has_failed = state.turns_at_task().any(has_ended_a_challenge);
    state.turns_at_task().filter(counts).count().max(has_failed.into())
}

fn last_challenge(state: &RunState) -> Option<&Turn> {
    state.turns_at_task().rfind(|turn| has_ended_a_challenge(turn))
}

fn exposes(turn: &Turn) -> bool {
    let is_red = turn.call.as_ref().is_some_and(|call| call.phase == Phase::Red);
    turn.kind() == TurnKind::Challenge && is_red && turn.is_accepted()
}

fn exposing_tests(challenge: &Turn) -> Vec<String> {
    let Some(call) = &challenge.call else { return Vec::new() };
    let failing: Vec<_> = call.new_tests.iter().filter(|test| call.failing.contains(test)).cloned().collect();
    if failing.is_empty() { call.new_tests.clone() } else { failing }
}

/// The challenge whose test is in the tree and still fails.
fn open_challenge(state: &RunState) -> Option<&Turn> {
    let last = state.turns_at_task().rfind(|turn| turn.keeping.is_some());
    last.filter(|turn| exposes(turn))
}

/// The open challenge, if the coder has just disputed it.
pub(super) fn disputed(state: &RunState) -> Option<&Turn> {
    let last = state.live_turns().rfind(|turn| turn.has_reply())?;
    let disputes = last.kind() == TurnKind::Mend && last.signals.dispute.is_some() && !last.was_asked();
    open_challenge(state).filter(|_| disputes)
}

pub(super) fn has_led_to_withdrawal(state: &RunState, turn: &Turn) -> bool {
    let next = state.live_turns().find(|later| later.number > turn.number && later.has_reply());
    next.is_some_and(|next| next.kind() == TurnKind::Withdrawal)
}

/// The last on work of the coder's that was accepted.
fn coders_call(state: &RunState) -> Option<&Call> {
    let is_coders = |turn: &&Turn| matches!(turn.kind(), TurnKind::Repair | TurnKind::Mend | TurnKind::Green);
    state.live_turns().filter(is_coders).rfind(|turn| turn.is_accepted())?.call.as_ref()
}

fn end_of_challenge(state: &RunState) -> Option<ChallengeEnd> {
    let last = last_challenge(state)?;
    let dispute =
        state.turns_at_task().rfind(|turn| turn.number > last.number && has_led_to_withdrawal(state, turn));
    let has_fouled = last.verdict() == Some(umpire_referee::Verdict::Foul);
    let was_mended = state.turns_at_task().any(exposes);
    Some(match (dispute, last.mishap) {
        (Some(mend), _) => ChallengeEnd::Disputed {
            tests: exposing_tests(last),
            reason: mend.signals.dispute.clone().unwrap_or_default(),
        },
        // A concession holds only for the code that it was made on.
        _ if last.signals.concedes && !has_fouled && !exposes(last) && !has_mended_since(state, last) => {
            ChallengeEnd::Conceded { after_mend: was_mended }
        }
        _ if was_mended => ChallengeEnd::Mended,
        (_, Some(Mishap::AgentFailed)) => ChallengeEnd::Undecided("The challenger's agent failed.".into()),
        (_, Some(Mishap::OutOfTime)) => ChallengeEnd::Undecided("The challenger ran out of time.".into()),
        (_, Some(Mishap::CapReached)) => {
            ChallengeEnd::Undecided("The cap on cost left no room for a challenger.".into())
        }
        _ if has_fouled => {
            ChallengeEnd::Undecided("The challenger broke a rule, and its turn was undone.".into())
        }
        _ => ChallengeEnd::Undecided("The challenger exposed nothing, and did not concede.".into()),
    })
}

fn has_mended_since(state: &RunState, challenge: &Turn) -> bool {
    state.turns_at_task().any(|turn| turn.number > challenge.number && turn.kind() == TurnKind::Mend)
}

/// For a challenger, and for a team's QA: it writes tests, and no production code.
pub(super) fn testers_terms(state: &RunState, turn: &Turn) -> Terms {
    let mut terms = Terms::usual(state, turn);
    terms.judging.limits = vec![(Limit::Tester, Files::Production)];
    terms
}

fn challengers_terms(state: &RunState, turn: &Turn) -> Terms {
    let mut terms = testers_terms(state, turn).in_phase(Phase::Red);
    let seconds = state.spec.options.challenge.timeout_seconds.unwrap_or(DEFAULT_CHALLENGE_TIMEOUT_SECONDS);
    let playing = &mut terms.playing;
    (playing.is_one_off, playing.requests, playing.reply) =
        (true, Requests::AskedOrDenied, ReplyForm::Concession);
    playing.time_limit = Some(Duration::from_secs(seconds.into()));
    let judging = &mut terms.judging;
    judging.limits.push((Limit::Challenger, Files::TrackedButNoTest));
    let allowances = &mut judging.allowances;
    (allowances.is_challenge, allowances.allow_test_changes, allowances.runner_upgrade) =
        (true, false, false);
    (judging.may_decline, judging.excuses_hopeless_suite) = (true, false);
    // Whether a test that passes kills a mutant shows only in a call on the whole work.
    let has_living_mutants = coders_call(state).is_some_and(|call| !call.mutants.alive.is_empty());
    judging.if_it_passes = (has_living_mutants && !state.provisional_turns().is_empty())
        .then_some((Phase::Repair, Against::LastFinal));
    terms
}

fn conclusions_terms(state: &RunState, turn: &Turn) -> Terms {
    let mut terms = terms_of_the_work(state, turn).played_by_umpire(Move::Nothing);
    let judging = &mut terms.judging;
    (judging.against, judging.may_ask_to_change_tests) = (Against::LastFinal, false);
    let is_repair = matches!(state.spec.work, Work::Repair(_));
    // A match meets its task's terms at its own end.
    judging.runs_task_checks = is_repair;
    judging.allowances.requires_new_test &= is_repair;
    let first = state.provisional_turns().into_iter().next();
    if let Some(work) = unchanged_since(state, turn) {
        judging.by = Judged::AsTurn(work.number);
    } else if !is_repair && first.is_some_and(|first| Some(&first.base.tree) == turn.after.as_ref()) {
        judging.by = Judged::WithoutTests;
    }
    let coder = &state.players[0];
    let commit = &mut terms.commit;
    (commit.kind, commit.player, commit.agent) = (TurnKind::Repair, coder.name.clone(), coder.label.clone());
    if let Some((end, challenge)) = end_of_challenge(state).zip(last_challenge(state)) {
        commit.trailers =
            vec![("Umpire-Challenger", challenge.agent.clone()), ("Umpire-Challenge", end.word().into())];
    }
    terms
}

/// The coder's first accepted turn, if the tree is still as that left it.
fn unchanged_since<'a>(state: &'a RunState, conclusion: &Turn) -> Option<&'a Turn> {
    let first = state.provisional_turns().into_iter().next()?;
    let is_same = first.after == conclusion.after && conclusion.changed_nothing() && first.call.is_some();
    (first.kind() == TurnKind::Repair && first.number > state.progress.followed_up_at && is_same)
        .then_some(first)
}

#[cfg(test)]
mod tests;
