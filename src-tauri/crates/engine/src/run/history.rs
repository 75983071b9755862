//! Rewinding to an earlier turn, and overruling a call.

use std::sync::atomic::Ordering;

use umpire_git::{Committed, Repo};

use super::Run;
use super::recovery::{commits_since, is_of_run};
use crate::model::{RunEvent, RunState, Turn, TurnCommit, TurnKind};
use crate::narrator::listed;
use crate::policy::commit_subject;
use crate::umpire::no_turn;
use crate::{Error, ErrorCode, Result};

/// Refuses a way back that would take commits of the user's off their branch, unless they said so.
pub(crate) async fn check_way_back(repo: &Repo, state: &RunState, number: u32, force: bool) -> Result<()> {
    let turn = state.turn(number).ok_or_else(|| no_turn(state, number))?;
    if turn.rewound {
        return Err(Error::invalid_state(format!("Turn {number} was rewound already."))
            .next("Bring its work back instead."));
    }
    if !has_commits_from(state, number) {
        return Ok(());
    }
    if repo.head().await?.branch != turn.head.branch {
        return Err(
            Error::invalid_state("The run's branch is not checked out.").next("Switch back to it first.")
        );
    }
    let commits = commits_since(repo, &turn.head).await?;
    let foreign: Vec<_> = commits
        .into_iter()
        .filter(|commit| !is_of_run(commit, &state.id))
        .map(|commit| commit.subject)
        .collect();
    if foreign.is_empty() || force {
        return Ok(());
    }
    let message =
        format!("Going back would take these commits of yours off the branch: {}.", listed(foreign.iter()));
    let next =
        format!("`umpire rewind {} {number} --force` does so, and keeps them under refs/umpire/.", state.id);
    Err(Error::new(ErrorCode::NeedsPerson, message).next(next))
}

fn has_commits_from(state: &RunState, number: u32) -> bool {
    state.live_turns().any(|turn| turn.number >= number && turn.commit.is_some())
}

impl Run {
    pub(super) async fn rewind(&mut self, number: u32, force: bool) -> Result<()> {
        let turn = self.undo_from(number, force).await?;
        self.record(RunEvent::Rewound { turn: number, base: turn.base, tree: turn.before }).await
    }

    pub(super) async fn overrule(&mut self, number: u32) -> Result<()> {
        let turn = self.undo_from(number, false).await?;
        let after =
            turn.after.as_ref().ok_or_else(|| Error::invalid_state("That turn has no work to accept."))?;
        let undone = self.referee.checkpoint().await?;
        let tree = self.carry_over(&undone, &turn.before, after).await?;
        self.repo().restore(&tree).await?;
        let mut judged = turn.clone();
        judged.base.tree = self.carry_over(&turn.base.tree, &turn.before, &undone).await?;
        let (base, standing) = self.test_the_tree().await?;
        let commit = match self.commit(&judged, &tree, false).await? {
            Committed::Done(id) => Some(TurnCommit { id, subject: commit_subject(&self.state(), &turn) }),
            _ => None,
        };
        self.record(RunEvent::Overruled { turn: number, base, commit }).await?;
        // The next player must not be blamed for what the user let through.
        if turn.kind() != TurnKind::Red && !standing.failing().is_empty() {
            self.record(RunEvent::KnownFailuresAccepted { tests: standing.failing() }).await?;
        }
        Ok(())
    }

    /// Takes back what that turn and later ones did. Files that they never touched stay as they are.
    async fn undo_from(&self, number: u32, force: bool) -> Result<Turn> {
        let (state, turn, repo) = (self.state(), self.turn(number)?, self.repo());
        check_way_back(repo, &state, number, force).await?;
        let mut touched = Vec::new();
        for later in state.live_turns().filter(|later| later.number >= number) {
            touched.extend(
                later.files.iter().flat_map(|file| file.old_path.iter().chain([&file.path])).cloned(),
            );
        }
        // A foul may have taken earlier tries with it.
        touched.extend(repo.changed_paths(&turn.base.tree, &turn.before).await?);
        let target = repo.with_files(&self.referee.checkpoint().await?, &turn.before, &touched).await?;
        self.set_aside(&target, &format!("The state before going back to turn {number}.")).await?;
        if let Some(commit) = repo.head().await?.commit.filter(|_| has_commits_from(&state, number)) {
            let kept = repo.keep_commit(&format!("{}/rewound-{}", state.id, commit.short()), &commit).await?;
            self.notice(format!("The commits that left the branch are kept under {kept}.")).await?;
            repo.move_head(&turn.head).await?;
        }
        self.has_waited.store(true, Ordering::Relaxed);
        Ok(turn)
    }
}
