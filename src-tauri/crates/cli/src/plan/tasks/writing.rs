//! `tasks init`, `tasks create` and `tasks edit`.

use std::io::Read;
use std::path::{Path, PathBuf};

use serde_json::json;
use umpire_plan::{MAX_TASK_BYTES, NewTask, Plan, PlanError, TaskEdit, UnknownDependencies};

use super::finding::describe;
use crate::output::{Context, Failure};
use crate::plan::{Done, number, parsed};

#[derive(clap::Args)]
pub struct InitArgs {
    /// What the plan is for
    #[arg(long, value_name = "TEXT")]
    project_goal: Option<String>,
    /// The project's language
    #[arg(long)]
    language: Option<String>,
    /// The project's framework
    #[arg(long)]
    framework: Option<String>,
}

#[derive(clap::Args)]
pub struct CreateArgs {
    /// The task's id, such as cart.total
    #[arg(value_name = "ID")]
    task_id: Option<String>,
    /// The same, as a flag
    #[arg(long)]
    id: Option<String>,
    /// The part of the project that the task belongs to
    #[arg(long)]
    module: Option<String>,
    /// Accept dependencies that will be created later
    #[arg(long)]
    allow_unknown_dependencies: bool,
    #[command(flatten)]
    fields: Fields,
}

#[derive(clap::Args)]
pub struct EditArgs {
    id: String,
    #[command(flatten)]
    fields: Fields,
}

#[derive(clap::Args)]
struct Fields {
    /// A whole task in Markdown, stored as it is
    #[arg(long, value_name = "FILE")]
    content_file: Option<PathBuf>,
    /// What the task achieves
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    description: Option<String>,
    /// From 1, which goes first, to 10 [a new task: 1]
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    priority: Option<String>,
    /// How long it should take [a new task: 30]
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    estimated_minutes: Option<String>,
    /// What must be true when it is done
    #[arg(long, value_name = "TEXT", num_args = 0..)]
    criteria: Option<Vec<String>>,
    /// The tasks that must be completed first
    #[arg(long, value_name = "ID", num_args = 0..)]
    dependencies: Option<Vec<String>>,
    /// Require a new test, in files like this
    #[arg(long, value_name = "GLOB")]
    test_pattern: Option<String>,
    /// A command that shows the task to be done
    #[arg(long, value_name = "CMD")]
    verify: Option<String>,
    /// Earlier tests that the task may change or delete
    #[arg(long, value_name = "TEST", num_args = 0..)]
    changes_tests: Option<Vec<String>>,
    /// scaffold, docs or upgrade, for work that is not test-first
    #[arg(long)]
    kind: Option<String>,
}

enum Given {
    Document { name: String, text: String },
    Fields(TaskEdit),
}

impl Fields {
    fn read(self, context: &Context) -> Result<Given, Failure> {
        if let Some(command) = &self.verify
            && let Some(ledger) = crate::plan::users_ledger(context)?
        {
            ledger.confirm([command.as_str()])?;
        }
        let edit = TaskEdit {
            description: self.description,
            priority: number("--priority", self.priority.as_deref())?,
            estimated_minutes: number("--estimated-minutes", self.estimated_minutes.as_deref())?,
            criteria: self.criteria,
            dependencies: self.dependencies.as_deref().map(ids),
            test_pattern: self.test_pattern,
            verify: self.verify,
            changes_tests: self.changes_tests,
            kind: self.kind,
        };
        match self.content_file {
            None => Ok(Given::Fields(edit)),
            Some(_) if edit != TaskEdit::default() => Err(Failure::invalid_input(
                "Give the task's fields either in --content-file or as flags, not both.",
            )),
            Some(path) => {
                Ok(Given::Document { text: read_document(&path)?, name: path.display().to_string() })
            }
        }
    }
}

