//! What the referee saw, and the rule that it falls under.

use std::fmt;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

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
    CannotFail,
    EqualityOverridden,
    AssertionOverridden,
    RunnerDetected,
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
    Unfinished,
    CodeUnnoticed,
    StillUsed,
    Placeholder,
    // Reasons for a review. So are the fouls about tests, where the test passed before.
    Disputed,
    NoEvidence,
    UnprovedCriterion,
    CalledForReview,
    CopiedLiteral,
    NoAssertion,
    OrderDependent,
    LintChanged,
    // Notes that decide nothing.
    ErrorPath,
    MutantAlive,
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
    /// For a changed test or setting: its lines on both sides of the turn.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub change: Option<BeforeAfter>,
}

/// `after` is empty for what was removed.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct BeforeAfter {
    pub before: String,
    pub after: String,
}

impl Finding {
    pub fn new(rule: CallRule, message: impl Into<String>) -> Finding {
        Finding { rule, message: message.into(), file: None, line: None, test: None, change: None }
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
        write!(f, "{} [{}]", self.message, self.rule)?;
        let sides = self.change.iter().flat_map(|change| [('-', &change.before), ('+', &change.after)]);
        sides
            .flat_map(|(sign, text)| text.lines().map(move |line| (sign, line)))
            .try_for_each(|(sign, line)| write!(f, "\n    {sign} {line}"))
    }
}
