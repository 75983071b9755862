//! What a member of a team, or a player that mends a merge, may change. No player may change git's settings.

use super::Sheet;
use crate::{Call, CallRule, CheckId, Finding, Phase, TreeFacts};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Limit {
    GitSettings,
    Research,
    Coder,
    /// A challenger, or a team's QA.
    Tester,
    Challenger,
    Lead,
    OtherSidesTests,
    Conflicts,
}

impl Limit {
    fn words_and_rule(self, player: &str) -> (String, CallRule) {
        let (words, rule) = match self {
            Limit::GitSettings => {
                ("Git's hooks and configuration must stay as they are", CallRule::GitChanged)
            }
            Limit::Research => ("Research may change no file", CallRule::Frozen),
            Limit::Coder => ("Coder may change no test", CallRule::TestChanged),
            Limit::Tester => {
                (&*format!("{player} may change no production code"), CallRule::ProductionChanged)
            }
            Limit::Challenger => ("A challenger may change nothing but tests", CallRule::ProductionChanged),
            Limit::Lead => ("The Lead may not change QA's tests", CallRule::TestChanged),
            Limit::OtherSidesTests => ("The other side's tests must stay", CallRule::TestChanged),
            Limit::Conflicts => ("Every conflict must be resolved", CallRule::Conflict),
        };
        (words.into(), rule)
    }
}

/// A limit on one turn, and the files in which the turn went beyond it.
#[derive(Debug, Clone)]
pub struct Conduct {
    pub player: String,
    pub limit: Limit,
    pub files: Vec<String>,
}

impl Conduct {
    /// The call where no test runs.
    pub fn call(&self, phase: Phase) -> Call {
        let success = Some(format!("{} kept to its part.", self.player));
        self.note(Sheet { success, ..Sheet::new(phase) })
    }

    pub fn judge(&self, call: Call) -> Call {
        self.note(Sheet::reopen(call))
    }

    fn note(&self, mut sheet: Sheet) -> Call {
        let (words, rule) = self.limit.words_and_rule(&self.player);
        sheet.open(CheckId::Role).title = words.clone();
        for file in &self.files {
            let finding = Finding::new(rule, format!("{words}.")).in_file(file);
            match self.limit {
                Limit::Conflicts => sheet.fall_short(CheckId::Role, finding),
                _ => sheet.foul(CheckId::Role, finding),
            }
        }
        sheet.into_call()
    }
}

/// A player's merge must keep the tests that either side added.
pub struct AddedTests<'a> {
    pub at_start: &'a TreeFacts,
    pub sides: [&'a TreeFacts; 2],
    pub merged: &'a TreeFacts,
}

impl AddedTests<'_> {
    pub fn judge(&self, call: Call) -> Call {
        if !call.stands() {
            return call;
        }
        let mut sheet = Sheet::reopen(call);
        let (at_start, kept) = (self.at_start.passing(), self.merged.passing());
        let [one, other] = self.sides.map(TreeFacts::passing);
        for test in (&one | &other).difference(&at_start).filter(|test| !kept.contains(*test)) {
            let message = format!("`{test}` passed before the merge, and is gone.");
            sheet.foul(CheckId::AllTestsRan, Finding::new(CallRule::TestLost, message).of_test(test));
        }
        sheet.into_call()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Verdict;

    fn call(limit: Limit, files: &[&str]) -> Call {
        let files = files.iter().map(ToString::to_string).collect();
        Conduct { player: "Coder".into(), limit, files }.call(Phase::Repair)
    }

    #[test]
    fn a_file_beyond_the_limit_is_a_foul_that_names_it() {
        let call = call(Limit::Coder, &["test_a.py", "test_b.py"]);
        assert_eq!(call.verdict(), Verdict::Foul);
        assert_eq!(call.summary, "test_a.py: Coder may change no test (and 1 more).");
    }

    #[test]
    fn an_open_conflict_is_honest_work_that_is_not_done() {
        assert_eq!(call(Limit::Conflicts, &["a.py"]).verdict(), Verdict::NotYet);
    }

    #[test]
    fn a_turn_within_its_limit_is_accepted() {
        let call = call(Limit::Coder, &[]);
        assert_eq!((call.verdict(), call.summary.as_str()), (Verdict::Accepted, "Coder kept to its part."));
    }
}
