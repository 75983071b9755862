//! Repair: feed the failure back until the command passes.

use umpire_referee::{Admissions, AnyProof, AskOnce, Call, CallRule, CheckId, Phase, Unchanged, Verdict};

use super::results::for_review;
use super::{
    Briefing, Judged, Observed, Outline, Policy, ReplyForm, Requests, Step, Surroundings, Terms, challenge,
    charged_tries, evidence, new_follow_ups, team,
};
use crate::error::Result;
use crate::model::{Keeping, Outcome, RunEvent, RunResult, RunSpec, RunState, Turn, TurnKind, Work};
use crate::text::{count, ensure_text, listed, one_line, title};

/// More would bury the ones that matter.
const MUTANTS_TOLD: usize = 3;

pub(super) struct Repair;

impl Policy for Repair {
    fn check(&self, spec: &mut RunSpec) -> Result<()> {
        let Work::Repair(work) = &spec.work else { return Ok(()) };
        ensure_text("task", &work.task)
    }

    fn outline(&self, spec: &RunSpec) -> Option<Outline> {
        let Work::Repair(work) = &spec.work else { return None };
        Some(Outline {
            title: title(&work.task),
            seats: vec![("Agent", work.agent.clone())],
            own_challenger: Some(work.agent.clone()),
            takes_configured_command: true,
            needs_test_command: (spec.options.challenge.agent.is_some() && spec.options.task.is_none())
                .then_some("A challenger's only move is a test"),
            runs_own_suite: true,
            is_job: true,
            ..Outline::default()
        })
    }

    fn next_step(&self, state: &RunState, _: &Surroundings) -> Option<Step> {
        matches!(state.spec.work, Work::Repair(_)).then(|| next_step(state))
    }

    fn owns(&self, _: &RunState, turn: &Turn) -> bool {
        matches!(turn.kind(), TurnKind::Repair | TurnKind::Strengthen | TurnKind::Closing)
    }

    fn terms(&self, state: &RunState, turn: &Turn) -> Terms {
        match turn.kind() {
            TurnKind::Strengthen => {
                let mut terms = Terms::usual(state, turn).in_phase(Phase::Pin);
                (terms.judging.runs_own_suite, terms.judging.runs_task_checks) = (true, true);
                terms.commit.subject = one_line(&format!("Strengthen the tests of: {}", state.title));
                terms
            }
            TurnKind::Closing => {
                let mut terms = Terms::usual(state, turn);
                terms.judging.by = Judged::Never;
                let playing = &mut terms.playing;
                // The work has passed, so nothing hangs on what the user does during the last message.
                (playing.requests, playing.minds_users_changes) = (Requests::Denied, false);
                playing.needs_room_under_cap = false;
                terms
            }
            _ => {
                let mut terms = terms_of_the_work(state, turn);
                challenge::keep_its_tests(state, &mut terms.judging.allowances);
                if challenge::follows(state, turn) {
                    terms.settling.keeping = Some(Keeping::Provisional);
                }
                terms
            }
        }
    }

    fn briefing(&self, state: &RunState, turn: &Turn) -> Briefing {
        let last_call =
            state.live_turns().rfind(|turn| turn.is_accepted()).and_then(|turn| turn.call.as_ref());
        let briefing = Briefing::of(turn.kind().name())
            .with(
                "allow_test_changes",
                matches!(&state.spec.work, Work::Repair(work) if work.allow_test_changes),
            )
            .with("failing", last_call.map(|call| call.failing.clone()).unwrap_or_default())
            .with("mutants", last_call.map(living_mutants).unwrap_or_default())
            .with("new_follow_ups", new_follow_ups(state, |turn| turn.kind() == TurnKind::Repair));
        if turn.kind() != TurnKind::Repair {
            return briefing;
        }
        // The Lead hears of its own round, or of a test of QA's that fails.
        let is_told = |turn: &&Turn| !turn.kind().is_workers() || team::goes_back_to_the_lead(state, turn);
        let last = state.turns_at_task().filter(|turn| turn.has_reply()).rfind(is_told);
        Briefing { failure_of: still_fails_as_at_the_start(state).then_some(0), ..briefing.after(last) }
    }

    fn weigh(&self, state: &RunState, turn: &Turn, call: Call, observed: &Observed) -> Call {
        match turn.kind() {
            TurnKind::Repair => {
                ask_once(state, TurnKind::Repair, hold_to_task(state, turn, call, observed), observed)
            }
            _ => call,
        }
    }
}

