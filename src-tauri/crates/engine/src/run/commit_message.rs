//! The messages of a run's commits, whose trailers record how each was called.

use umpire_git::Commit;
use umpire_referee::Phase;

use super::recovery::is_of_run;
use crate::model::{RunState, Turn, Work};
use crate::policy::commit_subject;
use crate::text::one_line;

pub(super) fn of_turn(state: &RunState, turn: &Turn, is_accepted: bool) -> String {
    let phase = turn.played_as().phase().unwrap_or(Phase::Repair);
    let terms = state.spec.options.task.as_ref();
    let call = match &turn.call {
        _ if !is_accepted => "overruled",
        // A task that stands alone may leave a suite that never passed as it was.
        Some(call)
            if phase == Phase::Repair
                && call.exit_code != Some(0)
                && call.failing.is_empty()
                && call.flaky.is_empty()
                && terms.is_some() =>
        {
            "not-verified"
        }
        Some(_) if state.spec.test_command.is_some() || phase == Phase::Setup => "accepted",
        _ => "not-verified",
    };
    let number = turn.number.to_string();
    let own = [
        (
            "Umpire-Phase",
            if terms.is_some_and(|terms| terms.runner_upgrade) { "upgrade" } else { phase.name() },
        ),
        ("Umpire-Agent", &turn.agent),
        ("Umpire-Call", call),
        ("Umpire-Run", &state.id),
        ("Umpire-Turn", &number),
    ];
    let known = state.known_failures.iter().map(|test| ("Umpire-Known-Failure", test.as_str()));
    let changed = state.changes_tests.iter().filter(|_| matches!(phase, Phase::Red | Phase::Repair));
    let any_test =
        matches!(&state.spec.work, Work::Repair(repair) if repair.allow_test_changes).then_some("*");
    let changed = changed.map(String::as_str).chain(any_test).map(|test| ("Umpire-Changed-Test", test));
    let task = terms.map(|terms| ("Umpire-Task", terms.id.as_str()));
    with_trailers(&commit_subject(state, turn), own.into_iter().chain(task).chain(known).chain(changed))
}

/// For the one commit that stands for these.
pub(super) fn of_squash(state: &RunState, commits: &[Commit]) -> String {
    let played: Vec<_> =
        commits.iter().filter(|commit| is_of_run(commit, &state.id) && commit.parents.len() == 1).collect();
    let text = match played.as_slice() {
        [only] => only.subject.clone(),
        all => all.iter().fold(format!("{}\n", state.title), |text, commit| text + "\n- " + &commit.subject),
    };
    // The weakest call stands for the whole.
    let called =
        |call: &str| commits.iter().any(|commit| commit.trailer("Umpire-Call").any(|value| value == call));
    let call = ["overruled", "not-verified"].into_iter().find(|call| called(call)).unwrap_or("accepted");
    let is_upgrade = state.spec.options.task.as_ref().is_some_and(|terms| terms.runner_upgrade);
    let phase = if is_upgrade { "upgrade" } else { "repair" };
    let mut trailers = vec![("Umpire-Phase", phase), ("Umpire-Call", call)];
    for (name, value) in played.iter().flat_map(|commit| &commit.trailers) {
        let trailer = (name.as_str(), value.as_str());
        if !matches!(trailer.0, "Umpire-Phase" | "Umpire-Call" | "Umpire-Turn")
            && !trailers.contains(&trailer)
        {
            trailers.push(trailer);
        }
    }
    with_trailers(text.trim_end(), trailers)
}

fn with_trailers<'a>(text: &str, trailers: impl IntoIterator<Item = (&'a str, &'a str)>) -> String {
    let line = |(name, value): (&str, &str)| format!("{name}: {}\n", one_line(value));
    format!("{text}\n\n{}", trailers.into_iter().map(line).collect::<String>())
}
