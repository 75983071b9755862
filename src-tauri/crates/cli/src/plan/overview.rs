//! `status`, `detect` and `progress`: the plan as a whole.

use serde_json::{Value, json};
use umpire_engine::Home;
use umpire_engine::model::ParkedTask;
use umpire_engine::plan::Ledger;
use umpire_plan::{Plan, PlanProblem, TaskCounts};

use super::{Done, next_step};
use crate::output::{Context, Failure, warn};
use crate::runs::open_umpire;

const BAR_WIDTH: usize = 24;
const PROBLEMS_SHOWN: usize = 20;

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum ProgressCommand {
    /// Add a note to a task or to the project; later prompts include it
    Append {
        #[arg(allow_hyphen_values = true)]
        text: String,
        /// The task that the note is about
        #[arg(long, value_name = "ID")]
        task: Option<String>,
        /// The note is about the whole project
        #[arg(long)]
        project: bool,
    },
}

pub fn status(plan: &Plan, context: &Context) -> Done {
    let (state, graph) = (plan.state()?, plan.tasks()?);
    let (state, overall, modules) = (state.as_ref(), graph.counts(), graph.by_module());
    let phase = state.map_or("none", |state| state.phase.as_str());
    let task = state.and_then(|state| state.current_task.as_deref());
    let mut data = json!({
        "overall": overall,
        "byModule": modules,
        "currentPhase": phase,
        "currentTask": task,
        "startedAt": state.and_then(|state| state.started_at.as_ref()),
        "updatedAt": state.and_then(|state| state.updated_at.as_ref()),
        "hasActiveTasks": overall.total > 0,
    });
    let parked = if overall.in_progress > 0 { parked_tasks(context) } else { Vec::new() };
    if !parked.is_empty() {
        data["parked"] = json!(parked);
    }
    name_problems(context, &mut data, &graph.problems);
    context.report(&data, || {
        if state.is_none() && overall.total == 0 {
            return format!("No plan is under way. {}", next_step::BEGIN);
        }
        let rows = modules.iter().map(|module| (module.module.as_str(), &module.counts));
        let rows: Vec<_> = [("All tasks", &overall)].into_iter().chain(rows).collect();
        let width = rows.iter().map(|(name, _)| name.chars().count()).max().unwrap_or(0);
        let bars: Vec<_> =
            rows.iter().map(|(name, counts)| format!("{name:width$}  {}", bar(counts))).collect();
        let task = task.map(|id| format!("\nCurrent task: {id}")).unwrap_or_default();
        let next = state.map(|state| format!("\n\n{}", next_step::in_phase(state.phase))).unwrap_or_default();
        let parked: String = parked.iter().map(parked_lines).collect();
        format!("Phase: {phase}{task}\n\n{}{parked}{next}", bars.join("\n"))
    });
    Ok(())
}

/// Only the journal knows them. A plan that Umpire has never opened has none, and no journal is made for it.
fn parked_tasks(context: &Context) -> Vec<ParkedTask> {
    if !Home::find().is_ok_and(|home| Ledger::exists(&home, &context.workspace)) {
        return Vec::new();
    }
    let read = async { open_umpire().await?.plan(&context.workspace).await?.parked().await };
    let parked = crate::block_on(async { Ok(read.await?) });
    parked
        .inspect_err(|_| warn("Warning: the journal cannot be read, so parked tasks are not shown."))
        .unwrap_or_default()
}

fn parked_lines(ParkedTask { task, run, reason }: &ParkedTask) -> String {
    let way =
        run.as_ref().map(|run| format!("\n`umpire resume {run}` goes on with its work.")).unwrap_or_default();
    format!("\n\n{task} is parked. {reason}{way}")
}

fn bar(counts: &TaskCounts) -> String {
    let filled = (BAR_WIDTH * counts.completed as usize).checked_div(counts.total as usize).unwrap_or(0);
    let others = [(counts.in_progress, "in progress"), (counts.failed, "failed")];
    let others =
        others.iter().filter(|(count, _)| *count > 0).map(|(count, word)| format!(", {count} {word}"));
    format!(
        "{}{} {:>3}%  {} of {}{}",
        "█".repeat(filled),
        "░".repeat(BAR_WIDTH - filled),
        counts.completion_percentage,
        counts.completed,
        counts.total,
        others.collect::<String>()
    )
}

/// Adds `problems` to the data, or warns of them when the output is text.
pub fn name_problems(context: &Context, data: &mut Value, problems: &[PlanProblem]) {
    if !problems.is_empty() && context.json {
        data["problems"] = json!(problems);
        return;
    }
    problems.iter().take(PROBLEMS_SHOWN).for_each(|problem| warn(&format!("Warning: {}", problem.message)));
    if problems.len() > PROBLEMS_SHOWN {
        warn(&format!("There are {} more problems; --json lists them.", problems.len() - PROBLEMS_SHOWN));
    }
}

pub fn detect(save: bool, plan: &Plan, context: &Context) -> Done {
    let config = umpire_plan::detect(&context.workspace)?;
    if save {
        plan.update_metadata(|metadata| drop(metadata.insert("languageConfig".into(), json!(config))))?;
    }
    let checks = umpire_plan::project_checks(&context.workspace);
    context.report(&json!({ "languageConfig": config, "saved": save, "checks": checks }), || {
        let own: Vec<_> = checks.iter().map(|check| check.command.clone()).collect();
        let list =
            |commands: &[String]| commands.iter().map(|command| format!("\n  {command}")).collect::<String>();
        let lines = [
            Some(format!("Language: {}", config.language)),
            config.framework.as_ref().map(|name| format!("Framework: {name}")),
            config.test_framework.as_ref().map(|name| format!("Tests: {name}")),
            config.build_tool.as_ref().map(|name| format!("Build tool: {name}")),
            (!config.verify_commands.is_empty())
                .then(|| format!("Verify commands:{}", list(&config.verify_commands))),
            (own != config.verify_commands && !own.is_empty())
                .then(|| format!("Umpire itself runs:{}", list(&own))),
            save.then(|| "Saved in the task index.".into()),
        ];
        lines.into_iter().flatten().collect::<Vec<_>>().join("\n")
    });
    Ok(())
}

pub fn progress(command: ProgressCommand, plan: &Plan, context: &Context) -> Done {
    let ProgressCommand::Append { text, task, project } = command;
    let text = umpire_process::Secrets::from_env().watching(&context.workspace).mask(&text);
    let data = match (task, project) {
        (Some(id), false) => {
            let task = plan.add_task_note(&id, &text)?;
            json!({ "target": "task", "taskId": task.id, "module": task.module, "appended": true })
        }
        (None, true) => {
            plan.add_project_note(&text)?;
            json!({ "target": "project", "appended": true })
        }
        _ => return Err(Failure::invalid_input("Give either --task ID or --project.")),
    };
    context.report(&data, || "Noted.".into());
    Ok(())
}
