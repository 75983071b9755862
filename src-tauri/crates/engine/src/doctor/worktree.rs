//! Does a worktree load its own code and give the results of the user's folder, also beside another?

use std::path::{Path, PathBuf};

use umpire_referee::{Io, Referee};

use super::{Depth, Visit};
use crate::error::{Error, Result};
use crate::model::Diagnosis;
use crate::sites::{
    Comparison, Job, ONE_AT_A_TIME, Results, SIDE_BY_SIDE, carry_files, results, starting_tree,
};
use crate::text::listed;

pub(super) async fn check(visit: &Visit) -> Result<Vec<Diagnosis>> {
    // Other checks report a folder without git and a test command that does not start.
    if !visit.uses_worktrees || visit.depth == Depth::BeforeRun || !visit.repo.is_repository() {
        return Ok(Vec::new());
    }
    if visit.repo.head().await?.commit.is_none() {
        return Err(
            Error::invalid_state("A worktree needs a commit to start from.").next("Make a first commit.")
        );
    }
    let test = visit.config.test.iter().filter(|test| Some(*test) == visit.test_command.as_ref());
    for command in test.chain(&visit.config.worktree.setup) {
        visit.ensure_confirmed(command).await?;
    }
    // Two are enough to disturb each other.
    let roots: Vec<_> =
        (1..=visit.jobs.min(2)).map(|n| visit.scratch.path().join(format!("worktree-{n}"))).collect();
    let found = examine(visit, &roots).await;
    for root in roots.iter().filter(|root| root.exists()) {
        visit.repo.door().remove_worktree(root).await?;
        let _ = umpire_disk::remove(visit.store.tree_folder(visit.project, &folder_in(visit, root)));
    }
    found
}

async fn examine(visit: &Visit, roots: &[PathBuf]) -> Result<Vec<Diagnosis>> {
    // It takes the first job's number, so it goes before they are given out.
    let users: Results = visit.baseline().await.cloned();
    let mut worktrees = Vec::new();
    for root in roots {
        let job = Job::take(&visit.store.home, visit.project)?;
        worktrees.push((make(visit, &job, root).await?, job));
    }
    let Some(command) = &visit.test_command else {
        return Ok(vec![Diagnosis::fine(
            "A worktree can be made. Without a test command it cannot be proved.",
        )]);
    };
    let test = |index: usize| {
        let output_file = visit.scratch.path().join(format!("tests-{index}.txt"));
        results(&worktrees[index].0, Io { output_file, on_text: None, cancel: visit.cancel.clone() })
    };
    let furnished = visit.store.furnished(visit.project, &folder_in(visit, &roots[0]));
    let is_set_up = visit.config.worktree.setup.is_some();
    let prove = |worktrees: &Results| {
        let comparison = Comparison { users: &users, worktrees, is_set_up };
        if comparison.differences().is_empty() { Ok(()) } else { Err(comparison.refusal(&furnished)) }
    };

    worktrees[0].0.check_command(command)?;
    let alone = test(0).await?;
    prove(&alone)?;
    if users.is_err() {
        let message = "The tests do not start in your folder, so a worktree cannot be compared with it.";
        return Ok(vec![Diagnosis::warning(message, "Fix that first.")]);
    }
    let mut message = "A worktree loads its own code, and gives the results of your folder.".to_owned();
    if !furnished.dependencies.is_empty() {
        message += &format!(" Each gets a copy of {}.", listed(furnished.dependencies.iter()));
    }
    let mut found = vec![Diagnosis::fine(message)];
    if worktrees.len() > 1 {
        let queue = visit.store.suite_queue(visit.project);
        queue.forget();
        let (one, other) = tokio::try_join!(test(0), test(1))?;
        prove(&one).and_then(|()| prove(&other))?;
        found.push(match queue.is_one_at_a_time() {
            true => Diagnosis::warning(ONE_AT_A_TIME, SIDE_BY_SIDE),
            false => Diagnosis::fine("Two suites ran side by side with the same results."),
        });
    }
    Ok(found)
}

fn folder_in(visit: &Visit, root: &Path) -> PathBuf {
    root.join(visit.repo.prefix()).components().collect()
}

/// As a run makes its own, but on no branch.
async fn make(visit: &Visit, job: &Job, root: &Path) -> Result<Referee> {
    let (sites, folder) = (visit.sites(job), folder_in(visit, root));
    let tree = starting_tree(&visit.repo).await?;
    visit.repo.add_worktree(root, None, &visit.repo.commit_of("HEAD").await?).await?;
    std::fs::create_dir_all(&folder).map_err(Error::at(&folder))?;
    carry_files(&visit.store.repo(visit.project, &folder).await?, &tree).await?;
    sites.furnish(&folder, &visit.workspace, &tree).await?;
    if let Some(command) = &visit.config.worktree.setup {
        sites.set_up(command, &folder, &visit.scratch.path().join("setup.txt")).await?;
    }
    sites.referee(&folder, &visit.workspace).await
}
