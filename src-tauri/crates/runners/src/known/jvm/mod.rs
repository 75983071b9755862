//! What Maven and Gradle share: Umpire's classes, the choice of tests, and the lines that ran.

pub mod build;
pub mod lines;

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use tempfile::TempDir;
use umpire_process::Spawn;

use super::{Driver, gradle, junit::xml::Naming};
use crate::{
    NoReport, TestOutcome, classes,
    coverage::Tally,
    harvest::Leavings,
    hooks::{Script, Setup, scripts},
    input::{self, Pattern, has_extension, pattern},
    report::NAME_A_REPORT,
    results::Findings,
    selection::write_list,
};

const CLASSES: &str = "jvm/classes";
/// In the run's folder. It is there only if the hooks are set.
const ASKED: &str = "jvm";

pub struct Jvm;

impl Driver for Jvm {
    fn scripts(&self) -> &'static [Script] {
        scripts!("jvm": "Agent.java", "Build.java", "Probes.java")
    }

    fn hook(&self, setup: &mut Setup) -> io::Result<()> {
        if !may_start_a_build(setup) || !compile(setup)? {
            return Ok(());
        }
        let asked = setup.folder.join(ASKED);
        fs::create_dir(&asked)?;
        setup.set("UMPIRE_SUITE_JVM", setup.scripts);
        // A report that the project names has these lines already.
        if setup.request.coverage && setup.request.reports.coverage.is_empty() {
            let sources = lines::watched(setup.workspace, setup.request.watched.as_deref());
            write_list(&asked, "watched", sources.iter().map(String::as_str))?;
        }
        Ok(())
    }

    fn narrow(&self, setup: &mut Setup) -> io::Result<()> {
        static CLASS: Pattern = pattern!(r"^[\w$.]+$");
        static METHOD: Pattern = pattern!(r"^[\w$]+$");
        if !setup.folder.join(ASKED).is_dir() {
            return Ok(());
        }
        let ids = setup.request.only.iter().filter_map(|id| id.0.split_once("::"));
        // Other runners' ids start with a path.
        let tests = ids.filter(|(scope, _)| setup.workspace.relative(scope).is_none());
        let named = |(class, method): (&str, &str)| match METHOD.is_match(method) {
            _ if !CLASS.is_match(class) => None,
            true => Some(format!("{class} {method}")),
            false => Some(class.to_owned()),
        };
        let named: Option<Vec<_>> = tests.map(named).collect();
        write_list(&setup.folder.join(ASKED), "only", named.iter().flatten().map(String::as_str))
    }

    fn read(&self, left: &Leavings, findings: &mut Findings, tally: &mut Tally) {
        build::read_all(&left.folder.join(ASKED), left, findings, tally);
    }
}

/// Umpire's classes as a word for MAVEN_OPTS or GRADLE_OPTS, if they are to be loaded.
pub fn class_path(setup: &Setup) -> io::Result<Option<String>> {
    if !setup.folder.join(ASKED).is_dir() {
        return Ok(None);
    }
    let folder = setup.plain_scripts()?.join(CLASSES).display().to_string();
    Ok(Some(if cfg!(windows) { format!("\"{folder}\"") } else { folder }))
}

/// For a build tool that ran tests, and did not load Umpire's classes.
pub fn unheard(variable: &str) -> NoReport {
    NoReport {
        reason: format!(
            "The tests ran without Umpire's hook: the command replaced or ignored {variable}, or there is no \
             javac in JAVA_HOME or on PATH."
        ),
        how_to_enable: Some(format!(
            "Add to {variable} in place of setting it, and use a JDK. Or: {NAME_A_REPORT}"
        )),
    }
}

/// Compiling takes a second, which other projects should not pay.
fn may_start_a_build(setup: &Setup) -> bool {
    ["mvn", "gradle"].iter().any(|tool| setup.command.contains(tool))
        || classes::walk(setup.workspace.root(), 3)
            .any(|entry| gradle::MANIFESTS.iter().chain(&["pom.xml"]).any(|name| entry.file_name() == *name))
}

/// Compiles Umpire's classes with the project's JDK, once. Gives whether they are there.
fn compile(setup: &Setup) -> io::Result<bool> {
    let done = setup.scripts.join(CLASSES);
    if done.is_dir() {
        return Ok(true);
    }
    let draft = TempDir::new_in(setup.scripts)?;
    let sources =
        ["jvm", "maven", "gradle"].iter().flat_map(|folder| input::entries(&setup.scripts.join(folder)));
    // Build.java compiles that one, once it has found an ASM.
    let sources: Vec<_> =
        sources.filter(|file| has_extension(file, "java") && !file.ends_with("Probes.java")).collect();
    let in_home = setup.variable("JAVA_HOME").map(|home| Path::new(&home).join("bin").join("javac"));
    let compiles = |javac: PathBuf| {
        let spawn = Spawn::new(javac).env("PATH", setup.search_path()).cwd(setup.workspace.root());
        // The tests may run on an older Java than the build.
        let spawn =
            spawn.args(["-J-XX:TieredStopAtLevel=1", "-source", "8", "-target", "8", "-proc:none", "-d"]);
        spawn.arg(draft.path()).args(&sources).output_blocking().is_ok_and(|output| output.status.success())
    };
    if !in_home.into_iter().chain(["javac".into()]).any(compiles) {
        return Ok(false);
    }
    // The stand-ins for Maven's own classes.
    fs::remove_dir_all(draft.path().join("org"))?;
    let plexus = draft.path().join("META-INF/plexus");
    fs::create_dir_all(&plexus)?;
    fs::copy(setup.scripts.join("maven/components.xml"), plexus.join("components.xml"))?;
    // Another run may have been first.
    Ok(fs::rename(draft.path(), &done).is_ok() || done.is_dir())
}

/// Names a test by its method, without the types of its parameters.
pub struct ByMethod;

impl Naming for ByMethod {
    fn part(&mut self, _class: &str, title: &str, _outcome: TestOutcome) -> (String, String) {
        static JAVA: Pattern =
            pattern!(r"(?s)^([\w$]+)(?:\([\w$.,\[\] ]*\)|\{[\w$.,\[\] ]*\})?(\[.*|[({].*|)$");
        // Kotlin's names may have spaces and parentheses.
        static ANY: Pattern = pattern!(r"(?s)^(.*?)(?:\([\w$.,\[\] ]*\))?((?:\[\d+\])*)$");
        let found = JAVA.captures(title).or_else(|| ANY.captures(title));
        let [name, label] = found.map_or([title, ""], |found| found.extract().1);
        let bare = label.strip_prefix('[').and_then(|label| label.strip_suffix(']'));
        (name.to_owned(), bare.unwrap_or(label).to_owned())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_row_belongs_to_its_method_however_the_framework_spells_it() {
        for (title, name, label) in [
            ("adds", "adds", ""),
            ("adds()", "adds", ""),
            ("adds(TestInfo)", "adds", ""),
            ("adds{TestInfo}", "adds", ""),
            ("adds(int[], String)[2]", "adds", "2"),
            ("adds{int}[2]", "adds", "2"),
            ("adds()[2][1]", "adds", "2][1"),
            ("adds[with (1), a.b]", "adds", "with (1), a.b"),
            ("adds[0](1, 2)", "adds", "[0](1, 2)"),
            ("adds two (quickly)()", "adds two (quickly)", ""),
            ("adds two(int)[3]", "adds two", "3"),
        ] {
            assert_eq!(ByMethod.part("", title, TestOutcome::Passed), (name.into(), label.into()), "{title}");
        }
    }
}
