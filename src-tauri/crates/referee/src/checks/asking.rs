//! A review costs the user's attention, so what the player could settle first goes back to it, once.

use super::Sheet;
use super::criteria::quoted;
use crate::{Call, CallRule, CheckId, CheckResult, CriterionStanding, Finding};

const ID: CheckId = CheckId::Asked;
/// The player's own words follow it.
pub(super) const REASON: &str = "\nThe agent's reason: ";

const NAME_TESTS: &str = "For each of these, name the tests that show it, and write one first if there is none: a line of `PROVES N: TEST`, with the criterion's number as N. For one that no test can show, write `UNTESTABLE N: WHY`. What has no test then goes to the user for review.";

#[derive(Clone, Copy, PartialEq)]
enum Topic {
    ChangedChecks,
    PointFix,
    Evidence,
}

impl Topic {
    fn of(finding: &Finding) -> Option<Topic> {
        use CallRule::*;
        match finding.rule {
            TestChanged | TestLost | TestSkipped | TestMaterialChanged | RunnerChanged | LintChanged => {
                Some(Topic::ChangedChecks)
            }
            CopiedLiteral => Some(Topic::PointFix),
            NoEvidence | UnprovedCriterion => Some(Topic::Evidence),
            _ => None,
        }
    }

    fn request(self) -> &'static str {
        match self {
            Topic::ChangedChecks => {
                "Undo that, or keep it and say why on a line that starts with `REASON:`. What stays goes to the user for review."
            }
            Topic::PointFix => {
                "Make the fix general, or keep it and say why on a line that starts with `REASON:`."
            }
            Topic::Evidence => {
                "Add a test that fails without your change. If no test can show it, change nothing more."
            }
        }
    }
}

pub struct AskOnce<'a> {
    /// The calls on the earlier tries at this task.
    pub earlier: &'a [&'a Call],
    /// Whether a test could show work of this kind.
    pub wants_test: bool,
    /// What the player last gave as its reason.
    pub reason: Option<&'a str>,
}

impl AskOnce<'_> {
    pub fn judge(&self, call: Call) -> Call {
        if !call.stands() {
            return call;
        }
        let questions = self.earlier.iter().filter(|call| call.is_question());
        let asked: Vec<_> = questions.flat_map(|call| &call.shortfalls).filter_map(Topic::of).collect();
        // Where the tests give no report, a new one could not be seen.
        let wants_test = self.wants_test && call.lacks_evidence() && call.counts.is_some();
        let unproved = call.cites(CallRule::UnprovedCriterion).then(|| open_criteria(&call));
        let mut sheet = Sheet::reopen(call);
        for topic in [Topic::ChangedChecks, Topic::PointFix, Topic::Evidence] {
            let is_on_topic = |finding: &Finding| Topic::of(finding) == Some(topic);
            let warnings = &mut sheet.call.warnings;
            if asked.contains(&topic) {
                let first = warnings.iter_mut().find(|finding| Topic::of(finding) == Some(topic));
                if let Some((first, reason)) = first.zip(self.reason).filter(|_| topic != Topic::Evidence) {
                    first.message += &format!("{REASON}{reason}");
                }
                continue;
            }
            let (mut findings, request) = match (topic, &unproved) {
                (Topic::Evidence, Some(open)) => (open.clone(), NAME_TESTS),
                (Topic::Evidence, None) => {
                    let finding = Finding::new(CallRule::NoEvidence, "No test shows that the change works.");
                    (Vec::from_iter(wants_test.then_some(finding)), topic.request())
                }
                _ => (warnings.iter().filter(|found| is_on_topic(found)).cloned().collect(), topic.request()),
            };
            let Some(last) = findings.last_mut() else { continue };
            last.message += &format!("\n{request}");
            warnings.retain(|finding| !is_on_topic(finding));
            findings.into_iter().for_each(|finding| sheet.fall_short(ID, finding));
        }
        sheet.into_call()
    }
}

