//! What a request says beyond its command and its diffs, so that the user sees all that they approve.

use serde_json::Value;
use umpire_rules::Action;

use crate::event::{ProposedEdit, RequestDetail};

/// The arguments that a command's own box shows.
const IN_A_COMMAND: &[&str] = &["command", "cmd", "cwd", "workdir"];
/// The arguments that a diff shows.
#[rustfmt::skip]
const IN_A_DIFF: &[&str] = &[
    "tool", "path", "file_path", "filePath", "filepath", "notebook_path", "content", "diff",
    "old_string", "old_str", "oldString", "new_string", "new_str", "newString", "new_source",
];

/// Every argument in `input` that neither `action` nor `edits` shows.
pub(crate) fn arguments(input: &Value, action: &Action, edits: &[ProposedEdit]) -> Vec<RequestDetail> {
    let shown = match action {
        Action::Command { .. } => IN_A_COMMAND,
        Action::Edit { .. } if !edits.is_empty() => IN_A_DIFF,
        _ => &[],
    };
    let mut details = Vec::new();
    collect("input", input, shown, &mut details);
    details
}

fn collect(name: &str, value: &Value, shown: &[&str], details: &mut Vec<RequestDetail>) {
    match value {
        Value::Null => {}
        _ if shown.contains(&name) => {}
        // Wrappers around a tool's own arguments.
        Value::Object(fields) if matches!(name, "input" | "arguments") => {
            fields.iter().for_each(|(name, value)| collect(name, value, shown, details));
        }
        Value::Array(edits) if name == "edits" && shown == IN_A_DIFF => {
            edits.iter().for_each(|edit| collect("input", edit, shown, details));
        }
        // A switch that is off changes nothing that the command or the diff says.
        Value::Bool(false) if !shown.is_empty() => {}
        Value::String(text) => details.push(RequestDetail::new(name, text)),
        other => details.push(RequestDetail::new(name, format!("{other:#}"))),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn shown(input: Value, action: &Action, edits: &[ProposedEdit]) -> Vec<String> {
        let details = arguments(&input, action, edits).into_iter();
        let mut lines: Vec<_> = details.map(|detail| format!("{}={}", detail.name, detail.text)).collect();
        lines.sort();
        lines
    }

    #[test]
    fn a_tool_shows_every_argument_whole() {
        let (tool, sql) = (Action::Other { name: "query".into() }, "DROP TABLE a;\n".repeat(9000));
        let input =
            json!({ "arguments": { "sql": sql, "command": "x", "dry": false, "ids": [1], "no": null } });
        assert_eq!(
            shown(input, &tool, &[]),
            ["command=x", "dry=false", "ids=[\n  1\n]", &format!("sql={sql}")]
        );
        assert_eq!(shown(json!("print(1)"), &tool, &[]), ["input=print(1)"]);
    }

    #[test]
    fn a_command_or_an_edit_shows_what_its_text_does_not() {
        let command = Action::Command { command: "ls".into(), cwd: None };
        let input = json!({ "command": "ls", "unsandboxed": true, "background": false });
        assert_eq!(shown(input, &command, &[]), ["unsandboxed=true"]);

        let edit = Action::Edit { paths: vec!["/a".into()] };
        let diffs = [ProposedEdit { path: "/a".into(), old: None, new: "b".into() }];
        let input = json!({ "path": "a", "edits": [{ "new_string": "b", "replace_all": true }] });
        assert_eq!(shown(input, &edit, &diffs), ["replace_all=true"]);
        assert_eq!(shown(json!({ "path": "a", "content": "b" }), &edit, &[]), ["content=b", "path=a"]);
    }
}
