//! Reads the messages of one turn.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use futures::future::BoxFuture;
use futures::stream::FuturesUnordered;
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use super::json::{list, text};
use super::quirks::StreamQuirks;
use super::{tools, usage};
use crate::conversation::TurnUsage;
use crate::error::AgentError;
use crate::event::{Permit, ToolKind, ToolStatus};
use crate::excerpt::short_line;
use crate::failure::{self, Cause, Identity};
use crate::setup::Setup;
use crate::turn::Turn;

/// Reports the messages of one prompt to the turn, and keeps what decides how the turn ends.
pub(super) struct Reader {
    /// What to send back to the agent, as it becomes known.
    pub answers: FuturesUnordered<BoxFuture<'static, Option<Value>>>,
    agent: Identity,
    quirks: &'static StreamQuirks,
    workspace: PathBuf,
    withdrawals: HashMap<String, CancellationToken>,
    /// The current block of text has come in pieces, and will come again whole.
    streamed: bool,
    subagents_at_work: bool,
    /// Such as `rate_limit`; the result has only the words.
    error_kind: String,
    resets_at: Option<SystemTime>,
    /// What the messages since the last result say that they used.
    message_usage: Option<TurnUsage>,
    pub usage: Option<TurnUsage>,
    pub found_no_conversation: bool,
}

impl Reader {
    pub fn new(setup: &Setup, quirks: &'static StreamQuirks) -> Self {
        Self {
            answers: FuturesUnordered::new(),
            agent: setup.agent.clone(),
            quirks,
            workspace: setup.workspace.clone(),
            withdrawals: HashMap::new(),
            streamed: false,
            subagents_at_work: false,
            error_kind: String::new(),
            resets_at: None,
            message_usage: None,
            usage: None,
            found_no_conversation: false,
        }
    }

    /// Says whether the turn is over.
    pub async fn read(&mut self, message: &Value, turn: &mut Turn) -> Result<bool, AgentError> {
        let parent = message["parent_tool_use_id"].as_str();
        match text(&message["type"]) {
            "stream_event" if parent.is_none() => self.piece(&message["event"], turn).await,
            "assistant" if message["error"].is_string() => {
                self.error_kind = text(&message["error"]).to_owned()
            }
            "assistant" => {
                self.message_usage =
                    TurnUsage::sum(self.message_usage, usage::tokens(&message["message"]["usage"]));
                self.assistant(list(&message["message"]["content"]), parent, turn).await;
            }
            "user" => tool_results(message, &self.workspace, turn).await,
            "control_request" => self.request(message, turn).await,
            "control_cancel_request" => {
                self.withdrawals.remove(text(&message["request_id"])).inspect(|token| token.cancel());
            }
            "rate_limit_event" => {
                let info = &message["rate_limit_info"];
                self.resets_at = time(&info["resetsAt"]).filter(|_| info["status"] == "rejected");
            }
            "system" => self.system(message, turn).await?,
            "result" => {
                self.result(message)?;
                // Another result follows when they have finished.
                return Ok(!self.subagents_at_work);
            }
            _ => {}
        }
        Ok(false)
    }

    async fn piece(&mut self, event: &Value, turn: &mut Turn) {
        if event["type"] == "message_start" {
            self.streamed = false;
            turn.end_paragraph();
        }
        let (words, thinking) = (text(&event["delta"]["text"]), text(&event["delta"]["thinking"]));
        self.streamed |= !words.is_empty() || !thinking.is_empty();
        turn.text(words).await;
        turn.thought(thinking).await;
    }

    async fn assistant(&mut self, blocks: &[Value], parent: Option<&str>, turn: &mut Turn) {
        let streamed = parent.is_some() || std::mem::take(&mut self.streamed);
        for block in blocks {
            match text(&block["type"]) {
                "text" if !streamed => {
                    turn.end_paragraph();
                    turn.text(text(&block["text"])).await;
                }
                "thinking" if !streamed => turn.thought(text(&block["thinking"])).await,
                "tool_use" => {
                    let mut tool =
                        tools::describe(self.quirks, text(&block["name"]), &block["input"], &self.workspace);
                    (tool.id, tool.parent) = (text(&block["id"]).to_owned(), parent.map(str::to_owned));
                    turn.tool(tool).await;
                }
                _ => {}
            }
        }
    }

    async fn request(&mut self, message: &Value, turn: &mut Turn) {
        let (id, request) = (text(&message["request_id"]).to_owned(), &message["request"]);
        let respond = |response| json!({ "type": "control_response", "response": response });
        if request["subtype"] == "hook_callback" {
            let (call, screener) = (&request["input"], turn.screener());
            let is_tool = call["hook_event_name"] == "PreToolUse";
            let (tool, action) =
                (text(&call["tool_name"]).to_owned(), tools::screened(self.quirks, call, &self.workspace));
            return self.answers.push(Box::pin(async move {
                // No decision leaves the call to its usual permissions.
                let permit = if is_tool { screener.screen(&tool, action).await } else { Permit::Allow };
                let response = match permit {
                    Permit::Allow => json!({}),
                    Permit::Deny { reason } => json!({ "hookSpecificOutput": {
                        "hookEventName": "PreToolUse",
                        "permissionDecision": "deny",
                        "permissionDecisionReason": reason,
                    } }),
                };
                Some(respond(json!({ "subtype": "success", "request_id": id, "response": response })))
            }));
        }
        if request["subtype"] != "can_use_tool" {
            let refusal = respond(json!({ "subtype": "error", "request_id": id, "error": "Not supported." }));
            return self.answers.push(Box::pin(std::future::ready(Some(refusal))));
        }
        let input = request["input"].clone();
        let question = tools::question(self.quirks, text(&request["tool_name"]), &input, &self.workspace);
        // A write that is denied has no result to say what it would have replaced.
        if request["tool_name"] == "Write" && question.edits.iter().any(|edit| edit.old.is_some()) {
            turn.show_edits(text(&request["tool_use_id"]), &question.edits).await;
        }
        let answer = turn.ask(question, None).await;
        let withdrawn = self.withdrawals.entry(id.clone()).or_default().clone();
        self.answers.push(Box::pin(async move {
            let response = match withdrawn.run_until_cancelled(answer).await?? {
                Permit::Allow => json!({ "behavior": "allow", "updatedInput": input }),
                Permit::Deny { reason } => json!({ "behavior": "deny", "message": reason }),
            };
            Some(respond(json!({ "subtype": "success", "request_id": id, "response": response })))
        }));
    }

