//! Steers a run from any process: answers, Stop and going back.

use std::time::Duration;

use umpire_rules::Decision;

use super::Umpire;
use super::reading::no_turn;
use super::rules::checked;
use super::running::ensure_images;
use crate::model::{ApprovalAnswer, Control, RunState, RunStatus, TurnKind};
use crate::run::{check_way_back, ensure_text};
use crate::{Error, Result};

impl Umpire {
    /// Rewinding and overruling also work on a run that has ended, which then waits to be resumed.
    pub async fn control(&self, run: &str, control: Control) -> Result<()> {
        self.ensure_not_a_player("steer a run, answer for the user or overrule a call").await?;
        let state = self.state(run).await?;
        let control = self.checked_control(&state, control).await?;
        if state.is_live() {
            return self.journal.send_control(&state.id, &control).await;
        }
        match control {
            Control::Rewind { .. } | Control::Overrule { .. } => {
                self.reopen(run).await?.intervene_and_leave(control).await
            }
            Control::Stop if state.status == RunStatus::Interrupted => {
                self.reopen(run).await?.abandon().await
            }
            _ => Err(Error::invalid_state(format!("Run {} is not running.", state.id))),
        }
    }

    async fn checked_control(&self, state: &RunState, mut control: Control) -> Result<Control> {
        let gone = || Error::invalid_state("That request is no longer waiting for an answer.");
        match &mut control {
            Control::Message { text, images } => {
                ensure_text("message", text)?;
                ensure_images(images)?;
            }
            Control::AnswerApproval { id, answer } => {
                let approval = state.approvals.iter().find(|approval| approval.id == *id).ok_or_else(gone)?;
                if let ApprovalAnswer::Always { rules } = answer {
                    *rules = rules.iter().map(checked).collect::<Result<_>>()?;
                    let mut all = self.journal.rules(self.find_run(&state.id).await?.project).await?;
                    all.extend(rules.iter().cloned());
                    if *rules != approval.suggested
                        && umpire_rules::judge(&all, &approval.action, &state.place.folder).decision
                            != Decision::Allow
                    {
                        return Err(Error::invalid_input(
                            "That rule would not allow this request, so it would ask again.",
                        ));
                    }
                }
            }
            Control::AnswerQuestion { id, answer } => {
                let question =
                    state.question.as_ref().filter(|question| question.id == *id).ok_or_else(gone)?;
                if !question.choices.iter().any(|choice| choice.reply == answer.reply) {
                    return Err(Error::invalid_input("That is not one of the question's choices."));
                }
            }
            Control::Rewind { turn, force } => {
                check_way_back(&self.working_tree(state).await?, state, *turn, *force).await?;
            }
            Control::Overrule { turn: number } => {
                let turn = state.turn(*number).ok_or_else(|| no_turn(state, *number))?;
                if turn.call.is_none() || turn.is_accepted() {
                    return Err(Error::invalid_state(format!(
                        "Turn {number} was not refused, so there is nothing to overrule."
                    )));
                }
                if turn.kind().is_workers()
                    || matches!(turn.kind(), TurnKind::Merge | TurnKind::Strengthen)
                    || turn.handed_off
                {
                    return Err(Error::invalid_state(
                        "Only the call on a whole round or on a turn of a match can be overruled.",
                    )
                    .next("To keep that work, bring it back from what was set aside."));
                }
                check_way_back(&self.working_tree(state).await?, state, *number, false).await?;
            }
            _ => {}
        }
        Ok(control)
    }

    /// Stops a run, and waits until its owner has let go.
    pub async fn stop(&self, run: &str) -> Result<RunState> {
        self.control(run, Control::Stop).await?;
        let id = self.find_run(run).await?.id;
        let released = async {
            while self.is_owned(&id) {
                tokio::time::sleep(Duration::from_millis(20)).await;
            }
        };
        tokio::time::timeout(Duration::from_secs(60), released).await.map_err(|_| {
            Error::invalid_state(format!("The process that owns run {id} does not answer."))
                .next("End that process; the run can then be resumed.")
        })?;
        self.state(&id).await
    }

    /// Where the run works or, once its worktree is gone, the workspace.
    pub(super) async fn working_tree(&self, state: &RunState) -> Result<umpire_git::Repo> {
        let folder = if state.worktree_end.is_some() { &state.spec.workspace } else { &state.place.folder };
        self.repo(self.find_run(&state.id).await?.project, folder).await
    }
}
