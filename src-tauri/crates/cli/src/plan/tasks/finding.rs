//! `tasks list` and `tasks get`.

use serde_json::json;
use umpire_plan::{Plan, Task, TaskStatus};

use crate::output::{Context, print_json, say};
use crate::plan::overview::name_problems;
use crate::plan::{Done, number, parsed};

#[derive(clap::Args)]
pub struct ListArgs {
    /// pending, in_progress, completed or failed
    #[arg(short, long)]
    status: Option<String>,
    /// Only this module's tasks
    #[arg(short, long)]
    module: Option<String>,
    /// Only tasks of this priority
    #[arg(short, long, value_name = "N")]
    priority: Option<String>,
    /// Only tasks that depend on others
    #[arg(long)]
    has_dependencies: bool,
    /// Only pending tasks whose dependencies are completed
    #[arg(long)]
    ready: bool,
    /// How many tasks to show [default: 100]
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    limit: Option<String>,
    /// How many tasks to pass over
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    offset: Option<String>,
    /// priority, status or estimatedMinutes; anything else keeps the index's order
    #[arg(long, value_name = "KEY", default_value = "priority")]
    sort: String,
}

pub fn list(args: ListArgs, plan: &Plan, context: &Context) -> Done {
    let status: Option<TaskStatus> = parsed("--status", args.status.as_deref())?;
    let priority: Option<i32> = number("--priority", args.priority.as_deref())?;
    let limit: usize = number("--limit", args.limit.as_deref())?.unwrap_or(100);
    let offset: usize = number("--offset", args.offset.as_deref())?.unwrap_or(0);
    let graph = plan.tasks()?;
    let wanted = |task: &&Task| {
        (if args.ready { graph.is_ready(task) } else { status.is_none_or(|status| status == task.status) })
            && args.module.as_ref().is_none_or(|module| *module == task.module)
            && priority.is_none_or(|priority| priority == task.priority)
            && !(args.has_dependencies && task.dependencies.is_empty())
    };
    let mut tasks: Vec<_> = graph.tasks.iter().filter(wanted).collect();
    match args.sort.to_lowercase().as_str() {
        "priority" => tasks.sort_by_key(|task| task.priority),
        "status" => tasks.sort_by_key(|task| task.status.as_str()),
        "estimatedminutes" => tasks.sort_by_key(|task| task.estimated_minutes.unwrap_or(0)),
        _ => {}
    }
    let total = tasks.len();
    let page: Vec<_> = tasks.into_iter().skip(offset).take(limit).collect();
    let mut data =
        json!({ "tasks": page, "total": total, "offset": offset, "limit": limit, "returned": page.len() });
    name_problems(context, &mut data, &graph.problems);
    context.report(&data, || {
        let width = page.iter().map(|task| task.id.chars().count()).max().unwrap_or(0);
        let row = |task: &&Task| {
            format!("{:width$}  {:11}  P{:<2}  {}\n", task.id, task.status, task.priority, task.title())
        };
        format!("{}Showing {} of {total}.", page.iter().map(row).collect::<String>(), page.len())
    });
    Ok(())
}

pub fn get(id: &str, as_prompt: bool, plan: &Plan, context: &Context) -> Done {
    if as_prompt {
        let prompt = plan.prompt(id)?;
        context.report(&json!({ "prompt": prompt }), || prompt.clone());
    } else if context.json {
        // Scripts expect this one command to print no envelope.
        print_json(&json!(plan.task(id)?));
    } else {
        say(&describe(&plan.task(id)?));
    }
    Ok(())
}

pub fn describe(task: &Task) -> String {
    let list =
        |name: &str, items: &[String]| (!items.is_empty()).then(|| format!("{name}: {}", items.join(", ")));
    let criteria =
        task.acceptance_criteria.iter().enumerate().map(|(at, text)| format!("  {}. {text}", at + 1));
    let minutes = task.estimated_minutes.map(|minutes| format!(", about {minutes} min")).unwrap_or_default();
    let lines = [
        Some(format!("{}: {}", task.id, task.description)),
        Some(format!("Module {}, {}, priority {}{minutes}", task.module, task.status, task.priority)),
        list("Depends on", &task.dependencies),
        task.kind.map(|kind| format!("Kind: {kind}")),
        task.verify.as_ref().map(|command| format!("Verify: {command}")),
        list("May change these tests", &task.changes_tests),
        (!task.acceptance_criteria.is_empty()).then(|| "Acceptance criteria:".into()),
    ];
    let notes = task.notes.as_ref().map(|notes| format!("Notes:\n{notes}"));
    lines.into_iter().flatten().chain(criteria).chain(notes).collect::<Vec<_>>().join("\n")
}
