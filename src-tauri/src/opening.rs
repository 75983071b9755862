//! What the first screen needs. It is read while the window opens, and the page has it from its start.

use std::path::Path;

use serde::Serialize;
use ts_rs::TS;
use umpire_engine::model::{Project, RunStatus, RunSummary, SavedRule};
use umpire_engine::{Error, Result, Umpire};

/// More than the sidebar shows. The page asks for the others once it is drawn.
const FIRST_RUNS: usize = 60;

#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Opening {
    project: Option<Project>,
    projects: Vec<Project>,
    runs: Vec<RunSummary>,
    rules: Vec<SavedRule>,
    /// Why the folder that the command line named is not the project.
    problem: Option<Error>,
}

impl Opening {
    /// Without a `named` folder, the project is the latest that is still there.
    pub async fn read(umpire: &Umpire, named: Option<&Path>) -> Result<Self> {
        let opened = match named {
            Some(folder) => Some(crate::commands::open_folder(umpire, folder).await),
            None => None,
        };
        let projects = umpire.projects().await?;
        let problem = opened.as_ref().and_then(|opened| opened.as_ref().err().cloned());
        let latest = || projects.iter().find(|project| !project.is_missing).cloned();
        let project = opened.and_then(Result::ok).or_else(latest);
        let (runs, rules) = match &project {
            Some(Project { id, .. }) => tokio::try_join!(umpire.runs(*id), umpire.rules(*id))?,
            None => Default::default(),
        };
        let is_going = |run: &RunSummary| !matches!(run.status, RunStatus::Finished | RunStatus::Interrupted);
        let runs = runs.into_iter().enumerate().filter(|(index, run)| *index < FIRST_RUNS || is_going(run));
        Ok(Self { project, projects, runs: runs.map(|(_, run)| run).collect(), rules, problem })
    }

    /// A script that leaves it in `window.opening`.
    pub fn script(&self) -> Option<String> {
        Some(format!("window.opening = {};", serde_json::to_string(self).ok()?))
    }
}
