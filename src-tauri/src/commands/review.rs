//! The review of a run or a plan, and the decisions on it.

use std::path::PathBuf;

use tauri::{AppHandle, Manager};
use umpire_engine::model::{ApprovalChange, ApprovalMode, Landing, Reversal, Review, ReviewOf, WorktreeEnd};
use umpire_engine::review::Form;
use umpire_engine::{Error, RunHandle};

use super::runs::DiffPage;
use super::{Engine, Opened, failure, login_shell};

/// Waits for a landing or a removal, whose failure the page must show where it was asked for.
async fn ended(engine: &Engine, run: RunHandle) -> umpire_engine::Result<()> {
    let (id, outcome) = (run.id.clone(), run.outcome().await);
    match engine.state(&id).await?.worktree_end {
        Some(_) => Ok(()),
        None => Err(Error::invalid_state(outcome.message)),
    }
}

commands!(
    async fn review(engine: Engine, of: ReviewOf) -> Result<Review> {
        engine.reviewer(&of).await?.review().await
    }

    async fn review_diff(engine: Engine, of: ReviewOf, most_lines: Option<usize>) -> Result<DiffPage> {
        Ok(DiffPage::new(engine.reviewer(&of).await?.diff().await?, most_lines))
    }

    async fn approve(engine: Engine, of: ReviewOf, id: String) -> Result<()> {
        login_shell().await;
        match engine.reviewer(&of).await?.approve(&[id]).await? {
            (_, Some(dispute)) => engine.agree(&of, &dispute).await.map(drop),
            _ => Ok(()),
        }
    }

    async fn take_back(engine: Engine, of: ReviewOf, id: String) -> Result<()> {
        engine.reviewer(&of).await?.take_back(&[id]).await.map(drop)
    }

    /// Gives the run that answers, unless the task waits for the next loop.
    async fn send_back(engine: Engine, of: ReviewOf, id: String, comment: String) -> Result<Option<String>> {
        login_shell().await;
        let sending = engine.reviewer(&of).await?.way_back(&id, &comment).await?;
        if !sending.starts_a_turn() {
            return Ok(None);
        }
        Ok(Some(engine.send_back(sending, ApprovalChange::default()).await?.id))
    }

    async fn reversal(engine: Engine, of: ReviewOf, id: String) -> Result<Reversal> {
        engine.reviewer(&of).await?.reversal(&id).await
    }

    async fn revert(engine: Engine, of: ReviewOf, id: String, dependants: bool) -> Result<()> {
        login_shell().await;
        engine.reviewer(&of).await?.revert(&id, dependants).await.map(drop)
    }

    async fn unconfirmed_checks(engine: Engine, of: ReviewOf) -> Result<Vec<String>> {
        engine.reviewer(&of).await?.unconfirmed(ApprovalMode::Ask).await
    }

    async fn confirm_checks(engine: Engine, of: ReviewOf, commands: Vec<String>) -> Result<()> {
        engine.reviewer(&of).await?.planner().confirm_commands(commands).await
    }

    async fn check_review(engine: Engine, of: ReviewOf) -> Result<()> {
        login_shell().await;
        engine.reviewer(&of).await?.check(ApprovalMode::Ask).await.map(drop)
    }

    async fn merge(engine: Engine, of: ReviewOf, landing: Landing) -> Result<()> {
        login_shell().await;
        match engine.reviewer(&of).await?.merge(landing, ApprovalMode::Ask).await? {
            Some(holder) => ended(&engine, engine.end_worktree(&holder, landing.into()).await?).await,
            None => Ok(()),
        }
    }

    /// Keep or Discard.
    async fn give_up_worktree(engine: Engine, of: ReviewOf, end: WorktreeEnd) -> Result<()> {
        let holder = engine.reviewer(&of).await?.review().await?.holder;
        let holder = holder.ok_or_else(|| Error::invalid_state("The worktree is gone."))?;
        ended(&engine, engine.end_worktree(&holder, end).await?).await
    }

    async fn pull_request(engine: Engine, of: ReviewOf, title: String, preface: String) -> Result<String> {
        login_shell().await;
        engine.reviewer(&of).await?.pull_request(Some(title), &preface, ApprovalMode::Ask).await
    }

    /// Checks the plan first, unless it has passed on this tree.
    async fn finish_plan(engine: Engine, of: ReviewOf) -> Result<()> {
        login_shell().await;
        let reviewer = engine.reviewer(&of).await?;
        if reviewer.review().await?.checks.iter().any(|check| check.passed.is_none()) {
            reviewer.check(ApprovalMode::Ask).await?;
        }
        reviewer.finish(false).await
    }

    /// Writes the review to the user's downloads.
    async fn export_review(app: AppHandle, of: ReviewOf) -> Result<PathBuf> {
        let engine = app.state::<Opened>().engine.clone()?;
        let name = match &of {
            ReviewOf::Run { run } => engine.find_run(run).await?.id,
            ReviewOf::Plan { .. } => "plan".into(),
        };
        let html = engine.reviewer(&of).await?.review().await?.written(Form::Html);
        let downloads = app.path().download_dir().ok().filter(|folder| folder.is_dir());
        let folder = downloads.map_or_else(|| app.path().home_dir(), Ok).map_err(failure)?;
        let file = folder.join(format!("umpire-{name}.html"));
        std::fs::write(&file, html).map_err(Error::at(&file))?;
        Ok(file)
    }
);
