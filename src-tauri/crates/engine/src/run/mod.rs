//! One run, in the process that owns it.
//!
//! Every step reads the journal's state, does one thing and records it. So a run that is resumed
//! goes on from its last record, and no turn is paid for twice.

mod approvals;
mod arrival;
mod aside;
mod baseline;
mod caps;
mod checkup;
mod collaboration_log;
mod commit_checks;
mod commit_message;
mod committing;
mod convention;
mod decisions;
mod dependencies;
mod desk;
mod done;
mod files;
mod fouls;
mod history;
mod judging;
mod landing;
mod landing_checks;
mod masking;
mod meanwhile;
mod mishaps;
mod opening;
mod own_suite;
mod plan;
mod players;
mod playing;
mod preparing;
mod proving;
mod recorder;
mod recovery;
mod roles;
mod settling;
mod squashing;
mod streaming;
mod subject;
mod watch;
mod worktree;

use std::collections::{BTreeSet, HashMap};
use std::fs::File;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;
use umpire_agents::{Conversation, PromptImage};
use umpire_git::{Repo, Winner};
use umpire_referee::{ProjectConfig, Referee};

use caps::watch_the_time;
pub(crate) use collaboration_log::{RUN_HEADING, log_path};
pub(crate) use commit_checks::SIGNING_UNATTENDED;
pub(crate) use commit_message::Message;
pub(crate) use convention::{Convention, Refusal, first_line, uninstalled_hooks};
use desk::Desk;
pub(crate) use files::RunFiles;
pub(crate) use history::check_way_back;
pub(crate) use opening::{Origin, check_spec, ensure_text};
pub(crate) use players::launch;

use crate::model::{
    ApprovalChange, Assignment, Control, DEFAULT_TEST_TIMEOUT_SECONDS, Outcome, RunEvent, RunResult,
    RunState, Stage, Turn,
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
    job: crate::sites::Job,
    conversations: tokio::sync::Mutex<HashMap<String, Box<dyn Conversation>>>,
    /// Agent failures since the last turn that was played to its end.
    mishaps: u32,
    /// How often commit hooks have rewritten the open turn.
    rewrites: u32,
    commits: commit_checks::CommitKnowledge,
    is_reopened: bool,
    /// The worktree's folder was made again, with only its files.
    is_unfurnished: bool,
    /// How often the user's edits have spoilt the open turn's run of the tests.
    disturbances: u32,
    /// The turn in which the user's own edits broke a test.
    broken_by_user: Option<u32>,
    uncommitted_at_start: tokio::sync::OnceCell<BTreeSet<String>>,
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

    fn has_waited(&self) -> bool {
        self.has_waited.load(Ordering::Relaxed)
    }

    fn test_timeout(&self) -> Duration {
        test_timeout(&self.state())
    }

    pub async fn set_approvals(&self, change: ApprovalChange) -> Result<()> {
        if change == ApprovalChange::default() {
            return Ok(());
        }
        let mode = change.mode.unwrap_or(self.state().spec.options.approvals);
        self.record(RunEvent::ApprovalModeSet { mode, accept_unasked: change.accept_unasked }).await
    }

    pub async fn follow_up(&self, text: &str, images: Vec<PromptImage>) -> Result<()> {
        let unread = self.state().messages.iter().map(|message| format!("{message}\n\n")).collect::<String>();
        self.record(RunEvent::FollowUp { text: unread + text, images }).await
    }

    /// Plays the run until it ends, for whatever reason, and leaves no process behind.
    pub async fn drive(mut self, checks_first: bool) -> Outcome {
        tracing::info!(run = self.id(), "the run goes ahead");
        let _listening = AbortOnDropHandle::new(tokio::spawn(self.desk.clone().listen()));
        let _timing = AbortOnDropHandle::new(tokio::spawn(watch_the_time(self.desk.clone())));
        let _awake = umpire_process::KeepAwake::new();
        let played = self.play_to_the_end(checks_first).await;
        let outcome =
            played.unwrap_or_else(|error| self.desk.take_ending().unwrap_or_else(|| self.broken_off(error)));
        self.finish(outcome).await
    }

    async fn play_to_the_end(&mut self, checks_first: bool) -> Result<Outcome> {
        if let Some(end) = self.state().worktree_end {
            return self.end_after_removal(end).await;
        }
        self.recover().await?;
        if checks_first {
            self.check_up().await?;
        }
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
            if let Some(after) = turn.after.as_ref().filter(|_| self.has_waited()) {
                let meanwhile = self.take_in_later_changes(&turn, after).await?;
                self.has_waited.store(false, Ordering::Relaxed);
                // What the user changed while the run waited for them needs no second question.
                if meanwhile.is_some() {
                    return self.wait_for_branch(&turn.head).await.map(|()| None);
                }
            }
            match turn.stage {
                Stage::Playing => self.play(&turn).await?,
                Stage::Testing => self.judge(&turn).await?,
                Stage::Called | Stage::Settled => self.settle(&turn).await?,
            }
            return Ok(None);
        }
        self.pause_if_asked().await?;
        self.prepare().await?;
        self.check_commits().await?;
        if self.has_waited() {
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
                Some(mut outcome) => {
                    if !self.state().left_out.is_empty() {
                        outcome.add(&crate::narrator::left_out(&self.state().left_out));
                    }
                    self.land_if_asked(outcome).await
                }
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
            if !assignment.kind.is_extra() {
                self.check_cost()?;
            }
            // Other runs may land while this player works.
            self.landing_lock = None;
        }
        let repo = self.repo().clone();
        let (on_disk, head) = tokio::join!(self.take_in_edits(), repo.head());
        let (on_disk, head) = (on_disk?, head?);
        let last = self.state().turns.last().filter(|last| !last.rewound).cloned();
        if let Some(last) = last
            .as_ref()
            .filter(|last| last.head.branch != head.branch && last.number > self.state().followed_up_at)
        {
            return self.wait_for_branch(&last.head).await;
        }
        if self.state().base.as_ref().is_some_and(|base| base.is_stale) {
            self.test_base_again(&on_disk).await?;
        }
        // The work of an interrupted try was never judged, so it counts as this turn's.
        let before = match last.filter(Turn::was_interrupted).and_then(|last| Some((last.left?, last.before)))
        {
            Some((left, before)) => self.repo().weave(&on_disk, &left, &before, Winner::Current).await?.tree,
            None => on_disk,
        };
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

    /// Closes a run whose process died, without going on with it. Its files stay as they are.
    pub async fn abandon(self) -> Result<()> {
        self.stop_leftovers().await;
        let recovered = match self.state().worktree_end {
            Some(_) => self.finish_removal().await,
            None if self.state().undoing.is_some() || self.check_branch().await.is_err() => Ok(()),
            None => self.close_interrupted_turn().await,
        };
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
        // After a failed write the journal may still have the turn as playing.
        let is_played = self.state().open_turn().is_none_or(|turn| turn.stage != Stage::Playing);
        if is_played && outcome.error != Some(ErrorCode::FileSystem) {
            self.forget_watch();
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
