//! The state that turns are judged against, and the changes to it that no player made.

use std::collections::BTreeSet;

use umpire_git::{Repo, TreeId, Winner};
use umpire_referee::{Io, RefereeError, TreeFacts};

use super::Workspace;
use crate::error::Result;
use crate::model::{Base, RunEvent, Turn};
use crate::sites::{Results, results};
use crate::text::listed;

const BETWEEN_TURNS: &str = "tests-between-turns.txt";

/// `tree` without what these turns, oldest first, added to the base. The user's lines stay.
pub(crate) async fn without_work_of(repo: &Repo, tree: &TreeId, turns: &[&Turn]) -> Result<TreeId> {
    let mut tree = tree.clone();
    for turn in turns.iter().rev() {
        let after = turn.after.as_ref().unwrap_or(&turn.base.tree);
        tree = repo.weave(&tree, after, &turn.base.tree, Winner::Current).await?.tree;
    }
    Ok(tree)
}

impl Workspace {
    /// `base` without the provisional turns: what the next commit starts from.
    pub async fn last_final(&self, base: &Base) -> Result<Base> {
        let state = self.run.state();
        let provisional = state.provisional_turns();
        let Some(first) = provisional.first() else { return Ok(base.clone()) };
        let tree = without_work_of(self.repo(), &base.tree, &provisional).await?;
        Ok(Base { is_stale: tree != first.base.tree, tree, facts: first.base.facts.clone() })
    }

    /// Runs the tests on the working tree as it is. What they leave behind joins the base.
    pub async fn test_the_tree(&self) -> Result<(Base, TreeFacts)> {
        let (command, turn) = (self.run.state().spec.test_command.clone(), self.run.state().turn_count());
        let tree = self.referee.checkpoint().await?;
        let Some(command) = command else {
            return Ok((Base::new(tree.clone(), None), TreeFacts::empty(tree)));
        };
        self.run.record(RunEvent::TestsStarted { command }).await?;
        let output_file =
            if turn == 0 { self.run.files.test_output(0) } else { self.run.files.path(BETWEEN_TURNS) };
        let tested = self.referee.test_tree(&tree, Io { output_file, ..self.run.io(0) }).await?;
        if turn == 0 {
            self.run.files.save_excerpt(0, &tested.excerpt)?;
        }
        self.run.record(RunEvent::TestOutput { text: tested.excerpt }).await?;
        let base =
            Base::new(self.referee.checkpoint().await?, Some(self.run.files.save_facts(&tested.facts)?));
        Ok((base, tested.facts))
    }

    /// Makes whatever changed since the last turn part of the base, so that no player is blamed
    /// for it and no commit takes it along. Returns the working tree.
    pub async fn take_in_edits(&mut self) -> Result<TreeId> {
        let has_waited = self.run.set_waited(false);
        let (left, base) = (self.run.state().tree.clone(), self.run.state().base.clone());
        let now = self.referee.checkpoint().await?;
        let (Some(left), Some(base)) = (left.filter(|left| *left != now), base) else { return Ok(now) };
        let files = self.repo().changed_paths(&left, &now).await?;
        let (tree, shared) = self.carry_over(&base.tree, &left, &now).await?;
        let moved = Base { tree, ..base };
        let is_all_accepted = moved.tree == now;
        self.run
            .record(RunEvent::UserEdited {
                tree: now.clone(),
                base: moved.clone(),
                after: None,
                files,
                head: None,
            })
            .await?;
        if has_waited && !shared.is_empty() && self.run.state().spec.commits() {
            let shared = listed(shared.iter());
            self.run.notice(format!("You changed lines of the agent's in {shared}, which now count as yours and stay uncommitted.")).await?;
        }
        // Without a wait, these are files that the tests or a hook wrote.
        if self.run.state().progress.baseline.is_none()
            || !has_waited && self.referee.what_changed(&left, &now).await?.tests.is_empty()
        {
            return Ok(now);
        }
        if !is_all_accepted {
            return self.test_base_again(&now).await.map(|()| now);
        }
        let failed_before = self.run.files.facts(&moved).map(|known| known.failing()).unwrap_or_default();
        let (base, facts) = self.test_the_tree().await?;
        let mut baseline = self.run.state().progress.baseline.as_deref().cloned().unwrap_or_default();
        let known = self.run.state().results.known_failures.clone();
        let is_open_red = |test: &String| {
            failed_before.contains(test) && !baseline.failing.contains(test) && !known.contains(test)
        };
        baseline.failing = facts.failing().into_iter().filter(|test| !is_open_red(test)).collect();
        let tree = base.tree.clone();
        self.run.record(RunEvent::BaselineTaken { base, baseline }).await?;
        Ok(tree)
    }

