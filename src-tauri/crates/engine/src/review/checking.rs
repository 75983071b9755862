//! Runs the final tree's commands in a fresh checkout, which has none of the user's untracked sources.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use umpire_git::TreeId;
use umpire_plan::{Plan, ProjectCheckKind, TaskStatus};
use umpire_process::{CancellationToken, Capture, Captured, Ending, Spawn};
use umpire_referee::{
    CONFIG_FILE, Call, CheckResult, Io, Lint, Phase, ProjectConfig, Referee, RefereeError, Settings,
    SuiteState,
};

use super::{Gathered, Reviewer};
use crate::error::{Error, ErrorCode, Result};
use crate::home::{create_private, digest};
use crate::model::{ApprovalMode, DEFAULT_TEST_TIMEOUT_SECONDS, FinalCheck, Review};
use crate::sites::{Job, read_lint};

const OUTPUT_BYTES: usize = 6000;

/// In the order in which they run. The tests may need what a build makes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Role {
    Build,
    Suite,
    /// From the plan's files.
    Verify,
    Lint,
}

#[derive(Debug, Clone)]
pub(super) struct Planned {
    pub role: Role,
    pub command: String,
}

/// What may fail in the suite.
#[derive(Default)]
pub(super) struct Tolerated {
    pub tests: BTreeSet<String>,
    /// It failed before the work too, and named no test.
    pub anything: bool,
}

impl Reviewer {
    pub(super) async fn final_commands(&self, all: &Gathered) -> Result<Vec<Planned>> {
        let folder = self.working_folder(all);
        let test = all.runs.last().and_then(|run| run.spec.test_command.clone());
        let Some((graph, _)) = &all.plan else {
            return Ok(Vec::from_iter(test.map(|command| Planned { role: Role::Suite, command })));
        };
        let test = test.or(ProjectConfig::load(folder)?.test);
        let detected = umpire_plan::project_checks(folder).into_iter().filter_map(|check| match check.kind {
            ProjectCheckKind::Test => test.is_none().then_some((Role::Suite, check.command)),
            ProjectCheckKind::Build => Some((Role::Build, check.command)),
            ProjectCheckKind::Lint | ProjectCheckKind::Types => Some((Role::Lint, check.command)),
        });
        // What `detect --save` stored counts only where the user has added to it.
        let mut saved =
            self.planner.with(Plan::language_config).await?.map_or(Vec::new(), |saved| saved.verify_commands);
        if !saved.is_empty() {
            let usual = umpire_plan::detect(folder).map(|config| config.verify_commands).unwrap_or_default();
            saved.retain(|command| !usual.contains(command));
        }
        let done = graph.tasks.iter().filter(|task| task.status == TaskStatus::Completed);
        let own =
            done.filter_map(|task| task.verify.clone()).chain(saved).map(|command| (Role::Verify, command));
        let mut commands: Vec<_> =
            test.clone().map(|test| (Role::Suite, test)).into_iter().chain(detected).chain(own).collect();
        let mut seen = BTreeSet::new();
        commands.retain(|(_, command)| seen.insert(command.clone()));
        commands.sort_by_key(|(role, _)| *role);
        Ok(commands.into_iter().map(|(role, command)| Planned { role, command }).collect())
    }

    /// Where the work was done, or the user's folder once that is gone.
    fn working_folder<'a>(&'a self, all: &'a Gathered) -> &'a PathBuf {
        all.place.folder.as_ref().filter(|folder| folder.is_dir()).unwrap_or(&self.workspace)
    }

    fn results_file(&self, all: &Gathered) -> PathBuf {
        let name = digest(format!("{} {}", self.workspace.display(), all.key).as_bytes());
        self.store.home.project_folder(self.project).join("checked").join(name)
    }

    pub(super) fn known_checks(&self, all: &Gathered) -> Vec<FinalCheck> {
        let kept = std::fs::read(self.results_file(all)).ok();
        let kept = kept.and_then(|json| serde_json::from_slice::<(TreeId, Vec<FinalCheck>)>(&json).ok());
        let kept =
            kept.filter(|(tree, _)| *tree == all.place.tree).map(|(_, checks)| checks).unwrap_or_default();
        let known = |Planned { command, .. }: &Planned| {
            let known = kept.iter().find(|check| check.command == *command).cloned();
            known.unwrap_or_else(|| result(command, None, "has not run on this tree", ""))
        };
        all.commands.iter().filter(|_| all.place.tip.is_some() || all.plan.is_some()).map(known).collect()
    }

    /// The commands of the check that may have come with a clone, and that the user has yet to see.
    pub async fn unconfirmed(&self, mode: ApprovalMode) -> Result<Vec<String>> {
        self.unconfirmed_of(&self.gather().await?.commands, mode).await
    }

