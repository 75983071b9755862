//! Passing tests do not make a task done. What a player says can only make the call less certain.

use super::Sheet;
use crate::{Call, CallRule, CheckId, Finding, Verdict};

const ID: CheckId = CheckId::TaskDone;

/// No file differs from before the work.
pub struct Unchanged {
    /// A plan's task must leave something to commit, even where it mended the environment.
    pub is_task: bool,
}

impl Unchanged {
    pub fn judge(&self, call: Call) -> Call {
        let applies = if self.is_task { call.verdict() != Verdict::Foul } else { call.lacks_evidence() };
        if !applies {
            return call;
        }
        let mut sheet = Sheet::reopen(call);
        sheet.call.warnings.retain(|finding| finding.rule != CallRule::NoEvidence);
        sheet.call.shortfalls.retain(|finding| finding.rule != CallRule::NoChange);
        sheet
            .fall_short(ID, Finding::new(CallRule::NoChange, "Nothing changed, and that completes no task."));
        sheet.call.shortfalls.rotate_right(1);
        sheet.into_call()
    }
}

/// What the player has said against its own work.
#[derive(Default)]
pub struct Admissions<'a> {
    /// In this turn's reply.
    pub unfinished: Option<&'a str>,
    /// In an earlier one, and no file has changed since.
    pub unfinished_before: Option<&'a str>,
    /// One that the user has not answered.
    pub dispute: Option<&'a str>,
}

impl Admissions<'_> {
    pub fn judge(&self, call: Call) -> Call {
        let mut sheet = Sheet::reopen(call);
        if let Some(words) = self.unfinished {
            let message = format!("The agent says that the work is unfinished: {words}");
            sheet.fall_short(ID, Finding::new(CallRule::Unfinished, message));
        } else if let Some(words) = self.unfinished_before {
            let message =
                format!("The agent said that the work is unfinished, and has changed nothing since: {words}");
            sheet.review(ID, Finding::new(CallRule::Unfinished, message));
        }
        // Where the turn is refused, the run puts the dispute to the user.
        if let Some(words) = self.dispute.filter(|_| !sheet.is_refused()) {
            sheet.review(ID, Finding::new(CallRule::Disputed, format!("The agent disputes a test: {words}")));
        }
        sheet.into_call()
    }
}

/// Reasons for a review that were found elsewhere: a doubt that has outlived its item, or what a commit declares.
pub struct Inherited<'a>(pub &'a [Finding]);

impl Inherited<'_> {
    pub fn judge(&self, call: Call) -> Call {
        let mut sheet = Sheet::reopen(call);
        self.0.iter().for_each(|finding| sheet.review(ID, finding.clone()));
        sheet.into_call()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{AnyProof, Phase, SuiteState};

    fn passing() -> Call {
        let mut call = Call::without_tests(Phase::Repair);
        call.exit_code = Some(0);
        call
    }

    #[test]
    fn no_change_passes_only_where_a_run_has_mended_the_environment() {
        let verdict = |before, is_task| {
            let call = AnyProof { before, is_verified: false, is_task }.judge(passing());
            Unchanged { is_task }.judge(call).verdict()
        };
        assert_eq!(verdict(SuiteState::Passing, false), Verdict::NotYet);
        assert_eq!(verdict(SuiteState::DoesNotLoad, false), Verdict::Accepted);
        assert_eq!(verdict(SuiteState::DoesNotLoad, true), Verdict::NotYet);
    }

    #[test]
    fn what_a_player_admits_is_never_accepted_and_is_quoted() {
        let words = Some("2 is not done");
        let cases = [
            (Admissions { unfinished: words, ..Admissions::default() }, Verdict::NotYet),
            (Admissions { unfinished_before: words, ..Admissions::default() }, Verdict::Review),
            (Admissions { dispute: words, ..Admissions::default() }, Verdict::Review),
        ];
        for (admissions, verdict) in cases {
            let call = admissions.judge(passing());
            assert_eq!(call.verdict(), verdict);
            assert!(call.summary.ends_with(": 2 is not done"), "{}", call.summary);
        }
        assert_eq!(Admissions::default().judge(passing()), passing());
    }
}
