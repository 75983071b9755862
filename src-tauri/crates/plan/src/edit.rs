//! Changing tasks.

use crate::document::{self, Field, scalar};
use crate::error::{PlanError, Result};
use crate::index::{Index, TaskFile};
use crate::store::{self, Change, Writing};
use crate::{Plan, Revision, Saved, Task, TaskEdit, UnknownDependencies, rules, text};

impl Plan {
    pub fn edit(&self, id: &str, edit: &TaskEdit) -> Result<Task> {
        rules::check_edit(edit)?;
        let lock = self.write_lock_for(id)?;
        self.change_task(&lock, lock.change(), id, |index| {
            let mut file = index.read(&self.folder, id)?;
            apply(&mut file, edit)?;
            Ok(file)
        })
    }

    /// Saves an edit of the task's whole text.
    pub fn revise(&self, id: &str, revision: &Revision) -> Result<Saved> {
        let lock = self.write_lock_for(id)?;
        let path =
            Index::load(&self.folder, &lock.reading)?.entry(id)?.path(id).map_err(PlanError::Broken)?;
        self.reconcile(&lock, &path, revision, |text| {
            self.change_task(&lock, lock.change(), id, |index| replaced(self, index, id, "The task", &text))
                .map(drop)
        })
    }

    /// Replaces the task's whole text, also when its file is broken or missing. `name` is what
    /// errors call the new text. Nobody knows what that was made from, so the old one is kept under `removed/`.
    pub fn replace(&self, id: &str, name: &str, text: &str) -> Result<Task> {
        let lock = self.write_lock_for(id)?;
        let mut change = lock.change();
        if let Ok(path) = Index::load(&self.folder, &lock.reading)?.entry(id)?.path(id)
            && let Ok(Some(old)) = store::read(&self.folder, &path)
            && old != text
        {
            let aside = self.unused_name("removed", &text::now_as_name());
            change.write(&format!("{aside}/{}", text::file_name(path.as_ref())), old);
        }
        self.change_task(&lock, change, id, |index| replaced(self, index, id, name, text))
    }

    fn change_task(
        &self,
        lock: &Writing,
        mut change: Change,
        id: &str,
        edited: impl FnOnce(&Index) -> Result<TaskFile>,
    ) -> Result<Task> {
        let mut index = Index::load(&self.folder, &lock.reading)?;
        let file = edited(&index)?;
        if !index.read(&self.folder, id).is_ok_and(|old| old.task.dependencies == file.task.dependencies) {
            self.check_dependencies(&index, &file.task, UnknownDependencies::Refuse)?;
        }
        file.save(&mut index, &mut change);
        index.save(&mut change)?;
        self.settle_taken_back(&mut change, id)?;
        change.commit()?;
        Ok(file.task)
    }
}

fn replaced(plan: &Plan, index: &Index, id: &str, name: &str, text: &str) -> Result<TaskFile> {
    let task = rules::parse(name, text)?;
    if task.id != id {
        return Err(PlanError::invalid("id", format!("id must stay {id}")));
    }
    if let Ok(old) = index.read(&plan.folder, id) {
        if (old.task.status, &old.task.module) != (task.status, &task.module) {
            let reason = format!("status must stay {} and module {}", old.task.status, old.task.module);
            return Err(PlanError::invalid("status", reason));
        }
        let priority = Some(task.priority).filter(|priority| *priority != old.task.priority);
        rules::check_edit(&TaskEdit { priority, ..TaskEdit::default() })?;
    }
    let path = index.entry(id)?.path(id).unwrap_or_else(|_| task.usual_path());
    Ok(TaskFile { task, path, text: text.into() })
}

fn apply(file: &mut TaskFile, edit: &TaskEdit) -> Result<()> {
    let number = |number: i32| Field::Inline(number.to_string());
    let fields = [
        ("priority", edit.priority.map(number)),
        ("estimatedMinutes", edit.estimated_minutes.map(number)),
        ("dependencies", edit.dependencies.as_deref().map(Field::List)),
        ("verify", edit.verify.as_deref().map(Field::text)),
        ("changesTests", edit.changes_tests.as_deref().map(Field::List)),
        ("kind", edit.kind.as_deref().map(Field::text)),
    ];
    for (name, field) in fields {
        if let Some(field) = field {
            file.set(&[name], &field)?;
        }
    }
    match edit.test_pattern.as_deref() {
        Some("") => file.set(&["testRequirements"], &Field::Absent)?,
        Some(pattern) => {
            file.set(&["testRequirements", "unit", "required"], &Field::Inline("true".into()))?;
            file.set(&["testRequirements", "unit", "pattern"], &Field::Inline(scalar(pattern)))?;
        }
        None => {}
    }
    if let Some(description) = edit.description.as_deref().map(str::trim) {
        let title = description.lines().next().unwrap_or_default().trim();
        if title != description || file.task.description != file.task.title() {
            file.set(&["description"], &Field::text(if title == description { "" } else { description }))?;
        }
        file.rewrite(|text| document::with_title(text, title))?;
    }
    edit.criteria
        .as_ref()
        .map_or(Ok(()), |criteria| file.rewrite(|text| document::with_criteria(text, criteria)))
}
