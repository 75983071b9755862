//! Whether a worktree gives the test results of the user's folder, and if not, why that may be.

use umpire_furnishing::Furnished;
use umpire_referee::{Io, Referee, RefereeError, SuiteState, TestedTree};

use crate::error::{Error, ErrorCode, Result};
use crate::text::listed;

const OUTPUT_BYTES: usize = 1500;

/// What the tests said in one folder, or why their command did not start there.
pub(crate) type Results = Result<TestedTree>;

pub(crate) async fn results(referee: &Referee, io: Io) -> Result<Results> {
    match referee.test_afresh(io).await {
        Err(error @ RefereeError::CouldNotStart { .. }) => Ok(Err(error.into())),
        baseline => Ok(Ok(baseline?)),
    }
}

pub(crate) struct Comparison<'a> {
    pub users: &'a Results,
    pub worktrees: &'a Results,
    /// A set-up command may give a worktree what the user's folder lacks.
    pub is_set_up: bool,
}

impl Comparison<'_> {
    pub fn differences(&self) -> Vec<String> {
        let (users, own) = match (self.users, self.worktrees) {
            (Ok(users), Ok(own)) => (&users.facts, &own.facts),
            (Ok(_), Err(_)) => return vec!["the command does not start".into()],
            (Err(_), _) => return Vec::new(),
        };
        let cannot_test =
            matches!(users.state(), SuiteState::DoesNotLoad | SuiteState::NoReport { passed: false });
        let differences = own.differences_from(users).into_iter();
        let counts = differences.filter(|one| !self.is_set_up || one.is_loss && !(cannot_test && one.is_new));
        counts.map(|one| one.text).collect()
    }

    pub fn refusal(&self, furnished: &Furnished) -> Error {
        let output = self.worktrees.as_ref().map_or_else(|error| &error.message, |own| &own.excerpt);
        let mut message = format!(
            "A worktree does not give the test results of your folder, so no work is judged there. In it, {}.",
            listed(self.differences().iter())
        );
        // Those that the tests complain of are the likely cause.
        let mut lacking = furnished.left_behind.clone();
        lacking.sort_by_key(|path| !output.contains(path.rsplit('/').next().unwrap_or(path)));
        if !lacking.is_empty() {
            message += &format!(
                "\nIt lacks these untracked files, which are large or repositories: {}.",
                listed(lacking.iter())
            );
        }
        if !furnished.unlike_submodules.is_empty() {
            let submodules = listed(furnished.unlike_submodules.iter());
            message += &format!("\nIt lacks what you have not committed in these submodules: {submodules}.");
        }
        message += &format!("\n{}", umpire_process::excerpt(output.trim(), OUTPUT_BYTES));
        Error::new(ErrorCode::DependencyNotMet, message.trim_end()).next(
            "Name the files that the tests need in .worktreeinclude, or a command that makes them as `setup` under \
             [worktree] in umpire.toml. Or work in your own folder: one job, and no --worktree.",
        )
    }
}
