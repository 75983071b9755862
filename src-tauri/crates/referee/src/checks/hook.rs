//! A commit that the project's own hook refuses is not done.

use super::Sheet;
use crate::{Call, CallRule, CheckId, Finding};

pub struct HookRefusal<'a> {
    pub hook: &'a str,
    pub output: &'a str,
}

impl HookRefusal<'_> {
    pub fn judge(&self, call: Call) -> Call {
        let (hook, output) = (self.hook, self.output.trim_end());
        let message = format!("The project's {hook} hook refused the commit.\nThe hook printed:\n{output}");
        let mut sheet = Sheet::reopen(call);
        sheet.fall_short(CheckId::HooksAgree, Finding::new(CallRule::HookRefused, message));
        sheet.into_call()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Phase, Verdict};

    #[test]
    fn a_refusal_takes_an_acceptance_back_and_hands_on_what_the_hook_printed() {
        let refusal = HookRefusal { hook: "pre-commit", output: "a.py: tabs\n" };
        let call = refusal.judge(Call::without_tests(Phase::Repair));
        assert_eq!(call.verdict(), Verdict::NotYet);
        assert_eq!(call.summary, "The project's pre-commit hook refused the commit.");
        assert!(call.feedback().contains("a.py: tabs"));
    }
}
