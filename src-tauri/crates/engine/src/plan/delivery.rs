//! Deliver: each task's evidence, every verify command on the final tree, and the user's sign-off.

use std::path::PathBuf;
use std::time::Duration;

use umpire_git::{FileDiff, Repo};
use umpire_plan::{Plan, PlanPhase, Task, TaskStatus};
use umpire_process::{Capture, Ending, Spawn};
use umpire_referee::ProjectConfig;

use super::Planner;
use super::ledger::Checked;
use super::looping::distinct;
use crate::error::{Error, Result};
use crate::model::{
    DEFAULT_TEST_TIMEOUT_SECONDS, DeliveredTask, Delivery, DeliveryCheck, RunState, Tally, TaskAttempt,
    TaskResult,
};
use crate::programs::printed;
use crate::text::listed;

pub(super) const BY_HAND: &str = "for review: completed by hand, not verified";

impl Planner {
    /// Where the work is: the workspace, or the worktree of a loop that has not been merged.
    pub(super) async fn working_tree(&self, loops: &[RunState]) -> Result<(PathBuf, Repo)> {
        let last = loops.last().filter(|last| last.prepared && last.worktree_end.is_none());
        let folder = last.map_or(&self.workspace, |last| &last.place.folder);
        Ok((folder.clone(), self.store.repo(self.project, folder).await?))
    }

    pub async fn delivery(&self) -> Result<Delivery> {
        let (loops, began) = (self.loops().await?, self.began().await?.to_string());
        let (folder, repo) = self.working_tree(&loops).await?;
        let graph = self.with(Plan::tasks).await?;

        let detected = umpire_plan::project_checks(&folder).into_iter();
        let test = loops
            .last()
            .and_then(|last| last.spec.test_command.clone())
            .or(ProjectConfig::load(&folder)?.test);
        let detected =
            detected.filter(|check| test.is_none() || check.kind != umpire_plan::ProjectCheckKind::Test);
        let detected: Vec<_> = detected.map(|check| check.command).collect();
        // What `detect --save` stored counts only where the user has added to it.
        let usual = umpire_plan::detect(&folder).map(|config| config.verify_commands).unwrap_or_default();
        let saved =
            self.with(Plan::language_config).await?.into_iter().flat_map(|config| config.verify_commands);
        let own = graph.tasks.iter().filter_map(|task| task.verify.clone());
        let commands = distinct(
            test.into_iter()
                .chain(detected)
                .chain(saved.filter(|command| !usual.contains(command)))
                .chain(own),
        );

        let tree = repo.snapshot().await?;
        let checked =
            self.ledger.get("checked", "").and_then(|json| serde_json::from_str::<Checked>(&json).ok());
        let checked =
            checked.filter(|checked| checked.tree == tree).map(|checked| checked.checks).unwrap_or_default();
        let check = |command: String| {
            let known = checked.iter().find(|check| check.command == command).cloned();
            known.unwrap_or(DeliveryCheck { command, passed: None, output: String::new() })
        };
        let checks: Vec<_> = commands.into_iter().map(check).collect();

        let attempts = self.attempts(loops).await?;
        let delivered =
            |task| self.delivered(task, attempts.get(&task.id).and_then(|all| all.last()), &began);
        let tasks: Vec<_> = graph.tasks.iter().map(|task: &Task| delivered(task)).collect();
        let obstacle = |what: &str, names: Vec<&String>| {
            (!names.is_empty()).then(|| format!("{what}: {}.", listed(names.into_iter())))
        };
        let tasks_that =
            |holds: fn(&&DeliveredTask) -> bool| tasks.iter().filter(holds).map(|task| &task.id).collect();
        let obstacles = [
            obstacle("Not completed", tasks_that(|task| task.status != TaskStatus::Completed)),
            obstacle("For review, and not signed off", tasks_that(|task| task.needs_sign_off)),
            obstacle(
                "Not run on this tree",
                checks.iter().filter(|check| check.passed.is_none()).map(|check| &check.command).collect(),
            ),
            obstacle(
                "Failing",
                checks
                    .iter()
                    .filter(|check| check.passed == Some(false))
                    .map(|check| &check.command)
                    .collect(),
            ),
        ];
        let problems = graph.problems.iter().map(|problem| problem.message.clone());
        Ok(Delivery {
            obstacles: obstacles.into_iter().flatten().chain(problems).collect(),
            branch: repo.head().await?.branch,
            title: self.with(|plan| Ok(plan.title())).await?.unwrap_or_else(|| "Deliver the plan".into()),
            body: super::pull_request::body(&tasks, &checks),
            pull_request: self.ledger.get("pull-request", &began),
            tasks,
            checks,
        })
    }

    pub(crate) async fn tally(&self) -> Result<Tally> {
        let (attempts, began) = (self.attempts(self.loops().await?).await?, self.began().await?.to_string());
        let (graph, mut tally) = (self.with(Plan::tasks).await?, Tally::default());
        for task in graph.tasks.iter().filter(|task| task.status == TaskStatus::Completed) {
            let attempt = attempts.get(&task.id).and_then(|all| all.last());
            match self.delivered(task, attempt, &began).needs_sign_off {
                true => tally.for_review += 1,
                false if is_proved(attempt) => tally.proved += 1,
                false => tally.signed_off += 1,
            }
        }
        Ok(tally)
    }

