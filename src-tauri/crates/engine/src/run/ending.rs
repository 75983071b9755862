//! The ways in which a process lets go of a run.

use tokio_util::task::AbortOnDropHandle;

use super::{Run, RunHandle, tasks};
use crate::error::{Error, ErrorCode, Result};
use crate::model::{Intervention, Outcome, RunEvent, RunResult, Stage, WorktreeEnd};

impl Run {
    /// Rewinds or overrules a run that has ended, which then waits to be resumed.
    pub async fn intervene_and_finish(mut self, intervention: Intervention) -> Result<()> {
        let _listening = AbortOnDropHandle::new(tokio::spawn(self.context.clone().listen()));
        let earlier = self.context.state().outcome.clone();
        let done = async {
            self.recover().await?;
            // The user may ask again for what was cut short.
            if !self.context.state().waiting.interventions.contains(&intervention) {
                self.context.record(RunEvent::InterventionAsked { intervention }).await?;
            }
            while let Some(next) = self.context.state().waiting.interventions.first().copied() {
                self.intervene(next).await?;
            }
            Result::<()>::Ok(())
        };
        let (done, state) = (done.await, self.context.state());
        let has_gone_back = done.is_ok()
            || !state.waiting.interventions.is_empty()
            || state.turn(intervention.turn()).is_some_and(|turn| turn.rewound);
        let waiting = Outcome::new(RunResult::Stopped, "It waits to be resumed.").next(self.resume_hint());
        self.finish(earlier.filter(|_| !has_gone_back).unwrap_or(waiting)).await;
        done
    }

    /// Closes a run whose process died, without going on with it. Its files stay as they are.
    pub async fn abandon(mut self) -> Result<()> {
        self.stop_leftovers().await;
        let state = self.context.state();
        let recovered = match state.worktree_end {
            Some(_) => self.workspace.removal().finish_removal().await,
            None if state.undoing.is_some() || self.workspace.check_branch().await.is_err() => Ok(()),
            None => self.executor().close_interrupted_turn().await,
        };
        let recovered = recovered.and(self.children.abandon_interrupted().await);
        let outcome = self.broken_off(Error::interrupted());
        self.finish(outcome).await;
        recovered
    }

    /// Keep or Discard. The run's result stays what it was.
    pub fn give_up_worktree(self, end: WorktreeEnd) -> RunHandle {
        self.spawn(move |mut run| async move {
            let earlier = run
                .context
                .state()
                .outcome
                .clone()
                .unwrap_or_else(|| Outcome::new(RunResult::Stopped, "Stopped."));
            run.players.dismiss().await;
            let outcome = match run.workspace.removal().remove_worktree(end, None).await {
                Ok(()) => Outcome { next_step: None, ..earlier },
                Err(error) => error.into(),
            };
            run.finish(outcome).await
        })
    }

    /// Takes the work of a task that did not pass out of the tree. The run's result stays.
    pub(super) async fn put_aside(mut self, outcome: Outcome) -> Result<()> {
        let state = self.context.state();
        let done = async {
            if state.spec.options.worktree {
                self.players.dismiss().await;
                return self.workspace.removal().remove_worktree(WorktreeEnd::Discard, None).await;
            }
            if state.shelf.is_none() || state.undoing.is_some() {
                self.recover().await?;
            }
            self.workspace.history().shelve().await
        };
        let done = done.await;
        self.finish(outcome).await;
        done
    }

    pub(super) fn broken_off(&self, error: Error) -> Outcome {
        let outcome = Outcome::from(error);
        Outcome { next_step: outcome.next_step.clone().or_else(|| Some(self.resume_hint())), ..outcome }
    }

    fn resume_hint(&self) -> String {
        format!("Go on with `umpire resume {}`.", self.context.id())
    }

    pub(super) async fn finish(mut self, mut outcome: Outcome) -> Outcome {
        self.children.halt().await;
        if let Some(task_loop) = &mut self.task_loop
            && let Err(error) = task_loop.let_go().await
        {
            outcome = error.into();
        }
        self.players.dismiss().await;
        // After a failed write the journal may still have the turn as playing.
        let is_played = self.context.state().open_turn().is_none_or(|turn| turn.stage != Stage::Playing);
        if is_played && outcome.error != Some(ErrorCode::FileSystem) {
            self.workspace.watcher().forget_watch();
        }
        tracing::info!(run = self.context.id(), result = ?outcome.result, "the run ended");
        // The tree is free by the time that anyone reads that the run has ended.
        self.locks.truncate(1);
        self.landing_lock = None;
        let outcome = self.record_the_end(outcome).await.unwrap_or_else(Outcome::from);
        let (store, id, is_taken_up) =
            (self.context.store.clone(), self.context.id().to_owned(), self.is_taken_up);
        drop(self);
        match is_taken_up {
            true => tasks::follow_with_task(store, id, outcome).await,
            false => outcome,
        }
    }

    /// Says what is left undone of the user's wishes.
    async fn record_the_end(&self, mut outcome: Outcome) -> Result<Outcome> {
        self.context.take_lasting_controls().await?;
        let state = self.context.state();
        let unread = state.progress.messages.iter().filter(|message| !message.is_note);
        let unread = unread.map(|message| format!("This message has reached no agent: {}", message.quoted()));
        let pending = state.waiting.interventions.iter().map(|intervention| match intervention {
            Intervention::Rewind { turn, .. } => format!("The rewind to turn {turn} is not finished."),
            Intervention::Overrule { turn } => format!("The overruling of turn {turn} is not finished."),
        });
        let sentences: Vec<_> =
            unread.chain(pending).filter(|sentence| !outcome.message.contains(sentence)).collect();
        sentences.iter().for_each(|sentence| outcome.add(sentence));
        self.context.record(RunEvent::Finished { outcome: outcome.clone() }).await?;
        // Its sender saw the run going on, and took it for received.
        self.context.take_lasting_controls().await?;
        Ok(self.context.state().outcome.clone().unwrap_or(outcome))
    }
}
