//! Tries other texts of a file against the tests, one at a time.

mod result;
mod server;
mod swap;

use std::{
    collections::HashSet,
    time::{Duration, Instant},
};

pub use result::VariantResult;
use server::{Answer, Server};
use swap::Swap;
use tokio_util::sync::CancellationToken;

use crate::{
    Ending, SuiteError, SuiteRequest, TestId,
    suite::{Prepared, unusable},
};

/// Kept free before the deadline, to let the command end after its last served variant.
const TIME_TO_CLOSE: Duration = Duration::from_millis(300);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Variant {
    /// Relative to the workspace.
    pub file: String,
    pub text: String,
    /// The tests to try it with; empty for all.
    pub only: Vec<TestId>,
}

/// Gives one result for each variant, in their order. The workspace must be a scratch copy: each variant
/// is written over its file, which is put back afterwards.
///
/// The request's `timeout` is for one variant, and its `only` and `coverage` are ignored. A failure of
/// an `excused` test says nothing. What `deadline` or `cancel` cuts off is [`VariantResult::NotTried`].
pub async fn try_variants(
    request: SuiteRequest,
    variants: Vec<Variant>,
    excused: Vec<TestId>,
    deadline: Instant,
    cancel: CancellationToken,
) -> Result<Vec<VariantResult>, SuiteError> {
    let mut trials = Trials { request, excused, deadline, cancel };
    let mut results = vec![VariantResult::NotTried; variants.len()];
    trials.serve(&variants, &mut results).await?;
    for (variant, result) in variants.iter().zip(&mut results) {
        if *result == VariantResult::NotTried && !trials.time_left().is_zero() {
            *result = trials.run_alone(variant).await?;
        }
    }
    Ok(results)
}

struct Trials {
    request: SuiteRequest,
    excused: Vec<TestId>,
    deadline: Instant,
    cancel: CancellationToken,
}

impl Trials {
    fn time_left(&self) -> Duration {
        match self.cancel.is_cancelled() {
            true => Duration::ZERO,
            false => self.deadline.saturating_duration_since(Instant::now()),
        }
    }

    fn limit(&self) -> Duration {
        self.request.timeout.min(self.time_left())
    }

    fn out_of_time(&self, limit: Duration) -> VariantResult {
        if limit < self.request.timeout { VariantResult::NotTried } else { VariantResult::Hung }
    }

    /// One run of the command.
    async fn run_alone(&mut self, variant: &Variant) -> Result<VariantResult, SuiteError> {
        let swap = match Swap::write(&self.request.workspace, variant) {
            Ok(swap) => swap,
            Err(error) => {
                return Ok(VariantResult::Unusable(format!("Cannot write {}: {error}.", variant.file)));
            }
        };
        let mut request = SuiteRequest { only: variant.only.clone(), ..self.request.plain_copy() };
        request.changed.push(variant.file.clone());
        let prepared = Prepared::new(request).await?;
        crate::selection::stop_early(prepared.folder(), &self.excused)
            .map_err(unusable(prepared.folder()))?;
        let limit = self.limit();
        let run = prepared.run(limit, self.cancel.clone()).await?;
        swap.put_back().map_err(unusable(&self.request.workspace))?;
        Ok(match run.ending {
            Ending::TimedOut => self.out_of_time(limit),
            Ending::Cancelled => VariantResult::NotTried,
            Ending::Exited(code) => VariantResult::of(&run, code, &variant.only, &self.excused),
        })
    }

    /// Settles what a runner that stays up can settle beyond doubt, and leaves the rest untried.
    async fn serve(&mut self, variants: &[Variant], results: &mut [VariantResult]) -> Result<(), SuiteError> {
        let served: Vec<_> =
            variants.iter().enumerate().filter(|(_, variant)| server::may_serve(&variant.file)).collect();
        if served.len() < 2 || !self.request.reports.junit.is_empty() {
            return Ok(());
        }
        let mut wanted: Vec<_> = served.iter().flat_map(|(_, variant)| variant.only.clone()).collect();
        if served.iter().any(|(_, variant)| variant.only.is_empty()) {
            wanted.clear();
        }

        let mut running: Option<Server> = None;
        // These passed, but the command may go on to another runner that has tests for them.
        let mut passed_so_far = Vec::new();
        let mut unloaded_files = HashSet::new();
        let mut slowest = Duration::ZERO;
        for (index, variant) in served {
            let needed = if passed_so_far.is_empty() { Duration::ZERO } else { slowest + TIME_TO_CLOSE };
            if self.time_left() <= needed {
                break;
            }
            if unloaded_files.contains(&variant.file) {
                continue;
            }
            if running.is_none() {
                let request = SuiteRequest { only: wanted.clone(), ..self.request.plain_copy() };
                running = Server::start(request, &self.excused, self.limit(), &self.cancel).await?;
            }
            let Some(server) = &mut running else { break };
            let Ok(swap) = Swap::write(&self.request.workspace, variant) else { continue };
            let (began, limit) = (Instant::now(), self.limit());
            let answer = server.ask(&swap, &variant.only, &self.excused, limit).await?;
            swap.put_back().map_err(unusable(&self.request.workspace))?;
            if server.has_ended() {
                running = None;
            } else {
                slowest = slowest.max(began.elapsed());
            }
            match answer {
                Answer::Noticed => results[index] = VariantResult::Noticed,
                Answer::AllPassed => results[index] = VariantResult::Unnoticed,
                Answer::PassedHere => passed_so_far.push(index),
                Answer::TimedOut => results[index] = self.out_of_time(limit),
                Answer::NotLoaded => unloaded_files.extend([&variant.file]),
                Answer::Unclear => {}
            }
        }
        let Some(mut server) = running else { return Ok(()) };
        if !passed_so_far.is_empty() && server.was_the_only_runner(self.limit()).await? {
            passed_so_far.into_iter().for_each(|index| results[index] = VariantResult::Unnoticed);
        }
        server.stop().await
    }
}
