use serde_json::{Value, json};

use super::Quirks;
use super::calls::Calls;
use super::exchange::Exchange;
use super::wire::Incoming;
use crate::{AgentSpec, Launch, McpServer, mutate};

fn launch() -> Launch {
    let server = McpServer { name: "umpire".to_owned(), command: "x".into(), args: vec![], env: vec![] };
    Launch { mcp_servers: vec![server], ..Launch::new(AgentSpec::default(), std::env::temp_dir(), "") }
}

fn action(quirks: Quirks, mut call: Value) -> Value {
    call["toolCallId"] = "1".into();
    let question = Calls::new(quirks, &launch()).question("1", serde_json::from_value(call).unwrap());
    json!(question.map(|question| question.action))
}

#[test]
fn only_a_shell_tool_asks_for_a_command() {
    let words = json!({ "kind": "execute", "rawInput": { "command": ["sh", "-c", "a; b"] } });
    assert_eq!(action(Quirks::None, words)["command"], "sh -c 'a; b'");
    let other = json!({ "kind": "other", "title": "deploy", "rawInput": { "command": "ls" } });
    assert_eq!(action(Quirks::None, other), json!({ "type": "other", "name": "deploy" }));
    assert_eq!(action(Quirks::None, json!({ "kind": "execute", "title": "ls" }))["type"], "other");
}

#[test]
fn codex_asks_for_the_script_that_it_runs() {
    let asked = |started: &str, asked: &str| {
        let mut calls = Calls::new(Quirks::Codex, &launch());
        let [_, question] = [started, asked].map(|command| {
            let call = json!({ "toolCallId": "1", "kind": "execute", "rawInput": { "command": command } });
            calls.question("1", serde_json::from_value(call).unwrap())
        });
        json!(question.unwrap().action)["command"].clone()
    };
    let (script, quoted) = ("rm 'a' $b", r#""rm 'a' "'$b'"#);
    assert_eq!(asked(script, quoted), script);
    assert_eq!(asked(&format!("/bin/bash -lc {quoted}"), quoted), script);
    assert_eq!(asked(quoted, quoted), quoted);
}

#[test]
fn a_question_keeps_the_folder_that_its_call_gave() {
    let mut calls = Calls::new(Quirks::OpenCode, &launch());
    let inputs = [json!({ "command": "ls", "workdir": "sub" }), json!({ "command": "ls" })];
    let [_, question] = inputs.map(|input| {
        let call = json!({ "toolCallId": "1", "kind": "execute", "rawInput": input });
        calls.question("1", serde_json::from_value(call).unwrap())
    });
    assert_eq!(json!(question.unwrap().action)["cwd"], json!(std::env::temp_dir().join("sub")));
}

#[test]
fn gemini_names_a_commands_folder_in_words() {
    for words in ["[in app/[id]]", "[in app/[id]] (Lists [all] files)", "[in app/[id]] [background]"] {
        let content = json!([{ "type": "content", "content": { "type": "text", "text": words } }]);
        let asked = action(Quirks::Gemini, json!({ "kind": "execute", "title": "ls", "content": content }));
        assert_eq!(asked["cwd"], json!(std::env::temp_dir().join("app/[id]")), "{words}");
    }
}

#[test]
fn only_umpires_own_tool_server_needs_no_approval() {
    let codex = |server| json!({ "rawInput": { "server": server, "tool": "go" }, "_meta": { "is_mcp_tool_call": true } });
    assert_eq!(action(Quirks::Codex, codex("umpire")), Value::Null);
    assert_eq!(action(Quirks::Codex, codex("mail"))["name"], "mcp__mail__go");
    let lookalike = json!({ "title": "go", "rawInput": { "server": "umpire", "tool": "go" } });
    assert_eq!(action(Quirks::Codex, lookalike)["name"], "go");
}

#[tokio::test]
async fn any_updates_make_a_sound_turn() {
    let text = |kind, words| json!({ "sessionUpdate": kind, "content": { "type": "text", "text": words } });
    let call = |kind, input: Value, content: Value| json!({ "sessionUpdate": "tool_call", "toolCallId": "1", "title": "a", "kind": kind, "rawInput": input, "content": [content] });
    let output = json!({ "type": "content", "content": { "type": "text", "text": "$ ls" } });
    let diff = json!({ "type": "diff", "path": "a", "oldText": "a", "newText": "b" });
    let updates = [
        text("agent_message_chunk", "\n\nHello"),
        text("agent_thought_chunk", "[Retry 1/10] 429 quota. Retrying in 4s..."),
        call(
            "execute",
            json!({ "command": ["ls", "-l"], "cwd": "a", "description": "umpire:[123, 125]" }),
            output.clone(),
        ),
        call(
            "edit",
            json!({ "tool": "patch", "arguments": { "mode": "patch", "patch": "*** Move File: a -> b" } }),
            diff,
        ),
        json!({ "sessionUpdate": "tool_call_update", "toolCallId": "1", "status": "completed", "content": [output] }),
        json!({ "sessionUpdate": "subagent_update", "sessionId": "child", "state": { "state": "running" } }),
        json!({ "sessionUpdate": "usage_update", "used": 1, "size": 2, "cost": { "amount": 1.5, "currency": "USD" } }),
    ];
    let all = [Quirks::None, Quirks::Hermes, Quirks::Codex, Quirks::Gemini];
    let (mut sent, mut understood) = (0_u64, 0);
    for mut rng in umpire_seeded::cases(500) {
        let quirks = all[rng.usize(..all.len())];
        let (mut seen, mut calls) = (Exchange::new(&launch(), quirks), Calls::new(quirks, &launch()));
        let (mut turn, events) = mutate::turn();
        for _ in 0..12 {
            let update = mutate::message(&mut rng, &updates);
            if let Ok(call) = serde_json::from_value(update.clone()) {
                let edits = calls.question("1", call).into_iter().flat_map(|question| question.edits);
                edits.for_each(|edit| assert!(edit.path.has_root(), "{update}"));
            }
            let session = if rng.bool() { "main" } else { "child" };
            sent += 1;
            if let Ok(notification) =
                serde_json::from_value(json!({ "sessionId": session, "update": update }))
            {
                understood += 1;
                seen.receive(Incoming::Update(notification), &mut turn).await;
            }
        }
        mutate::check(turn, events).await;
    }
    assert!(understood > sent / 4, "the samples no longer fit the schema");
}
