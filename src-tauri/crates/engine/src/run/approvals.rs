//! Answers an agent's request from the project's rules, or from the user.

use std::sync::Arc;

use tokio::sync::oneshot;
use umpire_agents::{PermissionRequest, Permit, ProposedEdit, Screening};
use umpire_rules::{Action, Decision, Effect, Judgement};

use super::desk::{Desk, LOOK_AGAIN};
use super::watch::Watch;
use crate::Result;
use crate::model::{
    Approval, ApprovalAnswer, ApprovalMode, ApprovalOutcome, Control, Outcome, RunEvent, RunResult, now,
};

type Settlement = (ApprovalOutcome, String);

pub(super) async fn answer_request(
    desk: Arc<Desk>,
    player: String,
    mut request: PermissionRequest,
    (watch, number): (Arc<Watch>, Option<usize>),
) -> Result<()> {
    if request.unasked && !is_denied(&desk, &request.action).await? {
        let _ = request.reply.send(Permit::Allow);
        return Ok(());
    }
    let (id, answered) = desk.new_request();
    let title = describe(&desk, &request.action);
    let (outcome, reason) = settle(&desk, id, player, &title, &mut request, answered).await?;
    if let Some(number) = number {
        watch.saw_answer(number, outcome.allows()).await?;
    }
    let (outcome, reason) = match watch.switched.is_cancelled() {
        true => (ApprovalOutcome::DeniedByUser, "The user has switched branch.".into()),
        false => (outcome, reason),
    };
    let permit = if outcome.allows() { Permit::Allow } else { Permit::Deny { reason: reason.clone() } };
    // Recorded first, so that the journal never shows the action ahead of its approval.
    let outcome =
        if request.reply.is_closed() && outcome.allows() { ApprovalOutcome::Expired } else { outcome };
    desk.recorder.record(RunEvent::ApprovalSettled { id, title, outcome, reason }).await?;
    let _ = request.reply.send(permit);
    Ok(())
}

/// Asked before each turn, so that a deny rule saved during the run holds too.
pub(super) async fn screening(desk: &Desk) -> Result<Screening> {
    let rules = desk.umpire.journal.rules(desk.recorder.project).await?;
    Ok(match rules.iter().any(|rule| rule.effect == Effect::Deny) {
        false => Screening::Off,
        true if desk.recorder.state().spec.options.accept_unasked || is_watched(desk) => Screening::Wanted,
        true => Screening::Required,
    })
}

/// Whether somebody is there who answers the agent's requests.
pub(super) fn is_watched(desk: &Desk) -> bool {
    desk.recorder.state().spec.options.approvals == ApprovalMode::Ask && desk.somebody_is_there()
}

async fn is_denied(desk: &Desk, action: &Action) -> Result<bool> {
    // A team's Lead needs Umpire's own tool, whatever the rules say of MCP tools.
    if matches!(action, Action::Other { name } if name.starts_with("mcp__umpire__")) {
        return Ok(false);
    }
    let rules = desk.umpire.journal.rules(desk.recorder.project).await?;
    Ok(umpire_rules::judge(&rules, action, &desk.recorder.state().place.folder).decision == Decision::Deny)
}