/// Those that a test might yet show, each with its number.
fn open_criteria(call: &Call) -> Vec<Finding> {
    let open = (1..).zip(&call.evidence.criteria);
    open.filter(|(_, criterion)| {
        criterion.standing == CriterionStanding::NoEvidence && !criterion.is_untestable
    })
    .map(|(number, criterion)| {
        let why = criterion.why.as_deref().unwrap_or_default();
        let message = format!("Nothing shows criterion {number}, {}. {why}", quoted(criterion));
        Finding::new(CallRule::UnprovedCriterion, message)
    })
    .collect()
}

impl Finding {
    /// Its message, apart from the reason that the player gave.
    pub fn words_and_reason(&self) -> (&str, Option<&str>) {
        self.message.split_once(REASON).map_or((&self.message, None), |(words, reason)| (words, Some(reason)))
    }
}

impl Call {
    /// It is "not yet" only because the player is asked something, which costs no round.
    pub fn is_question(&self) -> bool {
        self.result_of(ID) == Some(CheckResult::Broken)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{AnyProof, CallCounts, Phase, SuiteState, Verdict};

    fn for_review(rules: &[CallRule]) -> Call {
        let mut sheet = Sheet::new(Phase::Repair);
        sheet.call.counts = Some(CallCounts::default());
        rules.iter().for_each(|rule| sheet.review(CheckId::TestsIntact, Finding::new(*rule, "It changed.")));
        sheet.into_call()
    }

    fn ask(earlier: &[&Call], call: Call) -> Call {
        AskOnce { earlier, wants_test: true, reason: Some("the task rewords it") }.judge(call)
    }

    #[test]
    fn a_changed_test_goes_back_once_and_is_then_for_review_with_the_reason() {
        use CallRule::*;
        for rule in [TestChanged, TestLost, TestSkipped, TestMaterialChanged, RunnerChanged, LintChanged] {
            let first = ask(&[], for_review(&[rule]));
            assert_eq!((first.verdict(), first.is_question()), (Verdict::NotYet, true));
            assert!(first.feedback().contains("Undo that, or keep it and say why"));
            let second = ask(&[&first], for_review(&[rule]));
            assert_eq!((second.verdict(), second.is_question()), (Verdict::Review, false));
            assert_eq!(second.warnings[0].message, "It changed.\nThe agent's reason: the task rewords it");
            assert!(ask(&[&first], for_review(&[])).accepted());
        }
    }

    #[test]
    fn each_topic_is_asked_once_and_other_reviews_never() {
        let first = ask(&[], for_review(&[CallRule::TestChanged]));
        let second = ask(&[&first], for_review(&[CallRule::TestLost, CallRule::CopiedLiteral]));
        assert_eq!(
            second.shortfalls.iter().map(|found| found.rule).collect::<Vec<_>>(),
            [CallRule::CopiedLiteral]
        );
        assert!(second.feedback().contains("Make the fix general"));
        assert_eq!(ask(&[], for_review(&[CallRule::OrderDependent])).verdict(), Verdict::Review);
    }

    #[test]
    fn a_refused_turn_is_no_question_and_uses_none_up() {
        let mut sheet = Sheet::reopen(for_review(&[CallRule::TestChanged]));
        sheet.fall_short(CheckId::Outcome, Finding::new(CallRule::TestsFail, "It fails."));
        let failing = ask(&[], sheet.into_call());
        assert!(!failing.is_question());
        assert!(ask(&[&failing], for_review(&[CallRule::TestChanged])).is_question());
    }

    #[test]
    fn a_test_is_asked_for_once_and_only_where_one_could_show_the_work() {
        let unproved = || {
            AnyProof { before: SuiteState::Passing, is_verified: false, is_task: true }.judge(for_review(&[]))
        };
        let first = ask(&[], unproved());
        assert!(first.is_question() && first.warnings.is_empty());
        assert_eq!(ask(&[&first], unproved()), unproved());
        assert_eq!(AskOnce { earlier: &[], wants_test: false, reason: None }.judge(unproved()), unproved());
    }
}
