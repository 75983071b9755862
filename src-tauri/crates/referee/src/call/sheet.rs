//! The score sheet on which checks note what they find. The verdict follows from it, here and nowhere else.

use super::{Call, Check, CheckId, CheckResult, Finding, Mutants, Phase, Verdict};

#[derive(Clone)]
pub struct Sheet {
    /// Its verdict and summary are set when the sheet is closed.
    pub call: Call,
    /// What to say if the turn is accepted.
    pub success: Option<String>,
}

impl Sheet {
    pub fn new(phase: Phase) -> Sheet {
        let call = Call {
            phase,
            verdict: Verdict::Accepted,
            summary: String::new(),
            checks: vec![],
            fouls: vec![],
            shortfalls: vec![],
            warnings: vec![],
            doubts: vec![],
            allowed: vec![],
            proved_by: vec![],
            evidence: Default::default(),
            mutants: Mutants::default(),
            debts: vec![],
            untested: vec![],
            flaky: vec![],
            failing: vec![],
            new_tests: vec![],
            counts: None,
            exit_code: None,
            duration_ms: 0,
            experiments_ms: 0,
        };
        Sheet { call, success: None }
    }

    /// For a check that is made after the others.
    pub fn reopen(call: Call) -> Sheet {
        Sheet { success: call.accepted().then(|| call.summary.clone()), call }
    }

    /// Lists a check, which holds until something is noted against it.
    pub fn open(&mut self, id: CheckId) -> &mut Check {
        let checks = &mut self.call.checks;
        let index = checks.iter().rposition(|check| check.id == id).unwrap_or_else(|| {
            let title = id.title(self.call.phase).to_owned();
            checks.push(Check { id, title, result: CheckResult::Held, detail: String::new() });
            checks.len() - 1
        });
        &mut checks[index]
    }

    pub fn foul(&mut self, id: CheckId, finding: Finding) {
        self.mark(id, CheckResult::Broken, &finding.message);
        self.call.fouls.push(finding);
    }

    pub fn fall_short(&mut self, id: CheckId, finding: Finding) {
        self.mark(id, CheckResult::Broken, &finding.message);
        self.call.shortfalls.push(finding);
    }

    pub fn review(&mut self, id: CheckId, finding: Finding) {
        self.mark(id, CheckResult::Doubted, &finding.message);
        self.call.warnings.push(finding);
    }

    /// A reason for review that another test could settle. After a green, the next red player may write it.
    pub fn doubt(&mut self, id: CheckId, finding: Finding) {
        if self.call.phase != Phase::Green {
            return self.review(id, finding);
        }
        self.mark(id, CheckResult::Doubted, &finding.message);
        self.call.doubts.push(finding);
    }

    pub fn cannot_check(&mut self, id: CheckId, why: impl Into<String>) {
        self.mark(id, CheckResult::NotChecked, &why.into());
    }

    pub fn is_refused(&self) -> bool {
        !self.call.fouls.is_empty() || !self.call.shortfalls.is_empty()
    }

    /// A check shows the first of its gravest results.
    fn mark(&mut self, id: CheckId, result: CheckResult, detail: &str) {
        let gravity = |result| match result {
            CheckResult::Held => 0,
            CheckResult::NotChecked => 1,
            CheckResult::Doubted => 2,
            CheckResult::Broken => 3,
        };
        let check = self.open(id);
        if gravity(result) > gravity(check.result) {
            (check.result, check.detail) = (result, detail.to_owned());
        }
    }

    pub fn into_call(self) -> Call {
        let Sheet { mut call, success } = self;
        let reasons = [
            (Verdict::Foul, &call.fouls),
            (Verdict::NotYet, &call.shortfalls),
            (Verdict::Review, &call.warnings),
        ];
        (call.verdict, call.summary) = match reasons.into_iter().find(|(_, findings)| !findings.is_empty()) {
            Some((verdict, findings)) => (verdict, summary(&findings[0], findings.len() - 1)),
            None => (
                Verdict::Accepted,
                success.unwrap_or_else(|| format!("{}.", CheckId::Outcome.title(call.phase))),
            ),
        };
        call
    }
}

fn summary(first: &Finding, more: usize) -> String {
    let place = first.file.iter().filter(|_| first.test.is_none()).map(|file| format!("{file}: "));
    let sentence: String =
        place.chain([first.message.lines().next().unwrap_or_default().to_owned()]).collect();
    if more == 0 { sentence } else { format!("{} (and {more} more).", sentence.trim_end_matches('.')) }
}