async fn settle(
    desk: &Desk,
    id: u32,
    player: String,
    title: &str,
    request: &mut PermissionRequest,
    mut answered: oneshot::Receiver<Control>,
) -> Result<Settlement> {
    let state = desk.recorder.state();
    let (journal, project, folder) = (&desk.umpire.journal, desk.recorder.project, &state.place.folder);
    let mut asked = false;
    // The rules are read each time round, so one saved meanwhile, anywhere, answers this request too.
    loop {
        let rules = journal.rules(project).await?;
        let judgement = umpire_rules::judge(&rules, &request.action, folder);
        if let Some(settlement) = without_asking(state.spec.options.approvals, &judgement) {
            return Ok(settlement);
        }
        let suggest = || umpire_rules::suggest(&rules, &request.action, folder);
        if !desk.somebody_is_there() {
            desk.end(nobody_to_ask(&state.id, title, &suggest()));
            return Ok((ApprovalOutcome::DeniedUnattended, judgement.reason));
        }
        if !std::mem::replace(&mut asked, true) {
            request.edits.iter().for_each(|edit| desk.recorder.secrets.expect(edit.path.as_ref(), &edit.new));
            let approval = Approval {
                id,
                player: player.clone(),
                title: title.into(),
                action: request.action.clone(),
                diffs: request.edits.iter().map(|edit| diff(desk, edit)).collect(),
                judgement,
                suggested: suggest(),
                expires_at: request.expires_in.map(|limit| now() + limit.as_millis() as i64),
            };
            desk.recorder.record(RunEvent::ApprovalAsked { approval: Box::new(approval) }).await?;
        }
        let answer = tokio::select! {
            biased;
            () = request.reply.closed() => None,
            control = &mut answered => control.ok(),
            () = tokio::time::sleep(LOOK_AGAIN) => continue,
        };
        let Some(Control::AnswerApproval { answer, .. }) = answer else {
            return Ok((ApprovalOutcome::Expired, "The agent stopped waiting.".into()));
        };
        return Ok(match answer {
            ApprovalAnswer::Once => (ApprovalOutcome::AllowedOnce, "The user allowed it.".into()),
            ApprovalAnswer::Deny { reason } => {
                (ApprovalOutcome::DeniedByUser, reason.unwrap_or_else(|| "The user denied it.".into()))
            }
            ApprovalAnswer::Always { rules } => {
                let patterns: Vec<_> = rules.iter().map(|rule| rule.pattern.clone()).collect();
                for rule in rules {
                    journal.save_rule(project, rule).await?;
                }
                (ApprovalOutcome::AllowedAlways, format!("Saved: {}", patterns.join(", ")))
            }
        });
    }
}

fn without_asking(mode: ApprovalMode, judgement: &Judgement) -> Option<Settlement> {
    let reason = judgement.reason.clone();
    Some(match (judgement.decision, mode) {
        (Decision::Deny, _) => (ApprovalOutcome::DeniedByRule, reason),
        (Decision::Allow, _) => (ApprovalOutcome::AllowedByRule, reason),
        (Decision::Ask, ApprovalMode::AllowAll) => {
            (ApprovalOutcome::AllowedByAllowAll, "No rule denies it.".into())
        }
        (Decision::Ask, ApprovalMode::Unattended) => {
            (ApprovalOutcome::DeniedUnattended, format!("{reason} Nobody can be asked, so go on without it."))
        }
        (Decision::Ask, ApprovalMode::Ask) => return None,
    })
}

fn nobody_to_ask(run: &str, title: &str, suggested: &[umpire_rules::Rule]) -> Outcome {
    let commands: Vec<_> = suggested.iter().map(|rule| format!("  {}\n", rule.to_command_line())).collect();
    let next = if commands.is_empty() {
        format!("No rule can safely cover it. Run `umpire resume {run}` in a terminal, or use the window.")
    } else {
        format!("To allow it:\n{}  umpire resume {run}", commands.concat())
    };
    let message =
        format!("The agent asks for something that no rule covers, and nobody is there to answer. {title}");
    Outcome::new(RunResult::NeedsPerson, message).next(next)
}

fn describe(desk: &Desk, action: &Action) -> String {
    match action {
        Action::Command { command, .. } => format!("Run {command}"),
        Action::Edit { paths } => {
            format!("Edit {}", paths.iter().map(|path| relative(desk, path)).collect::<Vec<_>>().join(", "))
        }
        Action::Other { name } => format!("Use {name}"),
    }
}

fn diff(desk: &Desk, edit: &ProposedEdit) -> umpire_git::FileDiff {
    umpire_git::diff_texts(&relative(desk, &edit.path), edit.old.as_deref(), &edit.new)
}

fn relative(desk: &Desk, path: &std::path::Path) -> String {
    path.strip_prefix(&desk.recorder.state().place.folder).unwrap_or(path).display().to_string()
}
