//! OpenCode.

mod permissions;

use umpire_rules::RuleKind;

use crate::acp::{AcpQuirks, TokenCount};
use crate::error::AgentError;
use crate::login::LoggedIn;
use crate::profile::{BlindSpot, Profile, Protocol};
use crate::program::Program;
use crate::setup::Setup;
use crate::trust::ProjectFolders;

const PROJECT_SWITCH: &str = "OPENCODE_DISABLE_PROJECT_CONFIG";

pub(super) static PROFILE: Profile = Profile {
    name: "opencode",
    label: "OpenCode",
    program: "opencode",
    // Its retries show only in its log.
    args: &["acp", "--print-logs", "--log-level=ERROR"],
    protocol: Protocol::Acp(&QUIRKS),
    install: "npm install -g opencode-ai",
    log_in: "opencode auth login",
    without_asking: || "Reads files and fetches web pages.",
    tried: true,
    always_asks_to_write: true,
    blind_spot: Some(BlindSpot { kinds: &[RuleKind::Tool], why: "it asks only about commands and edits" }),
    check_trust,
    ..Profile::PLAIN
};

static QUIRKS: AcpQuirks = AcpQuirks {
    make_it_ask: Some(|program| Box::pin(permissions::make_it_ask(program))),
    // It finds out only when it is prompted.
    login_from_handshake: |_| Some(LoggedIn::Unknown),
    retries_in_log: Some(retries_in_log),
    token_count: TokenCount::LastCallOnly,
    ends_turn_at_denial: true,
    ..AcpQuirks::NONE
};

/// `small=true` marks the request for a title.
fn retries_in_log(log: &str) -> Vec<&str> {
    let failures =
        log.lines().filter(|line| line.contains(r#"message="stream error""#) && line.contains("small=false"));
    failures.filter_map(|line| Some(line.split_once("error.error=")?.1.trim_matches('"'))).collect()
}

/// It knows no trust, so the user's own variable decides.
fn check_trust(setup: &Setup, program: &mut Program) -> Result<Option<String>, AgentError> {
    let folders = ProjectFolders::of(&setup.workspace);
    if folders.find(&["opencode.json", "opencode.jsonc", ".opencode"]).is_none()
        || umpire_process::variable(PROJECT_SWITCH).is_some()
    {
        return Ok(None);
    }
    program.env(PROJECT_SWITCH, "1");
    Ok(Some(format!(
        "The project's own OpenCode settings and instructions are left out, since they can run commands \
         unasked. To use them, set {PROJECT_SWITCH}=0."
    )))
}