    async fn system(&mut self, message: &Value, turn: &mut Turn) -> Result<(), AgentError> {
        match text(&message["subtype"]) {
            "background_tasks_changed" => {
                // A command in the background, such as a server, may never end. Nor may an ambient watcher.
                let ends = |task: &Value| task["task_type"] != "local_bash" && task["ambient"] != true;
                self.subagents_at_work = list(&message["tasks"]).iter().any(ends);
            }
            "api_retry" => {
                let (status, kind) = (&message["error_status"], text(&message["error"]));
                let what = status.as_u64().map_or("no answer".to_owned(), |status| format!("HTTP {status}"));
                // It would wait for hours, and that wait is Umpire's to show.
                if let resets_at @ Some(_) = time(&message["usage_limit"]["resets_at"]) {
                    return Err(AgentError::UsageLimit {
                        agent: self.agent.label.clone(),
                        detail: what,
                        resets_at,
                    });
                }
                // The first retry may renew a token. The other nine take minutes and cannot help.
                if status == 401 && message["attempt"].as_u64() > Some(1) {
                    return Err(failure::reported(&self.agent, &format!("{what}: {kind}")));
                }
                turn.notice(format!("{} got {what} from its provider, and tries again.", self.agent.label))
                    .await;
            }
            // Another model has taken over.
            "model_refusal_fallback" => turn.notice(short_line(text(&message["content"]))).await,
            // Such as the reason why one of the user's hooks has blocked the prompt.
            "informational" if message["level"] == "warning" || message["prevent_continuation"] == true => {
                turn.notice(short_line(text(&message["content"]))).await;
            }
            // Some failures come this way, and not as a result.
            subtype if subtype.starts_with("error") => return Err(self.failure(message)),
            _ => {}
        }
        Ok(())
    }

    fn result(&mut self, result: &Value) -> Result<(), AgentError> {
        self.found_no_conversation = result["startup_failure_reason"] == "resume_target_not_found";
        if result["stop_reason"] == "refusal" {
            return Err(AgentError::unplayed(&self.agent.label, "refused to go on"));
        } else if text(&result["terminal_reason"]).starts_with("aborted") {
            return Err(AgentError::unplayed(&self.agent.label, "cancelled its own turn"));
        }
        // A failed turn may still have the subtype `success`.
        if result["is_error"] == true || text(&result["subtype"]).starts_with("error") {
            return Err(self.failure(result));
        }
        let of_messages = self.message_usage.take();
        self.usage = TurnUsage::sum(self.usage, usage::of_result(result).or(of_messages));
        Ok(())
    }

    fn failure(&self, message: &Value) -> AgentError {
        let said = [&message["result"], &message["error"]].into_iter().chain(list(&message["errors"]));
        let words = said.filter_map(Value::as_str).collect::<Vec<_>>().join(" ");
        let words = if words.is_empty() { text(&message["subtype"]) } else { &words };
        let status = &message["api_error_status"];
        let cause = match text(&message["startup_failure_reason"]) {
            "" => failure::cause_of(&format!("{words}\n{} HTTP {status}", self.error_kind)),
            "org_signin_ended" | "org_config_refused" | "gateway_signin_required" => Some(Cause::NotLoggedIn),
            // It has not called its provider yet, whatever the words suggest.
            _ => None,
        };
        let mut error = failure::with_cause(&self.agent, cause, words);
        if let AgentError::UsageLimit { resets_at, .. } = &mut error {
            *resets_at = self.resets_at.or(*resets_at);
        }
        error
    }
}

async fn tool_results(message: &Value, workspace: &Path, turn: &mut Turn) {
    for block in list(&message["message"]["content"]).iter().filter(|block| block["type"] == "tool_result") {
        let mut tool = turn.tool_state(text(&block["tool_use_id"]));
        tool.status = if block["is_error"] == true { ToolStatus::Failed } else { ToolStatus::Done };
        if tool.kind == ToolKind::Edit {
            tool.edits.extend(tools::overwritten(&message["tool_use_result"], workspace));
        }
        let parts = list(&block["content"]).iter().map(|part| &part["text"]).chain([&block["content"]]);
        let output = parts.filter_map(Value::as_str).collect::<Vec<_>>().join("\n");
        tool.output = (!output.is_empty()).then_some(output);
        turn.tool(tool).await;
    }
}

fn time(seconds: &Value) -> Option<SystemTime> {
    SystemTime::UNIX_EPOCH.checked_add(Duration::from_secs(seconds.as_u64()?))
}
