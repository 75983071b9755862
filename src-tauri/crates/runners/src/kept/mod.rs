//! A runner that stays up between the experiments of one call, since its start takes longer than most tests.
//!
//! It answers only what it can answer beyond doubt. Anything else is left to a run of the whole command.

mod control;
mod server;

use std::{
    path::PathBuf,
    time::{Duration, Instant},
};

use control::Controls;
use server::Server;
pub(crate) use server::{Answer, Job, OfVariant};
use tokio_util::sync::CancellationToken;

use crate::{
    Ending, NoCoverage, Runner, SuiteError, SuiteRequest, SuiteRun, TestId, TestOutcome, TestReport, known,
};

/// The default one never starts.
#[derive(Default)]
pub struct KeptRunner {
    server: Option<Server>,
    /// The whole suite's tests, sorted. A command may have several runners, and only its first one is kept.
    suite: Vec<TestId>,
    controls: Controls,
    can_start: bool,
}

impl KeptRunner {
    /// For the command that gave this run. Nothing is started yet.
    pub fn for_suite(run: &SuiteRun) -> Self {
        let serves = |runner: &Runner| known::ALL.iter().any(|driver| driver.stays_up(*runner));
        let report = run.report.as_ref().ok().filter(|report| report.runners.iter().any(serves));
        let suite = report.iter().flat_map(|report| &report.tests).map(|test| test.id.clone()).collect();
        let controls = report.map(Controls::for_suite).unwrap_or_default();
        Self { server: None, suite, controls, can_start: report.is_some() }
    }

    /// Whether each run reads this file afresh. A runner reads its settings only once.
    pub fn rereads(file: &str) -> bool {
        let extension = file.rsplit('.').next().unwrap_or_default();
        ["py", "js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts"].contains(&extension)
    }

    /// Gives whether it is up. No file may be changed yet, since the command may build from them first.
    pub async fn start(
        &mut self,
        request: SuiteRequest,
        cancel: &CancellationToken,
    ) -> Result<bool, SuiteError> {
        if self.can_start && self.server.as_ref().is_none_or(Server::has_ended) {
            let request = SuiteRequest { changed: Vec::new(), ..request.plain_copy() };
            self.server = Server::start(request, cancel).await?;
            self.can_start = self.server.is_some();
        }
        Ok(self.can_start)
    }

    /// Runs the request's tests with its `changed` files as they are now, and measures no coverage.
    /// A failure still needs [`Self::confirms`].
    pub async fn run(&mut self, request: SuiteRequest) -> Result<Option<SuiteRun>, SuiteError> {
        let Some(server) = &mut self.server else { return Ok(None) };
        let root = server.workspace.root();
        let changed: Vec<PathBuf> = request.changed.iter().map(|file| root.join(file)).collect();
        let job = Job { changed: &changed, only: &request.only, is_terse: request.is_terse, variant: None };
        let began = Instant::now();
        let (ending, report, mut loaded) = match server.ask(job, request.timeout).await? {
            Answer::Ran { report, loaded, .. } => {
                // Where no test loads a changed file, they may use a copy that the command builds.
                if !changed.iter().all(|file| loaded.contains(file)) {
                    return Ok(None);
                }
                let has_failed = report.failures().next().is_some() || !report.load_errors.is_empty();
                (Ending::Exited(has_failed.into()), report, loaded)
            }
            Answer::TimedOut => (Ending::TimedOut, TestReport::default(), Default::default()),
            Answer::Unclear => return Ok(None),
        };
        loaded.retain(|file| file.is_file() && server.workspace.relative(file).is_none());
        let is_whole =
            ending == Ending::TimedOut || report.complete && self.tells_of_all(&report, &request.only);
        Ok(is_whole.then(|| SuiteRun {
            ending,
            could_not_start: false,
            excerpt: String::new(),
            duration: began.elapsed(),
            report: Ok(report),
            coverage: Err(NoCoverage {
                reason: "Coverage was not asked for.".to_owned(),
                how_to_enable: None,
            }),
            partial: !request.only.is_empty(),
            loaded_outside: loaded.into_iter().collect(),
        }))
    }

    /// Whether the failures of its last run are to be believed. Every changed file must be put back by now.
    /// If they are not, it gives up.
    pub async fn confirms(&mut self, report: &TestReport, limit: Duration) -> Result<bool, SuiteError> {
        let only = self.controls.wanted_by(report, &self.suite);
        if only.is_empty() {
            return Ok(true);
        }
        let job = Job { changed: &[], only: &only, is_terse: true, variant: None };
        let passes = |control: &TestReport| {
            only.iter().all(|id| control.test(id).is_some_and(|test| test.outcome() == TestOutcome::Passed))
        };
        match self.ask(job, limit).await? {
            Answer::Ran { report, .. } if passes(&report) => self.controls.note_passed(only),
            _ => self.give_up().await?,
        }
        Ok(self.can_start)
    }

    /// Stops it for good.
    pub async fn give_up(&mut self) -> Result<(), SuiteError> {
        self.can_start = false;
        self.stop().await
    }

    pub(crate) async fn ask(&mut self, job: Job<'_>, limit: Duration) -> Result<Answer, SuiteError> {
        match &mut self.server {
            Some(server) => server.ask(job, limit).await,
            None => Ok(Answer::Unclear),
        }
    }

    /// Whether each wanted test has a result, or lies in a file that did not load.
    pub(crate) fn tells_of_all(&self, report: &TestReport, only: &[TestId]) -> bool {
        let is_unloaded = |id: &TestId| {
            let mut scopes = report.load_errors.iter().filter_map(|error| error.scope.as_ref());
            scopes.any(|scope| id.0.strip_prefix(scope).is_some_and(|rest| rest.starts_with("::")))
        };
        let wanted = if only.is_empty() { &self.suite } else { only };
        wanted.iter().all(|id| report.test(id).is_some() || is_unloaded(id))
    }

    /// Comes before any other run of the command, since a kept worker may hold a port or a lock.
    pub async fn stop(&mut self) -> Result<(), SuiteError> {
        match self.server.take() {
            Some(mut server) => server.stop().await,
            None => Ok(()),
        }
    }
}
