//! Claude Code's stream-json, and Amp's subset of it.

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

use self::reader::Reader;
use crate::process::AgentProcess;
use crate::program::Program;
use crate::session::{Link, Memory, Played};
use crate::turn::Turn;
use crate::{AgentError, Launch, McpServer, Prompt, Screening, screening};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Dialect {
    /// Two-way, and one process plays many turns.
    Claude,
    /// Takes one prompt as plain text, and asks nothing.
    Amp,
}

pub(crate) struct StreamLink {
    launch: Launch,
    dialect: Dialect,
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

impl StreamLink {
    pub fn start(
        launch: &Launch,
        mut program: Program,
        dialect: Dialect,
        conversation: Option<&str>,
    ) -> Result<Self, AgentError> {
        match (dialect, conversation) {
            (Dialect::Claude, Some(id)) => program.push(format!("--resume={id}")),
            (Dialect::Amp, Some(id)) => program.subcommand(&["threads", "continue", id]),
            (_, None) => {}
        }
        match (dialect, &launch.model) {
            (Dialect::Claude, Some(model)) => program.push(format!("--model={model}")),
            (Dialect::Amp, Some(mode)) => program.push(format!("--mode={mode}")),
            (_, None) => {}
        }
        let mut mcp_config = None;
        if !launch.mcp_servers.is_empty() {
            let file = write_mcp_config(&launch.mcp_servers, dialect)
                .map_err(|error| AgentError::settings(std::env::temp_dir(), error))?;
            program.push("--mcp-config");
            program.push(mcp_config.insert(file));
        }
        for server in launch.mcp_servers.iter().filter(|_| dialect == Dialect::Claude) {
            program.push(format!("--allowedTools=mcp__{}", server.name));
        }
        let screens = dialect == Dialect::Claude && launch.screening != Screening::Off;
        if screens {
            // Its bare mode calls no hooks.
            program.set("CLAUDE_CODE_SIMPLE", "0");
        }
        let mut process = program.start(launch)?;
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
            launch: launch.clone(),
            dialect,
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
        if self.dialect == Dialect::Amp {
            turn.leave_out_images(prompt, &self.launch.spec).await;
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
impl Link for StreamLink {
    async fn play(
        &mut self,
        prompt: &Prompt,
        memory: &mut Memory,
        turn: &mut Turn,
    ) -> Result<Played, AgentError> {
        self.send_prompt(prompt, turn).await;
        let mut reader = Reader::new(self.launch.spec.clone(), self.launch.workspace.clone());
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
            self.started = true;
            let message: Value = serde_json::from_str(&line).map_err(|error| AgentError::Garbage {
                agent: self.launch.spec.label(),
                detail: error.to_string(),
            })?;
            if let (true, Some(id)) = (message["subtype"] == "init", message["session_id"].as_str()) {
                memory.id = Some(id.to_owned());
            }
            self.owes_hook &= message["request"]["subtype"] != "hook_callback";
            if message["type"] == "stream_event" && std::mem::take(&mut self.owes_hook) {
                screening::go_on_without(&self.launch, "its hooks are turned off", turn).await?;
            }
            match reader.read(&message, turn).await {
                Ok(false) => {}
                over => break over.map(drop),
            }
        };
        match outcome {
            Ok(()) => Ok(Played { usage: reader.usage, restart_with: None }),
            Err(AgentError::Failed { detail, .. } | AgentError::Crashed { detail, .. })
                if memory.id.is_some() && is_about_a_lost_conversation(&detail) =>
            {
                Err(memory.lost(self.launch.spec.label()))
            }
            Err(error) => Err(error),
        }
    }

    async fn interrupt(&mut self) {
        self.send(
            json!({ "type": "control_request", "request_id": "stop", "request": { "subtype": "interrupt" } }),
        );
        // Claude Code saves the conversation and exits once its input has ended.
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
fn write_mcp_config(servers: &[McpServer], dialect: Dialect) -> std::io::Result<TempPath> {
    let describe = |server: &McpServer| {
        let env: Map<_, _> = server.env.iter().map(|(name, value)| (name.clone(), json!(value))).collect();
        let mut entry =
            json!({ "command": server.command.to_string_lossy(), "args": server.args, "env": env });
        if dialect == Dialect::Claude {
            // Or else the model would have to search for the tools first.
            entry["alwaysLoad"] = true.into();
        }
        (server.name.clone(), entry)
    };
    let servers = Value::Object(servers.iter().map(describe).collect());
    let config = if dialect == Dialect::Claude { json!({ "mcpServers": servers }) } else { servers };
    let mut file = tempfile::Builder::new().prefix("umpire-mcp-").suffix(".json").tempfile()?;
    file.write_all(config.to_string().as_bytes())?;
    Ok(file.into_temp_path())
}
