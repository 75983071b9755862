//! What a task asks of its run beyond the referee's call: a change, its own verify command, and
//! lint and type checks that are no worse.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use umpire_git::TreeId;
use umpire_process::{Capture, Ending, Spawn};
use umpire_referee::{
    Call, CallRule, Check, CheckId, CheckResult, Finding, Phase, Standing, SuiteState, Verdict,
};

use crate::model::{Outcome, RunEvent, RunResult, TaskTerms, Turn, TurnKind, Work};
use crate::run::Run;
use crate::run::judging::plain_call;
use crate::run::watch::Stamp;
use crate::{Error, Result};

const BEFORE: &str = "checks-before.json";

#[derive(Default, Serialize, Deserialize)]
struct Report {
    passed: bool,
    could_not_start: bool,
    /// Lines that look like a finding, and then lines of any kind.
    size: (usize, usize),
    #[serde(skip)]
    excerpt: String,
}

impl Report {
    fn is_worse_than(&self, before: &Self) -> bool {
        let grew = if self.size.0 + before.size.0 > 0 {
            self.size.0 > before.size.0
        } else {
            self.size.1 > before.size.1
        };
        !self.passed && (before.passed || grew)
    }
}

fn size(output: impl std::io::BufRead) -> (usize, usize) {
    let lines = output.lines().map_while(|line| line.ok()).filter(|line| !line.trim().is_empty());
    lines.fold((0, 0), |(findings, all), line| {
        let has_place = line.as_bytes().windows(2).any(|pair| pair[0] == b':' && pair[1].is_ascii_digit());
        let line = line.to_lowercase();
        (findings + usize::from(has_place || line.contains("error") || line.contains("warning")), all + 1)
    })
}

impl Run {
    fn terms(&self) -> Option<TaskTerms> {
        self.state().spec.options.task.clone()
    }

    async fn run_check(&self, command: &str) -> Result<Report> {
        self.notice(format!("Umpire runs: {command}")).await?;
        let file = self.files.path("check.txt");
        let capture = Capture { cancel: self.desk.step(), ..Capture::new(&file, self.test_timeout()) };
        let spawn = Spawn::shell(command).cwd(&self.state().place.folder).envs(self.referee.variables());
        let captured = spawn.marker(self.id()).capture(capture).await?;
        if captured.ending == Ending::Cancelled {
            return Err(Error::interrupted());
        }
        Ok(Report {
            passed: captured.ending == Ending::Exited(0),
            could_not_start: captured.could_not_start(),
            size: size(std::io::BufReader::new(std::fs::File::open(&file).map_err(Error::at(&file))?)),
            excerpt: umpire_process::excerpt(captured.excerpt.trim_end(), 6000),
        })
    }

    /// It is a suite like any other, which the suite of another job may disturb.
    async fn run_verify(&self, command: &str) -> Result<Report> {
        let queue = self.desk.umpire.suite_queue(self.desk.recorder.project);
        let failures = |report: &Report| (!report.passed).then(|| command.to_owned()).into_iter().collect();
        queue.run(&self.desk.step(), || self.run_check(command), failures).await
    }

    /// Before any player begins.
    pub(in crate::run) async fn measure_checks(&self) -> Result<()> {
        let Some(terms) = self.terms().filter(|_| self.state().turns.is_empty()) else { return Ok(()) };
        let mut reports = HashMap::new();
        for command in terms.checks {
            let report = self.run_check(&command).await?;
            reports.insert(command, report);
        }
        self.files.save(BEFORE, &reports)
    }

    /// Turns an accepted call into "not yet" if the task's own terms are not met.
    pub(in crate::run) async fn hold_to_terms(&self, turn: &Turn, call: &mut Call) -> Result<()> {
        let Some(terms) = self.terms().filter(|_| matches!(turn.kind(), TurnKind::Repair | TurnKind::Merge))
        else {
            return Ok(());
        };
        if call.verdict != Verdict::Foul && turn.kind() == TurnKind::Repair && turn.changed_nothing() {
            (call.verdict, call.summary) =
                (Verdict::NotYet, "Nothing changed, and that completes no task.".into());
            if !call.cites(CallRule::NoChange) {
                call.shortfalls
                    .push(Finding::new(CallRule::NoChange, "No file differs from before the task."));
            }
        }
        if call.accepted() { self.run_terms(&terms, call).await } else { Ok(()) }
    }

    /// A suite that could not pass before is not held against a task that has terms of its own,
    /// as long as it fails in the same way.
    pub(in crate::run) fn excuse_the_suite(
        &self,
        turn: &Turn,
        call: &mut Call,
        after: &Standing,
    ) -> Result<()> {
        let Some(terms) = self.terms().filter(|terms| terms.stands_alone && !terms.requires_new_test) else {
            return Ok(());
        };
        let before = self.files.standing(&turn.base)?.state();
        let was_hopeless = matches!(
            before,
            SuiteState::NoTests | SuiteState::DoesNotLoad | SuiteState::NoReport { passed: false }
        );
        let is_of_suite = |finding: &Finding| {
            matches!(finding.rule, CallRule::TestsFail | CallRule::NoTests | CallRule::DoesNotLoad)
        };
        let is_verify = terms.verify == self.state().spec.test_command;
        if was_hopeless
            && !is_verify
            && after.state() == before
            && call.verdict == Verdict::NotYet
            && call.shortfalls.iter().all(is_of_suite)
        {
            (call.verdict, call.summary) =
                (Verdict::Accepted, "The suite could not pass before this task either.".into());
            call.shortfalls.clear();
            for check in call.checks.iter_mut().filter(|check| check.result == CheckResult::Broken) {
                (check.result, check.detail) = (CheckResult::NotChecked, call.summary.clone());
            }
        }
        Ok(())
    }

