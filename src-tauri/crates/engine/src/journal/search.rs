//! Finds things across a project's transcripts.

use super::Journal;
use super::reader::select_entries;
use crate::error::Result;
use crate::model::{Entry, SearchPlace};

/// Each kind of a turn's words as one text, because they are stored in pieces that split words anywhere.
const TURN_TEXTS: &str = "
    SELECT turn,
        group_concat(CASE
            WHEN event ->> 'type' IN ('text', 'thought') THEN event ->> 'text'
            WHEN event ->> 'type' NOT IN ('prompt', 'testOutput') THEN ' ' || coalesce(
                event ->> 'text', event ->> '$.update.command', event ->> '$.update.title', event ->> '$.call.summary',
                event ->> 'title'
            ) || ' '
        END, '' ORDER BY seq),
        group_concat(CASE WHEN event ->> 'type' = 'called' THEN (
            SELECT group_concat(atom, ' ') FROM json_tree(event, '$.call') WHERE type = 'text'
            AND (key = 'message' OR path IN ('$.call.failing', '$.call.newTests', '$.call.provedBy', '$.call.flaky'))
        ) END, ' ' ORDER BY seq),
        group_concat(event ->> '$.update.output', '' ORDER BY event ->> '$.update.id', seq),
        group_concat(CASE WHEN event ->> 'type' = 'testOutput' THEN event ->> 'text' END, ' ' ORDER BY seq)
    FROM events WHERE run = ? GROUP BY turn";

type Text = Option<String>;

impl Journal {
    /// All that can be searched in each turn of a run.
    pub async fn turn_texts(&self, run: &str) -> Result<Vec<(u32, Vec<(SearchPlace, String)>)>> {
        use SearchPlace::{Call, TestOutput, ToolOutput, Transcript};
        let rows: Vec<(u32, Text, Text, Text, Text)> =
            sqlx::query_as(TURN_TEXTS).bind(run).fetch_all(&self.reads).await?;
        let turns = rows.into_iter().map(|(turn, words, call, tools, tests)| {
            let texts = [(Transcript, words), (Call, call), (ToolOutput, tools), (TestOutput, tests)];
            (turn, texts.into_iter().filter_map(|(place, text)| Some((place, text?))).collect())
        });
        Ok(turns.collect())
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
