//! What an agent sends between a prompt and the moment when it and its subagents are quiet.

use std::collections::HashMap;

use agent_client_protocol::v1::schema::{
    ContentBlock, ContentChunk, IdleStopReason, MessageId, PermissionOptionKind, RequestPermissionRequest,
    SessionId, SessionNotification, SessionUpdate, StateUpdate, SubagentUpdate, ToolCallUpdate,
};
use futures::future::BoxFuture;
use futures::stream::FuturesUnordered;
use serde_json::Value;
use umpire_rules::Action;

use super::connection::{Incoming, PendingAnswer};
use super::extension::Extension;
use super::quirks::AcpQuirks;
use super::retries::Retries;
use super::tool_calls::{ToolCalls, choose};
use crate::event::{Permit, ToolKind, ToolStatus, ToolUpdate};
use crate::excerpt::short_line;
use crate::setup::Setup;
use crate::turn::Turn;

/// Reports the messages of one prompt to the turn, and keeps what decides how the turn ends.
pub(super) struct Reader {
    pub questions: FuturesUnordered<BoxFuture<'static, Option<Answered>>>,
    pub retries: Retries,
    /// Why the last denied question was denied.
    pub denial: Option<String>,
    pub spoke_since_denial: bool,
    /// The last piece of text, unless a tool call followed it. A provider's error comes in one piece.
    pub last_words: String,
    pub flagged_error: bool,
    pub used_tools: bool,
    /// A tool call has started a subagent.
    pub delegated: bool,
    /// The agent was given a permission that it remembers.
    pub allowed_always: bool,
    quirks: &'static AcpQuirks,
    extensions: Vec<&'static Extension>,
    calls: ToolCalls,
    message: Option<MessageId>,
    /// Whether each subagent's session is at work.
    subagents: HashMap<SessionId, bool>,
    /// Allowed commands that the agent may ask about once more.
    just_allowed: Vec<String>,
}

/// A question that has had its answer.
pub(super) struct Answered {
    permit: Permit,
    repeatable_command: Option<String>,
    always: bool,
}

