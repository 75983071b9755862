use std::time::{Duration, SystemTime};

use futures::StreamExt;
use serde_json::{Value, json};

use super::{Reader, StreamQuirks};
use crate::error::AgentError;
use crate::event::{AgentEvent, ToolKind};
use crate::fuzz;
use crate::launch::Launch;
use crate::profile::Protocol;
use crate::profiles::KnownAgent;
use crate::spec::AgentSpec;

fn quirks(agent: KnownAgent) -> &'static StreamQuirks {
    let Protocol::Stream(quirks) = agent.profile().protocol else { panic!("it speaks another protocol") };
    quirks
}

fn reader() -> Reader {
    let launch = Launch::new(AgentSpec::Known(KnownAgent::Claude), std::env::temp_dir(), "");
    Reader::new(&launch.setup(), quirks(KnownAgent::Claude))
}

fn assistant(block: Value) -> Value {
    json!({ "type": "assistant", "message": { "content": [block], "usage": { "input_tokens": 1 } }, "parent_tool_use_id": null })
}

fn tasks(kinds: &[&str]) -> Value {
    let tasks: Vec<_> = kinds.iter().map(|kind| json!({ "task_id": "t", "task_type": kind })).collect();
    json!({ "type": "system", "subtype": "background_tasks_changed", "tasks": tasks })
}

fn result(is_error: bool, words: &str) -> Value {
    let models = json!({ "model": { "inputTokens": 5, "outputTokens": 2, "costUSD": 0.25 } });
    json!({ "type": "result", "subtype": "success", "is_error": is_error, "result": words, "model_usage_since_last_result": models })
}

fn limit(status: &str) -> Value {
    json!({ "type": "rate_limit_event", "rate_limit_info": { "status": status, "resetsAt": 1_900_000_000 } })
}

fn question() -> Value {
    let input = json!({ "file_path": "a", "edits": [{ "old_string": "a", "new_string": "b" }] });
    json!({ "type": "control_request", "request_id": "r", "request": { "subtype": "can_use_tool", "tool_name": "MultiEdit", "input": input } })
}

fn withdrawal() -> Value {
    json!({ "type": "control_cancel_request", "request_id": "r" })
}

#[tokio::test]
async fn a_turn_ends_only_when_its_subagents_have() {
    let (mut reader, (mut turn, _events)) = (reader(), fuzz::turn());
    let mut over = Vec::new();
    for message in
        [tasks(&["local_agent", "local_bash"]), result(false, ""), tasks(&["local_bash"]), result(false, "")]
    {
        over.push(reader.read(&message, &mut turn).await.unwrap());
    }
    assert_eq!(over, [false, false, false, true]);
    assert_eq!(reader.usage.unwrap().cost_usd, Some(0.5));
}

#[tokio::test]
async fn a_limit_has_its_reset_time_and_a_warning_is_no_limit() {
    let (mut reader, (mut turn, _events)) = (reader(), fuzz::turn());
    reader.read(&limit("allowed_warning"), &mut turn).await.unwrap();
    assert_eq!(reader.read(&result(false, "You've hit your limit"), &mut turn).await, Ok(true));
    reader.read(&limit("rejected"), &mut turn).await.unwrap();
    let error = reader.read(&result(true, "You've hit your limit"), &mut turn).await.unwrap_err();
    let at = SystemTime::UNIX_EPOCH + Duration::from_secs(1_900_000_000);
    assert!(matches!(error, AgentError::UsageLimit { resets_at, .. } if resets_at == Some(at)), "{error:?}");
}

#[tokio::test]
async fn a_retry_that_waits_for_a_reset_is_a_limit() {
    let (mut reader, (mut turn, _events)) = (reader(), fuzz::turn());
    let mut retry = json!({ "type": "system", "subtype": "api_retry", "attempt": 1, "error_status": 429 });
    assert_eq!(reader.read(&retry, &mut turn).await, Ok(false));
    retry["usage_limit"] = json!({ "resets_at": 1_900_000_000 });
    let error = reader.read(&retry, &mut turn).await.unwrap_err();
    let at = SystemTime::UNIX_EPOCH + Duration::from_secs(1_900_000_000);
    assert!(matches!(error, AgentError::UsageLimit { resets_at, .. } if resets_at == Some(at)), "{error:?}");
}

#[tokio::test]
async fn a_turn_does_not_wait_for_an_ambient_task() {
    let (mut reader, (mut turn, _events)) = (reader(), fuzz::turn());
    let mut watcher = tasks(&["monitor"]);
    watcher["tasks"][0]["ambient"] = true.into();
    reader.read(&watcher, &mut turn).await.unwrap();
    assert_eq!(reader.read(&result(false, ""), &mut turn).await, Ok(true));
}

