//! Tests should notice when the changed code is wrong: when all of it is gutted, and line by line.

use std::collections::HashSet;

use umpire_runners::{TestCase, TestId, TestOutcome, Variant, VariantResult};

use super::Evidence;
use super::coverage::is_measured;
use super::own_tests::Company;
use crate::call::{Sheet, millis};
use crate::change::{ChangedFile, production};
use crate::lab::mutants::{self, Mutant, all_gutted, changed_functions};
use crate::lab::{Results, Status, Step, Tested, Trial, only};
use crate::languages::Gut;
use crate::syntax::{Kind, Unit, stubs};
use crate::{CallRule, CheckId, Finding, Phase};

const ID: CheckId = CheckId::CodeNoticed;
/// A larger change gets its most telling ones.
const MOST_MUTANTS: usize = 30;
const FEW_MUTANTS: usize = 3;
/// So many more in the own tests' files cost less than another run for each mutant that lives.
const FEW_TESTS: usize = 5;

pub fn check(evidence: &Evidence, lab: &Results, sheet: &mut Sheet) -> Step {
    if evidence.play.phase != Phase::Repair {
        return Ok(());
    }
    gutted(evidence, lab, sheet)?;
    if sheet.is_refused() { Ok(()) } else { one_by_one(evidence, lab, sheet) }
}

/// The tests run this very file, and no build of it that an experiment would leave as it is.
fn is_run_as_written(evidence: &Evidence, file: &ChangedFile) -> bool {
    let is_compiled = file.new_source().is_some_and(|source| source.language.is_compiled());
    is_compiled || evidence.run.coverage.as_ref().map_or(true, |coverage| is_measured(file, coverage))
}

fn passing(evidence: &Evidence) -> Vec<Tested> {
    let Ok(report) = &evidence.run.report else { return vec![Tested::whole_command()] };
    let cases =
        report.tests.iter().filter(|case| case.outcome() == TestOutcome::Passed && !evidence.is_flaky(case));
    cases.map(|case| Tested { id: case.id.0.clone(), scope: case.scope.clone() }).collect()
}

fn gutted(evidence: &Evidence, lab: &Results, sheet: &mut Sheet) -> Step {
    let change = evidence.play.change;
    let functions = changed_functions(change);
    let has_new_tests =
        evidence.own_tests.iter().any(|test| !test.is_mended) && change.new_tests().next().is_some();
    if !has_new_tests
        || functions.is_empty()
        || !functions.iter().all(|(file, ..)| is_run_as_written(evidence, file))
    {
        return Ok(());
    }
    let Ok(company) = evidence.control(lab)? else { return Ok(()) };
    // A test that fails on the old code has noticed the change, unless all it missed was a new function's name.
    let is_all_new_functions =
        functions.iter().any(|(.., is_new)| *is_new) && production::changes_only_functions(change);
    if !sheet.call.proved_by.is_empty() && !is_all_new_functions {
        return Ok(());
    }
    // A function may be there to do nothing.
    if !sheet.call.proved_by.is_empty() && functions.iter().all(|(_, function, _)| does_nothing(function)) {
        return Ok(());
    }
    let written = all_gutted(&functions, Gut::GivesNothing);
    let own: Vec<_> = evidence.own_tests.iter().map(|test| test.tested.clone()).collect();
    for (tests, company) in [(own, company), (passing(evidence), Company::WholeSuite)] {
        let trial = Trial {
            name: "gutted code",
            written: written.clone(),
            only: evidence.choice(company),
            ..Trial::default()
        };
        match lab.of(trial)? {
            Ok(run) if !written.is_empty() && tests.iter().all(|test| test.status(run) == Status::Passed) => {
            }
            _ => return Ok(()),
        }
    }
    let (file, first, _) = functions[0];
    let names = functions
        .iter()
        .take(3)
        .map(|(_, function, _)| format!("`{}`", function.name))
        .collect::<Vec<_>>()
        .join(", ");
    let more = if functions.len() > 3 { " and the rest" } else { "" };
    let message = format!(
        "With {names}{more} doing nothing, every test still passes. Write one that fails without this code."
    );
    sheet.fall_short(ID, Finding::new(CallRule::CodeUnnoticed, message).at(&file.path, first.node.line));
    Ok(())
}

fn does_nothing(function: &Unit) -> bool {
    stubs::is_stub(function) && !function.node.walk().any(|node| node.kind == Kind::Raise)
}

