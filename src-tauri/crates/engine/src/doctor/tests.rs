//! Is there a test command, and what does it say in the user's folder?

use umpire_referee::{SuiteState, TestedTree};

use super::{Depth, Visit};
use crate::error::{ErrorCode, Result};
use crate::model::{Cure, Diagnosis};
use crate::text::{count, listed};

const NAME_ONE: &str = "Name one with --test, or as `test` in umpire.toml.";
const OUTPUT_BYTES: usize = 600;

pub(super) async fn check(visit: &Visit) -> Result<Vec<Diagnosis>> {
    let Some(command) = &visit.test_command else {
        let message = "There is no test command, so only a task's own `verify` can prove any work.";
        return Ok(vec![
            Diagnosis::warning(message, NAME_ONE).cured_by(change("test", "Name a test command")),
        ]);
    };
    if visit.depth == Depth::BeforeRun {
        return Ok(Vec::new());
    }
    Ok(vec![match visit.baseline().await {
        Ok(baseline) => diagnose(command, baseline),
        Err(error) if error.code == ErrorCode::NotFound => {
            Diagnosis::from(error.next("Install what is missing, or name another command with --test."))
                .cured_by(change("test", "Name another command"))
        }
        Err(error) => return Err(error),
    }])
}

fn change(field: &str, advice: &str) -> Cure {
    Cure::ChangeField { field: field.into(), advice: advice.into() }
}

fn diagnose(command: &str, TestedTree { facts, excerpt }: &TestedTree) -> Diagnosis {
    let output = umpire_process::excerpt(excerpt.trim(), OUTPUT_BYTES);
    let failing = facts.failing();
    match facts.state() {
        SuiteState::Passing => {
            Diagnosis::fine(format!("`{command}` passes, with {}.", count(facts.passing().len(), "test")))
        }
        SuiteState::NoReport { passed: true } => Diagnosis::fine(format!("`{command}` passes.")),
        SuiteState::NoTests => Diagnosis::warning(
            format!("`{command}` finds no tests."),
            "If the project has some, name their command with --test.",
        )
        .cured_by(change("test", "Name another command")),
        SuiteState::Failing if !failing.is_empty() => Diagnosis::warning(
            format!("`{command}` has {}: {}.", count(failing.len(), "failing test"), listed(failing.iter())),
            "A repair can fix that. Ping-pong or a loop needs it fixed, or accepted as known (--accept-known).",
        ),
        SuiteState::Failing | SuiteState::NoReport { passed: false } => Diagnosis::warning(
            format!("`{command}` fails, and names no failing test.\n{output}").trim_end(),
            "A repair can start from that. Ping-pong or a loop needs it fixed first.",
        ),
        SuiteState::DoesNotLoad => Diagnosis::problem(
            ErrorCode::InvalidState,
            format!("`{command}` cannot load the tests.\n{output}"),
            "Install the project's dependencies, or fix what the output names.",
        ),
        SuiteState::TimedOut => Diagnosis::problem(
            ErrorCode::InvalidState,
            format!("`{command}` timed out."),
            "Turn its watch mode off, or raise --test-timeout.",
        )
        .cured_by(change("timeout", "Allow more time, unless it is in watch mode")),
    }
}
