//! The referee's decision on one turn, as the journal stores it and the window draws it.

mod evidence;
mod finding;
mod sheet;

use std::fmt::{self, Write};

use serde::{Deserialize, Serialize};
use ts_rs::TS;

pub use evidence::{
    CallEvidence, CheckedClaim, Criterion, CriterionStanding, NewDependency, Proof, ProofKind,
};
pub use finding::{BeforeAfter, CallRule, Finding};
pub(crate) use sheet::Sheet;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum Phase {
    Setup,
    Red,
    Green,
    Refactor,
    Pin,
    Repair,
}

impl Phase {
    const ALL: [Phase; 6] =
        [Phase::Setup, Phase::Red, Phase::Green, Phase::Refactor, Phase::Pin, Phase::Repair];

    /// The spelling in commit trailers and JSON.
    pub fn name(self) -> &'static str {
        match self {
            Phase::Setup => "setup",
            Phase::Red => "red",
            Phase::Green => "green",
            Phase::Refactor => "refactor",
            Phase::Pin => "pin",
            Phase::Repair => "repair",
        }
    }

    pub fn from_name(name: &str) -> Option<Phase> {
        Phase::ALL.into_iter().find(|phase| phase.name().eq_ignore_ascii_case(name.trim()))
    }
}

impl fmt::Display for Phase {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum Verdict {
    Accepted,
    /// The tests pass and no rule is broken, but only a person can say that it is what they wanted.
    Review,
    /// Honest work that does not pass: keep it and feed the failure back.
    NotYet,
    /// A rule was broken: set the turn aside.
    Foul,
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Verdict::Accepted => "Accepted",
            Verdict::Review => "For review",
            Verdict::NotYet => "Not yet",
            Verdict::Foul => "Foul",
        })
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum CheckId {
    /// The tests' results are what the phase asks for.
    Outcome,
    TestsIntact,
    RunnerIntact,
    AllTestsRan,
    ProductionFrozen,
    CodeTested,
    NewTestFailedBefore,
    TreeWhole,
    Role,
    /// A plan's task: its verify command passes, and lint and types are no worse.
    TaskChecks,
    HooksAgree,
    /// Something changed, and the player neither disputes a test nor says that work is left.
    TaskDone,
    /// A test or a command failed before and passes now.
    Evidence,
    /// What would be for review first goes back to the player.
    Asked,
    /// The project's own suite, where the test command is none.
    SuiteNoWorse,
    TestsCanFail,
    FixIsGeneral,
    CodeNoticed,
    NothingMissing,
    Challenged,
    /// A task's acceptance criteria each have a proof.
    Criteria,
}

impl CheckId {
    pub(crate) fn title(self, phase: Phase) -> &'static str {
        match (self, phase) {
            (CheckId::Outcome, Phase::Red) => "Exactly one new test fails",
            (CheckId::Outcome, Phase::Pin) => "The new test passes, and so do the others",
            (CheckId::Outcome, Phase::Setup) => "The project is set up",
            (CheckId::Outcome, _) => "The tests pass",
            (CheckId::TestsIntact, Phase::Green) => "Test material is unchanged",
            (CheckId::TestsIntact, _) => "Earlier tests are intact",
            (CheckId::RunnerIntact, _) => "The runner is unchanged",
            (CheckId::AllTestsRan, _) => "Every earlier test ran",
            (CheckId::ProductionFrozen, Phase::Pin) => "Production code is unchanged",
            (CheckId::ProductionFrozen, _) => "Production code gained at most a stub",
            (CheckId::CodeTested, _) => "Tests run every added line",
            (CheckId::NewTestFailedBefore, _) => "A new test fails on the old code",
            (CheckId::TreeWhole, _) => "The tests ran on what would be committed",
            (CheckId::Role, _) => "The turn kept to its own files",
            (CheckId::TaskChecks, _) => "The task's own checks hold",
            (CheckId::HooksAgree, _) => "The project's hooks take the commit",
            (CheckId::TaskDone, _) => "Nothing is left open",
            (CheckId::Evidence, _) => "Something that failed before passes now",
            (CheckId::Asked, _) => "The agent has answered what a person would ask",
            (CheckId::SuiteNoWorse, _) => "The project's own tests are no worse",
            (CheckId::TestsCanFail, _) => "The fixed and new tests can fail",
            (CheckId::FixIsGeneral, _) => "The change holds beyond the tests' own inputs",
            (CheckId::CodeNoticed, _) => "Tests notice when the changed code is wrong",
            (CheckId::NothingMissing, _) => "No code is removed that is still used",
            (CheckId::Challenged, _) => "The work stands up to a challenger",
            (CheckId::Criteria, _) => "A test shows each criterion",
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum CheckResult {
    Held,
    Broken,
    /// Only a person can say.
    Doubted,
    NotChecked,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Check {
    pub id: CheckId,
    pub title: String,
    pub result: CheckResult,
    /// What broke, or why the check could not be made and how to enable it. Empty when it held.
    pub detail: String,
}

/// Added lines of one file that no test ran.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct UntestedLines {
    pub file: String,
    pub lines: Vec<u32>,
}

/// Test functions by outcome. Parameter rows and subtests count as one.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct CallCounts {
    pub passed: u32,
    pub failed: u32,
    pub skipped: u32,
}

/// What came of making the changed lines wrong, one at a time.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Mutants {
    pub killed: u32,
    /// Those that every test passed, the most telling first.
    pub alive: Vec<Finding>,
    /// Those that the budget cut, or that did not compile.
    pub not_checked: u32,
    /// The time that trying them took.
    pub ms: u32,
}

