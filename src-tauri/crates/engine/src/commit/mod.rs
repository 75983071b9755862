//! The words of a commit: its message, and the form that the project's hooks take.

mod account;
mod convention;
pub(crate) mod message;
mod subject;

use std::time::Duration;

pub(crate) use convention::{Convention, Refusal, Taken, first_line, uninstalled_hooks};
pub(crate) use message::Message;
use umpire_git::{Commit, Head, Repo};

use crate::error::Result;
use crate::model::{Turn, TurnCommit};

/// Time for a person to type a passphrase into the signer's window, and for a signer that needs nobody.
pub(crate) const SIGNING_ATTENDED: Duration = Duration::from_secs(90);
pub(crate) const SIGNING_UNATTENDED: Duration = Duration::from_secs(15);

pub(crate) async fn commits_since(repo: &Repo, then: &Head) -> Result<Vec<Commit>> {
    Ok(match (repo.head().await?.commit, &then.commit) {
        (None, _) => Vec::new(),
        (Some(now), Some(then)) => repo.log(&format!("{then}..{now}")).await?,
        (Some(now), None) => repo.log(now.as_str()).await?,
    })
}

pub(crate) fn is_of_run(commit: &Commit, run: &str) -> bool {
    commit.trailer("Umpire-Run").any(|id| id == run)
}

/// The commit of a turn, which a crash may have kept out of the journal.
pub(crate) async fn commit_of_turn(repo: &Repo, run: &str, turn: &Turn) -> Result<Option<TurnCommit>> {
    let number = turn.number.to_string();
    let is_its_own =
        |commit: &Commit| is_of_run(commit, run) && commit.trailer("Umpire-Turn").any(|own| own == number);
    let found = commits_since(repo, &turn.head).await?.into_iter().find(is_its_own);
    Ok(found.map(|commit| TurnCommit { id: commit.id, subject: commit.subject }))
}
