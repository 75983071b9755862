//! The runs that a run starts. Any policy may ask for them.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;
use std::time::Duration;

use futures::future::BoxFuture;
use tokio::task::{JoinError, JoinSet};
use tokio_util::sync::CancellationToken;
use umpire_referee::TreeFacts;

use super::{Checkup, Run, RunHandle, measuring};
use crate::context::{Expected, Origin, RunContext};
use crate::error::{Error, ErrorCode, Result};
use crate::model::{Control, Outcome, RunEvent, RunSpec, RunStatus, now};
use crate::policy::{self, Child, ChildStep};
use crate::sites::{ONE_AT_A_TIME, SIDE_BY_SIDE};
use crate::workspace::Workspace;

/// How soon a policy sees what else has changed while its children work.
const LOOK_AGAIN: Duration = Duration::from_millis(500);

/// A run's id, how it ended, and whether it was stopped.
type Ended = (String, Outcome, bool);

/// The child runs of one run, as far as this process has met them.
pub(super) struct Children {
    parent: Arc<RunContext>,
    /// Stops them all.
    halt: CancellationToken,
    running: JoinSet<Ended>,
    known: HashMap<String, Child>,
    /// What the tests say of the folder that their worktrees are made from.
    pub users_results: Option<TreeFacts>,
    /// The user has been told so.
    is_one_at_a_time: bool,
}

impl Children {
    pub fn new(parent: Arc<RunContext>) -> Self {
        let halt = parent.stop.child_token();
        Self {
            parent,
            halt,
            running: JoinSet::new(),
            known: HashMap::new(),
            users_results: None,
            is_one_at_a_time: false,
        }
    }

    pub fn is_any_running(&self) -> bool {
        !self.running.is_empty()
    }

    /// Without those that do not exist yet. All others are forgotten.
    pub async fn look_at(&mut self, runs: Vec<String>) -> Result<HashMap<String, Child>> {
        while let Some(ended) = self.running.try_join_next() {
            self.take_in(ended).await?;
        }
        self.known.retain(|run, _| runs.contains(run));
        let mut seen = self.known.clone();
        for run in runs.into_iter().filter(|run| !self.known.contains_key(run)).collect::<Vec<_>>() {
            match self.parent.store.state(&run).await {
                Err(error) if error.code == ErrorCode::NotFound => {}
                // The user plays it in another process.
                Ok(state) if state.is_live() => drop(seen.insert(run, Child::Running)),
                state => {
                    let found = Child::Found(Arc::new(state?));
                    self.known.insert(run.clone(), found.clone());
                    seen.insert(run, found);
                }
            }
        }
        Ok(seen)
    }

    async fn take_in(&mut self, ended: Result<Ended, JoinError>) -> Result<()> {
        let (run, outcome, was_stopped) =
            ended.map_err(|error| Error::new(ErrorCode::General, error.to_string()))?;
        let state = Arc::new(self.parent.store.state(&run).await?);
        self.known.insert(run, Child::Ended { state, outcome, was_stopped });
        let queue = self.parent.store.suite_queue(self.parent.project());
        if self.parent.state().spec.jobs() > 1 && !self.is_one_at_a_time && queue.is_one_at_a_time() {
            self.is_one_at_a_time = true;
            self.parent.notice(format!("{ONE_AT_A_TIME} {SIDE_BY_SIDE}")).await?;
        }
        Ok(())
    }

    pub async fn wait(&mut self) -> Result<()> {
        if !self.is_any_running() {
            self.parent.pause_if_asked().await?;
            return self.parent.interruptible(tokio::time::sleep(LOOK_AGAIN)).await;
        }
        if let Ok(Some(ended)) = tokio::time::timeout(LOOK_AGAIN, self.running.join_next()).await {
            self.take_in(ended).await?;
        }
        self.keep_the_time().await
    }

    /// The parent is at work unless all its children wait for the user, or for the end of a usage limit.
    async fn keep_the_time(&self) -> Result<()> {
        let mut is_idle = self.is_any_running();
        for (run, _) in self.known.iter().filter(|(_, child)| matches!(child, Child::Running)) {
            let status = self.parent.store.find_run(run).await?.status;
            is_idle &= matches!(status, RunStatus::NeedsYou | RunStatus::Paused);
        }
        match is_idle {
            _ if is_idle == self.parent.state().is_idle => Ok(()),
            true => self.parent.record(RunEvent::WorkStopped { at: now() }).await,
            false => self.parent.record(RunEvent::WorkWentOn).await,
        }
    }

