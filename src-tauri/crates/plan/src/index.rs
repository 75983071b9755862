//! `tasks/index.json`, which decides which tasks there are and in what order. Their files decide the rest.

use std::path::Path;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::document::{self, Field, MAX_BYTES};
use crate::error::{DocumentError, PlanError, Result};
use crate::store::{self, Bounds, Change, Reading};
use crate::{PlanProblem, PlanProblemKind, Task, text};

pub(crate) const INDEX: &str = "tasks/index.json";

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Index {
    #[serde(default = "first_version")]
    version: Value,
    #[serde(default)]
    pub updated_at: Value,
    #[serde(default = "no_goal")]
    pub metadata: Map<String, Value>,
    pub tasks: IndexMap<String, Entry>,
    #[serde(flatten)]
    other: Map<String, Value>,
}

/// Most of an entry only mirrors its file, so any value is taken, and corrected later.
#[derive(Default, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(crate) struct Entry {
    status: Value,
    priority: Value,
    pub module: String,
    description: Value,
    file_path: String,
    dependencies: Value,
    #[serde(skip_serializing_if = "Value::is_null")]
    estimated_minutes: Value,
    #[serde(flatten)]
    other: Map<String, Value>,
}

/// A task as it stands on disk.
pub(crate) struct TaskFile {
    pub task: Task,
    /// Relative to the plan's folder.
    pub path: String,
    pub text: String,
}

impl TaskFile {
    /// Reads the result again, so that an edit which would break the file is refused, not saved.
    pub fn rewrite(&mut self, edit: impl FnOnce(&str) -> Result<String, DocumentError>) -> Result<()> {
        let named = |source| PlanError::Document { name: self.path.clone(), source };
        let text = edit(&self.text).map_err(named)?;
        self.task = document::parse(&text).map_err(named)?;
        self.text = text;
        Ok(())
    }

    pub fn set(&mut self, path: &[&str], field: &Field) -> Result<()> {
        self.rewrite(|text| document::set_field(text, path, field))
    }

    pub fn save(&self, index: &mut Index, change: &mut Change) {
        change.write(&self.path, self.text.clone());
        change.vouch(&self.task.id, Some(&self.text));
        index.put(&self.task, &self.path);
    }
}

fn first_version() -> Value {
    json!("1.0.0")
}

fn no_goal() -> Map<String, Value> {
    Map::from_iter([("projectGoal".to_owned(), json!(""))])
}

impl Index {
    fn empty() -> Self {
        let (version, metadata) = (first_version(), no_goal());
        Self { version, updated_at: Value::Null, metadata, tasks: IndexMap::new(), other: Map::new() }
    }

    pub fn load(folder: &Path, _: &Reading) -> Result<Self> {
        let path = folder.join(INDEX);
        let mut index = match store::read_json::<Self>(folder, INDEX) {
            Ok(Some(index)) => index,
            Ok(None) if task_files(folder).is_empty() => Self::empty(),
            Ok(None) => {
                return Err(PlanError::Index { path, why: "it is missing, but there are task files".into() });
            }
            Err(PlanError::Json { path, source }) => {
                return Err(PlanError::Index { path, why: source.to_string() });
            }
            Err(error) => return Err(error),
        };
        // Plans were first ordered by a JavaScript object, which puts whole numbers before other keys.
        let number = |id: &str| id.parse::<u32>().ok().filter(|number| number.to_string() == id);
        if index.tasks.keys().any(|id| number(id).is_some()) {
            index.tasks.sort_by_cached_key(|id, _| number(id).map_or(u64::MAX, u64::from));
        }
        Ok(index)
    }

    /// An index of the task files that are there.
    pub fn rebuild(folder: &Path) -> Result<Self> {
        let mut index = Self::empty();
        for path in task_files(folder) {
            let text = store::read(folder, &path)?.unwrap_or_default();
            let task = document::parse(&text)
                .map_err(|source| PlanError::Document { name: path.clone(), source })?;
            if index.tasks.contains_key(&task.id) {
                return Err(PlanError::Input(format!(
                    "Two files hold the task \"{}\". One is {path}.",
                    task.id
                )));
            }
            index.put(&task, &path);
        }
        Ok(index)
    }

    pub fn put(&mut self, task: &Task, path: &str) {
        let entry = self.tasks.entry(task.id.clone()).or_default();
        *entry = entry.mirroring(task, path);
    }

    pub fn save(&mut self, change: &mut Change) -> Result<()> {
        self.updated_at = text::now().into();
        change.write_json(INDEX, self)
    }

    pub fn entry(&self, id: &str) -> Result<&Entry> {
        self.tasks.get(id).ok_or_else(|| PlanError::NoTask(id.into()))
    }

    pub fn read(&self, folder: &Path, id: &str) -> Result<TaskFile> {
        self.entry(id)?.read(&mut Bounds::new(folder), id).map_err(PlanError::Broken)
    }
}

impl Entry {
    pub fn mirroring(&self, task: &Task, path: &str) -> Self {
        Self {
            status: task.status.as_str().into(),
            priority: task.priority.into(),
            module: task.module.clone(),
            description: task.description.clone().into(),
            file_path: path.strip_prefix("tasks/").unwrap_or(path).into(),
            dependencies: task.dependencies.clone().into(),
            estimated_minutes: task.estimated_minutes.into(),
            other: self.other.clone(),
        }
    }

    /// Where the task's file is, relative to the plan's folder.
    pub fn path(&self, id: &str) -> Result<String, PlanProblem> {
        let path = match self.file_path.as_str() {
            "" => {
                format!("{}/{}.md", self.module, id.strip_prefix(&format!("{}.", self.module)).unwrap_or(id))
            }
            path => path.replace('\\', "/"),
        };
        if store::descends(&path) {
            return Ok(format!("tasks/{path}"));
        }
        let why = format!("its filePath \"{path}\" leads outside the tasks folder");
        Err(PlanProblem::in_file(PlanProblemKind::BrokenFile, id, INDEX, None, &why))
    }

    pub fn read(&self, bounds: &mut Bounds, id: &str) -> Result<TaskFile, PlanProblem> {
        let path = self.path(id)?;
        let broken =
            |line, why: &str| PlanProblem::in_file(PlanProblemKind::BrokenFile, id, &path, line, why);
        let text = bounds.read(&path, MAX_BYTES as u64);
        let Some(text) = text.map_err(|error| broken(None, error.to_string().trim_end_matches('.')))? else {
            let why = "the file is missing. Put it back, create the task again, or remove the task";
            return Err(PlanProblem::in_file(PlanProblemKind::MissingFile, id, &path, None, why));
        };
        let task = document::parse(&text).map_err(|error| broken(Some(error.line), &error.message))?;
        if task.id != id {
            return Err(broken(None, &format!("the file says that its id is \"{}\"", task.id)));
        }
        Ok(TaskFile { task, path, text })
    }
}

fn task_files(folder: &Path) -> Vec<String> {
    let in_module = |module: &Path| {
        let files = text::entries(module).into_iter().filter(|file| text::is_markdown(file));
        files
            .map(|file| format!("tasks/{}/{}", text::file_name(module), text::file_name(&file)))
            .collect::<Vec<_>>()
    };
    text::entries(&folder.join("tasks")).iter().flat_map(|module| in_module(module)).collect()
}
