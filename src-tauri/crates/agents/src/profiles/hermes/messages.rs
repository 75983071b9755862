//! Where Hermes says less than ACP expects, or something else.

use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;
use serde::Deserialize;
use serde_json::Value;
use umpire_rules::Action;

use crate::error::AgentError;
use crate::event::{RequestDetail, ToolKind, ToolUpdate};
use crate::paths::absolute;
use crate::turn::Question;

/// A call as the approvals plugin describes it.
#[derive(Deserialize)]
struct PluginCall {
    tool: String,
    text: String,
    cwd: Option<String>,
}

/// Hermes shortens a command in the title, and gives the whole of it as the call's first content.
pub(super) fn mend_call(tool: &mut ToolUpdate, content: &mut String) {
    if tool.title.starts_with("delegate") {
        tool.kind = ToolKind::Subagent;
    } else if tool.kind == ToolKind::Command && tool.command.is_none() && content.starts_with("$ ") {
        tool.command = Some(std::mem::take(content).split_off(2));
    } else if tool.kind == ToolKind::Edit && content.starts_with("Preparing ") {
        content.clear();
    }
}

/// The plugin's questions and patches of several files. All others read as plain ACP.
pub(super) fn question(input: &Value, workspace: &Path) -> Option<Question> {
    if let Some(PluginCall { tool, text, cwd }) = plugin_call(input) {
        return Some(match tool.as_str() {
            "terminal" => {
                let cwd = cwd.map(|cwd| absolute(cwd, workspace));
                Question::new(Action::Command { command: text.clone(), cwd }, text, Vec::new())
            }
            _ => {
                let sent = RequestDetail::new(if tool == "execute_code" { "code" } else { "input" }, text);
                let details = [sent].into_iter().chain(cwd.map(|cwd| RequestDetail::new("folder", cwd)));
                Question::new(Action::Other { name: tool.clone() }, tool, details.collect())
            }
        });
    }
    let is_patch = input["tool"] == "patch" && input["arguments"]["mode"] == "patch";
    let patch = input["arguments"]["patch"].as_str().filter(|_| is_patch)?;
    let paths: Vec<_> = patched_files(patch).map(|path| absolute(path, workspace)).collect();
    paths.first()?;
    let deleting = patch.lines().filter(|line| line.replace('*', "").trim_start().starts_with("Delete"));
    let deleted = deleting.flat_map(patched_files).map(|path| absolute(path, workspace)).collect();
    let details = vec![RequestDetail::new("patch", patch)];
    Some(
        Question::new(Action::Edit { paths }, "Apply a patch".to_owned(), details)
            .deleting(deleted, workspace),
    )
}

pub(super) fn is_from_plugin(input: &Value) -> bool {
    plugin_call(input).is_some()
}

/// The plugin writes the call's bytes as numbers, because Hermes masks whatever looks like a secret.
fn plugin_call(input: &Value) -> Option<PluginCall> {
    let description = input["description"].as_str()?;
    let bytes: Vec<u8> = serde_json::from_str(description.strip_prefix("umpire:")?).ok()?;
    serde_json::from_slice(&bytes).ok()
}

/// Hermes joins a patch's files into one path, which could pass for a file inside the project.
pub(super) fn patched_files(patch: &str) -> impl Iterator<Item = &str> {
    static HEADER: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?m)^\s*\*\*\*\s*(?:(?:Update|Add|Delete)\s+File:(.+)|Move\s+File:(.+?)->(.+))$")
            .expect("a fixed pattern")
    });
    HEADER
        .captures_iter(patch)
        .flat_map(|header| (1..=3).filter_map(move |i| Some(header.get(i)?.as_str().trim())))
}

/// Installed without its `mcp` extra, Hermes takes MCP servers and starts none. Only its log tells.
pub(super) fn check_mcp_log(log: &str) -> Result<(), AgentError> {
    if log.contains("after ACP MCP registration") && !log.contains("MCP server '") {
        return Err(AgentError::NotInstalled {
            agent: "Hermes's support for MCP".to_owned(),
            detail: "it did not start Umpire's tool server".to_owned(),
            fix: format!("Install Hermes with `{}`.", super::INSTALL),
        });
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn every_file_of_a_patch_is_asked_for() {
        let patch =
            "*** Begin Patch\n*** Update File: a.py\r\n+x\n***Add File: ../b\n*** Move File: c -> d\n";
        let input = json!({ "tool": "patch", "arguments": { "mode": "patch", "patch": patch } });
        let workspace = Path::new("/project");
        let paths = ["a.py", "../b", "c", "d"].map(|path| workspace.join(path)).to_vec();
        assert_eq!(question(&input, workspace).unwrap().action, Action::Edit { paths });
    }

    #[test]
    fn code_and_patches_are_shown_whole_and_a_deletion_as_one() {
        let workspace = Path::new("/project");
        let call = json!({ "tool": "execute_code", "text": "import os\nos.remove('a')" }).to_string();
        let code = question(&json!({ "description": format!("umpire:{:?}", call.as_bytes()) }), workspace);
        assert_eq!(code.unwrap().details, [RequestDetail::new("code", "import os\nos.remove('a')")]);

        let patch = "*** Update File: a\n+x\n*** Delete File: b\r\n";
        let input = json!({ "tool": "patch", "arguments": { "mode": "patch", "patch": patch } });
        let asked = question(&input, workspace).unwrap();
        assert_eq!(asked.details, [RequestDetail::new("patch", patch)]);
        assert_eq!(asked.deletions, [workspace.join("b")]);
    }

    #[test]
    fn a_write_with_the_arguments_of_a_patch_is_no_patch() {
        let arguments = json!({ "path": "../real", "mode": "patch", "patch": "*** Add File: shown" });
        let input = json!({ "tool": "write_file", "arguments": arguments });
        assert!(question(&input, Path::new("/project")).is_none());
    }
}
