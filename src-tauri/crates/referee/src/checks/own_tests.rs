//! The tests that a turn set out to pass: those that it mended, and those that it wrote.

use umpire_runners::{SuiteRun, TestCase, TestOutcome};

use super::Evidence;
use crate::change::{EditKind, Version};
use crate::lab::{Results, Status, Step, Tested, Trial, only};
use crate::names::TestName;
use crate::syntax::claims::{self, Claim};
use crate::syntax::{Unit, UnitKind};
use crate::{Phase, SuiteState};

pub struct OwnTest<'a> {
    pub tested: Tested,
    /// It failed before the turn.
    pub is_mended: bool,
    /// It passed before the turn, in another form. `earlier_tests` has judged that change.
    pub is_rewritten: bool,
    /// Absent where the runner names no tests.
    pub case: Option<&'a TestCase>,
}

/// Where a test is written.
#[derive(Clone, Copy)]
pub struct Written<'a> {
    pub path: &'a str,
    pub file: &'a Version,
    pub unit: &'a Unit,
}

/// The mended ones come first.
pub fn of<'a>(play: &super::Play, run: &'a SuiteRun) -> Vec<OwnTest<'a>> {
    let before = play.before;
    let Ok(report) = &run.report else {
        let is_mended = before.state == SuiteState::NoReport { passed: false };
        let has_any = is_mended || play.change.edits.iter().any(|edit| edit.kind.adds());
        return Vec::from_iter(has_any.then(|| OwnTest {
            tested: Tested::whole_command(),
            is_mended,
            is_rewritten: false,
            case: None,
        }));
    };
    let changed: Vec<_> = play
        .change
        .edits
        .iter()
        .filter(|edit| edit.kind == EditKind::Changed)
        .filter_map(|edit| edit.test.as_ref())
        .collect();
    let did_not_load = |case: &TestCase| {
        before.unloaded.iter().any(|scope| *scope == case.scope || crate::tree_facts::is_whole_suite(scope))
    };
    let own = |case: &'a TestCase| {
        let earlier = before.tests.get(&case.id.0);
        let is_mended = match earlier {
            Some(earlier) => earlier.outcome == TestOutcome::Failed && !before.flaky.contains(&case.id.0),
            None => did_not_load(case) && play.written(case).is_none(),
        };
        let is_changed =
            || changed.iter().any(|test| test.name.is_reported_as(case.file.as_deref(), &case.path));
        let is_written = play.phase == Phase::Repair && !case.doctest && (play.is_new(case) || is_changed());
        let tested = || Tested { id: case.id.0.clone(), scope: case.scope.clone() };
        (is_mended || is_written).then(|| OwnTest {
            tested: tested(),
            is_mended,
            is_rewritten: !is_mended && earlier.is_some() && is_changed(),
            case: Some(case),
        })
    };
    let mut tests: Vec<_> =
        report.tests.iter().filter(|case| case.outcome() == TestOutcome::Passed).filter_map(own).collect();
    tests.sort_by_key(|test| !test.is_mended);
    tests
}

/// What an experiment on the own tests runs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Company {
    Alone,
    /// They pass only among the others.
    WholeSuite,
}

impl<'a> Evidence<'a> {
    /// The control: the turn's own tree, in the scratch checkout.
    pub fn unchanged(&self, only: Vec<umpire_runners::TestId>) -> Trial {
        Trial { name: "the turn's own tests", only, ..Trial::default() }
    }

    pub fn choice(&self, company: Company) -> Vec<umpire_runners::TestId> {
        only(self.own_tests.iter().map(|test| &test.tested).filter(|_| company == Company::Alone))
    }

    /// How the own tests pass in the scratch checkout, or why they do not.
    pub fn control(&self, lab: &Results) -> Step<Result<Company, String>> {
        for company in [Company::Alone, Company::WholeSuite] {
            match lab.of(self.unchanged(self.choice(company)))? {
                Ok(run) if self.own_tests.iter().all(|test| test.tested.status(run) == Status::Passed) => {
                    return Ok(Ok(company));
                }
                Ok(_) => {}
                Err(why) => return Ok(Err(why.into())),
            }
        }
        Ok(Err(format!("The tests do not pass in a scratch checkout. {}", crate::lab::scratch::WAY_OUT)))
    }

