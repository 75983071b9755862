//! What a check is given.

use std::path::PathBuf;
use std::time::Duration;

use tempfile::TempDir;
use tokio::sync::OnceCell;
use tokio_util::sync::CancellationToken;
use umpire_agents::Launch;
use umpire_git::Repo;
use umpire_referee::{CONFIG_FILE, Io, ProjectConfig, TestedTree};

use crate::error::{Error, ErrorCode, Result};
use crate::home::{create_private, existing_folder};
use crate::model::{AgentChoice, ApprovalMode, DEFAULT_TEST_TIMEOUT_SECONDS, Intent, RunSpec};
use crate::plan::Planner;
use crate::sites::{Job, Sites};
use crate::store::Store;
use crate::text::ensure_text;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Depth {
    /// `umpire doctor`.
    Full,
    /// A run takes its own baseline and proves its own worktree, so nothing here runs the tests.
    BeforeRun,
}

pub(crate) struct Visit {
    pub store: Store,
    pub project: i64,
    /// The user's own folder, by its real path.
    pub workspace: PathBuf,
    pub repo: Repo,
    pub config: ProjectConfig,
    /// Those that are programs, each once.
    pub agents: Vec<AgentChoice>,
    pub test_command: Option<String>,
    pub test_timeout: Duration,
    pub jobs: u32,
    pub commits: bool,
    pub uses_worktrees: bool,
    pub approvals: ApprovalMode,
    pub accept_unasked: bool,
    pub depth: Depth,
    pub cancel: CancellationToken,
    /// In the data folder, and gone after the visit.
    pub scratch: TempDir,
    baseline: OnceCell<Result<TestedTree>>,
}

impl Intent {
    pub(crate) fn of(mut spec: RunSpec) -> Self {
        let jobs = spec.jobs();
        Self {
            agents: spec.agents_mut().into_iter().rev().map(|agent| agent.clone()).collect(),
            commits: spec.commits(),
            uses_worktrees: spec.options.worktree || jobs > 1,
            jobs,
            approvals: spec.options.approvals,
            accept_unasked: spec.options.accept_unasked,
            test_timeout_seconds: spec.options.test_timeout_seconds,
            test_command: spec.test_command,
            workspace: spec.workspace,
        }
    }
}

impl Visit {
    pub async fn new(store: &Store, intent: Intent, depth: Depth, cancel: CancellationToken) -> Result<Self> {
        let config = ProjectConfig::load(&existing_folder(&intent.workspace)?)?;
        let usual = || config.test.clone().or_else(|| umpire_runners::test_command(&intent.workspace));
        let test_command = intent.test_command.clone().or_else(usual);
        Self::configured(store, Intent { test_command, ..intent }, config, depth, cancel).await
    }

    /// For a run, which has settled its configuration and its test command.
    pub async fn configured(
        store: &Store,
        intent: Intent,
        config: ProjectConfig,
        depth: Depth,
        cancel: CancellationToken,
    ) -> Result<Self> {
        if !(1..=64).contains(&intent.jobs) {
            return Err(Error::invalid_input("--jobs must be from 1 to 64."));
        }
        if intent.test_timeout_seconds == Some(0) {
            return Err(Error::invalid_input("--test-timeout must be at least 1 second."));
        }
        intent.test_command.iter().try_for_each(|command| ensure_text("test command", command))?;
        let mut agents = Vec::new();
        for agent in intent.agents.into_iter().filter(|agent| !agent.is_me() && !agent.is_scripted()) {
            let name = store.saved_agents().resolve(&agent.name)?.to_string();
            let agent = AgentChoice { name, model: None, ..agent };
            if !agents.contains(&agent) {
                agents.push(agent);
            }
        }
        let workspace = existing_folder(&intent.workspace)?;
        let project = store.open_project(&workspace).await?.id;
        let folder = store.home.project_folder(project);
        create_private(&folder)?;
        let seconds = intent.test_timeout_seconds.map(u64::from).or(config.test_timeout);
        Ok(Self {
            store: store.clone(),
            repo: store.repo(project, &workspace).await?,
            scratch: TempDir::with_prefix_in("doctor-", &folder).map_err(Error::at(&folder))?,
            project,
            workspace,
            config,
            agents,
            test_command: intent.test_command,
            test_timeout: Duration::from_secs(seconds.unwrap_or(DEFAULT_TEST_TIMEOUT_SECONDS.into())),
            jobs: intent.jobs,
            commits: intent.commits,
            uses_worktrees: intent.uses_worktrees || intent.jobs > 1,
            approvals: intent.approvals,
            accept_unasked: intent.accept_unasked,
            depth,
            cancel,
            baseline: OnceCell::new(),
        })
    }

    /// The agents that can be started. The `agent` check reports the others.
    pub(super) fn installed_agents(&self) -> Vec<Launch> {
        let launches = self.agents.iter().filter_map(|agent| agent.launch(&self.workspace, "").ok());
        launches.filter(|launch| umpire_agents::check_installed(launch).is_ok()).collect()
    }

    /// Refuses a command of a cloned `umpire.toml` that the user has not seen. Call it before running one.
    pub(super) async fn ensure_confirmed(&self, command: &str) -> Result<()> {
        let planner = Planner::open(&self.store, &self.workspace).await?;
        if planner.unconfirmed_from(CONFIG_FILE, vec![command.into()], self.approvals).await?.is_empty() {
            return Ok(());
        }
        let message =
            format!("{CONFIG_FILE} came with the repository, and you have not confirmed `{command}`.");
        Err(Error::new(ErrorCode::NeedsPerson, message)
            .next("Read it, then save a rule that allows it, or confirm it when a run asks."))
    }

    /// What the tests say in the user's own folder. They run once, whichever check asks first.
    pub(super) async fn baseline(&self) -> Result<&TestedTree> {
        self.baseline.get_or_init(|| self.run_tests()).await.as_ref().map_err(Error::clone)
    }

    async fn run_tests(&self) -> Result<TestedTree> {
        let command =
            self.test_command.clone().ok_or_else(|| Error::not_found("There is no test command."))?;
        if self.config.test.as_ref() == Some(&command) {
            self.ensure_confirmed(&command).await?;
        }
        let job = Job::take(&self.store.home, self.project)?;
        let referee = self.sites(&job).referee(&self.workspace, &self.workspace).await?;
        let output_file = self.scratch.path().join("tests.txt");
        Ok(referee.test_afresh(Io { output_file, on_text: None, cancel: self.cancel.clone() }).await?)
    }

    pub(super) fn sites<'a>(&'a self, job: &'a Job) -> Sites<'a> {
        Sites {
            store: &self.store,
            project: self.project,
            config: &self.config,
            test_command: self.test_command.clone().unwrap_or_default(),
            timeout: self.test_timeout,
            marker: None,
            job,
            cancel: self.cancel.clone(),
        }
    }
}
