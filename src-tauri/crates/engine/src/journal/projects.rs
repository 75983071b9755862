//! The projects that were opened.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::Journal;
use crate::error::{Error, Result};
use crate::model::{Project, now};

fn project((id, root, opened_at): (i64, String, i64)) -> Project {
    let root = PathBuf::from(root);
    let name = root.file_name().unwrap_or(root.as_os_str()).to_string_lossy().into_owned();
    Project { id, is_missing: !root.is_dir(), root, name, opened_at }
}

fn as_text(root: &Path) -> Result<&str> {
    root.to_str().ok_or_else(|| {
        Error::invalid_input(format!("The path {} is not valid Unicode.", root.display()))
            .next("Rename the folder.")
    })
}

impl Journal {
    pub async fn open_project(&self, root: &Path) -> Result<Project> {
        let query = sqlx::query_as(
            "INSERT INTO projects (root, opened_at) VALUES (?1, ?2)
             ON CONFLICT (root) DO UPDATE SET opened_at = ?2 RETURNING id, root, opened_at",
        );
        // `fetch_one` would return before the statement ends, and so before it is committed.
        let rows = query.bind(as_text(root)?).bind(now()).fetch_all(&self.writes).await?;
        Ok(rows.into_iter().map(project).next().ok_or(sqlx::Error::RowNotFound)?)
    }

    /// The projects that these runs belong to, with that of the latest run last.
    pub async fn projects_of_runs(&self, runs: &[String]) -> Result<Vec<i64>> {
        let query = sqlx::query_scalar(
            "SELECT project FROM runs WHERE id IN (SELECT value FROM json_each(?))
             GROUP BY project ORDER BY max(started_at)",
        );
        Ok(query.bind(serde_json::to_string(runs)?).fetch_all(&self.reads).await?)
    }

    /// The project's events that say where a run works, each with its number.
    pub async fn events_with_paths(&self, project: i64) -> Result<Vec<(i64, Value)>> {
        let query = sqlx::query_as(
            "SELECT seq, event FROM events WHERE shapes_state AND run IN (SELECT id FROM runs WHERE project = ?)
             AND event ->> 'type' IN ('started', 'loopRestarted', 'playerReplaced')",
        );
        let rows: Vec<(i64, String)> = query.bind(project).fetch_all(&self.reads).await?;
        rows.into_iter().map(|(seq, event)| Ok((seq, serde_json::from_str(&event)?))).collect()
    }

    /// The one change that stored events ever get.
    pub async fn move_project(&self, project: i64, root: &Path, events: &[(i64, Value)]) -> Result<()> {
        let mut transaction = self.writes.begin_with("BEGIN IMMEDIATE").await?;
        let query = sqlx::query("UPDATE projects SET root = ? WHERE id = ?");
        query.bind(as_text(root)?).bind(project).execute(&mut *transaction).await?;
        for (seq, event) in events {
            let query = sqlx::query("UPDATE events SET event = ? WHERE seq = ?");
            query.bind(event.to_string()).bind(seq).execute(&mut *transaction).await?;
        }
        Ok(transaction.commit().await?)
    }

    /// See [`Project::is_listed`].
    pub async fn set_listed(&self, project: i64, listed: bool) -> Result<()> {
        let query = sqlx::query("UPDATE projects SET opened_at = abs(opened_at) * ? WHERE id = ?");
        Ok(query.bind(if listed { 1 } else { -1 }).bind(project).execute(&self.writes).await.map(drop)?)
    }

    /// The most recently opened first, and last those that are off the list.
    pub async fn projects(&self) -> Result<Vec<Project>> {
        let query = sqlx::query_as("SELECT id, root, opened_at FROM projects ORDER BY opened_at DESC");
        Ok(query.fetch_all(&self.reads).await?.into_iter().map(project).collect())
    }

    pub async fn project(&self, id: i64) -> Result<Project> {
        let query = sqlx::query_as("SELECT id, root, opened_at FROM projects WHERE id = ?").bind(id);
        let row = query.fetch_optional(&self.reads).await?;
        row.map(project).ok_or_else(|| Error::not_found(format!("There is no project {id}.")))
    }
}
