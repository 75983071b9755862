//! `cmd:` agents: one process a turn, the prompt on its input, the reply on its output.

use async_trait::async_trait;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use umpire_process::Utf8Decoder;

use crate::process::{AgentProcess, crashed, last_lines};
use crate::program::{Program, not_installed};
use crate::session::{Link, Memory, Played};
use crate::turn::Turn;
use crate::{AgentError, Launch, Prompt, trouble};

/// What `sh` and `cmd.exe` exit with when they cannot find a program.
const NOT_FOUND: [i32; 2] = [127, 9009];
const INTERRUPTED: i32 = 130;

pub(crate) struct OneShotLink {
    process: AgentProcess,
    spent: bool,
}

impl OneShotLink {
    pub fn start(launch: &Launch, program: Program) -> Result<Self, AgentError> {
        Ok(Self { process: program.start(launch)?, spent: false })
    }
}

#[async_trait]
impl Link for OneShotLink {
    async fn play(&mut self, prompt: &Prompt, _: &mut Memory, turn: &mut Turn) -> Result<Played, AgentError> {
        self.spent = true;
        let spec = self.process.spec().clone();
        turn.leave_out_images(prompt, &spec).await;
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
            return Ok(Played::default());
        }
        if code == Some(INTERRUPTED) {
            return Err(AgentError::Interrupted { agent: spec.label() });
        }
        let complaint = last_lines(&self.process.log());
        if code.is_some_and(|code| NOT_FOUND.contains(&code)) {
            return Err(not_installed(&spec, complaint));
        }
        let words = if complaint.is_empty() { last_lines(turn.reply()) } else { complaint };
        match trouble::cause_of(&words) {
            Some(_) => Err(trouble::explain(&spec, &words)),
            None => Err(crashed(&spec, code, &words)),
        }
    }

    fn can_play_again(&self) -> bool {
        !self.spent
    }

    fn process(&self) -> &AgentProcess {
        &self.process
    }
}
