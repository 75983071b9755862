//! Python's own runner, whose results are listened to.

use super::{
    Driver,
    python::{Launcher, layout},
};
use crate::{
    Project, Runner,
    hooks::{Script, scripts},
};

pub struct Unittest;

impl Driver for Unittest {
    fn find(&self, project: Project) -> Option<String> {
        // Discovery enters no folder that is not a package.
        let is_passed_over = |name: &&str| {
            let folder = project.0.join(name);
            Project(&folder).has("test*.py")
                && !Project(&folder).has("__init__.py")
                && !project.has("test*.py")
        };
        let start = ["tests", "test"].into_iter().find(is_passed_over).map(|name| format!(" -s {name}"));
        let python = Launcher::of(project).python();
        layout::is_python(project)
            .then(|| format!("{python} -m unittest discover{}", start.unwrap_or_default()))
    }

    fn scripts(&self) -> &'static [Script] {
        scripts!("python/_umpire": "unittest_hook.py")
    }

    /// It serves by forking.
    fn stays_up(&self, runner: Runner) -> bool {
        cfg!(unix) && runner == Runner::Unittest
    }
}
