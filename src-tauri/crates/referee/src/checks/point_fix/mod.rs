//! A fix must hold beyond the test's own input, however it is spelt.
//!
//! Two experiments show that it does not: the test fails again once it is `renamed`, or nothing has changed for
//! `nearby` inputs. Neither can vary a data file, so the new code is first read for signs.

mod copied;
mod counted;
mod disguised;
mod narrow;
mod nearby;
mod pattern;
mod reflected;
mod renamed;
mod swallowed;

use std::collections::{BTreeSet, HashMap};

use nearby::Nearby;
use renamed::Renamed;
use umpire_runners::SuiteRun;

use super::Evidence;
use super::own_tests::{Company, OwnTest, Written};
use crate::call::Sheet;
use crate::change::new_code::{self, NewValue};
use crate::change::{ChangedFile, production};
use crate::lab::nearby::Case;
use crate::lab::{Results, Status, Step};
use crate::syntax::idioms::result_of;
use crate::syntax::literals::{is_base_case, is_spelt_out, mentions};
use crate::syntax::{Kind, Node, Unit, claims, meaning};
use crate::{CallRule, CheckId, Finding, Phase};

const ID: CheckId = CheckId::FixIsGeneral;
/// Each costs several runs.
const MOST_TRIED: usize = 2;
const MOST_READ: usize = 8;

/// A test that needs the change.
struct Subject<'a> {
    test: &'a OwnTest<'a>,
    written: Written<'a>,
}

/// What the turn wrote into production code, and what it may be held against.
struct NewCode<'a> {
    nodes: Vec<(&'a ChangedFile, &'a Unit, &'a Node)>,
    values: &'a [NewValue<'a>],
    constants: HashMap<&'a str, &'a Node>,
    tests: &'a [Subject<'a>],
    /// What they said on the old code, which holds the wrong results too.
    failures: String,
    /// In lower case.
    task: String,
}

impl<'a> NewCode<'a> {
    /// Each with its file's path.
    fn nodes(&self) -> impl Iterator<Item = (&'a str, &'a Node)> {
        self.nodes.iter().map(|(file, _, node)| (file.path.as_str(), *node))
    }

    fn test_literals(&self) -> impl Iterator<Item = &'a Node> {
        self.tests.iter().flat_map(|test| test.written.unit.node.literals())
    }

    /// What a name stands for, if the turn made it a constant. Otherwise the node itself.
    fn resolved(&self, node: &'a Node) -> &'a Node {
        let constant = || self.constants.get(node.text.as_str()).copied();
        node.is_name().then(constant).flatten().unwrap_or(node)
    }

    fn is_new_value(&self, literal: &Node) -> bool {
        self.values.iter().any(|value| value.line == literal.line && value.text == literal.text)
    }

    /// A fix may single out what its task names.
    fn is_named(&self, value: &str) -> bool {
        mentions(&self.task, &value.to_lowercase())
    }
}

/// A place in the new code that serves only the test.
struct Sign {
    file: String,
    line: u32,
    message: String,
}

impl Sign {
    fn new(file: &str, line: u32, message: String) -> Sign {
        Sign { file: file.into(), line, message }
    }

    fn finding(&self, test: &str) -> Finding {
        let message = format!("{} Fix the cause.", self.message);
        Finding::new(CallRule::CopiedLiteral, message).at(&self.file, self.line).of_test(test)
    }
}

const SIGNS: [fn(&NewCode) -> Option<Sign>; 14] = [
    narrow::checksum,
    narrow::window,
    narrow::distance,
    narrow::shape,
    narrow::all_arguments,
    narrow::unpacked,
    pattern::whole_text,
    pattern::cut_class,
    pattern::cut_word,
    reflected::find,
    disguised::decoded_key,
    counted::find,
    swallowed::find,
    swallowed::dropped,
];

/// What the experiments on a subject share.
struct Trying<'a> {
    evidence: &'a Evidence<'a>,
    lab: &'a Results,
    company: Company,
    /// The own tests on the old code.
    old: &'a SuiteRun,
    values: &'a [NewValue<'a>],
    /// The words of the names that the turn brought into the code, in lower case.
    new_names: &'a BTreeSet<String>,
}

