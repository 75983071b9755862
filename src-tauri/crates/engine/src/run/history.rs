//! Rewinding to an earlier turn, and overruling a call.

use std::collections::BTreeSet;
use std::sync::atomic::Ordering;

use umpire_git::{Commit, Committed, Head, Repo, TreeId, Winner};

use super::Run;
use super::recovery::{commits_since, is_of_run};
use crate::model::{Base, RunEvent, RunState, Turn, TurnCommit, TurnKind, Undoing};
use crate::narrator::listed;
use crate::umpire::no_turn;
use crate::{Error, ErrorCode, Result};

/// Refuses a way back that would take commits of the user's off their branch, unless they said so.
pub(crate) async fn check_way_back(repo: &Repo, state: &RunState, number: u32, force: bool) -> Result<()> {
    let turn = state.turn(number).ok_or_else(|| no_turn(state, number))?;
    if turn.rewound {
        return Err(Error::invalid_state(format!("Turn {number} was rewound already."))
            .next("Bring its work back instead."));
    }
    if turn.head != Head::default() && repo.head().await?.branch != turn.head.branch {
        return Err(
            Error::invalid_state("The run's branch is not checked out.").next("Switch back to it first.")
        );
    }
    if !has_commits_from(state, number) {
        return Ok(());
    }
    let commits = commits_since(repo, &turn.head).await?;
    // A commit that the user has amended keeps its trailers. Only an open turn's is not on record yet.
    let is_own = |commit: &Commit| {
        let is_of_open_turn = state
            .open_turn()
            .is_some_and(|turn| turn.is_accepted() && turn.head.commit.as_ref() == commit.parents.first());
        is_of_open_turn && is_of_run(commit, &state.id)
            || state.turns.iter().flat_map(|turn| &turn.commit).any(|own| own.id == commit.id)
    };
    let foreign: Vec<_> =
        commits.into_iter().filter(|commit| !is_own(commit)).map(|commit| commit.subject).collect();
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
        let turn = self.turn(number)?;
        let then = RunEvent::Rewound { turn: number, base: turn.base.clone(), tree: turn.before.clone() };
        let (now, undone) = self.without_turns_from(number, force).await?;
        self.go_back(&turn, &now, &undone, &then).await?;
        self.record(then).await
    }

    pub(super) async fn overrule(&mut self, number: u32) -> Result<()> {
        let turn = self.turn(number)?;
        let after =
            turn.after.as_ref().ok_or_else(|| Error::invalid_state("That turn has no work to accept."))?;
        let (now, undone) = self.without_turns_from(number, false).await?;
        let tree = self.repo().weave(&undone, &turn.before, after, Winner::Current).await?.tree;
        let base = Base {
            tree: self.carry_over(&turn.base.tree, &turn.before, &undone).await?.0,
            ..turn.base.clone()
        };
        // If it gets no further, the work is in the tree and has yet to be accepted.
        let halfway = RunEvent::Rewound { turn: number, base: base.clone(), tree: tree.clone() };
        let head = self.go_back(&turn, &now, &tree, &halfway).await?;
        let accepted = async {
            let (tested, standing) = self.test_the_tree().await?;
            let commit = match self.commit(&Turn { base, head, ..turn.clone() }, &tree, false).await? {
                (Committed::Done(id), subject) => Some(TurnCommit { id, subject }),
                _ => None,
            };
            // The next player must not be blamed for what the user let through.
            let pardoned = if turn.kind() == TurnKind::Red { Vec::new() } else { standing.failing() };
            self.record(RunEvent::Overruled { turn: number, base: tested, commit, pardoned }).await
        };
        match accepted.await {
            Ok(()) => Ok(()),
            Err(error) => self.record(halfway).await.and(Err(error)),
        }
    }

    /// The working tree, and the same without what that turn and later ones did. The user's lines stay.
    async fn without_turns_from(&self, number: u32, force: bool) -> Result<(TreeId, TreeId)> {
        let (state, repo) = (self.state(), self.repo());
        check_way_back(repo, &state, number, force).await?;
        let now = self.referee.checkpoint().await?;
        let (mut undone, mut tangled, mut has_successor) = (now.clone(), BTreeSet::new(), false);
        for turn in state.live_turns().rev().take_while(|turn| turn.number >= number) {
            // The next turn has taken an interrupted one's work over.
            let left = turn
                .left
                .as_ref()
                .or(turn.after.as_ref())
                .filter(|_| !(turn.was_interrupted() && has_successor));
            if let Some(left) = left {
                let woven = repo.weave(&undone, left, &turn.before, Winner::Current).await?;
                undone = woven.tree;
                tangled.extend(woven.tangled);
            }
            has_successor = true;
        }
        if !tangled.is_empty() {
            self.notice(format!(
                "Lines that you have changed since stay as they are in {}.",
                listed(tangled.iter())
            ))
            .await?;
        }
        Ok((now, undone))
    }

    /// Takes the commits of `turn` and of later ones off the branch, along with the files. Returns where the branch is.
    async fn go_back(&self, turn: &Turn, now: &TreeId, to: &TreeId, then: &RunEvent) -> Result<Head> {
        let (state, repo, head) = (self.state(), self.repo(), self.repo().head().await?);
        self.keep_aside(to, now, &format!("The state before going back to turn {}.", turn.number)).await?;
        let mut branch = None;
        if let Some(commit) =
            head.commit.as_ref().filter(|_| has_commits_from(&state, turn.number) && head != turn.head)
        {
            let kept =
                repo.door().keep_commit(&format!("{}/rewound-{}", state.id, commit.short()), commit).await?;
            self.notice(format!("The commits that left the branch are kept under {kept}.")).await?;
            branch = Some((head.clone(), turn.head.clone()));
        }
        let reached = if branch.is_some() { turn.head.clone() } else { head };
        self.begin_undoing(Undoing {
            from: now.clone(),
            to: to.clone(),
            branch,
            then: Box::new(then.clone()),
        })
        .await?;
        self.has_waited.store(true, Ordering::Relaxed);
        Ok(reached)
    }
}
