//! `dotnet test`. MSBuild takes variables for properties, so VSTest can be made to write TRX.

pub mod trx;

use std::{fs, io};

use super::{Driver, junit::compilers};
use crate::{
    Ending, Project, ReportPaths,
    coverage::Tally,
    harvest::Leavings,
    hooks::Setup,
    input::{self, Pattern, has_extension, pattern},
    results::Findings,
};

const RESULTS: &str = "dotnet-results";
const FILTER: &str = "VSTestTestCaseFilter";
/// In the run's folder, if the filter is Umpire's.
const NARROWED: &str = "only-dotnet";

pub struct Dotnet;

impl Driver for Dotnet {
    fn find(&self, project: Project) -> Option<String> {
        project.has_any(&["*.csproj", "*.fsproj", "*.sln", "*.slnx"]).then(|| "dotnet test".to_owned())
    }

    fn hook(&self, setup: &mut Setup) -> io::Result<()> {
        // A report that the project names may be in its own folder of results.
        if setup.request.reports == ReportPaths::default() {
            setup.set("VSTestLogger", "trx");
            setup.set("VSTestResultsDirectory", setup.folder.join(RESULTS));
        }
        Ok(())
    }

    fn narrow(&self, setup: &mut Setup) -> io::Result<()> {
        static PLAIN: Pattern = pattern!(r"^[\w.+]+::\w+$");
        let only = &setup.request.only;
        let is_plain = !only.is_empty() && only.iter().all(|id| PLAIN.is_match(&id.0));
        if is_plain
            && setup.request.reports == ReportPaths::default()
            && setup.command.contains("dotnet")
            && setup.variable(FILTER).is_none()
        {
            let names = only.iter().map(|id| format!("FullyQualifiedName~{}", id.0.replace("::", ".")));
            setup.set(FILTER, names.collect::<Vec<_>>().join("|"));
            fs::write(setup.folder.join(NARROWED), "")?;
        }
        Ok(())
    }

    fn read(&self, left: &Leavings, findings: &mut Findings, _tally: &mut Tally) {
        static ERROR: Pattern = pattern!(r"(?m)\): error \w+: .*proj(::.+)?\]$");
        let mut reports = input::entries(&left.folder.join(RESULTS));
        reports.retain(|file| has_extension(file, "trx"));
        for report in &reports {
            let read =
                |text: String| input::xml(&text).map(|document| trx::read(document.root_element(), findings));
            if let Err(why) = input::read_text(report).and_then(read) {
                findings.refuse(format!("Cannot read the results of dotnet test: {why}."));
            }
        }
        findings.partial |= !reports.is_empty() && left.folder.join(NARROWED).exists();
        let may_be_unbuilt = !reports.is_empty() || ERROR.is_match(&left.captured.excerpt);
        if may_be_unbuilt && left.captured.ending != Ending::Exited(0) && !input::is_too_long(left.output) {
            compilers::read(input::lines(left.output), findings);
        }
    }
}
