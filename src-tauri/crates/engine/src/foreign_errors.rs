//! The other crates' errors, each with the code that a script sees.

use umpire_agents::AgentError;
use umpire_furnishing::FurnishError;
use umpire_git::GitError;
use umpire_plan::PlanError;
use umpire_process::SpawnError;
use umpire_referee::{ConfigError, RefereeError};

use crate::error::{Error, ErrorCode};

impl From<SpawnError> for Error {
    fn from(error: SpawnError) -> Self {
        let code = match error {
            SpawnError::NotFound { .. } | SpawnError::NoFolder { .. } => ErrorCode::NotFound,
            SpawnError::EmptyCommand | SpawnError::UnclosedQuote { .. } => ErrorCode::InvalidInput,
            SpawnError::Write { .. } => ErrorCode::FileSystem,
            _ => ErrorCode::General,
        };
        Self::new(code, error.to_string())
    }
}

/// Git often leaves the cause out.
const UNWRITABLE: [&str; 7] = [
    "No space left",
    "Read-only file system",
    "Disk quota",
    "unable to write",
    "failed to write",
    "couldn't write",
    "Out of diskspace",
];

impl From<GitError> for Error {
    fn from(error: GitError) -> Self {
        let of = |code| Self::new(code, error.to_string());
        match error {
            GitError::Spawn(error) => error.into(),
            GitError::Cancelled => Self::interrupted(),
            GitError::UnknownRevision(_) => of(ErrorCode::NotFound),
            GitError::InvalidBranch(_) => of(ErrorCode::InvalidInput),
            GitError::BranchExists(_) => of(ErrorCode::AlreadyExists).next("Choose another name."),
            GitError::Io { .. } => {
                of(ErrorCode::FileSystem).next("Check that it can be written and that the disk has room.")
            }
            GitError::NoIdentity => of(ErrorCode::InvalidState).next(
                "Set your identity with `git config user.name NAME` and `git config user.email ADDRESS`.",
            ),
            GitError::HooksGone(_) => {
                of(ErrorCode::NeedsPerson).next("Install them again, then resume the run.")
            }
            GitError::Unsigned { ref remedy, .. } => {
                of(ErrorCode::NeedsPerson).next(format!("{remedy}. Then resume the run."))
            }
            GitError::BranchMoved | GitError::InTheWay(_) => of(ErrorCode::NeedsPerson),
            GitError::TimedOut(_) => {
                of(ErrorCode::NeedsPerson).next("Check that `git commit` works, then resume the run.")
            }
            GitError::Failed { ref message, .. }
                if UNWRITABLE.iter().any(|cause| message.contains(cause)) =>
            {
                of(ErrorCode::FileSystem)
                    .next("Make room on the disk, or make it writable, then resume the run.")
            }
            GitError::Failed { .. } => {
                of(ErrorCode::General).next("Fix what git reports, then resume the run.")
            }
        }
    }
}

impl From<AgentError> for Error {
    fn from(error: AgentError) -> Self {
        let code = match error {
            AgentError::InvalidSpec { .. } | AgentError::InvalidName { .. } | AgentError::Settings { .. } => {
                ErrorCode::InvalidInput
            }
            AgentError::NotInstalled { .. } => ErrorCode::NotFound,
            AgentError::Interrupted { .. } => ErrorCode::Interrupted,
            AgentError::UsageLimit { .. } => ErrorCode::NeedsPerson,
            _ if error.needs_person() => ErrorCode::NeedsPerson,
            _ => ErrorCode::General,
        };
        Self::new(code, error.to_string())
    }
}

impl From<RefereeError> for Error {
    fn from(error: RefereeError) -> Self {
        match error {
            RefereeError::Cancelled => Self::interrupted(),
            RefereeError::Git(error) => error.into(),
            RefereeError::Config(error) => error.into(),
            RefereeError::CouldNotStart { .. } => Self::new(ErrorCode::NotFound, error.to_string())
                .next("Install what is missing and resume the run, or start again with another command."),
            RefereeError::ForeignCode(_) => Self::new(ErrorCode::DependencyNotMet, error.to_string()).next(
                "Have the test command and its configuration reach the code by a relative path. Or work in your \
                 own folder: one job, and no --worktree.",
            ),
            RefereeError::Io { .. } => Self::new(ErrorCode::FileSystem, error.to_string()),
            _ => Self::new(ErrorCode::General, error.to_string()),
        }
    }
}

impl From<FurnishError> for Error {
    fn from(error: FurnishError) -> Self {
        match error {
            FurnishError::Cancelled => Self::interrupted(),
            FurnishError::Git(error) => error.into(),
            FurnishError::Io { .. } => Self::new(
                ErrorCode::DependencyNotMet,
                format!("The worktree cannot be set up. {error}"),
            )
            .next(
                "Check that the disk has room, or have `setup` under [worktree] in umpire.toml install the \
                     dependencies.",
            ),
        }
    }
}

impl From<ConfigError> for Error {
    fn from(error: ConfigError) -> Self {
        Self::new(ErrorCode::Parse, error.to_string())
    }
}

impl From<PlanError> for Error {
    fn from(error: PlanError) -> Self {
        use PlanError::*;
        let code = match &error {
            Io { source, .. } if source.kind() == std::io::ErrorKind::PermissionDenied => {
                ErrorCode::PermissionDenied
            }
            Outside { .. } => ErrorCode::PermissionDenied,
            Io { .. } => ErrorCode::FileSystem,
            Broken(problem) if problem.kind == umpire_plan::PlanProblemKind::MissingFile => {
                ErrorCode::FileSystem
            }
            Json { .. } | Index { .. } | Document { .. } | Broken(_) | NotText(_) => ErrorCode::Parse,
            Invalid(_) | InvalidDrafts(_) | Input(_) | TooLarge { .. } => ErrorCode::InvalidInput,
            NoTask(_) | NoState | NoArchive(_) | NotRemoved(_) => ErrorCode::NotFound,
            Exists(_) => ErrorCode::AlreadyExists,
            UnknownDependencies { .. } | Waiting { .. } => ErrorCode::DependencyNotMet,
            IllegalMove { .. } | Busy(_) | Needed { .. } | IllegalPhase { .. } | DraftsChanged => {
                ErrorCode::InvalidState
            }
            LoopRunning => ErrorCode::General,
        };
        Self::new(code, error.to_string())
    }
}

impl From<sqlx::Error> for Error {
    fn from(error: sqlx::Error) -> Self {
        Self::new(ErrorCode::FileSystem, format!("Cannot use the database: {error}."))
            .next("Check that the disk has room, then resume the run.")
    }
}

impl From<serde_json::Error> for Error {
    fn from(error: serde_json::Error) -> Self {
        Self::new(ErrorCode::Parse, format!("A stored record cannot be read: {error}."))
    }
}
