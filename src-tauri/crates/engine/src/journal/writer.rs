//! The one task in a process that appends events, many to a transaction.

use std::sync::Arc;
use std::time::Duration;

use sqlx::SqlitePool;
use tokio::sync::{mpsc, oneshot, watch};

use super::Journal;
use crate::error::{Error, ErrorCode, Result};
use crate::model::{Millis, RunEvent, RunStatus, RunSummary};

const BATCH: usize = 2048;
/// How long transcript may wait for more of its kind: about one frame.
const GATHER: Duration = Duration::from_millis(15);
const JOINED_TEXT_BYTES: usize = 16 * 1024;

pub(crate) struct Record {
    pub run: String,
    pub turn: u32,
    pub at: Millis,
    pub event: RunEvent,
    /// The run as it stands after an event that shapes its state.
    pub summary: Option<RunSummary>,
}

pub(super) type Queue = mpsc::Sender<(Record, Option<Receipt>)>;
type Receipt = oneshot::Sender<Result<()>>;

impl Journal {
    /// An event that shapes the run's state is stored when this returns. Transcript is only queued.
    pub async fn append(&self, record: Record) -> Result<()> {
        let waits = record.summary.is_some();
        self.enqueue(record, waits).await
    }

    /// For transcript that comes after its run's end, when no later event would see it stored.
    pub async fn append_now(&self, record: Record) -> Result<()> {
        self.enqueue(record, true).await
    }

    async fn enqueue(&self, record: Record, waits: bool) -> Result<()> {
        let closed = || Error::new(ErrorCode::General, "The database has closed.");
        let (receipt, stored) = waits.then(oneshot::channel).unzip();
        self.queue.send((record, receipt)).await.map_err(|_| closed())?;
        match stored {
            Some(stored) => stored.await.map_err(|_| closed())?,
            None => Ok(()),
        }
    }

    pub async fn delete_run(&self, run: &str) -> Result<()> {
        let mut transaction = self.writes.begin_with("BEGIN IMMEDIATE").await?;
        for statement in [
            "DELETE FROM events WHERE run = ?",
            "DELETE FROM controls WHERE run = ?",
            "DELETE FROM runs WHERE id = ?",
        ] {
            sqlx::query(statement).bind(run).execute(&mut *transaction).await?;
        }
        Ok(transaction.commit().await?)
    }
}

pub(super) fn start(writes: SqlitePool, wrote: Arc<watch::Sender<()>>) -> Queue {
    let (queue, mut queued): (Queue, _) = mpsc::channel(BATCH);
    tokio::spawn(async move {
        let mut batch = Vec::new();
        while queued.recv_many(&mut batch, BATCH).await > 0 {
            let deadline = tokio::time::Instant::now() + GATHER;
            while batch.len() < BATCH && batch.iter().all(|(_, receipt)| receipt.is_none()) {
                let more = tokio::time::timeout_at(deadline, queued.recv_many(&mut batch, BATCH)).await;
                if !matches!(more, Ok(1..)) {
                    break;
                }
            }
            let (records, receipts): (Vec<_>, Vec<_>) = batch.drain(..).unzip();
            let result = store(&writes, join_text(records)).await;
            if let Err(error) = &result {
                tracing::error!(%error, "events were not stored");
            }
            for receipt in receipts.into_iter().flatten() {
                let _ = receipt.send(result.clone());
            }
            wrote.send_replace(());
        }
    });
    queue
}

/// Agents stream a few letters at a time. One row for each would be most of the journal.
fn join_text(records: Vec<Record>) -> Vec<Record> {
    use RunEvent::{Text, Thought};
    let mut joined: Vec<Record> = Vec::new();
    for record in records {
        let earlier = joined.iter_mut().rev().find(|earlier| earlier.run == record.run);
        match (earlier.map(|earlier| &mut earlier.event), &record.event) {
            (Some(Text { text }), Text { text: more }) | (Some(Thought { text }), Thought { text: more })
                if text.len() < JOINED_TEXT_BYTES =>
            {
                text.push_str(more);
            }
            _ => joined.push(record),
        }
    }
    joined
}

async fn store(writes: &SqlitePool, records: Vec<Record>) -> Result<()> {
    let mut transaction = writes.begin_with("BEGIN IMMEDIATE").await?;
    for record in records {
        sqlx::query("INSERT INTO events (run, turn, at, shapes_state, event) VALUES (?, ?, ?, ?, ?)")
            .bind(&record.run)
            .bind(record.turn)
            .bind(record.at)
            .bind(record.event.shapes_state())
            .bind(serde_json::to_string(&record.event)?)
            .execute(&mut *transaction)
            .await?;
        if let Some(summary) = record.summary {
            sqlx::query(
                "INSERT OR REPLACE INTO runs (id, project, started_at, finished, summary) VALUES (?, ?, ?, ?, ?)",
            )
            .bind(&summary.id)
            .bind(summary.project)
            .bind(summary.started_at)
            .bind(summary.status == RunStatus::Finished)
            .bind(serde_json::to_string(&summary)?)
            .execute(&mut *transaction)
            .await?;
        }
    }
    Ok(transaction.commit().await?)
}
