//! Mocha, which gets a listener.

use super::{Driver, node::Package};
use crate::{
    Project,
    hooks::{Script, scripts},
};

pub struct Mocha;

impl Driver for Mocha {
    fn find(&self, project: Project) -> Option<String> {
        Package::of(project)?.running("mocha", "mocha")
    }

    fn scripts(&self) -> &'static [Script] {
        scripts!("mocha": "hook.cjs", "results.cjs")
    }
}
