//! Each acceptance criterion of a task needs a test, or the task's verify command, that shows it.

use super::Sheet;
use super::asking::REASON;
use super::naming::words;
use crate::{Call, CallRule, CheckId, Criterion, CriterionStanding, Finding, Proof, ProofKind};

const ID: CheckId = CheckId::Criteria;
const NOT_NAMED: &str = "No test is named for it.";

/// What a player last said of one criterion.
#[derive(Debug, Clone, PartialEq)]
pub enum Said<'a> {
    Nothing,
    /// The words in which it names tests.
    Proves(&'a str),
    /// Why no test can show it.
    Untestable(&'a str),
}

pub struct Criteria<'a> {
    pub all: Vec<(&'a str, Said<'a>)>,
    /// The task's verify command, and whether it failed before the task.
    pub verify: Option<(&'a str, bool)>,
    /// The tests of the task's earlier commits, which this turn found passing.
    pub earlier: &'a [Proof],
    pub is_docs: bool,
}

impl Criteria<'_> {
    pub fn judge(&self, call: Call) -> Call {
        if !call.stands() || self.all.is_empty() {
            return call;
        }
        let criteria: Vec<_> = self.all.iter().map(|(text, said)| self.hold(text, said, &call)).collect();
        let open = self.all.iter().zip(&criteria);
        let open: Vec<_> = open.filter(|(_, own)| own.standing == CriterionStanding::NoEvidence).collect();
        // With nothing that a player could name, the lack of any evidence is the one cause.
        let can_be_named = call.counts.is_some() || !call.lacks_evidence();
        let findings: Vec<_> = match () {
            () if open.is_empty() => vec![],
            () if self.is_docs => {
                let message = "No test can show that documentation is right, so it needs reading.";
                vec![Finding::new(CallRule::UnprovedCriterion, message)]
            }
            () if !can_be_named => vec![],
            () => open.iter().filter_map(|((_, said), criterion)| finding(criterion, said, &call)).collect(),
        };
        let is_whole = open.is_empty();
        let mut sheet = Sheet::reopen(call);
        if is_whole {
            sheet.open(ID);
        } else if findings.is_empty() {
            sheet.cannot_check(ID, "No test shows some of them, for the reason that is given beside this.");
        } else {
            let is_same_cause = |rule| matches!(rule, CallRule::NoEvidence | CallRule::NoNewTest);
            sheet.call.warnings.retain(|finding| !is_same_cause(finding.rule));
            findings.into_iter().for_each(|finding| sheet.review(ID, finding));
        }
        sheet.call.evidence.criteria = criteria;
        sheet.into_call()
    }

    fn hold(&self, text: &str, said: &Said, call: &Call) -> Criterion {
        let unproved = |why: &str, is_untestable| Criterion {
            why: Some(why.to_owned()).filter(|why| !why.is_empty()),
            is_untestable,
            ..Criterion::new(text, vec![])
        };
        let said = match said {
            Said::Nothing if self.is_docs => return unproved("", true),
            Said::Nothing => return unproved(NOT_NAMED, false),
            Said::Untestable(why) => return unproved(why, true),
            Said::Proves(said) => said,
        };
        let claim =
            call.evidence.claims.iter().find(|claim| claim.said == *said).cloned().unwrap_or_default();
        let mut proofs = claim.proofs;
        for proof in &mut proofs {
            if self.earlier.iter().any(|old| old.test == proof.test && old.kind == ProofKind::FailedBefore) {
                proof.kind = ProofKind::FailedBefore;
            }
        }
        let mut flaws = claim.flaws;
        match self.verify.filter(|(command, _)| names_verify(said, command)) {
            Some((command, true)) if proofs.iter().all(|proof| proof.test != command) => {
                proofs.push(Proof::failed_before(command))
            }
            Some((command, false)) => flaws.push((command.into(), "passed before the task too".into())),
            _ => {}
        }
        match flaws.first() {
            _ if !proofs.is_empty() => Criterion::new(text, proofs),
            Some((test, flaw)) => unproved(&format!("`{test}` {flaw}."), self.is_docs),
            None => {
                let said = said.replace('`', "").replace('\n', ", ");
                unproved(&format!("No test that ran is called `{said}`."), self.is_docs)
            }
        }
    }
}

impl Criterion {
    pub fn is_shown(&self) -> bool {
        self.standing != CriterionStanding::NoEvidence
    }

    /// Whether these words of a finding are about it.
    pub fn is_named_in(&self, words: &str) -> bool {
        words.contains(&quoted(self))
    }
}

/// By the word alone, by the command, or by a script that the command runs.
fn names_verify(said: &str, command: &str) -> bool {
    const AROUND: [&str; 7] = ["the", "task", "s", "command", "script", "passes", "own"];
    let is_it = |part: &str| {
        let mut own = words(part.split(['(', ':', '—']).next().unwrap_or(part));
        own.retain(|word| !AROUND.contains(&word.as_str()));
        let part = part.trim_matches(['`', '*', ' ', '.', '/']);
        let is_script = |word: &str| word.contains('.') && word.trim_start_matches("./") == part;
        own == ["verify"] || command.split_whitespace().any(is_script)
    };
    let (all, command_words) = (words(said), words(command));
    !command_words.is_empty() && all.windows(command_words.len()).any(|words| words == command_words)
        || said.split([',', ';', '\n']).flat_map(|part| part.split(" and ")).any(is_it)
}

