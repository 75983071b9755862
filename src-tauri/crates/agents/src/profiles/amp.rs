//! Amp, which prints a subset of stream-json and asks nothing.

use serde_json::Value;

use crate::event::ToolKind;
use crate::profile::{BlindSpot, Profile, Protocol};
use crate::stream::StreamQuirks;

pub(super) static PROFILE: Profile = Profile {
    name: "amp",
    label: "Amp",
    program: "amp",
    args: &["--execute", "--stream-json", "--no-archive-after-execute"],
    protocol: Protocol::Stream(&QUIRKS),
    install: "npm install -g @ampcode/cli",
    log_in: "amp login",
    without_asking: || "Whatever its own settings allow: it cannot ask Umpire.",
    blind_spot: Some(BlindSpot::CANNOT_ASK),
    ..Profile::PLAIN
};

static QUIRKS: StreamQuirks = StreamQuirks {
    two_way: false,
    resume: |program, id| program.subcommand(&["threads", "continue", id]),
    // Its models are written PROVIDER/NAME. Any other name is one of its modes.
    model_flag: |name| if name.contains('/') { "--model" } else { "--mode" },
    mcp_config: Value::Object,
    allow_mcp_server: |_, _| {},
    enable_hooks: None,
    tool_kind,
    ask_login: None,
};

fn tool_kind(name: &str) -> Option<ToolKind> {
    match name {
        "create_file" | "write_file" | "edit_file" | "apply_patch" => Some(ToolKind::Edit),
        "shell_command" => Some(ToolKind::Command),
        "glob" | "finder" => Some(ToolKind::Search),
        "read_web_page" | "web_search" => Some(ToolKind::Fetch),
        _ => None,
    }
}