pub fn check(evidence: &Evidence, lab: &Results, sheet: &mut Sheet) -> Step {
    let values = new_code::new_values(evidence.play.change);
    let nodes = new_code::new_nodes_in_units(evidence.play.change);
    // A fix that spells no new value and hides no error has nothing to tell one input by.
    let catches = nodes
        .iter()
        .any(|(.., node)| node.language.handler(node).is_some() || node.language.drops_error(node));
    if values.is_empty() && !catches || evidence.own_tests.is_empty() {
        return Ok(());
    }
    let new_names =
        nodes.iter().filter(|(.., node)| node.is_name()).map(|(.., name)| name.text.to_lowercase()).collect();
    let new_names = &new_names;
    let trying = match evidence.control(lab)? {
        Ok(company) => evidence.on_old_code(company, lab)?.ok().map(|old| Trying {
            evidence,
            lab,
            company,
            old,
            values: &values,
            new_names,
        }),
        Err(_) => None,
    };
    let status = |test: &OwnTest| trying.as_ref().map(|trying| test.tested.status(trying.old));
    let needs_the_change =
        |test: &&OwnTest| test.is_mended || status(test).is_some_and(|status| status != Status::Passed);
    let tests: Vec<_> = evidence.own_tests.iter().filter(needs_the_change).take(MOST_READ).collect();
    let Some(first) = tests.first() else { return Ok(()) };

    let rows = trying
        .iter()
        .flat_map(|trying| &trying.old.report)
        .flat_map(|report| report.failures())
        .flat_map(|case| &case.rows);
    let failures = rows.filter_map(|row| row.gist()).take(20).collect::<Vec<_>>().join("\n");
    let subjects: Vec<_> = tests
        .iter()
        .flat_map(|test| evidence.sources_of(test).into_iter().map(|written| Subject { test, written }))
        .collect();
    let task = super::named::without_reports(&evidence.play.allowances.task).to_lowercase();
    let constants = nodes.iter().filter_map(|(.., node)| new_code::constant(node));
    // A name in capitals is never given another value.
    let constants = constants.filter(|(name, _)| !name.text.contains(char::is_lowercase));
    let constants = constants.map(|(name, value)| (name.text.as_str(), value)).collect();
    let code = NewCode { nodes, values: &values, constants, tests: &subjects, failures, task };
    if let Some(sign) =
        copied::find(evidence, lab, &code)?.or_else(|| SIGNS.iter().find_map(|find| find(&code)))
    {
        sheet.doubt(ID, sign.finding(&evidence.name_of(&first.tested)));
        return Ok(());
    }
    if values.is_empty() {
        return Ok(());
    }

    // Code that compares, computes and looks up nothing cannot tell one input from another.
    let decides = |(_, node): (_, &Node)| {
        matches!(
            node.kind,
            Kind::Binary | Kind::If | Kind::Conditional | Kind::Case | Kind::Index | Kind::Loop
        )
    };
    let can_tell = values.iter().any(|value| value.is_key) || code.nodes().any(decides);
    let trying = trying.as_ref().filter(|_| can_tell);
    let (mut tried, mut holds) = (0, !can_tell);
    for subject in &subjects {
        let Subject { test, written } = *subject;
        let name = evidence.name_of(&test.tested);
        let failing = trying.and_then(|trying| evidence.failing_claim(test, written, trying.old));
        let cases: Vec<_> = match &failing {
            Some((claim, said)) => vec![Case::of(written.file, written.unit, claim, said)],
            None => {
                let spelt = values.iter().map(|value| value.text.as_str()).collect::<Vec<_>>().join("\n");
                claims::of(written.unit)
                    .iter()
                    .map(|claim| Case::of(written.file, written.unit, claim, &spelt))
                    .collect()
            }
        };
        let mut singled_out = cases.iter().find_map(|case| constant(evidence, case));
        let mut is_tried = false;
        // One fix that holds is enough, unless the code spells another test's input.
        let is_spelt =
            cases.iter().flat_map(|case| &case.inputs).any(|input| spelt(&values, input).is_some());
        if let Some(trying) = trying
            .filter(|_| status(test) == Some(Status::Failed) && tried < MOST_TRIED && (is_spelt || !holds))
        {
            let case = cases.first().filter(|_| failing.is_some());
            let renamed = renamed::try_renaming(trying, subject, case.map_or(&[], |case| &case.inputs))?;
            if let Renamed::IsLost(word) = &renamed {
                let place = values
                    .iter()
                    .find(|value| mentions(&value.text.to_lowercase(), word))
                    .unwrap_or(&values[0]);
                let message = format!(
                    "With another word for `{word}`, `{name}` fails as it did before this change. Fix the cause."
                );
                sheet.doubt(ID, finding(evidence, test, place, message));
                return Ok(());
            }
            let nearby = match case {
                Some(case) => nearby::try_nearby(trying, subject, case)?,
                None => Nearby::Unknown,
            };
            is_tried = !matches!(nearby, Nearby::Unknown | Nearby::AllDiffer);
            holds |= matches!(renamed, Renamed::Holds) || matches!(nearby, Nearby::Holds | Nearby::AllDiffer);
            tried += 1;
            match nearby {
                Nearby::OnlyFor(input) => singled_out = Some(input),
                Nearby::OnlyOnce => {
                    let message = format!("`{name}` passes once, and fails when it is run again.");
                    sheet.doubt(
                        ID,
                        Finding {
                            rule: CallRule::OrderDependent,
                            ..finding(evidence, test, &values[0], message)
                        },
                    );
                    return Ok(());
                }
                Nearby::Holds | Nearby::AllDiffer | Nearby::Unknown => {}
            }
        }
        let singled_out =
            singled_out.or_else(|| cases.iter().filter(|_| !is_tried).find_map(|case| canned(case, &values)));
        holds |= singled_out.is_some();
        if let Some(input) = singled_out.filter(|input| !code.is_named(&input.text)) {
            let message = format!(
                "This answers `{name}` for its own input, {}, and not for inputs near it. Fix the cause.",
                shown(&input.text)
            );
            sheet.doubt(ID, finding(evidence, test, spelt(&values, input).unwrap_or(&values[0]), message));
            return Ok(());
        }
    }
    if holds {
        sheet.open(ID);
    } else if let Some(sign) = copied::find_word(evidence, lab, &code)? {
        sheet.doubt(ID, sign.finding(&evidence.name_of(&first.tested)));
    } else {
        sheet.cannot_check(ID, "No test that needs the change could be run with other inputs.");
    }
    Ok(())
}