fn next_step(state: &RunState) -> Step {
    let player = &state.players[0];
    let turns: Vec<_> = state.turns_at_task().collect();
    let is_round = |turn: &&Turn| ends_a_round(state, turn);
    let rounds = turns.iter().copied().filter(is_round).count();
    let last = turns.iter().copied().rfind(|turn| {
        is_round(turn) || turn.kind() == TurnKind::Conclusion && turn.is_accepted() || turn.overruled
    });

    let Some(done) = last.filter(|turn| turn.is_accepted() || turn.call.is_none()) else {
        let used = charged_tries(state).filter(is_round).count() as u32;
        if used < state.spec.rounds && !has_nothing_to_do(state) {
            return Step::play(&player.name, TurnKind::Repair, used + 1);
        }
        let why = last.and_then(|turn| turn.call.as_ref()).map_or("", |call| &call.summary);
        return Step::Finish(not_accepted(
            state,
            &format!("Not accepted after {}. {why}", count(rounds, "round")),
        ));
    };
    // A message typed during the last round would otherwise never be read.
    let waiting = state.progress.message_texts();
    if !waiting.is_empty() {
        let (text, messages) = (waiting.join("\n\n"), Some(waiting.len()));
        return Step::Record(RunEvent::FollowUp { text, images: Vec::new(), messages });
    }
    let Some(command) = &state.spec.test_command else {
        let unverified =
            Outcome::new(RunResult::NotVerified, "Finished, not verified: no test command was given.");
        return Step::Finish(for_review(state, "Finished without a test command.").unwrap_or(unverified));
    };
    let has_played = |kind| turns.iter().any(|turn| turn.number > done.number && turn.kind() == kind);
    let call = done.call.as_ref().filter(|_| !done.overruled);
    if call.is_some_and(|call| call.accepted() && !call.mutants.alive.is_empty())
        && turns.last().is_some_and(|turn| turn.number == done.number)
    {
        return Step::play(&player.name, TurnKind::Strengthen, 1);
    }
    if player.has_memory
        && state.spec.options.task.is_none()
        && !done.overruled
        && !has_played(TurnKind::Closing)
        && !has_played(TurnKind::Merge)
    {
        return Step::play(&player.name, TurnKind::Closing, 1);
    }
    Step::Finish(outcome(state, last_work(state, done), command, &count(rounds, "round")))
}

/// Had a message come a moment sooner, it would have been part of the round that passed. So if it leads to no
/// change, that round's result holds.
fn last_work<'a>(state: &'a RunState, done: &'a Turn) -> &'a Turn {
    let is_work = |turn: &&Turn| match turn.kind() {
        _ if turn.overruled => true,
        TurnKind::Repair => turn.is_accepted() && !turn.changed_nothing(),
        kind => kind == TurnKind::Conclusion && turn.is_accepted(),
    };
    state.live_turns().rfind(is_work).filter(|_| state.progress.follows_up_a_message).unwrap_or(done)
}

fn outcome(state: &RunState, done: &Turn, command: &str, rounds: &str) -> Outcome {
    let call = done.call.as_ref().filter(|_| !done.overruled);
    let (result, mut message) = match () {
        () if done.overruled => {
            (RunResult::Passed, format!("You overruled the call on turn {}.", done.number))
        }
        () if !state.results.reviews.is_empty() => {
            (RunResult::Review, format!("`{command}` passes after {rounds}."))
        }
        () if call.is_some_and(Call::lacks_evidence)
            && done.kind() == TurnKind::Repair
            && done.changed_nothing() =>
        {
            (RunResult::NotVerified, "Finished, not verified: the follow-up changed nothing.".into())
        }
        () if call.is_some_and(Call::lacks_evidence) => (
            RunResult::NotVerified,
            format!(
                "Finished after {rounds}, not verified: nothing that `{command}` passes now failed before."
            ),
        ),
        () => (RunResult::Passed, format!("Passed after {rounds}: `{command}`.")),
    };
    let challenged = call.iter().flat_map(|call| &call.checks).find(|check| check.id == CheckId::Challenged);
    if let Some(check) = challenged.filter(|_| !call.is_some_and(|call| call.cites(CallRule::Disputed))) {
        message.push_str(&format!(" {}", check.detail));
    }
    if let Some(call) = call.filter(|call| !call.failing.is_empty()) {
        message.push_str(&format!(" Still failing, as you accepted: {}.", listed(call.failing.iter())));
    }
    for_review(state, &message).unwrap_or_else(|| Outcome::new(result, message))
}

pub(super) fn not_accepted(state: &RunState, why: &str) -> Outcome {
    Outcome::new(RunResult::NotAccepted, why.trim_end()).next(format!(
        "Read the log, then follow up with a hint, or grant more rounds with `umpire resume {}`.",
        state.id
    ))
}

/// A player that was told that it changed nothing, with no test failing, and again changes nothing, is at its end.
fn has_nothing_to_do(state: &RunState) -> bool {
    let is_idle = |turn: &&Turn| {
        turn.call.as_ref().is_some_and(|call| call.lacks_evidence() && call.cites(CallRule::NoChange))
    };
    charged_tries(state).take_while(is_idle).count() >= 2
}

