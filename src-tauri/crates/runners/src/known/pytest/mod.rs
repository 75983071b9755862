//! pytest, which gets a plugin.

use super::{
    Driver,
    python::{Launcher, layout},
};
use crate::{
    Project, Runner,
    hooks::{Script, scripts},
};

pub struct Pytest;

impl Driver for Pytest {
    fn find(&self, project: Project) -> Option<String> {
        let is_used = project.has("pyproject.toml")
            || layout::configures_pytest(project)
            || layout::names(project, "pytest");
        (layout::is_python(project) && is_used).then(|| Launcher::of(project).running("pytest"))
    }

    fn find_loose(&self, project: Project) -> Option<String> {
        let has_tests = project.has_any(&["pytest.ini", "conftest.py", "test_*.py", "*_test.py"]);
        has_tests.then(|| Launcher::of(project).running("pytest"))
    }

    fn scripts(&self) -> &'static [Script] {
        scripts!("python/_umpire": "pytest_hook.py")
    }

    /// It serves by forking.
    fn stays_up(&self, runner: Runner) -> bool {
        cfg!(unix) && runner == Runner::Pytest
    }
}
