//! What became of the files while a command steered a run, which it does not follow.

use umpire_engine::model::{PageRequest, RunEvent};
use umpire_engine::narrator::{Detail, Narrator};
use umpire_engine::{Result, Umpire};

pub struct News<'a> {
    umpire: &'a Umpire,
    run: String,
    after: Option<i64>,
}

impl<'a> News<'a> {
    pub async fn from_now(umpire: &'a Umpire, run: &str) -> Result<Self> {
        let run = umpire.find_run(run).await?.id;
        let last = umpire.page(&run, &PageRequest { limit: Some(1), ..PageRequest::default() }).await?;
        Ok(Self { umpire, run, after: last.last().map(|entry| entry.seq) })
    }

    /// The news, and then `closing`.
    pub async fn and(mut self, closing: &str) -> Result<String> {
        let (mut narrator, mut text) = (Narrator::new(Detail::Calls), String::new());
        loop {
            let entries = self
                .umpire
                .page(&self.run, &PageRequest { after: self.after, ..PageRequest::default() })
                .await?;
            let Some(last) = entries.last() else { return Ok(text + closing) };
            self.after = Some(last.seq);
            for entry in &entries {
                if matches!(
                    entry.event,
                    RunEvent::WorkSetAside { .. } | RunEvent::LeftOut { .. } | RunEvent::Notice { .. }
                ) {
                    text += &narrator.tell(entry.turn, &entry.event);
                }
            }
        }
    }
}
