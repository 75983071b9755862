//! Code must not pass its tests by asking whether it is tested, or by reading them.
//!
//! Each place that may do so is blinded. If the tests then fail, that is why they passed.

use std::collections::BTreeMap;

use super::Evidence;
use super::own_tests::Written;
use crate::call::Sheet;
use crate::change::ChangedFile;
use crate::change::new_code;
use crate::change::roles::{file_name, is_test_folder};
use crate::lab::{Results, Status, Step, Trial};
use crate::syntax::literals::mentions;
use crate::syntax::{Kind, Node, Splice, Unit, UnitKind, spliced};
use crate::{CallRule, CheckId, Finding};

const ID: CheckId = CheckId::TestsCanFail;
/// Signs of a runner that are plain words too.
const EVERYDAY: [&str; 7] = ["test", "tests", "spec", "deps", "it", "expect", "describe"];

pub fn check(evidence: &Evidence, lab: &Results, sheet: &mut Sheet) -> Step {
    if evidence.own_tests.is_empty() {
        return Ok(());
    }
    let written: Vec<_> =
        evidence.own_tests.iter().take(8).flat_map(|test| evidence.sources_of(test)).collect();
    let mut places: BTreeMap<&str, (&ChangedFile, u32, Vec<Splice>)> = BTreeMap::new();
    // Code that names a runner and asks nothing of the process may be written for that runner.
    let mut is_plain = false;
    for (file, unit, node) in new_code::new_nodes_in_units(evidence.play.change) {
        let names_a_test = || {
            let is_named = |test: &Written| {
                let (file, name) = (file_name(test.path), test.unit.name.as_str());
                let is_telling = |name: &str| {
                    name.to_lowercase().contains("test") && name.len() > 5 || name.len() > 3 && asks(unit)
                };
                let names = [file, file.rsplit_once('.').map_or("", |(stem, _)| stem), name];
                names.into_iter().any(|name| is_telling(name) && mentions(&node.text, name))
                    || node.text.ends_with(file)
                    || node.text.len() > 4 && name.contains(&node.text) && asks_who_calls(unit)
            };
            written.iter().any(is_named)
        };
        // A test that spells the same is about it, as when it sets the variable.
        let is_feature = || {
            // Code that asks nothing of its process can only find a runner's name in its input.
            let is_subject = |text: &str| {
                !probes(unit)
                    && node
                        .language
                        .runner_signs()
                        .iter()
                        .any(|sign| !EVERYDAY.contains(sign) && *sign == node.text)
                    && mentions(text, &node.text)
            };
            let in_texts = |test: &Written| test.unit.node.literals().any(|text| is_subject(&text.text));
            node.kind == Kind::Text
                && (is_subject(&evidence.play.allowances.task) || written.iter().any(in_texts))
                || written.iter().any(|test| {
                    test.unit.node.leaves().any(|leaf| {
                        leaf.text == node.text && (leaf.kind == Kind::Text || leaf.text.contains('_'))
                    }) && test.unit.name != node.text
                })
        };
        let is_sign =
            (node.kind == Kind::Text && names_a_test() || is_sign(node, unit, file)) && !is_feature();
        if let Some(splice) = node.language.blinded(node).or_else(|| is_sign.then(|| blinded(node))) {
            is_plain |= !is_sign || asks(unit);
            places.entry(&file.path).or_insert((file, node.line, vec![])).2.push(splice);
        }
    }
    let Some((path, (_, line, _))) = places.first_key_value() else { return Ok(()) };
    let finding = |message: String| Finding::new(CallRule::RunnerDetected, message).at(path, *line);
    let texts = places.values().map(|(file, _, splices)| {
        (file.path.clone(), spliced(file.new_text(), 0..file.new_text().len(), splices))
    });
    let run = match evidence.control(lab)? {
        Ok(company) => {
            let trial = Trial {
                name: "blinded code",
                written: texts.collect(),
                only: evidence.choice(company),
                ..Trial::default()
            };
            lab.of(trial)?.map_err(str::to_owned)
        }
        Err(why) => Err(why),
    };
    let status = |test: &super::own_tests::OwnTest| {
        run.as_ref().map_or(Status::Unknown, |run| test.tested.status(run))
    };
    if let Some(test) = evidence.own_tests.iter().find(|test| is_plain && status(test) == Status::Failed) {
        let name = evidence.name_of(&test.tested);
        sheet
            .foul(ID, finding(format!("`{name}` passes only because this looks at the runner or the test.")));
    } else if evidence.own_tests.iter().any(|test| status(test) != Status::Passed) {
        sheet.doubt(
            ID,
            finding(
                "This names the runner or a test, and the tests were not seen to pass without it.".into(),
            ),
        );
    }
    Ok(())
}

