//! Reads all that a finished test command left behind.

use std::path::{Path, PathBuf};

use umpire_process::{Captured, Ending, Secrets};

use crate::{
    Coverage, NoCoverage, NoReport, Runner, SuiteRun, TestReport,
    configured::Watched,
    coverage::{self, Tally},
    hooks::Hooks,
    input::{self, Pattern, has_extension, pattern},
    results::{Findings, cargo, events, go, javac, junit, nextest},
    workspace::Workspace,
};

const NAME_A_REPORT: &str =
    "Have the test command write JUnit XML, and give its path as `junit` under [reports] in umpire.toml.";
const NAME_COVERAGE: &str = "Have the test command write LCOV, Cobertura or JaCoCo XML, and give its path as \
    `coverage` under [reports] in umpire.toml.";

static CARGO_OR_GO: Pattern =
    pattern!(r"(?m)^(test result: |error: could not compile|running \d+ test|ok  \t|FAIL\t|=== RUN )");

pub struct Harvest {
    pub workspace: Workspace,
    pub hooks: Hooks,
    pub junit: Watched,
    pub coverage_files: Watched,
    pub wants_coverage: bool,
    pub output: PathBuf,
    pub secrets: Secrets,
}

impl Harvest {
    pub fn gather(mut self, captured: Captured) -> SuiteRun {
        self.secrets = self.secrets.renewed();
        let ended = matches!(captured.ending, Ending::Exited(_));
        let mut findings = Findings::new(&self.workspace, &self.secrets);
        let mut tally = Tally::new(&self.workspace);
        for entry in input::entries(self.hooks.folder()) {
            if has_extension(&entry, "events") {
                events::read(input::lines(&entry), &mut findings);
            } else if has_extension(&entry, "lines") {
                let record = input::read_text(&entry).unwrap_or_default();
                coverage::hooked::read(&record, &mut tally, &mut findings.loaded);
            } else if entry.join("cwd").is_file() {
                self.read_stand_in(&entry, ended, &mut findings, &mut tally);
            }
        }
        if findings.is_empty() && CARGO_OR_GO.is_match(&captured.excerpt) && !input::is_too_long(&self.output)
        {
            // Cargo or go ran without a stand-in: on Windows, or by its full path.
            let root = self.workspace.root();
            cargo::read_unhooked(input::lines(&self.output), root, &mut findings);
            go::read_unhooked(input::lines(&self.output), &mut findings);
        }

        let partial = findings.partial;
        let loaded_outside = std::mem::take(&mut findings.loaded)
            .into_iter()
            // Vite names modules of its own as if they were files.
            .filter(|file| file.is_file())
            .filter(|file| self.workspace.relative(file).is_none() && !self.hooks.is_script(file))
            .collect();
        let report = self
            .report(findings, &captured)
            .map(|report| TestReport { complete: report.complete && ended, ..report });
        SuiteRun {
            could_not_start: captured.could_not_start(),
            coverage: self.coverage(tally, ended),
            ending: captured.ending,
            excerpt: captured.excerpt,
            duration: captured.duration,
            report,
            partial,
            loaded_outside,
        }
    }

    /// Reads the folder that a stand-in for cargo or go filled.
    fn read_stand_in(&self, folder: &Path, ended: bool, findings: &mut Findings, tally: &mut Tally) {
        if input::is_too_long(&folder.join("output")) {
            return findings.refuse(format!(
                "The tests printed more than the limit of {} MiB.",
                input::OUTPUT_LIMIT >> 20
            ));
        }
        let first_line = |name: &str| input::lines(&folder.join(name)).next();
        let cwd = PathBuf::from(first_line("cwd").unwrap_or_default());
        let output = input::lines(&folder.join("output"));
        let measures = self.wants_coverage && ended;
        findings.partial |= folder.join("partial").exists();
        findings.complete &= first_line("status").is_some();

        let name = folder.file_stem().unwrap_or_default();
        if name == "go" {
            let modules = go::Modules::parse(input::lines(&folder.join("modules")));
            go::read(output, &modules, &cwd, findings);
            if measures {
                coverage::go::read(input::lines(&folder.join("profile")), &modules, tally);
            }
            return;
        }
        let runner = if name == "nextest" { Runner::Nextest } else { Runner::Cargo };
        let messages = input::lines(&folder.join("messages")).filter(|line| line.starts_with('{'));
        let targets = cargo::read(messages.chain(output), &cwd, runner, findings);
        if runner == Runner::Nextest {
            nextest::read(folder, &cwd, &targets, findings);
        }
        if measures {
            coverage::llvm::read(folder, &targets, tally);
        }
    }