impl Reader {
    pub fn new(setup: &Setup, quirks: &'static AcpQuirks, extensions: &[&'static Extension]) -> Self {
        Self {
            questions: FuturesUnordered::new(),
            retries: Retries::new(setup.agent.clone()),
            denial: None,
            spoke_since_denial: false,
            last_words: String::new(),
            flagged_error: false,
            used_tools: false,
            delegated: false,
            allowed_always: false,
            quirks,
            extensions: extensions.to_vec(),
            calls: ToolCalls::new(setup, quirks, extensions),
            message: None,
            subagents: HashMap::new(),
            just_allowed: Vec::new(),
        }
    }

    pub fn subagents_at_work(&self) -> bool {
        self.subagents.values().any(|at_work| *at_work)
    }

    pub async fn receive(&mut self, message: Incoming, turn: &mut Turn) {
        match message {
            Incoming::Update(notification) => self.update(*notification, turn).await,
            Incoming::Permission(request, pending) => self.ask(*request, pending, turn).await,
        }
    }

    async fn update(&mut self, notification: SessionNotification, turn: &mut Turn) {
        let SessionNotification { session_id, update, .. } = notification;
        let subagent = self.subagents.contains_key(&session_id).then(|| session_id.to_string());
        match (update, subagent) {
            (SessionUpdate::ToolCall(call), parent) => {
                self.retries.forget();
                self.last_words.clear();
                self.call(call.into(), parent, turn).await;
            }
            (SessionUpdate::ToolCallUpdate(update), parent) => self.call(update, parent, turn).await,
            (SessionUpdate::SubagentUpdate(update), parent) => self.subagent(update, parent, turn).await,
            (SessionUpdate::AgentMessageChunk(chunk), Some(subagent)) => {
                turn.tool(ToolUpdate { output: Some(text_of(chunk)), ..turn.tool_state(&subagent) }).await;
            }
            (SessionUpdate::AgentMessageChunk(chunk), None) => {
                self.retries.forget();
                if chunk.message_id.is_some() && chunk.message_id != self.message {
                    self.message.clone_from(&chunk.message_id);
                    turn.end_paragraph();
                }
                (self.last_words, self.spoke_since_denial) = (text_of(chunk), true);
                let at_start = turn.reply().is_empty();
                turn.text(if at_start { self.last_words.trim_start_matches('\n') } else { &self.last_words })
                    .await;
            }
            (SessionUpdate::AgentThoughtChunk(chunk), None) => {
                let text = text_of(chunk);
                match (self.quirks.retry_in_thought)(&text) {
                    Some(error) => self.retries.note(error, turn).await,
                    None => {
                        self.retries.forget();
                        turn.thought(&text).await;
                    }
                }
            }
            (SessionUpdate::UsageUpdate(usage), None) => {
                let cost = usage.cost.filter(|cost| cost.currency == "USD");
                turn.total_cost = cost.map(|cost| cost.amount).or(turn.total_cost);
            }
            (SessionUpdate::SessionInfoUpdate(info), None) => {
                let meta = Value::Object(info.meta.unwrap_or_default());
                self.flagged_error |= self.extensions.iter().any(|extension| (extension.turn_failed)(&meta));
                if let Some(error) = self.extensions.iter().find_map(|extension| (extension.retry)(&meta)) {
                    self.retries.note(error, turn).await;
                }
            }
            _ => {}
        }
    }

    async fn call(&mut self, update: ToolCallUpdate, parent: Option<String>, turn: &mut Turn) {
        let id = call_id(&update, parent.as_deref());
        self.calls.report(&id, parent, update, turn).await;
        self.used_tools = true;
        let tool = turn.tool_state(&id);
        self.delegated |= tool.kind == ToolKind::Subagent;
    }

    /// A subagent's session is shown as a tool call, and its text as that call's output.
    async fn subagent(&mut self, update: SubagentUpdate, parent: Option<String>, turn: &mut Turn) {
        let mut tool = turn.tool_state(&update.session_id.to_string());
        let at_work = self.subagents.entry(update.session_id).or_default();
        if let Some(state) = update.state.value() {
            tool.status = status_of(state);
            *at_work = tool.status == ToolStatus::Running;
        } else if !update.title.is_value() {
            return;
        }
        if let Some(title) = update.title.value() {
            tool.title = short_line(title);
        }
        if tool.title.is_empty() {
            tool.title = "Subagent".to_owned();
        }
        turn.tool(ToolUpdate { parent, kind: ToolKind::Subagent, ..tool }).await;
    }

    async fn ask(&mut self, request: RequestPermissionRequest, mut pending: PendingAnswer, turn: &mut Turn) {
        let RequestPermissionRequest { session_id, tool_call, options, .. } = request;
        if (self.quirks.is_for_a_person)(&tool_call.tool_call_id.to_string()) {
            let title = short_line(&tool_call.fields.title.unwrap_or_default());
            return turn.notice(format!("The agent's question was left unanswered: {title}")).await;
        }
        let parent = self.subagents.contains_key(&session_id).then(|| session_id.to_string());
        let may_repeat = tool_call.fields.raw_input.as_ref().is_some_and(self.quirks.may_ask_again);
        let id = call_id(&tool_call, parent.as_deref());
        let shown = self.calls.edits(&id);
        let Some(question) = self.calls.question(&id, tool_call) else {
            return pending.send(choose(&options, true));
        };
        if question.edits != shown {
            turn.show_edits(&id, &question.edits).await;
        }
        let command = match &question.action {
            Action::Command { command, .. } => Some(command.clone()),
            _ => None,
        };
        let repeated = self.just_allowed.iter().position(|allowed| Some(allowed) == command.as_ref());
        if let Some(index) = repeated.filter(|_| !may_repeat) {
            self.just_allowed.swap_remove(index);
            return pending.send(choose(&options, true));
        }
        let Some(yes) = choose(&options, true) else {
            let title = short_line(&question.title);
            turn.notice(format!("Denied, because the agent offered no way to allow it: {title}")).await;
            return pending.send(choose(&options, false));
        };
        let always = yes.kind == PermissionOptionKind::AllowAlways;
        if always {
            turn.notice("The agent cannot allow this just once. If you allow it, it may not ask again.")
                .await;
        }
        let answer = turn.ask(question, self.quirks.answer_limit).await;
        self.questions.push(Box::pin(async move {
            let permit = tokio::select! {
                permit = answer => permit,
                () = pending.withdrawn.cancelled() => return None,
            };
            // A question that has expired gets a no as well, or the agent might wait on.
            pending.send(choose(&options, permit == Some(Permit::Allow)));
            Some(Answered { permit: permit?, repeatable_command: command.filter(|_| may_repeat), always })
        }));
    }

    pub fn note(&mut self, Answered { permit, repeatable_command, always }: Answered) {
        match permit {
            Permit::Allow => {
                self.just_allowed.extend(repeatable_command);
                self.allowed_always |= always;
            }
            Permit::Deny { reason } => (self.denial, self.spoke_since_denial) = (Some(reason), false),
        }
    }
}

fn status_of(subagent: &StateUpdate) -> ToolStatus {
    match subagent {
        StateUpdate::Running(_) | StateUpdate::RequiresAction(_) => ToolStatus::Running,
        StateUpdate::Idle(idle) => match idle.stop_reason {
            None | Some(IdleStopReason::EndTurn) => ToolStatus::Done,
            Some(IdleStopReason::Error(_)) => ToolStatus::Failed,
            Some(_) => ToolStatus::Ended,
        },
        _ => ToolStatus::Ended,
    }
}

/// A call's id is unique only within its session.
fn call_id(call: &ToolCallUpdate, subagent: Option<&str>) -> String {
    subagent
        .map_or_else(|| call.tool_call_id.to_string(), |subagent| format!("{subagent}/{}", call.tool_call_id))
}

fn text_of(chunk: ContentChunk) -> String {
    match chunk.content {
        ContentBlock::Text(text) => text.text,
        ContentBlock::ResourceLink(link) => link.uri,
        _ => String::new(),
    }
}
