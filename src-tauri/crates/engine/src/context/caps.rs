//! The caps on what a run may cost and how long it may take. Each resume grants them anew.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use super::RunContext;
use crate::error::{Error, ErrorCode, Result};

/// What the agents have cost since this process took the run. A parent shares its own with its children.
#[derive(Clone, Default)]
pub(crate) struct Spending(Arc<Mutex<f64>>);

impl Spending {
    pub fn add(&self, dollars: f64) {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner) += dollars;
    }

    fn total(&self) -> f64 {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl RunContext {
    pub fn check_cost(&self) -> Result<()> {
        let (state, cost) = (self.state(), self.spending.total());
        let Some(cap) = state.spec.options.max_cost_usd.filter(|cap| cost >= *cap) else { return Ok(()) };
        let resumable = self.parent().unwrap_or(self.id());
        Err(cap_reached(resumable, format!("The agents have cost ${cost:.2}, and the cap is ${cap:.2}.")))
    }

    pub async fn watch_the_time(self: Arc<Self>) {
        let Some(minutes) = self.state().spec.options.max_minutes else { return };
        umpire_process::wait_awake(Duration::try_from_secs_f64(minutes * 60.0).unwrap_or(Duration::MAX))
            .await;
        self.end(cap_reached(self.id(), format!("The run reached its cap of {minutes} minutes.")).into());
    }
}

fn cap_reached(run: &str, message: String) -> Error {
    Error::new(ErrorCode::NeedsPerson, message).next(format!("`umpire resume {run}` grants as much again."))
}
