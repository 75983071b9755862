//! Runs a task's own commands: its verify command, and the lint and type checks.

use std::collections::HashMap;

use umpire_git::TreeId;
use umpire_process::{Capture, Captured, Ending, Spawn};
use umpire_referee::{Call, HopelessSuite, Lint, LintRun, Phase, Standing, Verify};

use crate::model::{Outcome, RunEvent, RunResult, TaskTerms, Turn, TurnKind, Work};
use crate::run::Run;
use crate::run::watch::Stamp;
use crate::{Error, Result};

const OUTPUT: &str = "check.txt";
const VERIFY_FAILED: &str = "verify-failed-before.json";
const LINT_BEFORE: &str = "lint-before.json";

fn passed(ran: &Captured) -> bool {
    ran.ending == Ending::Exited(0)
}

fn shortened(ran: &Captured) -> String {
    umpire_process::excerpt(ran.excerpt.trim_end(), 6000)
}

impl Run {
    fn terms(&self) -> Option<TaskTerms> {
        self.state().spec.options.task.clone()
    }

    /// The task's verify command, unless it is the run's test command too.
    fn own_verify(&self) -> Option<String> {
        self.terms()?.verify.filter(|verify| Some(verify) != self.state().spec.test_command.as_ref())
    }

    async fn run_check(&self, command: &str) -> Result<Captured> {
        self.notice(format!("Umpire runs: {command}")).await?;
        let file = self.files.path(OUTPUT);
        let capture = Capture { cancel: self.desk.step(), ..Capture::new(&file, self.test_timeout()) };
        let spawn = Spawn::shell(command).cwd(&self.state().place.folder).envs(self.referee.variables());
        let ran = spawn.marker(self.id()).capture(capture).await?;
        if ran.ending == Ending::Cancelled { Err(Error::interrupted()) } else { Ok(ran) }
    }

    /// It is a suite like any other, which the suite of another job may disturb.
    async fn run_verify(&self, command: &str) -> Result<Captured> {
        let queue = self.desk.umpire.suite_queue(self.desk.recorder.project);
        let failures = |ran: &Captured| (!passed(ran)).then(|| command.to_owned()).into_iter().collect();
        queue.run(&self.desk.step(), || self.run_check(command), failures).await
    }

    /// Also gives what it printed, shortened.
    async fn run_lint(&self, command: &str) -> Result<(LintRun, String)> {
        let (ran, file) = (self.run_check(command).await?, self.files.path(OUTPUT));
        let output = std::fs::read(&file).map_err(Error::at(&file))?;
        let (state, mut texts) = (self.state(), HashMap::new());
        let source = |file: &str, line: u32| {
            let lines: &Vec<String> = texts.entry(file.to_owned()).or_insert_with(|| {
                let text = crate::text::read_text(&state.place.folder.join(file)).unwrap_or_default();
                text.lines().map(str::to_owned).collect()
            });
            lines.get((line as usize).checked_sub(1)?).cloned()
        };
        let code = if let Ending::Exited(code) = ran.ending { Some(code) } else { None };
        let run = LintRun::read(code, ran.could_not_start(), &String::from_utf8_lossy(&output), source);
        Ok((run, shortened(&ran)))
    }

    /// Before any player begins.
    pub(in crate::run) async fn measure_checks(&self) -> Result<()> {
        let Some(terms) = self.terms().filter(|_| self.state().turns.is_empty()) else { return Ok(()) };
        let mut runs = HashMap::new();
        for command in terms.checks {
            let (run, _) = self.run_lint(&command).await?;
            runs.insert(command, run);
        }
        self.files.save(LINT_BEFORE, &runs)?;
        let Some(verify) = self.own_verify() else { return Ok(()) };
        let tree = self.referee.checkpoint().await?;
        self.files.save(VERIFY_FAILED, &!passed(&self.run_verify(&verify).await?))?;
        self.undo_what_checks_wrote(&tree, vec![&verify]).await
    }

    /// Whether it is evidence that the task's own verify command passes.
    pub(in crate::run) fn verify_failed_before(&self) -> bool {
        self.files.load(VERIFY_FAILED).unwrap_or(false)
    }

    pub(in crate::run) fn excuse_the_suite(&self, turn: &Turn, call: Call, after: &Standing) -> Result<Call> {
        let command = self.state().spec.test_command.clone();
        let has_own_terms =
            |terms: TaskTerms| terms.stands_alone && !terms.requires_new_test && terms.verify != command;
        if !self.terms().is_some_and(has_own_terms) {
            return Ok(call);
        }
        Ok(HopelessSuite { before: self.files.standing(&turn.base)?.state(), after: after.state() }
            .judge(call))
    }

    pub(in crate::run) async fn run_terms(&self, mut call: Call) -> Result<Call> {
        let (verify, checks) = (self.own_verify(), self.terms().unwrap_or_default().checks);
        if !call.stands() || verify.is_none() && checks.is_empty() {
            return Ok(call);
        }
        let tree = self.referee.checkpoint().await?;
        if let Some(command) = &verify {
            let ran = self.run_verify(command).await?;
            call = Verify { command, passed: passed(&ran), output: &shortened(&ran) }.judge(call);
        }
        let before: HashMap<String, LintRun> = self.files.load(LINT_BEFORE).unwrap_or_default();
        for command in &checks {
            let (now, output) = &self.run_lint(command).await?;
            call = Lint { command, before: before.get(command), now, output }.judge(call);
        }
        self.undo_what_checks_wrote(&tree, verify.iter().chain(&checks).collect()).await.map(|()| call)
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
        let call = self.run_terms(Call::without_tests(Phase::Refactor)).await?;
        if call.stands() {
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
