//! Finds things across a project's transcripts.

use super::Journal;
use super::reader::select_entries;
use crate::error::{Error, Result};
use crate::model::{Entry, SearchHit};

const MOST_FOUND: usize = 100;
const LONGEST_SOUGHT: usize = 500;
const CONTEXT_BYTES: usize = 90;

/// Each turn's words as one text, because a reply is stored in pieces that split words anywhere.
const TURN_TEXTS: &str = "
    SELECT turn, group_concat(CASE
        WHEN event ->> 'type' IN ('text', 'thought') THEN event ->> 'text'
        WHEN event ->> 'type' NOT IN ('prompt', 'testOutput') THEN ' ' || coalesce(
            event ->> 'text', event ->> '$.update.command', event ->> '$.update.title', event ->> '$.call.summary',
            event ->> 'title'
        ) || ' '
    END, '' ORDER BY seq) FROM events WHERE run = ? GROUP BY turn";

impl Journal {
    /// The first match in each turn, in any letter case. Newer runs come first.
    pub async fn search(&self, project: i64, only: Option<&str>, sought: &str) -> Result<Vec<SearchHit>> {
        if sought.trim().is_empty() || sought.chars().count() > LONGEST_SOUGHT {
            return Err(Error::invalid_input(format!("Search for 1 to {LONGEST_SOUGHT} characters.")));
        }
        let words: Vec<_> = sought.split_whitespace().map(regex::escape).collect();
        let pattern = regex::Regex::new(&format!("(?i){}", words.join(r"\s+")))
            .map_err(|error| Error::invalid_input(error.to_string()))?;
        let mut hits = Vec::new();
        for run in self.runs(project).await?.iter().filter(|run| only.is_none_or(|only| run.id == only)) {
            let turns: Vec<(u32, Option<String>)> =
                sqlx::query_as(TURN_TEXTS).bind(&run.id).fetch_all(&self.reads).await?;
            hits.extend(turns.into_iter().filter_map(|(turn, text)| {
                let text = text?;
                let found = pattern.find(&text)?;
                let start = text.floor_char_boundary(found.start().saturating_sub(CONTEXT_BYTES));
                let end = text.floor_char_boundary(found.end() + CONTEXT_BYTES);
                Some(SearchHit {
                    run: run.id.clone(),
                    turn,
                    before: text[start..found.start()].into(),
                    found: found.as_str().into(),
                    after: text[found.end()..end].into(),
                })
            }));
            if hits.len() >= MOST_FOUND {
                break;
            }
        }
        hits.truncate(MOST_FOUND);
        Ok(hits)
    }

    /// The updates of tool calls that are an agent's own subagents.
    pub async fn subagents(&self, run: &str) -> Result<Vec<Entry>> {
        let mut query = select_entries();
        query.push(r#"instr(event, '"kind":"subagent"') AND run = "#).push_bind(run).push(" ORDER BY seq");
        self.entries(query).await
    }

    /// How the project's latest requests for approval were answered, newest first.
    pub async fn answered_requests(&self, project: i64) -> Result<Vec<Entry>> {
        let mut query = select_entries();
        query.push("shapes_state AND event ->> 'type' = 'approvalSettled' AND run IN ");
        query.push("(SELECT id FROM runs WHERE project = ").push_bind(project);
        query.push(" ORDER BY started_at DESC LIMIT 50) ORDER BY seq DESC LIMIT 30");
        self.entries(query).await
    }
}