/// None where another finding already doubts that its test can fail.
fn finding(criterion: &Criterion, said: &Said, call: &Call) -> Option<Finding> {
    let is_doubted = |test: &String| {
        call.warnings
            .iter()
            .any(|other| other.rule == CallRule::CannotFail && other.test.as_ref() == Some(test))
    };
    let own = call.evidence.claims.iter().filter(|claim| *said == Said::Proves(&claim.said));
    if own.flat_map(|claim| &claim.flaws).any(|(test, _)| is_doubted(test)) {
        return None;
    }
    let detail = match (said, &criterion.why) {
        (Said::Untestable(_), Some(why)) => format!("{REASON}{why}"),
        (Said::Proves(_), Some(why)) => format!("\n{why}"),
        _ => String::new(),
    };
    Some(Finding::new(CallRule::UnprovedCriterion, format!("No test shows {}.{detail}", quoted(criterion))))
}

pub(super) fn quoted(criterion: &Criterion) -> String {
    let text = criterion.text.split_whitespace().collect::<Vec<_>>().join(" ");
    format!("\"{}\"", text.trim_end_matches('.'))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{AnyProof, AskOnce, CallCounts, CheckedClaim, Phase, SuiteState, Verdict};
    use CriterionStanding::{CoveredAlready, NoEvidence, Proved};

    /// `new` failed before, `old` passed before, and `weak` cannot fail.
    fn passing(has_proof: bool) -> Call {
        let mut call = Call::without_tests(Phase::Repair);
        call.counts = Some(CallCounts::default());
        call.proved_by.extend(has_proof.then(|| "new".into()));
        let claim = |said: &str, kind| CheckedClaim {
            said: said.into(),
            proofs: vec![Proof { kind, ..Proof::failed_before(said) }],
            flaws: vec![],
        };
        let flaws = vec![("weak".into(), "asserts nothing".into())];
        call.evidence.claims = vec![
            claim("new", ProofKind::FailedBefore),
            claim("old", ProofKind::PassedBefore),
            CheckedClaim { said: "weak".into(), proofs: vec![], flaws },
        ];
        AnyProof { before: SuiteState::Passing, is_verified: false, is_task: true }.judge(call)
    }

    fn criteria<'a>(said: &[Said<'a>]) -> Criteria<'a> {
        let all = ["One.", "Two", "Three", "Four", "Five"].into_iter().zip(said.iter().cloned()).collect();
        Criteria { all, verify: None, earlier: &[], is_docs: false }
    }

    fn standings(call: &Call) -> Vec<CriterionStanding> {
        call.evidence.criteria.iter().map(|criterion| criterion.standing).collect()
    }

    fn messages(findings: &[Finding]) -> Vec<&str> {
        findings.iter().map(|finding| finding.message.as_str()).collect()
    }

    fn ask(earlier: &[&Call], call: Call) -> Call {
        AskOnce { earlier, wants_test: true, reason: None }.judge(call)
    }

    #[test]
    fn each_criterion_without_a_proof_is_asked_about_once_and_is_then_one_finding() {
        let said = ["new", "old", "weak", "gone"].map(Said::Proves);
        let call = criteria(&[&said[..], &[Said::Nothing]].concat()).judge(passing(true));
        assert_eq!(standings(&call), [Proved, CoveredAlready, NoEvidence, NoEvidence, NoEvidence]);
        let question = ask(&[], call.clone());
        assert!(question.is_question() && question.warnings.is_empty());
        assert!(question.feedback().contains("criterion 3, \"Three\". `weak` asserts nothing."));
        assert_eq!(
            messages(&ask(&[&question], call).warnings),
            [
                "No test shows \"Three\".\n`weak` asserts nothing.",
                "No test shows \"Four\".\nNo test that ran is called `gone`.",
                "No test shows \"Five\".",
            ]
        );
    }

    #[test]
    fn what_no_test_can_show_goes_straight_to_review_with_one_finding() {
        let call = ask(&[], criteria(&[Said::Untestable("it is a colour")]).judge(passing(false)));
        assert_eq!(messages(&call.warnings), ["No test shows \"One\".\nThe agent's reason: it is a colour"]);
        let docs = Criteria { is_docs: true, ..criteria(&[Said::Nothing, Said::Proves("gone")]) };
        let call = ask(&[], docs.judge(passing(false)));
        assert_eq!((call.verdict(), call.warnings.len()), (Verdict::Review, 1));
    }

    #[test]
    fn a_verify_command_proves_only_if_it_failed_before() {
        for said in
            ["verify", "`Verify`", "the task's verify command", "`sh ./check.sh`", "check.sh", "a, verify"]
        {
            for (failed, standing) in [(true, Proved), (false, NoEvidence)] {
                let task =
                    Criteria { verify: Some(("sh ./check.sh", failed)), ..criteria(&[Said::Proves(said)]) };
                assert_eq!(standings(&task.judge(passing(true))), [standing], "{said}");
            }
        }
        assert!(!names_verify("test_verify_token", "sh check.sh"));
    }

    #[test]
    fn tests_that_passed_before_prove_nothing_unless_the_task_wrote_them_earlier() {
        let call = criteria(&[Said::Proves("old")]).judge(passing(false));
        assert_eq!(call.warnings.iter().map(|found| found.rule).collect::<Vec<_>>(), [CallRule::NoEvidence]);
        let earlier = &[Proof::failed_before("old")];
        assert_eq!(
            standings(&Criteria { earlier, ..criteria(&[Said::Proves("old")]) }.judge(call)),
            [Proved]
        );
    }
}
