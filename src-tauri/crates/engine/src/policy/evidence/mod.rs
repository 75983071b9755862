//! What a run's standing turns have shown, and what its players claim of the task's criteria.

use std::collections::{HashMap, HashSet};

use umpire_referee::{Call, Criteria, Said, SuiteState};

use super::{Observed, challenge};
use crate::model::{
    Criterion, Evidence, Keeping, NewDependency, Proof, ProofKind, RunState, Turn, TurnKind, Work,
};

/// Each of the task's criteria, with the last word on it.
pub(super) fn claims(state: &RunState) -> Vec<(&str, Said<'_>)> {
    let task = state.spec.options.task.iter().filter(|_| matches!(state.spec.work, Work::Repair(_)));
    let mut all: Vec<_> = task.flat_map(|task| &task.criteria).map(|text| (&**text, Said::Nothing)).collect();
    let coders = state.live_turns().filter(|turn| turn.kind() != TurnKind::Challenge);
    for claim in coders.flat_map(|turn| &turn.signals.claims) {
        if let Some((_, said)) = (claim.criterion as usize).checked_sub(1).and_then(|at| all.get_mut(at)) {
            *said = match () {
                () if claim.is_untestable => Said::Untestable(&claim.words),
                () if claim.words.is_empty() => Said::Nothing,
                () => Said::Proves(&claim.words),
            };
        }
    }
    all
}

/// The words in which tests are named, for the referee to look up.
pub(super) fn named_tests(state: &RunState) -> Vec<String> {
    let words = |(_, said)| if let Said::Proves(words) = said { Some(words.to_owned()) } else { None };
    let mut named: Vec<_> = claims(state).into_iter().filter_map(words).collect();
    named.sort();
    named.dedup();
    named
}

pub(super) fn hold_to_criteria(state: &RunState, turn: &Turn, call: Call, observed: &Observed) -> Call {
    let Some(task) = &state.spec.options.task else { return call };
    let is_earlier = |earlier: &&Turn| {
        earlier.number < turn.number
            && (turn.kind() != TurnKind::Conclusion || earlier.keeping == Some(Keeping::Final))
    };
    let earlier: Vec<_> =
        calls(standing(state).into_iter().filter(is_earlier)).flat_map(Call::proofs).collect();
    let verify = task.verify.as_ref().map(|command| {
        let suite_failed = state.progress.baseline.as_ref().is_some_and(|baseline| !baseline.passed)
            && observed.suite_before != SuiteState::NoTests
            || !call.proved_by.is_empty();
        let is_suite = Some(command) == state.spec.test_command.as_ref();
        (
            &**command,
            if is_suite { suite_failed && call.exit_code == Some(0) } else { observed.verify_failed_before },
        )
    });
    Criteria { all: claims(state), verify, earlier: &earlier, is_docs: task.is_docs }.judge(call)
}

/// The last standing turn that was held to the task's criteria.
pub(super) fn last_held_to_criteria(state: &RunState) -> Option<&Turn> {
    let has_criteria =
        |turn: &&Turn| turn.call.as_ref().is_some_and(|call| !call.evidence.criteria.is_empty());
    standing(state).into_iter().rfind(has_criteria)
}

/// The turns whose own work stands. A conclusion takes the place of those that it calls again, and a merge
/// brings other runs' work.
fn standing(state: &RunState) -> Vec<&Turn> {
    let (mut turns, mut final_ones) = (Vec::new(), 0);
    for turn in state.live_turns().filter(|turn| turn.is_accepted() && !turn.kind().is_workers()) {
        if turn.kind() == TurnKind::Conclusion {
            turns.truncate(final_ones);
        }
        turns.extend((!matches!(turn.kind(), TurnKind::Merge | TurnKind::Challenge)).then_some(turn));
        if turn.keeping == Some(Keeping::Final) {
            final_ones = turns.len();
        }
    }
    turns
}

fn calls<'a>(turns: impl IntoIterator<Item = &'a Turn>) -> impl Iterator<Item = &'a Call> {
    turns.into_iter().filter_map(|turn| turn.call.as_ref())
}

pub(super) fn of(state: &RunState) -> Evidence {
    let turns = standing(state);
    let mut criteria =
        match (&state.spec.work, last_held_to_criteria(state).and_then(|turn| turn.call.as_ref())) {
            (Work::Pair(_), _) => items(state, &turns),
            (_, Some(call)) => call.evidence.criteria.clone(),
            _ => claims(state).into_iter().map(|(text, _)| Criterion::new(text, Vec::new())).collect(),
        };
    let claimed: HashSet<_> =
        criteria.iter().flat_map(|own| &own.proofs).map(|proof| proof.test.clone()).collect();
    let mut tests = proofs(turns.iter().copied());
    tests.retain(|proof| !claimed.contains(&proof.test));
    let challengers = challenge::its_tests(state);
    let all = criteria.iter_mut().flat_map(|criterion| &mut criterion.proofs).chain(&mut tests);
    all.filter(|proof| challengers.contains(&proof.test))
        .for_each(|proof| proof.kind = ProofKind::Challengers);
    let mutants = || calls(turns.iter().copied()).map(|call| &call.mutants);
    Evidence {
        criteria,
        tests,
        mutants_killed: mutants().map(|mutants| mutants.killed).sum(),
        mutants_alive: mutants().flat_map(|mutants| mutants.alive.clone()).collect(),
        challenge: challenge::in_words(state),
        dependencies: dependencies(state, &turns),
    }
}

/// Each test once, with its latest assertions. One that has ever failed before stays so.
fn proofs<'a>(turns: impl IntoIterator<Item = &'a Turn>) -> Vec<Proof> {
    let (mut all, mut places) = (Vec::<Proof>::new(), HashMap::new());
    for proof in calls(turns).flat_map(Call::proofs) {
        let place = *places.entry(proof.test.clone()).or_insert(all.len());
        match all.get_mut(place) {
            Some(known) if known.kind == ProofKind::FailedBefore => known.assertions = proof.assertions,
            Some(known) => *known = proof,
            None => all.push(proof),
        }
    }
    all
}

/// A red is a proof once its green has mended it, and a pin covers what worked already.
fn items(state: &RunState, turns: &[&Turn]) -> Vec<Criterion> {
    let mut rallies = HashMap::<_, Vec<_>>::new();
    turns.iter().for_each(|turn| rallies.entry(turn.assignment.item).or_default().push(*turn));
    let items = (0..).zip(&*state.progress.pair.items);
    items
        .map(|(at, item)| Criterion::new(&item.title, proofs(rallies.remove(&Some(at)).unwrap_or_default())))
        .collect()
}

fn dependencies(state: &RunState, turns: &[&Turn]) -> Vec<NewDependency> {
    let is_same =
        |one: &NewDependency, other: &NewDependency| (&one.name, &one.file) == (&other.name, &other.file);
    let mut all = Vec::new();
    for evidence in calls(turns.iter().copied()).map(|call| &call.evidence) {
        all.retain(|old| !evidence.dropped.iter().chain(&evidence.dependencies).any(|new| is_same(old, new)));
        all.extend(evidence.dependencies.iter().cloned());
    }
    for package in &mut all {
        let said = state.live_turns().flat_map(|turn| &turn.signals.dependencies);
        // The line about one package may name another that needs it.
        let own = said.clone().filter(|words| words.trim_start_matches('`').starts_with(&package.name));
        package.reason = said.chain(own).rev().find_map(|words| package.reason_in(words));
    }
    all
}

#[cfg(test)]
mod tests;
