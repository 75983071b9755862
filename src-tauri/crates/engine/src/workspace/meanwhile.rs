//! What the user changes while a turn is open: it joins the turn's base, and the run asks if it matters.

use umpire_git::{Head, Repo, TreeId};
use umpire_referee::RefereeError;

use super::Workspace;
use crate::commit::commits_since;
use crate::error::{Error, Result};
use crate::model::{Base, RunEvent, Stage, Turn};
use crate::text::listed;

/// What a run does not go past without the user's word.
#[derive(Default)]
pub(crate) struct Meanwhile {
    pub is_switched: bool,
    pub has_moved: bool,
    pub tests: Vec<String>,
    /// Files in which the user's lines cannot be parted from the player's.
    pub shared: Vec<String>,
}

impl Workspace {
    /// Records the open turn's trees as they are with the user's changes to `files`, and the branch at `head`.
    pub async fn take_in(
        &self,
        turn: &Turn,
        (base, before, after): (&TreeId, &TreeId, Option<&TreeId>),
        files: Vec<String>,
        head: &Head,
    ) -> Result<Meanwhile> {
        let is_switched = head.branch != turn.head.branch;
        let has_moved = !is_switched && *head != turn.head;
        if files.is_empty() && !has_moved {
            return Ok(Meanwhile { is_switched, ..Meanwhile::default() });
        }
        if has_moved {
            let commits = commits_since(self.repo(), &turn.head).await?;
            let subjects = listed(commits.iter().map(|commit| &commit.subject));
            if !commits.is_empty() {
                self.run
                    .notice(format!(
                        "These commits count as yours, and stay on the branch unjudged: {subjects}."
                    ))
                    .await?;
            }
        }
        let changed = self.referee.what_changed(&turn.base.tree, base).await?;
        let is_stale = turn.base.is_stale || !changed.tests.is_empty() || !changed.production.is_empty();
        let base = Base { tree: base.clone(), is_stale, ..turn.base.clone() };
        let head = has_moved.then(|| head.clone());
        self.run
            .record(RunEvent::UserEdited { tree: before.clone(), base, after: after.cloned(), files, head })
            .await?;
        Ok(Meanwhile { is_switched, has_moved, tests: changed.tests, shared: Vec::new() })
    }

    /// Takes in what has changed since the player finished, unless the tests did it.
    /// Gives nothing if the turn can go on as it is.
    pub async fn take_in_later_changes(&self, turn: &Turn, after: &TreeId) -> Result<Option<Meanwhile>> {
        let repo = self.repo();
        let (head, mut now) = tokio::try_join!(repo.head(), repo.snapshot())?;
        if head.branch != turn.head.branch {
            return Ok(Some(Meanwhile { is_switched: true, ..Meanwhile::default() }));
        }
        let changed = self.referee.what_changed(after, &now).await?;
        let mut code = [changed.tests, changed.production].concat();
        if !code.is_empty() && head == turn.head {
            let by_tests = self.written_by_tests(after).await?;
            code.retain(|path| !by_tests.contains(path));
            let rewritten = now.clone();
            now = repo.with_files(&now, after, &by_tests).await?;
            // The turn's call is made on its own files, so the tests must find those again.
            if !code.is_empty() || turn.stage == Stage::Testing && self.run.has_waited() {
                self.undo(&rewritten, &now, "The tests wrote these files.").await?;
            }
        }
        if code.is_empty() && head == turn.head {
            return Ok(None);
        }
        let (base, mut shared) = self.carry_over(&turn.base.tree, after, &now).await?;
        let (before, _) = self.carry_over(&turn.before, after, &now).await?;
        let files = repo.changed_paths(after, &now).await?;
        let meanwhile = self.take_in(turn, (&base, &before, Some(&now)), files, &head).await?;
        shared.retain(|_| !self.run.has_waited());
        Ok(Some(Meanwhile { shared, ..meanwhile }))
    }