    fn delivered(&self, task: &Task, attempt: Option<&TaskAttempt>, began: &str) -> DeliveredTask {
        let is_completed = task.status == TaskStatus::Completed;
        let end = attempt
            .and_then(|attempt| attempt.end.as_ref())
            .filter(|end| end.commit.is_some() == is_completed);
        let lacks_evidence = is_completed && !is_proved(attempt);
        let is_signed = lacks_evidence && self.ledger.get("sign-off", &signature(task, began)).is_some();
        let evidence =
            end.map_or(if is_completed { BY_HAND } else { task.status.as_str() }, |end| &end.summary);
        DeliveredTask {
            id: task.id.clone(),
            title: task.title().into(),
            status: task.status,
            evidence: if is_signed { format!("{evidence}; signed off") } else { evidence.into() },
            new_tests: end.map(|end| end.new_tests.clone()).unwrap_or_default(),
            commit: end.and_then(|end| end.commit.clone()),
            run: attempt.and_then(|attempt| attempt.run.clone()),
            needs_sign_off: lacks_evidence && !is_signed,
        }
    }

    /// Everything that changed since the plan's first task began.
    pub async fn diff(&self) -> Result<Vec<FileDiff>> {
        let loops = self.loops().await?;
        let (folder, repo) = self.working_tree(&loops).await?;
        let start = match loops.iter().flat_map(|state| &state.plan.tasks).next() {
            Some(first) => first.from.as_ref().map(ToString::to_string),
            None => {
                let before = format!("--before=@{}", self.began().await? / 1000);
                // This fails where there is no commit yet.
                let found = printed(&folder, "git", &["rev-list", "-1", &before, "HEAD", "--"], "").await;
                found.ok().filter(|commit| !commit.is_empty())
            }
        };
        let start = match start {
            Some(commit) => repo.tree_of(&commit).await?,
            None => repo.empty_tree().await?,
        };
        Ok(repo.diff(&start, &repo.head_tree().await?, None).await?)
    }

    /// Runs every command of `delivery().checks`, which the caller has shown to the user.
    pub async fn run_checks(&self) -> Result<Delivery> {
        let (folder, repo) = self.working_tree(&self.loops().await?).await?;
        let lock = self.store.home.tree_lock(self.project, repo.root()).take().await?;
        let _no_run = lock.ok_or_else(|| {
            Error::invalid_state("A run is working in this folder.").next("Wait for it, or stop it.")
        })?;
        let seconds =
            ProjectConfig::load(&folder)?.test_timeout.unwrap_or(DEFAULT_TEST_TIMEOUT_SECONDS.into());
        let job = crate::sites::Job::take(&self.store.home, self.project)?;
        let variables = self.store.furnished(self.project, &folder).variables(job.variables());
        let mut checks = self.delivery().await?.checks;
        for check in &mut checks {
            let capture =
                Capture::new(self.ledger.path("output", &check.command), Duration::from_secs(seconds));
            let capture = Capture { cancel: self.store.quitting.child_token(), ..capture };
            let captured =
                Spawn::shell(&check.command).cwd(&folder).envs(variables.clone()).capture(capture).await?;
            check.output = match captured.ending {
                Ending::Cancelled => return Err(Error::interrupted()),
                Ending::TimedOut => format!("{}\nIt timed out after {seconds} seconds.", captured.excerpt),
                Ending::Exited(_) => captured.excerpt,
            };
            check.passed = Some(captured.ending == Ending::Exited(0));
        }
        // Taken afterwards, since a build may leave files that are not ignored.
        let checked = Checked { tree: repo.snapshot().await?, checks };
        self.ledger.put("checked", "", &serde_json::to_string(&checked)?)?;
        self.delivery().await
    }

    pub async fn sign_off(&self, id: String) -> Result<()> {
        self.store.ensure_not_a_player("sign a task off").await?;
        let task = self.with(move |plan| plan.task(&id)).await?;
        if task.status != TaskStatus::Completed {
            return Err(Error::invalid_state(format!(
                "\"{}\" is {}, so there is nothing to sign off.",
                task.id, task.status
            )));
        }
        self.ledger.put("sign-off", &signature(&task, &self.began().await?.to_string()), "")
    }

    /// From implement to deliver, for a plan whose last tasks were completed by hand.
    pub async fn move_on(&self) -> Result<()> {
        let graph = self.with(Plan::tasks).await?;
        if !graph.is_complete() {
            return Err(Error::invalid_state("The plan moves to deliver only when every task is completed."));
        }
        self.with(|plan| plan.move_to(PlanPhase::Deliver).map(drop)).await
    }

    /// From deliver to complete. With `force`, in spite of the obstacles.
    pub async fn finish(&self, force: bool) -> Result<()> {
        self.store.ensure_not_a_player("finish a plan").await?;
        let obstacles = self.delivery().await?.obstacles;
        if !obstacles.is_empty() && !force {
            return Err(Error::invalid_state(format!("The plan is not ready. {}", obstacles.join(" "))));
        }
        self.with(|plan| plan.move_to(PlanPhase::Complete).map(drop)).await
    }
}

fn is_proved(attempt: Option<&TaskAttempt>) -> bool {
    attempt.and_then(|attempt| attempt.end.as_ref()).is_some_and(|end| end.result == TaskResult::Verified)
}

/// A task that is done again needs a new sign-off.
fn signature(task: &Task, began: &str) -> String {
    format!("{began} {} {}", task.id, task.completed_at.as_deref().unwrap_or_default())
}
