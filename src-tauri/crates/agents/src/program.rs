//! Finds an agent's program and puts its command line together. A prompt is never part of that.

use std::ffi::{OsStr, OsString};
use std::path::PathBuf;
use std::process::Output;

use umpire_process::Spawn;

use crate::error::AgentError;
use crate::failure::{self, Identity};
use crate::process::AgentProcess;

/// An agent's program that was found, with the arguments and variables that it will start with.
#[derive(Clone)]
pub(crate) struct Program {
    pub path: PathBuf,
    agent: Identity,
    command: Spawn,
    args: Vec<OsString>,
}

impl Program {
    pub fn find(agent: &Identity, command: Spawn, args: &[&str]) -> Result<Self, AgentError> {
        let path = command.resolve().map_err(|error| failure::not_started(agent, error))?;
        Ok(Self { path, agent: agent.clone(), command, args: args.iter().map(Into::into).collect() })
    }

    pub fn arg(&mut self, arg: impl AsRef<OsStr>) {
        self.args.push(arg.as_ref().to_owned());
    }

    pub fn env(&mut self, variable: &str, value: impl AsRef<OsStr>) {
        self.command = self.command.clone().env(variable, value);
    }

    pub fn subcommand(&mut self, words: &[&str]) {
        self.args.splice(..0, words.iter().map(Into::into));
    }

    pub fn start(self, marker: &str) -> Result<AgentProcess, AgentError> {
        let child = self.command.args(self.args).marker(marker).start();
        let child = child.map_err(|error| failure::not_started(&self.agent, error))?;
        Ok(AgentProcess::new(self.agent, child))
    }

    /// Runs it to its end, with these arguments in place of its own.
    pub async fn output(&self, args: &[&str]) -> Result<Output, AgentError> {
        let output = self.command.clone().args(args).output(b"").await;
        output.map_err(|error| failure::not_started(&self.agent, error))
    }
}
