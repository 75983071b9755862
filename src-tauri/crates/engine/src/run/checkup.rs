//! The doctor's visit before a run starts or goes on.

use crate::context::RunContext;
use crate::doctor::{DENIALS, Depth, Visit};
use crate::error::{Error, ErrorCode, Result};
use crate::model::{ApprovalMode, Health, Intent, RunSpec};

/// Ends a run that is doomed, and says what else the user should know.
pub(super) async fn check_up(run: &RunContext) -> Result<()> {
    let state = run.state();
    let mode = state.spec.options.approvals;
    let mut intent = Intent::of(RunSpec::clone(&state.spec));
    // A person who is there can mend what goes wrong, but would not see that a deny rule is idle.
    let wanted = |check: &str| match check {
        DENIALS => true,
        // A repair without a command is meant to be unverified, and a match sets one up.
        "tests" if !run.outline.is_parent => false,
        _ => mode != ApprovalMode::Ask,
    };
    if mode == ApprovalMode::Ask && !run.is_watched() {
        intent.approvals = ApprovalMode::Unattended;
    }
    let (store, config) = (&run.store, run.config.clone());
    let visit = Visit::configured(store, intent, config, Depth::BeforeRun, run.stop.clone()).await?;
    let (problems, rest): (Vec<_>, Vec<_>) =
        visit.examine(wanted).await?.into_iter().partition(|found| found.health == Health::Problem);
    for found in rest.into_iter().filter(|found| found.health == Health::Warning) {
        run.notice(format!("{} {}", found.message, found.remedy.unwrap_or_default())).await?;
    }
    let Some(first) = problems.first() else { return Ok(()) };
    let messages: Vec<_> = problems.iter().map(|found| found.message.as_str()).collect();
    let mut remedies: Vec<_> = problems.iter().filter_map(|found| found.remedy.clone()).collect();
    remedies.push(format!("Then go on with `umpire resume {}`.", run.id()));
    Err(Error::new(first.code.unwrap_or(ErrorCode::General), messages.join("\n")).next(remedies.join("\n")))
}
