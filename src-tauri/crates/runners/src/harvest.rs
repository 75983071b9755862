//! Reads all that a finished test command left behind.

use std::path::{Path, PathBuf};

use umpire_process::{Captured, Ending, Secrets};

use crate::{
    Coverage, NoCoverage, NoReport, SuiteRun, TestReport,
    configured::Watched,
    coverage::{self, Tally},
    hooks::Hooks,
    input::{self, has_extension},
    known::{
        self,
        dotnet::trx,
        junit::{compilers, xml},
    },
    report::NAME_A_REPORT,
    results::{Findings, events},
    workspace::Workspace,
};

const NAME_COVERAGE: &str = "Have the test command write LCOV, Cobertura or JaCoCo XML, and give its path as \
    `coverage` under [reports] in umpire.toml.";

/// What a finished command left, for the drivers to read.
pub struct Leavings<'a> {
    /// Where the run's hooks wrote.
    pub folder: &'a Path,
    /// The file with all that the command printed.
    pub output: &'a Path,
    pub captured: &'a Captured,
    /// Coverage was asked for, and the command came to its end.
    pub wants_coverage: bool,
}

pub struct Harvest {
    pub workspace: Workspace,
    pub hooks: Hooks,
    pub junit: Watched,
    pub coverage_files: Watched,
    pub wants_coverage: bool,
    pub watched: Option<Vec<String>>,
    pub output: PathBuf,
    pub secrets: Secrets,
}

impl Harvest {
    pub fn gather(mut self, captured: Captured) -> SuiteRun {
        self.secrets = self.secrets.renewed();
        let ended = matches!(captured.ending, Ending::Exited(_));
        let mut findings = Findings::new(&self.workspace, &self.secrets);
        let mut tally = Tally::new(&self.workspace, self.watched.as_deref());
        for entry in input::entries(self.hooks.folder()) {
            if has_extension(&entry, "events") {
                events::read(input::lines(&entry), &mut findings);
            } else if has_extension(&entry, "lines") {
                let record = input::read_text(&entry).unwrap_or_default();
                coverage::hooked::read(&record, &mut tally, &mut findings.loaded);
            }
        }
        let left = Leavings {
            folder: self.hooks.folder(),
            output: &self.output,
            captured: &captured,
            wants_coverage: self.wants_coverage && ended,
        };
        known::ALL.iter().for_each(|driver| driver.read(&left, &mut findings, &mut tally));
        if findings.is_empty() {
            known::ALL.iter().for_each(|driver| driver.read_unhooked(&left, &mut findings));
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

    fn report(&self, hooked: Findings, captured: &Captured) -> Result<TestReport, NoReport> {
        if !self.junit.is_configured() {
            if hooked.is_empty() {
                return Err(why_unheard(&captured.excerpt));
            }
            return hooked.into_report();
        }
        let mut findings = Findings::new(&self.workspace, &self.secrets);
        if captured.ending != Ending::Exited(0)
            && compilers::may_have_failed(&captured.excerpt)
            && !input::is_too_long(&self.output)
        {
            compilers::read(input::lines(&self.output), &mut findings);
        }
        let files = match self.junit.fresh() {
            Ok(files) => files,
            Err(_) if !findings.is_empty() => Vec::new(),
            Err(reason) => return Err(NoReport { reason, how_to_enable: Some(NAME_A_REPORT.to_owned()) }),
        };
        let mut naming = xml::AsWritten::with_rows_of(&hooked.into_report().unwrap_or_default());
        for file in files {
            input::read_text(&file)
                .and_then(|text| read_named(&text, &file, &mut naming, &mut findings))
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

/// A report that the project names, in either format.
pub fn read_named(
    text: &str,
    file: &Path,
    naming: &mut xml::AsWritten,
    findings: &mut Findings,
) -> Result<(), input::Unreadable> {
    let document = input::xml(text)?;
    match document.root_element() {
        root if root.tag_name().name() == "TestRun" => trx::read(root, findings),
        root => xml::read(root, file, naming, findings)?,
    }
    Ok(())
}

fn why_unheard(output: &str) -> NoReport {
    known::ALL.iter().find_map(|driver| driver.why_unheard(output)).unwrap_or_else(|| NoReport {
        reason: "The test command started no runner that Umpire knows.".to_owned(),
        how_to_enable: Some(NAME_A_REPORT.to_owned()),
    })
}
