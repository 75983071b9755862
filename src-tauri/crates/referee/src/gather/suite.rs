//! Runs the test command.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use tokio_util::sync::CancellationToken;
use umpire_runners::{Ending, OnText, SuiteRequest, SuiteRun, TestId};

use crate::error::Result;
use crate::lab::scratch::WAY_OUT;
use crate::tree_facts::load_error_id;
use crate::{Io, Referee, RefereeError};

/// An [`Io`] that serves several runs.
#[derive(Clone)]
pub struct SharedIo {
    file: std::path::PathBuf,
    on_text: Option<Arc<Mutex<OnText>>>,
    pub cancel: CancellationToken,
}

impl From<Io> for SharedIo {
    fn from(io: Io) -> SharedIo {
        SharedIo {
            file: io.output_file,
            on_text: io.on_text.map(|on_text| Arc::new(Mutex::new(on_text))),
            cancel: io.cancel,
        }
    }
}

impl SharedIo {
    /// For a run whose output should not replace that of the deciding one.
    pub fn aside(&self) -> SharedIo {
        SharedIo { file: self.file.with_extension("again.log"), on_text: None, cancel: self.cancel.clone() }
    }

    pub fn file(&self) -> &Path {
        &self.file
    }
}

#[derive(Default, Clone)]
pub struct Wanted {
    /// Empty for the whole suite.
    pub only: Vec<TestId>,
    pub coverage: bool,
    /// The files whose lines are wanted. Of the others, coverage shows only that they were loaded.
    pub watched: Vec<String>,
    pub is_terse: bool,
    /// Files that a build cache must not take for unchanged.
    pub changed: Vec<String>,
    pub suspect: Suspect,
    /// For an experiment, which has less time than the suite and says itself whether it needs coverage.
    pub limit: Option<Duration>,
}

/// Which failures may come from another job's suite, and so are checked by a run alone.
#[derive(Default, Clone)]
pub enum Suspect {
    /// The run is meant to fail.
    #[default]
    None,
    Only(BTreeSet<String>),
    AllBut(Vec<String>),
}

impl Referee {
    pub(crate) async fn run_suite(&self, wanted: Wanted, shared_io: &SharedIo) -> Result<SuiteRun> {
        // Only coverage shows where JavaScript was loaded from. A worktree has it in all turns but a red.
        let wanted = Wanted {
            coverage: wanted.coverage || self.checkout.is_some() && wanted.limit.is_none(),
            ..wanted
        };
        let mut run = self.run_undisturbed(&wanted, shared_io).await?;
        if self.own_code.redirect_imports(&run.loaded_outside) {
            run = self.run_undisturbed(&wanted, shared_io).await?;
        }
        match self.own_code.foreign(&run.loaded_outside, self.checkout.is_some()) {
            Some(file) if self.checkout.is_some() => Err(RefereeError::Scratch(format!(
                "They load {} from the working tree instead of their own copy. {WAY_OUT}",
                file.display()
            ))),
            Some(file) => Err(RefereeError::ForeignCode(file.clone())),
            None => Ok(run),
        }
    }

    async fn run_undisturbed(&self, wanted: &Wanted, shared_io: &SharedIo) -> Result<SuiteRun> {
        let run = || self.run_once(wanted.clone(), shared_io);
        match &self.queue {
            Some(queue) => {
                queue.run(&shared_io.cancel, run, |run| suspect_failures(run, &wanted.suspect)).await
            }
            None => run().await,
        }
    }

    /// A place among the project's other suites, for runs that are not made again.
    pub(crate) async fn take_place(&self, cancel: &CancellationToken) -> Result<Option<crate::queue::Place>> {
        match &self.queue {
            Some(queue) => queue.enter(cancel).await.map(Some),
            None => Ok(None),
        }
    }

    async fn run_once(&self, wanted: Wanted, shared_io: &SharedIo) -> Result<SuiteRun> {
        let run = umpire_runners::run(self.request(wanted, shared_io), shared_io.cancel.clone()).await?;
        if run.ending == Ending::Cancelled { Err(RefereeError::Cancelled) } else { Ok(run) }
    }

    pub(crate) fn request(&self, wanted: Wanted, shared_io: &SharedIo) -> SuiteRequest {
        let settings = &self.settings;
        let on_text = shared_io.on_text.clone().map(|shared| -> OnText {
            Box::new(move |text| shared.lock().unwrap_or_else(PoisonError::into_inner)(text))
        });
        SuiteRequest {
            timeout: wanted.limit.unwrap_or(settings.timeout),
            marker: settings.marker.clone(),
            coverage: wanted.coverage,
            watched: Some(wanted.watched),
            only: wanted.only,
            is_terse: wanted.is_terse,
            changed: wanted.changed,
            reports: settings.config.reports.clone(),
            env: self.variables(),
            on_text,
            ..SuiteRequest::new(
                &settings.workspace,
                &settings.command,
                settings.state_dir.join("suite"),
                &shared_io.file,
            )
        }
    }
}

/// A failure that names no test is the empty id.
fn suspect_failures(run: &SuiteRun, suspect: &Suspect) -> BTreeSet<String> {
    let reports = || run.report.iter();
    let tests = reports().flat_map(|report| report.failures()).map(|case| case.id.0.clone());
    let mut failed: BTreeSet<_> =
        tests.chain(reports().flat_map(|report| &report.load_errors).map(load_error_id)).collect();
    if failed.is_empty() && run.ending != Ending::Exited(0) {
        failed.insert(String::new());
    }
    failed.retain(|id| match suspect {
        // A second try would keep every job waiting for as long again.
        _ if run.ending == Ending::TimedOut => false,
        Suspect::None => false,
        Suspect::Only(tests) => tests.contains(id),
        Suspect::AllBut(known) => !known.contains(id),
    });
    failed
}
