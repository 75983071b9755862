//! Puts a question to the user and waits for the answer, for as long as somebody is there.

use std::sync::atomic::Ordering;
use std::time::Duration;

use tokio::sync::oneshot;

use super::RunContext;
use crate::error::{Error, ErrorCode, Result};
use crate::model::{Answer, ApprovalMode, Control, Question, Reply, RunEvent, Topic};
use crate::plan::Planner;

/// How often a wait checks that somebody is still there.
pub(crate) const LOOK_AGAIN: Duration = Duration::from_millis(250);

impl RunContext {
    pub fn new_request(&self) -> (u32, oneshot::Receiver<Control>) {
        let id = self.last_request.fetch_add(1, Ordering::Relaxed) + 1;
        let (sender, receiver) = oneshot::channel();
        let mut shared = self.shared();
        shared.waiting.retain(|_, sender| !sender.is_closed());
        shared.waiting.insert(id, sender);
        (id, receiver)
    }

    pub fn somebody_is_there(&self) -> bool {
        self.state().spec.options.approvals != ApprovalMode::Unattended && self.store.is_attended()
    }

    /// Whether somebody is there who answers the agent's requests.
    pub fn is_watched(&self) -> bool {
        self.state().spec.options.approvals == ApprovalMode::Ask && self.somebody_is_there()
    }

    pub fn answer_in_advance(&self, topic: Topic, answer: Answer) {
        self.shared().answer = Some((topic, answer));
    }

    /// `None` when there is nobody to ask. The answer's text is filled in from the question.
    pub async fn ask(&self, question: Question) -> Result<Option<Answer>> {
        let given = self.shared().answer.take_if(|(topic, _)| *topic == question.topic);
        if let Some((_, answer)) = given {
            let id = self.new_request().0;
            // It is no news, so nobody is notified.
            self.recorder.record(RunEvent::QuestionAsked { question: Question { id, ..question } }).await?;
            self.record(RunEvent::QuestionAnswered { id, answer: Some(answer.clone()) }).await?;
            return Ok(Some(answer));
        }
        if !self.somebody_is_there() {
            return Ok(None);
        }
        let (id, mut answered) = self.new_request();
        let question = Question { id, ..question.choice(Reply::Stop, "Stop the run") };
        let offered = question.field.as_ref().map(|field| field.text.clone());
        self.record(RunEvent::QuestionAsked { question }).await?;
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
        self.record(RunEvent::QuestionAnswered { id, answer: answer.clone() }).await?;
        waited?;
        self.has_waited.fetch_or(answer.is_some(), Ordering::Relaxed);
        if answer.as_ref().is_some_and(|answer| answer.reply == Reply::Stop) {
            self.stop.cancel();
            return Err(Error::interrupted());
        }
        Ok(answer)
    }

    pub fn needs_person(&self, why: impl Into<String>) -> Error {
        let next = format!("Run `umpire resume {}` in a terminal, or open the run in the window.", self.id());
        Error::new(ErrorCode::NeedsPerson, why).next(next)
    }

    /// Waits for the user's word. With nobody there the run ends, and so does its loop, with all left as it is.
    pub async fn hold(&self, why: String, detail: &str) -> Result<()> {
        if self
            .ask(Question::new(Topic::YourChange, &why, detail).choice(Reply::Yes, "Go on"))
            .await?
            .is_some()
        {
            return Ok(());
        }
        self.record(RunEvent::Held).await?;
        let run = self.parent().filter(|_| self.is_child).unwrap_or(self.id());
        Err(Error::new(ErrorCode::NeedsPerson, why)
            .next(format!("{detail} Go on with `umpire resume {run}`.")))
    }

    pub async fn pause_if_asked(&self) -> Result<()> {
        if !self.state().waiting.pause_requested {
            return Ok(());
        }
        self.record(RunEvent::Paused { reason: "You may edit and commit meanwhile.".into(), until: None })
            .await?;
        self.set_waited(true);
        self.interruptible(self.recorder.until(|state| !state.waiting.pause_requested)).await
    }

    /// A cloned `umpire.toml` must not run a command that the user has not seen.
    pub async fn confirm_from_config(&self, commands: Vec<String>) -> Result<()> {
        if commands.is_empty() {
            return Ok(());
        }
        let state = self.state();
        let planner = Planner::open(&self.store, &state.spec.workspace).await?;
        let commands =
            planner.unconfirmed_from("umpire.toml", commands, state.spec.options.approvals).await?;
        if commands.is_empty() {
            return Ok(());
        }
        let title = "umpire.toml came with the repository, and runs commands that you have not confirmed";
        let question =
            Question::new(Topic::Commands, title, commands.join("\n")).choice(Reply::Yes, "Run them");
        if self.ask(question).await?.is_none() {
            let next = format!(
                "Confirm them with `umpire resume {}` in a terminal, or allow them with `umpire rules allow`.",
                self.id()
            );
            return Err(
                Error::new(ErrorCode::NeedsPerson, format!("{title}: {}", commands.join("; "))).next(next)
            );
        }
        planner.confirm_commands(commands).await
    }
}

/// One entry a line, with or without a list's marks. Not read as Markdown, which would alter a test's name.
pub(crate) fn listed_lines(text: &str) -> Vec<String> {
    let item = |line: &str| {
        let line = line.trim();
        let bare = line.strip_prefix("- ").or(line.strip_prefix("* ")).unwrap_or(line);
        crate::text::one_line(bare.strip_prefix("[ ]").unwrap_or(bare))
    };
    text.lines().map(item).filter(|item| !item.is_empty()).collect()
}
