//! What a run of the tests says about a variant.

use serde::{Deserialize, Serialize};

use crate::{
    LoadError, LoadErrorKind, Runner, SuiteRun, TestCase, TestId, TestOutcome, TestReport,
    input::{Pattern, pattern},
};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum VariantResult {
    /// A test failed, or the code crashed, or raised while loading.
    Noticed,
    /// It was ended at its time limit.
    Hung,
    /// The tests ran to their end and passed.
    Unnoticed,
    /// The run proves nothing, for this reason.
    Unusable(String),
    /// The deadline or a cancellation came first.
    NotTried,
}

impl VariantResult {
    /// For a run that exited with `code`.
    pub(super) fn of(run: &SuiteRun, code: i32, only: &[TestId], excused: &[TestId]) -> Self {
        match &run.report {
            Ok(report) => Self::of_report(report, only, excused),
            Err(_) if run.could_not_start => Self::Unusable("The test command could not start.".to_owned()),
            Err(_) if code == 0 => Self::Unnoticed,
            Err(_) => Self::Noticed,
        }
    }

    pub(super) fn of_report(report: &TestReport, only: &[TestId], excused: &[TestId]) -> Self {
        if let Some(test) = report.failures().find(|test| !excused.contains(&test.id)) {
            // Code that is imported inside a test fails that test by its syntax.
            let mut messages = test.rows.iter().filter_map(|row| row.message.as_deref());
            let unparsed = messages.find(|message| is_python_syntax(message));
            return unparsed.map_or(Self::Noticed, Self::unbuilt);
        }
        let hides_wanted = |error: &&LoadError| match &error.scope {
            Some(scope) if !only.is_empty() => only.iter().any(|id| id.0.starts_with(&format!("{scope}::"))),
            _ => true,
        };
        let errors: Vec<_> = report.load_errors.iter().filter(hides_wanted).collect();
        if let Some(error) = errors.iter().find(|error| is_unbuilt(error, report)) {
            return Self::unbuilt(&error.message);
        }
        let passed = |test: &TestCase| {
            matches!(test.outcome(), TestOutcome::Passed | TestOutcome::ExpectedFailure)
                && (only.is_empty() || only.contains(&test.id))
        };
        if !errors.is_empty() {
            Self::Noticed
        } else if !report.complete && report.failures().next().is_some() {
            Self::Unusable("A test that fails anyway may have cut the run short.".to_owned())
        } else if !report.complete {
            Self::Noticed
        } else if report.tests.iter().any(passed) {
            Self::Unnoticed
        } else {
            Self::Unusable("No wanted test ran.".to_owned())
        }
    }

    fn unbuilt(message: &str) -> Self {
        Self::Unusable(format!("It does not compile or parse: {message}"))
    }
}

/// The error's own place is a file, with no function, unlike that of text that the code parses.
fn is_python_syntax(message: &str) -> bool {
    static UNPARSED: Pattern =
        pattern!(r#"(?m)File ".*\.py", line \d+\n(.*\n){0,2}E? *(Syntax|Indentation|Tab)Error: "#);
    message.contains(".py\", line ") && UNPARSED.is_match(message)
}

fn is_unbuilt(error: &LoadError, report: &TestReport) -> bool {
    static COMPILER: Pattern = pattern!(
        r"\A\S+\.go:\d+:\d+: |\A.+\.(java|kt|cs|fs|vb):\d+: error: |\AThe build failed |\bTS\d{4,5}: "
    );
    let is_rust = report.runners.iter().any(|runner| matches!(runner, Runner::Cargo | Runner::Nextest));
    error.kind == LoadErrorKind::Syntax
        || COMPILER.is_match(&error.message)
        || (is_rust && error.message.starts_with("error"))
}
