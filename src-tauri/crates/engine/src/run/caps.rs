//! The caps on what a run may cost and how long it may take. Each resume grants them anew.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use super::Run;
use super::desk::Desk;
use crate::{Error, ErrorCode, Result};

/// What the agents have cost since this process took the run. A loop shares its own with its tasks.
#[derive(Clone, Default)]
pub(super) struct Spending(Arc<Mutex<f64>>);

impl Spending {
    pub fn add(&self, dollars: f64) {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner) += dollars;
    }

    fn total(&self) -> f64 {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Run {
    pub(super) fn check_cost(&self) -> Result<()> {
        let (state, cost) = (self.state(), self.spending.total());
        let Some(cap) = state.spec.options.max_cost_usd.filter(|cap| cost >= *cap) else { return Ok(()) };
        let resumable = self.desk.recorder.parent.as_deref().unwrap_or(self.id());
        Err(cap_reached(resumable, format!("The agents have cost ${cost:.2}, and the cap is ${cap:.2}.")))
    }
}

fn cap_reached(run: &str, message: String) -> Error {
    Error::new(ErrorCode::NeedsPerson, message).next(format!("`umpire resume {run}` grants as much again."))
}

pub(super) async fn watch_the_time(desk: Arc<Desk>) {
    let Some(minutes) = desk.recorder.state().spec.options.max_minutes else { return };
    umpire_process::wait_awake(Duration::try_from_secs_f64(minutes * 60.0).unwrap_or(Duration::MAX)).await;
    desk.end(cap_reached(&desk.recorder.id, format!("The run reached its cap of {minutes} minutes.")).into());
}
