//! What a task's run showed, from its journal alone.

use umpire_referee::CallRule;

use crate::model::{Outcome, RunResult, RunState, TaskEnd, TaskResult, Turn, TurnKind, Work};
use crate::policy::count;
use crate::text::one_line;

const UNPROVED: &str = "changed, not verified";

impl TaskEnd {
    pub(super) fn without_work(result: TaskResult, summary: &str) -> Self {
        let summary = one_line(&umpire_process::excerpt(summary, 1000));
        Self { result, summary, new_tests: Vec::new(), commit: None, usage: Default::default() }
    }
}

pub(super) fn task_end(state: &RunState, outcome: &Outcome) -> TaskEnd {
    let commit = state.live_turns().rev().find_map(|turn| Some(turn.commit.as_ref()?.id.clone()));
    let end = match outcome.result {
        _ if outcome.is_success() && commit.is_some() => TaskEnd { commit, ..evidence(state) },
        _ if outcome.is_success() => TaskEnd::without_work(TaskResult::Failed, "It left nothing to commit."),
        RunResult::NeedsPerson | RunResult::Stopped => {
            TaskEnd::without_work(TaskResult::Parked, &outcome.message)
        }
        _ => TaskEnd::without_work(TaskResult::Failed, &outcome.message),
    };
    TaskEnd { usage: state.usage(), ..end }
}

fn evidence(state: &RunState) -> TaskEnd {
    // A merge brings other tasks' tests.
    let own = |turn: &&Turn| turn.commit.is_some() && turn.kind() != TurnKind::Merge;
    let calls: Vec<_> = state.live_turns().filter(own).filter_map(|turn| turn.call.as_ref()).collect();
    let mut new_tests: Vec<_> = calls.iter().flat_map(|call| call.new_tests.clone()).collect();
    new_tests.sort();
    new_tests.dedup();

    let baseline = state.baseline.clone().unwrap_or_default();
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
        (mended > 0).then(|| format!("{} mended", count(mended, "test"))),
        verify
            .or(state.spec.test_command.as_ref().filter(|_| went_green))
            .map(|command| format!("{command} passes")),
    ];
    let parts: Vec<_> = parts.into_iter().flatten().collect();
    let is_all_pins = matches!(state.spec.work, Work::Pair(_))
        && !state.live_turns().any(|turn| turn.is_accepted() && turn.played_as() == TurnKind::Red);
    let reason = match &state.reviews[..] {
        _ if state.live_turns().any(|turn| turn.overruled) => Some("overruled, not verified".into()),
        [] => is_all_pins.then(|| UNPROVED.into()),
        [first, more @ ..] => {
            let more = (!more.is_empty()).then(|| format!(" (and {} more)", more.len()));
            let words = if first.rule == CallRule::NoEvidence { UNPROVED } else { &first.message };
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
