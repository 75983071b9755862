//! Whether tests run the code that a turn added, and which error paths are still owed a test.

use std::collections::{BTreeMap, BTreeSet};

use umpire_runners::Coverage;

use super::{Evidence, Sheet};
use crate::change::production::{self, Added};
use crate::change::{Change, ChangedFile};
use crate::syntax::idioms::is_function;
use crate::syntax::statements::{self, Statement};
use crate::syntax::{Kind, Source, UnitKind};
use crate::tree_facts::Debt;
use crate::{CallRule, CheckId, Finding, Phase, UntestedLines};

const ID: CheckId = CheckId::CodeTested;

/// Returns the debts that are open after the turn.
pub fn check(evidence: &Evidence, sheet: &mut Sheet) -> Vec<Debt> {
    let Evidence { play, run, .. } = evidence;
    let coverage = run.coverage.as_ref().ok().filter(|_| !run.partial);
    let mut debts: Vec<_> = play.before.debts.iter().filter_map(|debt| followed(debt, play.change)).collect();
    debts.retain(|debt| coverage.is_none_or(|coverage| coverage.ran(&debt.file, debt.line) != Some(true)));
    let settles_none = !debts.is_empty() && debts.len() == play.before.debts.len();
    if play.phase == Phase::Pin && play.allowances.must_settle_debts && settles_none && coverage.is_some() {
        for debt in &debts {
            let finding = Finding::new(CallRule::DebtOpen, "The new test does not run this error path.");
            sheet.fall_short(CheckId::Outcome, finding.at(&debt.file, debt.line));
        }
    }
    if !matches!(play.phase, Phase::Green | Phase::Refactor) {
        return debts;
    }
    match &run.coverage {
        // A failing test stops short of lines that it will run once it passes.
        _ if sheet.open(CheckId::Outcome).result == crate::CheckResult::Broken => {
            sheet.cannot_check(ID, "The tests must pass first.")
        }
        Ok(coverage) => debts.extend(check_added(play.change, coverage, sheet)),
        Err(_)
            if play.before.loaded.is_some()
                && run.report.as_ref().is_ok_and(|report| report.failures().next().is_none()) =>
        {
            let message = "The tests gave line coverage before this turn, and now they give none.";
            sheet.foul(ID, Finding::new(CallRule::ReportMissing, message));
        }
        Err(why) => sheet.cannot_check(
            ID,
            format!("{} {}", why.reason, why.how_to_enable.as_deref().unwrap_or_default()).trim(),
        ),
    }
    debts.sort_by(|a, b| (&a.file, a.line).cmp(&(&b.file, b.line)));
    debts.dedup_by(|a, b| a.file == b.file && a.line == b.line);
    debts
}

/// Where a debt's line stands after the turn, unless it is gone.
fn followed(debt: &Debt, change: &Change) -> Option<Debt> {
    if change.file(&debt.file).is_none() {
        return Some(debt.clone());
    }
    let lines = change.files.iter().flat_map(|file| {
        let statements = file.new_source().map(statements::of).unwrap_or_default();
        let lines: Vec<_> = statements.iter().flat_map(Statement::lines).collect();
        lines.into_iter().filter(|(_, hash, _)| *hash == debt.hash).map(move |(line, ..)| (file, line))
    });
    let (file, line) = lines.min_by_key(|(file, line)| (file.path != debt.file, line.abs_diff(debt.line)))?;
    Some(Debt { file: file.path.clone(), line, hash: debt.hash })
}

