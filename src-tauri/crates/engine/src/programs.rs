//! Short calls of `git` and `gh` that are not about a run's working tree.

use std::path::Path;

use umpire_process::Spawn;

use crate::error::{Error, ErrorCode, Result};

/// Git sets these for its hooks, and they would win over `folder`.
const OTHER_REPOSITORY: [&str; 5] =
    ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY"];

/// What the program printed, trimmed. Any exit code but 0 is an error.
pub(crate) async fn printed(folder: &Path, program: &str, args: &[&str], input: &str) -> Result<String> {
    let spawn = Spawn::new(program).args(args).cwd(folder).env("GIT_TERMINAL_PROMPT", "0");
    let spawn = OTHER_REPOSITORY.iter().fold(spawn, Spawn::env_remove);
    let output = spawn.output(input.as_bytes()).await?;
    if output.status.success() {
        return Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned());
    }
    Err(failed(program, args, &String::from_utf8_lossy(&output.stderr)))
}

pub(crate) fn failed(program: &str, args: &[&str], why: &str) -> Error {
    Error::new(ErrorCode::General, format!("`{program} {}` failed: {}", args[0], why.trim()))
}
