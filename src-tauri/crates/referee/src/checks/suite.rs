//! Where the test command is no test suite and the project has one, that suite must be no worse.

use super::Sheet;
use super::named::task_names;
use super::terms::{HopelessSuite, open_row};
use crate::{Allowances, Call, CallRule, CalledTurn, CheckId, Finding, SuiteState, TreeFacts};

const ID: CheckId = CheckId::SuiteNoWorse;

pub struct ProjectSuite<'a> {
    pub command: &'a str,
    /// What it said before the turn, and its call on the turn. Or why it could not be run before.
    pub ran: Result<(SuiteState, &'a CalledTurn), String>,
}

impl ProjectSuite<'_> {
    /// Whether the command that gave these facts is no test suite.
    pub fn is_wanted_beside(facts: &TreeFacts) -> bool {
        matches!(facts.state(), SuiteState::NoReport { .. })
    }

    /// What the suite judges a turn by: all that failed before may fail, unless the task names it.
    pub fn allowances(own: &Allowances, before: &TreeFacts) -> Allowances {
        let known_failures = before.failing().into_iter().filter(|id| !task_names(&own.task, id)).collect();
        Allowances { known_failures, requires_new_test: false, ..own.clone() }
    }

    pub fn judge(&self, call: Call) -> Call {
        let mut sheet = Sheet::reopen(call);
        open_row(&mut sheet, ID, format!("`{}` is no worse", self.command));
        match &self.ran {
            Err(why) => sheet.cannot_check(ID, why),
            Ok((SuiteState::TimedOut, _)) => sheet.cannot_check(ID, "It timed out before the turn too."),
            Ok((before, called)) => {
                let hopeless = HopelessSuite { before: *before, after: called.facts.state() };
                self.take_over(hopeless.judge(called.call.clone()), &called.excerpt, &mut sheet);
            }
        }
        sheet.into_call()
    }

    fn take_over(&self, mut theirs: Call, output: &str, sheet: &mut Sheet) {
        let own: Vec<_> = sheet.call.findings().cloned().collect();
        let is_news = |found: &Finding| {
            let is_same =
                |own: &Finding| (own.rule, &own.file, own.line) == (found.rule, &found.file, found.line);
            found.rule != CallRule::NoChange && !own.iter().any(is_same)
        };
        theirs.shortfalls.retain(is_news);
        if let Some(last) = theirs.shortfalls.last_mut() {
            last.message += &format!("\n`{}` printed:\n{}", self.command, output.trim_end());
        }
        theirs.fouls.into_iter().filter(is_news).for_each(|found| sheet.foul(ID, found));
        theirs.shortfalls.into_iter().for_each(|found| sheet.fall_short(ID, found));
        theirs.warnings.into_iter().filter(is_news).for_each(|found| sheet.review(ID, found));
        let call = &mut sheet.call;
        if theirs.counts.is_some() {
            (call.counts, call.new_tests, call.mutants) = (theirs.counts, theirs.new_tests, theirs.mutants);
        }
        call.evidence.tests.extend(theirs.evidence.tests);
        for (own, theirs) in call.evidence.claims.iter_mut().zip(theirs.evidence.claims) {
            own.proofs.extend(theirs.proofs);
            own.flaws.extend(theirs.flaws);
        }
        call.proved_by.extend(theirs.proved_by);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Phase, Verdict};

    fn judged(before: SuiteState, now: SuiteState, rule: Option<CallRule>) -> Call {
        let mut sheet = Sheet::new(Phase::Repair);
        rule.into_iter()
            .for_each(|rule| sheet.fall_short(CheckId::Outcome, Finding::new(rule, "`a` fails.")));
        let facts = TreeFacts { state: now, ..TreeFacts::empty(serde_json::from_str("\"\"").unwrap()) };
        let called = CalledTurn { call: sheet.into_call(), facts, excerpt: "1 != 2".into() };
        ProjectSuite { command: "pytest", ran: Ok((before, &called)) }
            .judge(Call::without_tests(Phase::Repair))
    }

    #[test]
    fn a_test_that_the_turn_broke_is_not_yet_with_the_suites_output() {
        let call = judged(SuiteState::Passing, SuiteState::Failing, Some(CallRule::TestsFail));
        assert_eq!((call.verdict(), call.summary.as_str()), (Verdict::NotYet, "`a` fails."));
        assert!(call.feedback().contains("`pytest` printed:\n1 != 2"));
    }

    #[test]
    fn a_suite_that_is_as_bad_as_it_was_is_no_worse() {
        use SuiteState::{DoesNotLoad, Failing, Passing, TimedOut};
        assert!(judged(Passing, Passing, None).accepted());
        assert!(judged(Failing, Failing, Some(CallRule::NoChange)).accepted());
        assert!(judged(DoesNotLoad, DoesNotLoad, Some(CallRule::DoesNotLoad)).accepted());
        assert!(judged(TimedOut, TimedOut, Some(CallRule::TimedOut)).accepted());
    }
}
