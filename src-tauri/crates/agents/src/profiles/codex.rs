//! Codex, through its ACP adapter.

use serde_json::Value;
use umpire_rules::RuleKind;

use crate::acp::{AcpQuirks, Extension, McpTool, session_proves_login};
use crate::error::AgentError;
use crate::profile::{BlindSpot, Profile, Protocol};
use crate::program::Program;
use crate::setup::Setup;
use crate::trust::{ProjectFolders, read_setting, untrusted};

pub(super) static PROFILE: Profile = Profile {
    name: "codex",
    label: "Codex",
    program: "codex-acp",
    // Its default mode hands approvals to a model.
    env: &[("INITIAL_AGENT_MODE", "read-only")],
    protocol: Protocol::Acp(&QUIRKS),
    install: "npm install -g @openai/codex @agentclientprotocol/codex-acp",
    log_in: "codex login",
    without_asking: || "Reads files, and runs most commands in its own read-only sandbox.",
    tried: true,
    acp_extension: Some(EXTENSION),
    tells_its_login: true,
    always_asks_to_write: true,
    blind_spot: Some(BlindSpot {
        kinds: &[RuleKind::Command, RuleKind::Tool],
        why: "it does not ask about what only reads, or what its own rules allow",
    }),
    check_trust,
    ..Profile::PLAIN
};

static QUIRKS: AcpQuirks = AcpQuirks {
    login_from_new_session: session_proves_login,
    mode: Some("read-only"),
    real_command,
    ends_turn_at_denial: true,
    // It stops waiting for a slow one.
    leaves_commands_running: true,
    ..AcpQuirks::NONE
};

const EXTENSION: Extension = Extension {
    mcp_tool: |meta, input| {
        McpTool::read(&input["server"], &input["tool"]).filter(|_| meta["is_mcp_tool_call"] == true)
    },
    turn_failed: |meta| meta["codex"]["threadStatus"]["type"] == "systemError",
    retry: |meta| {
        let error = &meta["codex"]["error"];
        error["additionalDetails"]
            .as_str()
            .or(error["message"].as_str())
            .filter(|_| error["willRetry"] == true)
    },
    ..Extension::NONE
};

/// The adapter takes `bash -lc` off a command and leaves mixed quotes on, so that rules would see one
/// word. A script can be one quoted word in itself, so the call as it started has to agree.
fn real_command(asked: &Value, started: &Value) -> Option<String> {
    let [script]: [String; 1] = shlex::split(asked["command"].as_str()?)?.try_into().ok()?;
    let started = started["command"].as_str()?;
    let wrapped = matches!(shlex::split(started).as_deref(), Some([_, _, inner]) if *inner == script);
    (wrapped || started == script).then_some(script)
}

/// The adapter trusts every folder, and has no switch.
fn check_trust(setup: &Setup, _: &mut Program) -> Result<Option<String>, AgentError> {
    let folders = ProjectFolders::of(&setup.workspace);
    if folders.find(&[".codex/config.toml", ".codex/hooks.json", ".codex/rules"]).is_some()
        && !trusts(&folders)
    {
        return Err(untrusted(PROFILE.label, PROFILE.name, "the project has settings for it"));
    }
    Ok(None)
}

fn trusts(folders: &ProjectFolders) -> bool {
    let settings: toml::Table =
        read_setting("CODEX_HOME", ".codex", "config.toml").parse().unwrap_or_default();
    let projects = settings.get("projects").and_then(toml::Value::as_table).into_iter().flatten();
    let trusted =
        |project: &toml::Value| project.get("trust_level").and_then(toml::Value::as_str) == Some("trusted");
    projects.filter(|(_, project)| trusted(project)).any(|(path, _)| folders.include(path))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::acp::tests::action;

    #[test]
    fn it_asks_for_the_script_that_it_runs() {
        let asked = |started: &str, asked: &str| {
            let call = |command: &str| json!({ "kind": "execute", "rawInput": { "command": command } });
            action(&QUIRKS, [started, asked].map(call))["command"].clone()
        };
        let (script, quoted) = ("rm 'a' $b", r#""rm 'a' "'$b'"#);
        assert_eq!(asked(script, quoted), script);
        assert_eq!(asked(&format!("/bin/bash -lc {quoted}"), quoted), script);
        assert_eq!(asked(quoted, quoted), quoted);
    }

    #[test]
    fn only_umpires_own_tool_server_needs_no_approval() {
        let call = |server| json!({ "rawInput": { "server": server, "tool": "go" }, "_meta": { "is_mcp_tool_call": true } });
        assert_eq!(action(&QUIRKS, [call("umpire")]), Value::Null);
        assert_eq!(action(&QUIRKS, [call("mail")])["name"], "mcp__mail__go");
        assert_eq!(action(&AcpQuirks::NONE, [call("mail")])["name"], "mcp__mail__go");
        let lookalike = json!({ "title": "go", "rawInput": { "server": "umpire", "tool": "go" } });
        assert_eq!(action(&QUIRKS, [lookalike])["name"], "go");
    }
}