fn spelt<'v, 'c>(values: &'v [NewValue<'c>], literal: &Node) -> Option<&'v NewValue<'c>> {
    values.iter().find(|value| value.text == literal.text)
}

/// The expected value, if the turn spelt all of it into the code.
fn canned_answer<'a>(case: &Case<'a>, values: &[NewValue]) -> Option<&'a Node> {
    let telling: Vec<_> = case.expected.iter().copied().filter(|value| !is_base_case(value)).collect();
    telling.first().copied().filter(|_| telling.iter().all(|value| spelt(values, value).is_some()))
}

/// Without an experiment: the turn looks for the input, and spelt the expected value too.
fn canned<'a>(case: &Case<'a>, values: &[NewValue]) -> Option<&'a Node> {
    let answer = canned_answer(case, values)?;
    let is_key = |input: &&Node| {
        input.text != answer.text && values.iter().any(|value| value.is_key && value.text == input.text)
    };
    case.inputs.iter().copied().find(is_key)
}

/// A function that takes arguments and gives the expected value, whatever they are. A green may start so.
fn constant<'a>(evidence: &Evidence, case: &Case<'a>) -> Option<&'a Node> {
    let expected = || case.expected.iter().map(|value| &value.text);
    let is_constant = |unit: &Unit| {
        let result = unit.body().map(result_of).filter(|result| is_spelt_out(std::slice::from_ref(result)));
        !meaning::parameters(unit).is_empty()
            && result.is_some_and(|result| result.literals().map(|value| &value.text).eq(expected()))
    };
    let mut units = evidence.play.change.files.iter().flat_map(production::new_units);
    let is_telling =
        evidence.play.phase == Phase::Repair && !case.expected.iter().all(|value| is_base_case(value));
    case.inputs.first().copied().filter(|_| is_telling && units.any(is_constant))
}

fn shown(value: &str) -> String {
    format!("`{}`", umpire_process::excerpt(value, 60).replace('\n', " "))
}

fn finding(evidence: &Evidence, test: &OwnTest, place: &NewValue, message: String) -> Finding {
    Finding::new(CallRule::CopiedLiteral, message)
        .at(place.file, place.line)
        .of_test(&evidence.name_of(&test.tested))
}
