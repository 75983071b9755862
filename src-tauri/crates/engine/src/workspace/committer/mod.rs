//! Commits a turn.

mod hooks;

use std::collections::BTreeMap;

pub(super) use hooks::Knowledge;
use umpire_git::{CommitRequest, Committable, Committed, GitError, LeftOut, LineKind, MESSAGE_HOOKS, TreeId};
use umpire_referee::cases_named;

use super::Workspace;
use crate::commit::message::{self, Grounds};
use crate::commit::{Message, Refusal, first_line};
use crate::context::RunContext;
use crate::error::Result;
use crate::model::{RunEvent, Turn};
use crate::policy::{self, Committing};

/// A hook that changes the files every time it runs would never let a commit through.
pub(crate) const MOST_REWRITES: u32 = 2;

/// Makes a run's commits, under the project's hooks and with the user's signature.
pub(crate) struct Committer<'a> {
    pub(super) run: &'a RunContext,
    pub(super) workspace: &'a Workspace,
}

impl Committer<'_> {
    /// Commits the turn's work in `after` with that of the provisional turns, if the branch is still at the turn's head. Also gives the subject.
    pub async fn commit(
        &self,
        turn: &Turn,
        after: &TreeId,
        is_accepted: bool,
    ) -> Result<(Committed, String)> {
        let state = self.run.state();
        if !state.spec.commits() {
            return Ok((Committed::Nothing, String::new()));
        }
        let (terms, base) =
            (policy::terms(&state, turn).commit, self.workspace.last_final(&turn.base).await?.tree);
        let message = message::of_turn(&state, turn, is_accepted, &self.grounds(&terms, &base, after).await?);
        // An overruling is the user's last word.
        let run_hooks = is_accepted && !terms.is_red;
        let text = match (is_accepted, run_hooks) {
            (true, true) => self.convention().await?.write(&message)?,
            (true, false) => self.agree_on(&message).await?.text,
            (false, _) => self.best_wording(&message).await?,
        };
        let (repo, merging) = (self.workspace.repo(), terms.merging.as_ref());
        let committed = &repo.tree_at(&turn.head).await?;
        let (onto, before) = merging.map_or((committed, &base), |merging| (&merging.joined, &merging.tree));
        let Committable { tree, left_out } = &repo.committable(onto, before, after).await?;
        let (head, merges) = ((&turn.head, committed), merging.and_then(|merging| merging.commit.as_ref()));
        let attempt = |text: String| async move {
            repo.commit(CommitRequest {
                head,
                tree,
                message: &text,
                run_hooks,
                merges,
                supervision: &self.supervision(),
            })
            .await
        };
        let done = self.commit_as_worded(&message, text, attempt).await?;
        if matches!(done.0, Committed::Done(_) | Committed::Nothing) {
            let inside = repo
                .uncommitted_in_submodules(false)
                .await?
                .into_iter()
                .map(|path| (path, LeftOut::InSubmodule));
            let files: BTreeMap<_, _> = left_out.clone().into_iter().chain(inside).collect();
            if !files.is_empty() {
                self.run.record(RunEvent::LeftOut { files }).await?;
            }
        }
        Ok(done)
    }

    async fn grounds(&self, terms: &Committing, base: &TreeId, after: &TreeId) -> Result<Grounds> {
        let (state, is_verified) = (self.run.state(), self.workspace.task_checks().verify_failed_before());
        let (task, subject) = (state.task_text(), &terms.subject);
        let changes = self.workspace.repo().changes(base, after).await?;
        if !terms.quotes_cases || subject.contains(task.trim()) {
            return Ok(Grounds { cases: Vec::new(), is_verified, files: changes });
        }
        let production = self.workspace.referee.what_changed(base, after).await?.production;
        let mut files = self.workspace.repo().diff(base, after, None).await?;
        files.retain(|diff| production.contains(&diff.file.path));
        let lines = files.iter().flat_map(|file| &file.hunks).flat_map(|hunk| &hunk.lines);
        let added: Vec<_> =
            lines.filter(|line| line.kind == LineKind::Added).map(|line| &*line.text).collect();
        let task = umpire_process::Secrets::from_env().mask(&task).to_string();
        let cases = cases_named(&task, &added.join("\n")).into_iter().filter(|case| !subject.contains(case));
        Ok(Grounds { cases: cases.map(str::to_owned).collect(), is_verified, files: changes })
    }

    /// Starts with `text`, and finds another form of the message if a hook refuses that.
    pub async fn commit_as_worded<F>(
        &self,
        message: &Message,
        mut text: String,
        attempt: impl Fn(String) -> F,
    ) -> Result<(Committed, String)>
    where
        F: Future<Output = Result<Committed, GitError>>,
    {
        let mut refused = Vec::new();
        loop {
            let committed = self.signed(|| attempt(text.clone())).await?;
            match committed {
                Committed::Refused { hook, output } if MESSAGE_HOOKS.contains(&hook) => {
                    let offered = self.agree_on(message).await?.offered;
                    refused.push(text);
                    // The hook takes it alone, and not with these files.
                    if refused.contains(&offered) {
                        let refusal = Refusal { hook, subject: first_line(&offered).into(), output };
                        return Err(self.refused(&refusal));
                    }
                    text = offered;
                }
                committed => return Ok((committed, first_line(&text).into())),
            }
        }
    }
}
