//! Records what an agent says and does while it works, and has its requests answered.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::mpsc;
use tokio::task::JoinSet;
use tokio::time::MissedTickBehavior;
use tokio_util::sync::CancellationToken;
use umpire_agents::{AgentError, AgentEvent, Conversation, Permit, Prompt, TurnEnd};
use umpire_process::{Masker, wait_awake};

use super::approvals::answer_request;
use crate::context::RunContext;
use crate::error::Result;
use crate::model::RunEvent;
use crate::policy::{Playing, Requests};
use crate::workspace::{BEAT, Watch};

const QUEUED_EVENTS: usize = 256;
const STALLED_AFTER_SECONDS: u64 = 120;

pub(super) async fn stream_turn(
    run: &Arc<RunContext>,
    conversation: &mut dyn Conversation,
    turn: (&str, &Playing),
    prompt: Prompt,
    watch: &Arc<Watch>,
) -> Result<Result<TurnEnd, AgentError>> {
    let (cancel, over) = (run.step().child_token(), CancellationToken::new());
    let streamed = async {
        let _then_over = over.clone().drop_guard();
        stream(run, conversation, turn, prompt, watch, &cancel).await
    };
    // Work that cannot be watched must not go on.
    let watched = async { watch.keep_looking(&over).await.inspect_err(|_| cancel.cancel()) };
    let timed = async {
        if let Some(limit) = turn.1.time_limit
            && over.run_until_cancelled(wait_awake(limit)).await.is_some()
        {
            cancel.cancel();
        }
    };
    let (ended, watched, ()) = tokio::join!(streamed, watched, timed);
    watched.and(ended)
}

async fn stream(
    run: &Arc<RunContext>,
    conversation: &mut dyn Conversation,
    turn: (&str, &Playing),
    prompt: Prompt,
    watch: &Arc<Watch>,
    cancel: &CancellationToken,
) -> Result<Result<TurnEnd, AgentError>> {
    conversation.screen(super::approvals::screening(run).await?).await;
    let (sender, mut events) = mpsc::channel(QUEUED_EVENTS);
    let mut stream = Stream {
        run,
        player: turn.0,
        unruled: turn.1.requests,
        watch,
        masker: Masker::new(run.recorder.secrets.clone()),
        in_thought: false,
        requests: JoinSet::new(),
    };
    let mut work = std::pin::pin!(conversation.turn(prompt, sender, cancel.clone()));
    let seconds = std::env::var("UMPIRE_STALL_SECONDS").ok().and_then(|text| text.parse().ok());
    let patience = Duration::from_secs(seconds.unwrap_or(STALLED_AFTER_SECONDS));
    let mut recorded = Ok(());
    let (mut beat, mut silence) = (tokio::time::interval(BEAT), Box::pin(wait_awake(patience)));
    beat.set_missed_tick_behavior(MissedTickBehavior::Delay);
    let ended = loop {
        // In this order, so that a beat comes only when nothing of the agent's waits.
        let step = tokio::select! {
            biased;
            () = watch.switched.cancelled(), if !cancel.is_cancelled() => {
                cancel.cancel();
                continue;
            }
            Some(Ok(answered)) = stream.requests.join_next() => answered,
            ended = &mut work => break ended,
            Some(event) = events.recv() => stream.take(event).await,
            () = &mut silence, if stream.requests.is_empty() => stream.set_stalled(true).await,
            _ = beat.tick() => {
                watch.beat();
                continue;
            }
        };
        silence = Box::pin(wait_awake(patience));
        // Work that cannot be recorded must not go on.
        if step.is_err() && recorded.is_ok() {
            recorded = step;
            cancel.cancel();
        }
    };
    recorded?;
    while let Ok(event) = events.try_recv() {
        stream.take(event).await?;
    }
    stream.flush().await?;
    // A request that is still open sees that the agent has stopped waiting, and records that.
    while let Some(Ok(answered)) = stream.requests.join_next().await {
        answered?;
    }
    Ok(ended)
}

struct Stream<'a> {
    run: &'a Arc<RunContext>,
    player: &'a str,
    unruled: Requests,
    watch: &'a Arc<Watch>,
    /// A secret may be split across pieces.
    masker: Masker,
    in_thought: bool,
    requests: JoinSet<Result<()>>,
}

impl Stream<'_> {
    async fn take(&mut self, event: AgentEvent) -> Result<()> {
        match &event {
            AgentEvent::Tool(update) => self.watch.saw_call(update)?,
            _ => self.watch.stay_alive(),
        }
        self.set_stalled(false).await?;
        let run = self.run;
        match event {
            AgentEvent::Text(text) => return self.say(text, false).await,
            AgentEvent::Thought(text) => return self.say(text, true).await,
            _ => self.flush().await?,
        }
        match event {
            AgentEvent::Tool(update) => run.record(RunEvent::Tool { update: Box::new(update) }).await?,
            AgentEvent::Notice(text) => run.notice(text).await?,
            AgentEvent::Permission(request) if self.unruled == Requests::Denied => {
                let _ = request.reply.send(Permit::Deny { reason: "The task is finished.".into() });
            }
            AgentEvent::Permission(request) => {
                // A call that is only screened for deny rules waits for nobody.
                let number =
                    (!request.unasked).then(|| self.watch.saw_request(&request.action)).transpose()?;
                let watched = (self.watch.clone(), number);
                self.requests.spawn(answer_request(
                    self.run.clone(),
                    (self.player.to_owned(), self.unruled),
                    request,
                    watched,
                ));
            }
            AgentEvent::Text(_) | AgentEvent::Thought(_) => {}
        }
        Ok(())
    }

    async fn say(&mut self, piece: String, is_thought: bool) -> Result<()> {
        if is_thought != self.in_thought {
            self.flush().await?;
            self.in_thought = is_thought;
        }
        let text = self.masker.push(&piece);
        self.record(text).await
    }

    async fn flush(&mut self) -> Result<()> {
        let text = self.masker.finish();
        self.record(text).await
    }

    async fn record(&self, text: String) -> Result<()> {
        if text.is_empty() {
            return Ok(());
        }
        self.run
            .record(if self.in_thought { RunEvent::Thought { text } } else { RunEvent::Text { text } })
            .await
    }

    async fn set_stalled(&self, stalled: bool) -> Result<()> {
        if self.run.state().waiting.stalled == stalled {
            return Ok(());
        }
        self.run.record(RunEvent::Stalled { stalled }).await
    }
}
