//! What the JavaScript runners share: the preload that starts each one's hook, and V8's counters.

mod package;
pub mod titles;

use std::{ffi::OsString, io};

pub use package::Package;

use super::Driver;
use crate::{
    NoReport, Project,
    hooks::{Script, Setup, scripts},
    input::{Pattern, pattern},
};

pub struct Node;

impl Driver for Node {
    fn find(&self, project: Project) -> Option<String> {
        let package = Package::of(project)?;
        package.script("test").filter(|script| !script.contains("no test specified"))?;
        // `bun test` is Bun's own runner, not the script.
        Some(format!("{} {}", package.manager, if package.manager == "bun" { "run test" } else { "test" }))
    }

    fn find_loose(&self, project: Project) -> Option<String> {
        let package = Package::of(project)?;
        let others = [("@playwright/test", "playwright test"), ("jasmine", "jasmine")];
        let used = others.into_iter().find_map(|(name, program)| package.running(name, program));
        used.or_else(|| (package.manager == "bun").then(|| "bun test".to_owned()))
    }

    fn scripts(&self) -> &'static [Script] {
        scripts!("node": "compiling.cjs", "counters.cjs", "lines.cjs", "loading.cjs", "origins.cjs", "pnpm.cjs", "preload.cjs", "serving.cjs", "suite.cjs")
    }

    fn hook(&self, setup: &mut Setup) -> io::Result<()> {
        let preload = setup.scripts.join("node").join("preload.cjs");
        let preload = preload.to_string_lossy().replace('\\', r"\\").replace('"', r#"\""#);
        let mut options = OsString::from(format!("--require \"{preload}\" "));
        options.extend(setup.variable("NODE_OPTIONS"));
        setup.set("NODE_OPTIONS", options);
        // See `pnpm.cjs`.
        setup.set("pnpm_config_bail", "false");
        // Umpire may itself run inside a test. These would make a runner take itself for a nested one.
        setup.unset("NODE_TEST_CONTEXT");
        setup.unset("JEST_WORKER_ID");
        Ok(())
    }

    fn why_unheard(&self, output: &str) -> Option<NoReport> {
        static SUMMARY: Pattern =
            pattern!(r"(?m)^Test Suites: |^ Test Files  |^[#ℹ] duration_ms |^  \d+ passing \(");
        SUMMARY.is_match(output).then(|| NoReport::without_hook("NODE_OPTIONS"))
    }
}
