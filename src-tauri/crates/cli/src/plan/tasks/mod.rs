//! `tasks`: its grammar, and a task's moves.

mod finding;
mod next;
mod writing;

use serde_json::{Value, json};
use umpire_plan::{Move, Plan};

use super::Done;
use crate::output::{Context, Failure};

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum TasksCommand {
    /// Create the task index or change its goal; tasks stay
    Init(writing::InitArgs),
    /// Add a task, from flags or from a Markdown file
    #[command(
        after_help = "Examples:\n  umpire tasks create cart.total --module cart --description \"Add up a cart\" \\\n    \
                            --criteria \"An empty cart costs 0\"\n  umpire tasks create --content-file total.md"
    )]
    Create(writing::CreateArgs),
    /// List tasks
    List(finding::ListArgs),
    /// Show the task to do next, without starting it
    Next,
    /// Show one task
    Get {
        id: String,
        /// Print a prompt with all that an agent needs to do the task
        #[arg(long)]
        prompt: bool,
    },
    /// Mark a ready task as in progress
    Start(Target),
    /// Mark a task in progress as completed
    Complete {
        #[command(flatten)]
        target: Target,
        /// How long it took, for the log
        #[arg(short, long)]
        duration: Option<String>,
    },
    /// Mark a task in progress as failed
    Fail {
        #[command(flatten)]
        target: Target,
        /// What stopped it
        #[arg(short, long, allow_hyphen_values = true)]
        reason: Option<String>,
    },
    /// Make a failed or abandoned task pending again
    Retry {
        #[command(flatten)]
        target: Target,
        /// Advice that the next try will read
        #[arg(long, allow_hyphen_values = true)]
        hint: Option<String>,
    },
    /// Change a task's fields, and keep the rest of its file
    Edit(writing::EditArgs),
    /// Take a task out of the plan; its files move under removed/
    Remove {
        id: String,
        /// Also when it is in progress or other tasks depend on it
        #[arg(long)]
        force: bool,
    },
    /// Undo a task's removal
    Restore { id: String },
}

#[derive(clap::Args)]
pub struct Target {
    id: String,
    /// Check the move, and change nothing
    #[arg(long)]
    dry_run: bool,
}

pub fn run(command: TasksCommand, plan: &Plan, context: &Context) -> Done {
    let make = |target: &Target, step: Move| make_move(target, step, plan, context);
    match command {
        TasksCommand::Init(args) => writing::init(args, plan, context),
        TasksCommand::Create(args) => writing::create(args, plan, context),
        TasksCommand::List(args) => finding::list(args, plan, context),
        TasksCommand::Next => next::next(plan, context),
        TasksCommand::Get { id, prompt } => finding::get(&id, prompt, plan, context),
        TasksCommand::Start(target) => make(&target, Move::Start),
        TasksCommand::Complete { target, duration } => {
            make(&target, Move::Complete { duration: given(&duration) })
        }
        TasksCommand::Fail { target, reason } => {
            let reason = given(&reason).ok_or_else(|| Failure::invalid_input("Say why with --reason."))?;
            make(&target, Move::Fail { reason })
        }
        TasksCommand::Retry { target, hint } => make(&target, Move::Retry { hint: given(&hint) }),
        TasksCommand::Edit(args) => writing::edit(args, plan, context),
        TasksCommand::Remove { id, force } => {
            let freed = plan.remove(&id, force)?;
            context.report(&json!({ "taskId": id, "removed": true, "dependants": freed }), || {
                format!("Removed {id}. `umpire tasks restore {id}` brings it back.")
            });
            Ok(())
        }
        TasksCommand::Restore { id } => {
            plan.restore(&id)?;
            context.report(&json!({ "taskId": id, "restored": true }), || format!("Restored {id}."));
            Ok(())
        }
    }
}

fn given(text: &Option<String>) -> Option<&str> {
    text.as_deref().filter(|text| !text.trim().is_empty())
}

fn make_move(Target { id, dry_run }: &Target, step: Move, plan: &Plan, context: &Context) -> Done {
    let with_remark = |mut data: Value| {
        match step {
            Move::Complete { duration: Some(duration) } => data["duration"] = duration.into(),
            Move::Fail { reason } => data["reason"] = reason.into(),
            Move::Retry { hint: Some(hint) } => data["hint"] = hint.into(),
            _ => {}
        }
        data
    };
    let to = step.target();
    if *dry_run {
        let from = plan.check_move(id, step)?.status;
        let update = with_remark(json!({ "taskId": id, "currentStatus": from, "newStatus": to }));
        context.report(&json!({ "dryRun": true, "wouldUpdate": update }), || {
            format!("{id} would go from {from} to {to}. Nothing was changed.")
        });
    } else {
        plan.make_move(id, step)?;
        context.report(&with_remark(json!({ "taskId": id, "status": to })), || format!("{id} is {to}."));
    }
    Ok(())
}
