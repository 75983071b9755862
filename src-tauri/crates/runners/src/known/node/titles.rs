//! JavaScript runners report each row of a table as a test of its own, under a computed title. This
//! names such rows after the title as it stands in the source, so that a new row is no new test.

use std::collections::HashMap;

use crate::results::Row;
use crate::{
    input::{Pattern, pattern},
    workspace::Workspace,
};

/// How far below its first line a table's title is looked for.
const TABLE_LINES: usize = 2_000;

#[derive(Default)]
pub struct Titles {
    sources: HashMap<String, Vec<String>>,
    templates: HashMap<(String, u32), Option<Template>>,
}

struct Template {
    text: String,
    /// The parts of the title that are the same in every row.
    fixed: Vec<String>,
}

impl Titles {
    pub fn group(&mut self, row: &mut Row, workspace: &Workspace) {
        let (Some(file), Some(line), Some(title)) = (&row.file, row.line, row.path.last_mut()) else {
            return;
        };
        let lines = self.sources.entry(file.clone()).or_insert_with(|| {
            workspace.source(file).unwrap_or_default().lines().map(str::to_owned).collect()
        });
        let template = self
            .templates
            .entry((file.clone(), line))
            .or_insert_with(|| template_at(lines.get((line as usize).checked_sub(1)?..)?));
        if let Some(template) = template
            && template.fixed.iter().all(|part| title.contains(part))
        {
            let title = std::mem::replace(title, template.text.clone());
            row.label = if row.label.is_empty() { title } else { format!("{title} > {}", row.label) };
        }
    }
}

/// The title of the test that is declared on the first of these lines, if it is computed.
fn template_at(lines: &[String]) -> Option<Template> {
    static TABLE: Pattern = pattern!(r"\b(?:test|it)(?:\.\w+)*\.(?:each|for)\b|^\s*[\]}]*\s*[)`]\s*\(");
    static AFTER_TABLE: Pattern =
        pattern!(r#"[)`]\s*\(\s*(?:"((?:[^"\\\n]|\\.)*)"|'((?:[^'\\\n]|\\.)*)'|`([^`]*)`)\s*,"#);
    static CALL: Pattern = pattern!(
        r#"(?x)\A[^\n]*?\b(?:test|it|specify)(?:\.\w+)*\(\s*(?:
            `([^`]*)`\s*,
          | ((?:"(?:[^"\\\n]|\\.)*" | '(?:[^'\\\n]|\\.)*' | \([^\n]*?\) | [\w$.\[\]+\s])+?)
            \s*,\s*(?:async\b|function\b|\(|\{|\w+\s*=>)
        )"#
    );
    static LITERAL_OR_SPACE: Pattern = pattern!(r#""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|\s+"#);
    static HOLE: Pattern = pattern!(r#"\$\{[^}]*\}+|%[psdifjoO#$%]|\$[\w#.]+|\\.|["']"#);
    static SPACES: Pattern = pattern!(r"\$\{[^}]*\}");

    let is_table = TABLE.is_match(lines.first()?);
    let source = lines[..lines.len().min(if is_table { TABLE_LINES } else { 3 })].join("\n");
    let text = if is_table {
        AFTER_TABLE.captures(&source)?.extract::<1>().1[0].to_owned()
    } else {
        let found = CALL.captures(&source)?;
        match (found.get(1), found.get(2)) {
            (Some(literal), _) if literal.as_str().contains("${") => literal.as_str().to_owned(),
            (_, Some(sum))
                if LITERAL_OR_SPACE.replace_all(sum.as_str(), "").contains(char::is_alphanumeric) =>
            {
                format!("${{{}}}", sum.as_str())
            }
            _ => return None,
        }
    };
    let fixed = HOLE.split(&text).map(str::to_owned).collect();
    // A formatter may respace an expression or change its quotes.
    let text = SPACES.replace_all(&text, |hole: &regex::Captures| {
        let kept = |part: &regex::Captures| {
            if part[0].trim().is_empty() { String::new() } else { part[0].replace('\'', "\"") }
        };
        LITERAL_OR_SPACE.replace_all(&hole[0], kept).into_owned()
    });
    Some(Template { text: text.into_owned(), fixed })
}