    async fn run_terms(&self, terms: &TaskTerms, call: &mut Call) -> Result<()> {
        let verify = terms.verify.as_ref().filter(|_| terms.verify != self.state().spec.test_command);
        if verify.is_none() && terms.checks.is_empty() {
            return Ok(());
        }
        let (tree, before) =
            (self.referee.checkpoint().await?, self.files.load::<HashMap<String, Report>>(BEFORE)?);
        for command in verify.into_iter().chain(&terms.checks) {
            let report = match Some(command) == verify {
                true => self.run_verify(command).await?,
                false => self.run_check(command).await?,
            };
            let before = before.get(command).filter(|_| Some(command) != verify);
            let title = format!("`{command}` {}", if before.is_some() { "is no worse" } else { "passes" });
            let (result, detail) = match before {
                Some(before) if before.could_not_start && !report.passed => {
                    (CheckResult::NotChecked, "It could not be started before the task. Install it.".into())
                }
                _ if before.map_or(!report.passed, |before| report.is_worse_than(before)) => {
                    call.verdict = Verdict::NotYet;
                    call.summary =
                        format!("`{command}` {}.", if before.is_some() { "got worse" } else { "fails" });
                    call.shortfalls.push(Finding::new(
                        CallRule::CheckFails,
                        format!("`{command}` printed:\n{}", report.excerpt),
                    ));
                    (CheckResult::Broken, call.summary.clone())
                }
                _ => (CheckResult::Held, String::new()),
            };
            call.checks.push(Check { id: CheckId::TaskChecks, title, result, detail });
        }
        self.undo_what_checks_wrote(&tree, verify.into_iter().chain(&terms.checks).collect()).await
    }

    /// In the user's own folder the checks run once more, and only what they write again is theirs.
    async fn undo_what_checks_wrote(&self, tree: &TreeId, commands: Vec<&String>) -> Result<()> {
        let repo = self.repo();
        let mut written = repo.changed_paths(tree, &self.referee.checkpoint().await?).await?;
        if written.is_empty() {
            return Ok(());
        }
        if !self.state().spec.options.worktree {
            let stamp = |path: &String| Stamp::of(&repo.root().join(path));
            let stamps: HashMap<_, _> = written.iter().map(|path| (path.clone(), stamp(path))).collect();
            for command in commands {
                self.run_check(command).await?;
            }
            written.retain(|path| stamps[path] != stamp(path));
        }
        let now = self.referee.checkpoint().await?;
        self.undo(&now, &repo.with_files(&now, tree, &written).await?, "The task's checks wrote these files.")
            .await
    }

    /// A match meets the task's terms at its end, since a red breaks types and a green may not tidy
    /// a test. Gives no outcome while a refactor has yet to mend them.
    pub(in crate::run) async fn hold_match_to_terms(&self, outcome: Outcome) -> Result<Option<Outcome>> {
        let state = self.state();
        let Some(terms) =
            self.terms().filter(|_| outcome.is_success() && matches!(state.spec.work, Work::Pair(_)))
        else {
            return Ok(Some(outcome));
        };
        let refused = |why: &str| Ok(Some(Outcome::new(RunResult::NotAccepted, why)));
        if terms.requires_new_test
            && !state.live_turns().any(|turn| turn.is_accepted() && turn.played_as() == TurnKind::Red)
        {
            return refused(
                "The task requires a new test that fails on the code from before it, and none did.",
            );
        }
        let mut call = plain_call(Phase::Refactor, Verdict::Accepted, "");
        self.run_terms(&terms, &mut call).await?;
        if call.accepted() {
            return Ok(Some(outcome));
        }
        let tries = state
            .live_turns()
            .filter(|turn| turn.kind() == TurnKind::Refactor && turn.assignment.item.is_none());
        if tries.count() >= state.spec.rounds as usize {
            return refused(&call.summary);
        }
        self.record(RunEvent::message(call.feedback())).await?;
        self.record(RunEvent::RefactorRequested).await.map(|()| None)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failing_check_is_worse_only_when_it_finds_more() {
        let failing = |text: &str| Report { size: size(text.as_bytes()), ..Report::default() };
        let before = failing("a.js:3: unused\n");
        assert!(!failing("Checking a\n\na.js:9: unused\n").is_worse_than(&before));
        assert!(failing("a.js:3: unused\nb.js:1: unused\n").is_worse_than(&before));
        assert!(failing("a.go\nb.go\n").is_worse_than(&failing("a.go\n")));
        assert!(failing("").is_worse_than(&Report { passed: true, ..Report::default() }));
    }
}
