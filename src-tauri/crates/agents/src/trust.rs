//! A repository can bring settings that make an agent run commands unasked. Agents ask whether to trust a
//! folder when a person starts them, and not when a program does, so Umpire looks their answer up.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use crate::program::Program;
use crate::{AgentError, AgentSpec, KnownAgent, Launch, paths};

/// Keeps an untrusted project's settings from the agent, and gives a notice if there were any.
pub(crate) fn guard(launch: &Launch, program: &mut Program) -> Result<Option<String>, AgentError> {
    let AgentSpec::Known(agent) = launch.spec else { return Ok(None) };
    let folders = up_to_the_repository(&launch.workspace);
    let find = |names: &[&str]| {
        let mut files = folders.iter().flat_map(|folder| names.iter().map(|name| folder.join(name)));
        files.find(|file| file.exists())
    };
    match agent {
        KnownAgent::Claude if find(&[".claude", ".mcp.json"]).is_some() && !claude_trusts(&folders) => {
            program.push("--setting-sources=user");
            if let Some(instructions) = find(&["CLAUDE.md"]).filter(|file| !file.is_symlink()) {
                program.push("--append-system-prompt-file");
                program.push(instructions);
            }
            Ok(Some(
                "Claude Code does not trust this folder yet, so the project's own settings and skills are left \
                 out. To use them, run `claude` there once."
                    .to_owned(),
            ))
        }
        // Its adapter trusts every folder, and has no switch.
        KnownAgent::Codex if find(&[".codex/config.toml", ".codex/hooks.json", ".codex/rules"]).is_some() => {
            codex_trusts(&folders)
                .then_some(None)
                .ok_or_else(|| untrusted(agent, "the project has settings for it"))
        }
        // It guards itself, and in silence.
        KnownAgent::Gemini if gemini_distrusts(&folders[0]) => {
            if folders.last().and_then(|root| main_folder(root)).is_some_and(|main| !gemini_distrusts(&main))
            {
                program.set(GEMINI_SWITCH, "true");
                return Ok(None);
            }
            if !launch.mcp_servers.is_empty() {
                return Err(untrusted(agent, "so starts no tool server for Umpire"));
            }
            let notice = "Gemini CLI does not trust this folder yet, so the project's own settings and instructions \
                          are left out. To use them, run `gemini` there once.";
            Ok(find(&[".gemini", "GEMINI.md"]).map(|_| notice.to_owned()))
        }
        // It knows no trust, so the user's own variable decides.
        KnownAgent::OpenCode
            if find(&["opencode.json", "opencode.jsonc", ".opencode"]).is_some()
                && std::env::var_os(OPENCODE_SWITCH).is_none() =>
        {
            program.set(OPENCODE_SWITCH, "1");
            Ok(Some(format!(
                "The project's own OpenCode settings and instructions are left out, since they can run commands \
                 unasked. To use them, set {OPENCODE_SWITCH}=0."
            )))
        }
        _ => Ok(None),
    }
}

const GEMINI_SWITCH: &str = "GEMINI_CLI_TRUST_WORKSPACE";
const OPENCODE_SWITCH: &str = "OPENCODE_DISABLE_PROJECT_CONFIG";

fn untrusted(agent: KnownAgent, why: &str) -> AgentError {
    let fix = format!("Run `{}` there once and trust the folder, then resume the run.", agent.name());
    AgentError::Untrusted { agent: agent.label().to_owned(), detail: why.to_owned(), fix }
}

fn claude_trusts(folders: &[PathBuf]) -> bool {
    let text = read_setting("CLAUDE_CONFIG_DIR", "", ".claude.json");
    let settings: serde_json::Value = serde_json::from_str(&text).unwrap_or_default();
    let projects = settings["projects"].as_object().into_iter().flatten();
    projects
        .filter(|(_, project)| project["hasTrustDialogAccepted"] == true)
        .any(|(path, _)| names(path, folders))
}

fn codex_trusts(folders: &[PathBuf]) -> bool {
    let settings: toml::Table =
        read_setting("CODEX_HOME", ".codex", "config.toml").parse().unwrap_or_default();
    let projects = settings.get("projects").and_then(toml::Value::as_table).into_iter().flatten();
    let trusted =
        |project: &toml::Value| project.get("trust_level").and_then(toml::Value::as_str) == Some("trusted");
    projects.filter(|(_, project)| trusted(project)).any(|(path, _)| names(path, folders))
}

/// The longest rule that covers the folder decides.
fn gemini_distrusts(folder: &Path) -> bool {
    let read = |file| read_setting("GEMINI_CLI_HOME", "", file);
    let settings: serde_json::Value =
        serde_json::from_str(&read(".gemini/settings.json")).unwrap_or_default();
    if std::env::var_os(GEMINI_SWITCH).is_some() || settings["security"]["folderTrust"]["enabled"] == false {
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

fn read_setting(variable: &str, in_home: &str, file: &str) -> String {
    let set = std::env::var_os(variable).filter(|folder| !folder.is_empty());
    std::fs::read_to_string(set.map_or_else(|| paths::home().join(in_home), PathBuf::from).join(file))
        .unwrap_or_default()
}

/// Whether `trusted` is one of the folders, or the repository whose worktree they are in.
fn names(trusted: &str, folders: &[PathBuf]) -> bool {
    let Ok(trusted) = dunce::canonicalize(trusted) else { return false };
    folders.contains(&trusted) || folders.last().and_then(|root| main_folder(root)) == Some(trusted)
}

fn main_folder(worktree: &Path) -> Option<PathBuf> {
    let link = std::fs::read_to_string(worktree.join(".git")).ok()?;
    let records = worktree.join(link.strip_prefix("gitdir:")?.trim());
    // The repository must know the worktree too, or any unpacked archive could claim to be one.
    let back =
        dunce::canonicalize(records.join(std::fs::read_to_string(records.join("gitdir")).ok()?.trim()));
    (back.ok()? == worktree.join(".git")).then(|| dunce::canonicalize(records.join("../../..")).ok())?
}

fn up_to_the_repository(workspace: &Path) -> Vec<PathBuf> {
    let workspace = dunce::canonicalize(workspace).unwrap_or_else(|_| workspace.to_owned());
    let depth = workspace.ancestors().position(|folder| folder.join(".git").exists()).unwrap_or(0);
    workspace.ancestors().take(depth + 1).map(Path::to_owned).collect()
}
