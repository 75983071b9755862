use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{TaskKind, TaskStatus};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct Task {
    pub id: String,
    pub module: String,
    /// The lowest number goes first.
    pub priority: i32,
    pub status: TaskStatus,
    pub description: String,
    pub acceptance_criteria: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub estimated_minutes: Option<u32>,
    pub dependencies: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub parallel_group: Option<i32>,
    /// By kind of test, such as `unit` or `e2e`.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(as = "Option<std::collections::BTreeMap<String, TestRequirement>>", optional)]
    pub test_requirements: Option<IndexMap<String, TestRequirement>>,
    /// A command that shows this task to be done.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub verify: Option<String>,
    /// Earlier tests that this task may change or delete.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[ts(as = "Option<Vec<String>>", optional)]
    pub changes_tests: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kind: Option<TaskKind>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub notes: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub started_at: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub completed_at: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failed_at: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
#[ts(optional_fields)]
pub struct TestRequirement {
    pub required: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pattern: Option<String>,
}

impl Task {
    pub fn requires_tests(&self) -> bool {
        self.test_requirements.iter().flatten().any(|(_, requirement)| requirement.required)
    }

    /// The description's first line.
    pub fn title(&self) -> &str {
        self.description.lines().next().unwrap_or_default()
    }

    /// The file's name without `.md`: the id, less its module.
    pub(crate) fn stem(&self) -> &str {
        self.id.strip_prefix(&self.module).and_then(|rest| rest.strip_prefix('.')).unwrap_or(&self.id)
    }

    pub(crate) fn usual_path(&self) -> String {
        format!("tasks/{}/{}.md", self.module, self.stem())
    }

    pub(crate) fn notes_path(&self) -> String {
        format!("tasks/{}/{}.progress.txt", self.module, self.id)
    }
}

/// A task given as fields.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase", default)]
#[ts(optional_fields)]
pub struct NewTask {
    pub id: String,
    pub module: String,
    pub description: String,
    pub priority: i32,
    pub estimated_minutes: i32,
    pub criteria: Vec<String>,
    pub dependencies: Vec<String>,
    pub test_pattern: Option<String>,
    pub verify: Option<String>,
    pub changes_tests: Vec<String>,
    pub kind: Option<TaskKind>,
}

impl Default for NewTask {
    fn default() -> Self {
        Self {
            id: String::new(),
            module: String::new(),
            description: String::new(),
            priority: 1,
            estimated_minutes: 30,
            criteria: Vec::new(),
            dependencies: Vec::new(),
            test_pattern: None,
            verify: None,
            changes_tests: Vec::new(),
            kind: None,
        }
    }
}

/// The fields to change. Empty text takes out `testPattern`, `verify` or `kind`.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase", default)]
#[ts(optional_fields)]
pub struct TaskEdit {
    pub description: Option<String>,
    pub priority: Option<i32>,
    pub estimated_minutes: Option<i32>,
    pub criteria: Option<Vec<String>>,
    pub dependencies: Option<Vec<String>>,
    pub test_pattern: Option<String>,
    pub verify: Option<String>,
    pub changes_tests: Option<Vec<String>>,
    pub kind: Option<String>,
}
