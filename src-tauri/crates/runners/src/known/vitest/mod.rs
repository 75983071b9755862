//! Vitest, which gets a listener, and stays up as in watch mode.

use super::{Driver, node::Package};
use crate::{
    Project, Runner,
    hooks::{Script, scripts},
};

pub struct Vitest;

impl Driver for Vitest {
    fn find(&self, project: Project) -> Option<String> {
        Package::of(project)?.running("vitest", "vitest run")
    }

    fn scripts(&self) -> &'static [Script] {
        scripts!("vitest": "hook.cjs", "reporter.cjs", "server.cjs", "workers.cjs")
    }

    fn stays_up(&self, runner: Runner) -> bool {
        runner == Runner::Vitest
    }
}
