//! Hands news to the user's `notify` command, without ever holding a run up.

mod news;

use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

pub(crate) use news::news_in;
use tokio::sync::oneshot;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use umpire_process::{Spawn, exit_code};

use crate::model::News;

/// How long a call waits for the one before it, so that quick commands get their news in order.
const PATIENCE: Duration = Duration::from_secs(1);
/// How long an exit waits to learn how the last calls went.
const LAST_WAIT: Duration = Duration::from_secs(3);
const TIME_LIMIT: Duration = Duration::from_secs(60);

/// One process's calls of the command.
#[derive(Clone, Default)]
pub(crate) struct Notifier {
    calls: TaskTracker,
    /// Closes when the latest call has ended.
    latest: Arc<Mutex<Option<oneshot::Receiver<()>>>>,
    leaving: CancellationToken,
}

impl Notifier {
    /// Returns at once. The command runs in `folder`, and `report` gets what went wrong, if anything does.
    pub fn send<Reporting: Future<Output = ()> + Send>(
        &self,
        command: &str,
        folder: PathBuf,
        news: &News,
        report: impl FnOnce(String) -> Reporting + Send + 'static,
    ) {
        let (ended, latest) = oneshot::channel();
        let earlier = self.latest.lock().unwrap_or_else(PoisonError::into_inner).replace(latest);
        let (spawn, leaving) = (Spawn::shell(command).cwd(folder), self.leaving.clone());
        let line = format!("{}\n", serde_json::json!(news));
        self.calls.spawn(async move {
            if let Some(earlier) = earlier {
                let _ = timeout(PATIENCE, earlier).await;
            }
            let trouble = call(&spawn, &line, &leaving).await.err();
            drop(ended);
            if let Some(trouble) = trouble {
                report(format!("Your notify command {trouble}")).await;
            }
        });
    }

    /// Before the process exits: every call has started by the end of this, and a slow one is left running.
    pub async fn finish(&self) {
        self.calls.close();
        if timeout(LAST_WAIT, self.calls.wait()).await.is_err() {
            self.leaving.cancel();
            self.calls.wait().await;
        }
    }
}

/// Its error is the rest of a sentence.
async fn call(spawn: &Spawn, line: &str, leaving: &CancellationToken) -> Result<(), String> {
    let mut errand =
        spawn.start_errand(line.as_bytes()).map_err(|error| format!("did not start: {error}"))?;
    match leaving.run_until_cancelled(timeout(TIME_LIMIT, errand.wait())).await {
        Some(Ok(Ok((status, _)))) if status.success() => Ok(()),
        Some(Ok(Ok((status, errors)))) => {
            Err(format!("failed with exit code {}. {}", exit_code(status), errors.trim()).trim_end().into())
        }
        Some(Ok(Err(error))) => Err(format!("could not be followed: {error}.")),
        Some(Err(_)) => {
            errand.kill().await;
            Err(format!("was ended after {} seconds.", TIME_LIMIT.as_secs()))
        }
        None => Err("is slow, and is left to finish by itself.".into()),
    }
}
