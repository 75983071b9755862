//! `go test`, behind a stand-in for go.

mod packages;
pub mod profile;
pub mod results;
mod stand_in;

use std::io;

use super::Driver;
use crate::{
    Project,
    coverage::Tally,
    harvest::Leavings,
    hooks::Setup,
    input::{self, Pattern, pattern},
    results::Findings,
    selection::{self, fit_a_line, is_path, write_list},
    stand_ins::{Session, program::Program},
};

pub struct Go;

impl Driver for Go {
    fn find(&self, project: Project) -> Option<String> {
        project.has("go.mod").then(|| "go test ./...".to_owned())
    }

    fn programs(&self) -> &'static [Program] {
        &[Program { name: "go", needs: "go", run: stand_in::run }]
    }

    fn narrow(&self, setup: &mut Setup) -> io::Result<()> {
        let is_test = |name: &str| {
            ["Test", "Example", "Fuzz"].iter().any(|start| name.starts_with(start)) && is_path(name)
        };
        let ids = setup.request.only.iter().filter_map(|id| id.0.split_once("::"));
        let mut tests: Vec<_> =
            ids.filter(|(scope, name)| !scope.ends_with(".rs") && is_test(name)).collect();
        if !fit_a_line(tests.iter().map(|(_, name)| *name)) {
            tests.clear();
        }
        write_list(setup.folder, "only-go", tests.iter().map(|(_, name)| *name))?;
        write_list(setup.folder, "only-go-packages", tests.iter().map(|(scope, _)| *scope))
    }

    fn read(&self, left: &Leavings, findings: &mut Findings, tally: &mut Tally) {
        let mut packages = packages::Packages::default();
        for session in Session::all(left.folder, "go", findings) {
            let modules = results::Modules::parse(session.lines("modules"));
            results::read(session.lines("output"), &modules, &session.cwd, findings);
            if left.wants_coverage {
                packages.add(&session, modules, tally);
            }
        }
        packages.finish(selection::watched(left.folder).as_deref(), tally);
    }

    fn read_unhooked(&self, left: &Leavings, findings: &mut Findings) {
        static SIGN: Pattern = pattern!(r"(?m)^(ok  \t|FAIL\t|=== RUN )");
        if SIGN.is_match(&left.captured.excerpt) && !input::is_too_long(left.output) {
            results::read_unhooked(input::lines(left.output), findings);
        }
    }
}
