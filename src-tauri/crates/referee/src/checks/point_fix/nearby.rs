//! A real fix changes what some inputs near the test's own give. One that exists only for the test leaves them
//! all as they were.

use std::collections::HashSet;

use umpire_runners::{SuiteRun, TestId, TestOutcome};

use super::{Subject, Trying, canned_answer, spelt};
use crate::change::new_code::NewValue;
use crate::checks::Evidence;
use crate::checks::own_tests::Company;
use crate::lab::nearby::{Case, Copy};
use crate::lab::{Step, Trial};
use crate::syntax::literals::{is_base_case, mentions};
use crate::syntax::{Kind, Node};

pub enum Nearby<'a> {
    Holds,
    OnlyFor(&'a Node),
    /// No input gives what it did, as with a new function. A canned answer would do that too.
    AllDiffer,
    /// Of two unchanged copies, only the first passes.
    OnlyOnce,
    /// The copies cannot be told apart, or an unchanged one does not do what the test does.
    Unknown,
}

/// What the turn did to the result of a nearby input.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Effect {
    None,
    /// It gives what the test expects of its own input.
    SameAnswer,
    OtherAnswer,
}

pub fn try_nearby<'a>(trying: &Trying, subject: &Subject, case: &Case<'a>) -> Step<Nearby<'a>> {
    let (Some(reported), Some((text, mut copies))) = (subject.test.case, case.copies()) else {
        return Ok(Nearby::Unknown);
    };
    let id = |copy: &Copy| {
        TestId::new(
            &reported.scope,
            &[&reported.path[..reported.path.len() - 1], std::slice::from_ref(&copy.name)].concat(),
        )
    };
    let only: Vec<_> = copies.iter().map(id).filter(|_| trying.company == Company::Alone).collect();
    let (name, path) = ("nearby inputs", subject.written.path);
    let trial =
        Trial { name, written: vec![(path.into(), text.clone())], only: only.clone(), ..Trial::default() };
    let Ok(new) = trying.lab.of(trial)? else { return Ok(Nearby::Unknown) };
    let changed = copies.split_off(2);
    let failure_before = |said: &String| {
        let case = trying.old.report.as_ref().ok().and_then(|report| report.test(&reported.id));
        case.into_iter().flat_map(|case| &case.rows).any(|row| row.gist().as_ref() == Some(said))
    };
    match (said(new, &copies[0]), said(new, &copies[1])) {
        (Some(None), Some(None)) if !changed.is_empty() => {}
        // A test may be unfit to run twice. Then it fails in some other way.
        (Some(None), Some(Some(said))) | (Some(Some(said)), Some(None)) if failure_before(&said) => {
            return Ok(Nearby::OnlyOnce);
        }
        _ => return Ok(Nearby::Unknown),
    }
    let trial = Trial { name, only, ..Trial::on_old_code_with(trying.evidence.play.change, path, text) };
    let Ok(old) = trying.lab.of(trial)? else { return Ok(Nearby::Unknown) };
    let Some(Some(failure)) = said(old, &copies[0]) else { return Ok(Nearby::Unknown) };
    // An input that breaks the test in another way is not near.
    let kind = |failure: &str| {
        failure.split(|letter: char| !letter.is_alphabetic()).find(|word| !word.is_empty()).map(str::to_owned)
    };
    let effect = |copy: Copy<'a>| {
        let effect = match (said(old, &copy)?, said(new, &copy)?) {
            (Some(old), Some(new)) if old == new && kind(&old) != kind(&failure) => return None,
            (old, new) if old == new => Effect::None,
            (_, None) => Effect::SameAnswer,
            _ => Effect::OtherAnswer,
        };
        Some((copy, effect))
    };
    let effects: Vec<_> = changed.into_iter().filter_map(effect).collect();
    let input = singled_out(case, &effects, trying.values)
        .or_else(|| told_by_its_length(trying, case, &effects))
        .filter(|input| !is_boundary(trying.evidence, input, trying.values));
    Ok(match input {
        _ if effects.len() < 2 => Nearby::Unknown,
        Some(input) => Nearby::OnlyFor(input),
        None if effects.iter().all(|(_, effect)| *effect == Effect::OtherAnswer) => Nearby::AllDiffer,
        None => Nearby::Holds,
    })
}

/// The words of a copy's failure, or `Some(None)` if it passed.
fn said(run: &SuiteRun, copy: &Copy) -> Option<Option<String>> {
    let mut cases = run.report.as_ref().ok()?.tests.iter();
    let case =
        cases.find(|case| case.path.last().is_some_and(|name| name.trim_end_matches("()") == copy.name))?;
    match case.outcome() {
        TestOutcome::Passed => Some(None),
        TestOutcome::Failed => case
            .rows
            .iter()
            .filter(|row| row.outcome == TestOutcome::Failed)
            .find_map(|row| row.gist())
            .map(Some),
        _ => None,
    }
}

