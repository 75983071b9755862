//! Words a finding for the person who has to decide on it, and follows it through later runs.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use umpire_git::LineKind::{self, Added, Removed};
use umpire_referee::{CallRule, Finding};

use crate::home::digest;
use crate::model::{Concern, ConcernKind, Evidence, NewDependency, ReviewLine};
use crate::text::listed;

pub(super) const NEW_DEPENDENCY: &str = "A new dependency: ";

/// A concern, with what tells it from any other.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Raised {
    pub concern: Concern,
    /// Absent unless the referee found it.
    pub rule: Option<CallRule>,
    /// The same when an audit makes the finding again.
    pub gist: String,
}

impl From<Concern> for Raised {
    fn from(concern: Concern) -> Self {
        let Concern { title, file, lines, .. } = &concern;
        Self { gist: digest(format!("{title} {file:?} {lines:?}").as_bytes()), rule: None, concern }
    }
}

pub(super) fn gist(Finding { rule, file, test, change, .. }: &Finding) -> String {
    let change = change.as_ref().map(|change| (&change.before, &change.after));
    // The rest of a test's id depends on the folder in which the tests ran.
    let test = test.as_ref().and_then(|test| test.rsplit("::").next());
    digest(serde_json::json!([rule, file, test, change]).to_string().as_bytes())
}

pub(super) fn lines(kind: LineKind, text: &str) -> impl Iterator<Item = ReviewLine> {
    text.lines().map(move |text| ReviewLine { kind, text: text.into() })
}

pub(super) fn before_and_after(finding: &Finding) -> Vec<ReviewLine> {
    let sides = finding.change.iter();
    sides.flat_map(|change| lines(Removed, &change.before).chain(lines(Added, &change.after))).collect()
}

/// `is_untestable` is for work of a kind that no test is asked for.
pub(super) fn of_finding(finding: &Finding, is_untestable: bool) -> Raised {
    use {CallRule::*, ConcernKind as Kind};
    let (words, reason) = finding.words_and_reason();
    // That sentence is for the player.
    let words = words.trim_end_matches(" Fix the cause.");
    let (first, rest) = words.split_once('\n').unwrap_or((words, ""));
    let titled = |kind, title: &str| Concern::new(kind, title, words);
    let concern = match finding.rule {
        TestChanged => titled(Kind::ChangedTest, "A test now checks something else"),
        TestLost => titled(Kind::ChangedTest, "A test is gone"),
        TestSkipped => titled(Kind::ChangedTest, "A test is now skipped"),
        TestMaterialChanged => titled(Kind::ChangedTest, "Data that tests rest on has changed"),
        RunnerChanged => titled(Kind::ChangedTest, "The test runner's settings have changed"),
        LintChanged => titled(Kind::ChangedTest, "A linter's settings were loosened"),
        Disputed => titled(Kind::Dispute, "The agent disputes a test"),
        NoEvidence | UnprovedCriterion => {
            let kind = if is_untestable { Kind::Unchecked } else { Kind::NoEvidence };
            Concern::new(kind, first.trim_end_matches('.'), rest)
        }
        Unfinished => titled(Kind::Unfinished, "The agent says that work is left"),
        CopiedLiteral => titled(Kind::Doubt, "The code may answer only the test's own input"),
        NoAssertion => titled(Kind::Doubt, "A new test checks nothing"),
        OrderDependent => titled(Kind::Doubt, "A test passes only after others"),
        CalledForReview => titled(Kind::Doubt, "Its run left this for a person"),
        _ => titled(Kind::Doubt, "Umpire has a doubt"),
    };
    let concern = Concern {
        reason: reason.map(str::to_owned),
        file: finding.file.clone(),
        line: finding.line,
        test: finding.test.clone(),
        lines: before_and_after(finding),
        ..concern
    };
    Raised { concern, rule: Some(finding.rule), gist: gist(finding) }
}

pub(super) fn of_dependency(new: &NewDependency) -> Concern {
    Concern {
        reason: new.reason.clone(),
        file: Some(new.file.clone()),
        lines: lines(Added, &new.line).collect(),
        ..Concern::new(ConcernKind::Dependency, format!("{NEW_DEPENDENCY}{}", new.name), "")
    }
}

/// What is left of the concerns of one task's runs, which are given oldest first, each with its run.
pub(super) fn outstanding(all: Vec<(String, Raised)>, evidence: &Evidence) -> Vec<(String, Raised)> {
    let mut left: Vec<(String, Raised)> = Vec::new();
    for (run, mut raised) in all {
        let concern = &mut raised.concern;
        if raised.rule == Some(CallRule::UnprovedCriterion) && is_proved_by_now(concern, evidence) {
            continue;
        }
        if let Some((_, earlier)) = left.iter_mut().find(|(_, earlier)| is_repeat(&earlier.concern, concern))
        {
            earlier.concern.lines = std::mem::take(&mut concern.lines);
            continue;
        }
        if let Some(at) = left.iter().position(|(_, earlier)| changes_again(&earlier.concern, concern)) {
            concern.lines = net_change(&left.remove(at).1.concern, concern);
            if concern.lines.is_empty() {
                continue;
            }
        }
        left.push((run, raised));
    }
    // One change of behaviour often changes several tests, and one package brings others. Each is one decision.
    join(
        &mut left,
        |raised| raised.rule == Some(CallRule::TestChanged),
        |parts| format!("{} tests now check something else", parts.len()),
    );
    join(
        &mut left,
        |raised| raised.concern.kind == ConcernKind::Dependency,
        |parts| {
            let names =
                parts.iter().map(|part| part.concern.title.trim_start_matches(NEW_DEPENDENCY).to_owned());
            format!("New dependencies: {}", listed(BTreeSet::from_iter(names).iter()))
        },
    );
    left
}

