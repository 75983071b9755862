//! Lists a turn's tests with what they assert, and holds the tests that a player names to the same measure:
//! each exists, passes, and can fail.

use std::collections::{BTreeMap, HashSet};

use umpire_runners::{SuiteRun, TestCase, TestOutcome};

use super::Evidence;
use super::naming::{Directory, words};
use super::own_tests::{OwnTest, Written};
use crate::call::Sheet;
use crate::change::Version;
use crate::lab::{Results, Status, Step, Tested, Trial, only};
use crate::syntax::{Splice, claims, quoting, spliced};
use crate::{CheckedClaim, Phase, Proof, ProofKind};

/// Their sources are searched for each.
const MOST_QUOTED: usize = 50;

/// The tests that each of the player's claims names.
#[derive(Default)]
pub struct Claimed<'a> {
    pub tests: Vec<Vec<OwnTest<'a>>>,
    /// The files of those that the turn left as they were.
    pub files: Vec<(String, Version)>,
}

impl<'a> Claimed<'a> {
    pub fn find(claims: &[String], run: &'a SuiteRun, own: &[OwnTest]) -> Claimed<'a> {
        let report = run.report.as_ref().ok().filter(|_| !claims.is_empty());
        let Some(report) = report else { return Claimed::default() };
        let directory =
            Directory::new(&report.tests, &own.iter().map(|test| test.tested.id.as_str()).collect());
        let tests = claims.iter().map(|said| directory.find(said).into_iter().map(as_test).collect());
        Claimed { tests: tests.collect(), files: vec![] }
    }
}

fn as_test(case: &TestCase) -> OwnTest<'_> {
    let tested = Tested { id: case.id.0.clone(), scope: case.scope.clone() };
    OwnTest { tested, is_mended: false, is_rewritten: false, case: Some(case) }
}

pub fn check(evidence: &Evidence, lab: &Results, sheet: &mut Sheet) -> Step {
    let past = Past::of(evidence, lab, &sheet.call.proved_by)?;
    let pins = pins(evidence);
    let listed = evidence.own_tests.iter().chain(&pins).filter_map(|test| {
        let kind =
            past.kind(evidence, test).filter(|kind| !test.is_rewritten || *kind == ProofKind::FailedBefore);
        Some((test, kind?))
    });
    let tests: Vec<_> = listed.take(MOST_QUOTED).map(|(test, kind)| proof(evidence, test, kind)).collect();

    let blind = pass_with_a_wrong_expectation(evidence, lab)?;
    let mut checked = vec![];
    for (index, said) in evidence.play.allowances.claims.iter().enumerate() {
        let mut claim = CheckedClaim { said: said.clone(), ..CheckedClaim::default() };
        for test in evidence.claimed.tests.get(index).into_iter().flatten() {
            match hold(evidence, test, &past, &blind) {
                Ok(kind) => claim.proofs.push(proof(evidence, test, kind)),
                Err(flaw) => claim.flaws.push((test.tested.id.clone(), flaw.into())),
            }
        }
        if evidence.run.report.is_err() && names_the_command(evidence, said) {
            claim.proofs.extend(tests.iter().filter(|proof| proof.kind == ProofKind::FailedBefore).cloned());
        }
        checked.push(claim);
    }
    (sheet.call.evidence.tests, sheet.call.evidence.claims) = (tests, checked);
    Ok(())
}

/// What is known of the tests on the code from before the turn.
struct Past<'a> {
    failed: HashSet<String>,
    own: HashSet<&'a str>,
    /// The run of the own tests on that code.
    run: Option<&'a SuiteRun>,
}

impl<'a> Past<'a> {
    fn of(evidence: &'a Evidence, lab: &'a Results, failed: &[String]) -> Step<Past<'a>> {
        let mut run = None;
        if evidence.own_tests.iter().any(|test| !test.is_mended)
            && let Ok(company) = evidence.control(lab)?
        {
            run = evidence.on_old_code(company, lab)?.ok();
        }
        let own = evidence.own_tests.iter().map(|test| test.tested.id.as_str()).collect();
        Ok(Past { failed: failed.iter().cloned().collect(), own, run })
    }

    fn status(&self, test: &OwnTest) -> Option<Status> {
        self.run.filter(|_| self.own.contains(test.tested.id.as_str())).map(|run| test.tested.status(run))
    }

    /// `None` if no run has shown it.
    fn kind(&self, evidence: &Evidence, test: &OwnTest) -> Option<ProofKind> {
        if self.failed.contains(&evidence.name_of(&test.tested)) {
            return Some(ProofKind::FailedBefore);
        }
        let earlier = evidence.play.before.tests.get(&test.tested.id);
        let has_passed = evidence.play.phase == Phase::Pin
            || self.status(test) == Some(Status::Passed)
            || earlier.is_some_and(|earlier| earlier.outcome == TestOutcome::Passed);
        has_passed.then_some(ProofKind::PassedBefore)
    }
}

