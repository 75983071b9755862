//! `umpire check` and `umpire audit`: the referee without a run.

mod audit;
mod check;
mod reports;

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use sha2::Digest;
use umpire_engine::Home;
use umpire_engine::git::{GitError, Repo, TreeId};
use umpire_engine::referee::{CONFIG_FILE, ConfigError, Io, ProjectConfig, Referee, RefereeError, Settings};
use umpire_process::CancellationToken;

use crate::block_on;
use crate::output::{CommandResult, Context, Exit, Failure};

const USUAL_TIMEOUT_SECONDS: u64 = 600;

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum JudgingCommand {
    /// Make the call on the working tree; changes nothing
    #[command(after_help = "Examples:
  umpire check red                       is the uncommitted work one new failing test?
  umpire check green --test 'npm test'   does it pass the red in HEAD, and bend no rule?
  umpire check --hook                    as an agent's stop hook")]
    Check(check::CheckArgs),
    /// Judge a range of commits again, in a scratch checkout
    #[command(after_help = "Examples:
  umpire audit origin/main..HEAD
  umpire audit HEAD~4..HEAD --junit calls.xml --markdown calls.md")]
    Audit(audit::AuditArgs),
}

#[derive(clap::Args)]
struct SharedArgs {
    /// The test command [default: from umpire.toml, or detected]
    #[arg(long, visible_alias = "verify", value_name = "CMD")]
    test: Option<String>,
    /// Stop a run of the tests after this long [default: from umpire.toml, or 600]
    #[arg(long, value_name = "SECONDS", value_parser = clap::value_parser!(u64).range(1..))]
    test_timeout: Option<u64>,
    /// Also write the calls as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Also write a Markdown summary, as for a pull request
    #[arg(long, value_name = "FILE")]
    markdown: Option<PathBuf>,
}

pub fn run(command: JudgingCommand, context: &Context) -> CommandResult {
    block_on(async {
        match command {
            JudgingCommand::Check(args) => check::run(args, context).await,
            JudgingCommand::Audit(args) => audit::run(args, context).await,
        }
    })
}

/// A project's repository, and the folder in which Umpire keeps what it learns about it.
struct Project {
    workspace: PathBuf,
    repo: Repo,
    state: PathBuf,
    cancel: CancellationToken,
}

impl Project {
    async fn open(workspace: &Path) -> Result<Project, Failure> {
        if !workspace.is_dir() {
            return Err(Failure::new(
                Exit::NotFound,
                "NOT_FOUND",
                format!("There is no folder {}.", workspace.display()),
            ));
        }
        let home = Home::find()
            .map_err(|error| Failure::new(Exit::FileSystem, "FILE_SYSTEM_ERROR", error.to_string()))?;
        let digest = sha2::Sha256::digest(workspace.as_os_str().as_encoded_bytes());
        let name: String = digest[..8].iter().map(|byte| format!("{byte:02x}")).collect();
        let state = home.path().join("checks").join(name);
        let repo =
            Repo::open(workspace, &state.join("git"), &state.join("store")).await.map_err(git_failure)?;
        if !repo.is_repository() {
            let message = format!(
                "{} is not in a git repository, so there is no commit to compare with.",
                workspace.display()
            );
            return Err(Failure::new(Exit::InvalidState, "INVALID_STATE", message)
                .suggest("Run `git init` and commit first."));
        }
        let cancel = CancellationToken::new();
        tokio::spawn(cancel_on_signal(cancel.clone()));
        Ok(Project { workspace: repo.root().join(repo.prefix()), repo, state, cancel })
    }

    /// The settings come from `base`, so that the work being judged cannot choose its own rules.
    /// Also gives the project's own suite and its referee, where the test command is another.
    async fn referees(
        &self,
        base: &TreeId,
        args: &SharedArgs,
    ) -> Result<(Referee, Option<(String, Referee)>), Failure> {
        let path = format!("{}{CONFIG_FILE}", self.repo.prefix());
        let config = match self.repo.read_files(base, &[path]).await.map_err(git_failure)?.pop().flatten() {
            Some(bytes) => ProjectConfig::parse(&bytes),
            None => ProjectConfig::load(&self.workspace),
        };
        let config = config.map_err(|error| failure(error.into()))?;
        let suite = config.test.clone().or_else(|| umpire_runners::test_command(&self.workspace));
        let command = args.test.clone().or(suite.clone());
        let Some(command) = command.filter(|command| !command.trim().is_empty()) else {
            return Err(Failure::invalid_input("There is no test command.")
                .suggest("Give one with --test, or as `test` in umpire.toml."));
        };
        let timeout =
            Duration::from_secs(args.test_timeout.or(config.test_timeout).unwrap_or(USUAL_TIMEOUT_SECONDS));
        let referee = |command: &String, state_dir| {
            let (workspace, command, config) = (self.workspace.clone(), command.clone(), config.clone());
            let settings = Settings { workspace, command, timeout, config, marker: None, state_dir };
            Referee::new(self.repo.clone(), settings).map_err(failure)
        };
        let suite = suite.filter(|suite| *suite != command);
        let suite =
            suite.map(|suite| referee(&suite, self.state.join("suite")).map(|referee| (suite, referee)));
        Ok((referee(&command, self.state.clone())?, suite.transpose()?))
    }

    fn log(&self, name: &str) -> PathBuf {
        self.state.join(format!("{name}.log"))
    }

    fn io(&self, name: &str) -> Io {
        Io { output_file: self.log(name), on_text: None, cancel: self.cancel.clone() }
    }
}

/// The tests run in a process group of their own, so no signal reaches them unless it is passed on.
async fn cancel_on_signal(cancel: CancellationToken) -> std::io::Result<()> {
    crate::runs::following::termination()?.await;
    cancel.cancel();
    Ok(())
}

impl SharedArgs {
    fn write_reports(&self, entries: &[reports::Entry], markdown: String) -> Result<(), Failure> {
        let write = |path: &Option<PathBuf>, text: String| {
            let Some(path) = path else { return Ok(()) };
            let written =
                path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::write(path, text));
            written.map_err(|source| failure(RefereeError::Io { path: path.clone(), source }))
        };
        write(&self.junit, reports::junit(entries))?;
        write(&self.markdown, markdown)
    }
}

fn git_failure(error: GitError) -> Failure {
    failure(error.into())
}

fn failure(error: RefereeError) -> Failure {
    let (exit, code) = match &error {
        RefereeError::Cancelled => (Exit::Interrupted, "INTERRUPTED"),
        RefereeError::CouldNotStart { .. }
        | RefereeError::Scratch(_)
        | RefereeError::ForeignCode(_)
        | RefereeError::Git(GitError::Spawn(_)) => (Exit::DependencyNotMet, "DEPENDENCY_NOT_MET"),
        RefereeError::Git(GitError::UnknownRevision(_)) => (Exit::NotFound, "NOT_FOUND"),
        RefereeError::Io { .. } | RefereeError::Config(ConfigError::Unreadable(_)) => {
            (Exit::FileSystem, "FILE_SYSTEM_ERROR")
        }
        RefereeError::Config(_) => (Exit::Parse, "PARSING_ERROR"),
        RefereeError::Git(_) | RefereeError::Suite(_) => (Exit::General, "GENERAL_ERROR"),
    };
    Failure::new(exit, code, error.to_string())
}
