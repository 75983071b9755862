//! What is particular to each agent: how to find and start it, its mode, and its quirks.

use crate::acp::Quirks;
use crate::stream::Dialect;
use crate::{AgentSpec, KnownAgent};

#[derive(Clone, Copy)]
pub(crate) enum Protocol {
    Acp(Quirks),
    Stream(Dialect),
    OneShot,
}

pub(crate) struct Profile {
    pub program: &'static str,
    pub args: &'static [&'static str],
    pub env: &'static [(&'static str, &'static str)],
    pub protocol: Protocol,
    pub install: &'static str,
    pub log_in: &'static str,
    pub without_asking: &'static str,
    /// Whether the tests run the real program.
    pub tried: bool,
    pub note: Option<&'static str>,
}

impl Profile {
    pub fn of(spec: &AgentSpec) -> &'static Self {
        match spec {
            AgentSpec::Known(KnownAgent::Hermes) => &HERMES,
            AgentSpec::Known(KnownAgent::Claude) => &CLAUDE,
            AgentSpec::Known(KnownAgent::Codex) => &CODEX,
            AgentSpec::Known(KnownAgent::Gemini) => &GEMINI,
            AgentSpec::Known(KnownAgent::OpenCode) => &OPENCODE,
            AgentSpec::Known(KnownAgent::Amp) => &AMP,
            AgentSpec::Known(KnownAgent::Antigravity) => &ANTIGRAVITY,
            AgentSpec::Acp(_) => &ANY_ACP,
            AgentSpec::Cmd(_) => &ANY_COMMAND,
        }
    }
}

const ANY_ACP: Profile = Profile {
    program: "",
    args: &[],
    env: &[],
    protocol: Protocol::Acp(Quirks::None),
    install: "",
    log_in: "",
    without_asking: "Whatever its own settings allow.",
    tried: false,
    note: None,
};

const ANY_COMMAND: Profile =
    Profile { protocol: Protocol::OneShot, without_asking: "Everything: it cannot ask.", ..ANY_ACP };

const HERMES: Profile = Profile {
    program: "hermes",
    args: &["acp"],
    // Wakes Umpire's plugin, if the user has installed it. A Hermes that started Umpire hands its
    // yolo mode down.
    env: &[("UMPIRE_APPROVALS", "1"), ("HERMES_YOLO_MODE", "0")],
    protocol: Protocol::Acp(Quirks::Hermes),
    install: "pipx install \"hermes-agent[acp,mcp]\"",
    log_in: "hermes model",
    without_asking: "Reads files, and runs code and every command that it does not rate dangerous, \
                     which can also write files.",
    tried: true,
    note: None,
};

const CLAUDE: Profile = Profile {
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
        "--disallowedTools=AskUserQuestion,EnterPlanMode,EnterWorktree,CronCreate,ScheduleWakeup,Monitor",
    ],
    // Work in the background would go on while the turn is judged. CLAUDECODE is inherited when
    // Claude Code started Umpire, and some versions then refuse to run.
    env: &[("CLAUDE_CODE_DISABLE_BACKGROUND_TASKS", "1"), ("CLAUDECODE", "")],
    protocol: Protocol::Stream(Dialect::Claude),
    install: "npm install -g @anthropic-ai/claude-code",
    log_in: "claude auth login",
    without_asking: "Reads files, runs read-only commands such as ls, and does what its own settings allow.",
    tried: true,
    note: None,
};

const CODEX: Profile = Profile {
    program: "codex-acp",
    args: &[],
    // Its default mode hands approvals to a model.
    env: &[("INITIAL_AGENT_MODE", "read-only")],
    protocol: Protocol::Acp(Quirks::Codex),
    install: "npm install -g @openai/codex @agentclientprotocol/codex-acp",
    log_in: "codex login",
    without_asking: "Reads files, and runs most commands in its own read-only sandbox.",
    tried: true,
    note: None,
};

const GEMINI: Profile = Profile {
    program: "gemini",
    args: &["--acp", "--approval-mode=default"],
    env: &[],
    protocol: Protocol::Acp(Quirks::Gemini),
    install: "npm install -g @google/gemini-cli",
    log_in: "gemini",
    without_asking: "Reads files, runs read-only commands such as ls, and does what its own settings allow.",
    tried: true,
    note: None,
};

const OPENCODE: Profile = Profile {
    program: "opencode",
    // Its retries show only in its log.
    args: &["acp", "--print-logs", "--log-level=ERROR"],
    env: &[],
    protocol: Protocol::Acp(Quirks::OpenCode),
    install: "npm install -g opencode-ai",
    log_in: "opencode auth login",
    without_asking: "Reads files and fetches web pages.",
    tried: true,
    note: None,
};

const AMP: Profile = Profile {
    program: "amp",
    args: &["--execute", "--stream-json", "--no-archive-after-execute"],
    env: &[],
    protocol: Protocol::Stream(Dialect::Amp),
    install: "npm install -g @ampcode/cli",
    log_in: "amp login",
    without_asking: "Whatever its own settings allow: it cannot ask Umpire.",
    tried: false,
    note: None,
};

/// Google's ACP server. The `agy` command has no way to ask for approval.
const ANTIGRAVITY: Profile = Profile {
    program: if cfg!(windows) { "agy_acp_server" } else { "agy_acp_server.par" },
    args: if cfg!(target_os = "linux") { &["--uid="] } else { &[] },
    protocol: Protocol::Acp(Quirks::Antigravity),
    install: "https://antigravity.google/docs/ide/extensions",
    log_in: if cfg!(windows) { "setx GEMINI_API_KEY YOUR_KEY" } else { "export GEMINI_API_KEY=YOUR_KEY" },
    note: Some("Google's terms may restrict the use of an Antigravity login from other programs."),
    ..ANY_ACP
};
