//! `cmd:` agents: one process a turn, the prompt on its input, the reply on its output.

use async_trait::async_trait;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use umpire_process::Utf8Decoder;

use crate::client::{Client, PromptOutcome, ResumePoint};
use crate::conversation::Prompt;
use crate::error::AgentError;
use crate::excerpt::{short_line, tail};
use crate::failure;
use crate::process::AgentProcess;
use crate::program::Program;
use crate::setup::Setup;
use crate::turn::Turn;

/// What `sh` and `cmd.exe` exit with when they cannot find a program.
const NOT_FOUND: [i32; 2] = [127, 9009];
const INTERRUPTED: i32 = 130;

/// The client for a program that plays one turn and exits.
pub(crate) struct OneShotClient {
    process: AgentProcess,
    spent: bool,
}

impl OneShotClient {
    pub fn start(setup: &Setup, program: Program) -> Result<Self, AgentError> {
        Ok(Self { process: program.start(&setup.marker)?, spent: false })
    }
}

#[async_trait]
impl Client for OneShotClient {
    async fn play(
        &mut self,
        prompt: &Prompt,
        _: &mut ResumePoint,
        turn: &mut Turn,
    ) -> Result<PromptOutcome, AgentError> {
        (self.spent, turn.is_sent) = (true, true);
        let agent = self.process.agent().clone();
        turn.leave_out_images(prompt, &agent).await;
        let (mut stdin, mut stdout) = (self.process.stdin(), self.process.stdout());
        // A program need not read its prompt, and may print before it has read all of it.
        let feed = async move { drop(stdin.write_all(prompt.text.as_bytes()).await) };
        let read = async {
            let (mut decoder, mut buffer) = (Utf8Decoder::new(), vec![0; 64 * 1024]);
            while let Ok(count @ 1..) = stdout.read(&mut buffer).await {
                turn.text(&decoder.push(&buffer[..count])).await;
            }
            turn.text(&decoder.finish()).await;
        };
        let ((), (), code) = tokio::join!(feed, read, self.process.exit_code());
        if code == Some(0) {
            return Ok(PromptOutcome::default());
        }
        if code == Some(INTERRUPTED) {
            return Err(AgentError::Interrupted { agent: agent.label });
        }
        let complaint = tail(&self.process.log());
        if code.is_some_and(|code| NOT_FOUND.contains(&code)) {
            return Err(failure::not_installed(&agent, short_line(&complaint)));
        }
        let words = if complaint.is_empty() { tail(turn.reply()) } else { complaint };
        match failure::cause_of(&words) {
            Some(_) => Err(failure::reported(&agent, &words)),
            None => Err(failure::crashed(&agent, code, &words)),
        }
    }

    fn can_play_again(&self) -> bool {
        !self.spent
    }

    fn process(&self) -> &AgentProcess {
        &self.process
    }
}
