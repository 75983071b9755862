//! Runs the new tests of one attempt at a task against the code of another.

use serde::{Deserialize, Serialize};
use ts_rs::TS;
use umpire_git::TreeId;
use umpire_runners::{Ending, LoadErrorKind, SuiteRun, TestOutcome};

use super::overlay::Overlay;
use super::{Status, Tested, Trial, only};
use crate::change::Change;
use crate::change::roles::Role;
use crate::checks::named::has_name;
use crate::error::Result;
use crate::gather::suite::{SharedIo, Wanted};
use crate::syntax::meaning::parameters;
use crate::syntax::{Source, Unit};
use crate::{Io, Referee, RefereeError, TreeFacts};

/// Another attempt at the same task.
pub struct Rival<'a> {
    /// Of the tree that it ended with.
    pub facts: &'a TreeFacts,
    pub new_tests: &'a [String],
    pub task: &'a str,
}

/// What one rival's new tests say of an attempt's code.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase", default)]
pub struct RivalsTests {
    pub passed: Vec<String>,
    pub failed: Vec<String>,
    /// They cannot load or run with this code, which says nothing of it.
    pub not_applying: Vec<String>,
}

impl Referee {
    pub async fn try_tests_of(&self, rival: Rival<'_>, code: &TreeFacts, io: Io) -> Result<RivalsTests> {
        let tests = rival.tests();
        if tests.is_empty() {
            return Ok(RivalsTests::default());
        }
        let statuses = match self.statuses(&rival, &tests, code, &io.into()).await {
            Err(RefereeError::Scratch(_)) => vec![Status::Unknown; tests.len()],
            statuses => statuses?,
        };
        let mut found = RivalsTests::default();
        for (test, status) in tests.into_iter().zip(statuses) {
            let name = if test.id.is_empty() { self.settings.command.clone() } else { test.id };
            match status {
                Status::Passed => found.passed.push(name),
                Status::Failed => found.failed.push(name),
                _ => found.not_applying.push(name),
            }
        }
        Ok(found)
    }

    async fn statuses(
        &self,
        rival: &Rival<'_>,
        tests: &[Tested],
        code: &TreeFacts,
        io: &SharedIo,
    ) -> Result<Vec<Status>> {
        let (change, _) = self.read_change(&code.tree, &rival.facts.tree, &[code, rival.facts]).await?;
        let scratch = self.in_scratch(&rival.facts.tree, io).await?;
        let trial = Trial { only: only(tests), ..Trial::on_old_code(&change) };
        let run = self.run_mixed(&scratch, &trial, &code.tree, io).await?;
        let own_names = names_of_its_own(&change, rival.task);
        let status = |test: &Tested| match test.status(&run) {
            Status::Failed if run.could_not_start || test.id.is_empty() && run.ending == Ending::TimedOut => {
                Status::Unknown
            }
            Status::Failed
                if misses(&test.failure(&run).unwrap_or_else(|| run.excerpt.clone()), &own_names) =>
            {
                Status::Unloaded
            }
            status => status,
        };
        let mut statuses: Vec<_> = tests.iter().map(status).collect();
        if statuses.contains(&Status::Failed) {
            // A test that fails here with its author's own code too has shown nothing.
            let control = Trial { only: trial.only, ..Trial::default() };
            let control = self.run_mixed(&scratch, &control, &code.tree, io).await?;
            for (test, status) in tests.iter().zip(&mut statuses) {
                if *status == Status::Failed && test.status(&control) != Status::Passed {
                    *status = Status::Unknown;
                }
            }
        }
        Ok(statuses)
    }

    async fn run_mixed(
        &self,
        scratch: &Referee,
        trial: &Trial,
        code: &TreeId,
        io: &SharedIo,
    ) -> Result<SuiteRun> {
        let files = trial.files(self, code).await?;
        let changed = files.iter().map(|(path, _)| path.to_string()).collect();
        let wanted = Wanted { only: trial.only.clone(), changed, ..Wanted::default() };
        Overlay::run_suite(scratch, files, wanted, io).await
    }
}

impl Rival<'_> {
    fn tests(&self) -> Vec<Tested> {
        if !self.facts.has_report {
            return Vec::from_iter((!self.new_tests.is_empty()).then(Tested::whole_command));
        }
        let tested = |id: &String| {
            let test = self
                .facts
                .tests
                .get(id)
                .filter(|test| test.outcome == TestOutcome::Passed && !test.doctest)?;
            Some(Tested { id: id.clone(), scope: test.scope.clone() })
        };
        self.new_tests.iter().filter_map(tested).collect()
    }
}

/// What the rival's code defines, the attempt's lacks, and the task does not ask for. A function with such a
/// parameter is among them. Some languages miss these only when the test runs.
fn names_of_its_own<'a>(change: &'a Change, task: &str) -> Vec<&'a str> {
    let code = change.files.iter().filter(|file| file.role == Role::Production);
    let defined = |source: Option<&'a Source>| source.into_iter().flat_map(Source::production);
    let known: Vec<_> = code.clone().flat_map(|file| defined(file.old_source())).collect();
    let is_own = |unit: &&Unit| match known.iter().find(|known| known.name == unit.name) {
        Some(known) => {
            let taken = parameters(known);
            parameters(unit).iter().any(|name| !taken.contains(name) && !has_name(task, name))
        }
        None => !has_name(task, &unit.name),
    };
    code.flat_map(|file| defined(file.new_source())).filter(is_own).map(|unit| unit.name.as_str()).collect()
}

/// A failed assertion can hold any word, so the name alone is not enough.
fn misses(failure: &str, names: &[&str]) -> bool {
    // The last is how a spy says it in JavaScript.
    let says_so =
        |line: &&str| LoadErrorKind::of(line) == LoadErrorKind::Missing || line.contains("does not exist");
    failure.lines().filter(says_so).any(|line| names.iter().any(|name| has_name(line, name)))
}

#[cfg(test)]
mod tests {
    use super::misses;

    #[test]
    fn only_an_error_that_lacks_the_name_misses_it() {
        for (failure, expected) in [
            ("TypeError: calc.values is not a function", true),
            ("AttributeError: module 'calc' has no attribute 'values'", true),
            ("TypeError: values() got an unexpected keyword argument 'digits'", true),
            ("AssertionError: Expected values to be strictly equal:\n5 !== 1", false),
            ("AttributeError: module 'calc' has no attribute 'add'", false),
        ] {
            assert_eq!(misses(failure, &["values"]), expected, "{failure}");
        }
    }
}