fn join(all: &mut Vec<(String, Raised)>, is_one: fn(&Raised) -> bool, title: fn(&[Raised]) -> String) {
    if all.iter().filter(|(_, raised)| is_one(raised)).count() < 2 {
        return;
    }
    let (mut runs, parts): (Vec<_>, Vec<_>) = all.extract_if(.., |(_, raised)| is_one(raised)).unzip();
    let (mut lines, mut above) = (Vec::new(), None);
    for Raised { concern, .. } in &parts {
        let name = concern.test.as_ref().or(concern.file.as_ref());
        let heading = name.filter(|_| std::mem::replace(&mut above, name) != name);
        lines.extend(heading.map(|name| ReviewLine { kind: LineKind::Context, text: name.clone() }));
        lines.extend(concern.lines.iter().cloned());
    }
    let reasons = BTreeSet::from_iter(parts.iter().filter_map(|part| part.concern.reason.as_deref()));
    let reason = (!reasons.is_empty()).then(|| Vec::from_iter(reasons).join(" "));
    let concern = Concern { reason, lines, ..Concern::new(parts[0].concern.kind, title(&parts), "") };
    all.insert(0, (runs.pop().unwrap_or_default(), Raised { rule: parts[0].rule, ..concern.into() }));
}

fn is_proved_by_now(concern: &Concern, evidence: &Evidence) -> bool {
    let mut named =
        evidence.criteria.iter().filter(|criterion| criterion.is_named_in(&concern.title)).peekable();
    named.peek().is_some() && named.all(|criterion| criterion.is_shown())
}

fn is_repeat(earlier: &Concern, later: &Concern) -> bool {
    let is_of_the_task = matches!(later.kind, ConcernKind::NoEvidence | ConcernKind::Unchecked);
    earlier == later || is_of_the_task && (earlier.kind, &earlier.title) == (later.kind, &later.title)
}

fn changes_again(earlier: &Concern, later: &Concern) -> bool {
    let meets = |one, other| earlier.side(one).iter().any(|line| later.side(other).contains(line));
    [earlier.kind, later.kind] == [ConcernKind::ChangedTest; 2]
        && (&earlier.file, &earlier.test) == (&later.file, &later.test)
        && (meets(Added, Removed) || meets(Removed, Added))
}

/// From before the first change to after the second.
fn net_change(earlier: &Concern, later: &Concern) -> Vec<ReviewLine> {
    let [mut removed, mut added] =
        [Removed, Added].map(|kind| [earlier.side(kind), later.side(kind)].concat());
    // What an excerpt leaves out may differ.
    removed.retain(|line| {
        let twin = added.iter().position(|other| other == line && line != "…");
        twin.map(|at| added.remove(at)).is_none()
    });
    lines(Removed, &removed.join("\n")).chain(lines(Added, &added.join("\n"))).collect()
}

#[cfg(test)]
mod tests {
    use umpire_referee::BeforeAfter;

    use super::*;
    use crate::model::{Criterion, CriterionStanding};

    fn changed(test: &str, before: &str, after: &str) -> Finding {
        let change = Some(BeforeAfter { before: before.into(), after: after.into() });
        Finding { change, ..Finding::new(CallRule::TestChanged, "It changed.").in_file("t.py").of_test(test) }
    }

    fn left(findings: &[Finding], evidence: &Evidence) -> Vec<Concern> {
        let all = findings.iter().map(|finding| ("run".into(), of_finding(finding, false)));
        outstanding(all.collect(), evidence).into_iter().map(|(_, raised)| raised.concern).collect()
    }

    #[test]
    fn a_test_that_changes_twice_is_shown_from_its_first_form_to_its_last() {
        let sides = |findings: &[Finding]| -> Vec<_> {
            let sides = |concern: Concern| [Removed, Added].map(|kind| concern.side(kind).join("|"));
            left(findings, &Evidence::default()).into_iter().map(sides).collect()
        };
        assert_eq!(
            sides(&[changed("a", "x == 1", "x == 2"), changed("a", "x == 2", "x == 3")]),
            [["x == 1", "x == 3"]]
        );
        assert!(sides(&[changed("a", "x == 1", "x == 2"), changed("a", "x == 2", "x == 1")]).is_empty());
        let two_tests = [changed("a", "x == 1", "x == 2"), changed("b", "x == 2", "x == 1")];
        assert_eq!(sides(&two_tests), [["x == 1|x == 2", "x == 2|x == 1"]], "they are one item");
        assert_eq!(sides(&[changed("a", "1\n…", "2\n…"), changed("a", "2\n…", "1\n…")]).len(), 1);
    }

    #[test]
    fn a_criterion_is_one_item_until_some_run_shows_it() {
        let unproved = |text| Finding::new(CallRule::UnprovedCriterion, format!("No test shows \"{text}\"."));
        let criterion = |text: &str, standing| Criterion { standing, ..Criterion::new(text, Vec::new()) };
        let criteria = vec![
            criterion("It adds", CriterionStanding::Proved),
            criterion("It adds up", CriterionStanding::NoEvidence),
        ];
        let findings = [unproved("It adds"), unproved("It adds up"), unproved("It adds up")];
        let left = left(&findings, &Evidence { criteria, ..Evidence::default() });
        assert_eq!(
            Vec::from_iter(left.iter().map(|concern| &concern.title)),
            ["No test shows \"It adds up\""]
        );
    }
}
