//! A run of the command whose runner starts once, and then runs the tests as often as it is asked.
//!
//! The two sides talk through files in the run's folder `serve`. The first runner to start makes `claimed`,
//! and then `ready` or `declined`. Each job is a numbered folder, where the runner writes its events and
//! then `done`. On `closed` the runner exits with 0.

use std::{
    fs, io,
    path::{Path, PathBuf},
    pin::Pin,
    time::Duration,
};

use tokio_util::sync::CancellationToken;
use umpire_process::{Secrets, wait_awake};

use super::{VariantResult, swap::Swap};
use crate::{
    Ending, SuiteError, SuiteRequest, SuiteRun, TestId,
    input::{self, has_extension},
    results::{Findings, events},
    selection,
    suite::{Prepared, unusable},
    workspace::Workspace,
};

const POLL: Duration = Duration::from_millis(4);
/// Each wait has a limit of its own.
const NO_LIMIT: Duration = Duration::from_secs(365 * 24 * 3600);

/// Python serves by forking.
pub fn may_serve(file: &str) -> bool {
    let extension = file.rsplit('.').next().unwrap_or_default();
    ["js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts"].contains(&extension)
        || (cfg!(unix) && extension == "py")
}

pub enum Answer {
    Noticed,
    /// Every wanted test ran and passed.
    AllPassed,
    /// This runner's tests passed, and there may be others.
    PassedHere,
    /// The tests passed without loading the file. They may use a copy that the command builds.
    NotLoaded,
    TimedOut,
    Unclear,
}

type Running = Pin<Box<dyn Future<Output = Result<SuiteRun, SuiteError>> + Send>>;

pub struct Server {
    /// `None` once the command has ended.
    running: Option<Running>,
    cancel: CancellationToken,
    workspace: PathBuf,
    folder: PathBuf,
    jobs: usize,
}

enum Waited {
    Found,
    Ended(Box<SuiteRun>),
    TimedOut,
}

impl Server {
    /// `None` if the command has no runner that serves.
    pub async fn start(
        request: SuiteRequest,
        excused: &[TestId],
        limit: Duration,
        cancel: &CancellationToken,
    ) -> Result<Option<Self>, SuiteError> {
        let (workspace, cancel) = (request.workspace.clone(), cancel.child_token());
        let prepared = Prepared::new(request).await?;
        let folder = prepared.folder().join("serve");
        selection::stop_early(prepared.folder(), excused)
            .and_then(|()| fs::create_dir(&folder))
            .map_err(unusable(&folder))?;
        let running: Running = Box::pin(prepared.run(NO_LIMIT, cancel.clone()));
        let answers = ["ready", "declined"].map(|name| folder.join(name));
        let mut server = Self { running: Some(running), cancel, workspace, folder, jobs: 0 };
        if matches!(server.wait_for(&answers, limit).await?, Waited::Found) && answers[0].exists() {
            return Ok(Some(server));
        }
        server.stop().await.map(|()| None)
    }

    pub fn has_ended(&self) -> bool {
        self.running.is_none()
    }

    /// Runs the tests on the files as they are now.
    pub async fn ask(
        &mut self,
        swap: &Swap,
        only: &[TestId],
        excused: &[TestId],
        limit: Duration,
    ) -> Result<Answer, SuiteError> {
        let file = swap.file();
        self.jobs += 1;
        let job = self.folder.join(self.jobs.to_string());
        let post = || -> io::Result<()> {
            let draft = job.with_extension("draft");
            fs::create_dir(&draft)?;
            selection::write(&draft, only)?;
            selection::stop_early(&draft, excused)?;
            fs::write(draft.join("file"), file.to_string_lossy().as_bytes())?;
            fs::write(draft.join("original"), swap.original())?;
            fs::rename(draft, &job)
        };
        if post().is_err() {
            return self.stop().await.map(|()| Answer::Unclear);
        }
        Ok(match self.wait_for(&[job.join("done")], limit).await? {
            Waited::Found => self.read(&job, file, only, excused).unwrap_or(Answer::Unclear),
            Waited::Ended(_) => Answer::Unclear,
            Waited::TimedOut => Answer::TimedOut,
        })
    }

    fn read(&self, job: &Path, file: &Path, only: &[TestId], excused: &[TestId]) -> Option<Answer> {
        // No message is kept, so there is nothing to mask.
        let (workspace, secrets) = (Workspace::open(&self.workspace).ok()?, Secrets::default());
        let mut findings = Findings::new(&workspace, &secrets);
        for entry in input::entries(job).iter().filter(|entry| has_extension(entry, "events")) {
            events::read(input::lines(entry), &mut findings);
        }
        let loaded = findings.loaded.contains(file);
        let report = findings.into_report().ok()?;
        // A crash with no word may be the server's own.
        let says_why = report.failures().next().is_some() || !report.load_errors.is_empty();
        let has_all = !only.is_empty() && only.iter().all(|id| report.test(id).is_some());
        match VariantResult::of_report(&report, only, excused) {
            VariantResult::Noticed if says_why => Some(Answer::Noticed),
            VariantResult::Unnoticed if !loaded => Some(Answer::NotLoaded),
            VariantResult::Unnoticed if has_all => Some(Answer::AllPassed),
            VariantResult::Unnoticed => Some(Answer::PassedHere),
            _ => None,
        }
    }

    /// Lets the command go on to its end, and tells whether it ran no test on the way.
    pub async fn was_the_only_runner(&mut self, limit: Duration) -> Result<bool, SuiteError> {
        if fs::write(self.folder.join("closed"), "").is_err() {
            return Ok(false);
        }
        let Waited::Ended(run) = self.wait_for(&[], limit).await? else { return Ok(false) };
        let ran_more =
            run.report.is_ok_and(|report| !report.tests.is_empty() || !report.load_errors.is_empty());
        Ok(matches!(run.ending, Ending::Exited(_)) && !ran_more)
    }

    pub async fn stop(&mut self) -> Result<(), SuiteError> {
        self.cancel.cancel();
        match self.running.take() {
            Some(running) => running.await.map(drop),
            None => Ok(()),
        }
    }

    /// Waits for one of the files. At the limit the command is stopped.
    async fn wait_for(&mut self, files: &[PathBuf], limit: Duration) -> Result<Waited, SuiteError> {
        let Some(running) = &mut self.running else { return Ok(Waited::TimedOut) };
        let found = async {
            while !files.iter().any(|file| file.exists()) {
                tokio::time::sleep(POLL).await;
            }
        };
        tokio::select! {
            biased;
            run = running => {
                self.running = None;
                Ok(Waited::Ended(Box::new(run?)))
            }
            () = found => Ok(Waited::Found),
            () = wait_awake(limit) => self.stop().await.map(|()| Waited::TimedOut),
        }
    }
}
