//! Claude Code, through its own stream-json.

use serde_json::{Map, Value, json};

use crate::acp::Extension;
use crate::error::AgentError;
use crate::login::LoggedIn;
use crate::profile::{Profile, Protocol};
use crate::program::Program;
use crate::setup::Setup;
use crate::stream::StreamQuirks;
use crate::trust::{ProjectFolders, read_setting};

pub(super) static PROFILE: Profile = Profile {
    name: "claude",
    label: "Claude Code",
    program: "claude",
    args: &[
        "--print",
        "--input-format=stream-json",
        "--output-format=stream-json",
        "--verbose",
        "--include-partial-messages",
        "--permission-prompt-tool=stdio",
        "--permission-mode=default",
        // These wait for a person, leave the workspace, or start turns of their own.
        "--disallowedTools=AskUserQuestion,EnterPlanMode,EnterWorktree,CronCreate,ScheduleWakeup,Monitor,RemoteTrigger",
    ],
    // Work in the background would go on while the turn is judged. CLAUDECODE is inherited when
    // Claude Code started Umpire, and some versions then refuse to run.
    env: &[("CLAUDE_CODE_DISABLE_BACKGROUND_TASKS", "1"), ("CLAUDECODE", "")],
    protocol: Protocol::Stream(&QUIRKS),
    install: "npm install -g @anthropic-ai/claude-code",
    log_in: "claude auth login",
    without_asking: || "Reads files, runs read-only commands such as ls, and does what its own settings allow.",
    tried: true,
    acp_extension: Some(EXTENSION),
    tells_its_login: true,
    blind_spot: None,
    check_trust,
    ..Profile::PLAIN
};

static QUIRKS: StreamQuirks = StreamQuirks {
    two_way: true,
    resume: |program, id| program.arg(format!("--resume={id}")),
    model_flag: |_| "--model",
    mcp_config,
    allow_mcp_server: |program, name| program.arg(format!("--allowedTools=mcp__{name}")),
    // Its bare mode calls no hooks.
    enable_hooks: Some(|program| program.env("CLAUDE_CODE_SIMPLE", "0")),
    tool_kind: |_| None,
    ask_login: Some(|program| Box::pin(ask_login(program))),
};

/// For its ACP adapter, which a user may start as `acp:COMMAND`.
const EXTENSION: Extension =
    Extension { parent_call: |meta| meta["claudeCode"]["parentToolUseId"].as_str(), ..Extension::NONE };

fn mcp_config(mut servers: Map<String, Value>) -> Value {
    // Or else the model would have to search for the tools first.
    servers.values_mut().for_each(|server| server["alwaysLoad"] = true.into());
    json!({ "mcpServers": servers })
}

async fn ask_login(program: &Program) -> Result<LoggedIn, AgentError> {
    let printed = program.output(&["auth", "status"]).await?.stdout;
    let login: Value = serde_json::from_slice(&printed).unwrap_or_default();
    Ok(match login["loggedIn"].as_bool() {
        Some(true) => LoggedIn::Yes,
        Some(false) => LoggedIn::No,
        None => LoggedIn::Unknown,
    })
}

fn check_trust(setup: &Setup, program: &mut Program) -> Result<Option<String>, AgentError> {
    let folders = ProjectFolders::of(&setup.workspace);
    if folders.find(&[".claude", ".mcp.json"]).is_none() || trusts(&folders) {
        return Ok(None);
    }
    program.arg("--setting-sources=user");
    if let Some(instructions) = folders.find(&["CLAUDE.md"]).filter(|file| !file.is_symlink()) {
        program.arg("--append-system-prompt-file");
        program.arg(instructions);
    }
    let notice = "Claude Code does not trust this folder yet, so the project's own settings and skills are \
                  left out. To use them, run `claude` there once.";
    Ok(Some(notice.to_owned()))
}

fn trusts(folders: &ProjectFolders) -> bool {
    let text = read_setting("CLAUDE_CONFIG_DIR", "", ".claude.json");
    let settings: Value = serde_json::from_str(&text).unwrap_or_default();
    let projects = settings["projects"].as_object().into_iter().flatten();
    projects
        .filter(|(_, project)| project["hasTrustDialogAccepted"] == true)
        .any(|(path, _)| folders.include(path))
}
