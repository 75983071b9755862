//! Starts runs, and takes earlier ones up again.

use umpire_agents::PromptImage;

use super::Umpire;
use crate::context::Origin;
use crate::error::{Error, Result};
use crate::model::{
    ApprovalChange, ApprovalMode, Control, Landing, RunEvent, RunResult, RunSpec, RunState, RunStatus,
    RunSummary, Work, WorktreeEnd,
};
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
        let state = self.state(run).await?;
        let result = state.outcome.as_ref().map(|outcome| outcome.result);
        if result.is_some_and(RunResult::is_success) && state.waiting.interventions.is_empty() {
            let next = if state.race.is_empty() {
                "`umpire follow-up` gives it more to do."
            } else {
                "`umpire pick` lands an attempt."
            };
            return Err(Error::invalid_state("That run has finished.").next(next));
        }
        // It was the loop that had nobody to ask, and now the user has come to answer.
        if self.is_parked_task(&state) && approvals.mode.is_none() {
            approvals.mode = Some(ApprovalMode::Ask);
        }
        let run = Run::take_up(&self.store, run).await?;
        if result == Some(RunResult::NotAccepted) {
            run.context.record(RunEvent::TriesGranted).await?;
        }
        run.set_approvals(approvals).await?;
        Ok(run.launch(Checkup::First))
    }

    fn is_parked_task(&self, state: &RunState) -> bool {
        let (options, result) = (&state.spec.options, state.outcome.as_ref().map(|outcome| outcome.result));
        options.task.is_some()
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
        if matches!(self.state(run).await?.spec.work, Work::Race(_)) {
            return Err(Error::invalid_state("A race has no conversation of its own.")
                .next("Follow up the run of one attempt."));
        }
        let run = Run::take_up(&self.store, run).await?;
        run.context.record(RunEvent::follow_up(text.trim(), images)).await?;
        run.set_approvals(approvals).await?;
        Ok(run.launch(Checkup::First))
    }

    /// Merge and Squash test the merged tree, so they go on as the run, whose handle is returned.
    pub async fn end_worktree(&self, run: &str, end: WorktreeEnd) -> Result<RunHandle> {
        self.ensure_not_a_player("merge or discard a worktree").await?;
        let state = self.state(run).await?;
        if !state.race.is_empty() {
            return self.settle_race(&state, None, Some(end)).await;
        }
        if !state.spec.options.worktree {
            return Err(Error::invalid_state(format!("Run {} has no worktree.", state.id)));
        }
        let Some(landing) = end.landing() else { return Ok(self.reopen(run).await?.give_up_worktree(end)) };
        if !state.live_turns().any(|turn| turn.commit.is_some()) && state.plan.tasks.is_empty() {
            return Err(Error::invalid_state(
                "That run has committed nothing, so there is nothing to merge.",
            )
            .next("Resume it, or discard its worktree."));
        }
        let run = Run::take_up(&self.store, run).await?;
        run.context.record(RunEvent::LandingRequested { landing, is_automatic: false }).await?;
        Ok(run.launch(Checkup::Skipped))
    }

    /// Chooses an attempt of a race, by its number or its run, and lands it if asked.
    pub async fn pick(&self, run: &str, attempt: &str, landing: Option<Landing>) -> Result<RunHandle> {
        self.ensure_not_a_player("pick an attempt").await?;
        let (state, wanted) = (self.state(run).await?, attempt.trim().to_lowercase());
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
        self.settle_race(&state, Some(picked.run.clone()), landing.map(Into::into)).await
    }

    async fn settle_race(
        &self,
        state: &RunState,
        run: Option<String>,
        end: Option<WorktreeEnd>,
    ) -> Result<RunHandle> {
        let race = &state.race;
        if end.is_none_or(|end| end.landing().is_some()) {
            let chosen = run.as_ref().or(race.pick.as_ref()).or(race.ranking.first().map(|first| &first.run));
            let Some(chosen) = chosen.filter(|_| !race.ranking.is_empty()) else {
                return Err(Error::invalid_state("The race is not over.")
                    .next(format!("Wait for it, or `umpire resume {}`.", state.id)));
            };
            for attempt in &race.attempts {
                let (own, name) = (self.state(&attempt.run).await?, &attempt.name);
                if own.landed.is_some() {
                    return Err(Error::invalid_state(format!("{name} has landed already.")));
                }
                if attempt.run == *chosen && own.worktree_end.is_some() {
                    return Err(Error::invalid_state(format!("The worktree of {name} is gone.")));
                }
                if attempt.run == *chosen && !own.progress.has_passed {
                    return Err(Error::invalid_state(format!("The work of {name} was not accepted.")).next(
                        format!(
                            "Resume run {0} or overrule it first. `umpire show {0}` lists its turns.",
                            own.id
                        ),
                    ));
                }
            }
        }
        let race = self.reopen(&state.id).await?;
        race.context.record(RunEvent::AttemptPicked { run, end }).await?;
        Ok(race.launch(Checkup::Skipped))
    }
}
