//! The umpire and hermes-coding commands.

mod agents;
mod args;
mod doctor;
mod judging;
pub mod output;
mod plan;
#[cfg(test)]
mod reference;
mod review;
mod rules;
mod runs;
mod swallowed_quotes;

use std::process::ExitCode;

use clap::{CommandFactory, Parser};

use args::{Args, Command};
use output::{CommandResult, Context, Exit, Failure};

pub fn main() -> ExitCode {
    umpire_engine::serve_if_asked();
    let (words, repairs) = swallowed_quotes::repair(std::env::args_os().collect());
    repairs.iter().for_each(|repair| output::warn(repair));
    let args = Args::parse_from(words);
    let json = args.json;
    let exit = dispatch(args).unwrap_or_else(|failure| {
        failure.print(json);
        failure.exit
    });
    ExitCode::from(exit as u8)
}

fn dispatch(args: Args) -> CommandResult {
    let workspace = std::path::absolute(args.workspace.unwrap_or_else(|| ".".into()))
        .map_err(|error| Failure::new(Exit::NotFound, "NOT_FOUND", format!("No project folder: {error}.")))?;
    let context = Context { workspace, json: args.json };
    match args.command {
        Command::Run(command) => block_on(runs::run(*command, &context)),
        Command::Judging(command) => judging::run(command, &context),
        Command::Review(args) => block_on(review::run(*args, &context)),
        Command::Rules { command } => block_on(rules::run(command, &context)),
        Command::Agents { command } => block_on(agents::run(command, &context)),
        Command::Doctor(args) => block_on(doctor::run(args, &context)),
        Command::Plan(command) => plan::run(command, &context),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Args::command(), "umpire", &mut script);
            output::say(String::from_utf8_lossy(&script).trim_end());
            Ok(Exit::Success)
        }
    }
}

/// Only commands that start agents or tests pay for a runtime.
pub fn block_on<T>(work: impl Future<Output = Result<T, Failure>>) -> Result<T, Failure> {
    let runtime = tokio::runtime::Runtime::new()
        .map_err(|error| Failure::new(Exit::General, "GENERAL_ERROR", error.to_string()))?;
    let result = runtime.block_on(work);
    // A read of the terminal that nobody answered would hold up an orderly shutdown.
    runtime.shutdown_background();
    result
}
