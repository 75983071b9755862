//! Minitest, by itself or in Rails, whose reporter is listened to.

use super::{Driver, ruby};
use crate::{
    Project,
    hooks::{Script, scripts},
};

pub struct Minitest;

impl Driver for Minitest {
    fn find(&self, project: Project) -> Option<String> {
        if project.has("bin/rails") && project.has("test") {
            return Some(if cfg!(windows) { "ruby bin/rails test" } else { "bin/rails test" }.to_owned());
        }
        let by_rake = ruby::test_task(project).map(|task| ruby::running(project, &format!("rake {task}")));
        by_rake.or_else(|| self.find_loose(project).filter(|_| ruby::is_project(project)))
    }

    fn find_loose(&self, project: Project) -> Option<String> {
        let folder = ["test", "spec"].into_iter().find(|folder| ruby::has_code_in(project, folder))?;
        let each =
            format!("Dir['./{folder}/**/{{*_{folder},{folder}_*}}.rb'].sort.each {{ |file| require file }}");
        Some(ruby::running(project, &format!("ruby -Ilib -I{folder} -e \"{each}\"")))
    }

    fn scripts(&self) -> &'static [Script] {
        scripts!("minitest": "hook.rb")
    }
}
