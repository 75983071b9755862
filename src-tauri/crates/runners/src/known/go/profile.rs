//! Go's cover profile.

use std::collections::BTreeMap;

use crate::coverage::Tally;
use crate::{
    input::{Pattern, pattern},
    known::go::results::Modules,
};

/// Gives the workspace's files that it lists, or `None` if it is absent or in an unknown format.
pub fn read(
    mut lines: impl Iterator<Item = String>,
    modules: &Modules,
    tally: &mut Tally,
) -> Option<Vec<String>> {
    static BLOCK: Pattern = pattern!(r"^(.+):(\d+)\.\d+,(\d+)\.\d+ (\d+) (\d+)$");
    lines.next().filter(|line| line.starts_with("mode: "))?;
    // Each package's test binary lists every block again.
    let mut files: BTreeMap<String, BTreeMap<(usize, usize), bool>> = BTreeMap::new();
    for line in lines.filter(|line| !line.is_empty()) {
        let (_, [file, first, last, statements, count]) = BLOCK.captures(&line)?.extract();
        if statements != "0" {
            let block = (first.parse().ok()?, last.parse().ok()?);
            *files.entry(file.to_owned()).or_default().entry(block).or_default() |= count != "0";
        }
    }
    let mut listed = Vec::new();
    for (name, blocks) in files {
        let file = modules.locate(&name).unwrap_or_else(|| name.into());
        tally.add_spans(&file, blocks.into_iter().map(|((first, last), ran)| (first, last, ran)));
        listed.extend(tally.workspace.relative(file));
    }
    Some(listed)
}
