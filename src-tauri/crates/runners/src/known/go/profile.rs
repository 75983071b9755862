//! Go's cover profile.

use std::collections::BTreeMap;

use crate::coverage::{CoveredLanguage, Tally};
use crate::{
    input::{Pattern, pattern},
    known::go::results::Modules,
};

pub fn read(lines: impl Iterator<Item = String>, modules: &Modules, tally: &mut Tally) {
    static BLOCK: Pattern = pattern!(r"^(.+):(\d+)\.\d+,(\d+)\.\d+ (\d+) (\d+)$");
    // Each package's test binary lists every block again.
    let mut files: BTreeMap<String, BTreeMap<(usize, usize), bool>> = BTreeMap::new();
    for line in lines {
        if line.starts_with("mode: ") {
            tally.measured(CoveredLanguage::Go);
        }
        let Some((_, [file, first, last, statements, count])) =
            BLOCK.captures(&line).map(|found| found.extract())
        else {
            continue;
        };
        if let (Ok(first), Ok(last), false) = (first.parse(), last.parse(), statements == "0") {
            *files.entry(file.to_owned()).or_default().entry((first, last)).or_default() |= count != "0";
        }
    }
    for (name, blocks) in files {
        let file = modules.locate(&name).unwrap_or_else(|| name.into());
        tally.add_spans(&file, blocks.into_iter().map(|((first, last), ran)| (first, last, ran)));
    }
}
