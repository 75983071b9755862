use serde_json::{Value, json};

use super::connection::Incoming;
use super::quirks::AcpQuirks;
use super::reader::Reader;
use super::tool_calls::ToolCalls;
use crate::fuzz;
use crate::launch::Launch;
use crate::profile::Protocol;
use crate::profiles::{KnownAgent, acp_extensions};
use crate::setup::{McpServer, Setup};
use crate::spec::AgentSpec;
use crate::turn::Question;

fn setup() -> Setup {
    let server = McpServer { name: "umpire".to_owned(), command: "x".into(), args: vec![], env: vec![] };
    Setup { mcp_servers: vec![server], ..Launch::new(AgentSpec::default(), std::env::temp_dir(), "").setup() }
}

/// What the last of these questions about one call asks for.
pub(crate) fn action(quirks: &'static AcpQuirks, questions: impl IntoIterator<Item = Value>) -> Value {
    json!(last_question(quirks, questions).map(|question| question.action))
}

fn last_question(quirks: &'static AcpQuirks, questions: impl IntoIterator<Item = Value>) -> Option<Question> {
    let (mut calls, mut last) = (ToolCalls::new(&setup(), quirks, &acp_extensions()), None);
    for mut call in questions {
        call["toolCallId"] = "1".into();
        last = calls.question("1", serde_json::from_value(call).unwrap());
    }
    last
}

#[test]
fn a_question_holds_what_its_tool_would_do_wherever_the_agent_says_it() {
    let details = |call| {
        let details = last_question(&AcpQuirks::NONE, [call, json!({})]).unwrap().details;
        Vec::from_iter(details.into_iter().map(|detail| detail.text))
    };
    assert_eq!(details(json!({ "title": "run", "rawInput": { "code": "a\nb" } })), ["a\nb"]);
    let fetch = json!({ "kind": "fetch", "name": "web", "title": "Fetch https://example.com" });
    assert_eq!(details(fetch), ["Fetch https://example.com"]);
    assert_eq!(details(json!({ "kind": "read", "title": "read", "locations": [{ "path": "/a" }] })), ["/a"]);
    let input = json!({ "server": "db", "tool": "query", "arguments": { "sql": "DROP TABLE a" } });
    let query = details(json!({ "rawInput": input, "_meta": { "is_mcp_tool_call": true } }));
    assert!(query.contains(&"DROP TABLE a".to_owned()), "{query:?}");
}

#[test]
fn a_deletion_is_told_from_an_edit_and_shows_what_would_be_lost() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, "precious").unwrap();
    let path = file.path();
    let diff = |meta| json!([{ "type": "diff", "path": path, "newText": "", "_meta": meta }]);
    let files = json!({ "files": [{ "filePath": path, "type": "delete" }] });
    for call in [
        json!({ "kind": "delete", "locations": [{ "path": path }] }),
        json!({ "kind": "edit", "content": diff(json!({ "kind": "delete" })) }),
        json!({ "kind": "edit", "locations": [{ "path": path }], "rawInput": files }),
    ] {
        let question = last_question(&AcpQuirks::NONE, [call]).unwrap();
        assert_eq!(question.deletions, [path]);
        assert_eq!(question.edits[0].old.as_deref(), Some("precious"));
    }
    let emptied = json!({ "kind": "edit", "content": diff(json!({})) });
    assert!(last_question(&AcpQuirks::NONE, [emptied]).unwrap().deletions.is_empty());
}

#[test]
fn only_a_shell_tool_asks_for_a_command() {
    let asked = |call| action(&AcpQuirks::NONE, [call]);
    let words = json!({ "kind": "execute", "rawInput": { "command": ["sh", "-c", "a; b"] } });
    assert_eq!(asked(words)["command"], "sh -c 'a; b'");
    let other = json!({ "kind": "other", "title": "deploy", "rawInput": { "command": "ls" } });
    assert_eq!(asked(other), json!({ "type": "other", "name": "deploy" }));
    assert_eq!(asked(json!({ "kind": "execute", "title": "ls" }))["type"], "other");
}

#[test]
fn a_question_keeps_the_folder_that_its_call_gave() {
    let inputs = [json!({ "command": "ls", "workdir": "sub" }), json!({ "command": "ls" })];
    let asked = action(&AcpQuirks::NONE, inputs.map(|input| json!({ "kind": "execute", "rawInput": input })));
    assert_eq!(asked["cwd"], json!(std::env::temp_dir().join("sub")));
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
    let known = KnownAgent::ALL.into_iter().filter_map(|agent| match agent.profile().protocol {
        Protocol::Acp(quirks) => Some(quirks),
        _ => None,
    });
    let (all, extensions) = (Vec::from_iter(known.chain([&AcpQuirks::NONE])), acp_extensions());
    let (mut sent, mut understood) = (0_u64, 0);
    for mut rng in umpire_seeded::cases(500) {
        let quirks = all[rng.usize(..all.len())];
        let mut reader = Reader::new(&setup(), quirks, &extensions);
        let mut calls = ToolCalls::new(&setup(), quirks, &extensions);
        let (mut turn, events) = fuzz::turn();
        for _ in 0..12 {
            let update = fuzz::message(&mut rng, &updates);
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
                reader.receive(Incoming::Update(notification), &mut turn).await;
            }
        }
        fuzz::check(turn, events).await;
    }
    assert!(understood > sent / 4, "the samples no longer fit the schema");
}
