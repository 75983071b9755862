//! What every part of a run shares: its record, its settings, and its line to the user.

mod announcing;
mod asking;
mod caps;
mod controls;
mod files;
mod masking;
mod recorder;

use std::collections::HashMap;
use std::fs::File;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio::sync::oneshot;
use tokio_util::sync::CancellationToken;
use umpire_referee::{Io, ProjectConfig};

pub(crate) use asking::{LOOK_AGAIN, listed_lines};
pub(crate) use caps::Spending;
pub(crate) use files::{Expected, RunFiles, SUITE_AT_START};
pub(crate) use recorder::Recorder;

use crate::error::{Error, Result};
use crate::home::LockFile;
use crate::model::{Answer, Control, DEFAULT_TEST_TIMEOUT_SECONDS, Outcome, RunEvent, RunState, Topic, Turn};
use crate::policy::{self, Outline};
use crate::prompts::Prompts;
use crate::settings::Settings;
use crate::store::Store;

/// One run, as all its parts and its background tasks see it.
pub(crate) struct RunContext {
    pub store: Store,
    pub recorder: Recorder,
    pub files: RunFiles,
    /// Both are as they were when the run started.
    pub config: ProjectConfig,
    pub prompts: Prompts,
    pub outline: Outline,
    pub spending: Spending,
    /// Ends the run.
    pub stop: CancellationToken,
    /// Its parent plays it, and has asked the user whatever both would ask.
    pub is_child: bool,
    /// An earlier process began it.
    pub is_reopened: bool,
    settings: Arc<Result<Settings>>,
    is_played_for_user: AtomicBool,
    /// The user has had time to edit since the tree was last looked at.
    has_waited: AtomicBool,
    last_request: AtomicU32,
    /// Held while controls are read and acted on.
    obeying: tokio::sync::Mutex<()>,
    shared: Mutex<Shared>,
}

struct Shared {
    /// Ends only the step in progress, to make way for a rewind or an overruling.
    step: CancellationToken,
    waiting: HashMap<u32, oneshot::Sender<Control>>,
    ending: Option<Outcome>,
    /// The user gave it in a review, before the run could ask.
    answer: Option<(Topic, Answer)>,
}

/// Who starts or resumes a run, and what stops it from above.
pub(crate) struct Origin {
    pub parent: Option<String>,
    stop: CancellationToken,
    spending: Spending,
    /// Read when the user starts or resumes a run, so that no player's edit counts in it.
    settings: Arc<Result<Settings>>,
}

impl Origin {
    pub fn user(store: &Store) -> Self {
        let settings = Arc::new(Settings::load(&store.home));
        Self { parent: None, stop: store.quitting.child_token(), spending: Spending::default(), settings }
    }

    pub fn child_of(parent: &RunContext, stop: &CancellationToken) -> Self {
        Self {
            parent: Some(parent.id().into()),
            stop: stop.child_token(),
            spending: parent.spending.clone(),
            settings: parent.settings.clone(),
        }
    }
}

impl RunContext {
    pub fn new(
        store: &Store,
        recorder: Recorder,
        (config, prompts): (ProjectConfig, Prompts),
        origin: Origin,
        is_reopened: bool,
    ) -> Arc<Self> {
        let state = recorder.state();
        Arc::new(Self {
            store: store.clone(),
            files: RunFiles::of(&store.home, &state.id),
            config,
            prompts,
            outline: policy::outline(&state.spec),
            spending: origin.spending,
            is_child: origin.parent.is_some(),
            is_reopened,
            settings: origin.settings,
            is_played_for_user: AtomicBool::new(false),
            has_waited: AtomicBool::new(is_reopened),
            last_request: AtomicU32::new(state.waiting.last_request),
            obeying: Default::default(),
            shared: Mutex::new(Shared {
                step: origin.stop.child_token(),
                waiting: HashMap::new(),
                ending: None,
                answer: None,
            }),
            stop: origin.stop,
            recorder,
        })
    }

    pub fn id(&self) -> &str {
        &self.recorder.id
    }

    pub fn project(&self) -> i64 {
        self.recorder.project
    }

    /// The run that started it, whoever plays it now.
    pub fn parent(&self) -> Option<&str> {
        self.recorder.parent.as_deref()
    }

    /// As it is now. It does not follow later events.
    pub fn state(&self) -> Arc<RunState> {
        self.recorder.state()
    }

    pub fn turn(&self, number: u32) -> Result<Turn> {
        self.state().existing_turn(number).cloned()
    }

    pub async fn notice(&self, text: impl Into<String>) -> Result<()> {
        self.record(RunEvent::Notice { text: text.into() }).await
    }

    /// The user's own folder, which for a loop's task is where the plan is.
    pub fn users_folder(&self) -> PathBuf {
        let spec = &self.state().spec;
        spec.options.task.as_ref().map_or(&spec.workspace, |task| &task.plan_workspace).clone()
    }

    /// Whether its parent holds the lock on the user's folder, which a loop does for its tasks.
    pub fn has_folder_from_parent(&self) -> bool {
        self.is_child && self.state().spec.options.task.is_some()
    }

    /// Reaches the reflog with every git command of a player's.
    pub fn players_mark(&self) -> String {
        format!("Umpire player {}", self.id())
    }

    pub fn test_timeout(&self) -> Duration {
        Duration::from_secs(
            self.state().spec.options.test_timeout_seconds.unwrap_or(DEFAULT_TEST_TIMEOUT_SECONDS).into(),
        )
    }

    /// For the tests of a turn. Turn 0 is the run before the start.
    pub fn io(&self, turn: u32) -> Io {
        Io { output_file: self.files.test_output(turn), on_text: None, cancel: self.step() }
    }

    /// For any other run of the tests.
    pub fn io_to(&self, file: &str) -> Io {
        Io { output_file: self.files.path(file), ..self.io(0) }
    }

    pub fn has_waited(&self) -> bool {
        self.has_waited.load(Ordering::Relaxed)
    }

    /// Returns what it was.
    pub fn set_waited(&self, has_waited: bool) -> bool {
        self.has_waited.swap(has_waited, Ordering::Relaxed)
    }

    fn shared(&self) -> MutexGuard<'_, Shared> {
        self.shared.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// What cuts the step in progress short.
    pub fn step(&self) -> CancellationToken {
        self.shared().step.clone()
    }

    pub fn begin_step(&self) {
        self.shared().step = self.stop.child_token();
    }

    /// Runs `work` unless the step is cut short.
    pub async fn interruptible<T>(&self, work: impl Future<Output = T>) -> Result<T> {
        self.step().run_until_cancelled(work).await.ok_or_else(Error::interrupted)
    }

    pub async fn wait_for(&self, lock: LockFile) -> Result<File> {
        loop {
            if let Some(held) = self.interruptible(lock.take()).await?? {
                return Ok(held);
            }
        }
    }

    /// While this is held, the workspace's files and its branch agree.
    pub async fn hold_workspace_still(&self) -> Result<File> {
        self.wait_for(self.store.home.moving_lock(self.project())).await
    }

    /// Stops the run for a reason other than the user's Stop.
    pub fn end(&self, outcome: Outcome) {
        self.shared().ending.get_or_insert(outcome);
        self.stop.cancel();
    }

    pub fn take_ending(&self) -> Option<Outcome> {
        self.shared().ending.take()
    }
}
