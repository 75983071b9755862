//! Adding a task to the plan.

use std::collections::HashSet;

use crate::error::{PlanError, Result};
use crate::index::{Index, TaskFile};
use crate::store::Bounds;
use crate::{FOLDER, NewTask, Plan, PlanProblemKind, Task, problem, rules};

/// Whether a task may name a dependency that will be created after it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum UnknownDependencies {
    Refuse,
    Allow,
}

impl Plan {
    pub fn create(&self, new: &NewTask, unknown: UnknownDependencies) -> Result<Task> {
        let (task, text) = rules::from_fields(new)?;
        self.add(task, text, unknown)
    }

    /// Stores the text exactly as it is. `name` is what errors call it.
    pub fn create_from(
        &self,
        name: &str,
        text: &str,
        module: Option<&str>,
        unknown: UnknownDependencies,
    ) -> Result<Task> {
        let task = rules::parse(name, text)?;
        rules::check_document(&task, module)?;
        self.add(task, text.into(), unknown)
    }

    fn add(&self, task: Task, text: String, unknown: UnknownDependencies) -> Result<Task> {
        let lock = self.write_lock()?;
        let mut index = Index::load(&self.folder, &lock.reading)?;
        self.check_free(&index, &task)?;
        self.check_dependencies(&index, &task, unknown)?;
        let file = TaskFile { path: task.usual_path(), task, text };
        let mut change = lock.change();
        file.save(&mut index, &mut change);
        index.save(&mut change)?;
        change.commit()?;
        Ok(file.task)
    }

    /// A task whose file was lost may be created again, and keeps its place.
    pub(crate) fn check_free(&self, index: &Index, task: &Task) -> Result<()> {
        let lost = |problem: crate::PlanProblem| problem.kind == PlanProblemKind::MissingFile;
        if index
            .tasks
            .get(&task.id)
            .is_some_and(|entry| !entry.read(&mut Bounds::new(&self.folder), &task.id).is_err_and(lost))
        {
            return Err(PlanError::Exists(format!("The task \"{}\"", task.id)));
        }
        if self.folder.join(task.usual_path()).exists() {
            return Err(PlanError::Exists(format!("{FOLDER}/{}", task.usual_path())));
        }
        Ok(())
    }

    pub(crate) fn check_dependencies(
        &self,
        index: &Index,
        task: &Task,
        unknown: UnknownDependencies,
    ) -> Result<()> {
        // Only what this task leads to can lead back to it.
        let mut seen = HashSet::from([task.id.clone()]);
        let mut reached = vec![task.clone()];
        let mut at = 0;
        while let Some(dependencies) = reached.get(at).map(|task| task.dependencies.clone()) {
            let fresh = dependencies.into_iter().filter(|id| seen.insert(id.clone()));
            reached.extend(fresh.filter_map(|id| index.read(&self.folder, &id).ok()).map(|file| file.task));
            at += 1;
        }
        if let Some(cycle) =
            problem::cycles(reached.iter()).into_iter().find(|cycle| cycle.tasks.contains(&task.id))
        {
            return Err(PlanError::invalid(
                "dependencies",
                format!("dependencies form a cycle: {}", cycle.route()),
            ));
        }
        let missing: Vec<_> =
            task.dependencies.iter().filter(|id| !index.tasks.contains_key(*id)).cloned().collect();
        if unknown == UnknownDependencies::Refuse && !missing.is_empty() {
            return Err(PlanError::UnknownDependencies { id: task.id.clone(), missing });
        }
        Ok(())
    }
}
