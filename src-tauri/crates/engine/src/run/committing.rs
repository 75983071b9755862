//! Commits an accepted turn, and answers what the project's hooks make of it.

use std::collections::BTreeMap;

use umpire_git::{
    CommitRequest, Committable, Committed, GitError, LeftOut, LineKind, MESSAGE_HOOKS, TreeId, Winner,
};
use umpire_referee::{Call, HookRefusal, Io, Phase, cases_named};

use super::commit_message::{Grounds, Message};
use super::convention::{Refusal, first_line};
use super::playing::excerpt_file;
use super::{Run, commit_message};
use crate::model::{Base, RunEvent, Turn, TurnCommit, TurnKind};
use crate::{Error, ErrorCode, Result};

/// A hook that changes the files every time it runs would never let a commit through.
pub(super) const MOST_REWRITES: u32 = 2;

impl Run {
    pub(super) async fn commit_and_settle(&mut self, turn: &Turn) -> Result<()> {
        let after = turn.after.as_ref().unwrap_or(&turn.before);
        if self.state().spec.commits() && self.repo().is_midway() {
            return self.wait_for_git(self.repo()).await;
        }
        let (committed, subject) = match self.commit(turn, after, true).await {
            // The user committed or switched while the hooks ran.
            Err(error) if error.code == ErrorCode::NeedsPerson && self.repo().head().await? != turn.head => {
                return self.was_disturbed(turn, after).await.map(drop);
            }
            committed => committed?,
        };
        let commit = match committed {
            Committed::Done(id) => Some(TurnCommit { id, subject }),
            Committed::Nothing => None,
            Committed::Rewritten { from, to, doubtful } if self.rewrites < MOST_REWRITES => {
                self.rewrites += 1;
                let to =
                    self.repo().with_files(&to, &from, &self.typed_by_user(after, doubtful).await?).await?;
                if to == from {
                    return Ok(());
                }
                self.notice("A commit hook changed the files, so they are judged again.").await?;
                let after = self.repo().weave(after, &from, &to, Winner::Incoming).await?.tree;
                let files = self.repo().changes(&turn.before, &after).await?;
                return self.record(RunEvent::Rewritten { after, files }).await;
            }
            Committed::Rewritten { .. } => {
                self.rewrites = 0;
                return Err(Error::invalid_state("A commit hook changes the files every time that it runs.")
                    .next("Mend the hook, then resume the run."));
            }
            Committed::Refused { hook, output } => return self.hook_refused(turn, hook, output).await,
        };
        self.rewrites = 0;
        let base = Some(Base::new(after.clone(), turn.standing.clone()));
        self.record(RunEvent::Settled { tree: after.clone(), base, commit }).await
    }

    /// Those of `doubtful` that the hook leaves alone in a copy of `tree`, where nobody types.
    async fn typed_by_user(&self, tree: &TreeId, mut doubtful: Vec<String>) -> Result<Vec<String>> {
        if doubtful.is_empty() || self.state().spec.options.worktree {
            return Ok(Vec::new());
        }
        let io = Io { output_file: self.files.path("hook-elsewhere.txt"), ..self.io(0) };
        let by_hook = async {
            let scratch = self.referee.elsewhere(tree, io).await?;
            Result::<_>::Ok(scratch.repo().rewritten_by_hook(&doubtful, &self.supervision()).await?)
        };
        match by_hook.await {
            Ok(by_hook) => doubtful.retain(|path| !by_hook.contains(path)),
            Err(error) if error.code == ErrorCode::Interrupted => return Err(error),
            Err(error) => tracing::warn!(%error, "the hook could not be tried in a scratch checkout"),
        }
        Ok(doubtful)
    }

    async fn hook_refused(&self, turn: &Turn, hook: &str, output: String) -> Result<()> {
        let call = turn.call.clone().unwrap_or_else(|| Call::without_tests(Phase::Repair));
        let call = HookRefusal { hook, output: &output }.judge(call);
        self.files.save_unflushed(&excerpt_file(turn.number), &"")?;
        self.record(RunEvent::Called { call: Box::new(call), standing: turn.standing.clone() }).await
    }

    /// Commits what changed from the turn's base to `after`, if the branch is still at the turn's head. Also gives the subject.
    pub(super) async fn commit(
        &self,
        turn: &Turn,
        after: &TreeId,
        is_accepted: bool,
    ) -> Result<(Committed, String)> {
        let state = self.state();
        if !state.spec.commits() {
            return Ok((Committed::Nothing, String::new()));
        }
        let message = commit_message::of_turn(&state, turn, is_accepted, &self.grounds(turn, after).await?);
        // Reds fail by design, as a set-up with no tests may, so only their message is put to the hooks.
        // An overruling is the user's last word.
        let run_hooks = is_accepted && !matches!(turn.played_as(), TurnKind::Red | TurnKind::Setup);
        let text = match (is_accepted, run_hooks) {
            (true, true) => self.convention().await?.write(&message)?,
            (true, false) => self.agree_on(&message).await?.text,
            (false, _) => self.best_wording(&message).await?,
        };
        let (repo, merging) = (self.repo(), state.merging.as_ref());
        let committed = &repo.tree_at(&turn.head).await?;
        let (onto, before) =
            merging.map_or((committed, &turn.base.tree), |merging| (&merging.joined, &merging.tree));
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
                self.record(RunEvent::LeftOut { files }).await?;
            }
        }
        Ok(done)
    }

    async fn grounds(&self, turn: &Turn, after: &TreeId) -> Result<Grounds> {
        let (state, is_verified) = (self.state(), self.verify_failed_before());
        let (task, subject) = (state.task_text(), crate::policy::commit_subject(&state, turn));
        if !matches!(turn.kind(), TurnKind::Repair | TurnKind::Green) || subject.contains(task.trim()) {
            return Ok(Grounds { cases: Vec::new(), is_verified });
        }
        let production = self.referee.what_changed(&turn.base.tree, after).await?.production;
        let mut files = self.repo().diff(&turn.base.tree, after, None).await?;
        files.retain(|diff| production.contains(&diff.file.path));
        let lines = files.iter().flat_map(|file| &file.hunks).flat_map(|hunk| &hunk.lines);
        let added: Vec<_> =
            lines.filter(|line| line.kind == LineKind::Added).map(|line| &*line.text).collect();
        let task = umpire_process::Secrets::from_env().mask(&task).to_string();
        let cases = cases_named(&task, &added.join("\n")).into_iter().filter(|case| !subject.contains(case));
        Ok(Grounds { cases: cases.map(str::to_owned).collect(), is_verified })
    }

    /// Starts with `text`, and finds another form of the message if a hook refuses that.
    pub(super) async fn commit_as_worded<F>(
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
