//! Ping-pong: one player writes a red, the other makes it green and writes the next red.

use std::sync::Arc;

use umpire_referee::{Admissions, Call, Inherited, Phase, task_names};

use super::results::{for_review, open_doubts};
use super::{
    Against, Briefing, Decision, Judged, Observed, Outline, Policy, ReplyForm, Skip, Step, Surroundings,
    Terms, charged_tries,
};
use crate::error::Result;
use crate::model::{
    Assignment, Control, Item, Outcome, PairWork, RunEvent, RunResult, RunSpec, RunState, Turn, TurnKind,
    Work,
};
use crate::text::{count, ensure_text, listed, one_line, title};

pub(crate) const PLAYER_ONE: &str = "Player One";
const PLAYER_TWO: &str = "Player Two";
/// A player that always says "unfinished" must not play all night on one item.
const MOST_REDS_AN_ITEM: usize = 12;

pub(super) struct Pair;

impl Policy for Pair {
    fn check(&self, spec: &mut RunSpec) -> Result<()> {
        let Work::Pair(work) = &mut spec.work else { return Ok(()) };
        if work.items.is_empty() {
            return ensure_text("task", work.task.as_deref().unwrap_or_default());
        }
        work.items.iter_mut().for_each(|item| *item = one_line(item));
        work.items.iter().try_for_each(|item| ensure_text("item", item))
    }

    fn outline(&self, spec: &RunSpec) -> Option<Outline> {
        let Work::Pair(work) = &spec.work else { return None };
        Some(Outline {
            title: title(work.task.as_ref().or(work.items.first()).map_or("", String::as_str)),
            seats: vec![(PLAYER_ONE, work.one.clone()), (PLAYER_TWO, work.two.clone())],
            own_challenger: spec.options.task.as_ref().map(|_| work.one.clone()),
            takes_configured_command: true,
            takes_detected_command: true,
            is_test_first: true,
            is_job: true,
            ..Outline::default()
        })
    }

    fn apply(&self, state: &mut RunState, event: &RunEvent) {
        let Work::Pair(work) = &state.spec.work else { return };
        let (played, own) = (state.turn_count(), &mut state.progress.pair);
        let open = |title: &String| Item { title: title.clone(), closed: false, skipped: false };
        match event {
            RunEvent::Started { .. } => own.items = Arc::new(work.items.iter().map(open).collect()),
            RunEvent::ChecklistSet { items } => own.items = Arc::new(items.iter().map(open).collect()),
            RunEvent::FollowUp { text, .. } => Arc::make_mut(&mut own.items).push(open(text)),
            RunEvent::ItemClosed { item, skipped } => {
                if let Some(item) = Arc::make_mut(&mut own.items).get_mut(*item as usize) {
                    (item.closed, item.skipped) = (true, *skipped);
                }
            }
            RunEvent::TestCommandSet { .. } => own.test_command_set_at = played,
            RunEvent::DebtsWaived => own.debts_waived_at = played,
            RunEvent::RefactorRequested => own.refactor_requested = true,
            RunEvent::TaskChecked { check } => own.task_check = Some(check.clone()),
            RunEvent::TurnStarted { assignment, .. } => {
                own.refactor_requested &= assignment.kind != TurnKind::Refactor;
                own.task_check = None;
            }
            RunEvent::Resumed => own.task_check = None,
            _ => {}
        }
    }

    fn obey(&self, _: &RunState, control: &Control) -> Option<RunEvent> {
        match control {
            Control::RequestRefactor => Some(RunEvent::RefactorRequested),
            Control::WaiveDebts => Some(RunEvent::DebtsWaived),
            _ => None,
        }
    }

    fn next_step(&self, state: &RunState, _: &Surroundings) -> Option<Step> {
        let Work::Pair(work) = &state.spec.work else { return None };
        Some(play_on(state, work).unwrap_or_else(|| hold_to_task(state, outcome(state))))
    }

    fn owns(&self, _: &RunState, turn: &Turn) -> bool {
        is_own(turn)
    }

