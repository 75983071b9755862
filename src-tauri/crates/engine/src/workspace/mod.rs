//! The working tree of a run. Every change that the run makes to it, or to its branch, starts here.
//!
//! [`Workspace`] keeps the user's changes apart from the players'. Each larger job has a type that borrows it.

mod aside;
mod base;
mod committer;
mod dependencies;
mod history;
mod meanwhile;
mod removal;
mod start;
mod task_checks;
mod watch;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use umpire_furnishing::Furnished;
use umpire_git::Repo;
use umpire_referee::{Referee, Settings};

pub(crate) use base::without_work_of;
pub(crate) use committer::MOST_REWRITES;
pub(crate) use history::check_way_back;
pub(crate) use removal::restore_worktree;
pub(crate) use watch::{BEAT, Parted, Watch};

use crate::context::RunContext;
use crate::error::Result;
use crate::sites::{Job, Sites};

/// The folder in which a run's players work, with the referee that tests it.
pub(crate) struct Workspace {
    run: Arc<RunContext>,
    /// Of the user's folder until the run's worktree exists.
    pub referee: Referee,
    job: Job,
    commits: committer::Knowledge,
    uncommitted_at_start: tokio::sync::OnceCell<BTreeSet<String>>,
    /// The turn in which the user's own edits broke a test.
    pub broken_by_user: Option<u32>,
}

impl Workspace {
    pub fn new(run: Arc<RunContext>, repo: Repo) -> Result<Self> {
        let home = &run.store.home;
        let job = if run.outline.is_job { Job::take(home, run.project())? } else { Job::with_port(home)? };
        Ok(Self {
            referee: referee(&run, repo, &job, None)?,
            run,
            job,
            commits: Default::default(),
            uncommitted_at_start: Default::default(),
            broken_by_user: None,
        })
    }

    pub fn start(&mut self) -> start::Start<'_> {
        start::Start { run: self.run.clone(), workspace: self }
    }

    pub fn watcher(&self) -> watch::Watcher<'_> {
        watch::Watcher { run: &self.run, workspace: self }
    }

    pub fn task_checks(&self) -> task_checks::TaskChecks<'_> {
        task_checks::TaskChecks { run: &self.run, workspace: self }
    }

    pub fn committer(&self) -> committer::Committer<'_> {
        committer::Committer { run: &self.run, workspace: self }
    }

    pub fn history(&mut self) -> history::History<'_> {
        history::History { run: self.run.clone(), workspace: self }
    }

    pub fn removal(&self) -> removal::Removal<'_> {
        removal::Removal { run: &self.run, workspace: self }
    }

    pub fn repo(&self) -> &Repo {
        self.referee.repo()
    }

    /// The user's own working tree, which a worktree shares its refs with.
    pub async fn users_repo(&self) -> Result<Repo> {
        self.run.store.repo(self.run.project(), &self.run.state().spec.workspace).await
    }

    fn worktree_root(&self) -> PathBuf {
        self.run.store.home.worktree_folder(self.run.project(), self.run.id())
    }

    fn sites(&self) -> Sites<'_> {
        Sites {
            store: &self.run.store,
            project: self.run.project(),
            config: &self.run.config,
            test_command: self.run.state().spec.test_command.clone().unwrap_or_default(),
            timeout: self.run.test_timeout(),
            marker: Some(self.run.id().into()),
            job: &self.job,
            cancel: self.run.step(),
        }
    }

    /// What the run's worktree was given, as against what was made there.
    fn furnished(&self) -> Furnished {
        self.run.store.furnished(self.run.project(), &self.run.state().place.folder)
    }

    /// For when the folder or the test command has changed.
    async fn renew_referee(&mut self) -> Result<()> {
        let repo = self.run.store.repo(self.run.project(), &self.run.state().place.folder).await?;
        self.referee = referee(&self.run, repo, &self.job, None)?;
        Ok(())
    }

    /// For the project's own suite, where the test command is another.
    pub async fn suite_referee(&self, suite: &str) -> Result<Referee> {
        let repo = self.run.store.repo(self.run.project(), &self.run.state().place.folder).await?;
        referee(&self.run, repo, &self.job, Some(suite))
    }

    /// For the worktree of a child run that has ended.
    pub async fn referee_in(&self, folder: &std::path::Path, job: &Job) -> Result<Referee> {
        Sites { job, ..self.sites() }.referee(folder, &self.run.state().place.folder).await
    }
}

fn referee(run: &RunContext, repo: Repo, job: &Job, suite: Option<&str>) -> Result<Referee> {
    let state = run.state();
    let own_files = run.store.tree_folder(run.project(), &state.place.folder);
    let settings = Settings {
        workspace: repo.root().join(repo.prefix()).components().collect(),
        command: suite.or(state.spec.test_command.as_deref()).unwrap_or_default().into(),
        timeout: run.test_timeout(),
        config: run.config.clone(),
        marker: Some(state.id.clone()),
        state_dir: own_files.join(if suite.is_some() { "suite" } else { "referee" }),
    };
    Ok(run.store.equip(Referee::new(repo, settings)?, run.project(), &state.spec.workspace, job))
}
