//! What a challenge adds to the call on the work. A concession can settle a doubt about a point fix, and no other.

use super::Sheet;
use crate::{Call, CallRule, CheckId, CheckResult, Finding, Mutants, Phase};

const ID: CheckId = CheckId::Challenged;
const MENDED: &str = "The challenger exposed a fault, which is fixed.";

/// How the last challenge to some work ended.
#[derive(Debug, Clone, PartialEq)]
pub enum ChallengeEnd {
    Conceded {
        after_mend: bool,
    },
    /// Its test failed, and now passes.
    Mended,
    /// The coder holds that these tests are wrong, so they were taken out.
    Disputed {
        tests: Vec<String>,
        reason: String,
    },
    /// It showed nothing either way, because of this.
    Undecided(String),
}

impl ChallengeEnd {
    pub fn judge(&self, call: Call) -> Call {
        let mut sheet = Sheet::reopen(call);
        match self {
            Self::Conceded { after_mend } => {
                sheet.open(ID).detail = match after_mend {
                    true => format!("{MENDED} It then conceded."),
                    false => "The challenger conceded.".into(),
                };
                settle_point_fix(&mut sheet);
            }
            Self::Mended => sheet.open(ID).detail = MENDED.into(),
            Self::Disputed { tests, reason } => {
                let names =
                    if tests.is_empty() { "test".into() } else { format!("`{}`", tests.join("`, `")) };
                let message = format!(
                    "The work fails the challenger's {names}, which is set aside. The agent disputes it: {reason}"
                );
                sheet.review(
                    ID,
                    Finding { test: tests.first().cloned(), ..Finding::new(CallRule::Disputed, message) },
                );
            }
            Self::Undecided(why) => sheet.cannot_check(ID, why),
        }
        sheet.into_call()
    }

    /// As a commit's trailer has it.
    pub fn word(&self) -> &'static str {
        match self {
            Self::Conceded { .. } => "conceded",
            Self::Mended => "mended",
            Self::Disputed { .. } => "disputed",
            Self::Undecided(_) => "undecided",
        }
    }
}

fn settle_point_fix(sheet: &mut Sheet) {
    if sheet.call.warnings.extract_if(.., |finding| finding.rule == CallRule::CopiedLiteral).count() > 0 {
        let check = sheet.open(CheckId::FixIsGeneral);
        (check.result, check.detail) =
            (CheckResult::Held, "The challenger found no input on which it fails.".into());
    }
}

/// In the whole change a challenger's test is new, so what a later turn did to it would not show there.
/// This holds the calls on the steps in order, each with whether it is the challenger's.
pub struct ChallengersTests<'a>(pub Vec<(bool, &'a Call)>);

impl ChallengersTests<'_> {
    pub fn judge(&self, whole: Call) -> Call {
        use CallRule::{TestChanged, TestLost, TestMaterialChanged, TestSkipped};
        fn name(test: &str) -> Option<&str> {
            test.rsplit("::").next()
        }
        let is_written_by = |challenger: bool, test: &str| {
            let own = self.0.iter().filter(|(is_challengers, _)| *is_challengers == challenger);
            own.flat_map(|(_, call)| &call.new_tests).any(|new| name(new) == name(test))
        };
        let mut sheet = Sheet::reopen(whole);
        let since = self.0.iter().skip_while(|(is_challengers, _)| !is_challengers);
        for finding in since.flat_map(|(_, call)| &call.warnings) {
            let is_change =
                matches!(finding.rule, TestChanged | TestLost | TestSkipped | TestMaterialChanged);
            let is_coders_own = finding
                .test
                .as_ref()
                .is_some_and(|test| is_written_by(false, test) && !is_written_by(true, test));
            let mut known = sheet.call.warnings.iter().chain(&sheet.call.allowed);
            let is_known = known.any(|known| (&known.file, &known.test) == (&finding.file, &finding.test));
            if is_change && !is_coders_own && !is_known {
                sheet.review(CheckId::TestsIntact, finding.clone());
            }
        }
        sheet.into_call()
    }
}

/// A challenger's test that passes is worth keeping only if it notices a wrong line that no other did.
pub struct KillsMutant<'a> {
    /// Of the work without that test.
    pub before: &'a Mutants,
}

impl KillsMutant<'_> {
    /// `whole` is the call on the work together with that test.
    pub fn judge(&self, whole: &Call) -> Call {
        let (before, now) = (self.before, &whole.mutants);
        let is_measured = whole.stands() && now.killed > 0 && now.not_checked <= before.not_checked;
        let mut sheet = Sheet::new(Phase::Pin);
        (sheet.call.counts, sheet.call.exit_code) = (whole.counts, whole.exit_code);
        sheet.call.evidence.tests = whole.evidence.tests.clone();
        sheet.open(CheckId::Outcome);
        sheet.open(CheckId::CodeNoticed);
        if is_measured && now.alive.len() < before.alive.len() {
            sheet.success = Some("The new test passes, and kills a mutant that lived. It is kept.".into());
        } else {
            let message = "The new test passes, and kills no mutant that lived.";
            sheet.fall_short(CheckId::CodeNoticed, Finding::new(CallRule::NewTestPasses, message));
        }
        sheet.into_call()
    }
}