    /// The user's change from `from` to `to`, made to another tree. Also gives the files in which it took
    /// a player's lines along.
    pub async fn carry_over(
        &self,
        tree: &TreeId,
        from: &TreeId,
        to: &TreeId,
    ) -> Result<(TreeId, Vec<String>)> {
        let woven = self.repo().weave(tree, from, to, Winner::Incoming).await?;
        Ok((woven.tree, woven.tangled))
    }

    /// The working tree holds work that is not accepted yet, so the base is tested in a scratch checkout.
    /// `tree` is the working tree, or what an open turn started from.
    pub async fn test_base_again(&mut self, tree: &TreeId) -> Result<()> {
        let Some(mut base) = self.run.state().base.clone() else { return Ok(()) };
        let earlier = self.run.files.facts(&base).map(|known| known.failing()).ok();
        let mut broken = Vec::new();
        if self.run.state().spec.test_command.is_some() {
            let io = self.run.io_to(BETWEEN_TURNS);
            match self.referee.test_elsewhere(&base.tree, io).await {
                Ok(tested) => {
                    base.facts = Some(self.run.files.save_facts(&tested.facts)?);
                    broken = tested.facts.failing();
                    broken.retain(|test| earlier.as_ref().is_some_and(|earlier| !earlier.contains(test)));
                }
                Err(error @ RefereeError::Cancelled) => return Err(error.into()),
                Err(error) if earlier.is_none() => return Err(error.into()),
                Err(error) => {
                    self.run.notice(format!("Your edits could not be tested by themselves. {error}")).await?
                }
            }
        }
        if !broken.is_empty() {
            self.broken_by_user = self.run.state().open_turn().map(|turn| turn.number);
            self.run
                .notice(format!("These tests fail with your edits alone: {}", listed(broken.iter())))
                .await?;
        }
        let base = Base { is_stale: false, ..base };
        self.run
            .record(RunEvent::UserEdited {
                tree: tree.clone(),
                base,
                after: None,
                files: Vec::new(),
                head: None,
            })
            .await
    }

    /// The files in which the user had uncommitted work when the run began.
    pub async fn uncommitted_at_start(&self) -> Result<&BTreeSet<String>> {
        let (repo, state) = (self.repo(), self.run.state());
        let find = async || {
            let (Some(first), Some(start)) = (state.turns.first(), &state.start_tree) else {
                return Ok(BTreeSet::new());
            };
            Ok(BTreeSet::from_iter(repo.changed_paths(&repo.tree_at(&first.head).await?, start).await?))
        };
        self.uncommitted_at_start.get_or_try_init(find).await
    }

    /// Runs the tests in the folder that worktrees are made from.
    pub async fn test_folder(&self, folder: &std::path::Path) -> Result<Results> {
        self.run.notice("Running the tests in your folder, for results that a worktree must match.").await?;
        let sites = self.sites();
        drop(sites.hold_dependencies().await?);
        let io = self.run.io_to("tests-in-your-folder.txt");
        let referee = sites.referee(folder, folder).await?;
        let users = results(&referee, io).await?;
        if let Ok(users) = &users {
            let changed =
                referee.repo().changed_paths(&users.facts.tree, &referee.checkpoint().await?).await?;
            if !changed.is_empty() {
                self.run
                    .notice(format!("While they ran, these changed there: {}.", listed(changed.iter())))
                    .await?;
            }
        }
        Ok(users)
    }

    /// What may go on failing after a merge, of what fails in a scratch checkout of the other side.
    pub async fn known_on_other_side(&self, theirs: &TreeFacts) -> Result<Vec<String>> {
        let (state, broken) = (self.run.state(), theirs.broken_among(&self.run.files.expected().passed));
        let mut failing = theirs.failing();
        failing.retain(|test| !state.results.known_failures.contains(test) && !broken.contains(test));
        if !failing.is_empty() {
            let users = self.test_folder(&state.spec.workspace).await?.map(|users| users.facts.failing());
            failing.retain(|test| users.as_ref().is_ok_and(|shared| shared.contains(test)));
        }
        Ok(failing)
    }
}
