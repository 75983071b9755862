//! One running process of an agent: its output, its log, and why it ended.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use futures::StreamExt;
use futures::future::BoxFuture;
use futures::stream::BoxStream;
use tokio::io::{AsyncReadExt, BufReader};
use tokio::process::{ChildStderr, ChildStdin, ChildStdout};
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;
use umpire_process::{Child, exit_code, plain_text, wait_awake};

use crate::error::AgentError;
use crate::excerpt::tail;
use crate::failure::{self, Cause, Identity};
use crate::lines::{Line, next_line};

const LOG_LIMIT: usize = 64 * 1024;
const LOG_LAG: Duration = Duration::from_millis(50);
/// How long an agent may take over one step of starting.
const START_UP_LIMIT: Duration = Duration::from_secs(180);
/// The same, once it has printed something and none of it was its protocol.
const NOISY_START_UP_LIMIT: Duration = Duration::from_secs(20);
/// How many lines in a row may be something other than the protocol.
const NOISE_LIMIT: usize = 1000;
/// How long the exit code and the last of the log may take once the output has ended.
const LINGER: Duration = Duration::from_secs(2);

/// A started agent. A client talks to it through its input and output.
pub(crate) struct AgentProcess {
    agent: Identity,
    id: u32,
    stdin: Option<ChildStdin>,
    stdout: Option<ChildStdout>,
    shared: Arc<Shared>,
    _tasks: [AbortOnDropHandle<()>; 2],
}

/// What the tasks that watch a process share with its owner.
#[derive(Default)]
struct Shared {
    observed: Mutex<Observed>,
    must_stop: CancellationToken,
    exited: CancellationToken,
    stopped: CancellationToken,
    log_ended: CancellationToken,
    noisy: CancellationToken,
    spoke: CancellationToken,
}

#[derive(Default)]
struct Observed {
    /// The end of standard error.
    log: VecDeque<u8>,
    exit_code: Option<i32>,
    /// The first line since the last message.
    noise: Option<String>,
    /// Why we stopped reading.
    refusal: Option<AgentError>,
}

impl Shared {
    fn observed(&self) -> MutexGuard<'_, Observed> {
        self.observed.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn log(&self) -> String {
        plain_text(&String::from_utf8_lossy(self.observed().log.make_contiguous()))
    }

    /// Once the agent has gone, so do its descendants: one of them may hold its output open.
    async fn supervise(self: Arc<Self>, mut child: Child) {
        if let Some(status) = self.must_stop.run_until_cancelled(child.wait()).await {
            self.observed().exit_code = status.ok().map(exit_code);
        }
        self.exited.cancel();
        child.stop().await;
        self.stopped.cancel();
    }

    async fn keep_log(self: Arc<Self>, mut stderr: ChildStderr) {
        let mut buffer = vec![0; 8192];
        while let Ok(count @ 1..) = stderr.read(&mut buffer).await {
            let log = &mut self.observed().log;
            log.extend(&buffer[..count]);
            log.drain(..log.len().saturating_sub(LOG_LIMIT));
        }
        self.log_ended.cancel();
    }

    async fn next_message(
        &self,
        output: &mut BufReader<ChildStdout>,
        key: &str,
        agent: String,
    ) -> Option<String> {
        let mut noisy_lines = 0;
        let refusal = loop {
            match next_line(output, key).await? {
                Line::Message(message) => {
                    self.spoke.cancel();
                    self.observed().noise = None;
                    return Some(message);
                }
                Line::Noise(line) if noisy_lines < NOISE_LIMIT => {
                    noisy_lines += 1;
                    self.noisy.cancel();
                    self.observed().noise.get_or_insert(line);
                }
                Line::Noise(detail) | Line::Damaged(detail) => break AgentError::Garbage { agent, detail },
                Line::TooLong => break AgentError::LineTooLong { agent },
            }
        };
        self.observed().refusal = Some(refusal);
        None
    }
}

impl AgentProcess {
    pub fn new(agent: Identity, mut child: Child) -> Self {
        let shared = Arc::<Shared>::default();
        let (id, stdin, stdout) = (child.id(), child.stdin.take(), child.stdout.take());
        let stderr = child.stderr.take().expect("all three streams are piped");
        let tasks =
            [tokio::spawn(shared.clone().keep_log(stderr)), tokio::spawn(shared.clone().supervise(child))];
        Self { agent, id, stdin, stdout, shared, _tasks: tasks.map(AbortOnDropHandle::new) }
    }

