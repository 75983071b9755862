//! Reads the folder that Build.java fills in each start of Maven or Gradle.

use std::path::{Path, PathBuf};

use super::{ByMethod, lines::Lines};
use crate::{
    Runner,
    coverage::Tally,
    harvest::Leavings,
    input::{self, Pattern, has_extension, pattern},
    known::{
        gradle,
        junit::{compilers, xml},
    },
    results::Findings,
};

pub fn read_all(asked: &Path, left: &Leavings, findings: &mut Findings, tally: &mut Tally) {
    static CRASH: Pattern = pattern!(r"(?m)^\[ERROR\] .*(The forked VM terminated|There was a timeout)");
    let mut lines = Lines::default();
    let (mut blocked, mut has_tests) = (Vec::new(), false);
    for build in input::entries(asked) {
        // Of a Gradle build and those that it includes, only the outermost says that it began.
        if build.join("began").exists() && !build.join("ended").exists() {
            findings.started(Runner::Junit);
            findings.complete = false;
        }
        findings.partial |= build.join("partial").exists();
        blocked.extend(input::read_text(&build.join("blocked")));
        lines.read(input::lines(&build.join("lines")));
        for step in input::entries(&build).iter().filter(|step| step.join("module").exists()) {
            has_tests = true;
            read_step(step, findings, &mut lines);
        }
    }
    // A project may have Surefire pass over a crash.
    if has_tests && CRASH.is_match(&left.captured.excerpt) {
        findings.complete = false;
    }
    if !blocked.is_empty() {
        findings.started(Runner::Junit);
        if input::is_too_long(left.output) || !compilers::read(input::lines(left.output), findings) {
            for why in blocked {
                findings.add_load_error(None, None, &format!("The build failed before the tests: {why}"));
            }
        }
    }
    if has_tests && left.wants_coverage && asked.join("watched").exists() {
        lines.count(tally);
    }
}

/// One test task of one module.
fn read_step(step: &Path, findings: &mut Findings, lines: &mut Lines) {
    static OF_TESTS: Pattern = pattern!(r"There (are test failures|were failing tests)");
    static OF_THE_JVM: Pattern =
        pattern!(r"forked (VM|process)|a timeout|Gradle Test Executor|unexpected termination");
    findings.started(Runner::Junit);
    let module = PathBuf::from(input::read_text(&step.join("module")).unwrap_or_default());
    let (files, earlier_rows) = (input::entries(step), findings.rows());
    gradle::rows::read(input::lines(&step.join("rows")), &module, findings);
    for report in files.iter().filter(|file| has_extension(file, "xml")) {
        let read =
            |text: String| xml::read(input::xml(&text)?.root_element(), &module, &mut ByMethod, findings);
        match input::read_text(report).and_then(read) {
            Err(why @ input::Unreadable::TooLarge) => {
                findings.refuse(format!(
                    "Cannot read {}: {why}.",
                    report.file_name().unwrap_or_default().display()
                ));
            }
            Err(_) => findings.complete = false,
            Ok(()) => {}
        }
    }
    if let Ok(failure) = input::read_text(&step.join("failure")) {
        if OF_THE_JVM.is_match(&failure) {
            findings.complete = false;
        } else if !OF_TESTS.is_match(&failure) && findings.rows() == earlier_rows {
            findings.add_load_error(None, None, &format!("The build failed before the tests: {failure}"));
        }
    }
    let records: Vec<_> = files.iter().filter(|file| has_extension(file, "hits")).collect();
    if records.is_empty() && findings.rows() > earlier_rows {
        lines.miss_a_jvm();
    }
    records.into_iter().for_each(|record| lines.read(input::lines(record)));
}
