//! One prompt, from sending it to the agent's answer.

use agent_client_protocol::Error;
use agent_client_protocol::v1::schema::{
    ContentBlock, ContentChunk, ImageContent, PromptRequest, PromptResponse, RequestPermissionOutcome,
    RequestPermissionRequest, RequestPermissionResponse, SessionId, SessionUpdate, StopReason, TextContent,
    Usage,
};
use futures::StreamExt;
use futures::future::BoxFuture;
use futures::stream::FuturesUnordered;
use serde_json::Value;
use umpire_rules::Action;

use super::calls::{Calls, choose};
use super::wire::{Incoming, Respond};
use super::{AcpLink, Quirks, hermes};
use crate::session::Played;
use crate::turn::Turn;
use crate::{AgentError, Permit, Prompt, ToolKind, TurnUsage, trouble};

/// How often a turn is taken up again after the agent ended it because of a denial.
const MOST_NUDGES: usize = 3;

pub(super) type Response = Option<Result<PromptResponse, Error>>;

/// Figures that the agent adds up for as long as its process lives.
#[derive(Default)]
pub(super) struct Totals {
    tokens: Option<(u64, u64)>,
    cost: Option<f64>,
}

/// What has happened since the prompt was sent.
struct Exchange {
    calls: Calls,
    questions: FuturesUnordered<BoxFuture<'static, Option<Answered>>>,
    /// Commands allowed through the Hermes plugin. Hermes asks again for one that it rates dangerous.
    just_allowed: Vec<String>,
    /// Why the last question was denied, if the agent has said nothing since.
    denial: Option<String>,
    /// The text since the last tool call.
    last_words: String,
    cost: Option<f64>,
    flagged_error: bool,
    delegated: bool,
}

struct Answered {
    permit: Permit,
    plugin_command: Option<String>,
}

impl AcpLink {
    pub(super) async fn prompt(
        &mut self,
        session: SessionId,
        prompt: &Prompt,
        turn: &mut Turn,
    ) -> Result<Played, AgentError> {
        let mut blocks = vec![ContentBlock::Text(TextContent::new(&prompt.text))];
        if self.takes_images {
            let images =
                prompt.images.iter().map(|image| ImageContent::new(&image.base64, &image.media_type));
            blocks.extend(images.map(ContentBlock::Image));
        } else {
            turn.leave_out_images(prompt, &self.launch.spec).await;
        }
        let mut played = Played::default();
        for _ in 0..=MOST_NUDGES {
            let (response, seen) = self.exchange(PromptRequest::new(session.clone(), blocks), turn).await?;
            self.check(&response, &seen)?;
            played.usage = TurnUsage::sum(played.usage, self.usage(response.usage.as_ref(), seen.cost));
            if let Some(why) = cut_short(response.stop_reason) {
                turn.notice(format!("{} {why}.", self.launch.spec.label())).await;
            }
            if seen.delegated {
                turn.notice(hermes::SUBAGENT_NOTICE).await;
                played.restart_with = Some(hermes::SUBAGENT_PROMPT.into());
            }
            // These two end the turn at a denial, which would cost the player its round.
            let (Quirks::Codex | Quirks::OpenCode, Some(reason)) = (self.quirks, seen.denial) else { break };
            let nudge = format!("That request was denied. {reason}\nGo on with the task without it.");
            blocks = vec![ContentBlock::Text(TextContent::new(nudge))];
        }
        Ok(played)
    }

    async fn exchange(
        &mut self,
        request: PromptRequest,
        turn: &mut Turn,
    ) -> Result<(PromptResponse, Exchange), AgentError> {
        // What came between turns, or is left of a replay, is no part of this one.
        while let Ok(stale) = self.wire.incoming.try_recv() {
            if let Incoming::Permission(_, respond) = stale {
                (respond.send)(RequestPermissionResponse::new(RequestPermissionOutcome::Cancelled));
            }
        }
        self.wire.process.clear_log();
        let quirks = self.quirks;
        let mut seen = Exchange::new(Calls::new(quirks, self.launch.workspace.clone()));
        let pending = self.pending.insert(tokio::spawn(self.wire.request(request)));
        let response = loop {
            tokio::select! {
                biased;
                Some(answered) = seen.questions.next() => seen.note(answered),
                Some(message) = self.wire.incoming.recv() => match message {
                    Incoming::Update(update) => seen.update(*update, quirks, turn).await,
                    Incoming::Permission(request, respond) => seen.ask(*request, respond, quirks, turn).await,
                },
                response = &mut *pending => break response.ok().flatten(),
            }
        };
        self.pending = None;
        seen.questions.clear();
        // An update can slip in between the last look at the queue and the look at the response.
        while let Ok(message) = self.wire.incoming.try_recv() {
            if let Incoming::Update(update) = message {
                seen.update(*update, quirks, turn).await;
            }
        }
        Ok((self.wire.settle(response).await?, seen))
    }

    /// Hermes and Codex report a provider's error as a reply and a normal end of turn.
    fn check(&self, response: &PromptResponse, seen: &Exchange) -> Result<(), AgentError> {
        let spec = &self.launch.spec;
        if seen.flagged_error {
            return Err(trouble::explain(spec, &seen.last_words));
        }
        if self.quirks == Quirks::Hermes && response.usage.is_none() {
            let log = self.wire.process.log();
            if let Some(error) = hermes::provider_error(&seen.last_words, &log) {
                return Err(trouble::explain(spec, error));
            }
            if self.totals.tokens.is_some() {
                return Err(trouble::explain(spec, &format!("the turn broke off: {}", seen.last_words)));
            }
        }
        Ok(())
    }