    pub fn agent(&self) -> &Identity {
        &self.agent
    }

    pub fn id(&self) -> u32 {
        self.id
    }

    pub fn stdin(&mut self) -> ChildStdin {
        self.stdin.take().expect("a client takes its input once")
    }

    pub fn stdout(&mut self) -> ChildStdout {
        self.stdout.take().expect("a client takes its output once")
    }

    /// The messages on standard output. When they end, [`Self::why_it_ended`] says why.
    pub fn json_lines(&mut self, key: &'static str) -> BoxStream<'static, String> {
        let state = (BufReader::new(self.stdout()), self.shared.clone(), self.agent.label.clone());
        let next = move |(mut output, shared, agent): (_, Arc<Shared>, String)| async move {
            let message = shared.next_message(&mut output, key, agent.clone()).await?;
            Some((message, (output, shared, agent)))
        };
        futures::stream::unfold(state, next).fuse().boxed()
    }

    pub fn is_running(&self) -> bool {
        !self.shared.exited.is_cancelled()
    }

    pub fn log(&self) -> String {
        self.shared.log()
    }

    /// The log comes by another pipe than the messages, and may be a moment behind them.
    pub async fn let_log_catch_up(&self) {
        sleep(LOG_LAG).await;
    }

    /// The whole lines that were logged since the last call.
    pub fn take_log(&self) -> String {
        let log = &mut self.shared.observed().log;
        let end = log.iter().rposition(|byte| *byte == b'\n').map_or(0, |last| last + 1);
        String::from_utf8_lossy(&log.drain(..end).collect::<Vec<_>>()).into_owned()
    }

    /// Waits for the process and all that it started to end.
    pub async fn exit_code(&self) -> Option<i32> {
        self.shared.stopped.cancelled().await;
        let _ = timeout(LINGER, self.shared.log_ended.cancelled()).await;
        self.shared.observed().exit_code
    }

    pub async fn stop(&self) {
        self.shared.must_stop.cancel();
        self.shared.stopped.cancelled().await;
    }

    /// Completes when a starting agent has been given enough time.
    pub fn start_up_limit(&self) -> BoxFuture<'static, AgentError> {
        let (shared, agent) = (self.shared.clone(), self.agent.clone());
        Box::pin(async move {
            let only_noise = async {
                shared.noisy.cancelled().await;
                wait_awake(NOISY_START_UP_LIMIT).await;
            };
            tokio::select! {
                () = wait_awake(START_UP_LIMIT) => {
                    let detail = format!("it gave no answer in {} s", START_UP_LIMIT.as_secs());
                    AgentError::CannotStart { agent: agent.label.clone(), detail }
                }
                Some(()) = shared.spoke.run_until_cancelled(only_noise) => {
                    garbage(&agent, shared.observed().noise.take().unwrap_or_default())
                }
            }
        })
    }

    /// The error for a process whose output has ended in the middle of a turn.
    pub async fn why_it_ended(&self) -> AgentError {
        if let Some(refusal) = self.shared.observed().refusal.take() {
            return refusal;
        }
        let code = timeout(LINGER, self.exit_code()).await.ok().flatten();
        let noise = self.shared.observed().noise.take();
        let words = tail(&self.log());
        match noise {
            Some(noise) if code.is_none_or(|code| code == 0) || words.is_empty() => {
                garbage(&self.agent, noise)
            }
            // An agent that refuses to start says why. Later, its log is about anything.
            _ if !self.shared.spoke.is_cancelled() && failure::cause_of(&words).is_some() => {
                failure::reported(&self.agent, &words)
            }
            _ => failure::crashed(&self.agent, code, &words),
        }
    }
}

fn garbage(agent: &Identity, detail: String) -> AgentError {
    match failure::cause_of(&detail) {
        Some(Cause::NotLoggedIn) => failure::reported(agent, &detail),
        _ => AgentError::Garbage { agent: agent.label.clone(), detail },
    }
}
