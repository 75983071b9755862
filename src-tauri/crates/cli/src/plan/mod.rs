//! The commands that `hermes-coding` has.

mod errors;
mod init;
mod looping;
mod next_step;
mod overview;
mod phases;
mod state;
mod tasks;
mod update;

use std::io::{IsTerminal, Write};

use umpire_engine::Home;
use umpire_engine::plan::Ledger;
use umpire_plan::Plan;

pub use looping::{confirm_commands, named_agent};

use crate::output::{CommandResult, Context, Exit, Failure};

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum PlanCommand {
    /// Set a project up: its agent, skills and pre-commit hook
    #[command(after_help = "Example:\n  umpire init --tool claude")]
    Init(init::InitArgs),
    /// Read or change the plan's phase
    #[command(subcommand)]
    #[command(after_help = "Examples:\n  umpire state get --json\n  umpire state set --phase implement")]
    State(state::StateCommand),
    /// Create, find and move the plan's tasks
    #[command(subcommand)]
    #[command(after_help = "Examples:\n  umpire tasks next\n  umpire tasks list --status failed")]
    Tasks(Box<tasks::TasksCommand>),
    /// Show the plan's progress, overall and by module
    Status,
    /// Find the project's language and the commands that check it
    Detect {
        /// Store the result in the task index
        #[arg(long)]
        save: bool,
    },
    /// Record what was learned
    #[command(subcommand)]
    Progress(overview::ProgressCommand),
    /// Do the plan's tasks, each in a fresh conversation, and commit those that pass
    Loop(Box<looping::LoopArgs>),
    /// Clarify an idea, break it into tasks, and deliver them
    #[command(subcommand)]
    #[command(after_help = "Example:\n  umpire plan clarify \"Refunds for paid invoices\" --agent claude")]
    Plan(phases::PhaseCommand),
    /// Replace the programs with a newer release
    Update(update::UpdateArgs),
}

pub fn run(command: PlanCommand, context: &Context) -> CommandResult {
    if !context.workspace.is_dir() {
        let message = format!("The project {} is not a folder that exists.", context.workspace.display());
        return Err(Failure::new(Exit::NotFound, "NOT_FOUND", message));
    }
    let mut plan = Plan::open(&context.workspace);
    // Only a running loop cares who changed a task.
    if plan.loop_notice().exists()
        && let Some(ledger) = users_ledger(context)?
    {
        plan = ledger.vouch_for(plan);
    }
    let plan = &plan;
    match command {
        PlanCommand::Init(args) => init::run(args, plan, context),
        PlanCommand::State(command) => state::run(command, plan, context),
        PlanCommand::Tasks(command) => tasks::run(*command, plan, context),
        PlanCommand::Status => overview::status(plan, context),
        PlanCommand::Detect { save } => overview::detect(save, plan, context),
        PlanCommand::Progress(command) => overview::progress(command, plan, context),
        PlanCommand::Loop(args) => return crate::block_on(looping::run(*args, plan, context)),
        PlanCommand::Plan(command) => return crate::block_on(phases::run(command, plan, context)),
        PlanCommand::Update(args) => update::run(args, context),
    }?;
    Ok(Exit::Success)
}

/// `None` for a process of a run, whose word is not the user's.
fn users_ledger(context: &Context) -> Result<Option<Ledger>, Failure> {
    let home = Home::find()?;
    let is_player = umpire_process::enclosing_run().is_some_and(|run| home.has_run(&run));
    Ok((!is_player).then(|| Ledger::open(&home, &context.workspace)).transpose()?)
}

/// A command that can only succeed or fail.
type Done = Result<(), Failure>;

/// Parsed here and not by clap, so that a wrong value is reported in the envelope.
fn parsed<T: std::str::FromStr<Err = String>>(flag: &str, text: Option<&str>) -> Result<Option<T>, Failure> {
    let parse = |text: &str| text.parse().map_err(|why| Failure::invalid_input(format!("{flag} {why}.")));
    text.filter(|text| !text.is_empty()).map(parse).transpose()
}

fn number<T: std::str::FromStr>(flag: &str, text: Option<&str>) -> Result<Option<T>, Failure> {
    let wrong = |text| Failure::invalid_input(format!("{flag} must be a whole number, not \"{text}\"."));
    text.map(|text| text.trim().parse().map_err(|_| wrong(text))).transpose()
}

/// The user's answer, or `None` when there is no terminal to ask in.
fn ask(question: &str) -> Option<String> {
    if !std::io::stdin().is_terminal() {
        return None;
    }
    write!(std::io::stderr(), "{} ", crate::output::printable(question)).ok()?;
    std::io::stdin().lines().next()?.ok().map(|line| line.trim().to_lowercase())
}

fn confirm(question: &str) -> Option<bool> {
    ask(&format!("{question} [y/N]")).map(|answer| matches!(answer.as_str(), "y" | "yes"))
}