fn one_by_one(evidence: &Evidence, lab: &Results, sheet: &mut Sheet) -> Step {
    let mut all = mutants::of(evidence.play.change);
    all.retain(|mutant| is_run_as_written(evidence, mutant.file));
    if all.is_empty() {
        return Ok(());
    }
    let never_runs = |mutant: &Mutant| {
        let coverage =
            evidence.run.coverage.as_ref().ok().filter(|coverage| is_measured(mutant.file, coverage));
        let is_unloaded = |coverage: &umpire_runners::Coverage| {
            !coverage.files.contains_key(&mutant.file.path)
                && !mutant.file.new_source().is_some_and(|source| source.language.is_compiled())
        };
        coverage.is_some_and(|coverage| {
            is_unloaded(coverage) || coverage.ran(&mutant.file.path, mutant.line) == Some(false)
        })
    };
    let (unrun, mut open): (Vec<_>, Vec<_>) = all.iter().partition(|mutant| never_runs(mutant));
    open.truncate(MOST_MUTANTS);

    // The turn's own tests kill most. Only what they leave is worth finding the others that reach it.
    let own: Vec<_> = evidence.own_tests.iter().map(|test| test.tested.clone()).collect();
    let mut unmet = passing(evidence);
    if !open.is_empty() && !own.is_empty() && evidence.control(lab)? == Ok(Company::Alone) {
        // Some runners cannot run less than a file.
        if let Ok(control) = lab.of(evidence.unchanged(only(&own)))? {
            unmet.retain(|test| test.status(control) != Status::Passed);
        }
        let is_beside = |test: &Tested| own.iter().any(|own| own.scope == test.scope);
        let beside: Vec<_> = unmet.iter().filter(|test| is_beside(test)).cloned().collect();
        if (1..=FEW_TESTS).contains(&beside.len()) {
            unmet.retain(|test| !is_beside(test));
            open = survivors_of_others(evidence, lab, open, &[own, beside].concat(), sheet)?;
        } else {
            let results = tried(evidence, lab, &open, only(&own), vec![], sheet)?;
            open = survivors(open, results, sheet);
        }
    }
    let count = unmet.len();
    // Finding them by experiment would cost another run of a slow suite.
    if let Some(reach) = &evidence.reach {
        let cases = evidence.run.report.iter().flat_map(|report| &report.tests);
        let is_far =
            |case: &&TestCase| !case.doctest && reach.distance_of(case.file.as_deref(), &case.path).is_none();
        let far: HashSet<_> = cases.filter(is_far).map(|case| &case.id.0).collect();
        unmet.retain(|test| !far.contains(&test.id));
    }
    let tests = if unmet.len() < count { "every test that uses it" } else { "every test" };
    if !open.is_empty() && !unmet.is_empty() {
        open = match reaching(evidence, lab, &open, unmet, sheet)? {
            Some(tests) if tests.is_empty() => open,
            Some(tests) => survivors_of_others(evidence, lab, open, &tests, sheet)?,
            None => vec![],
        };
    }

    let finding = |mutant: &Mutant, message: String| {
        Finding::new(CallRule::MutantAlive, message).at(&mutant.file.path, mutant.line)
    };
    let lives = |mutant: &&Mutant| {
        let what = mutant.what.replacen('w', "W", 1);
        finding(mutant, format!("{what} on line {}, {tests} still passes.", mutant.line))
    };
    let tally = &mut sheet.call.mutants;
    tally.alive = open
        .iter()
        .map(lives)
        .chain(
            unrun
                .iter()
                .take(MOST_MUTANTS)
                .map(|mutant| finding(mutant, format!("No test runs line {}.", mutant.line))),
        )
        .collect();
    tally.not_checked = (all.len() - tally.alive.len()) as u32 - tally.killed;
    match (tally.not_checked, tally.alive.len()) {
        (0, 0) => drop(sheet.open(ID)),
        (0, alive) => sheet.open(ID).detail = format!("{alive} of {} mutants live.", all.len()),
        (left, _) => sheet.cannot_check(
            ID,
            format!("{left} of {} mutants were cut by the budget, hung or did not compile.", all.len()),
        ),
    }
    Ok(())
}

