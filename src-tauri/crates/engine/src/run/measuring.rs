//! Measures child runs that did the same task, also by running each one's new tests on the others' code.

use futures::future::try_join_all;
use umpire_git::LineKind;
use umpire_referee::{Allowances, Call, Mutants, Phase, Referee, Rival, TreeFacts, TurnToCall};

use crate::context::{RunContext, RunFiles};
use crate::error::{Error, ErrorCode, Result};
use crate::model::{CrossTest, Measure, RunResult, RunState};
use crate::sites::Job;
use crate::workspace::Workspace;

struct Attempt {
    state: RunState,
    /// Of its last tree, if its work stands and it still has its worktree.
    facts: Option<TreeFacts>,
    new_tests: Vec<String>,
}

pub(super) async fn measure(
    parent: &RunContext,
    workspace: &Workspace,
    runs: &[String],
) -> Result<Vec<Measure>> {
    let attempts = try_join_all(runs.iter().map(|run| read(parent, run))).await?;
    if attempts.iter().filter(|attempt| attempt.facts.is_some()).count() > 1 {
        parent.notice("Each attempt's new tests now run on the others' code.").await?;
    }
    try_join_all(attempts.iter().map(|attempt| measure_one(parent, workspace, attempt, &attempts))).await
}

async fn read(parent: &RunContext, run: &str) -> Result<Attempt> {
    let state = parent.store.state(run).await?;
    let stands =
        state.outcome.as_ref().is_some_and(|outcome| outcome.is_success()) && state.worktree_end.is_none();
    let facts =
        state.base.as_ref().filter(|_| stands).map(|base| RunFiles::of(&parent.store.home, run).facts(base));
    let mut new_tests: Vec<_> = committed_calls(&state).flat_map(|call| call.new_tests.clone()).collect();
    new_tests.sort();
    new_tests.dedup();
    Ok(Attempt { facts: facts.transpose()?, new_tests, state })
}

async fn measure_one(
    parent: &RunContext,
    workspace: &Workspace,
    attempt: &Attempt,
    all: &[Attempt],
) -> Result<Measure> {
    let state = &attempt.state;
    let (mut rivals, mut mutants) = (Vec::new(), Vec::new());
    if let Some(code) = &attempt.facts {
        let job = Job::take(&parent.store.home, parent.project())?;
        let referee = workspace.referee_in(&state.place.folder, &job).await?;
        rivals = try_rivals(parent, &referee, (state, code), all).await?;
        mutants.extend(mutants_after_more_tests(parent, &referee, (state, code)).await?);
    }
    if mutants.is_empty() {
        let calls = committed_calls(state).filter(|call| call.phase == Phase::Repair);
        mutants.extend(calls.map(|call| call.mutants.clone()));
    }
    let (result, message) = match &state.outcome {
        Some(outcome) if !outcome.is_success() || attempt.facts.is_some() || state.landed.is_some() => {
            (outcome.result, outcome.message.clone())
        }
        _ => (RunResult::Stopped, "Its worktree is gone.".into()),
    };
    Ok(Measure {
        run: state.id.clone(),
        result,
        message,
        rivals,
        mutants_killed: mutants.iter().map(|mutants| mutants.killed).sum(),
        mutants_alive: mutants.iter().map(|mutants| mutants.alive.len() as u32).sum(),
        lines: lines_outside_tests(workspace, state).await?,
        usage: state.usage(),
        challenge_usage: state.results.challenge_usage,
        is_outdated: false,
    })
}

fn committed_calls(state: &RunState) -> impl Iterator<Item = &Call> {
    state.live_turns().filter(|turn| turn.commit.is_some()).flat_map(|turn| &turn.call)
}

/// A turn that only adds tests changes no line to make mutants of, so the whole work is called once more.
async fn mutants_after_more_tests(
    parent: &RunContext,
    referee: &Referee,
    (state, code): (&RunState, &TreeFacts),
) -> Result<Option<Mutants>> {
    let has_more_tests = committed_calls(state).any(|call| call.phase == Phase::Pin);
    let Some(first) = state.live_turns().next().filter(|first| has_more_tests && !first.base.is_stale) else {
        return Ok(None);
    };
    let before = &RunFiles::of(&parent.store.home, &state.id).facts(&first.base)?;
    let allowances = &Allowances {
        known_failures: state.results.known_failures.clone(),
        allow_test_changes: true,
        task: state.task_text(),
        ..Allowances::default()
    };
    let whole = TurnToCall { phase: Phase::Repair, before, after: &code.tree, allowances };
    match referee
        .call(whole, parent.io_to(&format!("mutants-of-{}.txt", state.id)))
        .await
        .map_err(Error::from)
    {
        Err(error) if ends_the_race(&error) => Err(error),
        called => Ok(called.ok().filter(|called| called.call.stands()).map(|called| called.call.mutants)),
    }
}

fn ends_the_race(error: &Error) -> bool {
    matches!(error.code, ErrorCode::Interrupted | ErrorCode::FileSystem)
}

async fn try_rivals(
    parent: &RunContext,
    referee: &Referee,
    (state, code): (&RunState, &TreeFacts),
    all: &[Attempt],
) -> Result<Vec<CrossTest>> {
    let task = state.task_text();
    let mut found = Vec::new();
    for rival in all.iter().filter(|rival| rival.state.id != state.id && !rival.new_tests.is_empty()) {
        let Some(facts) = &rival.facts else { continue };
        let io = parent.io_to(&format!("tests-of-{}-on-{}.txt", rival.state.id, state.id));
        let tests =
            referee.try_tests_of(Rival { facts, new_tests: &rival.new_tests, task: &task }, code, io).await;
        match tests.map_err(Error::from) {
            Ok(tests) => found.push(CrossTest { rival: rival.state.id.clone(), tests }),
            Err(error) if ends_the_race(&error) => return Err(error),
            Err(error) => {
                let (race, own, other) = (parent.state(), &state.id, &rival.state.id);
                let (own, other) = (race.race.name_of(own), race.race.name_of(other));
                parent.notice(format!("The tests of {other} could not be run on {own}. {error}")).await?;
            }
        }
    }
    Ok(found)
}

async fn lines_outside_tests(workspace: &Workspace, state: &RunState) -> Result<u32> {
    let (Some(start), Some(end)) = (&state.start_tree, &state.tree) else { return Ok(0) };
    let changed = workspace.referee.what_changed(start, end).await?;
    let mut files = workspace.repo().diff(start, end, None).await?;
    let is_players =
        |path: &String| state.live_turns().flat_map(|turn| &turn.files).any(|file| file.path == *path);
    files.retain(|diff| {
        let path = &diff.file.path;
        is_players(path) && (changed.production.contains(path) || !changed.tests.contains(path))
    });
    let lines = files.iter().flat_map(|file| &file.hunks).flat_map(|hunk| &hunk.lines);
    Ok(lines.filter(|line| line.kind != LineKind::Context).count() as u32)
}
