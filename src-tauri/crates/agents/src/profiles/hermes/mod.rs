//! Hermes, and Umpire's two plugins for it.

pub mod approvals;
mod denials;
mod errors;
mod messages;

use std::time::Duration;

use umpire_rules::RuleKind;

use self::approvals::PluginStatus;
use self::denials::DenialsPlugin;
use crate::acp::{AcpQuirks, StopSubagents, TokenCount};
use crate::login::LoggedIn;
use crate::profile::{BlindSpot, Profile, Protocol};

const INSTALL: &str = if cfg!(windows) {
    "iex (irm https://hermes-agent.nousresearch.com/install.ps1)"
} else {
    "curl -fsSL https://hermes-agent.nousresearch.com/install.sh | bash"
};

pub(super) static PROFILE: Profile = Profile {
    name: "hermes",
    label: "Hermes",
    program: "hermes",
    args: &["acp"],
    // Wakes Umpire's plugin, if the user has installed it. A Hermes that started Umpire hands its
    // yolo mode down.
    env: &[("UMPIRE_APPROVALS", "1"), ("HERMES_YOLO_MODE", "0")],
    protocol: Protocol::Acp(&QUIRKS),
    install: INSTALL,
    log_in: "hermes model",
    without_asking,
    tried: true,
    note: Some(
        "Umpire was tried with version 0.19.0. From 0.22, Hermes works in a background process of its own, \
         where deny rules for commands do not hold.",
    ),
    tells_its_login: true,
    blind_spot: Some(BlindSpot { kinds: &[RuleKind::Command, RuleKind::Tool], why: denials::NOT_LOADED }),
    ..Profile::PLAIN
};

static QUIRKS: AcpQuirks = AcpQuirks {
    attach_screening_plugin: Some(DenialsPlugin::attach),
    // It offers its set-up, and its provider if it has one.
    login_from_handshake: |agent| (agent.auth_methods.len() > 1).then_some(LoggedIn::Yes),
    // Another version may list them otherwise, so only a conversation that fails says no.
    login_from_new_session: |opened| if opened.is_ok() { LoggedIn::Unknown } else { LoggedIn::No },
    // It answers an unknown id with an empty success.
    loaded_nothing: |loaded| loaded.modes.is_none(),
    check_mcp_log: Some(messages::check_mcp_log),
    model_change_drops_mcp_tools: true,
    mend_call: messages::mend_call,
    read_question: messages::question,
    // After the approvals plugin, it asks for itself about a command that it rates dangerous.
    may_ask_again: messages::is_from_plugin,
    // Version 0.19 gives up after 60 s and does not say so. A second less keeps an answer from arriving too late.
    answer_limit: Some(Duration::from_secs(59)),
    disguised_error: errors::disguised_error,
    reason_in_reply: errors::reason_in_reply,
    is_lost: errors::is_lost,
    logs_errors: true,
    token_count: TokenCount::RunningTotal,
    stop_subagents: Some(StopSubagents {
        notice: "Hermes started a subagent, which asks for no approval and whose result never comes back. \
                 Umpire stopped it.",
        prompt: "Your subagent was stopped: its result cannot reach you here. Check what it left, and finish \
                 the task yourself, without delegate_task.",
    }),
    ..AcpQuirks::NONE
};

fn without_asking() -> &'static str {
    if approvals::status() == PluginStatus::Missing {
        "Reads files, and runs code and every command that it does not rate dangerous, which can also write \
         files."
    } else {
        "Reads files and uses its web tools. Umpire's plugin makes it ask for commands."
    }
}
