//! Can a commit be signed with nobody there?

use umpire_git::{GitError, Supervision};

use super::{Depth, Visit};
use crate::commit::SIGNING_UNATTENDED;
use crate::error::{ErrorCode, Result};
use crate::model::Diagnosis;

pub(super) async fn check(visit: &Visit) -> Result<Vec<Diagnosis>> {
    // A run tries the key itself, and can ask for it to be unlocked.
    if visit.depth == Depth::BeforeRun || !visit.commits || !visit.repo.is_repository() {
        return Ok(Vec::new());
    }
    let settings = visit.repo.commit_settings().await?;
    // Without a name nothing is signed, and the `identity` check says so.
    if !settings.signs() || visit.repo.check_identity().await.is_err() {
        return Ok(Vec::new());
    }
    Ok(vec![match visit.repo.check_signing(&settings, &supervision(visit)).await {
        Err(GitError::Unsigned { cause, remedy }) => Diagnosis::problem(
            ErrorCode::NeedsPerson,
            format!("A commit cannot be signed. {cause}"),
            format!("{remedy}."),
        ),
        checked => checked
            .map(|()| Diagnosis::fine("Commits can be signed, for as long as the key stays unlocked."))?,
    }])
}

pub(super) fn supervision(visit: &Visit) -> Supervision {
    Supervision {
        marker: format!("doctor-{}", std::process::id()),
        timeout: visit.test_timeout,
        variables: Vec::new(),
        signing_limit: SIGNING_UNATTENDED,
        users_hooks: None,
        cancel: visit.cancel.clone(),
    }
}
