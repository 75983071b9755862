//! Runs a turn's tests against the code from before it.

use std::fs;

use umpire_git::TreeId;
use umpire_runners::SuiteRun;

use super::suite::{Outlet, Wanted};
use crate::change::roles::Role;
use crate::change::{ChangedFile, Version};
use crate::checks::Play;
use crate::error::{Result, at};
use crate::source::Unit;
use crate::{Referee, RefereeError};

impl Referee {
    /// The inner error says why the run could not be made.
    pub(crate) async fn run_on_old_code(
        &self,
        play: &Play<'_>,
        after: &TreeId,
        outlet: &Outlet,
    ) -> Result<Result<SuiteRun, String>> {
        let files = &play.change.files;
        let with_tests = play.change.files_with_test_changes();
        if with_tests.is_empty() {
            return Ok(Err(
                "The turn's only new tests are doctests, which cannot be parted from its code.".into()
            ));
        }
        let material: Vec<_> = files
            .iter()
            .filter(|file| file.role != Role::Production)
            .map(|file| self.rooted(&file.path))
            .collect();
        let tree = self.repo.with_files(&play.before.tree, after, &material).await?;
        let tried = async {
            let scratch = self.in_scratch(&tree, outlet).await?;
            for file in files.iter().filter(|file| {
                file.role == Role::Production && file.old.is_some() && with_tests.contains(&file.path)
            }) {
                let path = scratch.settings.workspace.join(&file.path);
                fs::write(&path, old_code_with_new_tests(file)).map_err(at(path))?;
            }
            let changed = files.iter().map(|file| file.path.clone()).collect();
            scratch.run_suite(Wanted { changed, ..Wanted::default() }, &outlet.aside()).await
        };
        match tried.await {
            Ok(run) if run.could_not_start => Ok(Err(format!(
                "The test command does not start in a scratch checkout: {}",
                run.excerpt.trim()
            ))),
            Ok(run) => Ok(Ok(run)),
            Err(error @ RefereeError::Scratch(_)) => Ok(Err(error.to_string())),
            Err(error) => Err(error),
        }
    }
}

/// For a file that holds both, as Rust's do.
fn old_code_with_new_tests(file: &ChangedFile) -> String {
    fn lines(version: &Option<Version>, of_tests: bool) -> impl Iterator<Item = &str> {
        version.iter().flat_map(move |version| {
            let is_outermost = |unit: &&Unit| unit.scope.is_empty();
            let tests: Vec<_> =
                version.source.iter().flat_map(|source| source.test_code()).filter(is_outermost).collect();
            let is_test =
                move |line| tests.iter().any(|unit| (unit.node.line..=unit.node.end_line).contains(&line));
            (1..)
                .zip(version.text.lines())
                .filter(move |(line, _)| is_test(*line) == of_tests)
                .map(|(_, text)| text)
        })
    }
    lines(&file.old, false).chain(lines(&file.new, true)).flat_map(|line| [line, "\n"]).collect()
}
