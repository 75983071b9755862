//! Reads ACP's tool calls and permission requests.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use agent_client_protocol::v1::schema::{
    self, ContentBlock, PermissionOption, PermissionOptionKind, RequestPermissionOutcome,
    SelectedPermissionOutcome, ToolCallContent, ToolCallStatus, ToolCallUpdate, ToolCallUpdateFields,
};
use serde_json::Value;
use umpire_rules::Action;

use super::{Quirks, hermes};
use crate::paths::absolute;
use crate::turn::{Question, Turn};
use crate::{ProposedEdit, ToolKind, ToolStatus};

/// The calls of one turn. An update names only the fields that changed, and so may a permission request.
pub(super) struct Calls {
    quirks: Quirks,
    workspace: PathBuf,
    open: HashMap<String, Call>,
}

#[derive(Default)]
struct Call {
    fields: ToolCallUpdateFields,
    edits: Vec<ProposedEdit>,
    output: String,
}

impl Calls {
    pub fn new(quirks: Quirks, workspace: PathBuf) -> Self {
        Self { quirks, workspace, open: HashMap::new() }
    }

    pub async fn report(&mut self, update: ToolCallUpdate, turn: &mut Turn) {
        let id = update.tool_call_id.to_string();
        let mut tool = turn.tool_state(&id);
        let meta = Value::Object(update.meta.unwrap_or_default());
        let mut text = text_of(&update.fields);
        tool.edits = edits_of(&update.fields, &self.workspace);
        match update.fields.status {
            Some(ToolCallStatus::Completed) => tool.status = ToolStatus::Done,
            Some(ToolCallStatus::Failed) => tool.status = ToolStatus::Failed,
            _ => {}
        }
        let call = self.open.entry(id.clone()).or_default();
        call.merge(update.fields, &tool.edits);
        tool.title = call.fields.title.clone().unwrap_or(tool.title);
        tool.kind = call.fields.kind.map_or(tool.kind, kind_of);
        tool.command = call.command(self.quirks).or(tool.command);
        if let Some(parent) = meta["claudeCode"]["parentToolUseId"].as_str() {
            tool.parent = Some(parent.to_owned());
        }
        if self.quirks == Quirks::Hermes {
            hermes::mend_tool(&mut tool, &mut text);
        } else if tool.title == "spawnAgent" {
            tool.kind = ToolKind::Subagent;
        }
        // Content replaces a call's earlier content, while the engine wants only what is new.
        if !text.is_empty() && text != call.output {
            tool.output = Some(text.strip_prefix(&call.output).unwrap_or(&text).to_owned());
            call.output = text;
        } else if let Some(more) = meta["terminal_output_delta"]["data"].as_str() {
            tool.output = Some(more.to_owned());
        }
        if tool.status != ToolStatus::Running {
            self.open.remove(&id);
        }
        turn.tool(tool).await;
    }

    pub fn question(&mut self, request: ToolCallUpdate) -> Question {
        let edits = edits_of(&request.fields, &self.workspace);
        let call = self.open.entry(request.tool_call_id.to_string()).or_default();
        call.merge(request.fields, &edits);
        let input = call.fields.raw_input.as_ref().unwrap_or(&Value::Null);
        if self.quirks == Quirks::Hermes
            && let Some(question) = hermes::question(input, &self.workspace)
        {
            return question;
        }
        let title = call.fields.title.clone().unwrap_or_else(|| "Use a tool".to_owned());
        let paths = call.paths(&self.workspace);
        let action = match (call.fields.kind.map(kind_of), call.command(self.quirks)) {
            (Some(ToolKind::Edit), _) if !paths.is_empty() => Action::Edit { paths },
            (_, Some(command)) => {
                let cwd = ["cwd", "workdir"].iter().find_map(|key| input[key].as_str());
                Action::Command { command, cwd: cwd.map(|cwd| absolute(cwd, &self.workspace)) }
            }
            _ => Action::Other { name: call.fields.name.clone().unwrap_or_else(|| title.clone()) },
        };
        Question { action, title, edits: call.edits.clone() }
    }
}

impl Call {
    fn merge(&mut self, new: ToolCallUpdateFields, edits: &[ProposedEdit]) {
        let old = &mut self.fields;
        old.kind = new.kind.or(old.kind);
        old.title = new.title.or(old.title.take());
        old.name = new.name.or(old.name.take());
        old.locations = new.locations.or(old.locations.take());
        old.raw_input = new.raw_input.or(old.raw_input.take());
        if !edits.is_empty() {
            self.edits = edits.to_vec();
        }
    }

    /// Another tool's argument that happens to be called `command` must not pass for a shell command.
    fn command(&self, quirks: Quirks) -> Option<String> {
        if !matches!(self.fields.kind, Some(schema::ToolKind::Execute) | None) {
            return None;
        }
        match self.fields.raw_input.as_ref().map_or(&Value::Null, |input| &input["command"]) {
            Value::String(line) => Some(line.clone()),
            Value::Array(words) => {
                shlex::try_join(words.iter().map(Value::as_str).collect::<Option<Vec<_>>>()?).ok()
            }
            // Gemini CLI gives the command only as the title.
            _ => self.fields.title.clone().filter(|_| quirks == Quirks::Gemini),
        }
    }

    fn paths(&self, workspace: &Path) -> Vec<PathBuf> {
        let located = self.fields.locations.iter().flatten().map(|place| absolute(&place.path, workspace));
        let mut paths: Vec<_> = located.chain(self.edits.iter().map(|edit| edit.path.clone())).collect();
        paths.sort();
        paths.dedup();
        paths
    }
}

/// Picks by kind, since ids differ between agents. An agent's own "always" is broad and cannot be taken
/// back by Umpire, so it is never chosen.
pub(super) fn choose(options: &[PermissionOption], allow: bool) -> RequestPermissionOutcome {
    let kind = if allow { PermissionOptionKind::AllowOnce } else { PermissionOptionKind::RejectOnce };
    match options.iter().find(|option| option.kind == kind) {
        Some(option) => {
            RequestPermissionOutcome::Selected(SelectedPermissionOutcome::new(option.option_id.clone()))
        }
        None => RequestPermissionOutcome::Cancelled,
    }
}

fn kind_of(kind: schema::ToolKind) -> ToolKind {
    match kind {
        schema::ToolKind::Read => ToolKind::Read,
        schema::ToolKind::Edit | schema::ToolKind::Delete | schema::ToolKind::Move => ToolKind::Edit,
        schema::ToolKind::Search => ToolKind::Search,
        schema::ToolKind::Execute => ToolKind::Command,
        schema::ToolKind::Fetch => ToolKind::Fetch,
        _ => ToolKind::Other,
    }
}

fn text_of(fields: &ToolCallUpdateFields) -> String {
    let texts = fields.content.iter().flatten().filter_map(|content| match content {
        ToolCallContent::Content(schema::Content { content: ContentBlock::Text(text), .. }) => {
            Some(&*text.text)
        }
        _ => None,
    });
    texts.collect::<Vec<_>>().join("\n")
}

fn edits_of(fields: &ToolCallUpdateFields, workspace: &Path) -> Vec<ProposedEdit> {
    let edits = fields.content.iter().flatten().filter_map(|content| match content {
        ToolCallContent::Diff(diff) => Some(ProposedEdit {
            path: absolute(&diff.path, workspace),
            old: diff.old_text.clone(),
            new: diff.new_text.clone(),
        }),
        _ => None,
    });
    edits.collect()
}
