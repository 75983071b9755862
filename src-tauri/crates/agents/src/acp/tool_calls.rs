//! Reads ACP's tool calls and permission requests.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use agent_client_protocol::v1::schema::{
    self, ContentBlock, PermissionOption, PermissionOptionKind, ToolCallContent, ToolCallStatus,
    ToolCallUpdate, ToolCallUpdateFields,
};
use serde_json::Value;
use umpire_rules::Action;

use super::extension::{Extension, McpTool};
use super::quirks::AcpQuirks;
use crate::details::arguments;
use crate::event::{ProposedEdit, RequestDetail, ToolKind, ToolStatus};
use crate::old_text;
use crate::paths::absolute;
use crate::setup::Setup;
use crate::turn::{Question, Turn};

/// The calls of one turn. An update names only the fields that changed, and so may a permission request.
pub(super) struct ToolCalls {
    quirks: &'static AcpQuirks,
    extensions: Vec<&'static Extension>,
    workspace: PathBuf,
    own_servers: Vec<String>,
    open: HashMap<String, ToolCall>,
}

/// All that the agent has said of one call.
#[derive(Default)]
struct ToolCall {
    fields: ToolCallUpdateFields,
    edits: Vec<ProposedEdit>,
    /// The files whose diffs are marked as deletions.
    deleted: Vec<PathBuf>,
    output: String,
    /// Kept apart, since a question may replace the call's input with one that has no folder.
    cwd: Option<String>,
    mcp: Option<McpTool>,
}

impl ToolCalls {
    pub fn new(setup: &Setup, quirks: &'static AcpQuirks, extensions: &[&'static Extension]) -> Self {
        Self {
            quirks,
            extensions: extensions.to_vec(),
            workspace: setup.workspace.clone(),
            own_servers: setup.mcp_servers.iter().map(|server| server.name.clone()).collect(),
            open: HashMap::new(),
        }
    }

    pub async fn report(
        &mut self,
        id: &str,
        parent: Option<String>,
        update: ToolCallUpdate,
        turn: &mut Turn,
    ) {
        let mut tool = turn.tool_state(id);
        let meta = Value::Object(update.meta.unwrap_or_default());
        let mut text = text_of(&update.fields);
        tool.edits = edits_of(&update.fields, &self.workspace);
        match update.fields.status {
            Some(ToolCallStatus::Completed) => tool.status = ToolStatus::Done,
            Some(ToolCallStatus::Failed) => tool.status = ToolStatus::Failed,
            _ => {}
        }
        let call = self.open.entry(id.to_owned()).or_default();
        call.deleted.extend(deletions_of(&update.fields, &self.workspace));
        call.merge(update.fields, &meta, &tool.edits, &self.extensions);
        // A question can overtake its call.
        if tool.title.is_empty() {
            tool.edits.clone_from(&call.edits);
        }
        tool.title = call.fields.title.clone().unwrap_or(tool.title);
        tool.kind =
            if call.mcp.is_some() { ToolKind::Other } else { call.fields.kind.map_or(tool.kind, kind_of) };
        tool.deletes = call.fields.kind == Some(schema::ToolKind::Delete)
            || !call.edits.is_empty() && call.edits.iter().all(|edit| call.deleted.contains(&edit.path));
        tool.command = call.command(self.quirks).or(tool.command);
        let named_parent = self.extensions.iter().find_map(|extension| (extension.parent_call)(&meta));
        tool.parent = named_parent.map(str::to_owned).or(parent).or(tool.parent);
        (self.quirks.mend_call)(&mut tool, &mut text);
        if tool.title.is_empty() {
            tool.title = "Use a tool".to_owned();
        }
        // Content replaces a call's earlier content, while the engine wants only what is new.
        if !text.is_empty() && text != call.output {
            tool.output = Some(match text.strip_prefix(&call.output) {
                Some(more) => more.to_owned(),
                None if call.output.ends_with('\n') => text.clone(),
                None => format!("\n{text}"),
            });
            call.output = text;
        } else if let Some(more) = meta["terminal_output_delta"]["data"].as_str() {
            tool.output = Some(more.to_owned());
        }
        if tool.status != ToolStatus::Running {
            self.open.remove(id);
        }
        turn.tool(tool).await;
    }

    pub fn edits(&self, id: &str) -> Vec<ProposedEdit> {
        self.open.get(id).map(|call| call.edits.clone()).unwrap_or_default()
    }

    /// `None` for a call to a server that Umpire itself gave to the agent.
    pub fn question(&mut self, id: &str, mut request: ToolCallUpdate) -> Option<Question> {
        let edits = edits_of(&request.fields, &self.workspace);
        let call = self.open.entry(id.to_owned()).or_default();
        call.deleted.extend(deletions_of(&request.fields, &self.workspace));
        let words = text_of(&request.fields);
        if let Some(folder_in) = self.quirks.folder_in_question {
            call.cwd = folder_in(&words).map(str::to_owned);
        }
        if let (Some(asked), Some(started)) = (&mut request.fields.raw_input, &call.fields.raw_input)
            && let Some(command) = (self.quirks.real_command)(asked, started)
        {
            asked["command"] = command.into();
        }
        call.merge(
            request.fields,
            &Value::Object(request.meta.unwrap_or_default()),
            &edits,
            &self.extensions,
        );
        let input = call.fields.raw_input.as_ref().unwrap_or(&Value::Null);
        if let Some(question) = (self.quirks.read_question)(input, &self.workspace) {
            return Some(question);
        }
        let title = call.fields.title.clone().unwrap_or_else(|| "Use a tool".to_owned());
        if let Some(McpTool { server, name }) = &call.mcp {
            // Named as Claude Code names it, so that one rule serves both.
            let action = Action::Other { name: format!("mcp__{server}__{name}") };
            let details = call.details(&action, &words);
            let question = Question { edits, ..Question::new(action, title, details) };
            return (!self.own_servers.contains(server)).then_some(question);
        }
        let paths = call.paths(&self.workspace);
        let action = match (call.fields.kind.map(kind_of), call.command(self.quirks)) {
            (Some(ToolKind::Edit), _) if !paths.is_empty() => Action::Edit { paths },
            (_, Some(command)) => {
                Action::Command { command, cwd: call.cwd.as_ref().map(|cwd| absolute(cwd, &self.workspace)) }
            }
            _ => Action::Other { name: call.fields.name.clone().unwrap_or_else(|| title.clone()) },
        };
        // An agent may give a file that it overwrites as a new one.
        for edit in call.edits.iter_mut().filter(|edit| edit.old.is_none()) {
            edit.old = old_text::on_disk(&edit.path, &self.workspace);
        }
        let (details, deleted) = (call.details(&action, &words), call.deletions(&action));
        let question = Question { edits: call.edits.clone(), ..Question::new(action, title, details) };
        Some(question.deleting(deleted, &self.workspace))
    }
}