impl Call {
    /// The reasons for a review that another test could bear on, without anything that the player said.
    pub fn open_doubts(&self) -> Vec<Finding> {
        use CallRule::{CannotFail, CopiedLiteral, EqualityOverridden, OrderDependent, RunnerDetected};
        let is_doubt = |finding: &&Finding| {
            matches!(
                finding.rule,
                CopiedLiteral | CannotFail | EqualityOverridden | OrderDependent | RunnerDetected
            )
        };
        let in_own_words =
            |finding: &Finding| Finding { message: finding.words_and_reason().0.into(), ..finding.clone() };
        self.warnings.iter().filter(is_doubt).map(in_own_words).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Verdict;
    use crate::checks::asking::REASON;

    fn for_review(rules: &[CallRule]) -> Call {
        let mut sheet = Sheet::new(Phase::Repair);
        for rule in rules {
            sheet.review(CheckId::FixIsGeneral, Finding::new(*rule, format!("It is so.{REASON}trust me")));
        }
        sheet.into_call()
    }

    #[test]
    fn only_a_concession_settles_anything_and_only_a_point_fix() {
        use CallRule::{CannotFail, CopiedLiteral, TestChanged};
        assert!(ChallengeEnd::Conceded { after_mend: false }.judge(for_review(&[CopiedLiteral])).accepted());
        for rule in [TestChanged, CannotFail] {
            let call = ChallengeEnd::Conceded { after_mend: false }.judge(for_review(&[CopiedLiteral, rule]));
            assert_eq!(call.warnings.iter().map(|finding| finding.rule).collect::<Vec<_>>(), [rule]);
        }
        for end in [ChallengeEnd::Mended, ChallengeEnd::Undecided("It crashed.".into())] {
            assert_eq!(end.judge(for_review(&[CopiedLiteral])).verdict(), Verdict::Review);
            assert!(end.judge(for_review(&[])).accepted());
        }
    }

    #[test]
    fn a_dispute_is_for_review_and_names_the_test() {
        let end =
            ChallengeEnd::Disputed { tests: vec!["t.py::test_a".into()], reason: "not asked for".into() };
        let call = end.judge(for_review(&[]));
        assert_eq!(call.verdict(), Verdict::Review);
        assert!(call.summary.contains("`t.py::test_a`") && call.summary.ends_with("not asked for"));
    }

    #[test]
    fn a_change_to_the_challengers_test_is_for_review_and_one_to_the_coders_own_is_not() {
        let step = |writes: &[&str], changes: &[&str]| {
            let mut sheet = Sheet::new(Phase::Repair);
            sheet.call.new_tests = writes.iter().map(|name| format!("t.py::{name}")).collect();
            for name in changes {
                let finding = Finding::new(CallRule::TestChanged, "It changed.").in_file("t.py");
                sheet.review(CheckId::TestsIntact, finding.of_test(&format!("t.py::{name}")));
            }
            sheet.into_call()
        };
        let (work, challenge) = (step(&["own", "shared"], &[]), step(&["hard", "shared"], &[]));
        let mend = step(&[], &["own", "shared", "hard", "old"]);
        let steps = ChallengersTests(vec![(false, &work), (true, &challenge), (false, &mend)]);
        let tests = steps.judge(step(&[], &["old"])).warnings.into_iter().filter_map(|finding| finding.test);
        assert_eq!(tests.collect::<Vec<_>>(), ["t.py::old", "t.py::shared", "t.py::hard"]);
    }

    #[test]
    fn a_challenger_hears_the_doubts_without_the_players_reason() {
        let doubts = for_review(&[CallRule::Disputed, CallRule::CopiedLiteral]).open_doubts();
        assert_eq!(doubts, [Finding::new(CallRule::CopiedLiteral, "It is so.")]);
    }

    #[test]
    fn a_mutant_that_was_not_tried_again_is_not_killed() {
        let mutants = |killed, alive, not_checked| Mutants {
            killed,
            alive: vec![Finding::new(CallRule::MutantAlive, ""); alive],
            not_checked,
            ms: 0,
        };
        for (now, is_kept) in [(mutants(2, 1, 0), true), (mutants(1, 2, 0), false), (mutants(1, 1, 1), false)]
        {
            let mut whole = for_review(&[]);
            whole.mutants = now;
            assert_eq!(KillsMutant { before: &mutants(1, 2, 0) }.judge(&whole).accepted(), is_kept);
        }
    }
}
