//! Tries other texts of a file against the tests, one at a time.

mod result;
mod swap;

use std::time::Instant;

pub use result::VariantResult;
use swap::Swap;
use tokio_util::sync::CancellationToken;

use crate::{Ending, SuiteError, SuiteRequest, TestId, run, suite::unusable, workspace::Workspace};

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
    let mut results = Vec::new();
    for variant in &variants {
        let left = deadline.saturating_duration_since(Instant::now());
        if left.is_zero() || cancel.is_cancelled() {
            break;
        }
        let workspace = Workspace::open(&request.workspace).map_err(unusable(&request.workspace))?;
        let swap = match Swap::write(&workspace, variant) {
            Ok(swap) => swap,
            Err(error) => {
                results.push(VariantResult::Unusable(format!("Cannot write {}: {error}.", variant.file)));
                continue;
            }
        };
        let mut one = SuiteRequest { only: variant.only.clone(), ..request.plain_copy() };
        one.timeout = request.timeout.min(left);
        one.changed.push(variant.file.clone());
        let seen = run(one, cancel.clone()).await?;
        swap.put_back().map_err(unusable(&request.workspace))?;
        results.push(match VariantResult::of(&seen, &variant.only, &excused) {
            VariantResult::Hung if seen.ending == Ending::TimedOut && left < request.timeout => {
                VariantResult::NotTried
            }
            result => result,
        });
    }
    results.resize(variants.len(), VariantResult::NotTried);
    Ok(results)
}
