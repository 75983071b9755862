//! Do the project's deny rules hold with each agent?

use umpire_agents::Launch;
use umpire_rules::{Effect, Rule};

use super::Visit;
use crate::error::{Error, ErrorCode, Result};
use crate::model::{ApprovalMode, Diagnosis};
use crate::text::listed;

pub(super) async fn check(visit: &Visit) -> Result<Vec<Diagnosis>> {
    let mut rules = visit.store.journal.rules(visit.project).await?;
    rules.retain(|rule| rule.effect == Effect::Deny);
    if rules.is_empty() {
        return Ok(Vec::new());
    }
    let agents = visit.installed_agents();
    let found = futures::future::try_join_all(agents.iter().map(|launch| diagnose(visit, launch, &rules)));
    visit.cancel.run_until_cancelled(found).await.ok_or_else(Error::interrupted)?
}

async fn diagnose(visit: &Visit, launch: &Launch, rules: &[Rule]) -> Result<Diagnosis> {
    let label = launch.spec.label();
    let Some(gap) = umpire_agents::gap(launch, rules).await? else {
        return Ok(Diagnosis::fine(format!("Your deny rules hold with {label}.")));
    };
    let patterns: Vec<_> = gap.rules.iter().map(|rule| format!("`{}`", rule.pattern)).collect();
    let message = format!("Umpire cannot deny {} to {label}: {}.", listed(patterns.iter()), gap.why);
    if visit.approvals == ApprovalMode::Ask || visit.accept_unasked {
        return Ok(Diagnosis::warning(message, "Deny the same in its own settings, or use another agent."));
    }
    let remedy = "Use another agent, or consent with --accept-unasked.";
    Ok(Diagnosis { needs_consent: true, ..Diagnosis::problem(ErrorCode::NeedsPerson, message, remedy) })
}
