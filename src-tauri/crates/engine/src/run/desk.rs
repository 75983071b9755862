//! Where a run meets its user: it takes their controls, and waits for their answers.

use std::collections::{HashMap, VecDeque};
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio::sync::oneshot;
use tokio_util::sync::CancellationToken;

use super::recorder::Recorder;
use crate::model::{Answer, ApprovalMode, Control, Outcome, Question, RunEvent};
use crate::{Error, Result, Umpire};

/// How often a wait checks that somebody is still there.
pub(super) const LOOK_AGAIN: Duration = Duration::from_millis(250);

pub(crate) struct Desk {
    pub umpire: Umpire,
    pub recorder: Recorder,
    /// Ends the run.
    pub stop: CancellationToken,
    last_request: AtomicU32,
    shared: Mutex<Shared>,
}

struct Shared {
    /// Ends only the step in progress, to make way for a rewind or an overruling.
    step: CancellationToken,
    interventions: VecDeque<Control>,
    waiting: HashMap<u32, oneshot::Sender<Control>>,
    ending: Option<Outcome>,
}

impl Desk {
    pub fn new(umpire: Umpire, recorder: Recorder, stop: CancellationToken) -> Arc<Self> {
        let shared = Shared {
            step: stop.child_token(),
            interventions: VecDeque::new(),
            waiting: HashMap::new(),
            ending: None,
        };
        let last_request = AtomicU32::new(recorder.state().last_request);
        Arc::new(Self { umpire, recorder, stop, last_request, shared: Mutex::new(shared) })
    }

    fn shared(&self) -> MutexGuard<'_, Shared> {
        self.shared.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn step(&self) -> CancellationToken {
        self.shared().step.clone()
    }

    /// Runs `work` unless the step is cut short.
    pub async fn interruptible<T>(&self, work: impl Future<Output = T>) -> Result<T> {
        self.step().run_until_cancelled(work).await.ok_or_else(Error::interrupted)
    }

    /// Stops the run for a reason other than the user's Stop.
    pub fn end(&self, outcome: Outcome) {
        self.shared().ending.get_or_insert(outcome);
        self.stop.cancel();
    }

    pub fn take_ending(&self) -> Option<Outcome> {
        self.shared().ending.take()
    }

    pub fn take_intervention(&self) -> Option<Control> {
        let mut shared = self.shared();
        shared.step = self.stop.child_token();
        shared.interventions.pop_front()
    }

    /// Takes controls for as long as the run lasts.
    pub async fn listen(self: Arc<Self>) {
        loop {
            let obeyed =
                async { self.obey(self.umpire.journal.take_control(&self.recorder.id).await?).await };
            if let Err(error) = obeyed.await {
                // A run that can no longer be stopped from outside must not go on.
                return self.end(error.into());
            }
        }
    }

    pub async fn obey(&self, control: Control) -> Result<()> {
        let event = match control {
            Control::Pause => RunEvent::PauseRequested,
            Control::Unpause if !self.recorder.state().is_pausing() => return Ok(()),
            Control::Unpause => RunEvent::Resumed,
            Control::Message { text, images } => RunEvent::UserMessage { text, images },
            Control::Delegate { role, task }
                if crate::delegation::refusal(&self.recorder.state()).is_none() =>
            {
                RunEvent::Delegated { role, task }
            }
            Control::Delegate { .. } => return Ok(()),
            Control::RequestRefactor => RunEvent::RefactorRequested,
            Control::WaiveDebts => RunEvent::DebtsWaived,
            Control::Stop => {
                self.stop.cancel();
                return Ok(());
            }
            Control::AnswerApproval { id, .. } | Control::AnswerQuestion { id, .. } => {
                if let Some(waiting) = self.shared().waiting.remove(&id) {
                    let _ = waiting.send(control);
                }
                return Ok(());
            }
            Control::Overrule { .. } | Control::Rewind { .. } => {
                let mut shared = self.shared();
                shared.interventions.push_back(control);
                shared.step.cancel();
                return Ok(());
            }
        };
        self.recorder.record(event).await
    }

    pub fn new_request(&self) -> (u32, oneshot::Receiver<Control>) {
        let id = self.last_request.fetch_add(1, Ordering::Relaxed) + 1;
        let (sender, receiver) = oneshot::channel();
        let mut shared = self.shared();
        shared.waiting.retain(|_, sender| !sender.is_closed());
        shared.waiting.insert(id, sender);
        (id, receiver)
    }

    pub fn somebody_is_there(&self) -> bool {
        self.recorder.state().spec.options.approvals != ApprovalMode::Unattended && self.umpire.is_attended()
    }

    /// `None` when there is nobody to ask. The answer's text is filled in from the question.
    pub async fn ask(&self, mut question: Question) -> Result<Option<Answer>> {
        if !self.somebody_is_there() {
            return Ok(None);
        }
        let (id, mut answered) = self.new_request();
        question.id = id;
        let offered = question.field.as_ref().map(|field| field.text.clone());
        self.recorder.record(RunEvent::QuestionAsked { question }).await?;
        let waited = self.interruptible(async {
            while self.somebody_is_there() {
                match tokio::time::timeout(LOOK_AGAIN, &mut answered).await {
                    Ok(Ok(Control::AnswerQuestion { answer, .. })) => return Some(answer),
                    Ok(_) => break,
                    Err(_) => {}
                }
            }
            None
        });
        let waited = waited.await;
        let answer =
            waited.clone().ok().flatten().map(|answer| Answer { text: answer.text.or(offered), ..answer });
        self.recorder.record(RunEvent::QuestionAnswered { id, answer: answer.clone() }).await?;
        waited.map(|_| answer)
    }
}