    pub async fn carry_out(&mut self, step: ChildStep, workspace: &Workspace) -> Result<()> {
        match step {
            ChildStep::Start { id, spec } => {
                let child = self.create(id, *spec, BTreeSet::new(), workspace).await?;
                self.launch(child);
            }
            ChildStep::Resume { run, events } => {
                let child = self.reopen(&run).await?;
                child.set_approvals((&self.parent.state().spec.options).into()).await?;
                for event in events {
                    child.context.record(event).await?;
                }
                self.launch(child);
            }
            ChildStep::EndWorktree { run, end } => {
                let outcome = self.reopen(&run).await?.give_up_worktree(end).outcome().await;
                self.known.remove(&run);
                if self.parent.store.state(&run).await?.worktree_end.is_none() {
                    return Err(Error::invalid_state(outcome.message));
                }
            }
            ChildStep::Tell { runs, message } => {
                let key =
                    Some(format!("{}-{}", self.parent.id(), message.key.as_deref().unwrap_or_default()));
                let control =
                    Control::Message { text: message.text.clone(), images: message.images.clone(), key };
                let told = futures::future::join_all(
                    runs.iter().map(|run| self.parent.store.send_control(run, &control)),
                )
                .await;
                match told.iter().any(Result::is_ok) {
                    true => self.parent.record(RunEvent::MessagesDelivered { count: 1 }).await?,
                    false => self.wait().await?,
                }
            }
            ChildStep::Measure { runs } => {
                let measures = measuring::measure(&self.parent, workspace, &runs).await?;
                self.parent.record(RunEvent::AttemptsMeasured { measures }).await?;
            }
        }
        Ok(())
    }

    /// `passed` is what the child may not take for a known failure.
    pub async fn create(
        &mut self,
        id: String,
        spec: RunSpec,
        passed: BTreeSet<String>,
        workspace: &Workspace,
    ) -> Result<Run> {
        let is_own_suite =
            spec.test_command.is_some() && spec.test_command == self.parent.state().spec.test_command;
        let is_compared = is_own_suite && spec.options.worktree;
        // While a child runs, it may land in mid-test.
        if is_compared && self.users_results.is_none() && !self.is_any_running() {
            self.users_results = workspace.test_folder(&spec.workspace).await?.ok().map(|users| users.facts);
        }
        let child = Run::create(&self.parent.store, id, spec, self.origin()).await?;
        child
            .context
            .files
            .expect(&Expected { passed, users: self.users_results.clone().filter(|_| is_compared) })?;
        Ok(child)
    }

    pub async fn reopen(&self, run: &str) -> Result<Run> {
        Run::reopen(&self.parent.store, run, self.origin()).await
    }

    pub fn launch(&mut self, child: Run) {
        let handle: RunHandle = child.launch(Checkup::Skipped);
        self.known.insert(handle.id.clone(), Child::Running);
        self.running.spawn(async move {
            let (run, stop) = (handle.id.clone(), handle.stop.clone());
            let outcome = handle.outcome().await;
            (run, outcome, stop.is_cancelled())
        });
    }

    fn origin(&self) -> Origin {
        Origin::child_of(&self.parent, &self.halt)
    }

    /// Stops those that are running, and waits until they have ended.
    pub async fn halt(&mut self) {
        self.halt.cancel();
        while self.running.join_next().await.is_some() {}
    }

    /// Those whose process died with the parent's.
    pub fn abandon_interrupted(&self) -> BoxFuture<'_, Result<()>> {
        Box::pin(async {
            for run in policy::children(&self.parent.state()) {
                if self
                    .parent
                    .store
                    .find_run(&run)
                    .await
                    .is_ok_and(|run| run.status == RunStatus::Interrupted)
                {
                    self.reopen(&run).await?.abandon().await?;
                }
            }
            Ok(())
        })
    }
}
