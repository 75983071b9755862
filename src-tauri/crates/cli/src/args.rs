//! The command line's grammar. With `defer`, a start builds only the command that was asked for.

use std::path::PathBuf;

use crate::agents::AgentsCommand;
use crate::doctor::DoctorArgs;
use crate::judging::JudgingCommand;
use crate::plan::PlanCommand;
use crate::review::ReviewArgs;
use crate::rules::RulesCommand;
use crate::runs::RunCommand;

#[derive(clap::Parser)]
#[command(
    name = "umpire",
    version,
    about = "Starts coding agents, runs the tests itself, and commits only what passes.",
    after_help = "To begin:
  umpire practice                            watch a sample run, which needs no agent
  umpire agents                              see which agents are ready
  umpire doctor                              see whether a night's run will work here
  umpire run --task TEXT --verify CMD        have one fix something
  umpire pair --item TEXT                    have two build it test-first
  umpire race --task TEXT --agent A ...      let several try, and take the best
  umpire plan clarify IDEA --agent A         take a feature from an idea to tasks
  umpire review                              see what is proved, and what needs you"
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
#[command(defer = true)]
pub enum Command {
    #[command(flatten)]
    Run(Box<RunCommand>),
    /// Show what needs you in a run or a plan, then the evidence; and decide on it
    #[command(after_help = "Examples:
  umpire review
  umpire review k3f9 --markdown review.md
  umpire review approve cart.total:4be01 cart.docs
  umpire review send-back cart.tax:90a1c \"Round each line, as before\"
  umpire review merge")]
    Review(Box<ReviewArgs>),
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
    #[command(after_help = "Examples:\n  umpire agents\n  umpire agents add mine \"my-agent --acp\"")]
    Agents {
        #[command(subcommand)]
        command: Option<AgentsCommand>,
    },
    /// Say whether a night's run will work here, and what to fix if not
    Doctor(DoctorArgs),
    #[command(flatten)]
    Plan(PlanCommand),
    /// Print a script that completes these commands in a shell
    #[command(after_help = "Example:\n  eval \"$(umpire completions bash)\"   # as a line of ~/.bashrc")]
    Completions { shell: clap_complete::Shell },
}

#[cfg(test)]
mod tests {
    use clap::Parser;

    use super::Args;

    #[test]
    fn every_command_that_runs_tests_takes_both_names_of_the_flag() {
        for command in
            ["run --task x", "pair --item x", "race --task x --agent a", "loop", "check red", "audit HEAD^!"]
        {
            for flag in ["--test", "--verify"] {
                let line = format!("umpire {command} {flag} pytest");
                assert!(Args::try_parse_from(line.split(' ')).is_ok(), "{line}");
            }
        }
    }
}
