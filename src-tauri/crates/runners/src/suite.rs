//! One run of a test command.

use std::{
    fs, io,
    path::{Path, PathBuf},
    time::Duration,
};

use serde::{Deserialize, Serialize};
use tokio::task::spawn_blocking;
use tokio_util::sync::CancellationToken;
use umpire_process::{Capture, Ending, OnText, Secrets, Spawn, SpawnError};

use crate::{
    Coverage, NoCoverage, NoReport, ReportPaths, TestId, TestReport, configured::Watched, harvest::Harvest,
    hooks::Hooks, workspace::Workspace,
};

pub struct SuiteRequest {
    pub workspace: PathBuf,
    /// A line for the system's shell.
    pub command: String,
    pub timeout: Duration,
    /// The run that the command's processes belong to.
    pub marker: Option<String>,
    /// A folder that git does not see. Cargo builds afresh when its path changes.
    pub scratch: PathBuf,
    /// The file that gets all the output.
    pub output: PathBuf,
    pub coverage: bool,
    /// The files, relative to the workspace, whose lines are wanted; `None` for all. Of the others,
    /// coverage says only that they were loaded, which costs a suite next to nothing.
    pub watched: Option<Vec<String>>,
    /// The tests of interest; empty for all. Others may run too: see [`SuiteRun::partial`].
    pub only: Vec<TestId>,
    /// Nobody will read why a test failed, so the runner may save itself the words.
    pub is_terse: bool,
    /// Files, relative to the workspace, that a build cache must not take for unchanged.
    pub changed: Vec<String>,
    pub reports: ReportPaths,
    pub env: Vec<(String, String)>,
    pub on_text: Option<OnText>,
}

impl SuiteRequest {
    /// All tests, without coverage, for at most ten minutes.
    pub fn new(
        workspace: impl Into<PathBuf>,
        command: impl Into<String>,
        scratch: impl Into<PathBuf>,
        output: impl Into<PathBuf>,
    ) -> Self {
        Self {
            workspace: workspace.into(),
            command: command.into(),
            timeout: Duration::from_secs(600),
            marker: None,
            scratch: scratch.into(),
            output: output.into(),
            coverage: false,
            watched: None,
            only: Vec::new(),
            is_terse: false,
            changed: Vec::new(),
            reports: ReportPaths::default(),
            env: Vec::new(),
            on_text: None,
        }
    }

    /// The same command in the same place: all tests, without coverage or a listener.
    pub(crate) fn plain_copy(&self) -> Self {
        Self {
            timeout: self.timeout,
            marker: self.marker.clone(),
            changed: self.changed.clone(),
            reports: self.reports.clone(),
            env: self.env.clone(),
            ..Self::new(&self.workspace, &self.command, &self.scratch, &self.output)
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SuiteRun {
    pub ending: Ending,
    /// The shell did not find the command, or was not allowed to run it.
    pub could_not_start: bool,
    pub excerpt: String,
    pub duration: Duration,
    pub report: Result<TestReport, NoReport>,
    pub coverage: Result<Coverage, NoCoverage>,
    /// Tests were left out because of [`SuiteRequest::only`].
    pub partial: bool,
    /// Python and JavaScript files that were loaded from outside the workspace and are no installed
    /// library, as through an editable install of another checkout. Only pytest's and unittest's are
    /// seen without `coverage`.
    pub loaded_outside: Vec<PathBuf>,
}

#[derive(Debug, thiserror::Error)]
pub enum SuiteError {
    #[error(transparent)]
    Spawn(#[from] SpawnError),
    #[error("cannot use the folder {}: {source}", folder.display())]
    Folder { folder: PathBuf, source: io::Error },
}

/// Runs the command. A failing, hanging or missing command is a result, not an error.
pub async fn run(request: SuiteRequest, cancel: CancellationToken) -> Result<SuiteRun, SuiteError> {
    let timeout = request.timeout;
    Prepared::new(request).await?.run(timeout, cancel).await
}

/// A run whose hooks are in place.
pub(crate) struct Prepared {
    spawn: Spawn,
    harvest: Harvest,
    on_text: Option<OnText>,
}

impl Prepared {
    pub async fn new(request: SuiteRequest) -> Result<Self, SuiteError> {
        in_background(move || prepare(request)).await
    }

    /// Where the hooks read and write.
    pub fn folder(&self) -> &Path {
        self.harvest.hooks.folder()
    }

    pub fn secrets(&self) -> &Secrets {
        &self.harvest.secrets
    }

    pub async fn run(self, timeout: Duration, cancel: CancellationToken) -> Result<SuiteRun, SuiteError> {
        let Self { spawn, harvest, on_text } = self;
        let captured =
            spawn.capture(Capture { file: harvest.output.clone(), timeout, cancel, on_text }).await?;
        Ok(in_background(move || harvest.gather(captured)).await)
    }
}

fn prepare(mut request: SuiteRequest) -> Result<Prepared, SuiteError> {
    let workspace = Workspace::open(&request.workspace).map_err(unusable(&request.workspace))?;
    let scratch = fs::create_dir_all(&request.scratch)
        .and_then(|()| dunce::canonicalize(&request.scratch))
        .map_err(unusable(&request.scratch))?;
    if !request.reports.junit.is_empty() {
        request.only.clear();
    }
    let hooks = Hooks::install(&scratch).map_err(unusable(&scratch))?;
    let mut spawn = hooks.spawn(&request, &workspace, &scratch).map_err(unusable(&scratch))?;
    if let Some(marker) = &request.marker {
        spawn = spawn.marker(marker);
    }
    let harvest = Harvest {
        junit: Watched::start(workspace.root(), &request.reports.junit),
        coverage_files: Watched::start(workspace.root(), &request.reports.coverage),
        wants_coverage: request.coverage,
        watched: request.watched,
        output: request.output,
        secrets: spawn.secrets(),
        hooks,
        workspace,
    };
    Ok(Prepared { spawn, harvest, on_text: request.on_text })
}

pub(crate) fn unusable(folder: &Path) -> impl Fn(io::Error) -> SuiteError {
    move |source| SuiteError::Folder { folder: folder.to_owned(), source }
}

async fn in_background<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    spawn_blocking(work).await.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()))
}
