//! Nx, and Lerna on top of it, which must neither replay a run nor store one.

use std::io;

use super::{Driver, node::Package};
use crate::{
    Project,
    hooks::{Script, Setup, scripts},
};

pub struct Nx;

impl Driver for Nx {
    fn find(&self, project: Project) -> Option<String> {
        let package = Package::of(project)?;
        let nx = package.running("nx", "nx run-many -t test").filter(|_| project.has("nx.json"));
        nx.or_else(|| package.running("lerna", "lerna run test").filter(|_| project.has("lerna.json")))
    }

    fn scripts(&self) -> &'static [Script] {
        scripts!("nx": "hook.cjs")
    }

    fn hook(&self, setup: &mut Setup) -> io::Result<()> {
        // These outweigh its flags and its settings.
        for name in ["NX_SKIP_NX_CACHE", "NX_SKIP_REMOTE_CACHE", "NX_NO_CLOUD"] {
            setup.set(name, "true");
        }
        // A daemon would outlive the run, with Umpire's variables.
        setup.set("NX_DAEMON", "false");
        Ok(())
    }
}