    fn terms(&self, state: &RunState, turn: &Turn) -> Terms {
        let phase = |kind| match kind {
            TurnKind::Setup => Phase::Setup,
            TurnKind::Red => Phase::Red,
            TurnKind::Green => Phase::Green,
            TurnKind::Refactor => Phase::Refactor,
            _ => Phase::Pin,
        };
        let mut terms = Terms::usual(state, turn).in_phase(phase(turn.kind()));
        terms.judging.by = Judged::ByTests;
        match turn.kind() {
            TurnKind::Breakdown => {
                (terms.judging.by, terms.playing.reply) = (Judged::Never, ReplyForm::Checklist)
            }
            TurnKind::Red => {
                terms = terms.with_approved_changes(state);
                terms.judging.if_it_passes = Some((Phase::Pin, Against::Base));
                (terms.judging.may_ask_to_change_tests, terms.settling.pardons_failures) = (true, false);
            }
            TurnKind::Green => terms.commit.quotes_cases = true,
            TurnKind::Refactor => {
                terms.judging.may_decline = true;
                let is_last = turn.assignment.attempt >= state.spec.rounds;
                terms.settling.is_last_try = is_last.then_some("The refactor did not pass.");
            }
            TurnKind::Pin => terms.judging.allowances.must_settle_debts = true,
            _ => {}
        }
        (terms.commit.subject, terms.commit.phase) = (commit_subject(state, turn), phase(turn.played_as()));
        terms.commit.is_red = matches!(turn.played_as(), TurnKind::Red | TurnKind::Setup);
        terms
    }

    fn briefing(&self, state: &RunState, turn: &Turn) -> Briefing {
        let (items, index) = (&state.progress.pair.items, turn.assignment.item);
        let accepted = state.live_turns().filter(|turn| is_own(turn) && turn.is_accepted());
        let rally: Vec<_> = accepted.filter(|turn| turn.assignment.item == index).collect();
        let last_call = rally.last().and_then(|turn| turn.call.as_ref());
        let last_green = rally.iter().rfind(|turn| matches!(turn.kind(), TurnKind::Green | TurnKind::Red));
        let doubts = last_green.iter().flat_map(|turn| &turn.call).flat_map(|call| &call.doubts);
        let item = match rally.last() {
            Some(red) if turn.kind() == TurnKind::Green => Some(behaviour(state, red)),
            _ => index.and_then(|index| items.get(index as usize)).map(|item| item.title.as_str()),
        };
        let titles = |closed| {
            let items = items.iter().filter(move |item| item.closed == closed && !item.skipped);
            items.map(|item| item.title.clone()).collect::<Vec<_>>()
        };
        let debts = last_call.iter().flat_map(|call| &call.debts).map(ToString::to_string);
        let last = state.turns_at_task().rfind(|last| last.has_reply());
        Briefing::of(turn.kind().name())
            .with("item", item.map(str::to_owned))
            .with(
                "heading",
                if let Work::Pair(work) = &state.spec.work { work.heading.clone() } else { None },
            )
            .with("further", !rally.is_empty())
            .with("done", titles(true))
            .with("open", titles(false))
            .with("failing", last_call.map(|call| call.failing.clone()).unwrap_or_default())
            .with("warnings", doubts.map(ToString::to_string).collect::<Vec<_>>())
            .with("debts", debts.collect::<Vec<_>>())
            .after(last.filter(|last| last.kind() == turn.kind() && last.assignment.item == index))
    }

    fn weigh(&self, state: &RunState, turn: &Turn, call: Call, _: &Observed) -> Call {
        match (turn.kind(), turn.assignment.item) {
            (TurnKind::Green, _) => {
                Admissions { dispute: turn.signals.dispute.as_deref(), ..Admissions::default() }.judge(call)
            }
            // The red that was to expose a doubt passes, and asks for no other.
            (TurnKind::Red, Some(item)) if call.phase == Phase::Pin && !turn.signals.unfinished => {
                Inherited(open_doubts(state, item)).judge(call)
            }
            _ => call,
        }
    }
}

fn is_own(turn: &Turn) -> bool {
    use TurnKind::{Breakdown, Green, Pin, Red, Refactor, Setup};
    matches!(turn.kind(), Breakdown | Setup | Red | Green | Refactor | Pin)
}

/// Whether every item is done.
pub(super) fn is_played_out(state: &RunState) -> bool {
    matches!(&state.spec.work, Work::Pair(work) if play_on(state, work).is_none() && outcome(state).is_success())
}