    async fn unconfirmed_of(&self, commands: &[Planned], mode: ApprovalMode) -> Result<Vec<String>> {
        let own = commands.iter().filter(|planned| planned.role == Role::Verify);
        let own =
            self.planner.unconfirmed(own.map(|planned| planned.command.clone()).collect(), mode).await?;
        let setup = Vec::from_iter(ProjectConfig::load(&self.workspace)?.worktree.setup);
        Ok([own, self.planner.unconfirmed_from(CONFIG_FILE, setup, mode).await?].concat())
    }

    pub async fn check(&self, mode: ApprovalMode) -> Result<Review> {
        let all = self.gather().await?;
        self.check_and_keep(&all, mode).await?;
        self.page(&all).await
    }

    async fn check_and_keep(&self, all: &Gathered, mode: ApprovalMode) -> Result<Vec<FinalCheck>> {
        let checks = self.run_fresh(all, &all.commands, &all.place.tree, known_failures(all), mode).await?;
        let file = self.results_file(all);
        file.parent().map(create_private).transpose()?;
        let json = serde_json::to_vec(&(&all.place.tree, &checks))?;
        umpire_git::write_flushed(&file, &json).map_err(Error::at(&file)).map(|()| checks)
    }

    /// Runs the commands unless they have passed on this tree.
    pub(super) async fn ensure_passing(&self, all: &Gathered, mode: ApprovalMode) -> Result<()> {
        let mut checks = self.known_checks(all);
        if checks.iter().any(|check| check.passed != Some(true)) {
            checks = self.check_and_keep(all, mode).await?;
        }
        ensure_passed(&checks, "The work does not pass in a fresh checkout").map_err(|error| {
            error.next(format!(
                "If it needs a file that only your folder has, commit that, or give a command that makes it as `setup` under [worktree] in {CONFIG_FILE}."
            ))
        })
    }

    pub(super) async fn run_fresh(
        &self,
        all: &Gathered,
        commands: &[Planned],
        tree: &TreeId,
        tolerated: Tolerated,
        mode: ApprovalMode,
    ) -> Result<Vec<FinalCheck>> {
        if commands.is_empty() {
            return Ok(Vec::new());
        }
        let unconfirmed = self.unconfirmed_of(commands, mode).await?;
        if !unconfirmed.is_empty() {
            let why = format!(
                "These came with the repository, and you have not confirmed them: {}",
                unconfirmed.join("; ")
            );
            return Err(Error::new(ErrorCode::NeedsPerson, why));
        }
        let lock = self.store.home.fresh_checkout_lock(self.project).take().await?;
        let _alone = lock.ok_or_else(|| {
            Error::invalid_state("The project is being checked already.").next("Wait for that.")
        })?;
        let state = self.store.home.project_folder(self.project).join("fresh");
        // What an earlier check built must not answer for this one.
        let _ = umpire_disk::remove(&state);
        create_private(&state)?;
        let results = self.run_in(&state, all, commands, tree, &tolerated).await;
        let _ = umpire_disk::remove(&state);
        results
    }

    async fn run_in(
        &self,
        state: &Path,
        all: &Gathered,
        commands: &[Planned],
        tree: &TreeId,
        tolerated: &Tolerated,
    ) -> Result<Vec<FinalCheck>> {
        // The dependencies come from where the work was done.
        let folder = self.working_folder(all);
        let (config, job) =
            (ProjectConfig::load(&self.workspace)?, Job::take(&self.store.home, self.project)?);
        let own = all.runs.last().and_then(|run| run.spec.options.test_timeout_seconds).map(u64::from);
        let timeout =
            Duration::from_secs(own.or(config.test_timeout).unwrap_or(DEFAULT_TEST_TIMEOUT_SECONDS.into()));
        let suite = commands.iter().find(|planned| planned.role == Role::Suite);
        let settings = Settings {
            workspace: folder.clone(),
            command: suite.map(|suite| suite.command.clone()).unwrap_or_default(),
            marker: None,
            state_dir: state.into(),
            timeout,
            config,
        };
        let referee = Referee::new(self.store.repo(self.project, folder).await?, settings)?;
        let referee = self.store.equip(referee, self.project, &self.workspace, &job);
        let (output, cancel) = (state.join("output.txt"), self.store.quitting.child_token());
        let mut checkout = Checkout { referee, output, cancel, timeout };
        checkout.go_to(tree).await?;

        let (mut checks, mut findings) = (Vec::new(), Vec::new());
        for Planned { role, command } in commands {
            if *role == Role::Suite {
                checks.push(checkout.test(command, tolerated).await?);
                continue;
            }
            let ran = checkout.run(command).await?;
            checks.push(match ran.ending {
                Ending::Exited(0) => result(command, Some(true), "passes", ""),
                _ if *role != Role::Verify && ran.could_not_start() => {
                    result(command, Some(true), "is not installed, so it was not checked", &ran.excerpt)
                }
                Ending::TimedOut => result(command, Some(false), "timed out", &ran.excerpt),
                _ => {
                    if *role == Role::Lint {
                        findings.push((checks.len(), checkout.findings(&ran)?));
                    }
                    result(command, Some(false), "fails", &ran.excerpt)
                }
            });
        }
        let Some(start) = all.place.start.as_ref().filter(|_| !findings.is_empty()) else {
            return Ok(checks);
        };
        checkout.go_to(&self.repo.tree_of(start.as_str()).await?).await?;
        for (at, now) in &findings {
            let FinalCheck { command, output, .. } = &checks[*at];
            let before = &checkout.findings(&checkout.run(command).await?)?;
            let call =
                Lint { command, before: Some(before), now, output }.judge(Call::without_tests(Phase::Repair));
            checks[*at] = match call.shortfalls.first() {
                Some(worse) => {
                    result(command, Some(false), "finds more than before the work", &worse.message)
                }
                None if call.checks.iter().any(|check| check.result == CheckResult::NotChecked) => {
                    result(command, Some(true), "fails, and cannot be compared with before the work", output)
                }
                None => {
                    result(command, Some(true), "fails as it did before the work, with nothing new", output)
                }
            };
        }
        Ok(checks)
    }
}

