//! What the Python runners share: the `sitecustomize` that starts each one's hook, and line coverage.

mod bytecode;
mod launcher;
pub mod layout;
mod lines;

use std::{fs, io};

pub use bytecode::forget_compiled;
pub use launcher::Launcher;

use super::Driver;
use crate::{
    NoReport,
    assignments::with_prefix,
    coverage::Tally,
    harvest::Leavings,
    hooks::{Script, Setup, scripts},
    input::{Pattern, pattern},
    results::Findings,
};

pub struct Python;

impl Driver for Python {
    fn scripts(&self) -> &'static [Script] {
        scripts!("python":
            "_umpire/__init__.py",
            "_umpire/bystanders.py",
            "_umpire/bytecode.py",
            "_umpire/files.py",
            "_umpire/lines.py",
            "_umpire/probes.py",
            "_umpire/serving.py",
            "_umpire/statements.py",
            "_umpire/suite.py",
            "python.sh",
            "sitecustomize.py",
        )
    }

    fn hook(&self, setup: &mut Setup) -> io::Result<()> {
        let hook = setup.scripts.join("python");
        setup.set("UMPIRE_SUITE_PYTHON", &hook);
        setup.put_first("PYTHONPATH", hook);
        setup.set("PYTHONPYCACHEPREFIX", bytecode::folder_without_the_projects(setup));
        if setup.request.coverage {
            fs::create_dir(setup.folder.join(lines::FOLDER))?;
        }
        // A Python that is called by its path has no stand-in to put the hook back.
        if cfg!(unix) {
            setup.command = with_prefix(&setup.command, "PYTHONPATH", "UMPIRE_SUITE_PYTHON", ":");
        }
        for program in ["coverage", "poetry", "python", "python3", "pytest", "tox", "uv"] {
            setup.stand_in(program, "python/python.sh");
        }
        Ok(())
    }

    fn read(&self, left: &Leavings, findings: &mut Findings, tally: &mut Tally) {
        lines::read(&left.folder.join(lines::FOLDER), findings, tally);
    }

    fn why_unheard(&self, output: &str) -> Option<NoReport> {
        static SUMMARY: Pattern =
            pattern!(r"(?m)^=+ test session starts =|^Ran \d+ tests? in |^\d+ (passed|failed).* in [\d.]+s");
        SUMMARY.is_match(output).then(|| NoReport::without_hook("PYTHONPATH"))
    }
}
