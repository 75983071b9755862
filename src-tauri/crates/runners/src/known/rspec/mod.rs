//! RSpec, which gets a listener.

use super::{Driver, ruby};
use crate::{
    Project,
    hooks::{Script, scripts},
};

pub struct Rspec;

impl Driver for Rspec {
    fn find(&self, project: Project) -> Option<String> {
        let says =
            |word| ["spec/spec_helper.rb", "spec/helper.rb"].iter().any(|file| project.mentions(file, word));
        // Minitest's specs may lie in the same folder.
        let is_minitest =
            says("minitest/autorun") || ruby::test_task(project).is_some_and(|task| task == "spec");
        let is_used = project.has(".rspec")
            || ruby::is_project(project) && ruby::has_code_in(project, "spec") && !is_minitest;
        is_used.then(|| ruby::running(project, "rspec"))
    }

    fn find_loose(&self, project: Project) -> Option<String> {
        let has_specs = Project(&project.0.join("spec")).has("*_spec.rb");
        (has_specs && !project.mentions("spec/spec_helper.rb", "minitest/autorun"))
            .then(|| "rspec".to_owned())
    }

    fn scripts(&self) -> &'static [Script] {
        scripts!("rspec": "hook.rb")
    }
}
