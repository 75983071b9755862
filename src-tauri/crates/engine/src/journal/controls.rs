//! Carries a request from any process to the one that owns the run. It stays until that has acted on it.

use std::time::Duration;

use super::Journal;
use crate::error::Result;
use crate::model::Control;

const POLL: Duration = Duration::from_millis(50);

impl Journal {
    /// Gives the request's number, which no other ever has.
    pub async fn send_control(&self, run: &str, control: &Control) -> Result<i64> {
        let query = sqlx::query("INSERT INTO controls (run, control) VALUES (?, ?)");
        let done = query.bind(run).bind(serde_json::to_string(control)?).execute(&self.writes).await?;
        self.wrote.send_replace(());
        Ok(done.last_insert_rowid())
    }

    /// Oldest first, each with its number. One that only a newer Umpire knows is `None`.
    pub async fn controls(&self, run: &str) -> Result<Vec<(i64, Option<Control>)>> {
        let query = sqlx::query_as("SELECT seq, control FROM controls WHERE run = ? ORDER BY seq");
        let rows: Vec<(i64, String)> = query.bind(run).fetch_all(&self.reads).await?;
        Ok(rows.into_iter().map(|(seq, control)| (seq, serde_json::from_str(&control).ok())).collect())
    }

    /// Returns when there may be a new one.
    pub async fn wait_for_controls(&self) {
        let _ = tokio::time::timeout(POLL, self.wrote.subscribe().changed()).await;
    }

    /// Whether it was still there.
    pub async fn remove_control(&self, seq: i64) -> Result<bool> {
        let done = sqlx::query("DELETE FROM controls WHERE seq = ?").bind(seq).execute(&self.writes).await?;
        Ok(done.rows_affected() > 0)
    }
}
