//! Starts runs, and takes earlier ones up again.

use umpire_agents::PromptImage;

use super::Umpire;
use crate::actions::Scene;
use crate::context::Origin;
use crate::error::{Error, Result};
use crate::model::{
    ApprovalChange, ApprovalMode, Control, Landing, RunAction, RunEvent, RunResult, RunSpec, RunState,
    RunStatus, RunSummary, Work, WorktreeEnd,
};
use crate::policy::{self, Step, Surroundings};
use crate::practice;
use crate::run::{Checkup, Run, RunHandle, check_spec};
use crate::text::ensure_text;

/// As Base64, for one message.
const IMAGE_BYTES: usize = 16 << 20;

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
        if matches!(spec.work, Work::Plan(_)) {
            check_spec(&mut spec)?;
            match self.plan(&spec.workspace).await?.last_loop(&spec).await? {
                Some((earlier, true)) => {
                    let run = self.reopen(&earlier.id).await?;
                    let spec = Box::new(RunSpec { workspace: earlier.spec.workspace, ..spec });
                    run.context.record(RunEvent::LoopRestarted { spec }).await?;
                    return Ok(run.launch(Checkup::First));
                }
                Some((earlier, _)) if earlier.status == RunStatus::Interrupted => {
                    self.control(&earlier.id, Control::Stop).await?
                }
                _ => {}
            }
        }
        Ok(Run::start(&self.store, spec).await?.launch(Checkup::First))
    }

    /// Starts a match of scripted players in a sample project.
    pub async fn practice(&self) -> Result<RunHandle> {
        self.start(practice::prepare(&self.store.home).await?).await
    }

    pub(super) async fn reopen(&self, run: &str) -> Result<Run> {
        Run::reopen(&self.store, run, Origin::user(&self.store)).await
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
    pub async fn resume(&self, run: &str, mut approvals: ApprovalChange) -> Result<RunHandle> {
        self.ensure_not_a_player("resume a run").await?;
        let state = self.state_allowing(run, RunAction::Resume).await?;
        let result = state.outcome.as_ref().map(|outcome| outcome.result);
        // It had nobody to ask, and now the user has come to answer.
        if self.waits_for_an_answer(&state) && approvals.mode.is_none() {
            approvals.mode = Some(ApprovalMode::Ask);
        }
        let run = Run::take_up(&self.store, run).await?;
        let race = &state.race;
        if race.is_outdated {
            run.context.record(RunEvent::RankingDropped).await?;
        }
        let has_new_winner =
            race.is_outdated && race.ranking.iter().any(|measure| measure.result.is_success());
        if result == Some(RunResult::NotAccepted) && !has_new_winner {
            run.context.record(RunEvent::TriesGranted).await?;
        }
        run.set_approvals(approvals).await?;
        Ok(run.launch(Checkup::First))
    }

    fn waits_for_an_answer(&self, state: &RunState) -> bool {
        let (options, result) = (&state.spec.options, state.outcome.as_ref().map(|outcome| outcome.result));
        let asks_again = || matches!(policy::next_step(state, &Surroundings::default()), Step::Decide(_));
        (options.task.is_some() || asks_again())
            && options.approvals == ApprovalMode::Unattended
            && result == Some(RunResult::NeedsPerson)
            && self.store.is_attended()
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
        self.state_allowing(run, RunAction::FollowUp).await?;
        let run = Run::take_up(&self.store, run).await?;
        run.context.record(RunEvent::follow_up(text.trim(), images)).await?;
        run.set_approvals(approvals).await?;
        Ok(run.launch(Checkup::First))
    }

    /// Merge and Squash test the merged tree, so they go on as the run, whose handle is returned.
    pub async fn end_worktree(&self, run: &str, end: WorktreeEnd) -> Result<RunHandle> {
        self.ensure_not_a_player("merge or discard a worktree").await?;
        let state = self.state_allowing(run, end.into()).await?;
        if matches!(state.spec.work, Work::Race(_)) {
            // An outdated ranking has no winner of its own to fall back on.
            let first =
                state.race.ranking.first().filter(|_| state.race.is_outdated && state.race.pick.is_none());
            let chosen = first.filter(|_| end.landing().is_some()).map(|first| first.run.clone());
            return self.settle_race(&state.id, chosen, Some(end)).await;
        }
        let Some(landing) = end.landing() else { return Ok(self.reopen(run).await?.give_up_worktree(end)) };
        let run = Run::take_up(&self.store, run).await?;
        run.context.record(RunEvent::LandingRequested { landing, is_automatic: false }).await?;
        Ok(run.launch(Checkup::Skipped))
    }

    /// Chooses an attempt of a race, by its number or its run, and lands it if asked.
    pub async fn pick(&self, run: &str, attempt: &str, landing: Option<Landing>) -> Result<RunHandle> {
        self.ensure_not_a_player("pick an attempt").await?;
        let ((state, around), wanted) = (self.scene(run).await?, attempt.trim().to_lowercase());
        let attempts = &state.race.attempts;
        if attempts.is_empty() {
            return Err(Error::invalid_state(format!("Run {} is no race.", state.id)));
        }
        let by_number = wanted.parse::<usize>().ok().and_then(|number| attempts.get(number.checked_sub(1)?));
        let by_run = || attempts.iter().find(|attempt| wanted.len() > 1 && attempt.run.starts_with(&wanted));
        let picked = by_number.or_else(by_run).ok_or_else(|| {
            Error::not_found(format!("Race {} has no attempt \"{wanted}\".", state.id))
                .next(format!("Give a number from 1 to {}, or an attempt's run.", attempts.len()))
        })?;
        let end = landing.map(WorktreeEnd::from);
        Scene { state: &state, around: &around }
            .allow_attempt(&picked.run, end.map_or(RunAction::Pick, Into::into))?;
        self.settle_race(&state.id, Some(picked.run.clone()), end).await
    }

    async fn settle_race(
        &self,
        race: &str,
        run: Option<String>,
        end: Option<WorktreeEnd>,
    ) -> Result<RunHandle> {
        let race = self.reopen(race).await?;
        race.context.record(RunEvent::AttemptPicked { run, end }).await?;
        Ok(race.launch(Checkup::Skipped))
    }
}