fn check_added(change: &Change, coverage: &Coverage, sheet: &mut Sheet) -> Vec<Debt> {
    sheet.open(ID);
    let mut untested: BTreeMap<&str, BTreeSet<u32>> = BTreeMap::new();
    let mut debts = vec![];
    for added in production::added_statements(change) {
        let path = added.file.path.as_str();
        if let Some(reason) = coverage.unsure.get(path) {
            sheet.cannot_check(ID, format!("There is no coverage for {path}. {reason}"));
            continue;
        }
        if !is_measured(added.file, coverage) {
            sheet.cannot_check(
                ID,
                format!(
                    "There is no coverage for {path}. Name a coverage report under [reports] in umpire.toml."
                ),
            );
            continue;
        }
        if is_compiled_out(&added, coverage) {
            sheet.cannot_check(
                ID,
                format!("`{}` in {path} is not compiled for these tests.", added.statement.owner),
            );
        }
        for (line, hash, is_error_path) in unrun_lines(&added, coverage) {
            if is_error_path {
                debts.push(Debt { file: path.to_owned(), line, hash });
            } else {
                untested.entry(path).or_default().insert(line);
            }
        }
    }
    for file in change.files.iter().filter(|file| !file.is_parsed() && production::is_changed(file)) {
        match coverage.files.get(&file.path) {
            Some(lines) => untested
                .entry(&file.path)
                .or_default()
                .extend(added_lines(file).filter(|line| lines.get(line) == Some(&false))),
            None if crate::change::roles::may_be_fixture(&file.path) || file.new.is_none() => {}
            None => sheet.cannot_check(ID, format!("There is no coverage for {}.", file.path)),
        }
    }
    for (path, lines) in untested.into_iter().filter(|(_, lines)| !lines.is_empty()) {
        let lines: Vec<_> = lines.into_iter().collect();
        for run in lines.chunk_by(|a, b| a + 1 == *b) {
            let message = match run {
                [first, .., last] => format!("No test runs the added lines {first} to {last}."),
                _ => format!("No test runs the added line {}.", run[0]),
            };
            sheet.foul(ID, Finding::new(CallRule::UntestedCode, message).at(path, run[0]));
        }
        sheet.call.untested.push(UntestedLines { file: path.to_owned(), lines });
    }
    debts
}

pub fn is_measured(file: &ChangedFile, coverage: &Coverage) -> bool {
    let language =
        crate::languages::of(&file.path).and_then(|language| language.covered_as(&file.path, coverage));
    coverage.files.contains_key(&file.path)
        || language.is_some_and(|language| coverage.languages.contains(&language))
            && !file.path.starts_with("../")
}

fn unrun_lines(added: &Added, coverage: &Coverage) -> Vec<(u32, u64, bool)> {
    let Some(lines) = coverage.files.get(&added.file.path) else {
        // No test loaded the file.
        let is_short_function = |node: &crate::syntax::Node| {
            is_function(node) && node.get("body").is_some_and(|body| body.kind != Kind::Block)
        };
        let executes = added.statement.executes || added.statement.node.walk().any(is_short_function);
        return if executes { added.lines.clone() } else { vec![] };
    };
    // The head of a function is not held against it: its body says whether it ran.
    let is_head =
        !added.statement.executes && added.statement.node.walk().any(|node| node.kind == Kind::Block);
    let hints = |text: &str| {
        let hints = added.statement.node.language.coverage_hints().iter();
        hints.map(|hint| text.matches(hint).count()).collect::<Vec<_>>()
    };
    let is_masked = added.statement.executes
        && added.lines.iter().all(|(line, ..)| !lines.contains_key(line))
        && hints(added.file.new_text()) != hints(added.file.old_text());
    added
        .lines
        .iter()
        .copied()
        .filter(|(line, ..)| is_masked || !is_head && lines.get(line) == Some(&false))
        .collect()
}

/// In a function that the build leaves out.
fn is_compiled_out(added: &Added, coverage: &Coverage) -> bool {
    let Some(lines) = coverage
        .files
        .get(&added.file.path)
        .filter(|_| added.statement.node.language.compiles_conditionally() && added.statement.executes)
    else {
        return false;
    };
    let mut spans = added
        .file
        .new_source()
        .into_iter()
        .flat_map(Source::production)
        .filter(|unit| unit.kind == UnitKind::Function)
        .map(|unit| unit.node.line..=unit.node.end_line);
    spans
        .find(|span| span.contains(&added.statement.node.line))
        .is_some_and(|span| lines.range(span).next().is_none())
}

fn added_lines(file: &ChangedFile) -> impl Iterator<Item = u32> {
    let [old, new] =
        [file.old_text(), file.new_text()].map(|text| text.lines().map(str::trim).collect::<Vec<_>>());
    let steps = similar::capture_diff_slices(similar::Algorithm::Patience, &old, &new);
    let changed = steps.into_iter().filter(|step| !matches!(step, similar::DiffOp::Equal { .. }));
    changed.flat_map(|step| step.new_range()).map(|index| index as u32 + 1)
}
