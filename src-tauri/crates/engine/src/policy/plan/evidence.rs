//! What a task's run showed, from its journal alone.

use umpire_referee::CallRule;

use crate::model::{
    CriterionStanding, Outcome, RunResult, RunState, TaskEnd, TaskResult, Turn, TurnKind, Work,
};
use crate::text::{count, one_line};

const UNPROVED: &str = "changed, not verified";

impl TaskEnd {
    pub(crate) fn without_work(result: TaskResult, summary: &str) -> Self {
        let summary = one_line(&umpire_process::excerpt(summary, 1000));
        Self {
            result,
            summary,
            new_tests: Vec::new(),
            commit: None,
            usage: Default::default(),
            challenge_usage: None,
        }
    }
}

/// A task is done once its run has passed with a commit, whoever took the run there.
pub(crate) fn task_end(state: &RunState, outcome: &Outcome) -> TaskEnd {
    let own = state.live_turns().rev().find_map(|turn| Some(turn.commit.as_ref()?.id.clone()));
    // A squash replaces the run's own commits.
    let commit = own.map(|own| state.landed.clone().unwrap_or(own));
    let has_passed = outcome.is_success() || state.progress.has_passed;
    let end = match outcome.result {
        _ if has_passed && commit.is_some() => TaskEnd { commit, ..evidence(state) },
        _ if outcome.is_success() => TaskEnd::without_work(TaskResult::Failed, "It left nothing to commit."),
        RunResult::NeedsPerson | RunResult::Stopped => {
            TaskEnd::without_work(TaskResult::Parked, &outcome.message)
        }
        _ if super::ending::is_environments_fault(state, outcome) => {
            TaskEnd::without_work(TaskResult::Parked, &outcome.message)
        }
        _ => TaskEnd::without_work(TaskResult::Failed, &outcome.message),
    };
    TaskEnd { usage: state.usage(), challenge_usage: state.results.challenge_usage, ..end }
}

/// What the next try at the task should know of this one: the rules that it broke, and what it disputed.
pub(crate) fn lessons_for_a_retry(state: &RunState) -> Vec<String> {
    const MOST: usize = 5;
    let fouls =
        state.live_turns().filter(|turn| turn.kind() != TurnKind::Challenge).flat_map(|turn| &turn.call);
    let fouls = fouls.flat_map(|call| &call.fouls).map(|foul| format!("It broke a rule: {foul}"));
    let disputes = state.live_turns().filter_map(|turn| turn.signals.dispute.as_ref());
    let mut lessons = Vec::new();
    for lesson in
        disputes.rev().take(1).map(|words| format!("It disputed a test: {words}")).chain(fouls.rev())
    {
        let lesson = one_line(&umpire_process::excerpt(&lesson, 600));
        lessons.extend((!lessons.contains(&lesson) && lessons.len() < MOST).then_some(lesson));
    }
    lessons
}

/// Such as "3 criteria proved" and "1 covered already".
fn criteria_in_words(state: &RunState) -> Vec<String> {
    let (criteria, mut parts) = (&state.results.evidence.criteria, Vec::new());
    for (standing, words) in
        [(CriterionStanding::Proved, "proved"), (CriterionStanding::CoveredAlready, "covered already")]
    {
        match criteria.iter().filter(|criterion| criterion.standing == standing).count() {
            0 => {}
            number if !parts.is_empty() => parts.push(format!("{number} {words}")),
            1 => parts.push(format!("1 criterion {words}")),
            number => parts.push(format!("{number} criteria {words}")),
        }
    }
    parts
}

fn evidence(state: &RunState) -> TaskEnd {
    // A merge brings other tasks' tests.
    let own = |turn: &&Turn| turn.commit.is_some() && turn.kind() != TurnKind::Merge;
    let calls: Vec<_> = state.live_turns().filter(own).filter_map(|turn| turn.call.as_ref()).collect();
    let mut new_tests: Vec<_> = calls.iter().flat_map(|call| call.new_tests.clone()).collect();
    new_tests.sort();
    new_tests.dedup();

    let baseline = state.progress.baseline.clone().unwrap_or_default();
    let last = calls.last();
    let mended =
        baseline.failing.iter().filter(|test| last.is_some_and(|call| !call.failing.contains(test))).count();
    let verify = state.spec.options.task.as_ref().and_then(|terms| terms.verify.as_ref());
    let went_green = !baseline.passed
        && mended == 0
        && new_tests.is_empty()
        && last.is_some_and(|call| call.exit_code == Some(0));
    let parts = [
        (!new_tests.is_empty()).then(|| count(new_tests.len(), "new test")),
        (mended > 0).then(|| format!("{} fixed", count(mended, "test"))),
        verify
            .or(state.spec.test_command.as_ref().filter(|_| went_green))
            .map(|command| format!("{command} passes")),
    ];
    let of_criteria = criteria_in_words(state);
    let parts = if of_criteria.is_empty() { parts.into_iter().flatten().collect() } else { of_criteria };
    let is_all_pins = matches!(state.spec.work, Work::Pair(_))
        && !state.live_turns().any(|turn| turn.is_accepted() && turn.played_as() == TurnKind::Red);
    let reason = match &state.results.reviews[..] {
        _ if state.live_turns().any(|turn| turn.overruled) => Some("overruled, not verified".into()),
        [] => is_all_pins.then(|| UNPROVED.into()),
        [first, more @ ..] => {
            let more = (!more.is_empty()).then(|| format!(" (and {} more)", more.len()));
            let words = match first.rule {
                CallRule::NoEvidence => UNPROVED,
                CallRule::UnprovedCriterion => first.message.lines().next().unwrap_or_default(),
                _ => &first.message,
            };
            Some(words.trim_end_matches('.').to_owned() + &more.unwrap_or_default())
        }
    };
    let (result, summary) = match reason {
        Some(reason) => (TaskResult::Review, format!("for review: {reason}")),
        None if parts.is_empty() => (TaskResult::Verified, "a changed test shows it".into()),
        None => (TaskResult::Verified, parts.join(", ")),
    };
    TaskEnd { new_tests, ..TaskEnd::without_work(result, &summary) }
}