/// `None` once the checklist has no open item.
fn play_on(state: &RunState, work: &PairWork) -> Option<Step> {
    let (own, baseline) = (&state.progress.pair, state.progress.baseline.clone().unwrap_or_default());
    if baseline.failing.iter().any(|test| !state.results.known_failures.contains(test)) {
        return Some(Step::Decide(Decision::KnownFailures));
    }
    if let Some(retry) = retry(state) {
        return Some(retry);
    }
    let concluded: Vec<_> =
        state.live_turns().filter(|turn| is_own(turn) && is_concluded(state, turn)).collect();
    let last_of = |kind| concluded.iter().copied().rfind(|turn| turn.played_as() == kind);
    let play = |player: &str, kind, item| {
        Some(Step::Play(Assignment { player: player.into(), kind, item, attempt: 1 }))
    };

    if own.items.is_empty() {
        return match last_of(TurnKind::Breakdown) {
            Some(turn) => Some(Step::Decide(Decision::Checklist { items: turn.signals.checklist.clone() })),
            None => play(PLAYER_ONE, TurnKind::Breakdown, None),
        };
    }
    match last_of(TurnKind::Setup) {
        None if baseline.needs_setup => return play(PLAYER_ONE, TurnKind::Setup, None),
        Some(turn) if turn.number > own.test_command_set_at => {
            return Some(Step::Decide(Decision::TestCommand { proposed: turn.signals.test_command.clone() }));
        }
        _ => {}
    }

    let item = own.items.iter().position(|item| !item.closed).map(|index| index as u32);
    let rally: Vec<_> =
        concluded.iter().copied().filter(|turn| item.is_some() && turn.assignment.item == item).collect();
    let server = last_of(TurnKind::Green).map_or(PLAYER_ONE, |turn| &turn.assignment.player);
    if let Some(red) = rally.last().filter(|turn| turn.played_as() == TurnKind::Red) {
        let receiver = if red.assignment.player == PLAYER_ONE { PLAYER_TWO } else { PLAYER_ONE };
        return play(receiver, TurnKind::Green, item);
    }
    let just_went_green = rally.last().is_some_and(|turn| turn.kind() == TurnKind::Green);
    if own.refactor_requested || (work.refactor && just_went_green) {
        return play(server, TurnKind::Refactor, item.filter(|_| !rally.is_empty()));
    }
    let index = item?;
    if has_debts(state, &rally) {
        return play(server, TurnKind::Pin, item);
    }
    if needs_a_red(&rally) {
        return play(server, TurnKind::Red, item);
    }
    Some(Step::Record(RunEvent::ItemClosed { item: index, skipped: false }))
}

/// A match meets its task's terms at its end, since a red breaks types and a green may not tidy a test.
fn hold_to_task(state: &RunState, outcome: Outcome) -> Step {
    let Some(task) = state.spec.options.task.as_ref().filter(|_| outcome.is_success()) else {
        return Step::Finish(outcome);
    };
    let refused = |why: &str| Step::Finish(Outcome::new(RunResult::NotAccepted, why));
    if task.requires_new_test
        && !state.live_turns().any(|turn| turn.is_accepted() && turn.played_as() == TurnKind::Red)
    {
        return refused("The task requires a new test that fails on the code from before it, and none did.");
    }
    let Some(check) = &state.progress.pair.task_check else { return Step::CheckTask };
    let tries = state.live_turns().rev().take_while(|turn| turn.number > state.progress.tries_granted_at);
    let tries = tries.filter(|turn| turn.kind() == TurnKind::Refactor && turn.assignment.item.is_none());
    match () {
        () if check.holds => Step::Finish(outcome),
        () if tries.count() >= state.spec.rounds as usize => refused(&check.summary),
        () if state.progress.message_texts().contains(&check.text) => {
            Step::Record(RunEvent::RefactorRequested)
        }
        () => Step::Record(RunEvent::note(&check.text)),
    }
}

fn skip(state: &RunState, turn: &Turn) -> Option<Skip> {
    let item = turn.assignment.item?;
    // A red with no green would leave the branch failing.
    let red =
        state.live_turns().rfind(|turn| turn.is_accepted()).filter(|last| last.played_as() == TurnKind::Red);
    Some(match turn.kind() {
        TurnKind::Pin => Skip::Debts,
        _ => Skip::Item { item, from_turn: red.unwrap_or(turn).number },
    })
}

/// The same turn again, while it is neither over nor out of tries.
fn retry(state: &RunState) -> Option<Step> {
    let turn = state.live_turns().rfind(|turn| is_own(turn)).filter(|turn| !is_concluded(state, turn))?;
    let item = turn.assignment.item.and_then(|index| state.progress.pair.items.get(index as usize));
    if item.is_some_and(|item| item.closed)
        || (turn.kind() == TurnKind::Pin && turn.number <= state.progress.pair.debts_waived_at)
    {
        return None;
    }
    let same_turn = |earlier: &&Turn| {
        earlier.kind() == turn.kind()
            && earlier.assignment.item == turn.assignment.item
            && !is_concluded(state, earlier)
    };
    let used = charged_tries(state).take_while(same_turn).count() as u32;
    Some(if used < state.spec.rounds {
        Step::Play(Assignment { attempt: used + 1, ..turn.assignment.clone() })
    } else {
        Step::Decide(Decision::OutOfTries { turn: turn.number, skip: skip(state, turn) })
    })
}

