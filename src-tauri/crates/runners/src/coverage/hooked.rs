//! The lines that hooks recorded, one file for each process.

use std::{collections::BTreeSet, path::PathBuf};

use serde::Deserialize;

use super::{CoveredLanguage, Tally};

#[derive(Deserialize)]
struct Record {
    /// `None` if the process ran none of the project's code.
    language: Option<CoveredLanguage>,
    files: Vec<FileLines>,
    #[serde(default)]
    outside: Vec<PathBuf>,
}

#[derive(Deserialize)]
struct FileLines {
    file: PathBuf,
    #[serde(default)]
    ran: Vec<u32>,
    #[serde(default)]
    unrun: Vec<u32>,
    /// Why the hook does not trust its own lines for this file.
    unsure: Option<String>,
}

pub fn read(text: &str, tally: &mut Tally, loaded: &mut BTreeSet<PathBuf>) {
    // A process that was killed as it wrote leaves half a record, and counts as never run.
    let Ok(record) = serde_json::from_str::<Record>(text) else { return };
    loaded.extend(record.outside);
    let Some(language) = record.language else { return };
    tally.measured(language);
    for FileLines { file, ran, unrun, unsure } in record.files {
        if let Some(reason) = unsure {
            tally.distrust(&file, reason);
        }
        let lines =
            ran.into_iter().map(|line| (line, true)).chain(unrun.into_iter().map(|line| (line, false)));
        match language {
            CoveredLanguage::Ruby => tally.add(file, lines),
            _ => tally.add_spans(&file, lines.map(|(line, ran)| (line as usize, line as usize, ran))),
        }
    }
}
