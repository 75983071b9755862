//! What a run's turns add up to: the failures that it tolerates, and what it leaves for review.

use umpire_referee::{CallRule, Finding, Verdict, task_names};

use super::count;
use crate::model::{Outcome, RunResult, RunState, Turn, TurnKind, Work};

/// A failure that the task names is never tolerated. A match may reach it late, and answers for it at its end.
pub(crate) fn known_failures(state: &RunState) -> Vec<String> {
    let mut known = state.accepted_failures.clone();
    if !known.is_empty() && !matches!(state.spec.work, Work::Pair(_)) {
        let task = state.task_text();
        known.retain(|test| !task_names(&task, test));
    }
    for test in state.live_turns().flat_map(|turn| &turn.pardoned) {
        known.extend((!known.contains(test)).then(|| test.clone()));
    }
    known
}

pub(crate) fn reviews(state: &RunState) -> Vec<Finding> {
    let mut reviews: Vec<Finding> = Vec::new();
    for turn in state.live_turns().filter(|turn| turn.is_accepted() && !turn.kind().is_workers()) {
        let call = turn.call.iter().filter(|call| call.verdict() == Verdict::Review);
        let mut reasons: Vec<_> = call.flat_map(|call| call.warnings.clone()).collect();
        // A player's merge is judged against the other side, and so meets the run's own reasons again.
        if turn.kind() == TurnKind::Merge {
            reasons.retain(|new| {
                !reviews
                    .iter()
                    .any(|old| (old.rule, &old.file, &old.test) == (new.rule, &new.file, &new.test))
            });
        }
        reviews.extend(reasons);
    }
    for (index, item) in (0..).zip(&state.items).filter(|(_, item)| item.closed && !item.skipped) {
        let last = rally(state, index).rfind(|turn| turn.kind() != TurnKind::Refactor);
        let unfinished = last.filter(|turn| turn.signals.unfinished && !turn.overruled).map(|_| {
            Finding::new(
                CallRule::Unfinished,
                format!("The player says that this is unfinished: {}", item.title),
            )
        });
        for finding in open_doubts(state, index).iter().cloned().chain(unfinished) {
            reviews.extend((!reviews.contains(&finding)).then_some(finding));
        }
    }
    reviews
}

fn rally(state: &RunState, item: u32) -> impl DoubleEndedIterator<Item = &Turn> {
    state.live_turns().filter(move |turn| turn.assignment.item == Some(item) && turn.is_accepted())
}

/// The doubts of an item's last green. A red that fails answers them, since another green follows it.
pub(crate) fn open_doubts(state: &RunState, item: u32) -> &[Finding] {
    let green =
        rally(state, item).rfind(|turn| turn.kind() == TurnKind::Green).filter(|turn| !turn.overruled);
    green.and_then(|turn| turn.call.as_ref()).map_or(&[], |call| &call.doubts)
}

/// The end of a run whose work stands, if that is for review. `done` says how far it came.
pub(super) fn for_review(state: &RunState, done: &str) -> Option<Outcome> {
    const LISTED: usize = 10;
    let in_list = |finding: &Finding| {
        Finding { message: finding.message.replace('\n', "\n    "), ..finding.clone() }.to_string()
    };
    let reasons: String =
        state.reviews.iter().take(LISTED).map(|finding| format!("\n- {}", in_list(finding))).collect();
    let message = format!("{done} For review, with {}:{reasons}", count(state.reviews.len(), "reason"));
    (!state.reviews.is_empty()).then(|| Outcome::new(RunResult::Review, message))
}
