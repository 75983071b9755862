//! What the user changes while a turn is open: it joins the turn's base, and the run asks if it matters.

use umpire_git::{Head, Repo, TreeId};
use umpire_referee::{Io, RefereeError};

use super::Run;
use super::recovery::commits_since;
use crate::model::{Base, Question, Reply, RunEvent, Stage, Topic, Turn};
use crate::narrator::listed;
use crate::{Error, ErrorCode, Result};

/// What a run does not go past without the user's word.
#[derive(Default)]
pub(super) struct Meanwhile {
    pub is_switched: bool,
    pub has_moved: bool,
    pub tests: Vec<String>,
    /// Files in which the user's lines cannot be parted from the player's.
    pub shared: Vec<String>,
}

impl Run {
    /// Records the open turn's trees as they are with the user's changes to `files`, and the branch at `head`.
    pub(super) async fn take_in(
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
                self.notice(format!(
                    "These commits count as yours, and stay on the branch unjudged: {subjects}."
                ))
                .await?;
            }
        }
        let changed = self.referee.what_changed(&turn.base.tree, base).await?;
        let is_stale = turn.base.is_stale || !changed.tests.is_empty() || !changed.production.is_empty();
        let base = Base { tree: base.clone(), is_stale, ..turn.base.clone() };
        let head = has_moved.then(|| head.clone());
        self.record(RunEvent::UserEdited { tree: before.clone(), base, after: after.cloned(), files, head })
            .await?;
        Ok(Meanwhile { is_switched, has_moved, tests: changed.tests, shared: Vec::new() })
    }

    /// Takes in what has changed since the player finished, unless the tests did it.
    /// Gives nothing if the turn can go on as it is.
    pub(super) async fn take_in_later_changes(
        &self,
        turn: &Turn,
        after: &TreeId,
    ) -> Result<Option<Meanwhile>> {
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
            if !code.is_empty() || turn.stage == Stage::Testing && self.has_waited() {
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
        shared.retain(|_| !self.has_waited());
        Ok(Some(Meanwhile { shared, ..meanwhile }))
    }

    /// Nobody reports the tests' edits, so they run again where the user cannot have had a hand in it.
    async fn written_by_tests(&self, tree: &TreeId) -> Result<Vec<String>> {
        if self.state().spec.test_command.is_none() {
            return Ok(Vec::new());
        }
        let io = Io { output_file: self.files.path("tests-elsewhere.txt"), ..self.io(0) };
        match self.referee.written_by_tests_of(tree, io).await {
            Err(error @ (RefereeError::Cancelled | RefereeError::Io { .. })) => Err(error.into()),
            Err(error) => {
                self.notice(format!("What changed since the turn counts as yours, since the tests cannot run elsewhere. {error}")).await?;
                Ok(Vec::new())
            }
            Ok(files) => Ok(files),
        }
    }

    /// Returns once the run may go on.
    pub(super) async fn ask_about(&self, turn: &Turn, meanwhile: Meanwhile) -> Result<()> {
        if meanwhile.is_switched {
            return self.wait_for_branch(&turn.head).await;
        }
        let Meanwhile { has_moved, tests, shared, .. } = meanwhile;
        let reasons = [
            has_moved.then(|| format!("You moved {} during the turn.", branch_name(&turn.head))),
            (!tests.is_empty()).then(|| format!("Tests changed during the turn, and not by the player: {}.", listed(tests.iter()))),
            (!shared.is_empty()).then(|| {
                format!("You and the player changed the same lines of {}, which count as yours and stay uncommitted.", listed(shared.iter()))
            }),
        ];
        let reasons: Vec<_> = reasons.into_iter().flatten().collect();
        if reasons.is_empty() {
            return Ok(());
        }
        self.hold(
            reasons.join(" "),
            "Nothing was undone or committed. The turn will be judged on top of your changes.",
        )
        .await
    }

    pub(super) async fn wait_for_branch(&self, own: &Head) -> Result<()> {
        while self.repo().head().await?.branch != own.branch {
            let why = format!("The run works on {}, and you have switched away from it.", branch_name(own));
            self.hold(why, &format!("Nothing was undone or committed. Switch back to {}.", branch_name(own)))
                .await?;
        }
        Ok(())
    }

    /// Git itself makes no other commit during a merge or a rebase.
    pub(super) async fn wait_for_git(&self, repo: &Repo) -> Result<()> {
        let why = format!("A merge, a rebase or the like is under way in {}.", repo.root().display());
        self.hold(why, "Nothing was committed. Finish it or abort it.").await
    }

    /// Waits for the user's word. With nobody there the run ends, and so does its loop, with all left as it is.
    pub(super) async fn hold(&self, why: String, detail: &str) -> Result<()> {
        if self
            .ask(Question::new(Topic::YourChange, &why, detail).choice(Reply::Yes, "Go on"))
            .await?
            .is_some()
        {
            return Ok(());
        }
        self.record(RunEvent::Held).await?;
        let run = self.desk.recorder.parent.as_deref().unwrap_or(self.id());
        Err(Error::new(ErrorCode::NeedsPerson, why)
            .next(format!("{detail} Go on with `umpire resume {run}`.")))
    }
}

pub(super) fn branch_name(head: &Head) -> &str {
    head.branch.as_deref().unwrap_or("a detached HEAD")
}
