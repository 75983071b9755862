//! Node's own runner, which gets a listener.

use super::Driver;
use crate::{
    Project,
    hooks::{Script, scripts},
};

pub struct NodeTest;

impl Driver for NodeTest {
    fn find_loose(&self, project: Project) -> Option<String> {
        project.has_any(&["*.test.js", "*.test.mjs", "*.test.cjs"]).then(|| "node --test".to_owned())
    }

    fn scripts(&self) -> &'static [Script] {
        scripts!("node_test": "hook.cjs")
    }
}
