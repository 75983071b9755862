//! `status`, `detect` and `progress`: the plan as a whole.

use serde_json::{Value, json};
use umpire_engine::Home;
use umpire_engine::model::{BoardColumn, PlanView, TaskState};
use umpire_engine::plan::{Ledger, view_of_files};
use umpire_plan::{Plan, PlanProblem, TakenBack, TaskCounts};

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
    // Scripts ask often, and the journal has nothing to add to a plan in which every task waits or is done.
    let view = (!context.json || overall.pending + overall.completed < overall.total)
        .then(|| standing(context))
        .flatten();
    let cards = view.iter().flat_map(|view| &view.cards);
    let stuck: Vec<_> = cards.filter(|card| card.column == BoardColumn::NeedsYou).collect();
    let taken_back = plan.taken_back()?;
    if !stuck.is_empty() {
        data["needsYou"] = json!(stuck);
    }
    if !taken_back.is_empty() {
        data["takenBack"] = json!(taken_back);
    }
    name_problems(context, &mut data, &graph.problems);
    context.report(&data, || {
        let next = view.as_ref().map(next_step::for_plan).unwrap_or_default();
        if state.is_none() && overall.total == 0 {
            return format!("No plan is under way. {next}");
        }
        let rows = modules.iter().map(|module| (module.module.as_str(), &module.counts));
        let rows: Vec<_> = [("All tasks", &overall)].into_iter().chain(rows).collect();
        let width = rows.iter().map(|(name, _)| name.chars().count()).max().unwrap_or(0);
        let bars: Vec<_> =
            rows.iter().map(|(name, counts)| format!("{name:width$}  {}", bar(counts))).collect();
        let task = task.map(|id| format!("\nCurrent task: {id}")).unwrap_or_default();
        let stuck =
            stuck.iter().filter(|card| card.state != TaskState::Broken).map(|card| next_step::for_task(card));
        let notes = stuck.chain(taken_back.iter().map(taken_back_line)).chain([next.into()]);
        format!(
            "Phase: {phase}{task}\n\n{}\n\n{}",
            bars.join("\n"),
            notes.collect::<Vec<_>>().join("\n\n").trim_end()
        )
    });
    Ok(())
}

/// Whether Umpire has ever opened this workspace's plan, so that its journal may know of it.
pub fn has_history(context: &Context) -> bool {
    Home::find().is_ok_and(|home| Ledger::exists(&home, &context.workspace))
}

fn standing(context: &Context) -> Option<PlanView> {
    let view = crate::block_on(async {
        Ok(match has_history(context) {
            true => open_umpire().await?.plan(&context.workspace).await?.view().await?,
            false => view_of_files(&Plan::open(&context.workspace))?,
        })
    });
    view.inspect_err(|_| {
        warn("Warning: the database cannot be read, so the tasks that need you are not shown.")
    })
    .ok()
}

fn taken_back_line(TakenBack { task, kept }: &TakenBack) -> String {
    let kept = kept.as_ref().map(|path| format!(" The edited text is in {path}.")).unwrap_or_default();
    format!("The loop took back a change to {task}.{kept}")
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
