//! From a task's text to its values.

use std::str::FromStr;

use indexmap::{IndexMap, IndexSet};

use super::body::Body;
use super::frontmatter::Frontmatter;
use super::yaml::{Node, Value};
use crate::error::{DocumentError, Unparsed};
use crate::{Task, TestRequirement};

pub const MAX_BYTES: usize = 1 << 20;
const MAX_NAME_BYTES: usize = 200;

type Parsed<T> = Result<T, DocumentError>;

pub(crate) fn parse(document: &str) -> Parsed<Task> {
    if document.len() > MAX_BYTES {
        return Err(DocumentError::new(Unparsed::InvalidFieldValue, 1, "a task may hold at most 1 MiB"));
    }
    let front = Frontmatter::find(document)?;
    let fields = Fields(&front);
    let body = Body::new(&document[front.body_start..]);
    let title = body.title().unwrap_or_default();
    // A heading holds one line, so a longer description is also kept as a field. An edited heading wins.
    let long = front.root.get("description").and_then(Node::text).map(str::trim);
    let long = long.filter(|text| text.lines().next().map(str::trim) == Some(title));
    Ok(Task {
        id: fields.name("id")?,
        module: fields.name("module")?,
        priority: fields.number("priority", "a whole number")?.unwrap_or(0),
        status: fields.word("status")?.ok_or_else(|| fields.missing("status"))?,
        description: long.unwrap_or(title).to_owned(),
        acceptance_criteria: body.criteria().into_iter().map(|(text, _)| text).collect(),
        estimated_minutes: fields.number("estimatedMinutes", "a positive whole number")?,
        dependencies: fields.list("dependencies", true)?,
        parallel_group: front.root.get("parallelGroup").and_then(|group| group.text()?.parse().ok()),
        test_requirements: fields.test_requirements()?,
        verify: fields.text("verify")?.map(Into::into),
        changes_tests: fields.list("changesTests", false)?,
        kind: fields.word("kind")?,
        notes: body.notes(),
        started_at: fields.time("startedAt"),
        completed_at: fields.time("completedAt"),
        failed_at: fields.time("failedAt"),
    })
}

/// Why an id or a module cannot be the name of a file, on any system that the plan may be cloned to.
pub(crate) fn unsafe_name(name: &str) -> Option<&'static str> {
    match name.as_bytes() {
        b"" | b"." | b".." => Some("cannot be empty, . or .."),
        [drive, b':', ..] if drive.is_ascii_alphabetic() => Some("cannot begin like a drive"),
        _ if name.contains(['/', '\\']) => Some("cannot hold a slash or a backslash"),
        _ if name.contains(char::is_control) || name.trim() != name => {
            Some("cannot hold a control character, or begin or end with a space")
        }
        _ if name.len() > MAX_NAME_BYTES => Some("cannot be longer than 200 bytes"),
        _ => None,
    }
}

struct Fields<'a>(&'a Frontmatter<'a>);

impl Fields<'_> {
    fn missing(&self, field: &str) -> DocumentError {
        DocumentError::new(
            Unparsed::MissingRequiredField,
            self.0.lines_before,
            format!("the frontmatter has no {field}"),
        )
    }

    fn wrong(&self, field: &'static str, why: &str) -> DocumentError {
        let root = &self.0.root;
        let line =
            self.0.lines_before + root.position(field).map_or(0, |at| root.entries()[at].0.start.line());
        DocumentError {
            reason: Unparsed::InvalidFieldValue,
            field: Some(field),
            line,
            message: format!("{field} {why}"),
        }
    }

    fn text(&self, field: &'static str) -> Parsed<Option<&str>> {
        let Some(node) = self.0.root.get(field) else { return Ok(None) };
        let text = node.text().ok_or_else(|| self.wrong(field, "must be a single value"))?;
        Ok(Some(text.trim()).filter(|text| !text.is_empty()))
    }

    fn name(&self, field: &'static str) -> Parsed<String> {
        let name = self.text(field)?.ok_or_else(|| self.missing(field))?;
        unsafe_name(name).map_or_else(|| Ok(name.into()), |why| Err(self.wrong(field, why)))
    }

    fn number<T: FromStr>(&self, field: &'static str, what: &str) -> Parsed<Option<T>> {
        let parse = |text: &str| {
            text.parse().map_err(|_| self.wrong(field, &format!("must be {what}, not \"{text}\"")))
        };
        self.text(field)?.map(parse).transpose()
    }

    fn word<T: FromStr<Err = String>>(&self, field: &'static str) -> Parsed<Option<T>> {
        self.text(field)?.map(|text| text.parse().map_err(|why: String| self.wrong(field, &why))).transpose()
    }

    /// Times are only shown, so one that is not a time harms nothing.
    fn time(&self, field: &str) -> Option<String> {
        self.0.root.get(field)?.text().map(Into::into)
    }

    fn list(&self, field: &'static str, by_commas: bool) -> Parsed<Vec<String>> {
        let Some(node) = self.0.root.get(field) else { return Ok(Vec::new()) };
        let items: Option<IndexSet<&str>> = match node.resolved() {
            Value::Scalar(text, _) => Some(
                text.split(|c| by_commas && c == ',')
                    .map(str::trim)
                    .filter(|item| !item.is_empty())
                    .collect(),
            ),
            Value::List(items) => {
                items.iter().map(|item| item.text().map(str::trim).filter(|t| !t.is_empty())).collect()
            }
            _ => None,
        };
        let items = items.ok_or_else(|| self.wrong(field, "must be a list of names, none of them blank"))?;
        Ok(items.into_iter().map(Into::into).collect())
    }

    fn test_requirements(&self) -> Parsed<Option<IndexMap<String, TestRequirement>>> {
        const FIELD: &str = "testRequirements";
        let Some(node) = self.0.root.get(FIELD) else { return Ok(None) };
        let is_map = |node: &Node| matches!(node.resolved(), Value::Map(_));
        let requirement = |kind: &Node, rules: &Node| {
            let required = match rules.get("required").map(|value| value.text().map(str::to_ascii_lowercase))
            {
                None => false,
                Some(word) => match word?.as_str() {
                    "true" | "yes" => true,
                    "false" | "no" => false,
                    _ => return None,
                },
            };
            let pattern = rules.get("pattern").and_then(Node::text).map(Into::into);
            is_map(rules).then_some((kind.text()?.to_owned(), TestRequirement { required, pattern }))
        };
        let kinds = node.entries().iter().filter(|(_, rules)| !rules.is_null());
        let all: Option<IndexMap<_, _>> = kinds.map(|(kind, rules)| requirement(kind, rules)).collect();
        let why = "must look like {unit: {required: true, pattern: \"tests/*\"}}";
        all.filter(|_| is_map(node)).map(Some).ok_or_else(|| self.wrong(FIELD, why))
    }
}
