//! stream-json: one JSON message a line, as Claude Code defines it.

mod json;
mod quirks;
mod reader;
#[cfg(test)]
mod tests;
mod tools;
mod usage;

use std::io::Write;

use async_trait::async_trait;
use futures::StreamExt;
use futures::stream::BoxStream;
use serde_json::{Map, Value, json};
use tempfile::TempPath;
use tokio::io::AsyncWriteExt;
use tokio::sync::mpsc;
use tokio_util::task::AbortOnDropHandle;

pub(crate) use self::quirks::StreamQuirks;
use self::reader::Reader;
use crate::client::{Client, PromptOutcome, ResumePoint};
use crate::conversation::Prompt;
use crate::error::AgentError;
use crate::process::AgentProcess;
use crate::program::Program;
use crate::screening::Screening;
use crate::setup::{McpServer, Setup};
use crate::turn::Turn;

/// The client for an agent that prints stream-json.
pub(crate) struct StreamClient {
    setup: Setup,
    quirks: &'static StreamQuirks,
    process: AgentProcess,
    /// Dropping it closes the agent's input.
    input: Option<mpsc::UnboundedSender<String>>,
    output: BoxStream<'static, String>,
    started: bool,
    /// It was given hooks, and has called none yet.
    owes_hook: bool,
    _writer: AbortOnDropHandle<()>,
    _mcp_config: Option<TempPath>,
}

impl StreamClient {
    pub fn start(
        setup: &Setup,
        mut program: Program,
        quirks: &'static StreamQuirks,
        conversation: Option<&str>,
    ) -> Result<Self, AgentError> {
        if let Some(id) = conversation {
            (quirks.resume)(&mut program, id);
        }
        if let Some(model) = &setup.model {
            program.arg(format!("{}={model}", (quirks.model_flag)(model)));
        }
        let mut mcp_config = None;
        if !setup.mcp_servers.is_empty() {
            let file = write_mcp_config(&setup.mcp_servers, quirks)
                .map_err(|error| AgentError::settings(std::env::temp_dir(), error))?;
            program.arg("--mcp-config");
            program.arg(mcp_config.insert(file));
        }
        for server in &setup.mcp_servers {
            (quirks.allow_mcp_server)(&mut program, &server.name);
        }
        let enable_hooks = quirks.enable_hooks.filter(|_| setup.screening != Screening::Off);
        let screens = enable_hooks.is_some();
        if let Some(enable_hooks) = enable_hooks {
            enable_hooks(&mut program);
        }
        let mut process = program.start(&setup.marker)?;
        let (input, mut queued) = mpsc::unbounded_channel::<String>();
        let mut stdin = process.stdin();
        let writer = tokio::spawn(async move {
            while let Some(text) = queued.recv().await
                && stdin.write_all(text.as_bytes()).await.is_ok()
            {}
        });
        if screens {
            // The first also sees what its own settings allow. The second shows that hooks are called at all.
            let callback = json!([{ "hookCallbackIds": ["umpire"] }]);
            let hooks = json!({ "PreToolUse": callback, "UserPromptSubmit": callback });
            let request = json!({ "subtype": "initialize", "hooks": hooks });
            let message = json!({ "type": "control_request", "request_id": "hooks", "request": request });
            let _ = input.send(format!("{message}\n"));
        }
        Ok(Self {
            setup: setup.clone(),
            quirks,
            output: process.json_lines("type"),
            process,
            input: Some(input),
            started: false,
            owes_hook: screens,
            _writer: AbortOnDropHandle::new(writer),
            _mcp_config: mcp_config,
        })
    }

    fn send(&self, message: Value) {
        if let Some(input) = &self.input {
            let _ = input.send(format!("{message}\n"));
        }
    }