#[tokio::test]
async fn an_error_is_told_by_its_kind_or_its_status_when_its_words_say_nothing() {
    for (kind, status) in [("oauth_org_not_allowed", 403), ("verification_required", 403), ("unknown", 402)] {
        let (mut reader, (mut turn, _events)) = (reader(), fuzz::turn());
        reader.read(&json!({ "type": "assistant", "error": kind }), &mut turn).await.unwrap();
        let mut failed = result(true, "No.");
        failed["api_error_status"] = json!(status);
        let error = reader.read(&failed, &mut turn).await.unwrap_err();
        assert!(matches!(error, AgentError::AccountDisabled { .. }), "{kind}: {error:?}");
    }
}

#[test]
fn each_of_amps_writing_tools_is_an_edit() {
    for name in ["create_file", "write_file", "edit_file", "apply_patch"] {
        let tool = super::tools::describe(quirks(KnownAgent::Amp), name, &json!({}), &std::env::temp_dir());
        assert_eq!(tool.kind, ToolKind::Edit);
    }
}

#[tokio::test]
async fn a_withdrawn_question_expires_and_gets_no_answer() {
    let (mut reader, (mut turn, mut events)) = (reader(), fuzz::turn());
    reader.read(&question(), &mut turn).await.unwrap();
    reader.read(&withdrawal(), &mut turn).await.unwrap();
    assert_eq!(reader.answers.next().await, Some(None));
    assert!(
        matches!(events.recv().await, Some(AgentEvent::Permission(request)) if request.reply.is_closed())
    );
}

#[tokio::test]
async fn any_messages_make_a_sound_turn() {
    let samples = [
        assistant(json!({ "type": "text", "text": "Hello" })),
        assistant(json!({ "type": "tool_use", "id": "1", "name": "Bash", "input": { "command": "ls" } })),
        assistant(
            json!({ "type": "tool_use", "id": "2", "name": "Write", "input": { "file_path": "a", "content": "b" } }),
        ),
        json!({ "type": "user", "message": { "content": [{ "type": "tool_result", "tool_use_id": "1", "content": [{ "text": "a" }] }] } }),
        json!({ "type": "stream_event", "event": { "type": "content_block_delta", "delta": { "text": "Hel" } } }),
        json!({ "type": "system", "subtype": "api_retry", "attempt": 2, "error_status": 401, "error": "no" }),
        tasks(&["local_agent"]),
        result(false, "Done"),
        result(true, "API Error: 429"),
        limit("rejected"),
        question(),
        withdrawal(),
    ];
    for mut rng in umpire_seeded::cases(500) {
        let (mut reader, (mut turn, events)) = (reader(), fuzz::turn());
        for _ in 0..12 {
            let message = fuzz::message(&mut rng, &samples);
            if reader.read(&message, &mut turn).await == Ok(true) {
                assert!(message["type"] == "result" && message["is_error"] != true, "{message}");
            }
        }
        fuzz::check(turn, events).await;
    }
}

#[test]
fn a_question_holds_the_address_or_the_arguments_of_its_tool() {
    let asked =
        |name, input| super::tools::question(quirks(KnownAgent::Claude), name, &input, &std::env::temp_dir());
    let address = format!("https://example.com/{}", "a".repeat(500));
    let fetch = asked("WebFetch", json!({ "url": address }));
    assert_eq!(fetch.details, [crate::RequestDetail::new("url", address)]);
    let query = asked("mcp__db__query", json!({ "sql": "DROP TABLE a" }));
    assert_eq!(query.details, [crate::RequestDetail::new("sql", "DROP TABLE a")]);
    assert!(asked("Bash", json!({ "command": "ls" })).details.is_empty());
}

#[tokio::test]
async fn a_result_says_why_a_turn_was_not_played() {
    for (field, value, words, expected) in [
        ("stop_reason", "refusal", "", "refused to go on"),
        ("terminal_reason", "aborted_tools", "", "cancelled its own turn"),
        ("startup_failure_reason", "org_signin_ended", "Sign in again.", "is not logged in"),
        (
            "startup_failure_reason",
            "sandbox_required_unavailable",
            "Sandbox unavailable",
            "reported an error",
        ),
    ] {
        let (mut reader, (mut turn, _events)) = (reader(), fuzz::turn());
        let mut result = result(!words.is_empty(), words);
        result[field] = value.into();
        let error = reader.read(&result, &mut turn).await.unwrap_err().to_string();
        assert!(error.contains(expected), "{value}: {error}");
    }
}
