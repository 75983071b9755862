//! Which deny rules an agent could get past.

use umpire_rules::Rule;

use crate::acp;
use crate::error::AgentError;
use crate::launch::Launch;
use crate::profile::Protocol;

/// Deny rules that Umpire cannot hold an agent to.
#[derive(Debug, PartialEq, Eq)]
pub struct Gap {
    pub rules: Vec<Rule>,
    /// A clause that starts in lower case.
    pub why: String,
}

/// `None` if Umpire sees all that these deny rules name. May start the agent to find out, and calls no model.
pub async fn gap(launch: &Launch, denied: &[Rule]) -> Result<Option<Gap>, AgentError> {
    let profile = launch.spec.profile();
    let Some(blind_spot) = &profile.blind_spot else { return Ok(None) };
    if let Protocol::Acp(quirks) = profile.protocol
        && quirks.attach_screening_plugin.is_some()
        && acp::loads_screening_plugin(launch.setup(), launch.find_program()?, quirks).await?
    {
        return Ok(None);
    }
    let rules: Vec<_> = denied.iter().filter(|rule| blind_spot.kinds.contains(&rule.kind)).cloned().collect();
    Ok((!rules.is_empty()).then(|| Gap { rules, why: blind_spot.why.to_owned() }))
}
