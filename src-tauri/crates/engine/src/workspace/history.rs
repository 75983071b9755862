//! Rewinding to an earlier turn, overruling a call, and shelving a task's work. Each is safe to repeat.

use std::collections::BTreeSet;
use std::sync::Arc;

use umpire_git::{Commit, Committed, Head, Repo, TreeId, Winner};

use super::Workspace;
use crate::commit::{commit_of_turn, commits_since, is_of_run};
use crate::context::RunContext;
use crate::error::{Error, ErrorCode, Result};
use crate::model::{Base, Intervention, RunEvent, RunState, Shelf, Turn, TurnCommit, Undoing};
use crate::policy;
use crate::text::{listed, title};

/// Refuses a way back that would take commits of the user's off their branch, unless they said so.
pub(crate) async fn check_way_back(repo: &Repo, state: &RunState, number: u32, force: bool) -> Result<()> {
    let turn = state.existing_turn(number)?;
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

fn reason_to_keep(turn: &Turn) -> String {
    format!("The state before going back to turn {}.", turn.number)
}

fn has_commits_from(state: &RunState, number: u32) -> bool {
    state.live_turns().any(|turn| turn.number >= number && turn.commit.is_some())
}

/// Takes turns out of the tree and off the branch, and puts them back.
pub(crate) struct History<'a> {
    pub(super) run: Arc<RunContext>,
    pub(super) workspace: &'a mut Workspace,
}

impl History<'_> {
    pub async fn carry_out(&mut self, intervention: Intervention) -> Result<()> {
        match intervention {
            Intervention::Rewind { turn, force } => self.rewind(&self.run.turn(turn)?, force).await,
            Intervention::Overrule { turn } => {
                if !self.run.state().waiting.has_gone_back {
                    self.go_back_to_overrule(&self.run.turn(turn)?).await?;
                }
                self.accept_overruled(&self.run.turn(turn)?).await
            }
        }
    }

    async fn rewind(&self, turn: &Turn, force: bool) -> Result<()> {
        let then =
            RunEvent::Rewound { turn: turn.number, base: turn.base.clone(), tree: turn.before.clone() };
        let (now, undone) = self.without_turns_from(turn.number, force).await?;
        self.tell_of_follow_ups_after(turn).await?;
        self.go_back(turn, (&now, &undone), &reason_to_keep(turn), then).await
    }

    async fn go_back_to_overrule(&self, turn: &Turn) -> Result<()> {
        let after =
            turn.after.as_ref().ok_or_else(|| Error::invalid_state("That turn has no work to accept."))?;
        let (now, undone) = self.without_turns_from(turn.number, false).await?;
        let tree = self.workspace.repo().weave(&undone, &turn.before, after, Winner::Current).await?.tree;
        let base = self.workspace.carry_over(&turn.base.tree, &turn.before, &undone).await?.0;
        let base = Base { tree: base, ..turn.base.clone() };
        self.tell_of_follow_ups_after(turn).await?;
        let then = RunEvent::OverrulingBegan { turn: turn.number, base, tree: tree.clone() };
        self.go_back(turn, (&now, &tree), &reason_to_keep(turn), then).await
    }

    async fn accept_overruled(&mut self, turn: &Turn) -> Result<()> {
        let tree = self.workspace.take_in_edits().await?;
        let base = self.run.state().base.clone().unwrap_or_else(|| turn.base.clone());
        let (tested, facts) = self.workspace.test_the_tree().await?;
        let (repo, state) = (self.workspace.repo(), self.run.state());
        let mut commit = None;
        if state.spec.commits() {
            commit = commit_of_turn(repo, &state.id, turn).await?;
        }
        if commit.is_none() {
            let turn = Turn { base, head: repo.head().await?, ..turn.clone() };
            if let (Committed::Done(id), subject) =
                self.workspace.committer().commit(&turn, &tree, false).await?
            {
                commit = Some(TurnCommit { id, subject });
            }
        }
        // The next player must not be blamed for what the user let through.
        let pardoned =
            if policy::terms(&state, turn).settling.pardons_failures { facts.failing() } else { Vec::new() };
        self.run.set_waited(true);
        self.run.record(RunEvent::Overruled { turn: turn.number, base: tested, commit, pardoned }).await
    }

    async fn tell_of_follow_ups_after(&self, turn: &Turn) -> Result<()> {
        let kept =
            turn.progress_after.as_ref().filter(|_| self.is_overruling()).unwrap_or(&turn.progress_before);
        for text in self.run.state().progress.follow_ups.iter().skip(kept.follow_ups.len()) {
            self.run
                .notice(format!("This follow-up came later, and is taken back too: {}", title(text)))
                .await?;
        }
        Ok(())
    }

    fn is_overruling(&self) -> bool {
        matches!(self.run.state().waiting.interventions.first(), Some(Intervention::Overrule { .. }))
    }

    /// Takes all the run's work out of the tree and off the branch, and leaves its turns as they are.
    pub async fn shelve(&self) -> Result<()> {
        let state = self.run.state();
        let Some(first) = state.live_turns().next().filter(|_| state.shelf.is_none()) else { return Ok(()) };
        let (with, without) = self.without_turns_from(first.number, false).await?;
        let then = RunEvent::Shelved { shelf: Shelf { with: with.clone(), without: without.clone() } };
        self.go_back(first, (&with, &without), "The task was not completed.", then).await
    }

    /// What has changed since then counts as the user's, as it would after any pause.
    pub async fn unshelve(&self) -> Result<()> {
        let Some(Shelf { with, without }) = self.run.state().shelf.clone() else { return Ok(()) };
        let then = RunEvent::Unshelved;
        self.workspace
            .begin_undoing(Undoing { from: without, to: with, branch: None, then: Box::new(then.clone()) })
            .await?;
        self.run.notice("The task's work is back in the folder.").await?;
        self.run.record(then).await
    }

    /// The working tree, and the same without what that turn and later ones did. The user's lines stay.
    async fn without_turns_from(&self, number: u32, force: bool) -> Result<(TreeId, TreeId)> {
        let (state, repo) = (self.run.state(), self.workspace.repo());
        check_way_back(repo, &state, number, force).await?;
        let now = self.workspace.referee.checkpoint().await?;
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
            self.run
                .notice(format!(
                    "Lines that you have changed since stay as they are in {}.",
                    listed(tangled.iter())
                ))
                .await?;
        }
        Ok((now, undone))
    }

    /// Takes the commits of `turn` and of later ones off the branch, along with the files, and records `then`.
    async fn go_back(
        &self,
        turn: &Turn,
        (now, to): (&TreeId, &TreeId),
        reason: &str,
        then: RunEvent,
    ) -> Result<()> {
        let (state, repo, head) =
            (self.run.state(), self.workspace.repo(), self.workspace.repo().head().await?);
        self.workspace.keep_aside(to, now, reason).await?;
        let mut branch = None;
        if let Some(commit) =
            head.commit.as_ref().filter(|_| has_commits_from(&state, turn.number) && head != turn.head)
        {
            let kept =
                repo.door().keep_commit(&format!("{}/rewound-{}", state.id, commit.short()), commit).await?;
            self.run.notice(format!("The commits that left the branch are kept under {kept}.")).await?;
            branch = Some((head.clone(), turn.head.clone()));
        }
        self.workspace
            .begin_undoing(Undoing {
                from: now.clone(),
                to: to.clone(),
                branch,
                then: Box::new(then.clone()),
            })
            .await?;
        self.run.set_waited(true);
        self.run.record(then).await
    }
}