fn tried(
    evidence: &Evidence,
    lab: &Results,
    mutants: &[&Mutant],
    only: Vec<TestId>,
    mut excused: Vec<TestId>,
    sheet: &mut Sheet,
) -> Step<Vec<VariantResult>> {
    excused
        .extend(evidence.run.report.iter().flat_map(|report| report.failures()).map(|case| case.id.clone()));
    excused.extend(evidence.reruns.flaky.iter().cloned().map(TestId));
    let functions = changed_functions(evidence.play.change);
    let variants = mutants.iter().map(|mutant| Variant {
        file: mutant.file.path.clone(),
        function: functions
            .iter()
            .find(|function| holds(function, mutant))
            .map(|(_, unit, _)| unit.node.line),
        text: mutant.text(),
        only: only.clone(),
    });
    let (results, ms) = lab.of_mutants(variants.collect(), excused)?;
    sheet.call.mutants.ms += ms;
    Ok(results)
}

fn holds((file, function, _): &(&ChangedFile, &Unit, bool), mutant: &Mutant) -> bool {
    file.path == mutant.file.path && (function.node.line..=function.node.end_line).contains(&mutant.line)
}

/// Counts the kills. One that could not be tried is neither.
fn survivors<T>(mutants: Vec<T>, results: Vec<VariantResult>, sheet: &mut Sheet) -> Vec<T> {
    sheet.call.mutants.killed +=
        results.iter().filter(|result| **result == VariantResult::Noticed).count() as u32;
    let tried = mutants.into_iter().zip(results);
    tried.filter(|(_, result)| *result == VariantResult::Unnoticed).map(|(mutant, _)| mutant).collect()
}

/// Against tests that have not been seen to pass in the scratch checkout.
fn survivors_of_others<'m, 'c>(
    evidence: &Evidence,
    lab: &Results,
    mutants: Vec<&'m Mutant<'c>>,
    tests: &[Tested],
    sheet: &mut Sheet,
) -> Step<Vec<&'m Mutant<'c>>> {
    // A mutant that lives is as good as a control. Many do not wait for one in a checkout that is untried.
    let early = match mutants.len() <= FEW_MUTANTS || !evidence.own_tests.is_empty() {
        true => Some(tried(evidence, lab, &mutants, only(tests), vec![], sheet)?),
        false => None,
    };
    if let Some(results) = early.as_ref().filter(|results| results.contains(&VariantResult::Unnoticed)) {
        return Ok(survivors(mutants, results.clone(), sheet));
    }
    let Ok(control) = lab.of(evidence.unchanged(only(tests)))? else { return Ok(vec![]) };
    sheet.call.mutants.ms += millis(control.duration);
    let unsound: Vec<_> = tests.iter().filter(|test| test.status(control) != Status::Passed).collect();
    if unsound.len() == tests.len() || unsound.iter().any(|test| test.status(control) != Status::Failed) {
        return Ok(vec![]);
    }
    let excused: Vec<_> = unsound.iter().map(|test| TestId(test.id.clone())).collect();
    let results = match early.filter(|_| excused.is_empty()) {
        Some(results) => results,
        None => tried(evidence, lab, &mutants, only(tests), excused, sheet)?,
    };
    Ok(survivors(mutants, results, sheet))
}

/// Those of `tests` that reach these mutants.
///
/// With their functions made to raise, those tests fail. A line outside any function may reach every test.
fn reaching(
    evidence: &Evidence,
    lab: &Results,
    mutants: &[&Mutant],
    mut tests: Vec<Tested>,
    sheet: &mut Sheet,
) -> Step<Option<Vec<Tested>>> {
    let mut functions = changed_functions(evidence.play.change);
    functions.retain(|function| mutants.iter().any(|mutant| holds(function, mutant)));
    let whole_suite = passing(evidence).len();
    if whole_suite > 1
        && mutants.iter().all(|mutant| functions.iter().any(|function| holds(function, mutant)))
    {
        let are_the_rest = tests.len() < whole_suite;
        let trial = Trial {
            name: "code that raises",
            written: all_gutted(&functions, Gut::Raises),
            only: if are_the_rest { only(&tests) } else { vec![] },
            is_terse: true,
            ..Trial::default()
        };
        let Ok(run) = lab.of(trial)? else { return Ok(None) };
        sheet.call.mutants.ms += millis(run.duration);
        // A test may swallow what was raised, so none in the whole suite tells nothing.
        if are_the_rest || tests.iter().any(|test| test.status(run) != Status::Passed) {
            tests.retain(|test| test.status(run) != Status::Passed);
        }
    }
    Ok(Some(tests))
}
