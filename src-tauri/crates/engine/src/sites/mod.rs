//! The folders in which tests run, which are the user's own and its worktrees. Runs and the doctor share this.

mod job;
mod proof;

use std::collections::HashMap;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::Duration;

use tokio_util::sync::CancellationToken;
use umpire_furnishing::{Furnished, Furnisher, Variables, is_in_dependencies};
use umpire_git::{Repo, TreeId};
use umpire_process::{Capture, Captured, Ending, Spawn};
use umpire_referee::{LintRun, ProjectConfig, Referee, Settings, SuiteQueue};

pub(crate) use job::Job;
pub(crate) use proof::{Comparison, Results, results};

use crate::error::{Error, ErrorCode, Result};
use crate::store::Store;

pub(crate) const ONE_AT_A_TIME: &str =
    "A suite failed while another ran, and passed alone. So Umpire runs this project's suites one at a time.";
pub(crate) const SIDE_BY_SIDE: &str = "To run them side by side, have the tests take their database's name from UMPIRE_JOB and their port from UMPIRE_PORT.";

/// How one job runs a project's commands, in whichever folder.
pub(crate) struct Sites<'a> {
    pub store: &'a Store,
    pub project: i64,
    pub config: &'a ProjectConfig,
    pub test_command: String,
    pub timeout: Duration,
    pub marker: Option<String>,
    pub job: &'a Job,
    pub cancel: CancellationToken,
}

impl Store {
    /// What a worktree was given. `folder` is the workspace within it.
    pub(crate) fn furnished(&self, project: i64, folder: &Path) -> Furnished {
        Furnished::load(&self.tree_folder(project, folder))
    }

    pub(crate) fn suite_queue(&self, project: i64) -> SuiteQueue {
        SuiteQueue(self.home.project_folder(project).join("suites"))
    }

    /// Gives a referee what its folder and its job call for. That folder is `workspace`, or a worktree of it.
    pub(crate) fn equip(&self, referee: Referee, project: i64, workspace: &Path, job: &Job) -> Referee {
        let repo = referee.repo();
        let folder: PathBuf = repo.root().join(repo.prefix()).components().collect();
        let furnished = self.furnished(project, &folder);
        let origin = Some(root_of(workspace, repo).to_owned()).filter(|_| folder != workspace);
        let origins = origin.into_iter().chain(furnished.origins.iter().cloned()).collect();
        referee
            .with_env(furnished.variables(job.variables()))
            .copy_of(origins)
            .in_queue(self.suite_queue(project))
    }
}

/// What a linter that ran in `folder` has found. All that it printed is in `output`.
pub(crate) fn read_lint(ran: &Captured, output: &Path, folder: &Path) -> Result<LintRun> {
    let (output, mut texts) = (std::fs::read(output).map_err(Error::at(output))?, HashMap::new());
    let source = |file: &str, line: u32| {
        let lines: &Vec<String> = texts.entry(file.to_owned()).or_insert_with(|| {
            let text = crate::text::read_text(&folder.join(file)).unwrap_or_default();
            text.lines().map(str::to_owned).collect()
        });
        lines.get((line as usize).checked_sub(1)?).cloned()
    };
    let code = if let Ending::Exited(code) = ran.ending { Some(code) } else { None };
    Ok(LintRun::read(code, ran.could_not_start(), &String::from_utf8_lossy(&output), source))
}

/// The root of the working tree in which `folder` is the workspace. `repo` is any of the project's.
pub(crate) fn root_of<'a>(folder: &'a Path, repo: &Repo) -> &'a Path {
    folder.ancestors().nth(Path::new(repo.prefix()).components().count()).unwrap_or(folder)
}

/// The user's files that a worktree starts from. Furnishing brings the dependencies, ignored or not.
pub(crate) async fn starting_tree(workspace: &Repo) -> Result<TreeId> {
    let root = workspace.root().to_owned();
    Ok(workspace.clone().leaving_out(move |path| is_in_dependencies(&root, path.as_ref())).snapshot().await?)
}

/// Makes a new worktree's files those of `tree`.
pub(crate) async fn carry_files(worktree: &Repo, tree: &TreeId) -> Result<()> {
    let (checked_out, committed) = (worktree.snapshot().await?, worktree.head_tree().await?);
    worktree.door().check_out(&worktree.overlay(&checked_out, &committed, tree).await?).await?;
    Ok(())
}

impl Sites<'_> {
    pub fn variables(&self, folder: &Path) -> Variables {
        self.store.furnished(self.project, folder).variables(self.job.variables())
    }

    /// For `folder`, which is `workspace` or a worktree of it.
    pub async fn referee(&self, folder: &Path, workspace: &Path) -> Result<Referee> {
        let settings = Settings {
            workspace: folder.to_owned(),
            command: self.test_command.clone(),
            timeout: self.timeout,
            config: self.config.clone(),
            marker: self.marker.clone(),
            state_dir: self.store.tree_folder(self.project, folder).join("referee"),
        };
        let referee = Referee::new(self.store.repo(self.project, folder).await?, settings)?;
        Ok(self.store.equip(referee, self.project, workspace, self.job))
    }

    /// While this is held, Umpire neither installs dependencies in the project nor copies them.
    pub async fn hold_dependencies(&self) -> Result<File> {
        let lock = self.store.home.dependencies_lock(self.project);
        loop {
            let taken = self.cancel.run_until_cancelled(lock.take()).await.ok_or_else(Error::interrupted)?;
            if let Some(held) = taken? {
                return Ok(held);
            }
        }
    }

    /// Gives `folder`, a worktree of `workspace` that holds `tree`, what it lacks for its tests.
    pub async fn furnish(&self, folder: &Path, workspace: &Path, tree: &TreeId) -> Result<Furnished> {
        let furnisher = Furnisher {
            origin: self.store.repo(self.project, workspace).await?,
            checkout: self.store.repo(self.project, folder).await?,
            origins_own: self.store.furnished(self.project, workspace),
            variables: self.variables(workspace),
            state: self.store.tree_folder(self.project, folder),
            copy: self.config.worktree.copy.clone(),
            has_set_up_command: self.config.worktree.setup.is_some(),
            takes: |_| true,
            is_scratch: false,
            cancel: self.cancel.clone(),
        };
        let _no_install = self.hold_dependencies().await?;
        Ok(furnisher.furnish(tree).await?)
    }

    /// Runs `worktree.setup` in a new worktree.
    pub async fn set_up(&self, command: &str, folder: &Path, output: &Path) -> Result<()> {
        let spawn = Spawn::shell(command).cwd(folder).envs(self.variables(folder));
        let Some(how) = self.failure_of(spawn, output).await? else { return Ok(()) };
        Err(Error::new(ErrorCode::DependencyNotMet, format!("The set-up command `{command}` {how}"))
            .next("Fix `worktree.setup` in umpire.toml, and start again."))
    }

    /// Runs a command, and says how it failed, if it did.
    pub async fn failure_of(&self, spawn: Spawn, output: &Path) -> Result<Option<String>> {
        let capture = Capture { cancel: self.cancel.clone(), ..Capture::new(output, self.timeout) };
        let captured = self.marker.iter().fold(spawn, Spawn::marker).capture(capture).await?;
        let how = match captured.ending {
            Ending::Exited(0) => return Ok(None),
            Ending::Cancelled => return Err(Error::interrupted()),
            Ending::TimedOut => "timed out".into(),
            Ending::Exited(code) => format!("exited with {code}"),
        };
        Ok(Some(format!("{how}:\n{}", umpire_process::excerpt(captured.excerpt.trim_end(), 2000))))
    }
}
