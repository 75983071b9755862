//! Steers a run from any process: answers, Stop and going back.

use std::time::Duration;

use umpire_rules::Decision;

use super::Umpire;
use super::rules::checked;
use super::running::ensure_images;
use crate::actions::Scene;
use crate::error::{Error, Result};
use crate::model::{ApprovalAnswer, Control, Intervention, RunAction, RunState, RunStatus, TurnAction};
use crate::run::Run;
use crate::text::ensure_text;
use crate::workspace::check_way_back;

impl Umpire {
    /// Rewinding and overruling also work on a run that has ended, which then waits to be resumed.
    pub async fn control(&self, run: &str, control: Control) -> Result<()> {
        self.ensure_not_a_player("steer a run, answer for the user or overrule a call").await?;
        let (state, around) = self.scene(run).await?;
        if state.is_live() && is_in_effect(&state, &control) {
            return Ok(());
        }
        allow(Scene { state: &state, around: &around }, &control)?;
        let control = self.checked_control(&state, control).await?;
        if state.is_live() {
            return self.store.send_control(&state.id, &control).await;
        }
        let intervention = match control {
            Control::Rewind { turn, force } => Intervention::Rewind { turn, force },
            Control::Overrule { turn } => Intervention::Overrule { turn },
            Control::Stop => return self.reopen(run).await?.abandon().await,
            _ => return Err(Error::invalid_state(format!("Run {} is not running.", state.id))),
        };
        Run::take_up(&self.store, run).await?.intervene_and_finish(intervention).await
    }

    async fn checked_control(&self, state: &RunState, mut control: Control) -> Result<Control> {
        let gone = || Error::invalid_state("That request is no longer waiting for an answer.");
        match &mut control {
            Control::Message { text, images, .. } => {
                ensure_text("message", text)?;
                ensure_images(images)?;
            }
            Control::AnswerApproval { id, answer } => {
                let approval =
                    state.waiting.approvals.iter().find(|approval| approval.id == *id).ok_or_else(gone)?;
                if let ApprovalAnswer::Always { rules } = answer {
                    *rules = rules.iter().map(checked).collect::<Result<_>>()?;
                    let mut all = self.store.journal.rules(self.find_run(&state.id).await?.project).await?;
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
                    state.waiting.question.as_ref().filter(|question| question.id == *id).ok_or_else(gone)?;
                if !question.choices.iter().any(|choice| choice.reply == answer.reply) {
                    return Err(Error::invalid_input("That is not one of the question's choices."));
                }
            }
            Control::Rewind { turn, force } => {
                self.check_way_back(state, Intervention::Rewind { turn: *turn, force: *force }).await?;
            }
            Control::Overrule { turn } => {
                self.check_way_back(state, Intervention::Overrule { turn: *turn }).await?
            }
            _ => {}
        }
        Ok(control)
    }

    async fn check_way_back(&self, state: &RunState, intervention: Intervention) -> Result<()> {
        // The first is being finished. The second is checked once its worktree has been made again.
        if state.waiting.interventions.contains(&intervention)
            || state.worktree_end.is_some() && state.spec.options.task.is_some()
        {
            return state.existing_turn(intervention.turn()).map(drop);
        }
        let force = matches!(intervention, Intervention::Rewind { force: true, .. });
        check_way_back(&self.working_tree(state).await?, state, intervention.turn(), force).await
    }

    /// Stops a run, and waits until its owner has let go.
    pub async fn stop(&self, run: &str) -> Result<RunState> {
        self.control(run, Control::Stop).await?;
        let id = self.find_run(run).await?.id;
        let released = async {
            while self.store.is_owned(&id) {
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
        self.store.repo(self.find_run(&state.id).await?.project, folder).await
    }
}

fn allow(scene: Scene, control: &Control) -> Result<()> {
    let of_turn = |number: u32, action| scene.allow_turn(scene.state.existing_turn(number)?, action);
    let is_asked = |wish| scene.state.waiting.interventions.contains(&wish);
    match *control {
        // To ask again for what was cut short is to resume it.
        Control::Rewind { turn, force } if is_asked(Intervention::Rewind { turn, force }) => {
            scene.allow(RunAction::Resume)
        }
        Control::Overrule { turn } if is_asked(Intervention::Overrule { turn }) => {
            scene.allow(RunAction::Resume)
        }
        Control::Rewind { turn, .. } => of_turn(turn, TurnAction::Rewind),
        Control::Overrule { turn } => of_turn(turn, TurnAction::Overrule),
        Control::Stop if scene.state.status == RunStatus::Interrupted => scene.allow(RunAction::GiveUp),
        Control::Stop => scene.allow(RunAction::Stop),
        Control::Pause => scene.allow(RunAction::Pause),
        Control::Unpause => scene.allow(RunAction::Unpause),
        Control::Message { .. } | Control::Delegate { .. } => scene.allow(RunAction::Message),
        Control::AnswerApproval { .. } | Control::AnswerQuestion { .. } => scene.allow(RunAction::Answer),
        Control::RequestRefactor => scene.allow(RunAction::Refactor),
        Control::WaiveDebts => scene.allow(RunAction::WaiveDebts),
    }
}

/// Asking twice is no mistake.
fn is_in_effect(state: &RunState, control: &Control) -> bool {
    match *control {
        Control::Pause => state.waiting.pause_requested,
        Control::RequestRefactor => state.progress.pair.refactor_requested,
        Control::Rewind { turn, force } => {
            state.waiting.interventions.contains(&Intervention::Rewind { turn, force })
        }
        Control::Overrule { turn } => state.waiting.interventions.contains(&Intervention::Overrule { turn }),
        _ => false,
    }
}
