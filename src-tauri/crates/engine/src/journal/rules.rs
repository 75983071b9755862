//! Each project's saved rules.

use umpire_rules::Rule;

use super::Journal;
use crate::error::Result;
use crate::model::{SavedRule, now};

impl Journal {
    pub async fn saved_rules(&self, project: i64) -> Result<Vec<SavedRule>> {
        let query = sqlx::query_as("SELECT id, rule, created_at FROM rules WHERE project = ? ORDER BY id");
        let rows: Vec<(i64, String, i64)> = query.bind(project).fetch_all(&self.reads).await?;
        rows.into_iter()
            .map(|(id, rule, created_at)| {
                Ok(SavedRule { id, rule: serde_json::from_str(&rule)?, created_at })
            })
            .collect()
    }

    pub async fn rules(&self, project: i64) -> Result<Vec<Rule>> {
        Ok(self.saved_rules(project).await?.into_iter().map(|saved| saved.rule).collect())
    }

    /// Saving a rule that exists gives the existing one.
    pub async fn save_rule(&self, project: i64, rule: Rule) -> Result<SavedRule> {
        let query = sqlx::query_as(
            "INSERT INTO rules (project, rule, created_at) VALUES (?, ?, ?)
             ON CONFLICT (project, rule) DO UPDATE SET created_at = created_at RETURNING id, created_at",
        );
        let query = query.bind(project).bind(serde_json::to_string(&rule)?).bind(now());
        let (id, created_at) = query.fetch_all(&self.writes).await?.pop().ok_or(sqlx::Error::RowNotFound)?;
        Ok(SavedRule { id, rule, created_at })
    }

    pub async fn copy_rules(&self, from: i64, to: i64) -> Result<()> {
        let query = sqlx::query(
            "INSERT OR IGNORE INTO rules (project, rule, created_at)
             SELECT ?, rule, created_at FROM rules WHERE project = ? ORDER BY id",
        );
        Ok(query.bind(to).bind(from).execute(&self.writes).await.map(drop)?)
    }

    /// Whether the project had that rule.
    pub async fn remove_rule(&self, project: i64, id: i64) -> Result<bool> {
        let query = sqlx::query("DELETE FROM rules WHERE project = ? AND id = ?").bind(project).bind(id);
        Ok(query.execute(&self.writes).await?.rows_affected() > 0)
    }
}
