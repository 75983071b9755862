//! `go test`, behind a stand-in for go.

pub mod profile;
pub mod results;

use std::io;

use super::Driver;
use crate::{
    Project,
    coverage::Tally,
    harvest::Leavings,
    hooks::{Script, Setup},
    input::{self, Pattern, pattern},
    results::Findings,
    selection::{is_path, write_list},
    stand_ins::Session,
};

pub struct Go;

impl Driver for Go {
    fn find(&self, project: Project) -> Option<String> {
        project.has("go.mod").then(|| "go test ./...".to_owned())
    }

    fn scripts(&self) -> &'static [Script] {
        &[Script { name: "sh/go", text: include_str!("go.sh") }]
    }

    fn hook(&self, setup: &mut Setup) -> io::Result<()> {
        setup.stand_in("go", "sh/go");
        if cfg!(windows) {
            // Results are read from the output there.
            let mut flags = setup.variable("GOFLAGS").unwrap_or_default();
            flags.push(" -v -count=1");
            setup.set("GOFLAGS", flags);
        }
        Ok(())
    }

    fn narrow(&self, setup: &mut Setup) -> io::Result<()> {
        let is_test = |name: &str| {
            ["Test", "Example", "Fuzz"].iter().any(|start| name.starts_with(start)) && is_path(name)
        };
        let ids = setup.request.only.iter().filter_map(|id| id.0.split_once("::"));
        let tests: Vec<_> = ids.filter(|(scope, name)| !scope.ends_with(".rs") && is_test(name)).collect();
        write_list(setup.folder, "only-go", tests.iter().map(|(_, name)| *name))?;
        write_list(setup.folder, "only-go-packages", tests.iter().map(|(scope, _)| *scope))
    }

    fn read(&self, left: &Leavings, findings: &mut Findings, tally: &mut Tally) {
        for session in Session::all(left.folder, "go", findings) {
            let modules = results::Modules::parse(session.lines("modules"));
            results::read(session.lines("output"), &modules, &session.cwd, findings);
            if left.wants_coverage {
                profile::read(session.lines("profile"), &modules, tally);
            }
        }
    }

    fn read_unhooked(&self, left: &Leavings, findings: &mut Findings) {
        static SIGN: Pattern = pattern!(r"(?m)^(ok  \t|FAIL\t|=== RUN )");
        if SIGN.is_match(&left.captured.excerpt) && !input::is_too_long(left.output) {
            results::read_unhooked(input::lines(left.output), findings);
        }
    }
}
