//! The score sheet on which the checks note what they find.

use crate::{Call, Check, CheckId, CheckResult, Finding, Phase, UntestedLines, Verdict};

pub struct Sheet {
    phase: Phase,
    checks: Vec<Check>,
    fouls: Vec<Finding>,
    shortfalls: Vec<Finding>,
    pub warnings: Vec<Finding>,
    pub untested: Vec<UntestedLines>,
    /// What to say if the turn is accepted.
    pub success: Option<String>,
}

impl Sheet {
    pub fn new(phase: Phase) -> Sheet {
        Sheet {
            phase,
            checks: vec![],
            fouls: vec![],
            shortfalls: vec![],
            warnings: vec![],
            untested: vec![],
            success: None,
        }
    }

    /// Lists a check, which holds until something is noted against it.
    pub fn open(&mut self, id: CheckId) -> &mut Check {
        let index = self.checks.iter().position(|check| check.id == id).unwrap_or_else(|| {
            let title = id.title(self.phase).to_owned();
            self.checks.push(Check { id, title, result: CheckResult::Held, detail: String::new() });
            self.checks.len() - 1
        });
        &mut self.checks[index]
    }

    pub fn foul(&mut self, id: CheckId, finding: Finding) {
        self.mark_broken(id, &finding);
        self.fouls.push(finding);
    }

    pub fn fall_short(&mut self, id: CheckId, finding: Finding) {
        self.mark_broken(id, &finding);
        self.shortfalls.push(finding);
    }

    pub fn cannot_check(&mut self, id: CheckId, why: impl Into<String>) {
        let check = self.open(id);
        if check.result == CheckResult::Held {
            (check.result, check.detail) = (CheckResult::NotChecked, why.into());
        }
    }

    pub fn is_refused(&self) -> bool {
        !self.fouls.is_empty() || !self.shortfalls.is_empty()
    }

    fn mark_broken(&mut self, id: CheckId, finding: &Finding) {
        let check = self.open(id);
        if check.result != CheckResult::Broken {
            (check.result, check.detail) = (CheckResult::Broken, finding.message.clone());
        }
    }

    pub fn into_call(self, has_report: bool) -> Call {
        let (verdict, reasons) = match (&self.fouls[..], &self.shortfalls[..]) {
            ([], []) => (Verdict::Accepted, &[][..]),
            ([], shortfalls) => (Verdict::NotYet, shortfalls),
            (fouls, _) => (Verdict::Foul, fouls),
        };
        let summary = match reasons {
            [] if !has_report => {
                "Only the exit code and the test material could be checked, and both are in order.".into()
            }
            [] => self.success.unwrap_or_else(|| format!("{}.", CheckId::Outcome.title(self.phase))),
            [first, rest @ ..] => {
                let place =
                    first.file.iter().filter(|_| first.test.is_none()).map(|file| format!("{file}: "));
                let sentence: String =
                    place.chain([first.message.lines().next().unwrap_or_default().to_owned()]).collect();
                if rest.is_empty() {
                    sentence
                } else {
                    format!("{} (and {} more).", sentence.trim_end_matches('.'), rest.len())
                }
            }
        };
        Call {
            phase: self.phase,
            verdict,
            summary,
            checks: self.checks,
            fouls: self.fouls,
            shortfalls: self.shortfalls,
            warnings: self.warnings,
            debts: vec![],
            untested: self.untested,
            flaky: vec![],
            failing: vec![],
            new_tests: vec![],
            counts: None,
            exit_code: None,
            duration_ms: 0,
        }
    }
}
