//! Antigravity, through Google's ACP server. The `agy` command has no way to ask for approval.

use agent_client_protocol::v1::schema::Meta;
use serde_json::json;

use crate::acp::{AcpQuirks, Ending, session_proves_login};
use crate::profile::{Profile, Protocol};

pub(super) static PROFILE: Profile = Profile {
    name: "antigravity",
    label: "Antigravity",
    program: if cfg!(windows) { "agy_acp_server" } else { "agy_acp_server.par" },
    args: if cfg!(target_os = "linux") { &["--uid="] } else { &[] },
    protocol: Protocol::Acp(&QUIRKS),
    install: "https://antigravity.google/docs/ide/extensions",
    log_in: if cfg!(windows) { "setx GEMINI_API_KEY YOUR_KEY" } else { "export GEMINI_API_KEY=YOUR_KEY" },
    note: Some("Google's terms may restrict the use of an Antigravity login from other programs."),
    tells_its_login: true,
    ..Profile::PLAIN
};

static QUIRKS: AcpQuirks = AcpQuirks {
    // Its server reads the key only when it is told to.
    auth_method: || umpire_process::variable("GEMINI_API_KEY").map(|_| "gemini-api-key"),
    login_from_new_session: session_proves_login,
    session_meta,
    mode: Some("default"),
    is_for_a_person: |call| call.starts_with("interaction_"),
    disguised_error,
    ..AcpQuirks::NONE
};

/// With this tool on, it writes a skill file into the project.
fn session_meta() -> Option<Meta> {
    Some(Meta::from_iter([("antigravity".to_owned(), json!({ "disabledTools": ["run_workflow"] }))]))
}

fn disguised_error(ending: &Ending) -> Option<String> {
    let googles = ["API key not valid", "This model is currently experiencing high demand"];
    let own = ["Agent execution error: ", "Usage Limit Reached"];
    let is_error = own.iter().any(|start| ending.last_words.trim_start().starts_with(start))
        || !ending.used_tools && googles.iter().any(|error| ending.last_words.contains(error));
    is_error.then(|| ending.last_words.to_owned())
}
