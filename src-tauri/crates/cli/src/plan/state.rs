//! `state`: the plan's phase, and putting a plan away.

use serde_json::{Value, json};
use umpire_plan::{Archived, Plan, PlanError, PlanPhase, PlanState, StateUpdate};

use super::overview::has_history;
use super::{Done, parsed};
use crate::output::{Context, Exit, Failure, envelope, print_json, say};
use crate::runs::open_umpire;

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum StateCommand {
    /// Show the phase and the current task
    Get,
    /// Begin a plan, or change its phase or current task
    Set(Position),
    /// Change a plan that is under way
    Update {
        #[command(flatten)]
        position: Position,
        /// Replace what the state records about the requirements
        #[arg(long, value_name = "JSON")]
        prd: Option<String>,
        /// Add to the state's list of errors
        #[arg(long, value_name = "JSON")]
        add_error: Option<String>,
    },
    /// Delete the state, and keep the tasks
    Clear,
    /// Move a complete plan under archive/
    Archive {
        /// Also archive a plan that is not complete, or whose worktree is not merged
        #[arg(long)]
        force: bool,
    },
}

#[derive(clap::Args)]
pub struct Position {
    /// clarify, breakdown, implement, deliver or complete
    #[arg(short, long)]
    phase: Option<String>,
    /// The current task's id
    #[arg(short, long, value_name = "ID")]
    task: Option<String>,
}

impl Position {
    fn update(self) -> Result<StateUpdate, Failure> {
        Ok(StateUpdate {
            phase: parsed("--phase", self.phase.as_deref())?,
            current_task: self.task.filter(|id| !id.is_empty()),
            ..StateUpdate::default()
        })
    }
}

pub fn run(command: StateCommand, plan: &Plan, context: &Context) -> Done {
    match command {
        StateCommand::Get => match plan.state()? {
            Some(state) => {
                let mut data = json!(state);
                data["active"] = true.into();
                context.report(&data, || describe(&state));
            }
            None => context
                .report(&json!({ "phase": "none", "active": false }), || "No plan is under way.".into()),
        },
        StateCommand::Set(position) => {
            let state = plan.set_state(position.update()?).map_err(|error| match error {
                PlanError::NoState => Failure::invalid_input("A new plan needs --phase."),
                error => error.into(),
            })?;
            report_change(context, &state, json!({ "operation": "set" }));
        }
        StateCommand::Update { position, prd, add_error } => {
            let update = StateUpdate {
                prd: json_flag("--prd", prd)?,
                add_error: json_flag("--add-error", add_error)?,
                ..position.update()?
            };
            let fields = [
                update.phase.map(|_| "phase"),
                update.current_task.as_ref().map(|_| "currentTask"),
                update.prd.as_ref().map(|_| "prd"),
                update.add_error.as_ref().map(|_| "errors"),
            ];
            let fields: Vec<_> = fields.into_iter().flatten().collect();
            let state = plan.update_state(update)?;
            report_change(context, &state, json!({ "operation": "update", "updatedFields": fields }));
        }
        StateCommand::Clear => {
            let cleared = plan.clear_state()?;
            let text = if cleared { "The state is cleared. The tasks stay." } else { "There was no state." };
            context.report(&json!({ "cleared": cleared }), || text.into());
        }
        StateCommand::Archive { force } => archive(force, plan, context)?,
    }
    Ok(())
}

fn json_flag(flag: &str, text: Option<String>) -> Result<Option<Value>, Failure> {
    let wrong =
        |error| Failure::new(Exit::Parse, "INVALID_JSON", format!("{flag} is not valid JSON: {error}."));
    text.filter(|text| !text.is_empty()).map(|text| serde_json::from_str(&text).map_err(wrong)).transpose()
}

fn describe(state: &PlanState) -> String {
    let task = state.current_task.as_ref().map(|id| format!("\nCurrent task: {id}"));
    let errors = (!state.errors.is_empty()).then(|| format!("\nRecorded errors: {}", state.errors.len()));
    format!("Phase: {}{}{}", state.phase, task.unwrap_or_default(), errors.unwrap_or_default())
}

fn report_change(context: &Context, state: &PlanState, metadata: Value) {
    if !context.json {
        return say(&describe(state));
    }
    let mut envelope = envelope(state);
    envelope["metadata"] = metadata;
    print_json(&envelope);
}

fn archive(force: bool, plan: &Plan, context: &Context) -> Done {
    let unmerged = match unmerged_work(context) {
        // `--force` is also the way to put away a plan whose state is broken.
        Err(_) if force => Vec::new(),
        unmerged => unmerged?,
    };
    let mut data = json!({ "archived": false, "archivePath": null, "files": [] });
    let mut blocked = |why: String, phase: Option<PlanPhase>| {
        let reason = format!("{why} Use --force to archive it anyway.");
        data["blocked"] = true.into();
        data["blockedReason"] = reason.as_str().into();
        data["currentPhase"] = json!(phase);
        reason
    };
    let text = match (force || unmerged.is_empty()).then(|| plan.archive(force)).transpose()? {
        None => {
            let why = format!("{} `umpire worktree RUN merge` lands it.", unmerged.join(" "));
            blocked(why, plan.state()?.map(|state| state.phase))
        }
        Some(Archived::Unfinished(phase)) => {
            blocked(format!("The plan is in {phase}, not complete."), Some(phase))
        }
        Some(Archived::NothingToArchive) => "There is no plan to archive.".into(),
        Some(Archived::Moved { path, files }) => {
            data = json!({ "archived": true, "archivePath": path.to_string_lossy(), "files": files });
            [vec![format!("Archived to {}.", path.display())], unmerged.clone()].concat().join("\n")
        }
    };
    if !unmerged.is_empty() {
        data["unmerged"] = json!(unmerged);
    }
    context.report(&data, || text);
    Ok(())
}

fn unmerged_work(context: &Context) -> Result<Vec<String>, Failure> {
    if !has_history(context) {
        return Ok(Vec::new());
    }
    crate::block_on(async { Ok(open_umpire().await?.plan(&context.workspace).await?.unmerged_work().await?) })
}
