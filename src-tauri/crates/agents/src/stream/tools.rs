//! What tools do, from their names and arguments.

use std::path::Path;

use serde_json::Value;
use umpire_rules::Action;

use super::json::list;
use super::quirks::StreamQuirks;
use crate::details::arguments;
use crate::event::{ProposedEdit, ToolKind, ToolUpdate};
use crate::excerpt::short_line;
use crate::old_text;
use crate::paths::absolute;
use crate::turn::Question;

const PATH: [&str; 3] = ["file_path", "notebook_path", "path"];

pub(super) fn describe(quirks: &StreamQuirks, name: &str, input: &Value, workspace: &Path) -> ToolUpdate {
    let kind = match name {
        "Read" => ToolKind::Read,
        "Write" | "Edit" | "MultiEdit" | "NotebookEdit" => ToolKind::Edit,
        "Bash" | "PowerShell" => ToolKind::Command,
        "Glob" | "Grep" => ToolKind::Search,
        "WebFetch" | "WebSearch" => ToolKind::Fetch,
        "Agent" | "Task" => ToolKind::Subagent,
        _ => (quirks.tool_kind)(name).unwrap_or(ToolKind::Other),
    };
    let command = first(input, &["command", "cmd"]).filter(|_| kind == ToolKind::Command);
    let path = first(input, &PATH);
    let title = match (command, first(input, &["pattern", "url", "query", "description", "command"]).or(path))
    {
        (Some(command), _) => short_line(command),
        (None, Some(subject)) => short_line(&format!("{name} {subject}")),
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

pub(super) fn question(quirks: &StreamQuirks, name: &str, input: &Value, workspace: &Path) -> Question {
    let ToolUpdate { title, command, mut edits, .. } = describe(quirks, name, input, workspace);
    if let ("Write", [edit]) = (name, &mut edits[..]) {
        edit.old = old_text::on_disk(&edit.path, workspace);
    }
    let action = match (command, edits.first()) {
        (Some(command), _) => Action::Command { command, cwd: None },
        (None, Some(edit)) => Action::Edit { paths: vec![edit.path.clone()] },
        (None, None) => Action::Other { name: name.to_owned() },
    };
    let details = arguments(input, &action, &edits);
    Question { edits, ..Question::new(action, title, details) }
}

/// The command or the edit of a call that a hook reports.
pub(super) fn screened(quirks: &StreamQuirks, call: &Value, workspace: &Path) -> Option<Action> {
    let folder = absolute(call["cwd"].as_str().unwrap_or_default(), workspace);
    let ToolUpdate { command, edits, .. } =
        describe(quirks, call["tool_name"].as_str()?, &call["tool_input"], &folder);
    let edit = || Some(Action::Edit { paths: vec![edits.first()?.path.clone()] });
    command.map(|command| Action::Command { command, cwd: Some(folder) }).or_else(edit)
}

/// The whole edit, if `result` is that of a `Write` over an earlier file. The call has only the new text.
pub(super) fn overwritten(result: &Value, workspace: &Path) -> Option<ProposedEdit> {
    let new = result["content"].as_str().filter(|_| result["type"] == "update")?.to_owned();
    let path = absolute(result["filePath"].as_str()?, workspace);
    let old = old_text::as_reported(result["originalFile"].as_str(), &path, workspace);
    Some(ProposedEdit { path, old: Some(old), new })
}

fn first<'a>(input: &'a Value, names: &[&str]) -> Option<&'a str> {
    names.iter().find_map(|name| input[name].as_str())
}
