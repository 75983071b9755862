//! Calls as plain text, JUnit XML and Markdown.

use std::time::Duration;

use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};
use umpire_engine::referee::{Call, CheckResult, Verdict};
use umpire_engine::text::markdown_text;

use crate::output::{Exit, printable};

/// A longer list would bury the summary.
const MOST_DETAILS: usize = 20;

pub struct Entry<'a> {
    pub title: String,
    /// The call's own, unless the user takes an overruling's word.
    pub verdict: Verdict,
    pub notes: Vec<String>,
    pub call: &'a Call,
}

impl Entry<'_> {
    fn details(&self) -> Vec<String> {
        let call = self.call;
        let kinds = [
            ("", &call.fouls),
            ("", &call.shortfalls),
            ("For review: ", &call.warnings),
            ("Doubt: ", &call.doubts),
            ("Allowed: ", &call.allowed),
            ("Untested error path: ", &call.debts),
            ("Unnoticed: ", &call.mutants.alive),
        ];
        let findings = kinds
            .into_iter()
            .flat_map(|(kind, findings)| findings.iter().map(move |finding| format!("{kind}{finding}")));
        let unchecked = call.checks.iter().filter(|check| check.result == CheckResult::NotChecked);
        let mut details: Vec<_> = findings.collect();
        if details.len() > MOST_DETAILS {
            let more = details.split_off(MOST_DETAILS).len();
            details.push(format!("And {more} more."));
        }
        details.extend(unchecked.map(|check| format!("Not checked: {}. {}", check.title, check.detail)));
        [self.notes.clone(), details].concat()
    }
}

pub fn text(call: &Call) -> String {
    let checks = call.checks.iter().map(|check| match check.result {
        CheckResult::Held => format!("\n  held         {}", check.title),
        CheckResult::Broken => format!("\n  broken       {}", check.title),
        CheckResult::Doubted => format!("\n  doubted      {}", check.title),
        CheckResult::NotChecked => format!("\n  not checked  {}. {}", check.title, check.detail),
    });
    let alive = call.mutants.alive.iter().take(MOST_DETAILS).map(|mutant| format!("- {mutant}\n"));
    let alive: String = alive.collect();
    let heading = if alive.is_empty() { "" } else { "\nWrong code that no test notices:\n" };
    format!("{}{heading}{alive}\nChecks:{}", call.feedback(), checks.collect::<String>())
}

pub fn line(entry: &Entry) -> String {
    let details: String =
        entry.details().iter().map(|detail| format!("\n{detail}").replace('\n', "\n           ")).collect();
    format!("{:<10} {} ({}){details}", entry.call.verdict().to_string(), entry.title, entry.call.phase)
}

pub fn tally(entries: &[Entry]) -> String {
    let (accepted, for_review) = (count(entries, Verdict::Accepted), count(entries, Verdict::Review));
    let for_review = if for_review > 0 { format!(", {for_review} for review") } else { String::new() };
    format!("{accepted} of {} accepted{for_review}.", entries.len())
}

fn count(entries: &[Entry], verdict: Verdict) -> usize {
    entries.iter().filter(|entry| entry.verdict == verdict).count()
}

/// The gravest call decides.
pub fn exit(verdicts: impl IntoIterator<Item = Verdict>) -> Exit {
    verdicts.into_iter().fold(Exit::Success, |exit, verdict| match verdict {
        Verdict::NotYet | Verdict::Foul => Exit::NotAccepted,
        Verdict::Review if exit == Exit::Success => Exit::NeedsPerson,
        Verdict::Review | Verdict::Accepted => exit,
    })
}

/// A review is a skipped case: it neither passed nor failed.
pub fn junit(entries: &[Entry]) -> String {
    let case = |entry: &Entry| {
        let (call, details) = (entry.call, xml(&entry.details().join("\n")));
        let mut case = TestCase::new(xml(&entry.title), TestCaseStatus::success());
        case.set_classname(format!("umpire.{}", call.phase));
        case.set_time(Duration::from_millis(call.duration_ms.into()));
        match entry.verdict {
            Verdict::Accepted => {
                case.set_system_out(details);
            }
            Verdict::Review => {
                case.set_system_out(details).status = TestCaseStatus::skipped();
                case.status.set_message(xml(&format!("For review: {}", call.summary)));
            }
            refused => {
                case.status = TestCaseStatus::non_success(NonSuccessKind::Failure);
                case.status
                    .set_type(refused.to_string())
                    .set_message(xml(&call.summary))
                    .set_description(details);
            }
        }
        case
    };
    let (mut report, mut suite) = (Report::new("umpire"), TestSuite::new("umpire"));
    suite.add_test_cases(entries.iter().map(case));
    report.add_test_suite(suite).to_string().expect("writing to memory does not fail")
}

pub fn heading(entries: &[Entry]) -> String {
    format!("## Umpire: {}\n\n", tally(entries))
}

/// One row for each call.
pub fn table(entries: &[Entry]) -> String {
    let mut page = "| Call | Change | Phase | Summary |\n|---|---|---|---|\n".to_owned();
    for Entry { title, call, .. } in entries {
        let verdict =
            if call.accepted() { call.verdict().to_string() } else { format!("**{}**", call.verdict()) };
        page += &format!(
            "| {verdict} | {} | {} | {} |\n",
            markdown_text(title),
            call.phase,
            markdown_text(&call.summary)
        );
    }
    page
}

pub fn markdown(entries: &[Entry]) -> String {
    let mut page = heading(entries) + &table(entries);
    for (entry, details) in
        entries.iter().map(|entry| (entry, entry.details())).filter(|(_, details)| !details.is_empty())
    {
        page += &format!("\n### {}\n\n", markdown_text(&entry.title));
        page.extend(details.iter().map(|detail| {
            let lines: Vec<_> = detail.lines().map(|line| markdown_text(line.trim())).collect();
            format!("- {}\n", lines.join("<br>"))
        }));
    }
    page
}

/// Without the characters that XML cannot hold.
fn xml(text: &str) -> String {
    printable(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}
