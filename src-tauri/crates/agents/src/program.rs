//! Finds an agent's program and puts its command line together. A prompt is never part of that.

use std::ffi::OsStr;
use std::path::PathBuf;

use umpire_process::{Spawn, SpawnError};

use crate::process::AgentProcess;
use crate::profile::Profile;
use crate::{AgentError, AgentSpec, Launch};

#[derive(Clone)]
pub(crate) struct Program {
    /// Without the profile's arguments.
    pub bare: Spawn,
    pub path: PathBuf,
    args: Vec<std::ffi::OsString>,
}

impl Program {
    pub fn find(launch: &Launch) -> Result<Self, AgentError> {
        let profile = Profile::of(&launch.spec);
        let bare = match (&launch.spec, &launch.program) {
            (AgentSpec::Known(_), Some(program)) => Ok(Spawn::new(program)),
            (AgentSpec::Known(_), None) => Ok(Spawn::new(profile.program)),
            (AgentSpec::Acp(line), _) => Spawn::words(line),
            (AgentSpec::Cmd(line), _) => Ok(Spawn::shell_as_typed(line)),
        };
        let place = |spawn: Spawn| {
            spawn.cwd(&launch.workspace).envs(profile.env.iter().copied()).envs(launch.env.iter().cloned())
        };
        let explain = |error| explain(&launch.spec, error);
        let bare = place(bare.map_err(explain)?);
        if let AgentSpec::Cmd(line) = &launch.spec
            && starts_with_a_program(line)
            && let Ok(words) = Spawn::words(line)
        {
            place(words).resolve().map_err(explain)?;
        }
        let path = bare.resolve().map_err(explain)?;
        Ok(Self { bare, path, args: profile.args.iter().map(Into::into).collect() })
    }

    pub fn push(&mut self, arg: impl AsRef<OsStr>) {
        self.args.push(arg.as_ref().to_owned());
    }

    pub fn set(&mut self, variable: &str, value: impl AsRef<OsStr>) {
        self.bare = self.bare.clone().env(variable, value);
    }

    pub fn subcommand(&mut self, words: &[&str]) {
        self.args.splice(..0, words.iter().map(Into::into));
    }

    pub fn start(self, launch: &Launch) -> Result<AgentProcess, AgentError> {
        let child = self.bare.args(self.args).marker(&launch.marker).start();
        Ok(AgentProcess::new(launch.spec.clone(), child.map_err(|error| explain(&launch.spec, error))?))
    }
}

/// Whether a shell line can be checked before it runs. The shell's exit code covers all other lines.
fn starts_with_a_program(line: &str) -> bool {
    const BUILT_IN: [&str; 12] =
        [".", ":", "cd", "command", "eval", "exec", "exit", "export", "read", "set", "source", "trap"];
    let plain = !line.contains(['$', '`', '~', '*', '?', '(', '{', ';', '&', '|', '<', '>', '!', '\n']);
    let first = line.split_whitespace().next().unwrap_or_default();
    cfg!(unix) && plain && !first.contains('=') && !BUILT_IN.contains(&first)
}

pub(crate) fn not_installed(spec: &AgentSpec, detail: String) -> AgentError {
    let fix = match Profile::of(spec).install {
        "" => "Install it, or give its full path.".to_owned(),
        page if page.starts_with("https:") => format!("Get it from {page} and put its folder on the PATH."),
        command => format!("Install it with `{command}`."),
    };
    AgentError::NotInstalled { agent: spec.label(), detail, fix }
}

pub(crate) fn explain(spec: &AgentSpec, error: SpawnError) -> AgentError {
    match error {
        SpawnError::NotFound { program, searched } => {
            not_installed(spec, format!("there is no `{program}` (searched: {searched})"))
        }
        SpawnError::UnclosedQuote { .. } => {
            AgentError::InvalidSpec { given: spec.to_string(), why: "a quote is never closed".to_owned() }
        }
        SpawnError::Start { source, .. } => {
            AgentError::CannotStart { agent: spec.label(), detail: source.to_string() }
        }
        other => {
            let detail = other.to_string().trim_end_matches('.').to_owned();
            AgentError::CannotStart { agent: spec.label(), detail }
        }
    }
}
