//! Gets a commit's message past its hooks and its signature made, and tries both before an agent is paid.
//!
//! Neither is a player's to mend, so a refusal goes to the user and costs no round.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use umpire_git::{GitError, Supervision};
use umpire_referee::{CommitConfig, ProjectConfig};

use super::Committer;
use crate::commit::{
    Convention, Message, Refusal, SIGNING_ATTENDED, SIGNING_UNATTENDED, Taken, first_line, message,
    uninstalled_hooks,
};
use crate::error::{Error, ErrorCode, Result};
use crate::model::{Question, Reply, Topic};

const SIGNING_IS_SLOW: Duration = Duration::from_secs(3);

/// What this process has learned about the project's commits.
#[derive(Default)]
pub(crate) struct Knowledge {
    convention: Mutex<Option<Convention>>,
    users_hooks: tokio::sync::OnceCell<Option<PathBuf>>,
    is_checked: AtomicBool,
}

impl Committer<'_> {
    /// Whether [`check`](Self::check) has yet to be made.
    pub fn is_unchecked(&self) -> bool {
        !self.workspace.commits.is_checked.load(Ordering::Relaxed) && self.run.state().spec.commits()
    }

    pub async fn check(&self) -> Result<()> {
        // A parent has tried the key for its children.
        if !self.run.is_child {
            self.signed(|| self.check_signing()).await?;
        }
        self.agree_on(&message::sample(&self.run.state())).await?;
        self.workspace.commits.is_checked.store(true, Ordering::Relaxed);
        Ok(())
    }

    async fn check_signing(&self) -> Result<(), GitError> {
        let (settings, supervision) = (self.workspace.repo().commit_settings().await?, self.supervision());
        let mut check = std::pin::pin!(self.workspace.repo().check_signing(&settings, &supervision));
        if let Ok(checked) = tokio::time::timeout(SIGNING_IS_SLOW, &mut check).await {
            return checked;
        }
        // A journal that cannot be written fails the next step.
        let _ = self
            .run
            .notice("Waiting for the signing program, which may be asking for a passphrase or a touch.")
            .await;
        check.await
    }

    /// Tries again for as long as the user says that the key is unlocked.
    pub async fn signed<T, F>(&self, attempt: impl Fn() -> F) -> Result<T>
    where
        F: Future<Output = Result<T, GitError>>,
    {
        loop {
            let (cause, remedy) = match attempt().await {
                Err(GitError::Unsigned { cause, remedy }) => (cause, remedy),
                other => return Ok(other?),
            };
            let question =
                Question::new(Topic::Commit, "A commit cannot be signed", format!("{cause}\n\n{remedy}"));
            if self.run.ask(question.choice(Reply::Yes, "Try again")).await?.is_none() {
                return Err(GitError::Unsigned { cause, remedy }.into());
            }
        }
    }

    /// The message in a form that the project's hooks take.
    pub async fn agree_on(&self, message: &Message) -> Result<Taken> {
        let mut convention = self.convention().await?;
        loop {
            let had_template = convention.uses_template();
            let refusal =
                match convention.negotiate(message, self.workspace.repo(), &self.supervision()).await? {
                    Ok(taken) => {
                        if had_template && !convention.uses_template() {
                            let subject = first_line(&taken.offered);
                            self.run
                                .notice(format!(
                                    "A hook refuses the template for subjects, and takes \"{subject}\"."
                                ))
                                .await?;
                        }
                        self.keep_convention(convention);
                        return Ok(taken);
                    }
                    Err(refusal) => refusal,
                };
            convention = self.ask_for_convention(&refusal).await?;
        }
    }

    /// For a commit that no hook may stop: a form that they take, or else the usual one.
    pub async fn best_wording(&self, message: &Message) -> Result<String> {
        let mut convention = self.convention().await?;
        match convention.negotiate(message, self.workspace.repo(), &self.supervision()).await {
            Ok(Ok(taken)) => Ok(taken.text),
            Err(error) if error.code == ErrorCode::Interrupted => Err(error),
            _ => convention.write(message),
        }
    }

    async fn ask_for_convention(&self, refusal: &Refusal) -> Result<Convention> {
        let mut detail = format!("{}\n\n{}, or type one here.", refusal.words(), Refusal::REMEDY);
        loop {
            let question = Question::new(Topic::Commit, refusal.title(), &detail)
                .field("A template for this run's subjects", "", false)
                .choice(Reply::Yes, "Try again");
            let Some(answer) = self.run.ask(question).await? else {
                return Err(self.refused(refusal));
            };
            let config = self.commit_config().await?;
            let subject = answer.text.filter(|typed| !typed.trim().is_empty()).or(config.subject);
            match Convention::of(self.workspace.repo(), &CommitConfig { subject, ..config }).await {
                Err(error) if error.code == ErrorCode::Parse => detail = error.message,
                convention => return convention,
            }
        }
    }

    pub fn refused(&self, refusal: &Refusal) -> Error {
        Error::new(ErrorCode::NeedsPerson, format!("{}. {}", refusal.title(), refusal.words())).next(format!(
            "{}, then `umpire resume {}`.",
            Refusal::REMEDY,
            self.run.id()
        ))
    }

    pub async fn convention(&self) -> Result<Convention> {
        self.workspace.commits.users_hooks.get_or_try_init(|| self.find_users_hooks()).await?;
        if let Some(known) =
            self.workspace.commits.convention.lock().unwrap_or_else(PoisonError::into_inner).clone()
        {
            return Ok(known);
        }
        let convention = Convention::of(self.workspace.repo(), &self.commit_config().await?).await?;
        self.keep_convention(convention.clone());
        Ok(convention)
    }

    fn keep_convention(&self, convention: Convention) {
        *self.workspace.commits.convention.lock().unwrap_or_else(PoisonError::into_inner) = Some(convention);
    }

    /// Not frozen like the rest: it has no say in a call, and a run may be waiting for the user to mend it.
    async fn commit_config(&self) -> Result<CommitConfig> {
        match ProjectConfig::load(&self.run.users_folder()) {
            Ok(config) => Ok(config.commit),
            Err(error) => self.run.notice(error.to_string()).await.map(|()| self.run.config.commit.clone()),
        }
    }

    async fn find_users_hooks(&self) -> Result<Option<PathBuf>> {
        let users = self.run.store.repo(self.run.project(), &self.run.users_folder()).await?;
        let settings = users.commit_settings().await?;
        if let Some(cause) = uninstalled_hooks(&users, &settings).filter(|_| !self.run.is_child) {
            self.run.notice(cause).await?;
        }
        Ok(Some(settings.hooks_folder).filter(|folder| folder.is_dir()))
    }

    pub fn supervision(&self) -> Supervision {
        Supervision {
            marker: self.run.id().into(),
            variables: self.workspace.referee.variables(),
            timeout: self.run.test_timeout(),
            signing_limit: if self.run.somebody_is_there() { SIGNING_ATTENDED } else { SIGNING_UNATTENDED },
            users_hooks: self.workspace.commits.users_hooks.get().cloned().flatten(),
            cancel: self.run.step(),
        }
    }
}
