//! One prompt, from sending it to the agent's answer.

use std::time::Duration;

use agent_client_protocol::Error;
use agent_client_protocol::v1::schema::{
    ContentBlock, ImageContent, PromptRequest, PromptResponse, SessionId, StopReason, TextContent,
};
use futures::StreamExt;
use tokio_util::task::AbortOnDropHandle;

use super::AcpClient;
use super::connection::Incoming;
use super::quirks::Ending;
use super::reader::Reader;
use crate::client::PromptOutcome;
use crate::conversation::{Prompt, TurnUsage};
use crate::error::AgentError;
use crate::failure;
use crate::turn::Turn;

/// How often a turn is taken up again after the agent ended it because of a denial.
const MOST_NUDGES: usize = 3;
const LOOK_AT_RETRIES: Duration = Duration::from_millis(500);

pub(super) type Response = Option<Result<PromptResponse, Error>>;

impl AcpClient {
    pub(super) async fn prompt(
        &mut self,
        session: SessionId,
        prompt: &Prompt,
        turn: &mut Turn,
    ) -> Result<PromptOutcome, AgentError> {
        let mut blocks = vec![ContentBlock::Text(TextContent::new(&prompt.text))];
        if self.takes_images {
            let images =
                prompt.images.iter().map(|image| ImageContent::new(&image.base64, &image.media_type));
            blocks.extend(images.map(ContentBlock::Image));
        } else {
            turn.leave_out_images(prompt, &self.setup.agent).await;
        }
        turn.is_sent = true;
        let mut outcome = PromptOutcome::default();
        for _ in 0..=MOST_NUDGES {
            turn.end_paragraph();
            let (response, reader) =
                self.send_and_read(PromptRequest::new(session.clone(), blocks), turn).await?;
            if self.quirks.logs_errors && response.usage.is_none() {
                self.connection.process.let_log_catch_up().await;
            }
            if let Some(error) = self.disguised_error(&response, &reader) {
                return Err(failure::reported(&self.setup.agent, &error));
            }
            let usage = self.totals.turn(self.quirks.token_count, response.usage.as_ref(), turn.total_cost);
            outcome.usage = TurnUsage::sum(outcome.usage, usage);
            // A new process forgets what was allowed for the session.
            self.spent |= reader.allowed_always;
            let agent = &self.setup.agent.label;
            let is_cancelled = response.stop_reason == StopReason::Cancelled;
            if response.stop_reason == StopReason::Refusal {
                return Err(AgentError::unplayed(agent, "refused to go on"));
            } else if is_cancelled && reader.denial.is_none() {
                return Err(AgentError::unplayed(agent, "cancelled its own turn"));
            }
            if let Some(why) = cut_short(response.stop_reason) {
                turn.notice(format!("{agent} {why}.")).await;
            }
            if let Some(stop) = self.quirks.stop_subagents.as_ref().filter(|_| reader.delegated) {
                turn.notice(stop.notice).await;
                outcome.restart_with = Some(stop.prompt.into());
            }
            let ended_at_denial =
                is_cancelled || self.quirks.ends_turn_at_denial && !reader.spoke_since_denial;
            let Some(reason) = reader.denial.filter(|_| ended_at_denial) else { break };
            let nudge = format!("That request was denied. {reason}\nGo on with the task without it.");
            blocks = vec![ContentBlock::Text(TextContent::new(nudge))];
        }
        self.spent |= self.quirks.leaves_commands_running && turn.has_running_command();
        Ok(outcome)
    }

    async fn send_and_read(
        &mut self,
        request: PromptRequest,
        turn: &mut Turn,
    ) -> Result<(PromptResponse, Reader), AgentError> {
        // What came between turns, or is left of a replay, is no part of this one.
        while self.connection.incoming.try_recv().is_ok() {}
        self.connection.process.take_log();
        turn.total_cost = None;
        let mut reader = Reader::new(&self.setup, self.quirks, &self.extensions);
        let pending =
            self.pending.insert(AbortOnDropHandle::new(tokio::spawn(self.connection.request(request))));
        let mut tick = tokio::time::interval(LOOK_AT_RETRIES);
        let response = loop {
            tokio::select! {
                biased;
                Some(answered) = reader.questions.next() => answered.into_iter().for_each(|answered| reader.note(answered)),
                Some(message) = self.connection.incoming.recv() => reader.receive(message, turn).await,
                response = &mut *pending => break response.ok().flatten(),
                _ = tick.tick() => {
                    if let Some(retries_in) = self.quirks.retries_in_log {
                        for error in retries_in(&self.connection.process.take_log()) {
                            reader.retries.note(error, turn).await;
                        }
                    }
                    reader.retries.lasting_limit().map_or(Ok(()), Err)?;
                }
            }
        };
        self.pending = None;
        // An update can slip in between the last look at the queue and the look at the response.
        while let Ok(message) = self.connection.incoming.try_recv() {
            if matches!(message, Incoming::Update(_)) || reader.subagents_at_work() {
                reader.receive(message, turn).await;
            }
        }
        if let Some(Err(error)) = &response
            && let Some(reason) = (self.quirks.reason_in_reply)(&error.to_string(), &reader.last_words)
        {
            return Err(failure::reported(&self.setup.agent, &reason));
        }
        let response = self.connection.result_of(response).await?;
        while reader.subagents_at_work() && !reader.flagged_error {
            tokio::select! {
                Some(_) = reader.questions.next() => {}
                message = self.connection.incoming.recv() => match message {
                    Some(message) => reader.receive(message, turn).await,
                    None => return Err(self.connection.process.why_it_ended().await),
                },
            }
        }
        reader.questions.clear();
        Ok((response, reader))
    }

    /// Some agents report a provider's error as a reply and a normal end of turn.
    fn disguised_error(&self, response: &PromptResponse, reader: &Reader) -> Option<String> {
        if reader.flagged_error {
            return Some(reader.last_words.clone());
        }
        if response.usage.is_some() {
            return None;
        }
        (self.quirks.disguised_error)(&Ending {
            last_words: &reader.last_words,
            log: &self.connection.process.log(),
            used_tools: reader.used_tools,
            had_usage_before: self.totals.tokens.is_some(),
        })
    }
}

fn cut_short(reason: StopReason) -> Option<&'static str> {
    match reason {
        StopReason::MaxTokens => Some("ran out of tokens for this turn"),
        StopReason::MaxTurnRequests => Some("reached its own limit of steps for one turn"),
        _ => None,
    }
}
