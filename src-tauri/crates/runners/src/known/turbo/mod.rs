//! Turborepo, which must neither replay a run nor store one.

use std::io;

use super::{Driver, node::Package};
use crate::{
    Project,
    hooks::{Script, Setup, scripts},
};

pub struct Turbo;

impl Driver for Turbo {
    fn find(&self, project: Project) -> Option<String> {
        let has_task = ["turbo.json", "turbo.jsonc"].iter().any(|file| project.mentions(file, "\"test\""));
        Package::of(project).filter(|_| has_task)?.running("turbo", "turbo run test")
    }

    fn scripts(&self) -> &'static [Script] {
        scripts!("turbo": "hook.cjs")
    }

    fn hook(&self, setup: &mut Setup) -> io::Result<()> {
        // For a turbo that starts without Node, and so without its hook.
        setup.set("TURBO_CACHE", "local:,remote:");
        for clashing in ["TURBO_FORCE", "TURBO_REMOTE_ONLY", "TURBO_REMOTE_CACHE_READ_ONLY"] {
            setup.unset(clashing);
        }
        Ok(())
    }
}
