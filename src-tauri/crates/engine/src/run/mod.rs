//! One run, in the process that owns it.
//!
//! Every step reads the journal's state, does one thing and records it. So a run that is resumed
//! goes on from its last record, and no turn is paid for twice.

mod approvals;
mod aside;
mod baseline;
mod caps;
mod collaboration_log;
mod commit_message;
mod decisions;
mod desk;
mod files;
mod history;
mod judging;
mod landing;
mod mishaps;
mod opening;
mod plan;
mod players;
mod playing;
mod recorder;
mod recovery;
mod roles;
mod settling;
mod streaming;
mod worktree;

use std::collections::HashMap;
use std::fs::File;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;
use umpire_agents::{Conversation, PromptImage};
use umpire_git::Repo;
use umpire_referee::{ProjectConfig, Referee};

use caps::watch_the_time;
pub(crate) use collaboration_log::log_path;
use desk::Desk;
pub(crate) use files::RunFiles;
pub(crate) use history::check_way_back;
pub(crate) use opening::{Origin, check_spec, ensure_text};

use crate::model::{
    ApprovalMode, Assignment, Control, DEFAULT_TEST_TIMEOUT_SECONDS, Outcome, RunEvent, RunResult, RunState,
    Stage, Turn, TurnKind,
};
use crate::policy::{self, Step};
use crate::prompts::Prompts;
use crate::umpire::no_turn;
use crate::{Error, ErrorCode, Result};

pub(crate) struct Run {
    desk: Arc<Desk>,
    files: RunFiles,
    config: ProjectConfig,
    prompts: Prompts,
    /// Of the workspace until the run's worktree exists.
    referee: Referee,
    conversations: tokio::sync::Mutex<HashMap<String, Box<dyn Conversation>>>,
    /// Agent failures since the last turn that was played to its end.
    mishaps: u32,
    /// How often commit hooks have rewritten the open turn.
    rewrites: u32,
    is_reopened: bool,
    /// The last owner died, so what lies in the tree may be half of a step of its own.
    after_crash: bool,
    /// The user has had time to edit since the tree was last looked at.
    has_waited: AtomicBool,
    spending: caps::Spending,
    /// Whether a parent run holds the workspace's lock.
    is_child: bool,
    landing_lock: Option<File>,
    locks: Vec<File>,
}

impl Run {
    pub fn id(&self) -> &str {
        &self.desk.recorder.id
    }

    pub fn stop_token(&self) -> CancellationToken {
        self.desk.stop.clone()
    }

    pub fn state(&self) -> Arc<RunState> {
        self.desk.recorder.state()
    }

    pub async fn record(&self, event: RunEvent) -> Result<()> {
        self.desk.recorder.record(event).await
    }

    async fn notice(&self, text: impl Into<String>) -> Result<()> {
        self.desk.recorder.notice(text).await
    }

    fn turn(&self, number: u32) -> Result<Turn> {
        let state = self.state();
        state.turn(number).cloned().ok_or_else(|| no_turn(&state, number))
    }

    fn repo(&self) -> &Repo {
        self.referee.repo()
    }

    fn test_timeout(&self) -> Duration {
        test_timeout(&self.state())
    }

    pub async fn set_approvals(&self, mode: Option<ApprovalMode>) -> Result<()> {
        match mode {
            Some(mode) => self.record(RunEvent::ApprovalModeSet { mode }).await,
            None => Ok(()),
        }
    }

    pub async fn follow_up(&self, text: &str, images: Vec<PromptImage>) -> Result<()> {
        let unread = self.state().messages.iter().map(|message| format!("{message}\n\n")).collect::<String>();
        self.record(RunEvent::FollowUp { text: unread + text, images }).await
    }

    /// Plays the run until it ends, for whatever reason, and leaves no process behind.
    pub async fn drive(mut self) -> Outcome {
        tracing::info!(run = self.id(), "the run goes ahead");
        let _listening = AbortOnDropHandle::new(tokio::spawn(self.desk.clone().listen()));
        let _timing = AbortOnDropHandle::new(tokio::spawn(watch_the_time(self.desk.clone())));
        let _awake = umpire_process::KeepAwake::new();
        let played = self.play_to_the_end().await;
        if played.is_err()
            && let Err(error) = self.undo_interrupted_tests().await
        {
            tracing::warn!(%error, "what the interrupted tests changed is still in the tree");
        }
        let outcome =
            played.unwrap_or_else(|error| self.desk.take_ending().unwrap_or_else(|| self.broken_off(error)));
        self.finish(outcome).await
    }

    async fn play_to_the_end(&mut self) -> Result<Outcome> {
        self.recover().await?;
        loop {
            if self.desk.stop.is_cancelled() {
                return Err(Error::interrupted());
            }
            match self.step().await {
                Ok(Some(outcome)) => return Ok(outcome),
                Ok(None) => {}
                // A rewind or an overruling cuts the step short, and the next step carries it out.
                Err(error) if error.code == ErrorCode::Interrupted && self.desk.step().is_cancelled() => {}
                Err(error) => return Err(error),
            }
        }
    }