    fn usage(&mut self, usage: Option<&Usage>, total_cost: Option<f64>) -> Option<TurnUsage> {
        let mut tokens = usage.map(|usage| (usage.input_tokens, usage.output_tokens));
        match (self.quirks, tokens) {
            (Quirks::Hermes, Some(total @ (input, output))) => {
                let (input_before, output_before) = self.totals.tokens.replace(total).unwrap_or_default();
                tokens = Some((input.saturating_sub(input_before), output.saturating_sub(output_before)));
            }
            // It counts only the last model call of the turn.
            (Quirks::OpenCode, _) => tokens = None,
            _ => {}
        }
        let cost_usd =
            total_cost.map(|total| (total - self.totals.cost.replace(total).unwrap_or_default()).max(0.0));
        let (input_tokens, output_tokens) = tokens.unzip();
        (tokens.is_some() || cost_usd.is_some()).then_some(TurnUsage {
            input_tokens,
            output_tokens,
            cost_usd,
        })
    }
}

impl Exchange {
    fn new(calls: Calls) -> Self {
        Self {
            calls,
            questions: FuturesUnordered::new(),
            just_allowed: Vec::new(),
            denial: None,
            last_words: String::new(),
            cost: None,
            flagged_error: false,
            delegated: false,
        }
    }

    async fn update(&mut self, update: SessionUpdate, quirks: Quirks, turn: &mut Turn) {
        match update {
            SessionUpdate::AgentMessageChunk(ContentChunk { content: ContentBlock::Text(text), .. }) => {
                if self.last_words.len() < 4096 {
                    self.last_words.push_str(&text.text);
                }
                self.denial = None;
                turn.text(&text.text).await;
            }
            SessionUpdate::AgentThoughtChunk(ContentChunk { content: ContentBlock::Text(text), .. }) => {
                turn.thought(&text.text).await;
            }
            SessionUpdate::ToolCall(call) => {
                self.last_words.clear();
                let id = call.tool_call_id.to_string();
                self.calls.report(call.into(), turn).await;
                self.delegated |= quirks == Quirks::Hermes && turn.tool_state(&id).kind == ToolKind::Subagent;
            }
            SessionUpdate::ToolCallUpdate(update) => self.calls.report(update, turn).await,
            SessionUpdate::UsageUpdate(usage) => {
                self.cost =
                    usage.cost.filter(|cost| cost.currency == "USD").map(|cost| cost.amount).or(self.cost);
            }
            SessionUpdate::SessionInfoUpdate(info) => {
                let meta = Value::Object(info.meta.unwrap_or_default());
                self.flagged_error |= meta["codex"]["threadStatus"]["type"] == "systemError";
            }
            _ => {}
        }
    }

    async fn ask(
        &mut self,
        request: RequestPermissionRequest,
        respond: Respond,
        quirks: Quirks,
        turn: &mut Turn,
    ) {
        let RequestPermissionRequest { tool_call, options, .. } = request;
        let from_plugin =
            quirks == Quirks::Hermes && hermes::is_from_plugin(tool_call.fields.raw_input.as_ref());
        let question = self.calls.question(tool_call);
        let command = match &question.action {
            Action::Command { command, .. } => Some(command.clone()),
            _ => None,
        };
        let Respond { send, withdrawn } = respond;
        let repeated = self.just_allowed.iter().position(|allowed| Some(allowed) == command.as_ref());
        if let Some(index) = repeated.filter(|_| !from_plugin) {
            self.just_allowed.swap_remove(index);
            return send(RequestPermissionResponse::new(choose(&options, true)));
        }
        if choose(&options, true) == RequestPermissionOutcome::Cancelled {
            let title = trouble::brief(&question.title);
            turn.notice(format!("Denied, because the agent offered no way to allow it just once: {title}"))
                .await;
            return send(RequestPermissionResponse::new(choose(&options, false)));
        }
        let answer = turn.ask(question, quirks.patience()).await;
        self.questions.push(Box::pin(async move {
            let permit = tokio::select! {
                permit = answer => permit,
                () = withdrawn.cancelled() => None,
            };
            send(RequestPermissionResponse::new(match &permit {
                Some(permit) => choose(&options, *permit == Permit::Allow),
                None => RequestPermissionOutcome::Cancelled,
            }));
            Some(Answered { permit: permit?, plugin_command: command.filter(|_| from_plugin) })
        }));
    }

    fn note(&mut self, answered: Option<Answered>) {
        match answered {
            Some(Answered { permit: Permit::Allow, plugin_command }) => {
                self.just_allowed.extend(plugin_command)
            }
            Some(Answered { permit: Permit::Deny { reason }, .. }) => self.denial = Some(reason),
            None => {}
        }
    }
}

fn cut_short(reason: StopReason) -> Option<&'static str> {
    match reason {
        StopReason::MaxTokens => Some("ran out of tokens for this turn"),
        StopReason::MaxTurnRequests => Some("reached its own limit of steps for one turn"),
        StopReason::Refusal => Some("refused to go on"),
        _ => None,
    }
}
