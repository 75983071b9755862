//! The evidence that work was done is a test, or a command, that failed before it and passes now.

use super::Sheet;
use crate::{Call, CallRule, CheckId, CheckResult, Finding, SuiteState};

const ID: CheckId = CheckId::Evidence;

pub struct AnyProof {
    /// What the test command said before the work.
    pub before: SuiteState,
    /// A task's own verify command failed before, and passes now.
    pub is_verified: bool,
    /// Without evidence a plan's task is for review, where a run is only not verified.
    pub is_task: bool,
}

impl AnyProof {
    pub fn judge(&self, call: Call) -> Call {
        if !call.stands() {
            return call;
        }
        let could_pass = matches!(
            self.before,
            SuiteState::Passing | SuiteState::NoTests | SuiteState::NoReport { passed: true }
        );
        let is_proved = self.is_verified
            || !call.proved_by.is_empty()
            || !could_pass && call.exit_code == Some(0)
            || call.result_of(CheckId::NewTestFailedBefore) == Some(CheckResult::Held);
        let mut sheet = Sheet::reopen(call);
        match () {
            () if is_proved => drop(sheet.open(ID)),
            () if self.is_task => sheet.review(
                ID,
                Finding::new(
                    CallRule::NoEvidence,
                    "Changed, not verified: nothing that passes now failed before.",
                ),
            ),
            () => sheet.cannot_check(ID, "No test or command that passes now failed before."),
        }
        sheet.into_call()
    }
}

impl Call {
    /// Evidence was looked for, and there is none.
    pub fn lacks_evidence(&self) -> bool {
        self.result_of(ID).is_some_and(|result| result != CheckResult::Held)
    }

    pub(crate) fn result_of(&self, id: CheckId) -> Option<CheckResult> {
        self.checks.iter().find(|check| check.id == id).map(|check| check.result)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Phase, Verdict};

    const GREEN: AnyProof = AnyProof { before: SuiteState::Passing, is_verified: false, is_task: false };

    fn call(exit_code: i32, proved_by: &[&str]) -> Call {
        let mut call = Call::without_tests(Phase::Repair);
        call.exit_code = Some(exit_code);
        call.new_tests = vec!["passed_before_too".into()];
        call.proved_by = proved_by.iter().map(ToString::to_string).collect();
        call
    }

    #[test]
    fn only_what_failed_before_is_evidence() {
        assert!(GREEN.judge(call(0, &[])).lacks_evidence());
        assert!(!GREEN.judge(call(0, &["test_a"])).lacks_evidence());
        assert!(!AnyProof { is_verified: true, ..GREEN }.judge(call(0, &[])).lacks_evidence());
        let mended = AnyProof { before: SuiteState::NoReport { passed: false }, ..GREEN };
        assert!(!mended.judge(call(0, &[])).lacks_evidence());
        let still_known = AnyProof { before: SuiteState::Failing, ..GREEN };
        assert!(still_known.judge(call(1, &[])).lacks_evidence());
    }

    #[test]
    fn without_evidence_only_a_task_is_for_review() {
        assert_eq!(GREEN.judge(call(0, &[])).verdict(), Verdict::Accepted);
        assert_eq!(AnyProof { is_task: true, ..GREEN }.judge(call(0, &[])).verdict(), Verdict::Review);
    }
}