/// In a team a round ends when the Lead delegates nothing, or when a test of QA's fails.
pub(super) fn ends_a_round(state: &RunState, turn: &Turn) -> bool {
    match turn.kind() {
        _ if turn.uncharged.is_some() && !turn.overruled => false,
        TurnKind::Repair => turn.has_reply() && (!turn.handed_off || turn.call.is_some()),
        _ => team::goes_back_to_the_lead(state, turn),
    }
}

/// No run of the tests since the start has been on work that stayed, and that one had a failure to mend.
fn still_fails_as_at_the_start(state: &RunState) -> bool {
    let has_failure = state.progress.baseline.as_ref().is_some_and(|baseline| {
        let is_to_mend = |test| !state.results.known_failures.contains(test);
        !baseline.passed && (baseline.failing.is_empty() || baseline.failing.iter().any(is_to_mend))
    });
    has_failure
        && state
            .live_turns()
            .all(|turn| turn.verdict().is_none_or(|verdict| verdict == Verdict::Foul) && !turn.overruled)
}

pub(super) fn living_mutants(call: &Call) -> Vec<String> {
    call.mutants.alive.iter().take(MUTANTS_TOLD).map(ToString::to_string).collect()
}

/// For any turn that is called as the whole answer to the task.
pub(super) fn terms_of_the_work(state: &RunState, turn: &Turn) -> Terms {
    let mut terms = Terms::usual(state, turn).with_approved_changes(state);
    terms.playing.reply = ReplyForm::Report;
    let judging = &mut terms.judging;
    judging.allowances.requires_new_test =
        state.spec.options.task.as_ref().is_some_and(|task| task.requires_new_test);
    judging.allowances.claims = evidence::named_tests(state);
    (judging.may_ask_to_change_tests, judging.runs_own_suite) = (true, true);
    judging.runs_task_checks = !turn.changed_nothing();
    terms.commit.quotes_cases = true;
    terms
}

/// A follow-up may be a question, whose answer must not take the earlier work's call away.
fn only_answers(state: &RunState, observed: &Observed) -> bool {
    let is_earlier = |turn: &Turn| turn.number <= state.progress.followed_up_at && turn.is_accepted();
    observed.is_unchanged && state.live_turns().any(is_earlier)
}

/// Whether work that passes its tests has done its task.
pub(super) fn hold_to_task(state: &RunState, turn: &Turn, mut call: Call, observed: &Observed) -> Call {
    let only_answers = only_answers(state, observed);
    let is_task = state.spec.options.task.is_some() && !only_answers;
    if is_task || state.spec.test_command.is_some() {
        let (before, is_verified) = (observed.suite_before, observed.verify_failed_before);
        call = AnyProof { before, is_verified, is_task }.judge(call);
    }
    if observed.is_unchanged && !only_answers {
        call = Unchanged { is_task }.judge(call);
    }
    call = admissions(state, turn).judge(call);
    // A follow-up may change nothing, and only name the tests that were there all along.
    let has_claims = state.turns_at_task().any(|turn| !turn.signals.claims.is_empty());
    if is_task || has_claims { evidence::hold_to_criteria(state, turn, call, observed) } else { call }
}

/// What the player has said against the work as `turn` leaves it.
pub(super) fn admissions<'a>(state: &'a RunState, turn: &'a Turn) -> Admissions<'a> {
    let tries = state.turns_at_task().filter(|turn| matches!(turn.kind(), TurnKind::Repair | TurnKind::Mend));
    let mut unchanged =
        tries.clone().rev().filter(|earlier| earlier.after == turn.after && !earlier.handed_off);
    // A dispute of a challenger's test is told with that test.
    let mut unanswered = tries
        .rev()
        .take_while(|earlier| earlier.number > state.progress.answered_at)
        .filter(|earlier| !challenge::has_led_to_withdrawal(state, earlier));
    Admissions {
        unfinished: turn.signals.left_undone.as_deref(),
        unfinished_before: unchanged.find_map(|earlier| earlier.signals.left_undone.as_deref()),
        dispute: unanswered.find_map(|earlier| earlier.signals.dispute.as_deref()),
    }
}

/// Sends back what the player could settle itself, unless a turn of that kind has asked already.
pub(super) fn ask_once(state: &RunState, kind: TurnKind, call: Call, observed: &Observed) -> Call {
    let tries = state.turns_at_task().filter(|turn| turn.kind() == kind);
    let earlier: Vec<_> = tries.clone().filter_map(|turn| turn.call.as_ref()).collect();
    let is_testable = state.spec.options.task.as_ref().is_none_or(|task| !task.is_untestable);
    let reason = tries.rev().find_map(|turn| turn.signals.reason.as_deref());
    AskOnce { earlier: &earlier, wants_test: is_testable && !only_answers(state, observed), reason }
        .judge(call)
}

#[cfg(test)]
mod tests;
