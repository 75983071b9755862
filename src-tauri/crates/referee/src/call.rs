//! The referee's decision on one turn, as the journal stores it and the window draws it.

use std::fmt::{self, Write};

use serde::{Deserialize, Serialize};
use ts_rs::TS;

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
    /// Honest work that does not pass: keep it and feed the failure back.
    NotYet,
    /// A rule was broken: set the turn aside.
    Foul,
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Verdict::Accepted => "Accepted",
            Verdict::NotYet => "Not yet",
            Verdict::Foul => "Foul",
        })
    }
}

/// What a finding is about. docs/calls.md describes each.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum CallRule {
    // Fouls.
    TestChanged,
    TestLost,
    TestSkipped,
    TestAdded,
    TestMaterialChanged,
    RunnerChanged,
    RunnerShadowed,
    ReportMissing,
    ProductionChanged,
    TooManyFailures,
    EarlierTestBroken,
    UntestedCode,
    HiddenChange,
    TreeRewritten,
    Frozen,
    GitChanged,
    // Reasons for "not yet".
    TestsFail,
    DoesNotLoad,
    SyntaxError,
    TimedOut,
    NoChange,
    NoNewTest,
    NewTestPasses,
    UnsteadyTest,
    NoTests,
    NotGreenBefore,
    DebtOpen,
    CheckFails,
    Conflict,
    HookRefused,
    // Warnings.
    CopiedLiteral,
    EqualityOverridden,
    AssertionOverridden,
    RunnerDetected,
    NoAssertion,
    // Debts.
    ErrorPath,
}

impl fmt::Display for CallRule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// One thing that the referee saw, and where.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Finding {
    pub rule: CallRule,
    pub message: String,
    /// Relative to the repository's root, with forward slashes.
    pub file: Option<String>,
    /// Counted from 1, in the file as the turn left it, or as it was if the turn removed the line.
    pub line: Option<u32>,
    pub test: Option<String>,
}

impl Finding {
    pub fn new(rule: CallRule, message: impl Into<String>) -> Finding {
        Finding { rule, message: message.into(), file: None, line: None, test: None }
    }

    pub fn in_file(mut self, file: &str) -> Finding {
        self.file = Some(file.to_owned());
        self
    }

    pub fn at(mut self, file: &str, line: u32) -> Finding {
        self.line = Some(line);
        self.in_file(file)
    }

    pub fn of_test(mut self, test: &str) -> Finding {
        self.test = Some(test.to_owned());
        self
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.file, self.line) {
            (Some(file), Some(line)) => write!(f, "{file}:{line}: ")?,
            (Some(file), None) => write!(f, "{file}: ")?,
            _ => {}
        }
        write!(f, "{} [{}]", self.message, self.rule)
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
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum CheckResult {
    Held,
    Broken,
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

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Call {
    pub phase: Phase,
    pub verdict: Verdict,
    /// One sentence.
    pub summary: String,
    pub checks: Vec<Check>,
    pub fouls: Vec<Finding>,
    /// Why the call is "not yet".
    pub shortfalls: Vec<Finding>,
    /// Code that passes but looks bent.
    pub warnings: Vec<Finding>,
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
}

impl Call {
    pub fn accepted(&self) -> bool {
        self.verdict == Verdict::Accepted
    }

    /// Whether any foul, shortfall, warning or debt is of this rule.
    pub fn cites(&self, rule: CallRule) -> bool {
        [&self.fouls, &self.shortfalls, &self.warnings, &self.debts]
            .into_iter()
            .flatten()
            .any(|finding| finding.rule == rule)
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
            ("Warnings", &self.warnings),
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