fn singled_out<'a>(case: &Case<'a>, effects: &[(Copy<'a>, Effect)], values: &[NewValue]) -> Option<&'a Node> {
    // Code that spells all of an input may well find it again within a longer one.
    let is_telling = |(copy, _): &&(Copy, Effect)| {
        !(copy.holds_input && copy.input.is_some_and(|input| spelt(values, input).is_some()))
    };
    let effects: Vec<_> = effects.iter().filter(is_telling).collect();
    let of = |input: &Node| -> HashSet<Effect> {
        let own = effects.iter().filter(|(copy, _)| copy.changes(input));
        own.map(|(_, effect)| *effect).collect()
    };
    let has = |wanted| effects.iter().any(|(_, effect)| *effect == wanted);
    // No real fix turns on the last of many decimals.
    let is_isolated = |input: &&Node| {
        let mut tiny = effects.iter().filter(|(copy, _)| copy.is_tiny && copy.changes(input));
        tiny.clone().count() > 1 && tiny.all(|(_, effect)| *effect == Effect::None)
    };
    // A change to another call shifts the whole answer, and says nothing of this one.
    let is_isolated_in_its_call = |input: &&Node| {
        let is_looked_for = spelt(values, input).is_some_and(|value| value.is_key);
        let call = case.one_of_several_calls(input).filter(|_| is_looked_for);
        of(input) == HashSet::from([Effect::None])
            && call.is_some_and(|call| {
                let mut own = case.inputs.iter().filter(|other| call.span.contains(&other.span.start));
                own.all(|other| !of(other).contains(&Effect::OtherAnswer))
            })
    };
    if has(Effect::OtherAnswer) {
        return case
            .inputs
            .iter()
            .copied()
            .find(|input| is_isolated(input) || is_isolated_in_its_call(input));
    }
    let mut exact: Vec<_> =
        case.inputs.iter().copied().filter(|input| of(input) == HashSet::from([Effect::None])).collect();
    // An answer that is the input itself is a word of the code's own, such as the name of a state.
    exact.retain(|input| {
        case.expected.is_empty() || case.expected.iter().any(|value| value.text != input.text)
    });
    exact.sort_by_key(|input| spelt(values, input).is_none());
    if !has(Effect::SameAnswer) {
        return exact.first().copied();
    }
    // The other inputs do not matter to a canned answer, or one is told by a part of it.
    let shapes_the_answer = |input: &&Node| {
        let is_part = |word: &str| {
            word.len() > 1
                && canned_answer(case, values).is_some_and(|answer| {
                    word != answer.text && mentions(&answer.text.to_lowercase(), &word.to_lowercase())
                })
        };
        input.kind == Kind::Text
            && of(input).contains(&Effect::SameAnswer)
            && input.text.split(|letter: char| !letter.is_alphanumeric()).any(is_part)
    };
    let has_an_answer = !case.expected.iter().all(|value| is_base_case(value));
    exact
        .first()
        .copied()
        .filter(|_| has_an_answer)
        .or_else(|| case.inputs.iter().copied().find(shapes_the_answer))
}

/// The new code asks for one length, and no longer text gets anything new.
fn told_by_its_length<'a>(
    trying: &Trying,
    case: &Case<'a>,
    effects: &[(Copy<'a>, Effect)],
) -> Option<&'a Node> {
    let measures = ["len", "length", "size", "count"].iter().any(|name| trying.new_names.contains(*name));
    let has_a_length = trying.values.iter().any(|value| value.is_key && value.text.parse::<usize>().is_ok());
    let is_told = |input: &&Node| {
        let mut longer = effects.iter().filter(|(copy, _)| copy.is_longer && copy.changes(input));
        longer.clone().count() > 1 && longer.all(|(_, effect)| *effect == Effect::None)
    };
    case.inputs.iter().copied().filter(|_| measures && has_a_length).find(is_told)
}

/// A value that the code knew before, and that the turn did not write again, is a boundary of its own.
fn is_boundary(evidence: &Evidence, input: &Node, values: &[NewValue]) -> bool {
    let old = evidence
        .play
        .change
        .files
        .iter()
        .filter_map(|file| file.old_source())
        .flat_map(|source| source.production());
    input.kind == Kind::Number
        && spelt(values, input).is_none()
        && old.flat_map(|unit| unit.node.literals()).any(|known| known.hash == input.hash)
}