struct Checkout {
    referee: Referee,
    output: PathBuf,
    cancel: CancellationToken,
    timeout: Duration,
}

impl Checkout {
    fn io(&self) -> Io {
        Io { output_file: self.output.clone(), on_text: None, cancel: self.cancel.clone() }
    }

    async fn go_to(&mut self, tree: &TreeId) -> Result<()> {
        self.referee = self.referee.elsewhere(tree, self.io()).await?;
        Ok(())
    }

    async fn test(&self, command: &str, tolerated: &Tolerated) -> Result<FinalCheck> {
        let tested = match self.referee.test_afresh(self.io()).await {
            Err(error @ (RefereeError::CouldNotStart { .. } | RefereeError::ForeignCode(_))) => {
                return Ok(result(command, Some(false), "fails", &error.to_string()));
            }
            tested => tested?,
        };
        let (state, failing) = (tested.facts.state(), tested.facts.failing());
        let is_known = !failing.is_empty() && failing.iter().all(|test| tolerated.tests.contains(test));
        Ok(match state {
            SuiteState::Passing | SuiteState::NoReport { passed: true } => {
                result(command, Some(true), "passes", "")
            }
            SuiteState::NoTests if tolerated.anything => result(command, Some(true), "finds no tests", ""),
            SuiteState::TimedOut => result(command, Some(false), "timed out", &tested.excerpt),
            _ if is_known || tolerated.anything => {
                result(command, Some(true), "fails only as it did before the work", &tested.excerpt)
            }
            _ => result(command, Some(false), "fails", &tested.excerpt),
        })
    }

    async fn run(&self, command: &str) -> Result<Captured> {
        let capture = Capture { cancel: self.cancel.clone(), ..Capture::new(&self.output, self.timeout) };
        let spawn = Spawn::shell(command).cwd(self.referee.repo().workspace()).envs(self.referee.variables());
        let ran = spawn.capture(capture).await?;
        if ran.ending == Ending::Cancelled { Err(Error::interrupted()) } else { Ok(ran) }
    }

    fn findings(&self, ran: &Captured) -> Result<umpire_referee::LintRun> {
        read_lint(ran, &self.output, &self.referee.repo().workspace())
    }
}

fn result(command: &str, passed: Option<bool>, words: &str, output: &str) -> FinalCheck {
    let output = umpire_process::excerpt(&umpire_process::plain_text(output.trim_end()), OUTPUT_BYTES);
    let output = umpire_process::Secrets::from_env().mask(&output).to_string();
    FinalCheck { command: command.into(), passed, words: words.into(), output }
}

/// Those that the last work to arrive left failing. An earlier one may have been mended since.
pub(super) fn known_failures(all: &Gathered) -> Tolerated {
    let last = all.jobs.iter().flat_map(|job| &job.standing).max_by_key(|digest| digest.ended_at);
    let reverted =
        all.jobs.iter().flat_map(|job| &job.others).filter(|digest| all.place.has_reverted(&digest.run));
    let mended = reverted.flat_map(|digest| digest.failed_before.iter().flatten());
    let tests = last.iter().flat_map(|digest| &digest.known_failures).chain(mended);
    Tolerated { tests: tests.cloned().collect(), anything: false }
}

pub(super) fn ensure_passed(checks: &[FinalCheck], otherwise: &str) -> Result<()> {
    let Some(FinalCheck { command, words, output, .. }) =
        checks.iter().find(|check| check.passed != Some(true))
    else {
        return Ok(());
    };
    let output = umpire_process::excerpt(output, 1500);
    Err(Error::invalid_state(format!("{otherwise}: `{command}` {words}.\n{output}").trim_end()))
}
