//! The body of a commit: what was done, and how it is proved.

use umpire_git::{ChangeKind, FileChange};
use umpire_referee::ACCOUNT_HEADING;

use crate::model::{Criterion, CriterionStanding, NewDependency, Proof, ProofKind};
use crate::text::listed;

const MOST_TESTS: usize = 10;

#[derive(Default)]
pub(super) struct Account<'a> {
    pub files: &'a [FileChange],
    pub dependencies: &'a [NewDependency],
    pub criteria: &'a [Criterion],
    /// Those that a criterion has are not listed again.
    pub tests: &'a [Proof],
    /// A red's tests.
    pub failing: &'a [String],
}

impl Account<'_> {
    /// Each line but the headings is an item of a list, so that no name can pass for a trailer.
    pub fn lines(&self) -> Vec<String> {
        let kinds = [
            (ChangeKind::Added, "Added"),
            (ChangeKind::Modified, "Changed"),
            (ChangeKind::Renamed, "Moved"),
            (ChangeKind::Deleted, "Deleted"),
        ];
        let mut lines = vec![ACCOUNT_HEADING.to_owned()];
        for (kind, verb) in kinds {
            let paths: Vec<_> =
                self.files.iter().filter(|file| file.kind == kind).map(|file| &file.path).collect();
            lines.extend((!paths.is_empty()).then(|| format!("- {verb} {}", listed(paths.into_iter()))));
        }
        if !self.dependencies.is_empty() {
            let names: std::collections::BTreeSet<_> =
                self.dependencies.iter().map(|new| &new.name).collect();
            lines.push(format!("- Now depends on {}", listed(names.into_iter())));
        }
        let is_claimed = |test: &&Proof| {
            self.criteria.iter().flat_map(|criterion| &criterion.proofs).any(|proof| proof.test == test.test)
        };
        let tests: Vec<_> = self.tests.iter().filter(|test| !is_claimed(test)).collect();
        let mut proofs: Vec<_> = self.criteria.iter().map(of_criterion).collect();
        proofs.extend(tests.iter().take(MOST_TESTS).map(|test| of_test(test)));
        proofs.extend((tests.len() > MOST_TESTS).then(|| format!("- And {} more", tests.len() - MOST_TESTS)));
        proofs.extend(self.failing.iter().take(MOST_TESTS).map(|test| format!("- Fails so far: {test}")));
        if !proofs.is_empty() {
            lines.extend([String::new(), "How it is proved:".into()]);
        }
        [lines, proofs].concat()
    }
}

fn of_criterion(criterion: &Criterion) -> String {
    let (text, tests) =
        (criterion.text.trim_end_matches('.'), listed(criterion.proofs.iter().map(|own| &own.test)));
    match criterion.standing {
        CriterionStanding::Proved => format!("- Proved: \"{text}\", by {tests}"),
        CriterionStanding::CoveredAlready => format!("- Covered already: \"{text}\", by {tests}"),
        CriterionStanding::NoEvidence => format!("- No evidence: \"{text}\""),
    }
}

fn of_test(proof: &Proof) -> String {
    let how = match proof.kind {
        ProofKind::FailedBefore => "Failed before, passes now",
        ProofKind::PassedBefore => "Passed before too",
        ProofKind::Challengers => "The challenger's, passes now",
    };
    format!("- {how}: {}", proof.test)
}

/// Breaks an item between its words.
pub(super) fn wrapped(line: &str, width: usize) -> Vec<String> {
    let mut lines = vec![String::new()];
    for word in line.split(' ') {
        match lines.last_mut() {
            Some(last) if last.is_empty() => last.push_str(word),
            Some(last) if last.len() + word.len() < width => last.extend([" ", word]),
            _ => lines.push(format!("  {word}")),
        }
    }
    lines
}
