//! `tasks next`: the most urgent ready task, with what an agent needs to find its bearings.

use std::path::Path;

use serde_json::{Value, json};
use umpire_plan::{NextTask, Plan, Task, TaskGraph, TaskStatus};
use umpire_process::Spawn;

use super::finding::describe;
use crate::output::{Context, Failure, envelope, print_json, say};
use crate::plan::Done;
use crate::plan::overview::name_problems;

pub fn next(plan: &Plan, context: &Context) -> Done {
    let graph = plan.tasks()?;
    let none = |result: &str, message: String| {
        let error = json!({ "code": result.to_uppercase(), "message": message });
        (json!({ "task": null, "result": result, "message": message }), ("error", error), message)
    };
    let (mut data, (key, value), text) = match graph.next() {
        NextTask::Found(task) => {
            let around = if context.json {
                surroundings(task, &graph, plan, &context.workspace)?
            } else {
                Value::Null
            };
            (
                json!({ "task": task, "result": "task_found", "context": around }),
                ("task", json!(task)),
                describe(task),
            )
        }
        NextTask::AllDone => none("all_done", graph.why_nothing_is_ready()),
        NextTask::Blocked => none("blocked", graph.why_nothing_is_ready()),
    };
    name_problems(context, &mut data, &graph.problems);
    if context.json {
        // Shell loops read `.task` and `.error` beside the envelope.
        let mut envelope = envelope(&data);
        envelope[key] = value;
        print_json(&envelope);
    } else {
        say(&text);
    }
    Ok(())
}

fn surroundings(task: &Task, graph: &TaskGraph, plan: &Plan, workspace: &Path) -> Result<Value, Failure> {
    let counts = graph.counts();
    let notes = plan.project_notes()?.unwrap_or_default();
    let lines: Vec<_> =
        notes.split(['\n', '\r']).map(str::trim_end).filter(|line| !line.is_empty()).collect();
    let dependency = |id: &String| {
        let status = graph.get(id).map(|task| task.status);
        let satisfied = status == Some(TaskStatus::Completed);
        json!({ "id": id, "status": status.map_or("unknown", TaskStatus::as_str), "satisfied": satisfied })
    };
    Ok(json!({
        "currentDirectory": std::env::current_dir().unwrap_or_else(|_| workspace.into()).to_string_lossy(),
        "git": history(workspace).unwrap_or_else(|| json!({ "error": "Not a git repository, or it has no commits." })),
        "state": plan.state()?,
        "progress": {
            "completed": counts.completed,
            "failed": counts.failed,
            "inProgress": counts.in_progress,
            "pending": counts.pending,
            "total": counts.total,
            "percentage": counts.completion_percentage,
        },
        "recentActivity": lines[lines.len().saturating_sub(5)..],
        "dependencyStatus": task.dependencies.iter().map(dependency).collect::<Vec<_>>(),
    }))
}

/// The branch and its last commits, from one run of git.
fn history(workspace: &Path) -> Option<Value> {
    let log = Spawn::new("git")
        .args(["log", "-5", "--no-show-signature", "--decorate=short", "--format=%D%x00%h%x00%ar%x00%s"])
        .args(["--decorate-refs=HEAD", "--decorate-refs=refs/heads/"])
        .cwd(workspace)
        .output_blocking();
    let log = log.ok().filter(|log| log.status.success())?;
    let log = String::from_utf8_lossy(&log.stdout);
    let commits: Vec<Vec<_>> = log.lines().map(|line| line.splitn(4, '\0').collect()).collect();
    let branch = commits.first()?[0].split(", ").find_map(|name| name.strip_prefix("HEAD -> "));
    let commits = commits.iter().map(|c| json!({ "hash": c.get(1), "message": c.get(3), "time": c.get(2) }));
    Some(json!({ "branch": branch.unwrap_or("HEAD"), "recentCommits": commits.collect::<Vec<_>>() }))
}
