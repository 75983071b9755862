//! Ping-pong: one player writes a red, the other makes it green and writes the next red.

use umpire_referee::task_names;

use super::results::for_review;
use super::{Decision, Step, charged_tries, count};
use crate::model::{Assignment, Outcome, PairWork, RunEvent, RunResult, RunState, Turn, TurnKind};
use crate::narrator::listed;

pub(crate) const PLAYER_ONE: &str = "Player One";
pub(crate) const PLAYER_TWO: &str = "Player Two";
/// A player that always says "unfinished" must not play all night on one item.
const MOST_REDS_AN_ITEM: usize = 12;

pub(super) fn next_step(state: &RunState, work: &PairWork) -> Step {
    let baseline = state.baseline.clone().unwrap_or_default();
    if baseline.failing.iter().any(|test| !state.known_failures.contains(test)) {
        return Step::Decide(Decision::KnownFailures);
    }
    if let Some(retry) = retry(state) {
        return retry;
    }
    let concluded: Vec<_> = state.live_turns().filter(|turn| is_concluded(state, turn)).collect();
    let last_of = |kind| concluded.iter().copied().rfind(|turn| turn.played_as() == kind);
    let play =
        |player: &str, kind, item| Step::Play(Assignment { player: player.into(), kind, item, attempt: 1 });

    if state.items.is_empty() {
        return match last_of(TurnKind::Breakdown) {
            Some(turn) => Step::Decide(Decision::Checklist { items: turn.signals.checklist.clone() }),
            None => play(PLAYER_ONE, TurnKind::Breakdown, None),
        };
    }
    match last_of(TurnKind::Setup) {
        None if baseline.needs_setup => return play(PLAYER_ONE, TurnKind::Setup, None),
        Some(turn) if turn.number > state.test_command_set_at => {
            return Step::Decide(Decision::TestCommand { proposed: turn.signals.test_command.clone() });
        }
        _ => {}
    }

    let item = state.items.iter().position(|item| !item.closed).map(|index| index as u32);
    let rally: Vec<_> =
        concluded.iter().copied().filter(|turn| item.is_some() && turn.assignment.item == item).collect();
    let server = last_of(TurnKind::Green).map_or(PLAYER_ONE, |turn| &turn.assignment.player);
    if let Some(red) = rally.last().filter(|turn| turn.played_as() == TurnKind::Red) {
        let receiver = if red.assignment.player == PLAYER_ONE { PLAYER_TWO } else { PLAYER_ONE };
        return play(receiver, TurnKind::Green, item);
    }
    let just_went_green = rally.last().is_some_and(|turn| turn.kind() == TurnKind::Green);
    if state.refactor_requested || (work.refactor && just_went_green) {
        return play(server, TurnKind::Refactor, item.filter(|_| !rally.is_empty()));
    }
    let Some(index) = item else { return Step::Finish(outcome(state)) };
    if has_debts(state, &rally) {
        return play(server, TurnKind::Pin, item);
    }
    if needs_a_red(&rally) {
        return play(server, TurnKind::Red, item);
    }
    Step::Record(RunEvent::ItemClosed { item: index, skipped: false })
}

/// The same turn again, while it is neither over nor out of tries.
fn retry(state: &RunState) -> Option<Step> {
    let turn = state
        .live_turns()
        .rfind(|turn| turn.kind() != TurnKind::Merge)
        .filter(|turn| !is_concluded(state, turn))?;
    let item = turn.assignment.item.and_then(|index| state.items.get(index as usize));
    if item.is_some_and(|item| item.closed)
        || (turn.kind() == TurnKind::Pin && turn.number <= state.debts_waived_at)
    {
        return None;
    }
    let same_turn = |earlier: &&Turn| earlier.kind() == turn.kind() && !is_concluded(state, earlier);
    let used = charged_tries(state).take_while(same_turn).count() as u32;
    Some(if used < state.spec.rounds {
        Step::Play(Assignment { attempt: used + 1, ..turn.assignment.clone() })
    } else {
        Step::Decide(Decision::OutOfTries { turn: turn.number })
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
        turn.number > state.debts_waived_at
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
    let skipped = state.items.iter().filter(|item| item.skipped).count();
    let commits = count(state.live_turns().filter(|turn| turn.commit.is_some()).count(), "commit");
    let done = count(state.items.len() - skipped, "item");
    if skipped > 0 {
        return Outcome::new(RunResult::NotAccepted, format!("{done} done in {commits}; {skipped} skipped."))
            .next("Start a new match for what was skipped.");
    }
    let done = format!("{done} done in {commits}.");
    let unmended = named_and_failing(state);
    if !unmended.is_empty() {
        let message =
            format!("{done} The task names these, and they still fail: {}.", listed(unmended.iter()));
        return Outcome::new(RunResult::NotAccepted, message).next("Mend them with `umpire run`.");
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
pub(crate) fn behaviour<'a>(state: &'a RunState, turn: &'a Turn) -> &'a str {
    let item = turn.assignment.item.and_then(|index| state.items.get(index as usize));
    let reds: Vec<_> = state
        .live_turns()
        .filter(|red| red.kind() == TurnKind::Red && red.assignment.item == turn.assignment.item)
        .filter(|red| red.number == turn.number || (red.number < turn.number && red.is_accepted()))
        .collect();
    let named = reds.last().filter(|_| reds.len() > 1).and_then(|red| red.signals.behaviour.as_deref());
    named.or(item.map(|item| item.title.as_str())).unwrap_or(&state.title)
}

pub(crate) fn commit_subject(state: &RunState, turn: &Turn) -> String {
    let (player, behaviour) = (&turn.assignment.player, behaviour(state, turn));
    let subject = match turn.played_as() {
        TurnKind::Red => format!("{player}: Add failing test for {behaviour}"),
        TurnKind::Green => format!("{player}: Implement minimum code for {behaviour}"),
        TurnKind::Pin if turn.kind() == TurnKind::Pin => format!("{player}: Pin error paths of {behaviour}"),
        TurnKind::Pin => format!("{player}: Pin {behaviour}"),
        TurnKind::Strengthen => format!("Strengthen the tests of: {}", state.title),
        TurnKind::Setup => format!("{player}: Set up tests"),
        TurnKind::Refactor => match &turn.signals.refactor {
            Some(description) => format!("Refactor: {description}"),
            None => format!("Refactor: Tidy up after {behaviour}"),
        },
        TurnKind::Merge => format!("Merge {}", state.merging.as_ref().map_or("", |merging| &merging.branch)),
        _ => state.follow_ups.last().map_or_else(|| state.title.clone(), |text| crate::text::title(text)),
    };
    crate::text::one_line(&subject)
}
