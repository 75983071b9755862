//! What a check may ask the lab for, and what it gets back. Nothing here does I/O.

use serde::{Deserialize, Serialize};
use umpire_runners::{Ending, SuiteRun, TestId, TestOutcome, Variant, VariantResult};

use super::search::Found;
use crate::languages;

/// A run of some tests on a tree that differs from the turn's own.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Trial {
    /// What it is for.
    pub name: &'static str,
    /// Files to take from before the turn. One that did not exist then is removed.
    pub earlier: Vec<String>,
    /// Files to write over that, each with its text.
    pub written: Vec<(String, String)>,
    /// Empty for the whole suite.
    pub only: Vec<TestId>,
    /// Only which tests fail is of interest, and not why.
    pub is_terse: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Experiment {
    Trial(Trial),
    /// Failures of the `excused` tests say nothing.
    Mutants {
        variants: Vec<Variant>,
        excused: Vec<TestId>,
    },
    /// Where the tree from before the turn has these texts. It runs nothing.
    Search(Vec<String>),
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum Outcome {
    Ran(Box<SuiteRun>),
    Found(Found),
    /// It proves nothing, because of this.
    Unusable(String),
    Tried {
        results: Vec<VariantResult>,
        ms: u32,
    },
}

/// A check's result, or the experiment that it needs first. It is then asked again.
pub type Step<T = ()> = Result<T, Box<Experiment>>;

/// The experiments that have been made for one call.
#[derive(Default)]
pub struct Results(Vec<(Experiment, Outcome)>);

impl Results {
    pub fn add(&mut self, experiment: Experiment, outcome: Outcome) {
        self.0.push((experiment, outcome));
    }

    fn outcome(&self, wanted: Experiment) -> Step<&Outcome> {
        let made = self.0.iter().find(|(experiment, _)| *experiment == wanted);
        made.map(|(_, outcome)| outcome).ok_or_else(|| Box::new(wanted))
    }

    /// The inner error says why the trial is unusable.
    pub fn of(&self, trial: Trial) -> Step<Result<&SuiteRun, &str>> {
        Ok(match self.outcome(Experiment::Trial(trial))? {
            Outcome::Ran(run) => Ok(run),
            Outcome::Unusable(why) => Err(why),
            _ => Err("It was no trial."),
        })
    }

    pub fn search(&self, texts: Vec<String>) -> Step<Found> {
        if texts.is_empty() {
            return Ok(Found::default());
        }
        Ok(match self.outcome(Experiment::Search(texts))? {
            Outcome::Found(found) => found.clone(),
            _ => Found::default(),
        })
    }

    /// One result for each variant, and the time that they took.
    pub fn of_mutants(
        &self,
        variants: Vec<Variant>,
        excused: Vec<TestId>,
    ) -> Step<(Vec<VariantResult>, u32)> {
        let untried = (vec![VariantResult::NotTried; variants.len()], 0);
        if variants.is_empty() {
            return Ok(untried);
        }
        Ok(match self.outcome(Experiment::Mutants { variants, excused })? {
            Outcome::Tried { results, ms } => (results.clone(), *ms),
            _ => untried,
        })
    }
}

/// A test, or the whole command where the runner names none.
#[derive(Debug, Clone, PartialEq)]
pub struct Tested {
    /// Empty for the whole command.
    pub id: String,
    pub scope: String,
}

/// What became of a test in a run.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Status {
    Passed,
    Failed,
    /// Its file did not load or compile.
    Unloaded,
    /// The run came to its end, and skipped the test or did not have it.
    LeftOut,
    /// A crash hid it.
    Unknown,
}

impl Tested {
    pub fn whole_command() -> Tested {
        Tested { id: String::new(), scope: String::new() }
    }

    /// What its first failing row says, without places.
    pub fn failure(&self, run: &SuiteRun) -> Option<String> {
        let case = run.report.as_ref().ok()?.test(&TestId(self.id.clone()))?;
        case.rows.iter().filter(|row| row.outcome == TestOutcome::Failed).find_map(|row| row.gist())
    }

    pub fn status(&self, run: &SuiteRun) -> Status {
        let has_passed = run.ending == Ending::Exited(0);
        let report = match &run.report {
            _ if self.id.is_empty() => return if has_passed { Status::Passed } else { Status::Failed },
            Ok(report) => report,
            Err(_) if languages::ALL.iter().any(|language| language.lacks_only_a_name(&run.excerpt)) => {
                return Status::Unloaded;
            }
            Err(_) => return Status::Unknown,
        };
        let hides_it = |scope: &Option<String>| scope.as_ref().is_none_or(|scope| *scope == self.scope);
        let has_scope = || {
            let start = format!("{}::", self.scope);
            report
                .tests
                .get(report.tests.partition_point(|case| case.id.0 < start))
                .is_some_and(|case| case.scope == self.scope)
        };
        match report
            .tests
            .binary_search_by(|case| case.id.0.cmp(&self.id))
            .map(|at| report.tests[at].outcome())
        {
            Ok(TestOutcome::Passed) => Status::Passed,
            Ok(TestOutcome::Failed) => Status::Failed,
            Ok(_) => Status::LeftOut,
            Err(_) if report.load_errors.iter().any(|error| hides_it(&error.scope)) => Status::Unloaded,
            Err(_) if !report.complete => Status::Unknown,
            // In `a && b`, a failure keeps the later runners from starting.
            Err(_) if !has_passed && !has_scope() => Status::Unknown,
            Err(_) => Status::LeftOut,
        }
    }
}

/// The choice of tests for a trial. Past a point, naming them costs more than running all.
pub fn only<'a>(tests: impl IntoIterator<Item = &'a Tested>) -> Vec<TestId> {
    const MOST_NAMED: usize = 200;
    let ids: Vec<_> = tests.into_iter().map(|test| TestId(test.id.clone())).collect();
    if ids.len() > MOST_NAMED || ids.iter().any(|id| id.0.is_empty()) { vec![] } else { ids }
}
