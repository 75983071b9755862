//! Maven, with Surefire and Failsafe. It loads a core extension, which `jvm` compiles and reads.

use std::io;

use super::{Driver, jvm};
use crate::{
    NoReport, Project,
    hooks::{Script, Setup, scripts},
    input::{Pattern, pattern},
};

pub struct Maven;

impl Driver for Maven {
    fn find(&self, project: Project) -> Option<String> {
        // A Gradle project may keep a pom.xml for other tools to read.
        let is_gradles = project.has("gradlew") && !project.has("mvnw");
        (project.has("pom.xml") && !is_gradles).then(|| format!("{} test", project.wrapper("mvnw", "mvn")))
    }

    fn scripts(&self) -> &'static [Script] {
        scripts!("maven":
            "Goals.java", "Leftovers.java", "Reactor.java", "Reflect.java", "Reports.java", "components.xml",
            "AbstractEventSpy.java", "MojoExecutionEvent.java", "MojoExecutionListener.java",
        )
    }

    fn hook(&self, setup: &mut Setup) -> io::Result<()> {
        static THEIRS: Pattern = pattern!(r"-Dmaven\.ext\.class\.path=(\S+)");
        let Some(mut path) = jvm::class_path(setup)? else { return Ok(()) };
        let given = setup.variable("MAVEN_OPTS").unwrap_or_default();
        let configured = Project(setup.workspace.root()).text(".mvn/jvm.config").unwrap_or_default();
        if let Some(theirs) = THEIRS.captures_iter(&format!("{configured} {}", given.display())).last() {
            path = format!("{path}{}{}", if cfg!(windows) { ';' } else { ':' }, &theirs[1]);
        }
        // A command or a .mavenrc often replaces the first, and old wrappers do not read the second.
        for variable in ["MAVEN_OPTS", "MAVEN_DEBUG_OPTS"] {
            setup.append(variable, &format!("-Dmaven.ext.class.path={path}"));
        }
        Ok(())
    }

    fn why_unheard(&self, output: &str) -> Option<NoReport> {
        static SIGN: Pattern = pattern!(r"(?m)^\[\w+\] (Tests run: |--- \S*surefire)");
        SIGN.is_match(output).then(|| jvm::unheard("MAVEN_OPTS"))
    }
}