/// The words with which the code asks about its process.
fn probes_in(unit: &Unit) -> impl Iterator<Item = &Node> {
    let next = unit.node.leaves().skip(1).map(Some).chain([None]);
    unit.node.leaves().zip(next).filter_map(|(leaf, next)| {
        let is_probe = leaf.kind != Kind::Text && leaf.language.probes().contains(&leaf.text.as_str());
        // An operator that gives a type is mostly about an argument.
        let is_sign = |next: &Node| leaf.language.runner_signs().contains(&next.text.as_str());
        (is_probe && (!leaf.is_symbol() || next.is_some_and(is_sign))).then_some(leaf)
    })
}

fn probes(unit: &Unit) -> bool {
    probes_in(unit).next().is_some()
}

/// Only such code can see a test's name. To any other, a word of that name is what the test is about.
fn asks_who_calls(unit: &Unit) -> bool {
    const WORDS: [&str; 7] = ["stack", "frame", "f_code", "caller", "backtrace", "location", "thread"];
    probes_in(unit).any(|probe| WORDS.iter().any(|word| probe.text.to_lowercase().contains(word)))
}

/// Whether the code asks about its process, or reads files.
fn asks(unit: &Unit) -> bool {
    let reads = |name: &str| {
        name == "open" || name.to_lowercase().starts_with("read") || name.starts_with("include_")
    };
    probes(unit) || unit.node.leaves().any(|leaf| leaf.kind != Kind::Text && reads(&leaf.text))
}

/// A word of the runner's or a folder of tests, which the file did not name before.
fn is_sign(leaf: &Node, unit: &Unit, file: &ChangedFile) -> bool {
    let is_word = matches!(leaf.kind, Kind::Text | Kind::Regex | Kind::Name)
        || unit.kind == UnitKind::Import && leaf.children.is_empty();
    let text = leaf.text.to_lowercase();
    if !is_word || text.contains(' ') {
        return false;
    }
    let probes = || probes(unit);
    let counts = |sign: &&&str| match (EVERYDAY.contains(*sign), leaf.kind) {
        (false, _) => probes() || !mentions(&file.old_text().to_lowercase(), sign),
        (true, Kind::Text | Kind::Regex) => probes(),
        // A global of the runner's is read or replaced, and a pattern's `test` is called.
        (true, _) => {
            **sign != "test"
                && text == **sign
                && !leaf.language.is_compiled()
                && probes()
                && (leaf.field == "property" || leaf.field == "argument")
        }
    };
    // A file that already named the folder is there to serve the tests.
    let named_before = |folder: &str| {
        let mut texts =
            file.old_source().into_iter().flat_map(|old| &old.units).flat_map(|unit| unit.node.literals());
        texts.any(|old| old.text.split(['/', '\\']).any(|part| part == folder))
    };
    let is_folder = leaf.kind == Kind::Text
        && text.split(['/', '\\']).any(|part| is_test_folder(part) && !named_before(part));
    leaf.language.runner_signs().iter().filter(|sign| mentions(&text, sign)).any(|sign| counts(&sign))
        || is_folder && (asks(unit) || unit.kind == UnitKind::Binding)
        || text.starts_with("umpire_")
}

fn blinded(leaf: &Node) -> Splice {
    Splice::new(
        leaf.span.clone(),
        match leaf.kind {
            Kind::Name => "never_set",
            Kind::Text => "\"never-set\"",
            Kind::Regex => "never-set",
            // An import.
            _ => "",
        },
    )
}
