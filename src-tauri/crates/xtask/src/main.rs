//! `cargo xtask`: sets up, starts, tests and packages Umpire.

mod checks;
mod cross;
mod door;
mod latest;
mod lint;
mod package;
mod project;
mod shell;
mod system;
mod tasks;
mod tools;

use std::{env, process::ExitCode};

use anyhow::{Result, bail};

const USAGE: &str = "\
Usage: cargo xtask TASK

  start [ARGS]   Open the app, or play the practice run where there is no display
  test [PART]    Run all tests, or one part: `rust`, `all-agents`, or a folder under tests/
  test latest [runners|agents] [--python 3.13] [--node 22]
                 Test the runners and the agents at their newest versions
  lint           Check formatting, lints, types, the crate boundary and the one door
  bench [NAME]   Build in release and run all benchmarks, or one
  cross          Run clippy for Windows and macOS, and check the GitHub workflows; `windows` leaves out macOS
  wine           Build the commands for Windows and test them under Wine
  package        Build this system's packages into target/dist; `--debug` is quicker
  manifest DIR   Write the manifest for `umpire update` from the programs in DIR

Each task first installs what it needs, and says what that is.";

fn main() -> ExitCode {
    let args: Vec<String> = env::args().skip(1).collect();
    match run(&args.iter().map(String::as_str).collect::<Vec<_>>()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn run(args: &[&str]) -> Result<()> {
    match args {
        ["start", args @ ..] => tasks::start(args),
        ["test"] => tasks::test(None),
        ["test", "all-agents"] => tasks::test_all_agents(),
        ["test", "latest", args @ ..] => latest::test(args),
        ["test", part] => tasks::test(Some(part)),
        ["lint"] => lint::lint(),
        ["bench"] => tasks::bench(None),
        ["bench", name] => tasks::bench(Some(name)),
        ["cross"] => cross::lint(&[cross::WINDOWS, cross::MACOS]),
        ["cross", "windows"] => cross::lint(&[cross::WINDOWS]),
        ["wine"] => cross::wine(),
        ["package"] => package::package(false),
        ["package", "--debug"] => package::package(true),
        ["manifest", folder] => package::manifest(folder.as_ref()),
        [] | ["help" | "--help" | "-h"] => {
            println!("{USAGE}");
            Ok(())
        }
        _ => bail!("`{}` is not a task.\n\n{USAGE}", args.join(" ")),
    }
}
