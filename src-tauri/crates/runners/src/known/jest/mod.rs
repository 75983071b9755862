//! Jest, whose results are taken from its API.

use super::{Driver, node::Package};
use crate::{
    Project,
    hooks::{Script, scripts},
};

pub struct Jest;

impl Driver for Jest {
    fn find(&self, project: Project) -> Option<String> {
        Package::of(project)?.running("jest", "jest")
    }

    fn scripts(&self) -> &'static [Script] {
        scripts!("jest": "hook.cjs")
    }
}
