//! `cargo test` and `cargo nextest run`, behind a stand-in for cargo.

mod compilers;
mod llvm;
pub mod nextest;
pub mod results;
mod sources;
mod stand_in;
mod uncounted;

use std::io;

use super::Driver;
use crate::{
    Project, Runner,
    coverage::Tally,
    harvest::Leavings,
    hooks::Setup,
    input::{self, Pattern, pattern},
    results::Findings,
    selection::{self, fit_a_line, is_path, write_list},
    stand_ins::{Session, program::Program},
};

pub struct Cargo;

impl Driver for Cargo {
    fn find(&self, project: Project) -> Option<String> {
        static MEMBERS: Pattern = pattern!(r"(?m)^\s*(workspace\.)?members\s*=");
        let manifest = project.text("Cargo.toml")?;
        // In a workspace whose top is a package, cargo would test that package alone.
        let hides_members = MEMBERS.is_match(&manifest)
            && manifest.contains("[package]")
            && !manifest.contains("default-members");
        Some(if hides_members { "cargo test --workspace" } else { "cargo test" }.to_owned())
    }

    fn programs(&self) -> &'static [Program] {
        &[
            Program { name: "cargo", needs: "cargo", run: stand_in::run },
            Program { name: compilers::RUSTC, needs: "cargo", run: compilers::rustc },
            Program { name: compilers::RUSTDOC, needs: "cargo", run: compilers::rustdoc },
        ]
    }

    fn hook(&self, setup: &mut Setup) -> io::Result<()> {
        crate::freshness::touch(setup, &["Cargo.toml"]);
        Ok(())
    }

    fn narrow(&self, setup: &mut Setup) -> io::Result<()> {
        let ids = setup.request.only.iter().filter_map(|id| id.0.split_once("::"));
        let mut tests: Vec<_> = ids.filter(|(scope, _)| scope.ends_with(".rs")).collect();
        // No filter names a doctest.
        if !tests.iter().all(|(_, name)| is_path(name)) || !fit_a_line(tests.iter().map(|(_, name)| *name)) {
            tests.clear();
        }
        let targets: Option<Vec<_>> = tests.iter().map(|(scope, _)| cargo_target(scope)).collect();
        write_list(setup.folder, "only-rust", tests.iter().map(|(_, name)| *name))?;
        write_list(setup.folder, "only-rust-targets", targets.iter().flatten().map(String::as_str))
    }

    fn read(&self, left: &Leavings, findings: &mut Findings, tally: &mut Tally) {
        let mut lines = llvm::Lines::new(selection::watched(left.folder));
        for (name, runner) in [("cargo", Runner::Cargo), ("nextest", Runner::Nextest)] {
            for session in Session::all(left.folder, name, findings) {
                let messages = session.lines("messages").filter(|line| line.starts_with('{'));
                let targets =
                    results::read(messages.chain(session.lines("output")), &session.cwd, runner, findings);
                if runner == Runner::Nextest {
                    nextest::read(&session.folder, &session.cwd, &targets, findings);
                }
                if left.wants_coverage {
                    lines.add(&session.folder, &targets, tally);
                }
            }
        }
        lines.finish(tally);
    }

    fn read_unhooked(&self, left: &Leavings, findings: &mut Findings) {
        static SIGN: Pattern = pattern!(r"(?m)^(test result: |error: could not compile|running \d+ test)");
        if SIGN.is_match(&left.captured.excerpt) && !input::is_too_long(left.output) {
            results::read_unhooked(input::lines(left.output), findings.workspace.root(), findings);
        }
    }
}

/// The flag that chooses the target with this root file, if the file is in one of cargo's usual places.
fn cargo_target(root: &str) -> Option<String> {
    static USUAL: Pattern =
        pattern!(r"(?:^|/)(?:(src/lib)|src/main|src/bin/.+|tests/([\w-]+)(?:/main)?)\.rs$");
    let found = USUAL.captures(root)?;
    Some(match (found.get(1), found.get(2)) {
        (Some(_), _) => "--lib".to_owned(),
        (_, Some(name)) => format!("--test={}", name.as_str()),
        _ => "--bins".to_owned(),
    })
}
