//! Reads runs and their events, and follows the journal by cursor.

use std::time::Duration;

use sqlx::{QueryBuilder, Sqlite};
use tokio::sync::watch;

use super::Journal;
use crate::error::Result;
use crate::model::{Entry, FeedBatch, Millis, PageRequest, RunEvent, RunSummary};

const PAGE: u32 = 500;
const LARGEST_PAGE: u32 = 5000;
/// How often a follower looks for what other processes wrote, just after it saw some and otherwise.
const BUSY_POLL: Duration = Duration::from_millis(25);
const IDLE_POLL: Duration = Duration::from_millis(200);

pub(super) fn select_entries() -> QueryBuilder<Sqlite> {
    QueryBuilder::new("SELECT seq, run, turn, at, event FROM events WHERE ")
}

/// Without those that only a newer Umpire can read.
fn summaries(rows: Vec<String>) -> Vec<RunSummary> {
    rows.iter().filter_map(|row| serde_json::from_str(row).ok()).collect()
}

impl Journal {
    pub(super) async fn entries(&self, mut query: QueryBuilder<Sqlite>) -> Result<Vec<Entry>> {
        let rows: Vec<(i64, String, u32, i64, String)> =
            query.build_query_as().fetch_all(&self.reads).await?;
        let entry = |(seq, run, turn, at, event): (_, _, _, _, String)| Entry {
            seq,
            run,
            turn,
            at,
            event: serde_json::from_str(&event).unwrap_or(RunEvent::Unknown),
        };
        Ok(rows.into_iter().map(entry).collect())
    }

    pub async fn state_entries(&self, run: &str, after: i64) -> Result<Vec<Entry>> {
        let mut query = QueryBuilder::new(
            "SELECT seq, run, turn, at, event FROM events INDEXED BY events_shaping_state WHERE shapes_state AND run = ",
        );
        query.push_bind(run).push(" AND seq > ").push_bind(after).push(" ORDER BY seq");
        self.entries(query).await
    }

    pub async fn page(&self, run: &str, request: &PageRequest) -> Result<Vec<Entry>> {
        let mut query = select_entries();
        query.push("run = ").push_bind(run);
        if let Some(turn) = request.turn {
            query.push(" AND turn = ").push_bind(turn);
        }
        query.push(" AND seq > ").push_bind(request.after.unwrap_or(0));
        query.push(" AND seq < ").push_bind(request.before.unwrap_or(i64::MAX));
        query.push(if request.after.is_some() { " ORDER BY seq" } else { " ORDER BY seq DESC" });
        query.push(" LIMIT ").push_bind(request.limit.unwrap_or(PAGE).min(LARGEST_PAGE));
        let mut entries = self.entries(query).await?;
        entries.sort_by_key(|entry| entry.seq);
        Ok(entries)
    }

    /// Newest first.
    pub async fn runs(&self, project: i64) -> Result<Vec<RunSummary>> {
        let query = sqlx::query_scalar("SELECT summary FROM runs WHERE project = ? ORDER BY started_at DESC");
        Ok(summaries(query.bind(project).fetch_all(&self.reads).await?))
    }

    pub async fn unfinished_runs(&self) -> Result<Vec<RunSummary>> {
        Ok(summaries(
            sqlx::query_scalar("SELECT summary FROM runs WHERE NOT finished").fetch_all(&self.reads).await?,
        ))
    }

    /// The user's runs that ended for review or short of their goal by themselves, and the loops that reached
    /// theirs, unless the end of their worktree or a later run has settled them.
    pub async fn runs_left_undone(&self) -> Result<Vec<RunSummary>> {
        let query = sqlx::query_scalar(
            "SELECT summary FROM runs AS ended
             WHERE (summary ->> '$.outcome.result' IN ('needsPerson', 'review', 'notAccepted', 'failed')
                    OR summary ->> '$.kind' = 'plan' AND summary ->> '$.outcome.result' = 'passed')
               AND summary ->> '$.parent' IS NULL
               AND summary ->> '$.isSettled' IS NOT 1
               AND NOT EXISTS (
                 SELECT 1 FROM runs
                 WHERE project = ended.project AND started_at > ended.summary ->> '$.updatedAt')",
        );
        Ok(summaries(query.fetch_all(&self.reads).await?))
    }

    /// When a loop of the project last recorded anything.
    pub async fn loops_changed_at(&self, project: i64) -> Result<Millis> {
        let query = sqlx::query_scalar(
            r#"SELECT coalesce(max(summary ->> '$.updatedAt'), 0) FROM runs
               WHERE project = ? AND instr(summary, '"kind":"plan"')"#,
        );
        Ok(query.bind(project).fetch_one(&self.reads).await?)
    }

    /// At most two, which is enough to see that a prefix is ambiguous.
    pub async fn runs_starting_with(&self, prefix: &str) -> Result<Vec<RunSummary>> {
        let query = sqlx::query_scalar("SELECT summary FROM runs WHERE id >= ?1 AND id < ?1 || '~' LIMIT 2");
        Ok(summaries(query.bind(prefix).fetch_all(&self.reads).await?))
    }

    pub async fn feed(&self) -> Result<Feed> {
        let cursor =
            sqlx::query_scalar("SELECT coalesce(max(seq), 0) FROM events").fetch_one(&self.reads).await?;
        Ok(Feed { journal: self.clone(), wrote: self.wrote.subscribe(), cursor, poll: BUSY_POLL })
    }
}

/// Everything that any process writes from now on.
pub struct Feed {
    journal: Journal,
    wrote: watch::Receiver<()>,
    cursor: i64,
    poll: Duration,
}

impl Feed {
    /// Waits until there is something new. Dropping the future loses nothing.
    pub async fn next(&mut self) -> Result<FeedBatch> {
        loop {
            self.wrote.mark_unchanged();
            let batch = self.ready().await?;
            if !batch.entries.is_empty() {
                self.poll = BUSY_POLL;
                return Ok(batch);
            }
            let _ = tokio::time::timeout(self.poll, self.wrote.changed()).await;
            self.poll = (self.poll + Duration::from_millis(5)).min(IDLE_POLL);
        }
    }

    /// What is new now, which may be nothing.
    pub async fn ready(&mut self) -> Result<FeedBatch> {
        let mut query = select_entries();
        query.push("seq > ").push_bind(self.cursor).push(" ORDER BY seq LIMIT ").push_bind(LARGEST_PAGE);
        let entries = self.journal.entries(query).await?;
        self.cursor = entries.last().map_or(self.cursor, |entry| entry.seq);
        let mut changed: Vec<_> = entries
            .iter()
            .filter(|entry| entry.event.shapes_state())
            .map(|entry| entry.run.clone())
            .collect();
        changed.sort();
        changed.dedup();
        Ok(FeedBatch { entries, changed, runs: Vec::new() })
    }
}