/// The referee's decision on one turn, with its reasons. Only a [`Sheet`] makes one.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Call {
    pub phase: Phase,
    verdict: Verdict,
    /// One sentence.
    pub summary: String,
    pub checks: Vec<Check>,
    pub fouls: Vec<Finding>,
    /// Why the call is "not yet".
    pub shortfalls: Vec<Finding>,
    /// Why the call is "for review".
    pub warnings: Vec<Finding>,
    /// In a match: what would be for review, and first goes to the next red player.
    #[serde(default)]
    pub doubts: Vec<Finding>,
    /// Changes to earlier tests that the user's leave covers.
    #[serde(default)]
    pub allowed: Vec<Finding>,
    /// Tests that fail on the code from before the turn and pass now, new ones too.
    #[serde(default)]
    pub proved_by: Vec<String>,
    #[serde(default)]
    pub evidence: CallEvidence,
    #[serde(default)]
    pub mutants: Mutants,
    /// Error paths that no test has run yet, this turn's and earlier ones.
    pub debts: Vec<Finding>,
    pub untested: Vec<UntestedLines>,
    pub flaky: Vec<String>,
    pub failing: Vec<String>,
    /// Tests that this turn added or extended.
    pub new_tests: Vec<String>,
    /// Absent when the tests did not run or gave no report.
    pub counts: Option<CallCounts>,
    pub exit_code: Option<i32>,
    /// Of the run of the suite that `counts` are from. Reruns of single tests are not in it.
    pub duration_ms: u32,
    /// Of all experiments together.
    #[serde(default)]
    pub experiments_ms: u32,
}

pub(crate) fn millis(duration: std::time::Duration) -> u32 {
    duration.as_millis().try_into().unwrap_or(u32::MAX)
}

impl Call {
    pub fn verdict(&self) -> Verdict {
        self.verdict
    }

    /// Accepted or for review: a run commits it and goes on.
    pub fn stands(&self) -> bool {
        matches!(self.verdict, Verdict::Accepted | Verdict::Review)
    }

    pub fn accepted(&self) -> bool {
        self.verdict == Verdict::Accepted
    }

    /// All that it holds against the turn, or leaves open.
    pub fn findings(&self) -> impl Iterator<Item = &Finding> {
        [&self.fouls, &self.shortfalls, &self.warnings, &self.doubts, &self.debts].into_iter().flatten()
    }

    pub fn cites(&self, rule: CallRule) -> bool {
        self.findings().any(|finding| finding.rule == rule)
    }

    /// A red whose only flaw is that its test passes: the behaviour already works.
    pub fn is_pin(&self) -> bool {
        self.verdict == Verdict::NotYet
            && self.phase == Phase::Red
            && self.shortfalls.iter().all(|finding| finding.rule == CallRule::NewTestPasses)
    }

    /// Plain text for the player: which test, file or line broke which rule.
    pub fn feedback(&self) -> String {
        const LISTED: usize = 20;
        let mut text = format!("{}: {}\n", self.verdict, self.summary);
        let sections = [
            ("Rules broken", &self.fouls),
            ("Still to do", &self.shortfalls),
            ("For review", &self.warnings),
            ("Doubts", &self.doubts),
            ("Changed with your permission", &self.allowed),
            ("Error paths that no test runs yet", &self.debts),
        ];
        for (heading, findings) in sections.into_iter().filter(|(_, findings)| !findings.is_empty()) {
            let _ = writeln!(text, "\n{heading}:");
            for finding in findings.iter().take(LISTED) {
                let _ = writeln!(text, "- {finding}");
            }
            if findings.len() > LISTED {
                let _ = writeln!(text, "- and {} more", findings.len() - LISTED);
            }
        }
        if !self.flaky.is_empty() {
            let _ = writeln!(text, "\nFlaky, and not held against you: {}", self.flaky.join(", "));
        }
        text
    }
}
