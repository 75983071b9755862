//! Python's own runner, whose results are listened to.

use super::{
    Driver,
    python::{Launcher, MANIFESTS},
};
use crate::{
    Project, Runner,
    hooks::{Script, scripts},
};

pub struct Unittest;

impl Driver for Unittest {
    fn find(&self, project: Project) -> Option<String> {
        project.has_any(MANIFESTS).then(|| format!("{} -m unittest discover", Launcher::of(project).python))
    }

    fn scripts(&self) -> &'static [Script] {
        scripts!("python/_umpire": "unittest_hook.py")
    }

    /// It serves by forking.
    fn stays_up(&self, runner: Runner) -> bool {
        cfg!(unix) && runner == Runner::Unittest
    }
}
