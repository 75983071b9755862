//! Keeps a front end current: it gets what has changed in a run, and the rows of the lists that have.

use std::collections::HashSet;
use std::time::Duration;

use serde_json::{Map, Value};

use super::Umpire;
use crate::actions::describe;
use crate::error::{Error, ErrorCode, Result};
use crate::journal::Feed;
use crate::model::{FeedBatch, ListChange, RunChange, RunEvent, RunState, RunStatus, TurnAction};

/// Beyond so many, the run that was asked for longest ago is sent whole again.
const MOST_WATCHED: usize = 32;
const LOOK_FOR_THE_DEAD: Duration = Duration::from_secs(1);

/// A run as its follower last got it.
pub(super) struct Watched {
    revision: u32,
    /// As the journal tells it, up to the entry `seq`.
    folded: RunState,
    seq: i64,
    /// All but its turns.
    sent: Map<String, Value>,
    sent_actions: Vec<Vec<TurnAction>>,
}

impl Umpire {
    /// What has changed since the revision that the caller has. With any other, the whole run.
    pub async fn run_change(&self, run: &str, since: Option<u32>) -> Result<RunChange> {
        let id = self.find_run(run).await?.id;
        let mut all = self.watched.lock().await;
        let known = all.iter().position(|watched| watched.folded.id == id).map(|index| all.remove(index));
        let known = known.filter(|watched| Some(watched.revision) == since);
        // Asked first: an owner that leaves in between has written its last event by then.
        let is_owned = self.store.is_owned(&id);
        let entries =
            self.store.journal.state_entries(&id, known.as_ref().map_or(0, |known| known.seq)).await?;
        let (is_whole, last) = (known.is_none(), entries.last().map(|entry| entry.seq));
        let mut first_changed = usize::MAX;
        let mut watched = match known {
            Some(mut watched) => {
                for entry in entries {
                    first_changed = first_changed.min(first_turn_changed(&watched.folded, &entry.event));
                    watched.folded.apply(entry.at, entry.event);
                }
                watched
            }
            None => {
                let lost =
                    || Error::new(ErrorCode::Parse, format!("The database lacks the start of run {id}."));
                let folded = RunState::replay(entries).ok_or_else(lost)?;
                Watched { revision: 0, folded, seq: 0, sent: Map::new(), sent_actions: Vec::new() }
            }
        };
        (watched.seq, watched.revision) = (last.unwrap_or(watched.seq), fastrand::u32(..));

        // The turns are lent to the copy, since there may be thousands.
        let turns = std::mem::take(&mut watched.folded.turns);
        let mut shown = RunState { turns, ..watched.folded.clone() };
        shown.note_owner(is_owned);
        let around = self.circumstances(&shown).await?;
        describe(&mut shown, &around);
        watched.folded.turns = std::mem::take(&mut shown.turns);

        let change = watched.change_to(&shown, first_changed, is_whole)?;
        let oldest = (all.len() + 1).saturating_sub(MOST_WATCHED);
        all.drain(..oldest);
        all.push(watched);
        Ok(change)
    }

    /// Everything that any process writes from now on, and the runs whose process dies.
    pub async fn changes(&self) -> Result<Changes> {
        let feed = self.feed().await?;
        let live = self.store.journal.unfinished_runs().await?.into_iter().map(|run| run.id).collect();
        Ok(Changes { umpire: self.clone(), feed, live, looked_at: tokio::time::Instant::now() })
    }
}

/// An index. Only going back reaches beyond the last turn.
fn first_turn_changed(state: &RunState, event: &RunEvent) -> usize {
    match event {
        RunEvent::Shelved { .. } => 0,
        RunEvent::Rewound { turn, .. }
        | RunEvent::OverrulingBegan { turn, .. }
        | RunEvent::Overruled { turn, .. } => (*turn as usize).saturating_sub(1),
        _ => state.turns.len().saturating_sub(1),
    }
}

impl Watched {
    fn change_to(&mut self, shown: &RunState, first_changed: usize, is_whole: bool) -> Result<RunChange> {
        let mut change = RunChange { revision: self.revision, is_whole, ..RunChange::default() };
        let mut now: Map<String, Value> = serde_json::from_value(serde_json::to_value(shown)?)?;
        now.remove("turns");
        for (name, value) in now.iter().filter(|(name, value)| self.sent.get(*name) != Some(value)) {
            if let (Some(Value::Array(earlier)), Value::Array(items)) = (self.sent.get(name), value) {
                let changed =
                    items.iter().enumerate().filter(|(index, item)| earlier.get(*index) != Some(item));
                let items_changed = changed.map(|(index, item)| (index, item.clone())).collect();
                change.lists.insert(name.clone(), ListChange { length: items.len(), items: items_changed });
            } else {
                change.fields.insert(name.clone(), value.clone());
            }
        }
        self.sent = now;

        let (turns, mut items) = (&self.folded.turns, Vec::new());
        for (index, turn) in turns.iter().enumerate() {
            if index >= first_changed || self.sent_actions.get(index) != Some(&turn.actions) {
                items.push((index, serde_json::to_value(turn)?));
            }
        }
        self.sent_actions = turns.iter().map(|turn| turn.actions.clone()).collect();
        if is_whole || !items.is_empty() {
            change.lists.insert("turns".into(), ListChange { length: turns.len(), items });
        }
        Ok(change)
    }
}

/// The journal's feed, with the row of each run that has changed.
pub struct Changes {
    umpire: Umpire,
    feed: Feed,
    /// A process that dies leaves no word in the journal, so these are looked at.
    live: HashSet<String>,
    looked_at: tokio::time::Instant,
}

impl Changes {
    pub async fn next(&mut self) -> Result<FeedBatch> {
        loop {
            let due = self.looked_at + LOOK_FOR_THE_DEAD;
            let mut batch = match self.live.is_empty() {
                true => self.feed.next().await?,
                false => tokio::time::timeout_at(due, self.feed.next())
                    .await
                    .unwrap_or(Ok(FeedBatch::default()))?,
            };
            if tokio::time::Instant::now() >= due {
                self.looked_at = tokio::time::Instant::now();
                let dead = self.live.iter().filter(|run| !self.umpire.store.is_owned(run));
                let dead: Vec<_> = dead.filter(|run| !batch.changed.contains(run)).cloned().collect();
                batch.changed.extend(dead);
            }
            for run in &batch.changed {
                self.live.remove(run);
                // It may have been pruned since.
                let Ok(row) = self.umpire.find_run(run).await else { continue };
                if !matches!(row.status, RunStatus::Finished | RunStatus::Interrupted) {
                    self.live.insert(run.clone());
                }
                batch.runs.push(row);
            }
            if !batch.entries.is_empty() || !batch.changed.is_empty() {
                return Ok(batch);
            }
        }
    }
}

#[cfg(test)]
mod tests;