/// A pin changes no code, so its tests passed before it.
fn pins<'a>(evidence: &Evidence<'a>) -> Vec<OwnTest<'a>> {
    let report = evidence.run.report.iter().filter(|_| evidence.play.phase == Phase::Pin);
    let is_pin = |case: &&TestCase| case.outcome() == TestOutcome::Passed && evidence.play.is_new(case);
    report.flat_map(|report| &report.tests).filter(is_pin).map(as_test).collect()
}

fn proof(evidence: &Evidence, test: &OwnTest, kind: ProofKind) -> Proof {
    let quotes = |Written { file, unit, .. }: &Written| {
        file.source
            .iter()
            .flat_map(|source| quoting::assertions(unit, source, &file.text))
            .collect::<Vec<_>>()
    };
    // Without a report there may be any number of them, and the last is most likely the new one.
    let assertions = evidence.sources_of(test).last().map(quotes).unwrap_or_default();
    Proof { test: evidence.name_of(&test.tested), assertions, kind }
}

/// How a claimed test bears on the work, or why it shows nothing.
fn hold(
    evidence: &Evidence,
    test: &OwnTest,
    past: &Past,
    blind: &[String],
) -> Result<ProofKind, &'static str> {
    match test.case.filter(|case| !evidence.is_flaky(case)).map(TestCase::outcome) {
        Some(TestOutcome::Passed) => {}
        Some(TestOutcome::Failed) => return Err("fails"),
        Some(_) => return Err("is skipped"),
        None => return Err("is flaky"),
    }
    if blind.contains(&test.tested.id) {
        return Err("also passes with a wrong expectation");
    }
    let kind = past.kind(evidence, test).ok_or("could not be run on the code from before")?;
    let is_hollow = evidence.sources_of(test).last().is_some_and(|Written { file, unit, .. }| {
        let is_mended = || evidence.own_tests.iter().any(|own| own.is_mended && own.tested == test.tested);
        // A test with no assertion may be there to show that nothing is raised.
        let has_raised = claims::of(unit).is_empty() && past.status(test) == Some(Status::Failed);
        file.source.as_ref().is_some_and(|source| !quoting::checks_something(unit, source))
            && !has_raised
            && !is_mended()
    });
    if is_hollow { Err("asserts nothing that could fail") } else { Ok(kind) }
}

/// Of the claimed tests, those that the turn did not write. `can_fail` has tried the others.
fn pass_with_a_wrong_expectation(evidence: &Evidence, lab: &Results) -> Step<Vec<String>> {
    let tried = evidence.own_tests.iter().filter(|test| !test.is_rewritten);
    let mut seen: HashSet<_> = tried.map(|test| &test.tested.id).collect();
    let (mut files, mut tests) = (BTreeMap::<&str, (&str, Vec<Splice>)>::new(), vec![]);
    for test in evidence.claimed.tests.iter().flatten().filter(|test| seen.insert(&test.tested.id)) {
        let Some(Written { path, file, unit }) = evidence.sources_of(test).pop() else { continue };
        let certain = claims::of(unit).into_iter().filter(|claim| !claim.is_conditional);
        // A table may hold other tests' rows, so only what the test itself expects is altered.
        let is_within =
            |splices: &Vec<Splice>| splices.iter().all(|one| unit.node.span.contains(&one.span.start));
        if let Some(splices) = certain.filter_map(|claim| claim.made_wrong(unit, &file.text)).rfind(is_within)
        {
            files.entry(path).or_insert((&file.text, vec![])).1.extend(splices);
            tests.push(&test.tested);
        }
    }
    if tests.is_empty() {
        return Ok(vec![]);
    }
    let written = files
        .into_iter()
        .map(|(path, (text, splices))| (path.to_owned(), spliced(text, 0..text.len(), &splices)));
    let trial = Trial {
        name: "a wrong expectation",
        written: written.collect(),
        only: only(tests.iter().copied()),
        is_terse: true,
        ..Trial::default()
    };
    let Ok(run) = lab.of(trial)? else { return Ok(vec![]) };
    Ok(tests
        .into_iter()
        .filter(|test| test.status(run) == Status::Passed)
        .map(|test| test.id.clone())
        .collect())
}

/// Where the runner names no tests, the command is the test. It is named by itself, or by what is written for it.
fn names_the_command(evidence: &Evidence, said: &str) -> bool {
    let change = evidence.play.change;
    let has = |text: &str, part: &str| {
        let (text, part) = (words(text), words(part));
        !part.is_empty() && text.windows(part.len()).any(|words| words == part)
    };
    let is_written = |part: &str| {
        let own = part.rsplit("::").next().unwrap_or(part);
        let changed = change.edits.iter().filter_map(|edit| change.file(&edit.file));
        let changed = changed.map(|file| (&file.path, file.new_text()));
        let mut files = changed.chain(evidence.test_files.iter().map(|(path, file)| (path, &*file.text)));
        has(evidence.command, part) || files.any(|(path, text)| has(path, part) || has(text, own))
    };
    has(said, evidence.command) || said.split([',', ';', '\n']).any(is_written)
}
