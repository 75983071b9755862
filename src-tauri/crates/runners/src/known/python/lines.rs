//! Reads what `_umpire/lines.py` recorded.
//!
//! - `.loaded`: the files that one process loaded.
//! - `.statements`: a watched file, and then the first and last line of each of its statements.
//! - `.ran`, beside that: a byte for each line, which is 1 if the line ran.
//! - `.doubt`: a watched file, and why lines of it may have run unseen.

use std::{collections::BTreeSet, fs, path::Path};

use crate::{
    CoveredLanguage,
    coverage::Tally,
    input::{self, has_extension},
    results::Findings,
};

/// In the run's folder.
pub const FOLDER: &str = "python";

pub fn read(folder: &Path, findings: &mut Findings, tally: &mut Tally) {
    let entries = input::entries(folder);
    let with = |extension| entries.iter().filter(move |entry| has_extension(entry, extension));
    for file in with("loaded").flat_map(|entry| input::lines(entry)) {
        if tally.workspace.relative(&file).is_some() {
            tally.measured(CoveredLanguage::Python);
            tally.add(file, []);
        } else {
            findings.loaded.insert(file.into());
        }
    }

    let mut wholly_run = BTreeSet::new();
    for entry in with("statements") {
        let mut rows = input::lines(entry);
        let (Some(file), Ok(map)) = (rows.next(), fs::read(entry.with_extension("ran"))) else { continue };
        let span = |row: String| {
            let (first, last) = row.split_once(' ')?;
            let (first, last): (u32, u32) = (first.parse().ok()?, last.parse().ok()?);
            Some((first..=last, map.get(first as usize..=last as usize)?.contains(&1)))
        };
        let spans: Vec<_> = rows.filter_map(span).collect();
        if spans.iter().all(|(_, ran)| *ran) {
            wholly_run.insert(file.clone());
        }
        tally.measured(CoveredLanguage::Python);
        tally.add(file, spans.into_iter().flat_map(|(lines, ran)| lines.map(move |line| (line, ran))));
    }

    for mut rows in with("doubt").map(|entry| input::lines(entry)) {
        if let (Some(file), Some(reason)) = (rows.next(), rows.next())
            && !wholly_run.contains(&file)
        {
            tally.distrust(file, reason);
        }
    }
}
