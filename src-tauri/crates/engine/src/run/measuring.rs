//! Measures child runs that did the same task, also by running each one's new tests on the others' code.

use futures::future::try_join_all;
use umpire_git::LineKind;
use umpire_referee::{Phase, Rival, TreeFacts};

use crate::context::{RunContext, RunFiles};
use crate::error::{ErrorCode, Result};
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
    let calls = state.live_turns().filter(|turn| turn.commit.is_some()).flat_map(|turn| &turn.call);
    let mut new_tests: Vec<_> = calls.flat_map(|call| call.new_tests.clone()).collect();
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
    let calls = state.live_turns().filter(|turn| turn.commit.is_some()).flat_map(|turn| &turn.call);
    let mutants: Vec<_> =
        calls.filter(|call| call.phase == Phase::Repair).map(|call| &call.mutants).collect();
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
        rivals: try_rivals(parent, workspace, attempt, all).await?,
        mutants_killed: mutants.iter().map(|mutants| mutants.killed).sum(),
        mutants_alive: mutants.iter().map(|mutants| mutants.alive.len() as u32).sum(),
        lines: lines_outside_tests(workspace, state).await?,
        usage: state.usage(),
        challenge_usage: state.results.challenge_usage,
    })
}

async fn try_rivals(
    parent: &RunContext,
    workspace: &Workspace,
    attempt: &Attempt,
    all: &[Attempt],
) -> Result<Vec<CrossTest>> {
    let Some(code) = &attempt.facts else { return Ok(Vec::new()) };
    let job = Job::take(&parent.store.home, parent.project())?;
    let (referee, task) =
        (workspace.referee_in(&attempt.state.place.folder, &job).await?, attempt.state.task_text());
    let mut found = Vec::new();
    for rival in all.iter().filter(|rival| rival.state.id != attempt.state.id && !rival.new_tests.is_empty())
    {
        let Some(facts) = &rival.facts else { continue };
        let io = parent.io_to(&format!("tests-of-{}-on-{}.txt", rival.state.id, attempt.state.id));
        let tests =
            referee.try_tests_of(Rival { facts, new_tests: &rival.new_tests, task: &task }, code, io).await;
        match tests.map_err(crate::error::Error::from) {
            Ok(tests) => found.push(CrossTest { rival: rival.state.id.clone(), tests }),
            Err(error) if matches!(error.code, ErrorCode::Interrupted | ErrorCode::FileSystem) => {
                return Err(error);
            }
            Err(error) => {
                let (race, own, other) = (parent.state(), &attempt.state.id, &rival.state.id);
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
