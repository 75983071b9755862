//! Projects and their rules.

use std::path::PathBuf;

use umpire_engine::model::{Project, ProjectFacts, SavedRule};
use umpire_engine::process::find_program;
use umpire_engine::rules::{Action, Rule, RuleMatch};

use super::{Engine, login_path};

commands!(
    async fn open_project(engine: Engine, path: PathBuf) -> Result<Project> {
        if find_program("git").is_err() {
            login_path().await;
        }
        engine.open_project(&path).await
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
            engine.remove_rule(project, old).await?;
        }
        Ok(())
    }

    async fn remove_rule(engine: Engine, project: i64, rule: i64) -> Result<()> {
        engine.remove_rule(project, rule).await
    }

    async fn explain(engine: Engine, project: i64, command: String) -> Result<RuleMatch> {
        engine.explain(project, &Action::Command { command, cwd: None }).await
    }

    async fn answered_requests(engine: Engine, project: i64) -> Result<Vec<umpire_engine::model::Entry>> {
        engine.answered_requests(project).await
    }
);
