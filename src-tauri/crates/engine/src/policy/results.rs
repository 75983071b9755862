//! What a run's turns add up to: the failures that it tolerates, and what it leaves for review.

use umpire_agents::TurnUsage;
use umpire_referee::{CallRule, Finding, Verdict, task_names};

use super::{charged_tries, evidence};
use crate::model::{Keeping, Outcome, Results, RunResult, RunState, Turn, TurnKind, Work};
use crate::text::count;

pub(crate) fn of(state: &RunState) -> Results {
    Results {
        known_failures: known_failures(state),
        reviews: reviews(state),
        evidence: evidence::of(state),
        stuck: is_stuck(state),
        challenge_usage: challenge_usage(state),
    }
}

/// Whether the last three tries left the same tree and were refused for the same reasons.
pub(super) fn is_stuck(state: &RunState) -> bool {
    fn failure(turn: &Turn) -> Option<impl PartialEq> {
        let call = turn.call.as_ref().filter(|_| !turn.is_accepted())?;
        Some((turn.kind(), &turn.after, call.verdict(), &call.failing))
    }
    let tries = charged_tries(state).filter(|turn| !turn.handed_off && !turn.kind().is_workers());
    let tries: Vec<_> = tries.take(3).map(failure).collect();
    tries.len() == 3 && tries.iter().all(|failure| failure.is_some() && *failure == tries[0])
}

/// A turn that was rewound has been paid for all the same.
fn challenge_usage(state: &RunState) -> Option<TurnUsage> {
    let own = state.turns.iter().filter(|turn| turn.kind() == TurnKind::Challenge);
    let tasks = state.plan.tasks.iter().map(|attempt| attempt.end.as_ref()?.challenge_usage);
    let attempts = state.race.ranking.iter().map(|measure| measure.challenge_usage);
    own.map(|turn| Some(turn.usage.unwrap_or_default()))
        .chain(tasks)
        .chain(attempts)
        .fold(None, TurnUsage::sum)
}

/// A failure that the task names is never tolerated. A match may reach it late, and answers for it at its end.
fn known_failures(state: &RunState) -> Vec<String> {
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

fn reviews(state: &RunState) -> Vec<Finding> {
    let (mut reviews, mut final_ones): (Vec<Finding>, _) = (Vec::new(), 0);
    let last_held = evidence::last_held_to_criteria(state).map(|turn| turn.number);
    for turn in state.live_turns().filter(|turn| turn.is_accepted() && !turn.kind().is_workers()) {
        let call = turn.call.iter().filter(|call| call.verdict() == Verdict::Review);
        let mut reasons: Vec<_> = call.flat_map(|call| call.warnings.clone()).collect();
        // A follow-up is held to all the criteria again.
        reasons.retain(|reason| reason.rule != CallRule::UnprovedCriterion || last_held == Some(turn.number));
        // A player's merge is judged against the other side, and so meets the run's own reasons again.
        if turn.kind() == TurnKind::Merge {
            reasons.retain(|new| {
                !reviews
                    .iter()
                    .any(|old| (old.rule, &old.file, &old.test) == (new.rule, &new.file, &new.test))
            });
        }
        // It calls the provisional turns again, as one.
        if turn.kind() == TurnKind::Conclusion {
            reviews.truncate(final_ones);
        }
        reviews.extend(reasons);
        if turn.keeping == Some(Keeping::Final) {
            final_ones = reviews.len();
        }
    }
    for (index, item) in
        (0..).zip(&*state.progress.pair.items).filter(|(_, item)| item.closed && !item.skipped)
    {
        let last = rally(state, index).rfind(|turn| turn.kind() != TurnKind::Refactor);
        let unfinished = last.filter(|turn| turn.signals.unfinished && !turn.overruled).map(|_| {
            Finding::new(
                CallRule::Unfinished,
                format!("The agent says that this is unfinished: {}", item.title),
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
pub(super) fn open_doubts(state: &RunState, item: u32) -> &[Finding] {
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
    let reasons: String = state
        .results
        .reviews
        .iter()
        .take(LISTED)
        .map(|finding| format!("\n- {}", in_list(finding)))
        .collect();
    // A user who lands the work has answered its reasons, unless a merge has brought new ones.
    let is_answered = state.progress.merge.is_landing_confirmed
        && state.turns.iter().all(|turn| turn.kind() != TurnKind::Merge);
    let message = if is_answered {
        done.to_owned()
    } else {
        format!("{done} For review, with {}:{reasons}", count(state.results.reviews.len(), "reason"))
    };
    (!state.results.reviews.is_empty()).then(|| Outcome::new(RunResult::Review, message))
}
