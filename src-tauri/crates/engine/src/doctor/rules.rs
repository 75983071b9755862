//! With nobody to ask, may the agent edit files and run the tests?

use umpire_agents::AgentSpec;
use umpire_rules::{Action, Decision, Effect, Rule, RuleKind};

use super::{Depth, Visit};
use crate::error::{ErrorCode, Result};
use crate::model::{ApprovalMode, Cure, Diagnosis};

pub(super) async fn check(visit: &Visit) -> Result<Vec<Diagnosis>> {
    let asking: Vec<_> =
        visit.installed_agents().into_iter().map(|launch| launch.spec).filter(AgentSpec::can_ask).collect();
    if asking.is_empty() || visit.approvals == ApprovalMode::Ask {
        return Ok(Vec::new());
    }
    let rules = visit.store.journal.rules(visit.project).await?;
    let found: Vec<_> = [edits(visit, &asking, &rules), tests(visit, &rules)].into_iter().flatten().collect();
    if found.is_empty() {
        return Ok(vec![Diagnosis::fine("With nobody there, the agent may edit files and run the tests.")]);
    }
    Ok(found)
}

fn edits(visit: &Visit, agents: &[AgentSpec], rules: &[Rule]) -> Option<Diagnosis> {
    let allows = |rule: &Rule| (rule.effect, rule.kind) == (Effect::Allow, RuleKind::Edit);
    if visit.approvals == ApprovalMode::AllowAll || rules.iter().any(allows) {
        return None;
    }
    let message = "No rule allows an edit, so with nobody there each one that the agent asks for is denied.";
    let rule = Rule::new(Effect::Allow, RuleKind::Edit, "**").ok()?;
    let remedy = format!("Allow them: {}", rule.to_command_line());
    let cure = Cure::SaveRules { rules: vec![rule] };
    // An agent's own settings or an allowed command may still write, and a repair may need no edit.
    let is_doomed = visit.commits
        && agents.iter().all(AgentSpec::always_asks_to_write)
        && !rules.iter().any(|rule| rule.effect == Effect::Allow);
    if visit.depth == Depth::BeforeRun && !is_doomed {
        return Some(Diagnosis::warning(message, remedy).cured_by(cure));
    }
    Some(Diagnosis::problem(ErrorCode::NeedsPerson, message, remedy).cured_by(cure))
}

/// Umpire runs the tests after each turn all the same, so the agent only works blind.
fn tests(visit: &Visit, rules: &[Rule]) -> Option<Diagnosis> {
    let command = visit.test_command.as_ref()?;
    let action = Action::Command { command: command.clone(), cwd: None };
    let matched = umpire_rules::judge(rules, &action, &visit.workspace);
    let (remedy, cure) = match matched.decision {
        Decision::Deny => {
            ("Remove that rule: `umpire rules list` shows its id.".into(), Some(Cure::OpenRules))
        }
        Decision::Ask if visit.approvals == ApprovalMode::Unattended => {
            let suggested = umpire_rules::suggest(rules, &action, &visit.workspace);
            match suggested.iter().map(Rule::to_command_line).collect::<Vec<_>>().join("; ") {
                lines if lines.is_empty() => ("Put the command in a script, and allow that.".into(), None),
                lines => (format!("Allow it: {lines}"), Some(Cure::SaveRules { rules: suggested })),
            }
        }
        _ => return None,
    };
    let message = format!("The agent may not run the tests itself. {}", matched.reason);
    Some(Diagnosis { cure, ..Diagnosis::warning(message, remedy) })
}