fn is_concluded(state: &RunState, turn: &Turn) -> bool {
    let charged = turn.uncharged.is_none();
    match turn.kind() {
        TurnKind::Breakdown => charged && !turn.signals.checklist.is_empty(),
        // A refactor is optional: it may be declined, and is dropped when it never passes.
        TurnKind::Refactor
            if charged && (turn.changed_nothing() || turn.assignment.attempt >= state.spec.rounds) =>
        {
            true
        }
        _ => turn.is_accepted(),
    }
}

fn has_debts(state: &RunState, rally: &[&Turn]) -> bool {
    let latest = rally.iter().rfind(|turn| turn.is_accepted());
    latest.is_some_and(|turn| {
        turn.number > state.progress.pair.debts_waived_at
            && !turn.overruled
            && turn.call.iter().any(|call| !call.debts.is_empty())
    })
}

fn needs_a_red(rally: &[&Turn]) -> bool {
    let Some(last_red) = rally.iter().rposition(|turn| turn.kind() == TurnKind::Red) else { return true };
    let asks_for_more = |turn: &&Turn| {
        let looks_bent =
            turn.kind() == TurnKind::Green && turn.call.iter().any(|call| !call.doubts.is_empty());
        // Only the player who saw the code work can say that the item needs more.
        looks_bent || (turn.signals.unfinished && turn.played_as() != TurnKind::Red)
    };
    let reds = rally.iter().filter(|turn| turn.kind() == TurnKind::Red).count();
    reds < MOST_REDS_AN_ITEM && rally[last_red..].iter().any(asks_for_more)
}

fn outcome(state: &RunState) -> Outcome {
    let skipped = state.progress.pair.items.iter().filter(|item| item.skipped).count();
    let commits = count(state.live_turns().filter(|turn| turn.commit.is_some()).count(), "commit");
    let done = count(state.progress.pair.items.len() - skipped, "item");
    if skipped > 0 {
        return Outcome::new(RunResult::NotAccepted, format!("{done} done in {commits}; {skipped} skipped."))
            .next("Start a new run for what was skipped.");
    }
    let done = format!("{done} done in {commits}.");
    let unmended = named_and_failing(state);
    if !unmended.is_empty() {
        let message =
            format!("{done} The task names these, and they still fail: {}.", listed(unmended.iter()));
        return Outcome::new(RunResult::NotAccepted, message).next("Fix them with `umpire run`.");
    }
    let has_red = state.live_turns().any(|turn| turn.is_accepted() && turn.played_as() == TurnKind::Red);
    for_review(state, &done).unwrap_or_else(|| match has_red {
        true => Outcome::new(RunResult::Passed, done),
        false => {
            Outcome::new(RunResult::NotVerified, format!("{done} Not verified: no new test ever failed."))
        }
    })
}

fn named_and_failing(state: &RunState) -> Vec<String> {
    let (task, last) = (state.task_text(), state.live_turns().rfind(|turn| turn.is_accepted()));
    let failing = last.iter().flat_map(|turn| &turn.call).flat_map(|call| &call.failing);
    let is_pardoned = |test| state.live_turns().any(|turn| turn.pardoned.contains(test));
    failing.filter(|test| task_names(&task, test) && !is_pardoned(test)).cloned().collect()
}

/// The behaviour that a turn is about: the item, or for a further red on it, what its player named.
fn behaviour<'a>(state: &'a RunState, turn: &'a Turn) -> &'a str {
    let item = turn.assignment.item.and_then(|index| state.progress.pair.items.get(index as usize));
    let reds: Vec<_> = state
        .turns
        .iter()
        .filter(|red| red.kind() == TurnKind::Red && red.assignment.item == turn.assignment.item)
        .filter(|red| {
            red.number == turn.number || (red.number < turn.number && !red.rewound && red.is_accepted())
        })
        .collect();
    let named = reds.last().filter(|_| reds.len() > 1).and_then(|red| red.signals.behaviour.as_deref());
    named.or(item.map(|item| item.title.as_str())).unwrap_or(&state.title)
}

fn commit_subject(state: &RunState, turn: &Turn) -> String {
    let (player, behaviour) = (&turn.assignment.player, behaviour(state, turn));
    let subject = match turn.played_as() {
        TurnKind::Red => format!("{player}: Add failing test for {behaviour}"),
        TurnKind::Green => format!("{player}: Implement minimum code for {behaviour}"),
        TurnKind::Pin if turn.kind() == TurnKind::Pin => format!("{player}: Pin error paths of {behaviour}"),
        TurnKind::Pin => format!("{player}: Pin {behaviour}"),
        TurnKind::Setup => format!("{player}: Set up tests"),
        TurnKind::Refactor => match &turn.signals.refactor {
            Some(description) => format!("Refactor: {description}"),
            None => format!("Refactor: Tidy up after {behaviour}"),
        },
        _ => state.title.clone(),
    };
    one_line(&subject)
}

#[cfg(test)]
mod tests;
