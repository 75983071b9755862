//! Commits an accepted turn, and answers what the project's hooks make of it.

use umpire_git::{Committed, TreeId, Winner};
use umpire_referee::{Call, HookRefusal, Phase};

use super::Executor;
use crate::error::{Error, ErrorCode, Result};
use crate::model::{RunEvent, Turn, TurnCommit};
use crate::workspace::MOST_REWRITES;

impl Executor<'_> {
    pub(super) async fn commit_and_settle(&mut self, turn: &Turn) -> Result<()> {
        let after = turn.after.as_ref().unwrap_or(&turn.before);
        if self.run.state().spec.commits() && self.workspace.repo().is_midway() {
            return self.workspace.wait_for_git(self.workspace.repo()).await;
        }
        let (committed, subject) = match self.workspace.committer().commit(turn, after, true).await {
            // The user committed or switched while the hooks ran.
            Err(error)
                if error.code == ErrorCode::NeedsPerson
                    && self.workspace.repo().head().await? != turn.head =>
            {
                return self.was_disturbed(turn, after).await.map(drop);
            }
            committed => committed?,
        };
        let commit = match committed {
            Committed::Done(id) => Some(TurnCommit { id, subject }),
            Committed::Nothing => None,
            Committed::Rewritten { from, to, doubtful } if self.setbacks.rewrites < MOST_REWRITES => {
                self.setbacks.rewrites += 1;
                let to = self
                    .workspace
                    .repo()
                    .with_files(&to, &from, &self.typed_by_user(after, doubtful).await?)
                    .await?;
                if to == from {
                    return Ok(());
                }
                self.run.notice("A commit hook changed the files, so they are judged again.").await?;
                let after = self.workspace.repo().weave(after, &from, &to, Winner::Incoming).await?.tree;
                let files = self.workspace.repo().changes(&turn.before, &after).await?;
                return self.run.record(RunEvent::Rewritten { after, files }).await;
            }
            Committed::Rewritten { .. } => {
                self.setbacks.rewrites = 0;
                return Err(Error::invalid_state("A commit hook changes the files every time that it runs.")
                    .next("Fix the hook, then resume the run."));
            }
            Committed::Refused { hook, output } => return self.hook_refused(turn, hook, output).await,
        };
        self.setbacks.rewrites = 0;
        let base = Some(self.base_after(turn, after));
        self.run.record(RunEvent::Settled { tree: after.clone(), base, commit, is_provisional: false }).await
    }

    /// Those of `doubtful` that the hook leaves alone in a copy of `tree`, where nobody types.
    async fn typed_by_user(&self, tree: &TreeId, mut doubtful: Vec<String>) -> Result<Vec<String>> {
        if doubtful.is_empty() || self.run.state().spec.options.worktree {
            return Ok(Vec::new());
        }
        let io = self.run.io_to("hook-elsewhere.txt");
        let by_hook = async {
            let scratch = self.workspace.referee.elsewhere(tree, io).await?;
            Result::<_>::Ok(
                scratch
                    .repo()
                    .rewritten_by_hook(&doubtful, &self.workspace.committer().supervision())
                    .await?,
            )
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
        self.run.files.save_excerpt(turn.number, "")?;
        self.run.record(RunEvent::Called { call: Box::new(call), facts: turn.facts.clone() }).await
    }
}
