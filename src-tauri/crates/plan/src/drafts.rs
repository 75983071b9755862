//! Tasks that wait in `drafts/tasks/` for the user's approval.

use std::collections::{HashMap, HashSet};

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::document::unsafe_name;
use crate::error::{PlanError, Result};
use crate::index::{Index, TaskFile};
use crate::{Plan, PlanProblem, Revision, Saved, Task, TaskGraph, problem, rules, store, text};

pub(crate) const DRAFTS: &str = "drafts/tasks";

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct TaskDraft {
    /// The file's name, such as `cart.total.md`.
    pub name: String,
    pub text: String,
    /// Absent when the text cannot be parsed.
    pub task: Option<Task>,
    /// Why the draft cannot be approved.
    pub problems: Vec<String>,
}

impl Plan {
    /// Every draft, checked against the others and against the plan.
    pub fn drafts(&self) -> Result<Vec<TaskDraft>> {
        let lock = self.read_lock()?;
        Ok(self.checked_drafts(&mut Index::load(&self.folder, &lock)?))
    }

    pub fn save_draft(&self, name: &str, revision: &Revision) -> Result<Saved> {
        self.save_file(&draft_path(name)?, revision)
    }

    /// Whether `drafts` would give any. It opens no file.
    pub fn has_drafts(&self) -> bool {
        text::entries(&self.folder.join(DRAFTS)).iter().any(|path| text::is_markdown(path))
    }

    /// Makes a task of every draft, or of none, and puts the plan in implement. With `seen`, only if the
    /// drafts have exactly these texts.
    pub fn approve_drafts(&self, seen: Option<&[String]>) -> Result<Vec<Task>> {
        let lock = self.write_lock()?;
        let mut index = Index::load(&self.folder, &lock.reading)?;
        let drafts = self.checked_drafts(&mut index);
        if seen.is_some_and(|seen| !drafts.iter().map(|draft| &draft.text).eq(seen)) {
            return Err(PlanError::DraftsChanged);
        }
        if drafts.is_empty() {
            return Err(PlanError::Input(format!(
                "There are no drafts in {}.",
                self.folder.join(DRAFTS).display()
            )));
        }
        let named = |draft: &TaskDraft| {
            draft.problems.iter().map(|why| format!("{}: {why}", draft.name)).collect::<Vec<_>>()
        };
        let problems: Vec<_> = drafts.iter().flat_map(named).collect();
        if !problems.is_empty() {
            return Err(PlanError::InvalidDrafts(problems));
        }

        let mut change = lock.change();
        let mut tasks = Vec::new();
        for TaskDraft { name, text, task, .. } in drafts {
            let Some(task) = task else { continue };
            let file = TaskFile { path: task.usual_path(), task, text };
            file.save(&mut index, &mut change);
            change.delete(&format!("{DRAFTS}/{name}"));
            tasks.push(file.task);
        }
        index.save(&mut change)?;
        self.enter_implement(&lock.reading, &mut change)?;
        change.commit()?;
        Ok(tasks)
    }

    fn checked_drafts(&self, index: &mut Index) -> Vec<TaskDraft> {
        let files =
            text::entries(&self.folder.join(DRAFTS)).into_iter().filter(|path| text::is_markdown(path));
        let mut drafts: Vec<_> = files.map(|path| self.read_draft(index, &path)).collect();
        if drafts.is_empty() {
            return drafts;
        }
        let (graph, _) = TaskGraph::load(&self.folder, index);
        let drafted = || drafts.iter().filter_map(|draft| draft.task.as_ref());
        let ids: HashSet<String> = drafted().map(|task| task.id.clone()).collect();
        let cycles = problem::cycles(graph.tasks.iter().chain(drafted()));
        // Compared without case, as the file systems of macOS and Windows do.
        let mut taken = HashMap::new();
        for TaskDraft { name, task, problems, .. } in &mut drafts {
            let Some(task) = task else { continue };
            if let Some(other) = taken.insert(task.id.to_lowercase(), name.clone()) {
                problems.push(format!("{other} has the same id."));
            }
            let unknown =
                task.dependencies.iter().filter(|id| !ids.contains(*id) && !index.tasks.contains_key(*id));
            problems.extend(unknown.map(|id| PlanProblem::unknown_dependency(&task.id, id).message));
            problems.extend(
                cycles.iter().filter(|cycle| cycle.tasks.contains(&task.id)).map(|c| c.message.clone()),
            );
        }
        drafts
    }

    fn read_draft(&self, index: &Index, path: &std::path::Path) -> TaskDraft {
        let mut draft =
            TaskDraft { name: text::file_name(path), text: String::new(), task: None, problems: vec![] };
        let mut check = || {
            draft.text = store::read(&self.folder, &format!("{DRAFTS}/{}", draft.name))?.unwrap_or_default();
            let task = draft.task.insert(rules::parse("The draft", &draft.text)?);
            rules::check_document(task, None)?;
            self.check_free(index, task)
        };
        let problem = check().err();
        draft.problems.extend(problem.map(|error| error.to_string()));
        draft
    }
}

pub(crate) fn draft_path(name: &str) -> Result<String> {
    match unsafe_name(name).or((!name.to_lowercase().ends_with(".md")).then_some("must end with .md")) {
        Some(why) => Err(PlanError::Input(format!("A draft's name {why}."))),
        None => Ok(format!("{DRAFTS}/{name}")),
    }
}
