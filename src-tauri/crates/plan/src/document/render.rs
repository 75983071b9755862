//! The text of a task that was given as fields.

use yaml_rust2::Yaml;

use super::body::numbered;
use crate::NewTask;

/// The text as a YAML value that reads back the same, also inside brackets.
pub(crate) fn scalar(text: &str) -> String {
    let plain = text.starts_with(char::is_alphabetic)
        && !text.ends_with(' ')
        && text.chars().all(|c| c.is_alphanumeric() || "._-/* ".contains(c))
        && !text.eq_ignore_ascii_case("null")
        && matches!(Yaml::from_str(text), Yaml::String(_));
    if plain { text.into() } else { serde_json::Value::from(text).to_string() }
}

pub(crate) fn render(task: &NewTask) -> String {
    let list = |name: &str, items: &[String]| {
        let lines: String = items.iter().map(|item| format!("\n  - {}", scalar(item))).collect();
        (!items.is_empty()).then(|| format!("{name}:{lines}"))
    };
    let description = task.description.trim();
    let title = description.lines().next().unwrap_or_default().trim();
    let required =
        |pattern| format!("testRequirements:\n  unit:\n    required: true\n    pattern: {}", scalar(pattern));
    let fields = [
        Some(format!("id: {}", scalar(&task.id))),
        Some(format!("module: {}", scalar(&task.module))),
        Some(format!("priority: {}", task.priority)),
        Some("status: pending".into()),
        Some(format!("estimatedMinutes: {}", task.estimated_minutes)),
        list("dependencies", &task.dependencies),
        task.test_pattern.as_deref().map(required),
        task.verify.as_deref().map(|command| format!("verify: {}", scalar(command))),
        list("changesTests", &task.changes_tests),
        task.kind.map(|kind| format!("kind: {kind}")),
        (title != description).then(|| format!("description: {}", scalar(description))),
    ];
    let fields: Vec<_> = fields.into_iter().flatten().collect();
    let mut text = format!("---\n{}\n---\n\n# {title}\n\n", fields.join("\n"));
    if !task.criteria.is_empty() {
        text += &format!("## Acceptance Criteria\n{}\n", numbered(&task.criteria));
    }
    text
}
