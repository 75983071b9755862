//! The doctor's checks, asked for by the user.

use tokio_util::sync::CancellationToken;

use super::Umpire;
use crate::doctor::{DENIALS, Depth, Visit};
use crate::error::Result;
use crate::model::{ApprovalMode, Diagnosis, Intent, RunSpec};

impl Umpire {
    /// Every check, also those that run the tests.
    pub async fn doctor(&self, intent: Intent, cancel: CancellationToken) -> Result<Vec<Diagnosis>> {
        Visit::new(&self.store, intent, Depth::Full, cancel).await?.examine(|_| true).await
    }

    /// The checks for the run that `spec` would start.
    pub async fn doctor_for(&self, spec: RunSpec, full: bool) -> Result<Vec<Diagnosis>> {
        let depth = if full { Depth::Full } else { Depth::BeforeRun };
        Visit::new(&self.store, Intent::of(spec), depth, self.store.quitting.child_token())
            .await?
            .examine(|_| true)
            .await
    }

    /// What would keep a run from going on until the user has consented.
    pub async fn consent_needed(&self, run: &str) -> Result<Vec<Diagnosis>> {
        let intent = Intent::of(RunSpec::clone(&self.state(run).await?.spec));
        if intent.approvals == ApprovalMode::Ask || intent.accept_unasked {
            return Ok(Vec::new());
        }
        // The run has its own copy of the configuration, and this check reads none.
        let (config, cancel) = (Default::default(), self.store.quitting.child_token());
        let visit = Visit::configured(&self.store, intent, config, Depth::BeforeRun, cancel).await?;
        let found = visit.examine(|check| check == DENIALS).await?;
        Ok(found.into_iter().filter(|found| found.needs_consent).collect())
    }
}
