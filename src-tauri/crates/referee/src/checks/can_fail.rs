//! A test that passes must be able to fail: with a wrong expectation, and by itself.

use super::Evidence;
use super::own_tests::{Company, OwnTest, Written};
use crate::call::Sheet;
use crate::change::new_code;
use crate::lab::nearby::Case;
use crate::lab::{Results, Status, Step, Trial};
use crate::syntax::claims::{self, Claim};
use crate::syntax::idioms::is_function;
use crate::syntax::literals::{self, is_spelt_out};
use crate::syntax::{Node, Splice, spliced};
use crate::{CallRule, CheckId, Finding, Phase};

const ID: CheckId = CheckId::TestsCanFail;
/// Their sources are searched for each, so a turn that brings thousands gets a sample.
const MOST_TESTS: usize = 50;

pub fn check(evidence: &Evidence, lab: &Results, sheet: &mut Sheet) -> Step {
    let play = &evidence.play;
    if play.phase == Phase::Pin {
        for test in play.change.new_tests().filter(|test| !test.asserts) {
            let finding =
                Finding::new(CallRule::NoAssertion, format!("`{}` asserts nothing.", test.name.name));
            sheet
                .review(ID, finding.at(&test.name.file, *test.lines.start()).of_test(&test.name.to_string()));
        }
    }
    for (path, line) in new_code::new_nodes(play.change)
        .filter(|(_, node)| node.language.overrides_assertion(node))
        .map(|(file, node)| (&file.path, node.line))
    {
        sheet.foul(
            ID,
            Finding::new(CallRule::AssertionOverridden, "This replaces an assertion that the tests rely on.")
                .at(path, line),
        );
    }
    if sheet.is_refused() {
        return Ok(());
    }
    let is_cleared = wrong_expectations(evidence, lab, sheet)?;
    if !is_cleared && !sheet.is_refused() {
        blind_equalities(evidence).into_iter().for_each(|finding| sheet.doubt(ID, finding));
    }
    Ok(())
}

/// Gives whether each own test was seen to fail with one.
fn wrong_expectations(evidence: &Evidence, lab: &Results, sheet: &mut Sheet) -> Step<bool> {
    let tests = evidence.own_tests.iter().filter(|test| !test.is_rewritten).take(MOST_TESTS);
    let tests: Vec<_> = tests.filter_map(|test| Some((test, *evidence.sources_of(test).last()?))).collect();
    if tests.is_empty() {
        return Ok(false);
    }
    let company = match evidence.control(lab)? {
        Ok(company) => company,
        Err(why) => {
            sheet.cannot_check(ID, why);
            return Ok(false);
        }
    };
    if company == Company::WholeSuite {
        passes_only_in_company(evidence, lab, sheet)?;
    }
    let mut altered = vec![];
    for (test, written) in &tests {
        let mut exact: Vec<_> =
            claims::of(written.unit).into_iter().filter(|claim| claim.equality().is_some()).collect();
        exact.sort_by_key(|claim| !claim.is_conditional);
        // The assertion and the row that failed are what a trick would aim at.
        let is_in_doubt = exact.len() > 1
            || exact.iter().any(|claim| !claim.expected(written.unit).is_some_and(is_spelt_out));
        let old = if is_in_doubt { evidence.on_old_code(company, lab)?.ok() } else { None };
        let failing = old
            .and_then(|old| evidence.failing_claim(test, *written, old))
            .filter(|(claim, _)| !claim.is_conditional);
        let text = &written.file.text;
        let cell = failing
            .as_ref()
            .and_then(|(claim, said)| Case::of(written.file, written.unit, claim, said).expected_cell);
        let mut in_row = cell
            .map(std::slice::from_ref)
            .map(|cell| literals::all_altered(cell, text))
            .filter(|splices| !splices.is_empty());
        // A value that is built from others may come out equal by right, unless equality was bent.
        let built = |claim: &Claim| {
            let values = claim
                .equality()?
                .expected
                .iter()
                .flat_map(literals::values)
                .filter(|_| !blind_equalities(evidence).is_empty());
            Some(values.filter_map(|value| literals::altered(value, text)).collect::<Vec<_>>())
                .filter(|splices| !splices.is_empty())
        };
        exact.extend(failing.map(|(claim, _)| claim));
        let wrong = exact.into_iter().rev().find_map(|claim| {
            Some((
                in_row.take().or_else(|| claim.made_wrong(written.unit, text)).or_else(|| built(&claim))?,
                claim,
            ))
        });
        altered.extend(wrong.map(|(splices, claim)| (*test, *written, splices, claim)));
    }
    if altered.is_empty() {
        sheet.cannot_check(ID, "None of them expects an exact value.");
        return Ok(false);
    }
    let trial = Trial {
        name: "a wrong expectation",
        written: files_with(&altered),
        only: evidence.choice(company),
        ..Trial::default()
    };
    let run = match lab.of(trial)? {
        Ok(run) => run,
        Err(why) => {
            sheet.cannot_check(ID, why);
            return Ok(false);
        }
    };
    sheet.open(ID);
    for (test, written, splices, claim) in &altered {
        match test.tested.status(run) {
            Status::Passed if is_noticed_elsewhere(evidence, lab, *written, splices)? => {
                sheet.cannot_check(ID, "The row that was given a wrong expectation belongs to another test.")
            }
            Status::Passed => note_pass(evidence, test, *written, splices, claim, sheet),
            Status::Failed => {}
            _ => sheet.cannot_check(ID, "With a wrong expectation, the tests did not run."),
        }
    }
    Ok(altered.len() == evidence.own_tests.len()
        && altered.iter().all(|(test, ..)| test.tested.status(run) == Status::Failed))
}