    /// Nobody reports the tests' edits, so they run again where the user cannot have had a hand in it.
    async fn written_by_tests(&self, tree: &TreeId) -> Result<Vec<String>> {
        if self.run.state().spec.test_command.is_none() {
            return Ok(Vec::new());
        }
        let io = self.run.io_to("tests-elsewhere.txt");
        match self.referee.written_by_tests_of(tree, io).await {
            Err(error @ (RefereeError::Cancelled | RefereeError::Io { .. })) => Err(error.into()),
            Err(error) => {
                self.run.notice(format!("What changed since the turn counts as yours, since the tests cannot run elsewhere. {error}")).await?;
                Ok(Vec::new())
            }
            Ok(files) => Ok(files),
        }
    }

    /// Returns once the run may go on.
    pub async fn ask_about(&self, turn: &Turn, meanwhile: Meanwhile) -> Result<()> {
        if meanwhile.is_switched {
            return self.wait_for_branch(&turn.head).await;
        }
        let Meanwhile { has_moved, tests, shared, .. } = meanwhile;
        let reasons = [
            has_moved.then(|| format!("You moved {} during the turn.", branch_name(&turn.head))),
            (!tests.is_empty()).then(|| format!("Tests changed during the turn, and not by the agent: {}.", listed(tests.iter()))),
            (!shared.is_empty()).then(|| {
                format!("You and the agent changed the same lines of {}, which count as yours and stay uncommitted.", listed(shared.iter()))
            }),
        ];
        let reasons: Vec<_> = reasons.into_iter().flatten().collect();
        if reasons.is_empty() {
            return Ok(());
        }
        self.run
            .hold(
                reasons.join(" "),
                "Nothing was undone or committed. The turn will be judged on top of your changes.",
            )
            .await
    }

    pub async fn wait_for_branch(&self, own: &Head) -> Result<()> {
        while self.repo().head().await?.branch != own.branch {
            let why = format!("The run works on {}, and you have switched away from it.", branch_name(own));
            self.run
                .hold(why, &format!("Nothing was undone or committed. Switch back to {}.", branch_name(own)))
                .await?;
        }
        Ok(())
    }

    /// Git itself makes no other commit during a merge or a rebase.
    pub async fn wait_for_git(&self, repo: &Repo) -> Result<()> {
        let why = format!("A merge, a rebase or the like is under way in {}.", repo.root().display());
        self.run.hold(why, "Nothing was committed. Finish it or abort it.").await
    }

    /// Returns where the workspace is, once that is on the branch that the run came from.
    pub async fn wait_for_origin(&self, workspace: &Repo) -> Result<Head> {
        let state = self.run.state();
        let origin = match &state.place.origin {
            Some(origin) => origin.branch.clone(),
            None => workspace.branch_at(state.started_at / 1000).await?,
        };
        loop {
            let head = workspace.head().await?;
            let is_renamed = match origin.as_ref().zip(head.branch.as_ref()) {
                Some((earlier, now)) if earlier != now => workspace.was_renamed(earlier, now).await?,
                _ => false,
            };
            if head.branch == origin || is_renamed {
                return Ok(head);
            }
            let origin = Head { commit: None, branch: origin.clone() };
            let (origin, now) = (branch_name(&origin), branch_name(&head));
            let why =
                format!("The run came from {origin}, and {} is now on {now}.", workspace.root().display());
            self.run.hold(why, &format!("Nothing was merged. Switch back to {origin}.")).await?;
        }
    }

    pub async fn check_branch(&self) -> Result<()> {
        let state = self.run.state();
        let own = state.place.branch.clone().filter(|_| state.prepared);
        let expected = own.or_else(|| state.turns.last()?.head.branch.clone());
        let found = self.repo().head().await?.branch;
        let is_unfinished = state.undoing.is_some()
            || state.turns.last().is_some_and(|turn| turn.stage != Stage::Settled || turn.after.is_none());
        match expected.filter(|expected| Some(expected) != found.as_ref()) {
            Some(branch) if state.spec.commits() || is_unfinished => Err(Error::invalid_state(format!(
                "This run works on the branch {branch}, which is not checked out."
            ))
            .next(format!("Switch back to {branch}, then resume the run."))),
            _ => Ok(()),
        }
    }
}

fn branch_name(head: &Head) -> &str {
    head.branch.as_deref().unwrap_or("a detached HEAD")
}
