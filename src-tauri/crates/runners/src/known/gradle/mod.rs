//! Gradle. It gets an init script from a launcher, which `jvm` compiles.

pub mod rows;

use std::io;

use super::{Driver, jvm};
use crate::{
    NoReport, Project, freshness,
    hooks::{Script, Setup, scripts},
    input::{Pattern, pattern},
};

pub const MANIFESTS: [&str; 4] =
    ["build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"];

pub struct Gradle;

impl Driver for Gradle {
    fn find(&self, project: Project) -> Option<String> {
        project.has_any(&MANIFESTS).then(|| format!("{} test", project.wrapper("gradlew", "gradle")))
    }

    fn scripts(&self) -> &'static [Script] {
        scripts!("gradle": "Launch.java", "agent.gradle", "init.gradle")
    }

    fn hook(&self, setup: &mut Setup) -> io::Result<()> {
        let Some(path) = jvm::class_path(setup)? else { return Ok(()) };
        // Gradle reads a file again only if its size or time has changed.
        freshness::touch(setup, &MANIFESTS);
        let launcher = format!("-cp {path} umpire.Launch");
        setup.append("GRADLE_OPTS", &launcher);
        setup.set("UMPIRE_SUITE_GRADLE", launcher);
        Ok(())
    }

    fn why_unheard(&self, output: &str) -> Option<NoReport> {
        static SIGN: Pattern = pattern!(r"(?m)^> Task \S*:test\b");
        SIGN.is_match(output).then(|| jvm::unheard("GRADLE_OPTS"))
    }
}
