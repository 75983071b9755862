//! What the tools of Claude Code and Amp do, from their names and arguments.

use std::path::Path;

use serde_json::Value;
use umpire_rules::Action;

use super::reader::list;
use crate::paths::absolute;
use crate::trouble::brief;
use crate::turn::Question;
use crate::{ProposedEdit, ToolKind, ToolUpdate, replaced};

const PATH: [&str; 3] = ["file_path", "notebook_path", "path"];

pub(super) fn describe(name: &str, input: &Value, workspace: &Path) -> ToolUpdate {
    let kind = match name {
        "Read" => ToolKind::Read,
        "Write" | "Edit" | "MultiEdit" | "NotebookEdit" => ToolKind::Edit,
        "create_file" | "write_file" | "edit_file" | "apply_patch" => ToolKind::Edit,
        "Bash" | "PowerShell" | "shell_command" => ToolKind::Command,
        "Glob" | "Grep" | "glob" | "finder" => ToolKind::Search,
        "WebFetch" | "WebSearch" | "read_web_page" | "web_search" => ToolKind::Fetch,
        "Agent" | "Task" => ToolKind::Subagent,
        _ => ToolKind::Other,
    };
    let command = first(input, &["command", "cmd"]).filter(|_| kind == ToolKind::Command);
    let path = first(input, &PATH);
    let title = match (command, first(input, &["pattern", "url", "query", "description", "command"]).or(path))
    {
        (Some(command), _) => brief(command),
        (None, Some(subject)) => brief(&format!("{name} {subject}")),
        (None, None) => name.to_owned(),
    };
    let mut edits = Vec::new();
    if let Some(path) = path.filter(|_| kind == ToolKind::Edit) {
        let changes = Some(list(&input["edits"])).filter(|many| !many.is_empty());
        edits.extend(changes.unwrap_or(std::slice::from_ref(input)).iter().map(|change| {
            ProposedEdit {
                path: absolute(path, workspace),
                old: first(change, &["old_string", "old_str"]).map(str::to_owned),
                new: first(change, &["new_string", "new_str", "new_source", "content"])
                    .unwrap_or_default()
                    .to_owned(),
            }
        }));
    }
    ToolUpdate { kind, title, command: command.map(str::to_owned), edits, ..Default::default() }
}

pub(super) fn question(name: &str, input: &Value, workspace: &Path) -> Question {
    let ToolUpdate { title, command, mut edits, .. } = describe(name, input, workspace);
    if let ("Write", [edit]) = (name, &mut edits[..]) {
        edit.old = replaced::on_disk(&edit.path, workspace);
    }
    let action = match (command, edits.first()) {
        (Some(command), _) => Action::Command { command, cwd: None },
        (None, Some(edit)) => Action::Edit { paths: vec![edit.path.clone()] },
        (None, None) => Action::Other { name: name.to_owned() },
    };
    Question { action, title, edits }
}

/// The command or the edit of a call that a hook reports.
pub(super) fn screened(call: &Value, workspace: &Path) -> Option<Action> {
    let folder = absolute(call["cwd"].as_str().unwrap_or_default(), workspace);
    let ToolUpdate { command, edits, .. } =
        describe(call["tool_name"].as_str()?, &call["tool_input"], &folder);
    let edit = || Some(Action::Edit { paths: vec![edits.first()?.path.clone()] });
    command.map(|command| Action::Command { command, cwd: Some(folder) }).or_else(edit)
}

/// The whole edit, if `result` is that of a `Write` over an earlier file. The call has only the new text.
pub(super) fn overwritten(result: &Value, workspace: &Path) -> Option<ProposedEdit> {
    let new = result["content"].as_str().filter(|_| result["type"] == "update")?.to_owned();
    let path = absolute(result["filePath"].as_str()?, workspace);
    let old = replaced::as_reported(result["originalFile"].as_str(), &path, workspace);
    Some(ProposedEdit { path, old: Some(old), new })
}

fn first<'a>(input: &'a Value, names: &[&str]) -> Option<&'a str> {
    names.iter().find_map(|name| input[name].as_str())
}