    async fn send_prompt(&mut self, prompt: &Prompt, turn: &mut Turn) {
        if !self.quirks.two_way {
            turn.leave_out_images(prompt, &self.setup.agent).await;
            return drop(self.input.take().map(|input| input.send(prompt.text.clone())));
        }
        let images = prompt.images.iter().map(|image| {
            json!({ "type": "image", "source": { "type": "base64", "media_type": image.media_type, "data": image.base64 } })
        });
        let content: Vec<_> = images.chain([json!({ "type": "text", "text": prompt.text })]).collect();
        self.send(json!({ "type": "user", "message": { "role": "user", "content": content } }));
    }
}

#[async_trait]
impl Client for StreamClient {
    async fn play(
        &mut self,
        prompt: &Prompt,
        resume_point: &mut ResumePoint,
        turn: &mut Turn,
    ) -> Result<PromptOutcome, AgentError> {
        self.send_prompt(prompt, turn).await;
        let mut reader = Reader::new(&self.setup, self.quirks);
        let mut too_slow = self.process.start_up_limit();
        let outcome = loop {
            let line = tokio::select! {
                biased;
                Some(answer) = reader.answers.next() => {
                    answer.into_iter().for_each(|answer| self.send(answer));
                    continue;
                }
                line = self.output.next() => line,
                error = &mut too_slow, if !self.started => break Err(error),
            };
            let Some(line) = line else { break Err(self.process.why_it_ended().await) };
            (self.started, turn.is_sent) = (true, true);
            let message: Value = serde_json::from_str(&line).map_err(|error| AgentError::Garbage {
                agent: self.setup.agent.label.clone(),
                detail: error.to_string(),
            })?;
            if let (true, Some(id)) = (message["subtype"] == "init", message["session_id"].as_str()) {
                resume_point.id = Some(id.to_owned());
            }
            self.owes_hook &= message["request"]["subtype"] != "hook_callback";
            if message["type"] == "stream_event" && std::mem::take(&mut self.owes_hook) {
                turn.go_on_unscreened(&self.setup, "its hooks are turned off").await?;
            }
            match reader.read(&message, turn).await {
                Ok(false) => {}
                over => break over.map(drop),
            }
        };
        match outcome {
            Ok(()) => Ok(PromptOutcome { usage: reader.usage, restart_with: None }),
            Err(_) if reader.found_no_conversation => Err(resume_point.lost(self.setup.agent.label.clone())),
            Err(AgentError::Failed { detail, .. } | AgentError::Crashed { detail, .. })
                if resume_point.id.is_some() && is_about_a_lost_conversation(&detail) =>
            {
                Err(resume_point.lost(self.setup.agent.label.clone()))
            }
            Err(error) => Err(error),
        }
    }

    async fn interrupt(&mut self) {
        self.send(
            json!({ "type": "control_request", "request_id": "stop", "request": { "subtype": "interrupt" } }),
        );
        // The agent saves the conversation and exits once its input has ended.
        if self.input.take().is_some() {
            while self.output.next().await.is_some() {}
        }
    }

    fn can_play_again(&self) -> bool {
        self.input.is_some() && self.process.is_running()
    }

    fn process(&self) -> &AgentProcess {
        &self.process
    }
}

fn is_about_a_lost_conversation(error: &str) -> bool {
    let error = error.to_lowercase();
    error.contains("no conversation found")
        || error.contains("--resume requires a valid session")
        || error.contains("thread") && (error.contains("not found") || error.contains("does not exist"))
}

/// A private file, since a server's variables may be secret and JSON does not survive a Windows shim.
fn write_mcp_config(servers: &[McpServer], quirks: &StreamQuirks) -> std::io::Result<TempPath> {
    let describe = |server: &McpServer| {
        let env: Map<_, _> = server.env.iter().map(|(name, value)| (name.clone(), json!(value))).collect();
        let entry = json!({ "command": server.command.to_string_lossy(), "args": server.args, "env": env });
        (server.name.clone(), entry)
    };
    let config = (quirks.mcp_config)(servers.iter().map(describe).collect());
    let mut file = tempfile::Builder::new().prefix("umpire-mcp-").suffix(".json").tempfile()?;
    file.write_all(config.to_string().as_bytes())?;
    Ok(file.into_temp_path())
}
