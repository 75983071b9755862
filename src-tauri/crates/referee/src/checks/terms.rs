//! What a plan's task asks beyond the suite: its own verify command, and what it need not ask of the suite.

use super::Sheet;
use crate::{Call, CallRule, Check, CheckId, CheckResult, Finding, Phase, SuiteState, Verdict};

impl Call {
    /// What checks start from where no test runs.
    pub fn without_tests(phase: Phase) -> Call {
        Sheet { success: Some("There is no test command, so no test ran.".into()), ..Sheet::new(phase) }
            .into_call()
    }
}

/// Lists a check of its own for one more command.
pub(super) fn open_row(sheet: &mut Sheet, id: CheckId, title: String) {
    sheet.call.checks.push(Check { id, title, result: CheckResult::Held, detail: String::new() });
}

/// One run of a task's verify command.
pub struct Verify<'a> {
    pub command: &'a str,
    pub passed: bool,
    pub output: &'a str,
}

impl Verify<'_> {
    pub fn judge(&self, call: Call) -> Call {
        let (mut sheet, command) = (Sheet::reopen(call), self.command);
        open_row(&mut sheet, CheckId::TaskChecks, format!("`{command}` passes"));
        if !self.passed {
            let message = format!("`{command}` fails.\nIt printed:\n{}", self.output);
            sheet.fall_short(CheckId::TaskChecks, Finding::new(CallRule::CheckFails, message));
        }
        sheet.into_call()
    }
}

/// A suite that could not pass before is not held against work that has terms of its own, as long as it
/// fails in the same way.
pub struct HopelessSuite {
    pub before: SuiteState,
    pub after: SuiteState,
}

impl HopelessSuite {
    pub fn judge(&self, call: Call) -> Call {
        const WHY: &str = "The suite could not pass before this task either.";
        let was_hopeless = matches!(
            self.before,
            SuiteState::NoTests | SuiteState::DoesNotLoad | SuiteState::NoReport { passed: false }
        );
        let is_of_suite = |finding: &Finding| {
            matches!(finding.rule, CallRule::TestsFail | CallRule::NoTests | CallRule::DoesNotLoad)
        };
        if !was_hopeless
            || self.after != self.before
            || call.verdict() != Verdict::NotYet
            || !call.shortfalls.iter().all(is_of_suite)
        {
            return call;
        }
        let mut sheet = Sheet { success: Some(WHY.into()), call };
        sheet.call.shortfalls.clear();
        for check in sheet.call.checks.iter_mut().filter(|check| check.result == CheckResult::Broken) {
            (check.result, check.detail) = (CheckResult::NotChecked, WHY.into());
        }
        sheet.into_call()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn short_of(rule: CallRule) -> Call {
        let mut sheet = Sheet::new(Phase::Repair);
        sheet.fall_short(CheckId::Outcome, Finding::new(rule, "It fails."));
        sheet.into_call()
    }

    #[test]
    fn a_verify_command_that_fails_is_not_yet_with_its_output() {
        let judge = |passed| {
            Verify { command: "sh check.sh", passed, output: "no logo" }
                .judge(Call::without_tests(Phase::Repair))
        };
        assert!(judge(true).accepted());
        let call = judge(false);
        assert_eq!((call.verdict(), call.summary.as_str()), (Verdict::NotYet, "`sh check.sh` fails."));
        assert!(call.feedback().contains("no logo"));
    }

    #[test]
    fn a_suite_is_excused_only_for_failing_as_it_did() {
        use SuiteState::{DoesNotLoad, Failing, NoTests};
        let stands = |before, after, rule| HopelessSuite { before, after }.judge(short_of(rule)).stands();
        assert!(stands(DoesNotLoad, DoesNotLoad, CallRule::DoesNotLoad));
        assert!(!stands(NoTests, DoesNotLoad, CallRule::DoesNotLoad));
        assert!(!stands(Failing, Failing, CallRule::TestsFail));
        assert!(!stands(DoesNotLoad, DoesNotLoad, CallRule::SyntaxError));
    }
}