impl ToolCall {
    fn merge(
        &mut self,
        new: ToolCallUpdateFields,
        meta: &Value,
        edits: &[ProposedEdit],
        extensions: &[&Extension],
    ) {
        let input = new.raw_input.as_ref().unwrap_or(&Value::Null);
        self.mcp =
            extensions.iter().find_map(|extension| (extension.mcp_tool)(meta, input)).or(self.mcp.take());
        let cwd = ["cwd", "Cwd", "workdir"].iter().find_map(|key| input[key].as_str());
        self.cwd = cwd.map(str::to_owned).or(self.cwd.take());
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
    fn command(&self, quirks: &AcpQuirks) -> Option<String> {
        if !matches!(self.fields.kind, Some(schema::ToolKind::Execute) | None) {
            return None;
        }
        let input = self.fields.raw_input.as_ref().unwrap_or(&Value::Null);
        match input.get("command").unwrap_or(&input["CommandLine"]) {
            Value::String(line) => Some(line.clone()),
            Value::Array(words) => {
                shlex::try_join(words.iter().map(Value::as_str).collect::<Option<Vec<_>>>()?).ok()
            }
            _ => self.fields.title.clone().filter(|_| quirks.title_is_command),
        }
    }

    /// An agent may say what a call does in its input, its title, its text or its locations.
    fn details(&self, action: &Action, words: &str) -> Vec<RequestDetail> {
        let input = self.fields.raw_input.as_ref().unwrap_or(&Value::Null);
        let mut details = arguments(input, action, &self.edits);
        let name = match action {
            Action::Other { name } => name.as_str(),
            Action::Edit { .. } if self.edits.is_empty() => "",
            _ => return details,
        };
        let title = self.fields.title.clone().unwrap_or_default();
        let words = if words.is_empty() { &self.output } else { words };
        let places = self.fields.locations.iter().flatten().filter(|_| !name.is_empty());
        let places = places.map(|place| ("path", place.path.display().to_string()));
        for (label, text) in [("request", title), ("note", words.to_owned())].into_iter().chain(places) {
            if !text.is_empty() && text != name && details.iter().all(|detail| detail.text != text) {
                details.push(RequestDetail::new(label, text));
            }
        }
        details
    }

    fn deletions(&self, action: &Action) -> Vec<PathBuf> {
        let Action::Edit { paths } = action else { return Vec::new() };
        let deletes_all = self.fields.kind == Some(schema::ToolKind::Delete);
        paths.iter().filter(|path| deletes_all || self.deleted.contains(path)).cloned().collect()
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
/// back by Umpire, so it is a last resort for a yes, and never taken for a no.
pub(super) fn choose(options: &[PermissionOption], allow: bool) -> Option<&PermissionOption> {
    use PermissionOptionKind::{AllowAlways, AllowOnce, RejectOnce};
    let first = |kind| options.iter().find(|option| option.kind == kind);
    if allow { first(AllowOnce).or_else(|| first(AllowAlways)) } else { first(RejectOnce) }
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

/// ACP's diff cannot tell a deleted file from an emptied one, so agents mark it, or list it in the input.
fn deletions_of(fields: &ToolCallUpdateFields, workspace: &Path) -> Vec<PathBuf> {
    let marked = fields.content.iter().flatten().filter_map(|content| match content {
        ToolCallContent::Diff(diff) => (diff.meta.as_ref()?.get("kind")? == "delete").then_some(&*diff.path),
        _ => None,
    });
    let files = fields.raw_input.iter().filter_map(|input| input["files"].as_array()).flatten();
    let listed = files.filter(|file| file["type"] == "delete").filter_map(|file| file["filePath"].as_str());
    marked.chain(listed.map(Path::new)).map(|path| absolute(path, workspace)).collect()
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
