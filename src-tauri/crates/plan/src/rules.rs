//! What a task must satisfy to enter a plan. Tasks already in one are read more leniently.

use crate::document::{self, unsafe_name};
use crate::error::{DocumentError, PlanError, Result, Violation};
use crate::{NewTask, Task, TaskEdit, TaskStatus};

#[derive(Default)]
struct Rules(Vec<Violation>);

impl Rules {
    fn require(&mut self, holds: bool, field: &'static str, reason: &str) {
        if !holds {
            self.0.push(Violation { field, reason: format!("{field} {reason}") });
        }
    }

    fn name(&mut self, field: &'static str, name: &str) {
        let why = unsafe_name(name);
        self.require(why.is_none(), field, why.unwrap_or_default());
    }

    fn values(
        &mut self,
        priority: Option<i32>,
        minutes: Option<i64>,
        description: Option<&str>,
        criteria: &[String],
    ) {
        self.require(priority.is_none_or(|n| (1..=10).contains(&n)), "priority", "must be from 1 to 10");
        self.require(minutes.is_none_or(|n| n > 0), "estimatedMinutes", "must be a positive whole number");
        self.require(
            description.is_none_or(|text| !text.trim().is_empty()),
            "description",
            "(the # title) cannot be blank",
        );
        self.require(
            criteria.iter().all(|text| !text.trim().is_empty()),
            "acceptanceCriteria",
            "cannot be blank",
        );
    }

    fn verdict(self) -> Result<()> {
        if self.0.is_empty() { Ok(()) } else { Err(PlanError::Invalid(self.0)) }
    }
}

/// A wrong value breaks a rule; anything worse is a text that cannot be parsed.
pub(crate) fn parse(name: &str, text: &str) -> Result<Task> {
    document::parse(text).map_err(|error| match error {
        DocumentError { field: Some(field), line, message, .. } if field != "status" => {
            PlanError::invalid(field, format!("{message} (line {line})"))
        }
        source => PlanError::Document { name: name.into(), source },
    })
}

pub(crate) fn from_fields(new: &NewTask) -> Result<(Task, String)> {
    let mut rules = Rules::default();
    rules.name("id", &new.id);
    rules.name("module", &new.module);
    if let Some(stem) = new.id.strip_prefix(&format!("{}.", new.module)).filter(|_| rules.0.is_empty()) {
        rules.name("id", stem);
    }
    rules.values(
        Some(new.priority),
        Some(new.estimated_minutes.into()),
        Some(&new.description),
        &new.criteria,
    );
    rules.verdict()?;
    let text = document::render(new);
    Ok((parse("The task", &text)?, text))
}

pub(crate) fn check_document(task: &Task, module: Option<&str>) -> Result<()> {
    let mut rules = Rules::default();
    rules.values(Some(task.priority), task.estimated_minutes.map(Into::into), Some(&task.description), &[]);
    rules.require(
        module.is_none_or(|m| m == task.module),
        "module",
        &format!("must be {}", module.unwrap_or_default()),
    );
    rules.require(
        !task.acceptance_criteria.is_empty(),
        "acceptanceCriteria",
        "needs an item under ## Acceptance Criteria",
    );
    rules.require(task.status == TaskStatus::Pending, "status", "must be pending");
    for (field, time) in
        [("startedAt", &task.started_at), ("completedAt", &task.completed_at), ("failedAt", &task.failed_at)]
    {
        rules.require(time.is_none(), field, "cannot be set on a new task");
    }
    rules.require(task.stem() != task.id, "id", &format!("must begin with \"{}.\"", task.module));
    rules.name("id", task.stem());
    rules.verdict()
}

pub(crate) fn check_edit(edit: &TaskEdit) -> Result<()> {
    let mut rules = Rules::default();
    let criteria = edit.criteria.as_deref().unwrap_or_default();
    rules.values(
        edit.priority,
        edit.estimated_minutes.map(Into::into),
        edit.description.as_deref(),
        criteria,
    );
    let kind = edit
        .kind
        .as_deref()
        .filter(|kind| !kind.is_empty())
        .and_then(|kind| kind.parse::<crate::TaskKind>().err());
    rules.require(kind.is_none(), "kind", &kind.unwrap_or_default());
    rules.verdict()
}
