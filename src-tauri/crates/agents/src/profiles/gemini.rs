//! Gemini CLI.

use std::collections::HashMap;
use std::path::Path;

use crate::acp::{AcpQuirks, Extension, McpTool, TokenCount, session_proves_login};
use crate::error::AgentError;
use crate::profile::{Profile, Protocol};
use crate::program::Program;
use crate::setup::Setup;
use crate::trust::{ProjectFolders, read_setting, untrusted};

const TRUST_SWITCH: &str = "GEMINI_CLI_TRUST_WORKSPACE";

pub(super) static PROFILE: Profile = Profile {
    name: "gemini",
    label: "Gemini CLI",
    program: "gemini",
    args: &["--acp", "--approval-mode=default"],
    protocol: Protocol::Acp(&QUIRKS),
    install: "npm install -g @google/gemini-cli",
    log_in: "gemini",
    without_asking: || "Reads files, runs read-only commands such as ls, and does what its own settings allow.",
    tried: true,
    acp_extension: Some(EXTENSION),
    tells_its_login: true,
    check_trust,
    ..Profile::PLAIN
};

static QUIRKS: AcpQuirks = AcpQuirks {
    model_flag: Some("--model"),
    login_from_new_session: session_proves_login,
    title_is_command: true,
    folder_in_question: Some(folder_in_question),
    retry_in_thought,
    token_count: TokenCount::ThoughtsApart,
    ..AcpQuirks::NONE
};

const EXTENSION: Extension = Extension {
    mcp_tool: |meta, _| {
        let mcp = &meta["gemini-cli"]["mcp"];
        McpTool::read(&mcp["server_name"], &mcp["tool_name"])
    },
    ..Extension::NONE
};

/// It names a command's folder only in words: `[in sub] (why)`.
fn folder_in_question(explanation: &str) -> Option<&str> {
    let rest = explanation.strip_prefix("[in ")?;
    rest.split_once("] ").map(|(folder, _)| folder).or_else(|| rest.strip_suffix(']'))
}

/// `[Retry 1/10] the error. Retrying in 4s...`
fn retry_in_thought(thought: &str) -> Option<&str> {
    Some(thought.strip_prefix("[Retry ")?.split_once("] ")?.1)
}

/// It guards itself, and in silence.
fn check_trust(setup: &Setup, program: &mut Program) -> Result<Option<String>, AgentError> {
    let folders = ProjectFolders::of(&setup.workspace);
    if !distrusts(folders.workspace()) {
        return Ok(None);
    }
    if folders.main_folder().is_some_and(|main| !distrusts(&main)) {
        program.env(TRUST_SWITCH, "true");
        return Ok(None);
    }
    if !setup.mcp_servers.is_empty() {
        return Err(untrusted(PROFILE.label, PROFILE.name, "so starts no tool server for Umpire"));
    }
    let notice = "Gemini CLI does not trust this folder yet, so the project's own settings and instructions \
                  are left out. To use them, run `gemini` there once.";
    Ok(folders.find(&[".gemini", "GEMINI.md"]).map(|_| notice.to_owned()))
}

/// The longest rule that covers the folder decides.
fn distrusts(folder: &Path) -> bool {
    let read = |file| read_setting("GEMINI_CLI_HOME", "", file);
    let settings: serde_json::Value =
        serde_json::from_str(&read(".gemini/settings.json")).unwrap_or_default();
    if umpire_process::variable(TRUST_SWITCH).is_some()
        || settings["security"]["folderTrust"]["enabled"] == false
    {
        return false;
    }
    let rules: HashMap<String, String> =
        serde_json::from_str(&read(".gemini/trustedFolders.json")).unwrap_or_default();
    let covers = |(path, level): &(&String, &String)| {
        let covered = Path::new(path).ancestors().nth(usize::from(*level == "TRUST_PARENT"));
        covered
            .and_then(|covered| dunce::canonicalize(covered).ok())
            .is_some_and(|covered| folder.starts_with(covered))
    };
    rules
        .iter()
        .filter(covers)
        .max_by_key(|(path, _)| path.len())
        .is_none_or(|(_, level)| level == "DO_NOT_TRUST")
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::acp::tests::action;

    #[test]
    fn it_names_a_commands_folder_in_words() {
        for words in ["[in app/[id]]", "[in app/[id]] (Lists [all] files)", "[in app/[id]] [background]"] {
            let content = json!([{ "type": "content", "content": { "type": "text", "text": words } }]);
            let asked = action(&QUIRKS, [json!({ "kind": "execute", "title": "ls", "content": content })]);
            assert_eq!(asked["cwd"], json!(std::env::temp_dir().join("app/[id]")), "{words}");
        }
    }
}