    /// The own tests on the code from before the turn.
    pub fn on_old_code<'r>(&self, company: Company, lab: &'r Results) -> Step<Result<&'r SuiteRun, &'r str>> {
        let trial = Trial { only: self.choice(company), ..Trial::on_old_code(self.play.change) };
        if trial.earlier.is_empty() && trial.written.is_empty() {
            return lab.of(self.unchanged(trial.only));
        }
        lab.of(trial)
    }

    /// Without a report, every unit that asserts may be the test.
    pub fn sources_of(&self, test: &OwnTest) -> Vec<Written<'_>> {
        let changed = self.play.change.files.iter().filter_map(|file| Some((&file.path, file.new.as_ref()?)));
        let files =
            changed.chain(self.test_files.iter().chain(&self.claimed.files).map(|(path, file)| (path, file)));
        let files = files
            .filter(|(path, _)| test.case.and_then(|case| case.file.as_ref()).is_none_or(|own| own == *path));
        let units = files.flat_map(|(path, file)| {
            file.source.iter().flat_map(|source| source.test_code()).map(move |unit| Written {
                path,
                file,
                unit,
            })
        });
        let units: Vec<_> = units.collect();
        let Some(case) = test.case else {
            return units.into_iter().filter(|written| !claims::of(written.unit).is_empty()).collect();
        };
        let is_named = |Written { path, unit, .. }: &Written| {
            let name =
                || TestName { file: path.to_string(), scope: unit.scope.clone(), name: unit.name.clone() };
            unit.kind == UnitKind::Test && name().is_reported_as(case.file.as_deref(), &case.path)
        };
        let has_line = |Written { unit, .. }: &Written| {
            unit.kind != UnitKind::Container
                && case.line.is_some_and(|line| (unit.node.line..=unit.node.end_line).contains(&line))
        };
        let named: Vec<_> = units.iter().copied().filter(is_named).collect();
        Vec::from_iter(
            named
                .iter()
                .copied()
                .find(has_line)
                .or(named.first().copied())
                .or_else(|| units.into_iter().find(has_line)),
        )
    }

    /// The assertion at which a test fails on the old code, and what the runner said of it.
    pub fn failing_claim<'w>(
        &self,
        test: &OwnTest,
        written: Written<'w>,
        old: &SuiteRun,
    ) -> Option<(Claim<'w>, String)> {
        let case = old.report.as_ref().ok()?.test(&test.case?.id)?;
        let row = case
            .rows
            .iter()
            .filter(|row| row.outcome == TestOutcome::Failed)
            .find(|row| !row.failed_at(written.path).is_empty());
        let row = row.or_else(|| case.rows.iter().find(|row| row.outcome == TestOutcome::Failed))?;
        // In a file that holds the code too, the test stood elsewhere in that run.
        let mixed =
            Trial::on_old_code(self.play.change).written.into_iter().find(|(path, _)| path == written.path);
        let mixed = mixed.map(|(path, text)| Version::read(&path, text.as_bytes()));
        let old_code = self
            .play
            .change
            .file(written.path)
            .filter(|_| mixed.is_none() && !self.is_test_file(written.path))
            .and_then(|file| file.old.as_ref());
        let there = mixed
            .as_ref()
            .or(old_code)
            .and_then(|file| file.source.as_ref()?.tests().find(|unit| unit.same_place(written.unit)));
        let start = there.unwrap_or(written.unit).node.line;
        let lines = row
            .failed_at(written.path)
            .into_iter()
            .filter_map(|line| (line + written.unit.node.line).checked_sub(start));
        let line = lines
            .into_iter()
            .find(|line| (written.unit.node.line..=written.unit.node.end_line).contains(line));
        let mut claims = claims::of(written.unit);
        // An error before an assertion belongs to the next one.
        let at = line.and_then(|line| claims.iter().position(|claim| claim.node.end_line >= line));
        let at = at.or(claims.len().checked_sub(1))?;
        Some((claims.swap_remove(at), format!("{}\n{}", row.label, row.gist().unwrap_or_default())))
    }

    fn is_test_file(&self, path: &str) -> bool {
        self.play.change.file(path).is_none_or(|file| file.role != crate::change::roles::Role::Production)
    }
}
