//! Tells a person who is away: through the journal for the window and the terminal, and through their own command.

use std::sync::atomic::Ordering;

use umpire_process::excerpt;

use super::RunContext;
use crate::error::Result;
use crate::journal::Record;
use crate::model::{News, RunEvent, now};
use crate::notify::news_in;

const MOST_REPORT_BYTES: usize = 600;

impl RunContext {
    /// From here on the run's ending is news, unless a parent plays it.
    pub async fn begin_playing(&self) -> Result<()> {
        self.is_played_for_user.store(!self.is_child, Ordering::Relaxed);
        match &*self.settings {
            Err(error) if !self.is_child => {
                self.notice(format!("Your settings cannot be used, so no notify command runs. {error}")).await
            }
            _ => Ok(()),
        }
    }

    pub async fn record(&self, event: RunEvent) -> Result<()> {
        let is_users = self.is_played_for_user.load(Ordering::Relaxed);
        let news = news_in(&event, &self.state(), is_users, &self.recorder.secrets);
        let Some(news) = news else { return self.recorder.record(event).await };
        let announced = self.recorder.record(RunEvent::Announced { news: Box::new(news.clone()) }).await;
        let recorded = self.recorder.record(event).await;
        // Only now, since the command may look the run up. It hears also of a run whose journal has failed.
        self.notify(&news);
        announced.and(recorded)
    }

    fn notify(&self, news: &News) {
        let Some(command) = (*self.settings).as_ref().ok().and_then(|own| own.notify.as_ref()) else {
            return;
        };
        let (journal, secrets) = (self.store.journal.clone(), self.recorder.secrets.clone());
        let (run, turn) = (self.id().to_owned(), self.state().turn_count());
        // Not in the project, whose files could otherwise stand in for the command's own.
        let folder = self.store.home.path().to_owned();
        self.store.notifier.send(command, folder, news, move |trouble| async move {
            let text = excerpt(&secrets.mask(&trouble), MOST_REPORT_BYTES);
            tracing::warn!(run, "{text}");
            let record = Record { run, turn, at: now(), event: RunEvent::Notice { text }, summary: None };
            let _ = journal.append_now(record).await;
        });
    }
}