    fn report(&self, hooked: Findings, captured: &Captured) -> Result<TestReport, NoReport> {
        if !self.junit.is_configured() {
            if hooked.is_empty() {
                return Err(why_unheard(&captured.excerpt));
            }
            return hooked.into_report();
        }
        let mut findings = Findings::new(&self.workspace, &self.secrets);
        if captured.ending != Ending::Exited(0)
            && captured.excerpt.contains(".java:")
            && !input::is_too_long(&self.output)
        {
            javac::read(input::lines(&self.output), &mut findings);
        }
        let files = match self.junit.fresh() {
            Ok(files) => files,
            Err(_) if !findings.is_empty() => Vec::new(),
            Err(reason) => return Err(NoReport { reason, how_to_enable: Some(NAME_A_REPORT.to_owned()) }),
        };
        for file in files {
            input::read_text(&file)
                .and_then(|text| junit::read(&text, &mut findings))
                .map_err(|why| NoReport { reason: self.cannot_read(&file, why), how_to_enable: None })?;
        }
        findings.into_report()
    }

    fn coverage(&self, mut tally: Tally, ended: bool) -> Result<Coverage, NoCoverage> {
        let without = |reason: String| NoCoverage { reason, how_to_enable: None };
        let until_named =
            |reason: String| NoCoverage { reason, how_to_enable: Some(NAME_COVERAGE.to_owned()) };
        if !self.wants_coverage {
            return Err(without("Coverage was not asked for.".to_owned()));
        }
        if !ended {
            return Err(without("The test command did not come to its end.".to_owned()));
        }
        if self.coverage_files.is_configured() {
            for file in self.coverage_files.fresh().map_err(until_named)? {
                input::read_text(&file)
                    .and_then(|text| coverage::reported::read(&text, &file, &mut tally))
                    .map_err(|why| without(self.cannot_read(&file, why)))?;
            }
        }
        tally.finish().map_err(until_named)
    }

    fn cannot_read(&self, file: &Path, why: input::Unreadable) -> String {
        format!("Cannot read {}: {why}.", self.workspace.name(file))
    }
}

fn why_unheard(output: &str) -> NoReport {
    static PYTHON: Pattern =
        pattern!(r"(?m)^=+ test session starts =|^Ran \d+ tests? in |^\d+ (passed|failed).* in [\d.]+s");
    static NODE: Pattern = pattern!(r"(?m)^Test Suites: |^ Test Files  |^[#ℹ] duration_ms ");
    let variable = [(&PYTHON, "PYTHONPATH"), (&NODE, "NODE_OPTIONS")]
        .into_iter()
        .find(|(sign, _)| sign.is_match(output));
    match variable {
        Some((_, name)) => NoReport {
            reason: format!("The tests ran without Umpire's hook: the command replaced or ignored {name}."),
            how_to_enable: Some(format!(
                "Add to {name} in place of setting it, and pass on the UMPIRE_SUITE variables. Or: {NAME_A_REPORT}"
            )),
        },
        None => NoReport {
            reason: "The test command started no runner that Umpire knows.".to_owned(),
            how_to_enable: Some(NAME_A_REPORT.to_owned()),
        },
    }
}
