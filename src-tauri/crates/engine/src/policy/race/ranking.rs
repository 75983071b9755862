//! Puts the attempts of a race in order, and says why the first won.

use std::cmp::Ordering;

use crate::model::{Measure, RaceState, RunResult};
use crate::text::count;

/// Whether one attempt is the better by some measure, and the words for that.
struct Criterion {
    /// `Less` for the better.
    compare: fn(&Measure, &Measure) -> Ordering,
    /// Of the winner, and then of the next.
    words: fn(&Measure, &Measure, &str) -> String,
}

/// The first by which two attempts differ decides. Shares count, and not numbers: else an attempt would gain by
/// writing few tests, or much code.
const CRITERIA: [Criterion; 5] = [
    Criterion {
        compare: |one, other| call_rank(one.result).cmp(&call_rank(other.result)),
        words: |one, other, rival| {
            format!("{}, where {rival} {}", call_words(one.result), call_words(other.result))
        },
    },
    Criterion {
        compare: |one, other| by_share(one.rivals_tests(), other.rivals_tests()),
        words: |one, other, rival| {
            let ((passed, of), (others, out_of)) = (one.rivals_tests(), other.rivals_tests());
            match of {
                0 => format!("fails none of its rivals' tests, where {rival} passes {others} of {out_of}"),
                _ => format!(
                    "passes {passed} of {of} of its rivals' tests, where {rival} passes {others} of {out_of}"
                ),
            }
        },
    },
    Criterion {
        compare: |one, other| by_share(mutants(one), mutants(other)),
        words: |one, other, rival| {
            let ((killed, of), (others, out_of)) = (mutants(one), mutants(other));
            match of {
                0 => format!("leaves no mutant alive, where {rival} kills {others} of {out_of}"),
                _ => format!(
                    "kills {killed} of {}, where {rival} kills {others} of {out_of}",
                    count(of, "mutant")
                ),
            }
        },
    },
    Criterion {
        compare: |one, other| one.lines.cmp(&other.lines),
        words: |one, other, rival| {
            format!(
                "changes {} outside the tests, where {rival} changes {}",
                count(one.lines as usize, "line"),
                other.lines
            )
        },
    },
    Criterion {
        compare: |one, other| cost(one).total_cmp(&cost(other)),
        words: |one, other, rival| match reported_cost(other) {
            Some(others) => format!("cost ${:.2}, where {rival} cost ${others:.2}", cost(one)),
            None => format!("cost ${:.2}, where {rival} reports no cost", cost(one)),
        },
    },
];

/// Equals stay in the order of their agents.
pub(super) fn ranked(mut measures: Vec<Measure>) -> Vec<Measure> {
    measures.sort_by(|one, other| {
        deciding(one, other).map_or(Ordering::Equal, |criterion| (criterion.compare)(one, other))
    });
    measures
}

/// `None` where no attempt's work stands.
pub(super) fn why(race: &RaceState) -> Option<String> {
    let [first, second, ..] = &race.ranking[..] else { return None };
    let (winner, rival) = (race.name_of(&first.run), race.name_of(&second.run));
    first.result.is_success().then(|| match deciding(first, second) {
        Some(criterion) => format!("{winner} won: it {}.", (criterion.words)(first, second, rival)),
        None => format!("{winner} won as the first of equals: no measure tells it from {rival}."),
    })
}

fn deciding(one: &Measure, other: &Measure) -> Option<&'static Criterion> {
    CRITERIA.iter().find(|criterion| (criterion.compare)(one, other).is_ne())
}

fn call_rank(result: RunResult) -> u8 {
    match result {
        RunResult::Passed => 0,
        // A person has to look at both.
        RunResult::Review | RunResult::NotVerified => 1,
        RunResult::NotAccepted => 2,
        RunResult::NeedsPerson | RunResult::Stopped | RunResult::Failed => 3,
    }
}

fn call_words(result: RunResult) -> &'static str {
    match result {
        RunResult::Passed => "is accepted",
        RunResult::Review => "is for review",
        RunResult::NotVerified => "is not verified",
        RunResult::NotAccepted => "is not accepted",
        RunResult::NeedsPerson | RunResult::Stopped | RunResult::Failed => "did not finish",
    }
}

fn mutants(measure: &Measure) -> (usize, usize) {
    (measure.mutants_killed as usize, (measure.mutants_killed + measure.mutants_alive) as usize)
}

/// Nothing out of nothing counts as all.
fn by_share(one: (usize, usize), other: (usize, usize)) -> Ordering {
    let whole = |(part, of)| if of == 0 { (1, 1) } else { (part, of) };
    let ((part, of), (others, out_of)) = (whole(one), whole(other));
    (others * of).cmp(&(part * out_of))
}

fn cost(measure: &Measure) -> f64 {
    reported_cost(measure).unwrap_or(f64::INFINITY)
}

/// `None` too if only its challenger reports one.
fn reported_cost(measure: &Measure) -> Option<f64> {
    crate::model::own_cost(measure.usage, measure.challenge_usage)
}