/// Each word may hold several ids, with commas between them.
fn ids(words: &[String]) -> Vec<String> {
    let mut seen = std::collections::HashSet::new();
    let all = words.iter().flat_map(|word| word.split(',')).map(str::trim);
    all.filter(|id| !id.is_empty() && seen.insert(*id)).map(Into::into).collect()
}

fn read_document(path: &Path) -> Result<String, PlanError> {
    let (mut bytes, limit) = (Vec::new(), MAX_TASK_BYTES as u64);
    let read = std::fs::File::open(path).and_then(|file| file.take(limit + 1).read_to_end(&mut bytes));
    if read.map_err(PlanError::io(path))? > MAX_TASK_BYTES {
        return Err(PlanError::TooLarge { path: path.into(), mebibytes: limit >> 20 });
    }
    match encoding_rs::UTF_8.decode(&bytes) {
        (text, _, false) => Ok(text.into_owned()),
        _ => Err(PlanError::NotText(path.into())),
    }
}

pub fn init(args: InitArgs, plan: &Plan, context: &Context) -> Done {
    let metadata = plan.update_metadata(|metadata| {
        if let Some(goal) = args.project_goal {
            metadata.insert("projectGoal".into(), goal.into());
        }
        if args.language.is_some() || args.framework.is_some() {
            let language = args.language.as_deref().unwrap_or("typescript");
            let config = json!({ "language": language, "framework": args.framework.unwrap_or_default() });
            metadata.insert("languageConfig".into(), config);
        }
    })?;
    let location = plan.index_path().to_string_lossy().into_owned();
    context.report(&json!({ "initialized": true, "location": location, "metadata": metadata }), || {
        format!("The task index is at {location}.")
    });
    Ok(())
}

pub fn create(args: CreateArgs, plan: &Plan, context: &Context) -> Done {
    let unknown = if args.allow_unknown_dependencies {
        UnknownDependencies::Allow
    } else {
        UnknownDependencies::Refuse
    };
    let task = match args.fields.read(context)? {
        Given::Document { name, text } => plan.create_from(&name, &text, args.module.as_deref(), unknown)?,
        Given::Fields(fields) => {
            let required = |value: Option<String>, name: &str| {
                value
                    .ok_or_else(|| Failure::invalid_input(format!("A task needs {name}, or --content-file.")))
            };
            let usual = NewTask::default();
            let new = NewTask {
                id: required(args.task_id.or(args.id), "an id")?,
                module: required(args.module, "--module")?,
                description: required(fields.description, "--description")?,
                priority: fields.priority.unwrap_or(usual.priority),
                estimated_minutes: fields.estimated_minutes.unwrap_or(usual.estimated_minutes),
                criteria: fields.criteria.unwrap_or_default(),
                dependencies: fields.dependencies.unwrap_or_default(),
                test_pattern: fields.test_pattern.filter(|pattern| !pattern.is_empty()),
                verify: fields.verify.filter(|command| !command.is_empty()),
                changes_tests: fields.changes_tests.unwrap_or_default(),
                kind: parsed("--kind", fields.kind.as_deref())?,
            };
            plan.create(&new, unknown)?
        }
    };
    let mut data = json!({ "taskId": task.id, "module": task.module, "priority": task.priority });
    if let Some(minutes) = task.estimated_minutes {
        data["estimatedMinutes"] = minutes.into();
    }
    data["status"] = json!(task.status);
    context.report(&data, || format!("Created {}.", task.id));
    Ok(())
}

pub fn edit(args: EditArgs, plan: &Plan, context: &Context) -> Done {
    let task = match args.fields.read(context)? {
        Given::Document { name, text } => plan.replace(&args.id, &name, &text)?,
        Given::Fields(edit) if edit == TaskEdit::default() => {
            return Err(Failure::invalid_input("Name a field to change, such as --priority or --criteria."));
        }
        Given::Fields(edit) => plan.edit(&args.id, &edit)?,
    };
    context.report(&json!({ "taskId": task.id, "task": task }), || describe(&task));
    Ok(())
}
