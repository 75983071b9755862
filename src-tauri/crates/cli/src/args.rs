//! The command line's grammar.

use std::path::PathBuf;

use crate::agents::AgentsCommand;
use crate::judging::JudgingCommand;
use crate::plan::PlanCommand;
use crate::rules::RulesCommand;
use crate::runs::RunCommand;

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
    Run(Box<RunCommand>),
    #[command(flatten)]
    Judging(JudgingCommand),
    /// List, save and try out the project's approval rules
    #[command(
        after_help = "Examples:\n  umpire rules allow \"npm test *\"\n  umpire rules allow --edit \"src/**\"\n  \
                            umpire rules explain \"npm test && git push\""
    )]
    Rules {
        #[command(subcommand)]
        command: Option<RulesCommand>,
    },
    /// Show which agents are installed, logged in and ready
    Agents {
        #[command(subcommand)]
        command: Option<AgentsCommand>,
    },
    #[command(flatten)]
    Plan(PlanCommand),
    /// Print a script that completes these commands in a shell
    #[command(
        after_help = "Example:\n  umpire completions bash > ~/.local/share/bash-completion/completions/umpire"
    )]
    Completions { shell: clap_complete::Shell },
}
