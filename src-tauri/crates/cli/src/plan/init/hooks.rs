//! Git's pre-commit hook, and Claude Code's stop hook.

use std::fmt;
use std::path::PathBuf;

use serde::Serialize;
use serde_json::{Value, json};
use umpire_plan::{PlanError, Result, stays_inside, text};
use umpire_process::Spawn;

use super::files::{self, Project};

const MARKER: &str = "# hermes-coding auto-generated pre-commit hook";
/// Umpire commits only a tree that it has just tested, and lets known failures through.
const UNLESS_JUDGED: &str =
    "[ -z \"${UMPIRE_RUN:-}\" ] || exit 0 # Umpire has run the tests on its own commits.";
const STOP_COMMAND: &str = "umpire check --hook";
const SETTINGS: &str = ".claude/settings.json";

#[derive(Serialize)]
pub struct Hook {
    installed: bool,
    /// Where it is, or why it was not installed.
    detail: String,
}

impl Hook {
    pub fn skipped(why: impl Into<String>) -> Self {
        Self { installed: false, detail: why.into() }
    }
}

impl fmt::Display for Hook {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} {}.", if self.installed { "installed in" } else { "not installed:" }, self.detail)
    }
}

pub fn pre_commit(project: Project) -> Result<Hook> {
    let git = |args: &[&str]| {
        let output = Spawn::new("git").args(args).cwd(project.0).output_blocking().ok()?;
        output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim_end().to_owned())
    };
    let Some(folder) = git(&["rev-parse", "--git-path", "hooks"]).map(PathBuf::from) else {
        return Ok(Hook::skipped("this is not a git repository"));
    };
    let Some(command) = umpire_runners::test_command(project.0) else {
        return Ok(Hook::skipped("no test command was found"));
    };
    let scope = git(&["config", "--show-scope", "core.hooksPath"]).unwrap_or_default();
    if folder.is_absolute() && (scope.starts_with("global") || scope.starts_with("system")) {
        return Ok(Hook::skipped(format!("all your repositories share the hooks in {}", folder.display())));
    }
    let path = project.0.join(&folder).join("pre-commit");
    // A folder in the working tree may be a link that came with a clone.
    if !scope.is_empty() && folder.is_relative() && !folder.starts_with("..") {
        stays_inside(project.0, &path)?;
    }
    if let Ok(found) = path.symlink_metadata() {
        let old = found.is_file().then(|| std::fs::read_to_string(&path).ok()).flatten().unwrap_or_default();
        if old.contains(UNLESS_JUDGED) {
            return Ok(Hook { installed: true, detail: path.display().to_string() });
        }
        // Only a hook that is just as hermes-coding 0.3.1 wrote it: comments, `set -e`, `echo` and one command.
        let is_plain = |line: &&str| {
            line.is_empty() || ["#", "set -e", "echo "].iter().any(|start| line.starts_with(start))
        };
        if !old.contains(MARKER) || old.lines().map(str::trim).filter(|line| !is_plain(line)).count() != 1 {
            return Ok(Hook::skipped(format!("{} exists, and is left as it is", path.display())));
        }
        files::replace(&path, &old.replacen(MARKER, &format!("{MARKER}\n{UNLESS_JUDGED}"), 1), true)?;
        return Ok(Hook { installed: true, detail: path.display().to_string() });
    }
    let enter = match git(&["rev-parse", "--show-prefix"]).unwrap_or_default().as_str() {
        "" => String::new(),
        prefix => format!("cd './{}'\n", prefix.replace('\'', r"'\''")),
    };
    files::replace(
        &path,
        &format!("#!/bin/sh\n{MARKER}\n{UNLESS_JUDGED}\nset -e\n{enter}CI=true {command}\n"),
        true,
    )?;
    Ok(Hook { installed: true, detail: path.display().to_string() })
}

pub fn stop(project: Project) -> Result<Hook> {
    let old = project.read(SETTINGS)?.unwrap_or_else(|| "{}\n".into());
    let mut settings: Value = text::parse_json(&project.0.join(SETTINGS), &old)?;
    let hooks = settings.as_object_mut().map(|settings| settings.entry("hooks").or_insert(json!({})));
    let stops = hooks.and_then(Value::as_object_mut).map(|hooks| hooks.entry("Stop").or_insert(json!([])));
    let stops = stops.and_then(Value::as_array_mut);
    let stops =
        stops.ok_or_else(|| PlanError::Input(format!("In {SETTINGS}, hooks.Stop must be a list.")))?;
    if !old.contains(STOP_COMMAND) {
        stops.push(json!({ "hooks": [{ "type": "command", "command": STOP_COMMAND, "timeout": 1800 }] }));
        project.write(SETTINGS, &text::json_like(&old, &settings))?;
    }
    Ok(Hook { installed: true, detail: SETTINGS.into() })
}
