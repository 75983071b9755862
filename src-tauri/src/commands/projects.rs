//! Projects and their rules.

use std::path::{Path, PathBuf};

use umpire_engine::model::{Project, ProjectFacts, SavedRule};
use umpire_engine::process::find_program;
use umpire_engine::rules::{Action, Rule, RuleMatch};
use umpire_engine::{ErrorCode, Result, Umpire};

use super::{Engine, login_shell};

/// Gives the project as the list names it.
pub async fn open_folder(umpire: &Umpire, folder: &Path) -> Result<Project> {
    if find_program("git").is_err() {
        login_shell().await;
    }
    let opened = umpire.open_project(folder).await?;
    Ok(umpire.projects().await?.into_iter().find(|listed| listed.id == opened.id).unwrap_or(opened))
}

/// A rule that was removed elsewhere meanwhile is as gone as the user wants it.
async fn ensure_removed(umpire: &Umpire, project: i64, rule: i64) -> Result<()> {
    match umpire.remove_rule(project, rule).await {
        Err(error) if error.code == ErrorCode::NotFound => Ok(()),
        removed => removed,
    }
}

commands!(
    async fn open_project(engine: Engine, path: PathBuf) -> Result<Project> {
        open_folder(&engine, &path).await
    }

    async fn set_project_listed(engine: Engine, project: i64, listed: bool) -> Result<()> {
        engine.set_listed(project, listed).await
    }

    async fn make_repository(engine: Engine, folder: PathBuf) -> Result<()> {
        engine.make_repository(&folder).await
    }

    async fn projects(engine: Engine) -> Result<Vec<Project>> {
        engine.projects().await
    }

    async fn project_facts(engine: Engine, folder: PathBuf) -> Result<ProjectFacts> {
        engine.project_facts(&folder).await
    }

    async fn rules(engine: Engine, project: i64) -> Result<Vec<SavedRule>> {
        engine.rules(project).await
    }

    async fn save_rule(engine: Engine, project: i64, rule: Rule) -> Result<SavedRule> {
        engine.save_rule(project, &rule).await
    }

    /// The old rule goes only once the new one is saved.
    async fn replace_rule(engine: Engine, project: i64, old: i64, rule: Rule) -> Result<()> {
        if engine.save_rule(project, &rule).await?.id != old {
            ensure_removed(&engine, project, old).await?;
        }
        Ok(())
    }

    async fn remove_rule(engine: Engine, project: i64, rule: i64) -> Result<()> {
        ensure_removed(&engine, project, rule).await
    }

    async fn explain(engine: Engine, project: i64, command: String) -> Result<RuleMatch> {
        engine.explain(project, &Action::Command { command, cwd: None }).await
    }

    async fn answered_requests(engine: Engine, project: i64) -> Result<Vec<umpire_engine::model::Entry>> {
        engine.answered_requests(project).await
    }
);
