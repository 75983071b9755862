//! Answers an agent's request from the project's rules, or from the user.

use std::sync::Arc;

use tokio::sync::oneshot;
use umpire_agents::{PermissionRequest, Permit, ProposedEdit, RequestDetail, Screening};
use umpire_git::{ChangeKind, FileDiff};
use umpire_rules::{Action, Decision, Effect, RuleMatch};

use crate::context::{LOOK_AGAIN, RunContext};
use crate::error::Result;
use crate::model::{
    Approval, ApprovalAnswer, ApprovalMode, ApprovalOutcome, Control, Outcome, RunEvent, RunResult, now,
};
use crate::policy::Requests;
use crate::workspace::Watch;

type Settlement = (ApprovalOutcome, String);

pub(super) async fn answer_request(
    run: Arc<RunContext>,
    asker: (String, Requests),
    mut request: PermissionRequest,
    (watch, number): (Arc<Watch>, Option<usize>),
) -> Result<()> {
    if request.unasked && !is_denied(&run, &request.action).await? {
        let _ = request.reply.send(Permit::Allow);
        return Ok(());
    }
    let (id, answered) = run.new_request();
    let title = describe(&run, &request);
    let (outcome, reason) = settle(&run, id, asker, &title, &mut request, answered).await?;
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
    run.record(RunEvent::ApprovalSettled { id, title, outcome, reason }).await?;
    let _ = request.reply.send(permit);
    Ok(())
}

/// Asked before each turn, so that a deny rule saved during the run holds too.
pub(super) async fn screening(run: &RunContext) -> Result<Screening> {
    let rules = run.store.journal.rules(run.project()).await?;
    Ok(match rules.iter().any(|rule| rule.effect == Effect::Deny) {
        false => Screening::Off,
        true if run.state().spec.options.accept_unasked || run.is_watched() => Screening::Wanted,
        true => Screening::Required,
    })
}

async fn is_denied(run: &RunContext, action: &Action) -> Result<bool> {
    // A team's Lead needs Umpire's own tool, whatever the rules say of MCP tools.
    if matches!(action, Action::Other { name } if name.starts_with("mcp__umpire__")) {
        return Ok(false);
    }
    let rules = run.store.journal.rules(run.project()).await?;
    Ok(umpire_rules::judge(&rules, action, &run.state().place.folder).decision == Decision::Deny)
}

async fn settle(
    run: &RunContext,
    id: u32,
    (player, requests): (String, Requests),
    title: &str,
    request: &mut PermissionRequest,
    mut answered: oneshot::Receiver<Control>,
) -> Result<Settlement> {
    let state = run.state();
    let (journal, project, folder) = (&run.store.journal, run.project(), &state.place.folder);
    let mut asked = false;
    // The rules are read each time round, so one saved meanwhile, anywhere, answers this request too.
    loop {
        let rules = journal.rules(project).await?;
        let matched = umpire_rules::judge(&rules, &request.action, folder);
        if let Some(settlement) = without_asking(state.spec.options.approvals, &matched) {
            return Ok(settlement);
        }
        let suggest = || umpire_rules::suggest(&rules, &request.action, folder);
        if !run.somebody_is_there() {
            if requests == Requests::Asked {
                run.end(nobody_to_ask(&state.id, title, &suggest()));
            }
            return Ok((ApprovalOutcome::DeniedUnattended, matched.reason));
        }
        if !std::mem::replace(&mut asked, true) {
            expect_secrets(run, request);
            let diffs: Vec<_> = request.edits.iter().map(|edit| diff(run, request, edit)).collect();
            // The file is not written yet, so there is nowhere else to read it.
            let too_large = diffs.iter().zip(&request.edits).filter(|(diff, _)| diff.too_large);
            let texts = too_large
                .map(|(diff, edit)| RequestDetail { name: diff.file.path.clone(), text: edit.new.clone() });
            let details = request.details.iter().cloned().chain(texts).collect();
            let approval = Approval {
                id,
                player: player.clone(),
                title: title.into(),
                action: request.action.clone(),
                diffs,
                details,
                judgement: matched,
                suggested: suggest(),
                expires_at: request.expires_in.map(|limit| now() + limit.as_millis() as i64),
            };
            run.record(RunEvent::ApprovalAsked { approval: Box::new(approval) }).await?;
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

fn without_asking(mode: ApprovalMode, matched: &RuleMatch) -> Option<Settlement> {
    let reason = matched.reason.clone();
    Some(match (matched.decision, mode) {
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

fn describe(run: &RunContext, request: &PermissionRequest) -> String {
    match &request.action {
        Action::Command { command, .. } => format!("Run {command}"),
        Action::Edit { paths } => {
            let listed = |deleted: bool| {
                let paths = paths.iter().filter(|path| request.deletions.contains(path) == deleted);
                paths.map(|path| relative(run, path)).collect::<Vec<_>>().join(", ")
            };
            match (listed(false), listed(true)) {
                (edited, deleted) if deleted.is_empty() => format!("Edit {edited}"),
                (edited, deleted) if edited.is_empty() => format!("Delete {deleted}"),
                (edited, deleted) => format!("Edit {edited}, and delete {deleted}"),
            }
        }
        Action::Other { name } => format!("Use {name}"),
    }
}

/// What is about to be written to a file of secrets is masked like what is in it.
fn expect_secrets(run: &RunContext, request: &PermissionRequest) {
    let secrets = &run.recorder.secrets;
    request.edits.iter().for_each(|edit| secrets.expect(edit.path.as_ref(), &edit.new));
    if let Action::Edit { paths } = &request.action {
        for path in paths.iter().filter(|path| request.edits.iter().all(|edit| edit.path != **path)) {
            request.details.iter().for_each(|detail| secrets.expect(path.as_ref(), &detail.text));
        }
    }
}

fn diff(run: &RunContext, request: &PermissionRequest, edit: &ProposedEdit) -> FileDiff {
    let mut diff = umpire_git::diff_texts(&relative(run, &edit.path), edit.old.as_deref(), &edit.new);
    if request.deletions.contains(&edit.path) {
        diff.file.kind = ChangeKind::Deleted;
    }
    diff
}

fn relative(run: &RunContext, path: &std::path::Path) -> String {
    path.strip_prefix(&run.state().place.folder).unwrap_or(path).display().to_string()
}