    /// Gives an outcome when the run is over.
    async fn step(&mut self) -> Result<Option<Outcome>> {
        if let Some(control) = self.desk.take_intervention() {
            if let Err(error) = self.intervene(control).await {
                self.notice(error.message).await?;
            }
            return Ok(None);
        }
        let open_turn = self.state().open_turn().cloned();
        if let Some(turn) = open_turn {
            match turn.stage {
                Stage::Playing => self.play(&turn).await?,
                Stage::Testing => self.judge(&turn).await?,
                Stage::Called | Stage::Settled => self.settle(&turn).await?,
            }
            return Ok(None);
        }
        self.pause_if_asked().await?;
        self.prepare().await?;
        if self.has_waited.load(Ordering::Relaxed) {
            self.check_branch().await?;
            self.take_in_edits().await?;
        }
        // A loop plays turns of its own only to merge its worktree.
        let only_delegates =
            self.state().spec.work.kind() == "plan" && self.state().spec.options.land.is_none();
        if self.state().baseline.is_none() && !only_delegates {
            self.measure_checks().await?;
            return self.take_first_baseline().await.map(|()| None);
        }
        let next = policy::next_step(&self.state());
        match next {
            Step::Play(assignment) => self.begin_turn(assignment).await.map(|()| None),
            Step::Decide(decision) => self.decide(decision).await,
            Step::Record(event) => self.record(event).await.map(|()| None),
            Step::Finish(outcome) => match self.hold_match_to_terms(outcome).await? {
                Some(outcome) => self.land_if_asked(outcome).await,
                None => Ok(None),
            },
            Step::Loop(work) => {
                let outcome = self.run_loop(&work).await?;
                self.land_if_asked(outcome).await
            }
            Step::Converse(work) => self.step_planning(&work).await,
        }
    }

    async fn begin_turn(&mut self, assignment: Assignment) -> Result<()> {
        if assignment.player != policy::UMPIRE {
            if assignment.kind != TurnKind::Closing {
                self.check_cost()?;
            }
            // Other runs may land while this player works.
            self.landing_lock = None;
        }
        let (before, head) = (self.take_in_edits().await?, self.repo().head().await?);
        let agent = self
            .state()
            .player(&assignment.player)
            .map_or(policy::UMPIRE.into(), |player| player.label.clone());
        self.record(RunEvent::TurnStarted { assignment, agent, before, head }).await
    }

    async fn pause_if_asked(&self) -> Result<()> {
        if !self.state().pause_requested {
            return Ok(());
        }
        self.record(RunEvent::Paused { reason: "You may edit and commit meanwhile.".into(), until: None })
            .await?;
        self.has_waited.store(true, Ordering::Relaxed);
        self.desk.interruptible(self.desk.recorder.until(|state| !state.pause_requested)).await
    }

    async fn intervene(&mut self, control: Control) -> Result<()> {
        match control {
            Control::Rewind { turn, force } => self.rewind(turn, force).await,
            Control::Overrule { turn } => self.overrule(turn).await,
            _ => Ok(()),
        }
    }

    /// Rewinds or overrules a run that has ended, which then waits to be resumed.
    pub async fn intervene_and_leave(mut self, control: Control) -> Result<()> {
        let earlier = self.state().outcome.clone();
        let done = async {
            self.recover().await?;
            self.intervene(control).await
        };
        let done = done.await;
        let waiting =
            Outcome::new(RunResult::Stopped, "It waits to be resumed.").next(resume_hint(self.id()));
        self.finish(earlier.filter(|_| done.is_err()).unwrap_or(waiting)).await;
        done
    }

    /// Closes a run whose process died, without going on with it.
    pub async fn abandon(mut self) -> Result<()> {
        let recovered = self.recover().await;
        let outcome = self.broken_off(Error::interrupted());
        self.finish(outcome).await;
        recovered
    }

    fn broken_off(&self, error: Error) -> Outcome {
        let outcome = Outcome::from(error);
        Outcome { next_step: outcome.next_step.clone().or_else(|| Some(resume_hint(self.id()))), ..outcome }
    }

    async fn finish(mut self, outcome: Outcome) -> Outcome {
        self.dismiss_players().await;
        if let Err(error) = self.hold_checkpoints().await {
            tracing::warn!(%error, "the checkpoints are not guarded against git gc");
        }
        tracing::info!(run = self.id(), result = ?outcome.result, "the run ended");
        // The tree is free by the time that anyone reads that the run has ended.
        self.locks.truncate(1);
        self.landing_lock = None;
        match self.record(RunEvent::Finished { outcome: outcome.clone() }).await {
            Ok(()) => self.state().outcome.clone().unwrap_or(outcome),
            Err(error) => error.into(),
        }
    }

    async fn hold_checkpoints(&self) -> Result<()> {
        let state = self.state();
        let turns = state
            .turns
            .iter()
            .flat_map(|turn| [&turn.base.tree, &turn.before].into_iter().chain(&turn.after));
        let trees: Vec<_> = turns.chain(&state.start_tree).chain(&state.tree).collect();
        if trees.is_empty() {
            return Ok(());
        }
        Ok(self.workspace().await?.hold(&format!("{}/checkpoints", state.id), trees).await?)
    }

    /// The user's own working tree, which a worktree shares its refs with.
    async fn workspace(&self) -> Result<Repo> {
        self.desk.umpire.repo(self.desk.recorder.project, &self.state().spec.workspace).await
    }
}

fn test_timeout(state: &RunState) -> Duration {
    Duration::from_secs(
        state.spec.options.test_timeout_seconds.unwrap_or(DEFAULT_TEST_TIMEOUT_SECONDS).into(),
    )
}

fn resume_hint(run: &str) -> String {
    format!("Go on with `umpire resume {run}`.")
}
