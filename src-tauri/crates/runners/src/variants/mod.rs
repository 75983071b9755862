//! Tries other texts of a file against the tests, one at a time.

mod result;
mod swap;

use std::{
    collections::HashSet,
    time::{Duration, Instant},
};

pub use result::VariantResult;
use swap::Swap;
use tokio_util::sync::CancellationToken;

use crate::{
    Ending, KeptRunner, SuiteError, SuiteRequest, TestId,
    kept::{Answer, Job, OfVariant},
    suite::{Prepared, unusable},
};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Variant {
    /// Relative to the workspace.
    pub file: String,
    pub text: String,
    /// The first line of the function that differs, if it is one.
    pub function: Option<u32>,
    /// The tests to try it with; empty for all.
    pub only: Vec<TestId>,
}

/// Gives one result for each variant, in their order. The workspace must be a scratch copy: each variant
/// is written over its file, which is put back afterwards.
///
/// The request's `timeout` is for one variant, and its `only` and `coverage` are ignored. A failure of
/// an `excused` test says nothing. What `deadline` or `cancel` cuts off is [`VariantResult::NotTried`].
pub async fn try_variants(
    runner: &mut KeptRunner,
    request: SuiteRequest,
    variants: Vec<Variant>,
    excused: Vec<TestId>,
    deadline: Instant,
    cancel: CancellationToken,
) -> Result<Vec<VariantResult>, SuiteError> {
    let mut trials = Trials { runner, request, excused, deadline, cancel };
    let mut results = vec![VariantResult::NotTried; variants.len()];
    trials.serve(&variants, &mut results).await?;
    for (variant, result) in variants.iter().zip(&mut results) {
        if *result == VariantResult::NotTried && !trials.time_left().is_zero() {
            *result = trials.run_alone(variant).await?;
        }
    }
    Ok(results)
}

struct Trials<'a> {
    runner: &'a mut KeptRunner,
    request: SuiteRequest,
    excused: Vec<TestId>,
    deadline: Instant,
    cancel: CancellationToken,
}

impl Trials<'_> {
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
        self.runner.stop().await?;
        let swap = match Swap::write(&self.request.workspace, variant) {
            Ok(swap) => swap,
            Err(error) => {
                return Ok(VariantResult::Unusable(format!("Cannot write {}: {error}.", variant.file)));
            }
        };
        let mut request =
            SuiteRequest { only: variant.only.clone(), is_terse: true, ..self.request.plain_copy() };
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

    /// Settles what the kept runner can settle beyond doubt, and leaves the rest untried.
    async fn serve(&mut self, variants: &[Variant], results: &mut [VariantResult]) -> Result<(), SuiteError> {
        let mut unloaded_files = HashSet::new();
        for (variant, result) in variants.iter().zip(results) {
            if !KeptRunner::rereads(&variant.file) || unloaded_files.contains(&variant.file) {
                continue;
            }
            let request = SuiteRequest { timeout: self.limit(), ..self.request.plain_copy() };
            if request.timeout.is_zero() || !self.runner.start(request, &self.cancel).await? {
                break;
            }
            let Ok(swap) = Swap::write(&self.request.workspace, variant) else { continue };
            let (file, limit) = (swap.file().to_owned(), self.limit());
            let job = Job {
                changed: std::slice::from_ref(&file),
                only: &variant.only,
                is_terse: true,
                variant: Some(OfVariant {
                    excused: &self.excused,
                    original: swap.original(),
                    function: variant.function,
                }),
            };
            let answer = self.runner.ask(job, limit).await?;
            swap.put_back().map_err(unusable(&self.request.workspace))?;
            let (report, loaded, had_control) = match answer {
                Answer::Ran { report, loaded, had_control } => (report, loaded, had_control),
                Answer::TimedOut => {
                    *result = self.out_of_time(limit);
                    continue;
                }
                Answer::Unclear => continue,
            };
            // A crash with no word may be the server's own.
            let says_why = report.failures().next().is_some() || !report.load_errors.is_empty();
            match VariantResult::of_report(&report, &variant.only, &self.excused) {
                VariantResult::Noticed if says_why => {
                    if !had_control && !self.runner.confirms(&report, self.limit()).await? {
                        break;
                    }
                    *result = VariantResult::Noticed;
                }
                // The tests may use a copy that the command builds.
                VariantResult::Unnoticed if !loaded.contains(&file) => unloaded_files.extend([&variant.file]),
                VariantResult::Unnoticed if self.runner.tells_of_all(&report, &variant.only) => {
                    *result = VariantResult::Unnoticed;
                }
                _ => {}
            }
        }
        Ok(())
    }
}
