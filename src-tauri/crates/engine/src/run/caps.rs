//! The caps on what a run may cost and how long it may take. Each resume grants them anew.

use std::sync::Arc;
use std::time::Duration;

use super::Run;
use super::desk::Desk;
use crate::{Error, ErrorCode, Result};

impl Run {
    pub(super) fn check_cost(&self) -> Result<()> {
        let state = self.state();
        let cost = state.cost_usd().unwrap_or(0.0) - self.cost_at_start;
        let Some(cap) = state.spec.options.max_cost_usd.filter(|cap| cost >= *cap) else { return Ok(()) };
        Err(cap_reached(self.id(), format!("The agents have cost ${cost:.2}, and the cap is ${cap:.2}.")))
    }
}

pub(super) fn cap_reached(run: &str, message: String) -> Error {
    Error::new(ErrorCode::NeedsPerson, message).next(format!("`umpire resume {run}` grants as much again."))
}

pub(super) async fn watch_the_time(desk: Arc<Desk>) {
    let Some(minutes) = desk.recorder.state().spec.options.max_minutes else { return };
    umpire_process::wait_awake(Duration::try_from_secs_f64(minutes * 60.0).unwrap_or(Duration::MAX)).await;
    desk.end(cap_reached(&desk.recorder.id, format!("The run reached its cap of {minutes} minutes.")).into());
}
