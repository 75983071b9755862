//! One prompt, from sending it to the agent's answer.

use std::time::Duration;

use agent_client_protocol::Error;
use agent_client_protocol::v1::schema::{
    ContentBlock, ImageContent, PromptRequest, PromptResponse, SessionId, StopReason, TextContent,
};
use futures::StreamExt;
use tokio_util::task::AbortOnDropHandle;

use super::exchange::Exchange;
use super::wire::Incoming;
use super::{AcpLink, Quirks, hermes, retries};
use crate::session::Played;
use crate::turn::Turn;
use crate::{AgentError, Prompt, TurnUsage, trouble};

/// How often a turn is taken up again after the agent ended it because of a denial.
const MOST_NUDGES: usize = 3;
const LOOK_AT_RETRIES: Duration = Duration::from_millis(500);

pub(super) type Response = Option<Result<PromptResponse, Error>>;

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
            turn.end_paragraph();
            let (response, seen) = self.exchange(PromptRequest::new(session.clone(), blocks), turn).await?;
            if self.quirks == Quirks::Hermes && response.usage.is_none() {
                self.wire.process.let_log_catch_up().await;
            }
            if let Some(error) = self.disguised_error(&response, &seen) {
                return Err(trouble::explain(&self.launch.spec, &error));
            }
            let usage = self.totals.turn(self.quirks, response.usage.as_ref(), seen.total_cost);
            played.usage = TurnUsage::sum(played.usage, usage);
            // A new process forgets what was allowed for the session.
            self.retired |= seen.allowed_always;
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
        // Codex stops waiting for a slow command, which would then go on while the turn is judged.
        self.retired |= self.quirks == Quirks::Codex && turn.has_running_command();
        Ok(played)
    }

    async fn exchange(
        &mut self,
        request: PromptRequest,
        turn: &mut Turn,
    ) -> Result<(PromptResponse, Exchange), AgentError> {
        // What came between turns, or is left of a replay, is no part of this one.
        while self.wire.incoming.try_recv().is_ok() {}
        self.wire.process.take_log();
        let mut seen = Exchange::new(&self.launch, self.quirks);
        let pending = self.pending.insert(AbortOnDropHandle::new(tokio::spawn(self.wire.request(request))));
        let mut tick = tokio::time::interval(LOOK_AT_RETRIES);
        let response = loop {
            tokio::select! {
                biased;
                Some(answered) = seen.questions.next() => answered.into_iter().for_each(|answered| seen.note(answered)),
                Some(message) = self.wire.incoming.recv() => seen.receive(message, turn).await,
                response = &mut *pending => break response.ok().flatten(),
                _ = tick.tick() => {
                    if self.quirks == Quirks::OpenCode {
                        for error in retries::in_opencode_log(&self.wire.process.take_log()) {
                            seen.retries.note(error, turn).await;
                        }
                    }
                    seen.retries.lasting_limit().map_or(Ok(()), Err)?;
                }
            }
        };
        self.pending = None;
        // An update can slip in between the last look at the queue and the look at the response.
        while let Ok(message) = self.wire.incoming.try_recv() {
            if matches!(message, Incoming::Update(_)) || seen.subagents_at_work() {
                seen.receive(message, turn).await;
            }
        }
        let response = self.wire.settle(response).await?;
        while seen.subagents_at_work() && !seen.flagged_error {
            tokio::select! {
                Some(_) = seen.questions.next() => {}
                message = self.wire.incoming.recv() => match message {
                    Some(message) => seen.receive(message, turn).await,
                    None => return Err(self.wire.process.why_it_ended().await),
                },
            }
        }
        seen.questions.clear();
        Ok((response, seen))
    }

    /// Some agents report a provider's error as a reply and a normal end of turn.
    fn disguised_error(&self, response: &PromptResponse, seen: &Exchange) -> Option<String> {
        let words = &seen.last_words;
        match self.quirks {
            _ if seen.flagged_error => Some(words.clone()),
            _ if response.usage.is_some() => None,
            Quirks::Hermes => {
                let log = self.wire.process.log();
                let broke_off =
                    self.totals.tokens.map(|_| format!("the turn broke off: {}", trouble::brief(words)));
                hermes::provider_error(words, &log).map(str::to_owned).or(broke_off)
            }
            Quirks::Antigravity if !seen.used_tools => {
                let googles = ["API key not valid", "This model is currently experiencing high demand"];
                googles.iter().any(|error| words.contains(error)).then(|| words.clone())
            }
            _ => None,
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
