//! Runs a task's own commands: its verify command, and the lint and type checks.

use std::collections::HashMap;

use umpire_git::TreeId;
use umpire_process::{Capture, Captured, Ending, Spawn};
use umpire_referee::{Call, Lint, LintRun, Verify};

use super::Workspace;
use super::watch::Stamp;
use crate::context::RunContext;
use crate::error::{Error, Result};
use crate::model::TaskTerms;

const OUTPUT: &str = "check.txt";
const VERIFY_FAILED: &str = "verify-failed-before.json";
const LINT_BEFORE: &str = "lint-before.json";

fn passed(ran: &Captured) -> bool {
    ran.ending == Ending::Exited(0)
}

fn shortened(ran: &Captured) -> String {
    umpire_process::excerpt(ran.excerpt.trim_end(), 6000)
}

/// Runs the commands that a plan's task adds to the tests.
pub(crate) struct TaskChecks<'a> {
    pub(super) run: &'a RunContext,
    pub(super) workspace: &'a Workspace,
}

impl TaskChecks<'_> {
    fn terms(&self) -> Option<TaskTerms> {
        self.run.state().spec.options.task.clone()
    }

    /// The task's verify command, unless it is the run's test command too.
    fn own_verify(&self) -> Option<String> {
        self.terms()?.verify.filter(|verify| Some(verify) != self.run.state().spec.test_command.as_ref())
    }

    async fn run_check(&self, command: &str) -> Result<Captured> {
        self.run.notice(format!("Umpire runs: {command}")).await?;
        let file = self.run.files.path(OUTPUT);
        let capture = Capture { cancel: self.run.step(), ..Capture::new(&file, self.run.test_timeout()) };
        let spawn = Spawn::shell(command)
            .cwd(&self.run.state().place.folder)
            .envs(self.workspace.referee.variables());
        let ran = spawn.marker(self.run.id()).capture(capture).await?;
        if ran.ending == Ending::Cancelled { Err(Error::interrupted()) } else { Ok(ran) }
    }

    /// It is a suite like any other, which the suite of another job may disturb.
    async fn run_verify(&self, command: &str) -> Result<Captured> {
        let queue = self.run.store.suite_queue(self.run.project());
        let failures = |ran: &Captured| (!passed(ran)).then(|| command.to_owned()).into_iter().collect();
        queue.run(&self.run.step(), || self.run_check(command), failures).await
    }

    /// Also gives what it printed, shortened.
    async fn run_lint(&self, command: &str) -> Result<(LintRun, String)> {
        let (ran, file) = (self.run_check(command).await?, self.run.files.path(OUTPUT));
        Ok((crate::sites::read_lint(&ran, &file, &self.run.state().place.folder)?, shortened(&ran)))
    }

    /// Before any player begins.
    pub async fn measure_checks(&self) -> Result<()> {
        let Some(terms) = self.terms().filter(|_| self.run.state().turns.is_empty()) else { return Ok(()) };
        let mut runs = HashMap::new();
        for command in terms.checks {
            let (run, _) = self.run_lint(&command).await?;
            runs.insert(command, run);
        }
        self.run.files.save(LINT_BEFORE, &runs)?;
        let Some(verify) = self.own_verify() else { return Ok(()) };
        let tree = self.workspace.referee.checkpoint().await?;
        self.run.files.save(VERIFY_FAILED, &!passed(&self.run_verify(&verify).await?))?;
        self.undo_what_checks_wrote(&tree, vec![&verify]).await
    }

    /// Whether it is evidence that the task's own verify command passes.
    pub fn verify_failed_before(&self) -> bool {
        self.run.files.load(VERIFY_FAILED).unwrap_or(false)
    }

    pub async fn judge(&self, mut call: Call) -> Result<Call> {
        let (verify, checks) = (self.own_verify(), self.terms().unwrap_or_default().checks);
        if !call.stands() || verify.is_none() && checks.is_empty() {
            return Ok(call);
        }
        let tree = self.workspace.referee.checkpoint().await?;
        if let Some(command) = &verify {
            let ran = self.run_verify(command).await?;
            call = Verify { command, passed: passed(&ran), output: &shortened(&ran) }.judge(call);
        }
        let before: HashMap<String, LintRun> = self.run.files.load(LINT_BEFORE).unwrap_or_default();
        for command in &checks {
            let (now, output) = &self.run_lint(command).await?;
            call = Lint { command, before: before.get(command), now, output }.judge(call);
        }
        self.undo_what_checks_wrote(&tree, verify.iter().chain(&checks).collect()).await.map(|()| call)
    }

    /// In the user's own folder the checks run once more, and only what they write again is theirs.
    async fn undo_what_checks_wrote(&self, tree: &TreeId, commands: Vec<&String>) -> Result<()> {
        let repo = self.workspace.repo();
        let mut written = repo.changed_paths(tree, &self.workspace.referee.checkpoint().await?).await?;
        if written.is_empty() {
            return Ok(());
        }
        if !self.run.state().spec.options.worktree {
            let stamp = |path: &String| Stamp::of(&repo.root().join(path));
            let stamps: HashMap<_, _> = written.iter().map(|path| (path.clone(), stamp(path))).collect();
            for command in commands {
                self.run_check(command).await?;
            }
            written.retain(|path| stamps[path] != stamp(path));
        }
        let now = self.workspace.referee.checkpoint().await?;
        self.workspace
            .undo(&now, &repo.with_files(&now, tree, &written).await?, "The task's checks wrote these files.")
            .await
    }
}
