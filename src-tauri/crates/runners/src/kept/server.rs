//! A run of the command whose runner starts once, and then runs the tests as often as it is asked.
//!
//! The two sides talk through files in the run's folder `serve`. The first runner to start makes `claimed`,
//! and then `ready` or `declined`. Each job is a numbered folder, where the runner writes its events and
//! then `done`.

use std::{
    collections::BTreeSet,
    fs, io,
    path::{Path, PathBuf},
    pin::Pin,
    time::Duration,
};

use tokio_util::sync::CancellationToken;
use umpire_process::{Secrets, wait_awake};

use crate::{
    SuiteError, SuiteRequest, SuiteRun, TestId, TestReport,
    input::{self, has_extension},
    results::{Findings, events},
    selection,
    suite::{Prepared, unusable},
    workspace::Workspace,
};

const POLL: Duration = Duration::from_millis(1);
/// Each wait has a limit of its own.
const NO_LIMIT: Duration = Duration::from_secs(365 * 24 * 3600);

/// One run of some tests on the files as they are now.
pub struct Job<'a> {
    /// The files that differ from those that the server started on.
    pub changed: &'a [PathBuf],
    pub only: &'a [TestId],
    pub is_terse: bool,
    pub variant: Option<OfVariant<'a>>,
}

/// For a job with one changed file, that ends at its first failure.
pub struct OfVariant<'a> {
    pub excused: &'a [TestId],
    /// The file's own bytes.
    pub original: &'a [u8],
    pub function: Option<u32>,
}

pub enum Answer {
    Ran {
        report: TestReport,
        /// By this job or an earlier one.
        loaded: BTreeSet<PathBuf>,
        /// The runner itself saw the same tests pass afterwards, with the original file.
        had_control: bool,
    },
    TimedOut,
    Unclear,
}

type Running = Pin<Box<dyn Future<Output = Result<SuiteRun, SuiteError>> + Send>>;

pub struct Server {
    /// `None` once the command has ended.
    running: Option<Running>,
    cancel: CancellationToken,
    pub workspace: Workspace,
    secrets: Secrets,
    folder: PathBuf,
    jobs: usize,
    loaded: BTreeSet<PathBuf>,
}

enum Waited {
    Found,
    Ended,
    TimedOut,
}

impl Server {
    /// `None` if the command has no runner that serves.
    pub async fn start(
        request: SuiteRequest,
        cancel: &CancellationToken,
    ) -> Result<Option<Self>, SuiteError> {
        let workspace = Workspace::open(&request.workspace).map_err(unusable(&request.workspace))?;
        let limit = request.timeout;
        let prepared = Prepared::new(request).await?;
        let (folder, secrets, cancel) =
            (prepared.folder().join("serve"), prepared.secrets().clone(), cancel.child_token());
        fs::create_dir(&folder).map_err(unusable(&folder))?;
        let running: Running = Box::pin(prepared.run(NO_LIMIT, cancel.clone()));
        let answers = ["ready", "declined"].map(|name| folder.join(name));
        let mut server = Self {
            running: Some(running),
            cancel,
            workspace,
            secrets,
            folder,
            jobs: 0,
            loaded: BTreeSet::new(),
        };
        if matches!(server.wait_for(&answers, limit).await?, Waited::Found) && answers[0].exists() {
            return Ok(Some(server));
        }
        server.stop().await.map(|()| None)
    }

    pub fn has_ended(&self) -> bool {
        self.running.is_none()
    }

    pub async fn ask(&mut self, job: Job<'_>, limit: Duration) -> Result<Answer, SuiteError> {
        self.jobs += 1;
        let folder = self.folder.join(self.jobs.to_string());
        if post(&job, &folder).is_err() {
            return self.stop().await.map(|()| Answer::Unclear);
        }
        Ok(match self.wait_for(&[folder.join("done")], limit).await? {
            Waited::Found => self.read(&folder),
            Waited::Ended => Answer::Unclear,
            Waited::TimedOut => Answer::TimedOut,
        })
    }

    fn read(&mut self, job: &Path) -> Answer {
        let mut findings = Findings::new(&self.workspace, &self.secrets);
        for entry in input::entries(job).iter().filter(|entry| has_extension(entry, "events")) {
            events::read(input::lines(entry), &mut findings);
        }
        self.loaded.append(&mut findings.loaded);
        let (loaded, had_control) = (self.loaded.clone(), job.join("had-control").exists());
        findings.into_report().map_or(Answer::Unclear, |report| Answer::Ran { report, loaded, had_control })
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
        let Some(running) = &mut self.running else { return Ok(Waited::Ended) };
        let found = async {
            while !files.iter().any(|file| file.exists()) {
                tokio::time::sleep(POLL).await;
            }
        };
        tokio::select! {
            biased;
            run = running => {
                self.running = None;
                run.map(|_| Waited::Ended)
            }
            () = found => Ok(Waited::Found),
            () = wait_awake(limit) => self.stop().await.map(|()| Waited::TimedOut),
        }
    }
}

/// The runner sees the folder only once it is whole.
fn post(job: &Job, folder: &Path) -> io::Result<()> {
    let draft = folder.with_extension("draft");
    fs::create_dir(&draft)?;
    selection::write_ids(&draft, job.only)?;
    if job.is_terse {
        selection::be_terse(&draft)?;
    }
    if let Some(OfVariant { excused, original, function }) = job.variant {
        selection::stop_early(&draft, excused)?;
        fs::write(draft.join("original"), original)?;
        fs::write(draft.join("function"), function.map(|line| line.to_string()).unwrap_or_default())?;
    }
    let changed: Vec<_> = job.changed.iter().map(|file| file.to_string_lossy()).collect();
    fs::write(draft.join("changed"), changed.join("\0"))?;
    fs::rename(draft, folder)
}
