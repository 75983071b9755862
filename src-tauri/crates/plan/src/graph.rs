//! All of a plan's tasks at one moment, and the questions that need all of them.

use std::collections::HashMap;
use std::path::Path;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use ts_rs::TS;

use crate::index::Index;
use crate::store::Bounds;
use crate::{PlanProblem, Task, TaskStatus, problem};

pub struct TaskGraph {
    /// The tasks that could be read, in the index's order.
    pub tasks: Vec<Task>,
    pub problems: Vec<PlanProblem>,
    pub goal: String,
    /// When a task was last added, removed or changed.
    pub changed_at: Option<String>,
    positions: HashMap<String, usize>,
    /// The module of each task that could not be read.
    unreadable: Vec<String>,
}

pub enum NextTask<'a> {
    Found(&'a Task),
    /// Every task is completed or failed, and nothing is wrong with the plan.
    AllDone,
    Blocked,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct TaskCounts {
    /// Includes tasks that cannot be read, so that a broken plan is never at 100%.
    pub total: u32,
    pub pending: u32,
    pub in_progress: u32,
    pub completed: u32,
    pub failed: u32,
    pub completion_percentage: u32,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct ModuleCounts {
    pub module: String,
    #[serde(flatten)]
    pub counts: TaskCounts,
}

impl TaskCounts {
    fn add(&mut self, status: Option<TaskStatus>) {
        self.total += 1;
        match status {
            Some(TaskStatus::Pending) => self.pending += 1,
            Some(TaskStatus::InProgress) => self.in_progress += 1,
            Some(TaskStatus::Completed) => self.completed += 1,
            Some(TaskStatus::Failed) => self.failed += 1,
            None => {}
        }
        self.completion_percentage = (200 * self.completed + self.total) / (2 * self.total);
    }
}

impl TaskGraph {
    /// Reads every task's file, and corrects the index's entries in memory. Says whether any was stale.
    pub(crate) fn load(folder: &Path, index: &mut Index) -> (Self, bool) {
        let goal = index.metadata.get("projectGoal").and_then(Value::as_str).unwrap_or_default().to_owned();
        let tasks = Vec::with_capacity(index.tasks.len());
        let changed_at = index.updated_at.as_str().map(Into::into);
        let mut graph =
            Self { tasks, problems: vec![], goal, changed_at, positions: HashMap::new(), unreadable: vec![] };
        let (mut stale, mut bounds) = (false, Bounds::new(folder));
        for (id, entry) in &mut index.tasks {
            match entry.read(&mut bounds, id) {
                Ok(file) => {
                    let fresh = entry.mirroring(&file.task, &file.path);
                    if fresh != *entry {
                        (*entry, stale) = (fresh, true);
                    }
                    graph.positions.insert(id.clone(), graph.tasks.len());
                    graph.tasks.push(file.task);
                }
                Err(problem) => {
                    graph.problems.push(problem);
                    graph.unreadable.push(entry.module.clone());
                }
            }
        }
        for task in &graph.tasks {
            let unknown = task.dependencies.iter().filter(|id| !index.tasks.contains_key(*id));
            graph.problems.extend(unknown.map(|id| PlanProblem::unknown_dependency(&task.id, id)));
        }
        graph.problems.extend(problem::cycles(graph.tasks.iter()));
        (graph, stale)
    }

    pub fn get(&self, id: &str) -> Option<&Task> {
        self.positions.get(id).map(|&at| &self.tasks[at])
    }

    /// The task's dependencies that are not completed.
    pub fn unmet<'a>(&'a self, task: &'a Task) -> impl Iterator<Item = &'a String> {
        task.dependencies
            .iter()
            .filter(|id| self.get(id).is_none_or(|task| task.status != TaskStatus::Completed))
    }

    pub fn is_ready(&self, task: &Task) -> bool {
        task.status == TaskStatus::Pending && self.unmet(task).next().is_none()
    }

    /// The tasks that can start now, the most urgent first.
    pub fn ready(&self) -> Vec<&Task> {
        let mut ready: Vec<_> = self.tasks.iter().filter(|task| self.is_ready(task)).collect();
        ready.sort_by_key(|task| task.priority);
        ready
    }

    pub fn next(&self) -> NextTask<'_> {
        let counts = self.counts();
        match self.ready().first() {
            Some(task) => NextTask::Found(task),
            None if self.problems.is_empty() && counts.completed + counts.failed == counts.total => {
                NextTask::AllDone
            }
            None => NextTask::Blocked,
        }
    }

    /// A sentence or two for when `next` finds no task.
    pub fn why_nothing_is_ready(&self) -> String {
        let named = |status: TaskStatus, label: &str| {
            let ids: Vec<_> =
                self.tasks.iter().filter(|task| task.status == status).map(|task| &*task.id).collect();
            let more = if ids.len() > 10 { format!(" and {} more", ids.len() - 10) } else { String::new() };
            (!ids.is_empty()).then(|| format!("{label}: {}{more}.", ids[..ids.len().min(10)].join(", ")))
        };
        if self.counts().total == 0 {
            return "The plan has no tasks.".into();
        }
        if self.is_complete() {
            return "Every task is completed.".into();
        }
        let reasons = [
            Some("No task is ready.".into()),
            named(TaskStatus::InProgress, "In progress"),
            named(TaskStatus::Failed, "Failed"),
            named(TaskStatus::Pending, "Waiting"),
        ];
        let problems = self.problems.iter().take(3).map(|problem| problem.message.clone());
        reasons.into_iter().flatten().chain(problems).collect::<Vec<_>>().join(" ")
    }

    /// Whether there are tasks, every one is completed, and nothing is wrong with the plan.
    pub fn is_complete(&self) -> bool {
        let counts = self.counts();
        self.problems.is_empty() && counts.total > 0 && counts.completed == counts.total
    }

    fn statuses(&self) -> impl Iterator<Item = (&str, Option<TaskStatus>)> {
        let read = self.tasks.iter().map(|task| (task.module.as_str(), Some(task.status)));
        read.chain(self.unreadable.iter().map(|module| (module.as_str(), None)))
    }

    pub fn counts(&self) -> TaskCounts {
        let mut counts = TaskCounts::default();
        self.statuses().for_each(|(_, status)| counts.add(status));
        counts
    }

    pub fn by_module(&self) -> Vec<ModuleCounts> {
        let mut modules = IndexMap::<&str, TaskCounts>::new();
        self.statuses().for_each(|(module, status)| modules.entry(module).or_default().add(status));
        modules.sort_by_cached_key(|module, _| dictionary_order(module));
        modules.into_iter().map(|(module, counts)| ModuleCounts { module: module.into(), counts }).collect()
    }
}

/// Punctuation, then digits, then letters of either case; lower case first on a tie.
fn dictionary_order(name: &str) -> (Vec<(usize, char)>, Vec<bool>) {
    let rank = |c: char| (" _-,;:!?.".find(c).unwrap_or(if c.is_alphanumeric() { 20 } else { 10 }), c);
    (name.to_lowercase().chars().map(rank).collect(), name.chars().map(char::is_uppercase).collect())
}
