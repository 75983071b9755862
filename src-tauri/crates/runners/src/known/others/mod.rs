//! Runners that Umpire finds, and hears only through a report that the project names.

use super::Driver;
use crate::Project;

pub struct Others;

impl Driver for Others {
    fn find(&self, project: Project) -> Option<String> {
        let has_phpunit =
            project.has("composer.json") && project.has_any(&["vendor/bin/phpunit", "phpunit.xml*"]);
        let commands = [
            (has_phpunit, "php vendor/bin/phpunit"),
            (project.has("Package.swift"), "swift test"),
            (project.has("build.sbt"), "sbt test"),
            (
                project.has("CMakeLists.txt"),
                "cmake -B build && cmake --build build && ctest --test-dir build",
            ),
            (project.mentions("Makefile", "test:"), "make test"),
        ];
        commands.into_iter().find_map(|(fits, command)| fits.then(|| command.to_owned()))
    }
}
