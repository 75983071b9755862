//! The command line's grammar.

use std::path::PathBuf;

use crate::plan::PlanCommand;

#[derive(clap::Parser)]
#[command(
    name = "umpire",
    version,
    about = "Starts coding agents, runs the tests itself, and commits only what passes."
)]
pub struct Args {
    /// The project's folder [default: the current folder]
    #[arg(long, global = true, value_name = "DIR", env = "HERMES_CODING_WORKSPACE", hide_env = true)]
    pub workspace: Option<PathBuf>,
    /// Print the result as JSON
    #[arg(long, global = true)]
    pub json: bool,
    #[command(subcommand)]
    pub command: Command,
}

#[derive(clap::Subcommand)]
pub enum Command {
    #[command(flatten)]
    Plan(PlanCommand),
}
