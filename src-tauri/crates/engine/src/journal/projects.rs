//! The projects that were opened.

use std::path::{Path, PathBuf};

use super::Journal;
use crate::model::{Project, now};
use crate::{Error, Result};

fn project((id, root, opened_at): (i64, String, i64)) -> Project {
    let root = PathBuf::from(root);
    let name = root.file_name().unwrap_or(root.as_os_str()).to_string_lossy().into_owned();
    Project { id, root, name, opened_at }
}

impl Journal {
    pub async fn open_project(&self, root: &Path) -> Result<Project> {
        let root = root.to_str().ok_or_else(|| {
            Error::invalid_input(format!("The path {} is not valid Unicode.", root.display()))
                .next("Rename the folder.")
        })?;
        let query = sqlx::query_as(
            "INSERT INTO projects (root, opened_at) VALUES (?1, ?2)
             ON CONFLICT (root) DO UPDATE SET opened_at = ?2 RETURNING id, root, opened_at",
        );
        // `fetch_one` would return before the statement ends, and so before it is committed.
        let rows = query.bind(root).bind(now()).fetch_all(&self.writes).await?;
        Ok(rows.into_iter().map(project).next().ok_or(sqlx::Error::RowNotFound)?)
    }

    /// The most recently opened first.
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
