//! Talks to one agent with no engine in between. The tests in `tests/agents` drive it.
//!
//! `converse survey` and `converse plugin [install|remove]` print one JSON value. `converse LAUNCH`
//! reads orders as JSON lines, and prints what happens as JSON lines.

use std::collections::HashMap;
use std::error::Error;
use std::path::PathBuf;
use std::time::UNIX_EPOCH;

use serde::Deserialize;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::sync::{mpsc, oneshot};
use tokio_util::sync::CancellationToken;
use umpire_agents::{
    AgentError, AgentEvent, Conversation, Launch, McpServer, Permit, Prompt, PromptImage, SavedAgents,
    hermes_plugin,
};

#[derive(Deserialize)]
struct Settings {
    agent: String,
    model: Option<String>,
    conversation: Option<String>,
    /// A program and its arguments.
    mcp: Option<(PathBuf, Vec<String>)>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
enum Order {
    Prompt(String, Vec<PromptImage>),
    /// A question's number, and the reason if it is denied.
    Answer(usize, Option<String>),
    Cancel,
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    let saved = SavedAgents::in_folder(std::env::var("UMPIRE_HOME")?);
    let args: Vec<String> = std::env::args().skip(1).collect();
    match args.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["survey"] => println!("{}", json!(saved.survey().await?)),
        ["plugin", ref verb @ ..] => {
            match verb {
                ["install"] => hermes_plugin::install(None).await?,
                ["remove"] => hermes_plugin::remove(None).await?,
                _ => {}
            }
            println!("{}", json!(hermes_plugin::status()));
        }
        [settings] => match connect(serde_json::from_str(settings)?, &saved).await {
            Ok(conversation) => converse(conversation).await,
            Err(error) => println!("{}", json!({ "end": describe(&error) })),
        },
        _ => return Err("Give `survey`, `plugin`, or a launch such as {\"agent\": \"hermes\"}.".into()),
    }
    Ok(())
}

async fn connect(settings: Settings, saved: &SavedAgents) -> Result<Box<dyn Conversation>, AgentError> {
    let Settings { agent, model, conversation, mcp } = settings;
    let env = vec![("SERVER_TOKEN".to_owned(), "from-umpire".to_owned())];
    let server = mcp.map(|(command, args)| McpServer { name: "umpire".to_owned(), command, args, env });
    let marker = format!("converse-{}", std::process::id());
    let launch = Launch::new(saved.resolve(&agent)?, std::env::current_dir().unwrap_or_default(), marker);
    umpire_agents::connect(Launch { model, conversation, mcp_servers: Vec::from_iter(server), ..launch })
        .await
}

async fn converse(mut conversation: Box<dyn Conversation>) {
    let mut lines = BufReader::new(tokio::io::stdin()).lines();
    let mut next_order = async || serde_json::from_str::<Order>(&lines.next_line().await.ok()??).ok();
    let mut questions = Questions::default();
    while let Some(order) = next_order().await {
        let Order::Prompt(text, images) = order else { continue };
        let (sender, mut events) = mpsc::channel(64);
        let cancel = CancellationToken::new();
        let turn = conversation.turn(Prompt { text, images }, sender, cancel.clone());
        let listen = async {
            loop {
                tokio::select! {
                    event = events.recv() => match event {
                        Some(event) => println!("{}", questions.show(event)),
                        None => break,
                    },
                    order = next_order(), if !cancel.is_cancelled() => match order {
                        Some(Order::Answer(number, denial)) => questions.answer(number, denial),
                        _ => cancel.cancel(),
                    },
                }
            }
        };
        let mut end = match tokio::join!(turn, listen).0 {
            Ok(end) => json!({ "reply": end.reply, "usage": end.usage, "cancelled": end.cancelled }),
            Err(error) => describe(&error),
        };
        (end["id"], end["pid"]) = (json!(conversation.id()), json!(conversation.pid()));
        println!("{}", json!({ "end": end }));
    }
    conversation.close().await;
}

#[derive(Default)]
struct Questions(HashMap<usize, Option<oneshot::Sender<Permit>>>);

impl Questions {
    fn show(&mut self, event: AgentEvent) -> Value {
        match event {
            AgentEvent::Text(text) => json!({ "text": text }),
            AgentEvent::Thought(text) => json!({ "thought": text }),
            AgentEvent::Notice(text) => json!({ "notice": text }),
            AgentEvent::Tool(tool) => json!({ "tool": tool }),
            AgentEvent::Permission(mut request) => {
                let (number, (sender, answer)) = (self.0.len(), oneshot::channel());
                self.0.insert(number, Some(sender));
                let expires_in = request.expires_in.map(|limit| limit.as_secs());
                let shown = json!({
                    "number": number, "action": request.action, "title": request.title,
                    "edits": request.edits, "details": request.details, "expiresIn": expires_in,
                });
                tokio::spawn(async move {
                    tokio::select! {
                        Ok(permit) = answer => drop(request.reply.send(permit)),
                        () = request.reply.closed() => println!("{}", json!({ "expired": number })),
                    }
                });
                json!({ "question": shown })
            }
        }
    }

    fn answer(&mut self, number: usize, denial: Option<String>) {
        if let Some(sender) = self.0.get_mut(&number).and_then(Option::take) {
            let _ = sender.send(denial.map_or(Permit::Allow, |reason| Permit::Deny { reason }));
        }
    }
}

fn describe(error: &AgentError) -> Value {
    let kind: String = format!("{error:?}").chars().take_while(char::is_ascii_alphabetic).collect();
    let resets_at = match error {
        AgentError::UsageLimit { resets_at: Some(time), .. } => time.duration_since(UNIX_EPOCH).ok(),
        _ => None,
    };
    json!({ "error": kind, "message": error.to_string(), "resetsAt": resets_at.map(|time| time.as_secs()) })
}
