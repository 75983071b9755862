//! One turn as the engine sees it: text, tool calls and questions, whichever protocol they came by.

use std::path::{Path, PathBuf};
use std::time::Duration;

use futures::future::BoxFuture;
use indexmap::IndexMap;
use tokio::sync::{mpsc, oneshot};
use umpire_rules::Action;

use crate::conversation::Prompt;
use crate::error::AgentError;
use crate::event::{
    AgentEvent, PermissionRequest, Permit, ProposedEdit, RequestDetail, ToolKind, ToolStatus, ToolUpdate,
};
use crate::failure::Identity;
use crate::old_text;
use crate::screening::{Screener, Screening};
use crate::setup::Setup;

/// A longer reply keeps its end. The events still carry all of it.
const REPLY_LIMIT: usize = 1 << 20;

/// Where a client reports a turn. It sends the events on, and keeps the reply.
pub(crate) struct Turn {
    events: mpsc::Sender<AgentEvent>,
    reply: String,
    /// A tool call came after the last text, so the next text is a new paragraph.
    paragraph_ended: bool,
    tools: IndexMap<String, ToolUpdate>,
    has_asked: bool,
    /// The prompt has gone to the agent.
    pub is_sent: bool,
    /// What the conversation has cost so far, if the agent has said so since the last prompt.
    pub total_cost: Option<f64>,
}

/// What an agent wants to do.
pub(crate) struct Question {
    pub action: Action,
    pub title: String,
    pub edits: Vec<ProposedEdit>,
    pub deletions: Vec<PathBuf>,
    pub details: Vec<RequestDetail>,
}

impl Question {
    pub fn new(action: Action, title: String, details: Vec<RequestDetail>) -> Self {
        Self { action, title, edits: Vec::new(), deletions: Vec::new(), details }
    }

    /// Each of these gets an edit that shows the text that would be lost, unless the agent gave one.
    pub fn deleting(mut self, paths: Vec<PathBuf>, workspace: &Path) -> Self {
        for path in &paths {
            if !self.edits.iter().any(|edit| edit.path == *path) {
                let old = old_text::on_disk(path, workspace);
                self.edits.push(ProposedEdit { path: path.clone(), old, new: String::new() });
            }
        }
        Self { deletions: paths, ..self }
    }
}

impl Turn {
    pub fn new(events: mpsc::Sender<AgentEvent>) -> Self {
        Self {
            events,
            reply: String::new(),
            paragraph_ended: false,
            tools: IndexMap::new(),
            has_asked: false,
            is_sent: false,
            total_cost: None,
        }
    }

    pub fn reply(&self) -> &str {
        &self.reply
    }

    /// The agent has said nothing, called no tool and asked for nothing.
    pub fn is_empty(&self) -> bool {
        self.reply.trim().is_empty() && self.tools.is_empty() && !self.has_asked
    }

    pub async fn text(&mut self, text: &str) {
        if text.is_empty() {
            return;
        }
        let new_paragraph = std::mem::take(&mut self.paragraph_ended) && !self.reply.is_empty();
        let text = if new_paragraph && !text.starts_with('\n') { format!("\n\n{text}") } else { text.into() };
        self.reply.push_str(&text);
        if self.reply.len() > 2 * REPLY_LIMIT {
            self.reply.drain(..self.reply.ceil_char_boundary(self.reply.len() - REPLY_LIMIT));
        }
        self.send(AgentEvent::Text(text)).await;
    }

    pub fn end_paragraph(&mut self) {
        self.paragraph_ended = true;
    }

    pub async fn thought(&mut self, text: &str) {
        if !text.is_empty() {
            self.send(AgentEvent::Thought(text.to_owned())).await;
        }
    }

    pub async fn notice(&mut self, text: impl Into<String>) {
        self.send(AgentEvent::Notice(text.into())).await;
    }

    pub async fn leave_out_images(&mut self, prompt: &Prompt, agent: &Identity) {
        if !prompt.images.is_empty() {
            self.notice(format!("{} takes no images, so it got only the text.", agent.label)).await;
        }
    }

    /// For an agent that has started and turns out not to screen.
    pub async fn go_on_unscreened(&mut self, setup: &Setup, why: &str) -> Result<(), AgentError> {
        let agent = setup.agent.label.clone();
        if setup.screening == Screening::Required {
            return Err(AgentError::Unscreened { agent, why: why.to_owned() });
        }
        self.notice(format!("Umpire cannot hold {agent} to your deny rules: {why}.")).await;
        Ok(())
    }

    pub fn has_running_command(&self) -> bool {
        self.tools.values().any(|tool| tool.kind == ToolKind::Command && tool.status == ToolStatus::Running)
    }

    /// The last known state of a call, or that of a new one.
    pub fn tool_state(&self, id: &str) -> ToolUpdate {
        self.tools.get(id).cloned().unwrap_or_else(|| ToolUpdate { id: id.to_owned(), ..Default::default() })
    }

    pub async fn tool(&mut self, mut update: ToolUpdate) {
        let (edits, output) = (std::mem::take(&mut update.edits), update.output.take());
        let before = self.tools.insert(update.id.clone(), update.clone());
        self.paragraph_ended |= before.is_none();
        if before.as_ref() != Some(&update) || !edits.is_empty() || output.is_some() {
            self.send(AgentEvent::Tool(ToolUpdate { edits, output, ..update })).await;
        }
    }

    /// Gives a call that is already shown the edits that its question has brought.
    pub async fn show_edits(&mut self, id: &str, edits: &[ProposedEdit]) {
        if self.tools.contains_key(id) {
            let update = ToolUpdate { edits: edits.to_vec(), ..self.tool_state(id) };
            self.tool(update).await;
        }
    }

    /// Puts a question to the engine. The future gives the answer, or `None` once `limit` has passed.
    /// Dropping it tells the engine that the agent has stopped waiting.
    pub async fn ask(
        &mut self,
        question: Question,
        limit: Option<Duration>,
    ) -> BoxFuture<'static, Option<Permit>> {
        let Question { action, title, edits, deletions, details } = question;
        self.has_asked = true;
        let (reply, answer) = oneshot::channel();
        let expiry = limit.map(tokio::time::sleep);
        self.send(AgentEvent::Permission(PermissionRequest {
            action,
            title,
            edits,
            deletions,
            details,
            expires_in: limit,
            unasked: false,
            reply,
        }))
        .await;
        Box::pin(async move {
            let unanswered = |_| Permit::Deny { reason: "Nobody was there to approve this.".to_owned() };
            tokio::select! {
                answer = answer => Some(answer.unwrap_or_else(unanswered)),
                Some(()) = futures::future::OptionFuture::from(expiry) => None,
            }
        })
    }

    pub fn screener(&self) -> Screener {
        Screener(self.events.clone())
    }

    /// Closes the calls that are still open, and gives the reply.
    pub async fn finish(mut self) -> String {
        for (_, tool) in std::mem::take(&mut self.tools) {
            if tool.status == ToolStatus::Running {
                self.send(AgentEvent::Tool(ToolUpdate { status: ToolStatus::Ended, ..tool })).await;
            }
        }
        self.reply
    }

    async fn send(&self, event: AgentEvent) {
        // The turn goes on when nobody listens.
        let _ = self.events.send(event).await;
    }
}
