//! What can be wrong with a plan.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{FOLDER, Task};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum PlanProblemKind {
    BrokenFile,
    MissingFile,
    UnknownDependency,
    Cycle,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
#[ts(optional_fields)]
pub struct PlanProblem {
    pub kind: PlanProblemKind,
    pub tasks: Vec<String>,
    /// Relative to the workspace.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<usize>,
    pub message: String,
}

impl PlanProblem {
    pub(crate) fn in_file(
        kind: PlanProblemKind,
        id: &str,
        path: &str,
        line: Option<usize>,
        why: &str,
    ) -> Self {
        let file = format!("{FOLDER}/{path}");
        let place = line.map_or(file.clone(), |line| format!("{file}:{line}"));
        let message = format!("Task \"{id}\" cannot be read. {place}: {why}.");
        Self { kind, tasks: vec![id.into()], file: Some(file), line, message }
    }

    pub(crate) fn unknown_dependency(id: &str, dependency: &str) -> Self {
        let message = format!("Task \"{id}\" depends on \"{dependency}\", which the plan does not have.");
        Self {
            kind: PlanProblemKind::UnknownDependency,
            tasks: vec![id.into()],
            file: None,
            line: None,
            message,
        }
    }

    fn cycle(tasks: Vec<String>) -> Self {
        let mut cycle =
            Self { kind: PlanProblemKind::Cycle, tasks, file: None, line: None, message: String::new() };
        cycle.message = format!("These dependencies form a cycle: {}.", cycle.route());
        cycle
    }

    pub(crate) fn route(&self) -> String {
        format!("{} -> {}", self.tasks.join(" -> "), self.tasks[0])
    }
}

/// At least one cycle from each knot of tasks, searching from the first task on. It keeps its own
/// stack, since a chain of dependencies can be as long as the plan.
pub(crate) fn cycles<'a>(tasks: impl Iterator<Item = &'a Task>) -> Vec<PlanProblem> {
    #[derive(Clone, Copy, PartialEq)]
    enum Visit {
        Unseen,
        AtDepth(usize),
        Done,
    }
    let tasks: Vec<&Task> = tasks.collect();
    let positions: HashMap<&str, usize> =
        tasks.iter().enumerate().map(|(at, task)| (task.id.as_str(), at)).collect();
    let mut visits = vec![Visit::Unseen; tasks.len()];
    let mut named = vec![false; tasks.len()];
    let mut found = Vec::new();
    for root in 0..tasks.len() {
        if visits[root] != Visit::Unseen {
            continue;
        }
        visits[root] = Visit::AtDepth(0);
        let mut path = vec![(root, tasks[root].dependencies.iter())];
        while let Some((at, dependencies)) = path.last_mut() {
            let at = *at;
            let Some(dependency) = dependencies.next() else {
                visits[at] = Visit::Done;
                path.pop();
                continue;
            };
            let Some(&next) = positions.get(dependency.as_str()) else { continue };
            match visits[next] {
                Visit::Unseen => {
                    visits[next] = Visit::AtDepth(path.len());
                    path.push((next, tasks[next].dependencies.iter()));
                }
                Visit::AtDepth(depth) if !named[at] && !named[next] => {
                    path[depth..].iter().for_each(|(member, _)| named[*member] = true);
                    found.push(PlanProblem::cycle(
                        path[depth..].iter().map(|(m, _)| tasks[*m].id.clone()).collect(),
                    ));
                }
                _ => {}
            }
        }
    }
    found
}
