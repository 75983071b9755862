//! Runs the test command.

use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use tokio_util::sync::CancellationToken;
use umpire_runners::{Ending, OnText, SuiteRequest, SuiteRun, TestId};

use crate::error::Result;
use crate::{Io, Referee, RefereeError};

/// An [`Io`] that serves several runs.
#[derive(Clone)]
pub struct Outlet {
    file: std::path::PathBuf,
    on_text: Option<Arc<Mutex<OnText>>>,
    pub cancel: CancellationToken,
}

impl From<Io> for Outlet {
    fn from(io: Io) -> Outlet {
        Outlet {
            file: io.output_file,
            on_text: io.on_text.map(|on_text| Arc::new(Mutex::new(on_text))),
            cancel: io.cancel,
        }
    }
}

impl Outlet {
    /// For a run whose output should not replace that of the deciding one.
    pub fn aside(&self) -> Outlet {
        Outlet { file: self.file.with_extension("again.log"), on_text: None, cancel: self.cancel.clone() }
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
    /// Files that a build cache must not take for unchanged.
    pub changed: Vec<String>,
}

impl Referee {
    pub(crate) async fn run_suite(&self, wanted: Wanted, outlet: &Outlet) -> Result<SuiteRun> {
        let Some(checkout) = &self.checkout else { return self.run_once(wanted, vec![], outlet).await };
        // Only coverage shows where JavaScript was loaded from.
        let wanted = Wanted { coverage: true, ..wanted };
        let mut run = self.run_once(wanted.clone(), checkout.environment(), outlet).await?;
        if checkout.redirect_imports(&run.loaded_outside) {
            run = self.run_once(wanted, checkout.environment(), outlet).await?;
        }
        checkout.require_own_code(&run.loaded_outside)?;
        Ok(run)
    }

    async fn run_once(
        &self,
        wanted: Wanted,
        env: Vec<(String, String)>,
        outlet: &Outlet,
    ) -> Result<SuiteRun> {
        let settings = &self.settings;
        let on_text = outlet.on_text.clone().map(|shared| -> OnText {
            Box::new(move |text| shared.lock().unwrap_or_else(PoisonError::into_inner)(text))
        });
        let request = SuiteRequest {
            timeout: settings.timeout,
            marker: settings.marker.clone(),
            coverage: wanted.coverage,
            only: wanted.only,
            changed: wanted.changed,
            reports: settings.config.reports.clone(),
            env: [self.env.clone(), env].concat(),
            on_text,
            ..SuiteRequest::new(
                &settings.workspace,
                &settings.command,
                settings.state_dir.join("suite"),
                &outlet.file,
            )
        };
        let run = umpire_runners::run(request, outlet.cancel.clone()).await?;
        if run.ending == Ending::Cancelled { Err(RefereeError::Cancelled) } else { Ok(run) }
    }
}