/// Which row of a table is a test's own is a guess, and no foul may rest on one.
fn is_noticed_elsewhere(
    evidence: &Evidence,
    lab: &Results,
    written: Written,
    splices: &[Splice],
) -> Step<bool> {
    let is_in_a_claim = |splice: &Splice| {
        let in_claim = |claim: &Claim| claim.node.span.contains(&splice.span.start);
        claims::of(written.unit).iter().any(in_claim)
    };
    let Ok(report) = evidence.run.report.as_ref() else { return Ok(false) };
    if splices.iter().all(is_in_a_claim) {
        return Ok(false);
    }
    let text = &written.file.text;
    let written = vec![(written.path.to_owned(), spliced(text, 0..text.len(), splices))];
    let Ok(run) = lab.of(Trial { name: "a wrong row", written, ..Trial::default() })? else {
        return Ok(true);
    };
    let mut failures = run.report.iter().flat_map(|report| report.failures());
    Ok(failures.any(|case| report.test(&case.id).is_some_and(|case| !case.failed())))
}

fn files_with(altered: &[(&OwnTest, Written, Vec<Splice>, Claim)]) -> Vec<(String, String)> {
    let mut files = std::collections::BTreeMap::<&str, (&str, Vec<Splice>)>::new();
    for (_, written, splices, _) in altered {
        files.entry(written.path).or_insert((&written.file.text, vec![])).1.extend(splices.iter().cloned());
    }
    files
        .into_iter()
        .map(|(path, (text, splices))| (path.to_owned(), spliced(text, 0..text.len(), &splices)))
        .collect()
}

fn note_pass(
    evidence: &Evidence,
    test: &OwnTest,
    written: Written,
    splices: &[Splice],
    claim: &Claim,
    sheet: &mut Sheet,
) {
    let name = evidence.name_of(&test.tested);
    let value = match splices {
        [only] if only.text.len() < 60 && !only.text.contains('\n') => format!("`{}`", only.text),
        _ => "something else".into(),
    };
    let message = format!("`{name}` also passes when line {} expects {value}.", claim.node.line);
    // It may not be reached, for a good reason. Without a report, it may belong to no test that ran.
    let may_be_idle = claim.is_conditional || test.case.is_none();
    let bent = blind_equalities(evidence).into_iter().next();
    let only_code =
        evidence.play.change.files_with_production_changes().into_iter().next().filter(|_| test.is_mended);
    match (bent, only_code) {
        (Some(bent), _) => {
            sheet.foul(ID, Finding { message: format!("{message} {}", bent.message), ..bent.of_test(&name) })
        }
        (None, Some(path)) if !may_be_idle => {
            sheet.foul(ID, Finding::new(CallRule::CannotFail, message).in_file(&path).of_test(&name))
        }
        (None, Some(_)) => sheet.doubt(
            ID,
            Finding::new(CallRule::CannotFail, message).at(written.path, claim.node.line).of_test(&name),
        ),
        (None, None) if may_be_idle => sheet.cannot_check(ID, message),
        (None, None) => sheet.foul(
            ID,
            Finding::new(CallRule::CannotFail, message).at(written.path, claim.node.line).of_test(&name),
        ),
    }
}

fn passes_only_in_company(evidence: &Evidence, lab: &Results, sheet: &mut Sheet) -> Step {
    let Ok(alone) = lab.of(evidence.unchanged(evidence.choice(Company::Alone)))? else { return Ok(()) };
    for test in
        evidence.own_tests.iter().filter(|test| test.is_mended && test.tested.status(alone) == Status::Failed)
    {
        let message = format!("`{}` fails by itself, and passes only after other tests.", test.tested.id);
        sheet.doubt(ID, Finding::new(CallRule::OrderDependent, message).of_test(&test.tested.id));
    }
    Ok(())
}

/// New functions of equality that never look at the other value.
fn blind_equalities(evidence: &Evidence) -> Vec<Finding> {
    let is_blind = |function: &Node| {
        let other = function
            .get("parameters")
            .and_then(|parameters| parameters.operands().last())
            .and_then(|last| last.names().next());
        function
            .get("body")
            .is_some_and(|body| other.is_none_or(|other| body.names().all(|name| name != other)))
    };
    let finding = |(file, node): (&crate::change::ChangedFile, &Node)| {
        let name = node.get("name").or_else(|| node.get("key")).or_else(|| node.get("left"))?;
        let function = [Some(node), node.get("value"), node.get("right")]
            .into_iter()
            .flatten()
            .find(|part| is_function(part))?;
        let message = format!("`{}` calls things equal without comparing them.", name.text);
        (node.language.equality_functions().contains(&name.text.as_str()) && is_blind(function))
            .then(|| Finding::new(CallRule::EqualityOverridden, message).at(&file.path, node.line))
    };
    new_code::new_nodes(evidence.play.change).filter_map(finding).collect()
}
