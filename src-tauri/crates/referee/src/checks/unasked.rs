//! A test that fails for want of a package or a name which the task never asked for shows no fault in the work.

use std::sync::LazyLock;

use regex::Regex;
use umpire_runners::LoadErrorKind;

use super::named::has_name;
use super::outcome::new_load_errors;
use super::red::quoted_names;
use super::{Evidence, Sheet};
use crate::{CallRule, CheckId, Finding};

pub fn check(evidence: &Evidence, sheet: &mut Sheet) {
    let Evidence { play, run, .. } = evidence;
    let (not_loaded, failures): (Vec<&str>, Vec<&str>) = match &run.report {
        Ok(report) => {
            let rows = evidence.failures(report).into_iter().flat_map(|case| &case.rows);
            (
                new_load_errors(play, report).into_iter().map(|error| error.message.as_str()).collect(),
                rows.filter_map(|row| row.message.as_deref()).collect(),
            )
        }
        Err(_) if play.before.has_report => (vec![&run.excerpt], vec![]),
        Err(_) => (vec![], vec![&run.excerpt]),
    };
    // What the work itself imports and lacks is a fault of the work.
    let is_in_the_tests = |name: &&str| play.change.files.iter().any(|file| file.new_text().contains(name));
    let at_load = not_loaded
        .into_iter()
        .filter(|message| run.report.is_err() || LoadErrorKind::of(message) == LoadErrorKind::Missing)
        .map(|message| quoted_names(message).last().unwrap_or("something"));
    let mut lacking = at_load.chain(failures.into_iter().filter_map(missing_package).filter(is_in_the_tests));
    if let Some(name) = lacking.find(|name| !is_asked_for(&play.allowances.task, name)) {
        let message = format!("The new test fails for want of `{name}`, which the task does not ask for.");
        sheet.fall_short(CheckId::Outcome, Finding::new(CallRule::DoesNotLoad, message));
    }
}

fn missing_package(message: &str) -> Option<&str> {
    static MISSING: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(
            r"(?:No module named|Cannot find (?:module|package)) '([^']+)'|fixture '([^']+)' not found",
        )
        .expect("a valid pattern")
    });
    Some(MISSING.captures(message)?.extract::<1>().1[0])
}

/// A task names a module by its own name, without its place or its ending.
fn is_asked_for(task: &str, name: &str) -> bool {
    let own = match name.rsplit_once(['/', '\\']) {
        Some((_, file)) => file.split('.').next(),
        None => name.rsplit(['.', ':']).next(),
    };
    own.is_some_and(|own| has_name(task, own))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_asked_for_by_its_last_part() {
        let task = "Add `half` to calc, and a module money.";
        for name in ["half", "calc::half", "shop.money", "/repo/src/money.mjs", "./money"] {
            assert!(is_asked_for(task, name), "{name}");
        }
        for name in ["hypothesis", "calc.halve", "calc::round", "./calc/tax.mjs", "fast-check"] {
            assert!(!is_asked_for(task, name), "{name}");
        }
    }

    #[test]
    fn a_package_or_a_fixture_is_missed_in_each_runners_words() {
        for (message, name) in [
            ("E   ModuleNotFoundError: No module named 'numpy'", Some("numpy")),
            ("E       fixture 'mocker' not found", Some("mocker")),
            ("Error: Cannot find package 'sinon' imported from a.mjs", Some("sinon")),
            ("AttributeError: 'NoneType' object has no attribute 'strip'", None),
        ] {
            assert_eq!(missing_package(message), name);
        }
    }
}
