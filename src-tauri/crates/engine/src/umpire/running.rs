//! Starts runs, and takes earlier ones up again.

use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;
use umpire_agents::PromptImage;

use super::Umpire;
use crate::model::{
    ApprovalChange, Outcome, RunEvent, RunResult, RunSpec, RunStatus, RunSummary, WorktreeEnd,
};
use crate::run::{Origin, Run, ensure_text};
use crate::{Error, ErrorCode, Result};

/// As Base64, for one message.
const IMAGE_BYTES: usize = 16 << 20;

/// A run that this process owns. It goes on when this is dropped.
pub struct RunHandle {
    pub id: String,
    pub stop: CancellationToken,
    task: JoinHandle<Outcome>,
}

impl RunHandle {
    pub async fn outcome(self) -> Outcome {
        self.task.await.unwrap_or_else(|error| {
            Error::new(ErrorCode::General, format!("The run broke off: {error}.")).into()
        })
    }
}

pub(super) fn ensure_images(images: &[PromptImage]) -> Result<()> {
    if images.iter().map(|image| image.base64.len()).sum::<usize>() > IMAGE_BYTES {
        return Err(Error::invalid_input("The images are larger than the limit of 12 MiB."));
    }
    Ok(())
}

impl Umpire {
    /// Bad input is refused here, before anything is recorded.
    pub async fn start(&self, mut spec: RunSpec) -> Result<RunHandle> {
        if spec.options.accept_unasked {
            self.ensure_not_a_player("consent to an agent that does not ask").await?;
        }
        if matches!(spec.work, crate::model::Work::Plan(_)) {
            crate::run::check_spec(&mut spec)?;
            if let Some(earlier) = self.plan(&spec.workspace).await?.loop_to_continue(&spec).await? {
                let run = self.reopen(&earlier.id).await?;
                let spec = Box::new(RunSpec { workspace: earlier.spec.workspace, ..spec });
                run.record(RunEvent::LoopRestarted { spec }).await?;
                return Ok(self.launch_after_checks(run));
            }
        }
        Ok(self.launch_after_checks(Run::create(self, spec, Origin::user(&self.quitting)).await?))
    }

    /// For a loop's child, whose parent has been checked, and for a landing.
    pub(crate) fn launch(&self, run: Run) -> RunHandle {
        RunHandle { id: run.id().into(), stop: run.stop_token(), task: self.owned.spawn(run.drive(false)) }
    }

    fn launch_after_checks(&self, run: Run) -> RunHandle {
        RunHandle { id: run.id().into(), stop: run.stop_token(), task: self.owned.spawn(run.drive(true)) }
    }

    pub(super) async fn reopen(&self, run: &str) -> Result<Run> {
        Run::reopen(self, &self.find_run(run).await?, Origin::user(&self.quitting)).await
    }

    /// The run that `resume` takes when it is given none.
    pub async fn latest_unfinished(&self, project: i64) -> Result<RunSummary> {
        let broken_off = |run: &RunSummary| match &run.outcome {
            Some(outcome) => !outcome.is_success() && outcome.result != RunResult::NotAccepted,
            None => run.status == RunStatus::Interrupted,
        };
        let runs = self.runs(project).await?;
        runs.into_iter().find(|run| run.parent.is_none() && broken_off(run)).ok_or_else(|| {
            Error::not_found("This project has no interrupted run.").next("`umpire runs` lists its runs.")
        })
    }

    /// Goes on from where the run ended. One that used up its tries gets a fresh set.
    pub async fn resume(&self, run: &str, approvals: ApprovalChange) -> Result<RunHandle> {
        self.ensure_not_a_player("resume a run").await?;
        let outcome = self.find_run(run).await?.outcome;
        if outcome.as_ref().is_some_and(Outcome::is_success) {
            return Err(Error::invalid_state("That run has finished.")
                .next("`umpire follow-up` gives it more to do."));
        }
        let run = self.reopen(run).await?;
        if outcome.is_some_and(|outcome| outcome.result == RunResult::NotAccepted) {
            run.record(RunEvent::TriesGranted).await?;
        }
        run.set_approvals(approvals).await?;
        Ok(self.launch_after_checks(run))
    }

    /// Gives a run that has ended more to do, in the same conversations.
    pub async fn follow_up(&self, run: &str, text: &str, approvals: ApprovalChange) -> Result<RunHandle> {
        self.follow_up_with_images(run, text, Vec::new(), approvals).await
    }

    pub async fn follow_up_with_images(
        &self,
        run: &str,
        text: &str,
        images: Vec<PromptImage>,
        approvals: ApprovalChange,
    ) -> Result<RunHandle> {
        self.ensure_not_a_player("follow up a run").await?;
        ensure_text("follow-up", text)?;
        ensure_images(&images)?;
        let run = self.reopen(run).await?;
        run.follow_up(text.trim(), images).await?;
        run.set_approvals(approvals).await?;
        Ok(self.launch_after_checks(run))
    }

    /// Merge and Squash test the merged tree, so they go on as the run, whose handle is returned.
    pub async fn end_worktree(&self, run: &str, end: WorktreeEnd) -> Result<RunHandle> {
        self.ensure_not_a_player("merge or discard a worktree").await?;
        let state = self.state(run).await?;
        if !state.spec.options.worktree {
            return Err(Error::invalid_state(format!("Run {} has no worktree.", state.id)));
        }
        let Some(landing) = end.landing() else {
            let run = self.reopen(run).await?;
            let (id, stop) = (run.id().into(), run.stop_token());
            return Ok(RunHandle { id, stop, task: self.owned.spawn(run.give_up_worktree(end)) });
        };
        if !state.live_turns().any(|turn| turn.commit.is_some()) && state.tasks.is_empty() {
            return Err(Error::invalid_state(
                "That run has committed nothing, so there is nothing to merge.",
            )
            .next("Resume it, or discard its worktree."));
        }
        let run = self.reopen(run).await?;
        run.record(RunEvent::LandingRequested { landing }).await?;
        Ok(self.launch(run))
    }
}
