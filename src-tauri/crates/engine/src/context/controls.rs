//! Takes what other processes ask of a run. Each request is on record before it leaves the queue.

use std::sync::Arc;

use super::RunContext;
use crate::error::Result;
use crate::model::{Control, Intervention, RunEvent};
use crate::policy;

impl RunContext {
    /// For as long as the run lasts.
    pub async fn listen(self: Arc<Self>) {
        loop {
            if let Err(error) = self.take_controls(|_| true).await {
                // A run that can no longer be stopped from outside must not go on.
                return self.end(error.into());
            }
            self.store.journal.wait_for_controls().await;
        }
    }

    /// For when nobody listens. The others are dropped.
    pub async fn take_lasting_controls(&self) -> Result<()> {
        self.take_controls(Control::is_lasting).await
    }

    async fn take_controls(&self, is_wanted: impl Fn(&Control) -> bool) -> Result<()> {
        let _alone = self.obeying.lock().await;
        for (seq, control) in self.store.journal.controls(self.id()).await? {
            if let Some(control) = control.filter(&is_wanted) {
                self.obey(seq, control).await?;
            }
            self.store.journal.remove_control(seq).await?;
        }
        Ok(())
    }

    async fn obey(&self, seq: i64, control: Control) -> Result<()> {
        let state = self.state();
        let event = match control {
            Control::Stop => {
                self.stop.cancel();
                None
            }
            Control::Pause => Some(RunEvent::PauseRequested),
            Control::Unpause => state.is_pausing().then_some(RunEvent::Resumed),
            Control::Message { text, images, key } => {
                let key = key.or(Some(seq.to_string()));
                let is_new = state.inbox.iter().all(|message| message.key != key);
                is_new.then_some(RunEvent::UserMessage { text, images, key, is_note: false })
            }
            Control::AnswerApproval { id, .. } | Control::AnswerQuestion { id, .. } => {
                let waiting = self.shared().waiting.remove(&id);
                waiting.into_iter().for_each(|waiting| drop(waiting.send(control.clone())));
                None
            }
            Control::Rewind { turn, force } => {
                return self.intervene(Intervention::Rewind { turn, force }).await;
            }
            Control::Overrule { turn } => return self.intervene(Intervention::Overrule { turn }).await,
            control => policy::obey(&state, &control),
        };
        drop(state);
        match event {
            Some(event) => self.record(event).await,
            None => Ok(()),
        }
    }

    async fn intervene(&self, intervention: Intervention) -> Result<()> {
        let waiting = self.state().waiting.interventions.clone();
        // After a crash a request can be both on record and still in the queue.
        if !waiting.contains(&intervention) {
            self.record(RunEvent::InterventionAsked { intervention }).await?;
        }
        if waiting.is_empty() {
            self.step().cancel();
        }
        Ok(())
    }
}
