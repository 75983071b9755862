//! One run, in the process that owns it: it asks its policies for the next step, and has that carried out.

mod checkup;
mod children;
mod decisions;
mod ending;
mod interview;
mod measuring;
mod opening;
mod tasks;

use std::fs::File;
use std::sync::Arc;

use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;
use umpire_referee::{Call, Phase};

use children::Children;
pub(crate) use opening::check_spec;
use tasks::TaskLoop;
pub(crate) use tasks::task_of;

use crate::context::RunContext;
use crate::error::{Error, ErrorCode, Result};
use crate::landing::Lander;
use crate::model::{Intervention, Outcome, RunEvent, TaskCheck};
use crate::narrator;
use crate::policy::{self, PlanStep, Step, Surroundings, UMPIRE};
use crate::turn::{Executor, Players, Setbacks};
use crate::workspace::Workspace;

/// The dispatcher of one run. It owns the run's parts, and decides nothing itself.
pub(crate) struct Run {
    pub context: Arc<RunContext>,
    workspace: Workspace,
    players: Players,
    setbacks: Setbacks,
    children: Children,
    /// From when a loop has opened its plan.
    task_loop: Option<TaskLoop>,
    /// The worktree's folder was made again, with only its files.
    is_unfurnished: bool,
    /// It is a task's run, and the user plays it in place of the loop.
    is_taken_up: bool,
    landing_lock: Option<File>,
    /// The run's own, and then that of the user's folder if it works there.
    locks: Vec<File>,
}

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

/// Whether the doctor sees a run before it plays.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Checkup {
    First,
    /// Its parent has been seen, or it only has to land.
    Skipped,
}

impl Run {
    pub fn launch(self, checkup: Checkup) -> RunHandle {
        self.spawn(move |run| run.drive(checkup))
    }

