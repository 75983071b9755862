//! Carries a request from any process to the one that owns the run.

use std::time::Duration;

use super::Journal;
use crate::Result;
use crate::model::Control;

const POLL: Duration = Duration::from_millis(50);

impl Journal {
    pub async fn send_control(&self, run: &str, control: &Control) -> Result<()> {
        let query = sqlx::query("INSERT INTO controls (run, control) VALUES (?, ?)");
        query.bind(run).bind(serde_json::to_string(control)?).execute(&self.writes).await?;
        self.wrote.send_replace(());
        Ok(())
    }

    /// Waits for the run's next request, and takes it out.
    pub async fn take_control(&self, run: &str) -> Result<Control> {
        let mut wrote = self.wrote.subscribe();
        loop {
            let query =
                sqlx::query_as("SELECT seq, control FROM controls WHERE run = ? ORDER BY seq LIMIT 1");
            let oldest: Option<(i64, String)> = query.bind(run).fetch_optional(&self.reads).await?;
            if let Some((seq, control)) = oldest {
                sqlx::query("DELETE FROM controls WHERE seq = ?").bind(seq).execute(&self.writes).await?;
                return Ok(serde_json::from_str(&control)?);
            }
            let _ = tokio::time::timeout(POLL, wrote.changed()).await;
        }
    }

    /// A request that a dead owner never read must not reach the next one.
    pub async fn drop_controls(&self, run: &str) -> Result<()> {
        sqlx::query("DELETE FROM controls WHERE run = ?").bind(run).execute(&self.writes).await?;
        Ok(())
    }
}