    fn spawn<F: Future<Output = Outcome> + Send + 'static>(self, work: impl FnOnce(Self) -> F) -> RunHandle {
        let context = self.context.clone();
        RunHandle {
            id: context.id().into(),
            stop: context.stop.clone(),
            task: context.store.owned.spawn(work(self)),
        }
    }

    /// Plays the run until it ends, for whatever reason, and leaves no process behind.
    async fn drive(mut self, checkup: Checkup) -> Outcome {
        tracing::info!(run = self.context.id(), "the run goes ahead");
        let _listening = AbortOnDropHandle::new(tokio::spawn(self.context.clone().listen()));
        let _timing = (!policy::outline(&self.context.state().spec).children_keep_the_time)
            .then(|| AbortOnDropHandle::new(tokio::spawn(self.context.clone().watch_the_time())));
        let _awake = umpire_process::KeepAwake::new();
        let played = self.play_to_the_end(checkup).await;
        let outcome = played
            .unwrap_or_else(|error| self.context.take_ending().unwrap_or_else(|| self.broken_off(error)));
        self.finish(outcome).await
    }

    async fn play_to_the_end(&mut self, checkup: Checkup) -> Result<Outcome> {
        self.context.begin_playing().await?;
        if let Some(end) = self.context.state().worktree_end {
            return self.workspace.removal().end_after_removal(end).await;
        }
        self.recover().await?;
        if checkup == Checkup::First {
            checkup::check_up(&self.context).await?;
        }
        loop {
            if self.context.stop.is_cancelled() {
                return Err(Error::interrupted());
            }
            let stepped = self.step().await;
            let state = self.context.state();
            match stepped {
                Ok(Some(outcome))
                    if state.waiting.interventions.is_empty() || state.worktree_end.is_some() =>
                {
                    return Ok(outcome);
                }
                Ok(_) => {}
                // A rewind or an overruling cuts the step short, and the next step carries it out.
                Err(error) if error.code == ErrorCode::Interrupted && self.context.step().is_cancelled() => {}
                Err(error) => return Err(error),
            }
        }
    }

    /// Gives an outcome when the run is over.
    async fn step(&mut self) -> Result<Option<Outcome>> {
        self.context.begin_step();
        let state = self.context.state();
        let (intervention, open_turn) =
            (state.waiting.interventions.first().copied(), state.open_turn().cloned());
        let children = policy::children(&state);
        drop(state);
        if let Some(intervention) = intervention {
            return match self.intervene(intervention).await {
                Err(error) if error.code != ErrorCode::Interrupted => {
                    self.context.notice(error.message).await
                }
                done => done,
            }
            .map(|()| None);
        }
        if let Some(turn) = open_turn {
            return self.executor().advance(&turn).await.map(|()| None);
        }
        if children.is_empty() {
            self.context.pause_if_asked().await?;
        }
        if !self.children.is_any_running() && !self.get_ready().await? {
            return Ok(None);
        }
        let around = Surroundings {
            children: self.children.look_at(children).await?,
            plan: match &mut self.task_loop {
                Some(task_loop) => Some(task_loop.look().await?),
                None => None,
            },
            cap: self.context.check_cost().err(),
            spare_id: opening::new_id(),
        };
        // A child that has stopped with this run is no news to act on.
        if self.context.stop.is_cancelled() {
            return Err(Error::interrupted());
        }
        let step = policy::next_step(&self.context.state(), &around);
        // Work that is done may land with no new commit.
        if !matches!(step, Step::Finish(_) | Step::CheckTask) && self.workspace.committer().is_unchecked() {
            return self.workspace.committer().check().await.map(|()| None);
        }
        self.carry_out(step).await
    }

    /// Whether the working tree is ready for the policy's next step. If not, it has come closer.
    async fn get_ready(&mut self) -> Result<bool> {
        self.workspace.start().prepare().await?;
        let state = self.context.state();
        let lacks_baseline = state.progress.baseline.is_none()
            && (!self.context.outline.is_parent || state.landing().is_some());
        if lacks_baseline && self.workspace.committer().is_unchecked() {
            self.workspace.committer().check().await?;
        }
        if self.context.has_waited() {
            self.workspace.check_branch().await?;
            self.workspace.take_in_edits().await?;
        }
        if lacks_baseline {
            self.workspace.start().take_first_baseline().await?;
        }
        Ok(!lacks_baseline)
    }

    async fn carry_out(&mut self, step: Step) -> Result<Option<Outcome>> {
        match step {
            Step::Play(assignment) => {
                if assignment.player != UMPIRE {
                    if !assignment.kind.is_extra() {
                        self.context.check_cost()?;
                    }
                    // Other runs may land while this player works.
                    self.landing_lock = None;
                }
                self.executor().begin(assignment).await?
            }
            Step::Decide(decision) => {
                return decisions::decide(&self.context, &self.workspace, decision).await;
            }
            Step::Record(event) => self.context.record(event).await?,
            Step::CheckTask => {
                let call = self.workspace.task_checks().judge(Call::without_tests(Phase::Refactor)).await?;
                let check = TaskCheck { holds: call.stands(), text: call.feedback(), summary: call.summary };
                self.context.record(RunEvent::TaskChecked { check }).await?
            }
            Step::Child(step) => self.children.carry_out(step, &self.workspace).await?,
            Step::Plan(PlanStep::Open) => {
                TaskLoop::open(&self.context, &self.workspace, &mut self.task_loop).await?
            }
            Step::Plan(PlanStep::SaveRequirements { text, opened, interview }) => {
                return interview::save_requirements(&self.context, text, opened, interview).await.map(Some);
            }
            Step::Plan(PlanStep::CheckDrafts { texts, seen }) => {
                interview::check_drafts(&self.context, texts, seen).await?
            }
            Step::Plan(step) => {
                let task_loop =
                    self.task_loop.as_mut().ok_or_else(|| Error::invalid_state("The plan is not open."))?;
                task_loop.carry_out(step, &mut self.children, &self.workspace).await?
            }
            Step::Wait => self.children.wait().await?,
            Step::Finish(mut outcome) => {
                let left_out = self.context.state().progress.left_out.clone();
                if !left_out.is_empty() {
                    outcome.add(&narrator::left_out(&left_out));
                }
                let (workspace, players) = (&mut self.workspace, &mut self.players);
                return Lander { run: &self.context, workspace, players, lock: &mut self.landing_lock }
                    .land_if_asked(outcome)
                    .await;
            }
            Step::BreakOff(error) => return Err(error),
        }
        Ok(None)
    }

    /// One that is only stopped stays on record, for whoever goes on with the run.
    async fn intervene(&mut self, intervention: Intervention) -> Result<()> {
        let done = self.workspace.history().carry_out(intervention).await;
        if done.as_ref().is_err_and(|error| error.code != ErrorCode::Interrupted) {
            self.context.record(RunEvent::InterventionDropped).await?;
        }
        done
    }

    /// Reconciles the journal with git and the working tree, where an earlier process began the run.
    async fn recover(&mut self) -> Result<()> {
        if !self.context.is_reopened {
            return Ok(());
        }
        self.stop_leftovers().await;
        self.workspace.check_branch().await?;
        self.workspace.finish_undoing().await?;
        self.context.record(RunEvent::Resumed).await?;
        if std::mem::take(&mut self.is_unfurnished) {
            self.workspace.start().furnish_worktree().await?;
        }
        self.workspace.history().unshelve().await?;
        self.executor().close_interrupted_turn().await?;
        self.executor().replace_lost_facts().await
    }

    async fn stop_leftovers(&self) {
        let mut runs = policy::children(&self.context.state());
        runs.retain(|child| !self.context.store.is_owned(child));
        runs.push(self.context.id().into());
        futures::future::join_all(runs.iter().map(umpire_process::stop_marked)).await;
    }

    fn executor(&mut self) -> Executor<'_> {
        Executor {
            run: &self.context,
            workspace: &mut self.workspace,
            players: &mut self.players,
            setbacks: &mut self.setbacks,
        }
    }
}
